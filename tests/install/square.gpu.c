/* The kernel of the program that tests an installed tree. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void square(int64_t *squares, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    squares[i] = i * i;
}
