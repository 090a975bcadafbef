/* The part of every scan on a GPU that joins the threads of all blocks, in one pass. A tile's start
 * is the fold of its elder siblings at each level of a tree of totals. The tree's shape is fixed,
 * so a sum of reals does not depend on timing; and a tile waits only for totals, which do not wait
 * for each other in a chain. Terms are joined in their order, so the operator need not commute.
 *
 * The includer defines job_t, with a member `look_back`, TERM_ROOM and MAY_HALT before this file,
 * and the three functions that are declared here after it. */
#ifndef CHG_LOOK_BACK_H
#define CHG_LOOK_BACK_H

#include "runtime/ops/algorithms/device.h"

typedef struct {
  _Alignas(16) uint64_t words[TERM_ROOM];
} term_t;

extern int chpl_haltFlag;

SPECIALISED uint32_t term_words(void); /* how many are in use */
SPECIALISED term_t identity_of(const job_t *job);
SPECIALISED term_t joined(const job_t *job, term_t left, term_t right);

#define EACH_WORD(k) UNROLLED for (uint32_t k = 0; (k) < term_words(); (k)++)

/* Term `i` of an array that keeps each word of its `count` terms together. */
SPECIALISED term_t load_term(const uint64_t *words, uint32_t count, uint32_t i) {
  term_t term;
  EACH_WORD(k) {
    term.words[k] = words[k * count + i];
  }
  return term;
}

SPECIALISED void store_term(uint64_t *words, uint32_t count, uint32_t i, term_t term) {
  EACH_WORD(k) {
    words[k * count + i] = term.words[k];
  }
}

SPECIALISED term_t either(bool is_first, term_t first, term_t second) {
  EACH_WORD(k) {
    first.words[k] = is_first ? first.words[k] : second.words[k];
  }
  return first;
}

SPECIALISED term_t term_of_lane(term_t term, uint32_t lane) {
  EACH_WORD(k) {
    term.words[k] = chpl_gpu_shuffle(term.words[k], lane);
  }
  return term;
}

/* Gives each of the first `count` lanes the fold of its own term and those before it. */
SPECIALISED term_t scan_lanes(const job_t *job, term_t term, uint32_t count) {
  for (uint32_t step = 1; step < chpl_gpu_warp_size(); step *= 2) {
    term_t earlier = term_of_lane(term, chpl_gpu_lane_id() - step);
    if (lane_index() >= step && lane_index() < count)
      term = joined(job, earlier, term);
  }
  return term;
}

SPECIALISED term_t scan_warp(const job_t *job, term_t term) {
  return scan_lanes(job, term, chpl_gpu_warp_size());
}

/* The posts that cover the tile at that level. Each level has room for whole families. */
SPECIALISED post_t *posts_of(const job_t *job, uint32_t tile, uint32_t level) {
  uint32_t last = chpl_gpu_getGridDimX() - 1;
  post_t *posts = job->look_back.posts;
  ROLLED for (; level; level--, last >>= SCAN_FAN_BITS, tile >>= SCAN_FAN_BITS) {
    posts += ((last | (SCAN_FAN - 1)) + 1) * (uint64_t)post_stride(term_words());
  }
  return posts + tile * (uint64_t)post_stride(term_words());
}

static inline uint32_t elder_count(uint32_t tile, uint32_t level) {
  return (tile >> level * SCAN_FAN_BITS) % SCAN_FAN;
}

/* For the first two lanes of a warp. */
SPECIALISED void post_total(const job_t *job, uint32_t tile, uint32_t level, term_t total) {
  post_t *posts = posts_of(job, tile, level);
  EACH_WORD(k) {
    post_half(&posts[k], lane_index(), job->look_back.tag, total.words[k]);
  }
}

/* A tile in which a program's function has halted may never post. A halt could also be an earlier
 * launch's, so it counts only after a tenth of a second or so. Then all waits of this scan end, and
 * its output means nothing. */
SPECIALISED bool gives_up(const job_t *job, uint32_t polls) {
  enum { POLLS_PER_LOOK = 1 << 8, PATIENT_POLLS = 1 << 18 };
  if (!MAY_HALT || polls % POLLS_PER_LOOK)
    return false;
  uint32_t *abandoned = job->look_back.next_tile + 1;
  if (polls % PATIENT_POLLS == 0 && chpl_haltFlag)
    __atomic_store_n(abandoned, job->look_back.tag, __ATOMIC_RELAXED);
  return __atomic_load_n(abandoned, __ATOMIC_RELAXED) == job->look_back.tag;
}

/* For a whole warp. A lane that has nothing to wait for gets the identity. The lanes leave the loop
 * together, since shuffles are many times slower once they have parted. */
SPECIALISED term_t await_term(const job_t *job, const post_t *posts, bool waits) {
  term_t term = identity_of(job);
  ROLLED for (uint32_t polls = 1; chpl_gpu_ballot(waits && !gives_up(job, polls)); polls++) {
    if (!waits)
      continue;
    term_t posted;
    bool has_all = true;
    EACH_WORD(k) {
      has_all &= read_post(&posts[k], job->look_back.tag, &posted.words[k]);
    }
    term = either(has_all, posted, term);
    waits = !has_all;
  }
  return term;
}

/* For a whole warp. */
SPECIALISED term_t fold_elders(const job_t *job, uint32_t tile, uint32_t level) {
  uint32_t count = elder_count(tile, level), lane = lane_index() % SCAN_FAN;
  const post_t *eldest = posts_of(job, tile, level) - count * post_stride(term_words());
  term_t term = await_term(job, eldest + lane * post_stride(term_words()), lane_index() < count);
  return term_of_lane(scan_warp(job, term), SCAN_FAN - 1);
}

/* The fold of all earlier tiles. Each level has a warp, and the last of a family posts the family's
 * total. Level 1 gets its post before the barrier, since a wait for level 1 would form a chain. */
SPECIALISED term_t look_back(const job_t *job, uint32_t tile, term_t total) {
  enum { MOST_LEVELS = 32 / SCAN_FAN_BITS + 1 };
  static CHPL_GPU_SHARED uint64_t elders[TERM_ROOM * MOST_LEVELS];
  uint32_t levels = 0;
  for (uint32_t rest = tile; rest; rest >>= SCAN_FAN_BITS)
    levels++;
  bool posts = chpl_gpu_getThreadIdxX() < 2 && tile + 1 < chpl_gpu_getGridDimX();
  if (posts)
    post_total(job, tile, 0, total);
  if (!levels)
    return identity_of(job);
  ROLLED for (uint32_t level = warp_index(); level < levels;
              level += SCAN_THREADS / chpl_gpu_warp_size()) {
    term_t folded = fold_elders(job, tile, level);
    if (posts && level == 0 && elder_count(tile, 0) == SCAN_FAN - 1)
      post_total(job, tile, 1, joined(job, folded, total));
    if (lane_index() == 0)
      store_term(elders, MOST_LEVELS, level, folded);
  }
  chpl_gpu_force_sync();
  term_t before = identity_of(job);
  ROLLED for (uint32_t level = 0; level < levels; level++) {
    before = joined(job, load_term(elders, MOST_LEVELS, level), before);
    posts = posts && elder_count(tile, level) == SCAN_FAN - 1;
    if (posts && level > 0)
      post_total(job, tile, level + 1, joined(job, before, total));
  }
  return before;
}

/* For a whole block. Gives the fold of the terms of all earlier threads, in all tiles. */
SPECIALISED term_t before_thread(const job_t *job, uint32_t tile, term_t own) {
  enum { MOST_WARPS = SCAN_THREADS / SMALLEST_WARP };
  static CHPL_GPU_SHARED uint64_t warp_totals[TERM_ROOM * MOST_WARPS];
  term_t through = scan_warp(job, own);
  if (is_last_lane())
    store_term(warp_totals, MOST_WARPS, warp_index(), through);
  term_t before = term_of_lane(through, lane_index() - 1);
  if (lane_index() == 0)
    before = identity_of(job);
  chpl_gpu_force_sync();
  term_t total = identity_of(job);
  IN_FOURS for (uint32_t warp = 0; warp < SCAN_THREADS / chpl_gpu_warp_size(); warp++) {
    if (warp == warp_index())
      before = joined(job, total, before);
    total = joined(job, total, load_term(warp_totals, MOST_WARPS, warp));
  }
  return joined(job, look_back(job, tile, total), before);
}

#endif
