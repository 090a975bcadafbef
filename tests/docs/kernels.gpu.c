/* The kernels that the manual's fragments launch without showing them. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void scale(double *a, double by, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    a[i] *= by;
}

CHPL_GPU_KERNEL void fill_squares(int64_t *squares, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    squares[i] = i * i;
}
