/* The kernel that the test shares arrays with other libraries through. */
#include "tests/conformance/kernels/pause.h"

/* Late, so that work which is not ordered after it sees the old values. */
CHPL_GPU_KERNEL void add_late(float *cells, float by, int64_t n, int64_t ticks) {
  int64_t i = chpl_gpu_global_id();
  await(NULL, ticks);
  if (i < n)
    cells[i] += by;
}
