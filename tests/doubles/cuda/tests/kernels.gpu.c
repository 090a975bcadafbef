/* The kernel of scenarios.c. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void add(int *cells, int amount, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += amount;
}
