#include "tests/conformance/kernels/pause.h"

CHPL_GPU_KERNEL void count_up(int *counter) {
  ++*counter;
}

CHPL_GPU_KERNEL void linger(int64_t ticks) {
  await(NULL, ticks);
}

CHPL_GPU_KERNEL void give_up(int *counter) {
  CHPL_GPU_HALT("gave \"up\" at %d", *counter);
}
