/* The launch benchmarks' kernels, for chpl-gpu-cc. */
#include <chpl-gpu-device.h>

#include "bench/fold.h"

static void fold(uint64_t *cells, uint64_t value, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i >= n)
    return;
  if (value == FOLD_HALTING_VALUE)
    CHPL_GPU_HALT("cell %ld was given the halting value", i);
  cells[i] = FOLD(cells[i], value);
}

CHPL_GPU_KERNEL void fold_value(uint64_t *cells, uint64_t value, int64_t n) {
  fold(cells, value, n);
}

CHPL_GPU_KERNEL void fold_records(uint64_t *cells, const fold_record_t *left,
                                  const fold_record_t *right, int64_t n) {
  uint64_t value = 0;
  for (int k = 0; k < FOLD_RECORD_WORDS; k++)
    value += left->word[k] + right->word[k];
  fold(cells, value, n);
}

CHPL_GPU_KERNEL void fold_and_add(uint64_t *cells, uint64_t value, uint64_t *total, int64_t n) {
  fold(cells, value, n);
  if (chpl_gpu_global_id() == 0)
    *total += value;
}
