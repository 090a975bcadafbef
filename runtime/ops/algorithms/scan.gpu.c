/* Scans of the built-in operations on a GPU. A tile moves as vectors. */
#include "runtime/ops/algorithms/fold.h"

typedef scan_job_t job_t;
#define TERM_ROOM 1
#define MAY_HALT false
#include "runtime/ops/algorithms/tile.h"

enum { RUN_VECTORS = RUN_BYTES / VECTOR_BYTES };

SPECIALISED uint32_t term_words(void) {
  return 1;
}

SPECIALISED term_t identity_of(const job_t *job) {
  return (term_t){{job->fold.identity}};
}

SPECIALISED term_t joined(const job_t *job, term_t left, term_t right) {
  return (term_t){{combine(job->fold, left.words[0], right.words[0])}};
}

SPECIALISED uint64_t fold_vectors(fold_t fold, const vector_t *vectors, uint32_t count,
                                  uint64_t total) {
  const uint32_t width = fold.element.width;
  UNROLLED for (uint32_t k = 0; k < count; k++) {
    vector_t vector = vectors[k];
    UNROLLED for (uint32_t i = 0; i < VECTOR_BYTES / width; i++) {
      total = combine(fold, total, term_of(fold, vector_element(vector, i, width)));
    }
  }
  return total;
}

SPECIALISED uint64_t scan_vectors(fold_t fold, vector_t *vectors, uint32_t count, uint64_t running,
                                  bool is_exclusive) {
  const uint32_t width = fold.element.width;
  UNROLLED for (uint32_t k = 0; k < count; k++) {
    vector_t in = vectors[k], out = {0};
    UNROLLED for (uint32_t i = 0; i < VECTOR_BYTES / width; i++) {
      uint64_t next = combine(fold, running, term_of(fold, vector_element(in, i, width)));
      uint64_t bits = outcome_of(fold, is_exclusive ? running : next);
      out[i * width / 4] |= (uint32_t)bits << (i * width % 4 * 8);
      if (width == 8)
        out[2 * i + 1] = (uint32_t)(bits >> 32);
      running = next;
    }
    vectors[k] = out;
  }
  return running;
}

#define EACH_STEP(k, step) ROLLED for (uint32_t k = 0; (k) < RUN_VECTORS; (k) += (step))

/* A thread takes `step` vectors at once. The last tile ends in junk, which reaches no output. */
SPECIALISED void scan_tile(const job_t *job, uint32_t step) {
  const uint32_t width = job->fold.element.width;
  vector_t *runs = chpl_gpu_dynamic_shared(), *run = &runs[chpl_gpu_getThreadIdxX() * RUN_VECTORS];
  tile_t tile = take_tile(job, (uint32_t)(SCAN_THREADS * RUN_BYTES) >> __builtin_ctz(width));
  load_tile(runs, (const char *)job->in + tile.first * width, tile.count * width, width, RUN_BYTES);
  chpl_gpu_force_sync();
  uint64_t term = job->fold.identity;
  WITH_FIXED_FOLD(job->fold, EACH_STEP(k, step) term = fold_vectors(fixed, &run[k], step, term))
  term = before_thread(job, tile.index, (term_t){{term}}).words[0];
  WITH_FIXED_FOLD(job->fold, EACH_STEP(k, step) term =
                                 scan_vectors(fixed, &run[k], step, term, job->is_exclusive))
  chpl_gpu_force_sync();
  store_tile((char *)job->out + tile.first * width, runs, tile.count * width, width, RUN_BYTES);
}

#define SCAN_KERNEL TILE_KERNEL CHPL_GPU_MIN_BLOCKS(SCAN_BLOCKS)

SCAN_KERNEL void chg_scan_tiles(job_t job) {
  scan_tile(&job, 1);
}

/* The commonest scans gain a tenth from code that has no other case in it. */
#define SUM_KERNEL(name, fixed_kind, fixed_width)                                                  \
  SCAN_KERNEL void name(job_t job) {                                                               \
    job.fold.kind = (fixed_kind), job.fold.element.width = (fixed_width), job.fold.identity = 0;   \
    scan_tile(&job, RUN_VECTORS);                                                                  \
  }
SUM_KERNEL(chg_scan_int32, FOLD_ADD, 4)
SUM_KERNEL(chg_scan_int64, FOLD_ADD, 8)
SUM_KERNEL(chg_scan_float, FOLD_ADD_REAL, 4)
SUM_KERNEL(chg_scan_double, FOLD_ADD_REAL, 8)
