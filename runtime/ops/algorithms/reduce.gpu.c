/* Reductions of the built-in operations on a GPU. These commute, so threads take vectors in turn.
 */
#include "runtime/ops/algorithms/fold.h"

typedef reduce_job_t job_t;
#define TERM_ROOM PARTIAL_WORDS
#define MAY_HALT false
#include "runtime/ops/algorithms/reduce.h"

SPECIALISED uint32_t term_words(void) {
  return PARTIAL_WORDS;
}

SPECIALISED term_t identity_of(const job_t *job) {
  return (term_t){{job->fold.identity, 0}};
}

SPECIALISED term_t joined(const job_t *job, term_t left, term_t right) {
  partial_t both = merge(job->fold, (partial_t){left.words[0], left.words[1]},
                         (partial_t){right.words[0], right.words[1]});
  return (term_t){{both.term, both.place}};
}

SPECIALISED void take(fold_t fold, partial_t *partial, uint64_t bits, uint64_t place) {
  uint64_t term = term_of(fold, bits);
  if (fold.kind == FOLD_LEAST && term < partial->term)
    partial->place = place;
  partial->term = combine(fold, partial->term, term);
}

/* A thread takes the same elements in the same order however they are aligned. */
SPECIALISED partial_t fold_vectors(fold_t fold, const void *data, uint64_t n) {
  const uint32_t width = fold.element.width, per_vector = VECTOR_BYTES / width;
  uint32_t stride = chpl_gpu_getGridDimX() * chpl_gpu_getBlockDimX();
  uint64_t next = (uint64_t)chpl_gpu_global_id(), whole = fits_vectors(data) ? n / per_vector : 0;
  partial_t partial = {fold.identity, 0};
  ROLLED while (next < whole) {
    vector_t vectors[REDUCE_VECTORS];
    UNROLLED for (uint32_t k = 0; k < REDUCE_VECTORS; k++) {
      uint64_t at = next + (uint64_t)k * stride;
      vectors[k] = at < whole ? ((const vector_t *)data)[at] : (vector_t){0};
    }
    UNROLLED for (uint32_t k = 0; k < REDUCE_VECTORS; k++) {
      if (next >= whole)
        continue;
      UNROLLED for (uint32_t i = 0; i < per_vector; i++) {
        take(fold, &partial, vector_element(vectors[k], i, width), next * per_vector + i);
      }
      next += stride;
    }
  }
  ROLLED for (; next * per_vector < n; next += stride) {
    ROLLED for (uint64_t i = next * per_vector; i < (next + 1) * per_vector && i < n; i++) {
      take(fold, &partial, load_bits(data, i, width), i);
    }
  }
  return partial;
}

SPECIALISED term_t fold_share(const job_t *job) {
  partial_t partial;
  WITH_FIXED_FOLD(job->fold, partial = fold_vectors(fixed, job->data, job->n))
  return scan_warp(job, (term_t){{partial.term, partial.place}});
}

SPECIALISED void emit_total(const job_t *job, term_t total) {
  store_outcome(job, (partial_t){total.words[0], total.words[1]});
}

CHPL_GPU_KERNEL CHPL_GPU_MAX_THREADS(MOST_REDUCE_THREADS) void chg_reduce_blocks(job_t job) {
  __builtin_assume(job.fold.element.width >= 1 && job.fold.element.width <= sizeof(uint64_t));
  /* What earlier work wrote must reach the host before the posts do. */
  if (job.follows_work && chpl_gpu_global_id() == 0)
    chpl_gpu_fence_system();
  reduce_blocks(&job);
}
