/* The soak's kernels: one for each way of passing arguments, and one that halts. */
#include <chpl-gpu-device.h>

void **chpl_privateObjects;

CHPL_GPU_KERNEL void add(uint32_t *cells, uint32_t amount, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += amount;
}

CHPL_GPU_KERNEL void add_table(uint32_t *cells, const uint32_t *table, int64_t length, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += table[i % length];
}

CHPL_GPU_KERNEL void add_object(uint32_t *cells, int64_t pid, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += *(const uint32_t *)chpl_privateObjects[pid];
}

CHPL_GPU_KERNEL void sum(const uint32_t *cells, int64_t n, uint32_t none, uint32_t *sums) {
  int64_t i = chpl_gpu_global_id();
  chpl_gpu_dev_sum_breduce_uint32_t(i < n ? cells[i] : none, sums);
}

CHPL_GPU_KERNEL void swap(uint32_t *cell, uint32_t *variable) {
  uint32_t old = *cell;
  *cell = *variable;
  *variable = old;
}

CHPL_GPU_KERNEL void halt_with(int64_t code) {
  printf("%s", "");
  if (chpl_gpu_global_id() == 3)
    CHPL_GPU_HALT_CODE(code, "as planned");
}
