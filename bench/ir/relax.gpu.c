/* A small kernel, which `steps` makes anything from a copy to pure arithmetic. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void relax(double *out, const double *in, int steps, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i >= n)
    return;
  double x = in[i];
  for (int step = 0; step < steps; step++)
    x = 0.999 * x + 0.01;
  out[i] = x;
}
