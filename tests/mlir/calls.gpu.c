/* Kernels for the tests that call the mgpu functions by hand. */
#include <chpl-gpu-device.h>

#include "tests/conformance/kernels/pause.h"

CHPL_GPU_KERNEL void add(int32_t *cells, int32_t addend) {
  cells[chpl_gpu_global_id()] += addend;
}

CHPL_GPU_KERNEL void mark(int32_t *cells, int64_t at) {
  cells[at] = 1;
}

CHPL_GPU_KERNEL void give_up(int32_t *cells, int32_t code) {
  if (cells)
    CHPL_GPU_HALT("gave up with %d", code);
}

/* Goes on once the host raises the flag. Adds nothing if that takes too long. */
CHPL_GPU_KERNEL void add_when_told(int32_t *cells, const volatile int *flag) {
  if (await(flag, INT64_C(4000000000)))
    cells[0] += 1;
}

CHPL_GPU_KERNEL void add_slowly(int32_t *cells, int32_t addend) {
  await(0, 4000000);
  cells[0] += addend;
}
