/* The kernels of the scenarios. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void add(int *cells, int amount, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += amount;
}

CHPL_GPU_KERNEL void add_from(int *cells, int64_t first) {
  int64_t i = chpl_gpu_global_id();
  if (i >= first)
    cells[i - first]++;
}
