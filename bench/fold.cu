/* The same kernels for nvcc, halting as Chapel's do. Their fatbin is the peers' module, and the
 * ready-made image that the runtime is given. */
#include "bench/fold.h"

extern "C" {
__device__ int chpl_haltFlag;
}

static __device__ void fold(uint64_t *cells, uint64_t value, int64_t n) {
  int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  if (value == FOLD_HALTING_VALUE)
    chpl_haltFlag = 1;
  else
    cells[i] = FOLD(cells[i], value);
}

extern "C" __global__ void nvcc_fold_value(uint64_t *cells, uint64_t value, int64_t n) {
  fold(cells, value, n);
}

extern "C" __global__ void nvcc_fold_records(uint64_t *cells, const fold_record_t *a,
                                             const fold_record_t *b, int64_t n) {
  uint64_t sum = 0;
  for (int k = 0; k < FOLD_RECORD_WORDS; k++)
    sum += a->word[k] + b->word[k];
  fold(cells, sum, n);
}
