/* Kernels for the tests of recordings and reduced arguments. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void print_word(int word) {
  printf("word %d\n", word);
}

CHPL_GPU_KERNEL void fold_ids(int64_t sum, int64_t *sums, int64_t halt_at, double largest,
                              double *maxima) {
  int64_t id = chpl_gpu_global_id();
  if (id == halt_at)
    CHPL_GPU_HALT("thread %ld stops", id);
  chpl_gpu_dev_sum_breduce_int64_t(sum + id, sums);
  chpl_gpu_dev_max_breduce_double((double)id > largest ? (double)id : largest, maxima);
}
