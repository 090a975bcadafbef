/* STREAM's triad, for chpl-gpu-cc. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void triad(double *restrict a, const double *restrict b, const double *restrict c,
                           double scale, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    a[i] = b[i] + scale * c[i];
}
