/* A merge sort with a program's comparison. The first launch sorts each tile in shared memory, and
 * each later one merges pairs of runs. A block, and then each of its threads, finds by a search
 * which part of the two runs makes its share of the output. */
#include "runtime/ops/algorithms/device.h"
#include "runtime/ops/algorithms/operator.h"
#include "runtime/ops/algorithms/operator_jobs.h"

#define UNKNOWN UINT64_MAX /* what a search leaves if the comparison halts in it */
#define SIZE chg_element_size()
#define PER_THREAD merged_per_thread(SIZE)
#define TILE merged_per_block(SIZE, chg_is_for_host())
#define EACH_OWN(k) UNROLLED for (uint32_t k = 0; (k) < PER_THREAD; (k)++)

/* Two sorted runs of one array, as its indices. Of equal elements, the left one's come first. These
 * are macros so that the indices in a tile can have 32 bits. */
#define PAIR_OF(T)                                                                                 \
  struct {                                                                                         \
    T left, left_end, right, right_end;                                                            \
  }
typedef PAIR_OF(uint64_t) pair_t;
typedef PAIR_OF(uint32_t) tile_pair_t;

SPECIALISED bool is_less(const merge_job_t *job, value_t a, value_t b) {
  return chg_less(a.words, b.words, &job->context);
}

SPECIALISED bool is_less_at(const merge_job_t *job, const void *array, uint64_t i, uint64_t k) {
  return is_less(job, value_at(array, i, SIZE), value_at(array, k, SIZE));
}

SPECIALISED value_t either(bool is_first, value_t first, value_t second) {
  UNROLLED for (uint32_t k = 0; k < (SIZE + 7) / 8; k++) {
    first.words[k] = is_first ? first.words[k] : second.words[k];
  }
  return first;
}

/* A comparison that contradicts itself could have two shares overlap, and so lose elements. */
SPECIALISED void require_order(bool holds) {
  if (!holds)
    CHPL_GPU_HALT("the sort's comparison is not a strict weak order");
}

/* ---- Which part of the input makes a tile of the output ---- */

SPECIALISED pair_t pair_around(const merge_job_t *job, uint64_t tile) {
  uint64_t first = (tile & -(2 * job->run_tiles)) * TILE, length = job->run_tiles * TILE;
  uint64_t middle = least(first + length, job->n);
  return (pair_t){first, middle, middle, least(middle + length, job->n)};
}

/* Where the left run has come to when the output has come to `place`. The search cuts the range in
 * two, or with the lanes of a whole warp into many parts at once. */
SPECIALISED uint64_t find_split(const merge_job_t *job, pair_t pair, uint64_t place, bool by_warp) {
  const uint32_t lanes = by_warp ? chpl_gpu_warp_size() : 1, lane = by_warp ? lane_index() : 0;
  uint64_t low = place - least(place - pair.left, pair.right_end - pair.right);
  uint64_t high = least(place, pair.left_end);
  ROLLED while (low < high) {
    uint64_t step = (high - low) / (lanes + 1) + 1, probe = low + (lane + 1) * step - 1;
    bool is_taken =
        probe < high && !is_less_at(job, job->in, pair.right + place - 1 - probe, probe);
    low += step * (by_warp ? count_lanes(chpl_gpu_ballot(is_taken)) : is_taken);
    high = least(high, low + step - 1);
  }
  return low;
}

/* With many tiles, these searches are better done together than at the start of each block. */
CHPL_GPU_KERNEL void chg_sort_by_splits(merge_job_t job) {
  uint64_t tile = (uint64_t)chpl_gpu_global_id();
  if (chg_is_for_host() || tile * TILE >= job.n)
    return;
  __atomic_store_n(&job.splits[tile], UNKNOWN, __ATOMIC_RELAXED);
  job.splits[tile] = find_split(&job, pair_around(&job, tile), tile * TILE, false);
}

/* For a whole block. Gives false after a halt. */
SPECIALISED bool find_share(const merge_job_t *job, uint64_t first, uint64_t end, pair_t *share) {
  static CHPL_GPU_SHARED uint64_t found[2];
  uint32_t tile = chpl_gpu_getBlockIdxX();
  pair_t pair = pair_around(job, tile);
  uint64_t from, to;
  if (chg_is_for_host()) {
    from = find_split(job, pair, first, false);
    to = find_split(job, pair, end, false);
  } else if (job->splits) {
    from = job->splits[tile];
    to = end < pair.right_end ? job->splits[tile + 1] : pair.left_end;
  } else {
    if (warp_index() < 2) {
      if (lane_index() == 0)
        __atomic_store_n(&found[warp_index()], UNKNOWN, __ATOMIC_RELAXED);
      uint64_t split = find_split(job, pair, warp_index() ? end : first, true);
      if (count_lanes(chpl_gpu_ballot(true)) == chpl_gpu_warp_size() && lane_index() == 0)
        found[warp_index()] = split;
    }
    chpl_gpu_force_sync();
    from = found[0], to = found[1];
  }
  if (from == UNKNOWN || to == UNKNOWN)
    return false;
  require_order(to - from <= end - first);
  *share = (pair_t){from, to, pair.right + first - from, pair.right + end - to};
  return true;
}

/* ---- On a GPU ----
 * The tile is in shared memory, with a spare slot at its end. Each thread makes a run of it. */

SPECIALISED void load_tile(const merge_job_t *job, pair_t share, uint32_t count) {
  uint32_t thread = chpl_gpu_getThreadIdxX(), from_left = (uint32_t)(share.left_end - share.left);
  value_t values[MOST_MERGED];
  EACH_OWN(k) {
    uint32_t i = (uint32_t)least(k * MERGE_THREADS + thread, count - 1);
    values[k] = value_at(job->in, (i < from_left ? share.left : share.right - from_left) + i, SIZE);
  }
  EACH_OWN(k) {
    copy_element(chpl_gpu_dynamic_shared(), k * MERGE_THREADS + thread, values[k].words, 0, SIZE);
  }
  chpl_gpu_force_sync();
}

SPECIALISED void store_run(const value_t *values) {
  EACH_OWN(k) {
    copy_element(chpl_gpu_dynamic_shared(), chpl_gpu_getThreadIdxX() * PER_THREAD + k,
                 values[k].words, 0, SIZE);
  }
}

/* Neighbouring threads move neighbouring units. */
SPECIALISED void store_tile(char *out, uint32_t count) {
  const uint32_t unit = unit_of(SIZE), thread = chpl_gpu_getThreadIdxX();
  _Pragma("clang loop unroll_count(MOST_MERGED)") for (uint32_t k = 0; k < PER_THREAD * SIZE / unit;
                                                       k++) {
    if (k * MERGE_THREADS + thread < count * (SIZE / unit))
      store_bits(out + thread * unit, k * MERGE_THREADS, unit,
                 load_bits(chpl_gpu_dynamic_shared(), k * MERGE_THREADS + thread, unit));
  }
}

/* Only neighbours change places, so it is stable. */
SPECIALISED void sort_run(const merge_job_t *job, uint32_t count) {
  uint32_t first = chpl_gpu_getThreadIdxX() * PER_THREAD;
  value_t values[MOST_MERGED];
  EACH_OWN(k) {
    values[k] = value_at(chpl_gpu_dynamic_shared(), first + k, SIZE);
  }
  EACH_OWN(round) {
    UNROLLED for (uint32_t k = 1; k < MOST_MERGED; k++) {
      if (k >= PER_THREAD || k % 2 == round % 2)
        continue;
      value_t a = values[k - 1], b = values[k];
      bool swaps = first + k < count && is_less(job, b, a);
      values[k - 1] = either(swaps, b, a);
      values[k] = either(swaps, a, b);
    }
  }
  store_run(values);
  chpl_gpu_force_sync();
}

/* For a whole block. The pair's runs are neighbours, and have this thread's run between them. */
SPECIALISED void merge_runs(const merge_job_t *job, tile_pair_t pair) {
  static CHPL_GPU_SHARED uint16_t splits[MERGE_THREADS];
  const void *tile = chpl_gpu_dynamic_shared();
  uint32_t thread = chpl_gpu_getThreadIdxX(), place = thread * PER_THREAD, left = 0;
  value_t values[MOST_MERGED];
  if (place < pair.right_end) {
    uint32_t high = (uint32_t)least(place, pair.left_end), sum = pair.right + place;
    left = place - (uint32_t)least(place - pair.left, pair.right_end - pair.right);
    ROLLED while (left < high) {
      uint32_t middle = (left + high) / 2;
      bool is_taken = !is_less_at(job, tile, sum - 1 - middle, middle);
      left = is_taken ? middle + 1 : left;
      high = is_taken ? high : middle;
    }
    splits[thread] = (uint16_t)left;
    uint32_t right = sum - left;
    value_t a = value_at(tile, left, SIZE), b = value_at(tile, right, SIZE);
    EACH_OWN(k) {
      bool takes_right = right < pair.right_end && (left >= pair.left_end || is_less(job, b, a));
      values[k] = either(takes_right, b, a);
      right += takes_right;
      left += !takes_right;
      value_t next = value_at(tile, takes_right ? right : left, SIZE);
      a = either(takes_right, a, next);
      b = either(takes_right, next, b);
    }
  }
  chpl_gpu_force_sync();
  if (place < pair.right_end)
    store_run(values);
  bool meets_next = place + PER_THREAD >= pair.right_end || left == splits[thread + 1];
  chpl_gpu_force_sync();
  require_order(meets_next);
}

/* ---- On the host's cores, where a block is one thread ---- */

SPECIALISED void merge_alone(const merge_job_t *job, void *out, const char *in, pair_t pair) {
  uint64_t at = 0;
  ROLLED for (; pair.left < pair.left_end && pair.right < pair.right_end; at++) {
    bool takes_right = is_less_at(job, in, pair.right, pair.left);
    copy_element(out, at, in, takes_right ? pair.right : pair.left, SIZE);
    pair.right += takes_right;
    pair.left += !takes_right;
  }
  ROLLED for (; pair.left < pair.left_end; at++) {
    copy_element(out, at, in, pair.left++, SIZE);
  }
  ROLLED for (; pair.right < pair.right_end; at++) {
    copy_element(out, at, in, pair.right++, SIZE);
  }
}

/* The rounds write the two halves of shared memory in turn, and the last writes the output. */
SPECIALISED void sort_alone(const merge_job_t *job, char *out, const char *in, uint32_t count) {
  for (uint32_t length = 1, half = 0; length < count || length <= 2; length *= 2, half ^= 1) {
    bool is_last = length > 1 && 2 * length >= count;
    char *to = is_last ? out : (char *)chpl_gpu_dynamic_shared() + half * HOST_TILE_BYTES;
    for (uint32_t first = 0; first < count; first += 2 * length) {
      uint64_t middle = least(first + length, count);
      merge_alone(job, to + first * SIZE, in,
                  (pair_t){first, middle, middle, least(middle + length, count)});
    }
    in = to;
  }
}

/* ---- The kernels ---- */

CHPL_GPU_KERNEL CHPL_GPU_MAX_THREADS(MERGE_THREADS) void chg_sort_by_tiles(merge_job_t job) {
  uint64_t first = (uint64_t)chpl_gpu_getBlockIdxX() * TILE;
  uint32_t count = (uint32_t)least(TILE, job.n - first);
  char *out = (char *)job.out + first * SIZE;
  if (chg_is_for_host()) {
    sort_alone(&job, out, (const char *)job.in + first * SIZE, count);
    return;
  }
  load_tile(&job, (pair_t){first, first, first, first + count}, count);
  sort_run(&job, count);
  ROLLED for (uint32_t threads = 1; threads * PER_THREAD < count; threads *= 2) {
    uint32_t left = (chpl_gpu_getThreadIdxX() & -(2 * threads)) * PER_THREAD;
    uint32_t middle = (uint32_t)least(left + threads * PER_THREAD, count);
    merge_runs(&job, (tile_pair_t){left, middle, middle,
                                   (uint32_t)least(middle + threads * PER_THREAD, count)});
  }
  store_tile(out, count);
}

CHPL_GPU_KERNEL CHPL_GPU_MAX_THREADS(MERGE_THREADS) void chg_sort_by_merging(merge_job_t job) {
  uint64_t first = (uint64_t)chpl_gpu_getBlockIdxX() * TILE;
  uint32_t count = (uint32_t)least(TILE, job.n - first);
  char *out = (char *)job.out + first * SIZE;
  pair_t share;
  if (!find_share(&job, first, first + count, &share))
    return;
  if (chg_is_for_host()) {
    merge_alone(&job, out, job.in, share);
    return;
  }
  load_tile(&job, share, count);
  uint32_t middle = (uint32_t)(share.left_end - share.left);
  merge_runs(&job, (tile_pair_t){0, middle, middle, count});
  store_tile(out, count);
}
