/* Selections: a scan that counts the chosen elements tells where each goes. The includer defines
 * MAY_HALT, HAS_FLAGS, is_chosen, may_run_on and the kernel that calls select_tiles. */
#ifndef CHG_SELECT_H
#define CHG_SELECT_H

#define TERM_ROOM 1
#include "runtime/ops/algorithms/scan_by.h"

#include "runtime/ops/algorithms/tile.h"

SPECIALISED bool is_chosen(const job_t *job, const void *elements, const uint8_t *flags,
                           uint64_t i);

SPECIALISED uint32_t term_words(void) {
  return 1;
}

SPECIALISED term_t identity_of(const job_t *job) {
  (void)job;
  return (term_t){{0}};
}

SPECIALISED term_t joined(const job_t *job, term_t left, term_t right) {
  (void)job;
  return (term_t){{left.words[0] + right.words[0]}};
}

SPECIALISED term_t fetch(const job_t *job, uint64_t i) {
  return (term_t){{is_chosen(job, job->in, job->flags, i)}};
}

SPECIALISED void emit(const job_t *job, uint64_t i, term_t before, term_t through) {
  /* The second test holds only for the junk that a halt leaves. */
  if (before.words[0] == through.words[0] || before.words[0] > i)
    return;
  if (job->size == sizeof(uint32_t))
    copy_element(job->out, before.words[0], job->in, i, sizeof(uint32_t));
  else if (job->size == sizeof(uint64_t))
    copy_element(job->out, before.words[0], job->in, i, sizeof(uint64_t));
  else
    copy_element(job->out, before.words[0], job->in, i, job->size);
}

SPECIALISED void emit_total(const job_t *job, term_t total) {
  *(uint64_t *)job->total = total.words[0];
}

/* A warp has a stretch of the tile, and goes through it in rows of an element for each lane. */
SPECIALISED void select_tiles(const job_t *job, uint64_t size) {
  const uint32_t held = size_in_tile(size), rows = run_length(held, HAS_FLAGS);
  const uint32_t lanes = chpl_gpu_warp_size(), start = warp_index() * lanes * rows;
  uint8_t *elements = chpl_gpu_dynamic_shared(), *flags = elements + SCAN_THREADS * rows * held;
  tile_t tile = take_tile(job, SCAN_THREADS * rows);
  const char *in = (const char *)job->in + tile.first * size;
  if (HAS_FLAGS)
    load_tile(flags, job->flags + tile.first, tile.count, 1, LONGEST_RUN);
  load_tile(elements, in, tile.count * held, unit_of(size), RUN_BYTES);
  chpl_gpu_force_sync();
  uint64_t chosen = 0;
  IN_FOURS for (uint32_t k = 0, i = start + lane_index(); k < rows; k++, i += lanes) {
    chosen |= (uint64_t)(i < tile.count && is_chosen(job, elements, flags, i)) << k;
  }
  term_t own = {{count_lanes(chosen)}}, before = before_thread(job, tile.index, own);
  if (tile.index + 1 == chpl_gpu_getGridDimX() && chpl_gpu_getThreadIdxX() + 1 == SCAN_THREADS)
    emit_total(job, joined(job, before, own));
  /* Only the junk that a halt leaves could be past the stretch's own place. */
  char *out = (char *)job->out + least(term_of_lane(before, 0).words[0], tile.first + start) * size;
  IN_FOURS for (uint32_t k = 0, placed = 0, i = start + lane_index(); k < rows;
                k++, i += lanes, chosen >>= 1) {
    uint64_t votes = chpl_gpu_ballot(chosen & 1);
    uint32_t to = placed + count_lanes(votes & earlier_lanes());
    if (chosen & 1 && held)
      copy_element(out, to, elements, i, size);
    else if (chosen & 1)
      copy_element(out, to, in, i, size);
    placed += count_lanes(votes);
  }
}

#endif
