/* Reductions and scans on the host's cores. */
#include "runtime/ops/algorithms/chunk.h"
#include "runtime/ops/algorithms/fold.h"

/* The compiler vectorises a loop only if its running value has the element's own type. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_FOLD(T)                                                                             \
  SPECIALISED T fold_##T(fold_t fold, const T *data, range_t range) {                              \
    T folded = (T)fold.identity;                                                                   \
    for (uint64_t i = range.first; i < range.end; i++)                                             \
      folded = (T)combine(fold, folded, (T)term_of(fold, data[i]));                                \
    return folded;                                                                                 \
  }
#define DEFINE_SUM(T)                                                                              \
  static T sum_##T(const T *data, range_t range) {                                                 \
    _Pragma("clang fp reassociate(on)") T sum = 0;                                                 \
    for (uint64_t i = range.first; i < range.end; i++)                                             \
      sum += data[i];                                                                              \
    return sum;                                                                                    \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_FOLD(uint8_t)
DEFINE_FOLD(uint16_t)
DEFINE_FOLD(uint32_t)
DEFINE_FOLD(uint64_t)
DEFINE_SUM(float)
DEFINE_SUM(double)

SPECIALISED partial_t fold_chunk(fold_t fold, const void *data, range_t range, bool with_place) {
  uint32_t width = fold.element.width;
  if (fold.kind == FOLD_ADD_REAL)
    return (partial_t){width == 8 ? (real64_t){.value = sum_double(data, range)}.bits
                                  : (real32_t){.value = sum_float(data, range)}.bits,
                       0};
  partial_t partial = {width == 8   ? fold_uint64_t(fold, data, range)
                       : width == 4 ? fold_uint32_t(fold, data, range)
                       : width == 2 ? fold_uint16_t(fold, data, range)
                                    : fold_uint8_t(fold, data, range),
                       range.first};
  if (fold.kind == FOLD_LEAST && with_place)
    while (partial.place + 1 < range.end &&
           term_of(fold, load_bits(data, partial.place, width)) != partial.term)
      partial.place++;
  return partial;
}

CHPL_GPU_KERNEL void chg_reduce_chunks(reduce_job_t job) {
  partial_t partial;
  WITH_FIXED_FOLD(job.fold,
                  partial = fold_chunk(fixed, job.data, my_chunk(job.n, job.chunk), job.index_size))
  post_t *posts = &job.look_back.posts[chpl_gpu_getBlockIdxX() * PARTIAL_WORDS];
  for (uint32_t word = 0; word < 2 * PARTIAL_WORDS; word++)
    post_half(&posts[word / 2], word % 2, PARTIAL_TAG, word < 2 ? partial.term : partial.place);
}

static partial_t fold_parts(fold_t fold, const post_t *posts, uint64_t count) {
  parts_t parts = {0};
  take_parts(fold, posts, count, &parts);
  return whole_of(fold, &parts);
}

/* Follows chg_reduce_chunks, for a value that stays on the device. */
CHPL_GPU_KERNEL void chg_finish_chunks(reduce_job_t job) {
  store_outcome(&job,
                fold_parts(job.fold, job.look_back.posts, (job.n + job.chunk - 1) / job.chunk));
}

SPECIALISED void scan_chunk(fold_t fold, scan_job_t job, uint64_t before) {
  uint32_t width = fold.element.width;
  range_t range = my_chunk(job.n, job.chunk);
  /* Kept apart from `before`, beside which small reals would be lost one by one. */
  uint64_t within = fold.identity;
  for (uint64_t i = range.first; i < range.end; i++) {
    uint64_t next = combine(fold, within, term_of(fold, load_bits(job.in, i, width)));
    uint64_t term = combine(fold, before, job.is_exclusive ? within : next);
    store_bits(job.out, i, width, outcome_of(fold, term));
    within = next;
  }
}

/* Follows chg_reduce_chunks, unless there is just one chunk. */
CHPL_GPU_KERNEL void chg_scan_chunks(scan_job_t job) {
  uint64_t before = fold_parts(job.fold, job.look_back.posts, chpl_gpu_getBlockIdxX()).term;
  WITH_FIXED_FOLD(job.fold, scan_chunk(fixed, job, before))
}
