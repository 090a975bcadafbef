/* The part of every reduction on a GPU that joins the threads of all blocks, in their order. Each
 * block posts its total. The host folds those, or else the block that was the last to start.
 *
 * The includer defines what look_back.h asks for, and the two functions that are declared here. */
#ifndef CHG_REDUCE_H
#define CHG_REDUCE_H

#include "runtime/ops/algorithms/look_back.h"

/* For a whole warp. Gives the last lane the fold of the warp's share of the elements. */
SPECIALISED term_t fold_share(const job_t *job);
/* NOLINTNEXTLINE(readability-redundant-declaration): scan_by.h asks for it too */
SPECIALISED void emit_total(const job_t *job, term_t total);

/* Takes the total of each warp from its last lane. Gives the block's to the first warp. */
SPECIALISED term_t fold_warps(const job_t *job, term_t total) {
  enum { MOST_WARPS = MOST_REDUCE_THREADS / SMALLEST_WARP };
  static CHPL_GPU_SHARED uint64_t totals[TERM_ROOM * MOST_WARPS];
  if (is_last_lane())
    store_term(totals, MOST_WARPS, warp_index(), total);
  chpl_gpu_force_sync();
  if (warp_index() != 0)
    return total;
  uint32_t warps = chpl_gpu_getBlockDimX() / chpl_gpu_warp_size();
  total = load_term(totals, MOST_WARPS, lane_index() < warps ? lane_index() : 0);
  return term_of_lane(scan_lanes(job, total, warps), warps - 1);
}

/* The grid has no more blocks than a block has threads. */
SPECIALISED void reduce_blocks(const job_t *job) {
  static CHPL_GPU_SHARED bool started_last;
  const look_back_t *state = &job->look_back;
  uint32_t thread = chpl_gpu_getThreadIdxX(), last = chpl_gpu_getGridDimX() - 1, turn = UINT32_MAX;
  if (thread == 0 && state->next_tile)
    turn = chpl_gpu_atomic_inc_uint(state->next_tile, last);
  term_t total = fold_share(job);
  if (thread == 0)
    started_last = turn == last;
  total = fold_warps(job, total);
  if (state->posts) {
    /* A word for each lane makes one write, which matters if it goes to the host. */
    uint64_t word = 0;
    EACH_WORD(k) {
      word = thread / 2 == k ? total.words[k] : word;
    }
    if (thread < 2 * term_words())
      post_half(&state->posts[chpl_gpu_getBlockIdxX() * term_words() + thread / 2], thread % 2,
                state->tag, word);
    if (!started_last)
      return;
    chpl_gpu_force_sync();
    total = await_term(job, &state->posts[least(thread, last) * term_words()], thread <= last);
    total = fold_warps(job, scan_warp(job, total));
  }
  if (thread == 0)
    emit_total(job, total);
}

#endif
