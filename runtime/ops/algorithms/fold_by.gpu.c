/* Reductions and scans with a program's operator. A term is an element and, if there are segments,
 * one more word that counts their heads. */
#include "runtime/ops/algorithms/operator.h"

#define MAY_HALT true
#define TERM_ROOM (ELEMENT_WORDS + 1)
#include "runtime/ops/algorithms/scan_by.h"

#include "runtime/ops/algorithms/reduce.h"
#include "runtime/ops/algorithms/tile.h"

SPECIALISED uint32_t element_words(void) {
  return (chg_element_size() + 7) / 8;
}

SPECIALISED uint32_t term_words(void) {
  return element_words() + chg_is_segmented();
}

SPECIALISED uint64_t heads_in(term_t term) {
  return chg_is_segmented() ? term.words[element_words()] : 0;
}

SPECIALISED term_t identity_of(const job_t *job) {
  term_t term = {0};
  UNROLLED for (uint32_t k = 0; k < element_words(); k++) {
    term.words[k] = job->identity[k];
  }
  return term;
}

SPECIALISED term_t joined(const job_t *job, term_t left, term_t right) {
  uint64_t heads = heads_in(left) + heads_in(right);
  if (heads_in(right))
    left = right;
  else
    chg_combine(left.words, right.words, &job->context);
  left.words[element_words()] = heads;
  return left;
}

SPECIALISED bool may_run_on(bool is_host) {
  return is_host == chg_is_for_host();
}

SPECIALISED term_t term_at(const void *elements, const uint8_t *heads, uint64_t i) {
  term_t term = {0};
  copy_element(term.words, 0, elements, i, chg_element_size());
  term.words[element_words()] = chg_is_segmented() && heads[i];
  return term;
}

SPECIALISED term_t fetch(const job_t *job, uint64_t i) {
  if (!chg_is_mapped())
    return term_at(job->in, job->flags, i);
  term_t term = {0};
  chg_map(term.words, (int64_t)i, &job->context);
  term.words[element_words()] = chg_is_segmented() && job->flags[i];
  return term;
}

SPECIALISED term_t output_of(const job_t *job, term_t before, term_t through) {
  before = either(heads_in(before) == heads_in(through), before, identity_of(job));
  return either(job->is_exclusive, before, through);
}

SPECIALISED void emit(const job_t *job, uint64_t i, term_t before, term_t through) {
  term_t output = output_of(job, before, through);
  copy_element(job->out, i, output.words, 0, chg_element_size());
}

SPECIALISED void emit_total(const job_t *job, term_t total) {
  copy_element(job->total, 0, total.words, 0, chg_element_size());
}

/* ---- Scans on a GPU ---- */

#define RUN run_length(chg_element_size(), chg_is_segmented())

SPECIALISED uint8_t *heads_of_tile(void) {
  return (uint8_t *)chpl_gpu_dynamic_shared() + SCAN_THREADS * RUN * chg_element_size();
}

SPECIALISED term_t term_in_tile(uint32_t i) {
  return term_at(chpl_gpu_dynamic_shared(), heads_of_tile(), i);
}

SPECIALISED void put_in_tile(uint32_t i, term_t term) {
  copy_element(chpl_gpu_dynamic_shared(), i, term.words, 0, chg_element_size());
}

SPECIALISED void map_tile(const job_t *job, tile_t tile) {
  const uint32_t thread = chpl_gpu_getThreadIdxX(), count = reduced_rows(chg_element_size());
  /* A thread that halts must leave the others no junk to give to the program's operator. */
  ROLLED for (uint32_t i = thread; i < tile.count; i += SCAN_THREADS) {
    put_in_tile(i, identity_of(job));
  }
  ROLLED for (uint32_t i = thread; i < tile.count; i += count * SCAN_THREADS) {
    term_t rows[MOST_ROWS];
    UNROLLED for (uint32_t k = 0; k < count; k++) {
      rows[k] = fetch(job, tile.first + least(i + k * SCAN_THREADS, tile.count - 1));
    }
    UNROLLED for (uint32_t k = 0; k < count; k++) {
      if (i + k * SCAN_THREADS < tile.count)
        put_in_tile(i + k * SCAN_THREADS, rows[k]);
    }
  }
}

TILE_KERNEL void chg_scan_by_tiles(job_t job) {
  if (!may_run_on(false))
    return;
  const uint32_t size = chg_element_size(), start = chpl_gpu_getThreadIdxX() * RUN;
  void *elements = chpl_gpu_dynamic_shared();
  tile_t tile = take_tile(&job, SCAN_THREADS * RUN);
  if (chg_is_segmented())
    load_tile(heads_of_tile(), job.flags + tile.first, tile.count, 1, RUN);
  if (chg_is_mapped())
    map_tile(&job, tile);
  else
    load_tile(elements, (const char *)job.in + tile.first * size, tile.count * size, unit_of(size),
              RUN * size);
  chpl_gpu_force_sync();
  uint32_t end = (uint32_t)least(start + RUN, tile.count);
  term_t running = identity_of(&job);
  IN_FOURS for (uint32_t i = start; i < end; i++) {
    running = joined(&job, running, term_in_tile(i));
  }
  running = before_thread(&job, tile.index, running);
  IN_FOURS for (uint32_t i = start; i < end; i++) {
    term_t through = joined(&job, running, term_in_tile(i));
    put_in_tile(i, output_of(&job, running, through));
    running = through;
  }
  chpl_gpu_force_sync();
  store_tile((char *)job.out + tile.first * size, elements, tile.count * size, unit_of(size),
             RUN * size);
}

/* ---- Reductions on a GPU ---- */

/* For a whole warp, which has read `count` rows of terms, a term for each lane. Gives each lane the
 * fold of `count` neighbours, in order. At each step a lane folds a pair for one of two rows, and
 * its partner does so for the other, so a term is shuffled only about once. */
SPECIALISED term_t fold_rows(const job_t *job, term_t *rows, uint32_t count) {
  UNROLLED for (uint32_t step = 1; step < MOST_ROWS; step *= 2) {
    bool is_right = lane_index() & step;
    UNROLLED for (uint32_t k = 0; k < MOST_ROWS; k += 2 * step) {
      if (k + step >= count)
        continue;
      term_t kept = either(is_right, rows[k + step], rows[k]);
      term_t got =
          term_of_lane(either(is_right, rows[k], rows[k + step]), chpl_gpu_lane_id() ^ step);
      rows[k] = joined(job, either(is_right, got, kept), either(is_right, kept, got));
    }
  }
  uint32_t per_row = chpl_gpu_warp_size() / count;
  return term_of_lane(rows[0], lane_index() % per_row * count + lane_index() / per_row);
}

/* Each warp has one stretch of the elements. */
SPECIALISED term_t fold_share(const job_t *job) {
  const uint32_t count = reduced_rows(chg_element_size()), batch = count * chpl_gpu_warp_size();
  uint64_t all_batch = (uint64_t)chpl_gpu_getGridDimX() * chpl_gpu_getBlockDimX() * count;
  uint64_t length = (job->n + all_batch - 1) / all_batch * batch;
  uint64_t first = (uint64_t)chpl_gpu_global_id() / chpl_gpu_warp_size() * length;
  uint64_t end = least(first + length, job->n);
  term_t total = identity_of(job);
  ROLLED for (; first < end; first += batch) {
    term_t rows[MOST_ROWS];
    /* No branch comes between the loads, so that they overlap. */
    if (first + batch <= end) {
      UNROLLED for (uint32_t k = 0; k < count; k++) {
        rows[k] = fetch(job, first + lane_index() + k * chpl_gpu_warp_size());
      }
    } else {
      UNROLLED for (uint32_t k = 0; k < count; k++) {
        uint64_t i = first + lane_index() + k * chpl_gpu_warp_size();
        rows[k] = either(i < end, fetch(job, least(i, end - 1)), identity_of(job));
      }
    }
    term_t folded = scan_warp(job, fold_rows(job, rows, count));
    if (is_last_lane())
      total = joined(job, total, folded);
  }
  return total;
}

/* With these bounds ptxas uses all the registers that it may, and starts all loads together. */
CHPL_GPU_KERNEL CHPL_GPU_MAX_THREADS(MOST_REDUCE_THREADS)
    CHPL_GPU_MIN_BLOCKS(1) void chg_reduce_by_blocks(job_t job) {
  if (may_run_on(false) && !chg_is_segmented())
    reduce_blocks(&job);
}
