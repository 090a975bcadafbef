/* The kernels of the scenarios. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void add(int *cells, int amount, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += amount;
}

CHPL_GPU_KERNEL void add_read(int *cells, const int *amount, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += *amount;
}

CHPL_GPU_KERNEL void add_and_write(int *cells, int *amount, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += amount[0];
  amount[1] = 0;
}

CHPL_GPU_KERNEL void add_cached(int *restrict cells, const int *restrict amounts, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += amounts[i];
}

/* In blocks of 1024. A CPU build can pass over the earlier blocks whole. */
CHPL_GPU_KERNEL void add_from(int *cells, int64_t first) {
  if (chpl_gpu_getBlockIdxX() >= first / 1024)
    cells[chpl_gpu_global_id() - first]++;
}

CHPL_GPU_KERNEL void give_up(void) {
  CHPL_GPU_HALT("as planned");
}
