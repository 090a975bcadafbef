/* Radix sort on a GPU. One kernel counts the digits of every pass. Then each pass is one launch, in
 * which a block sorts a tile by the digit and learns from the tiles before it where that goes. */
#include "runtime/ops/algorithms/device.h"
#include "runtime/ops/algorithms/radix.h"

#define EVERY_LANE UINT32_MAX

/* ---- Counting ---- */

/* Copies of each counter, which spread a warp's atomics over the banks. */
enum { COUNTERS = 32 * DIGITS };

SPECIALISED void count_share(element_t key, count_job_t job, uint32_t *counters) {
  const uint32_t copies = COUNTERS / DIGITS / key.width, thread = chpl_gpu_getThreadIdxX();
  const uint64_t batch = COUNT_THREADS * COUNTED_PER_THREAD;
  ROLLED for (uint64_t first = chpl_gpu_getBlockIdxX() * batch + thread; first < job.n;
              first += chpl_gpu_getGridDimX() * batch) {
    const char *from = (const char *)job.keys + first * key.width;
    uint32_t left = (uint32_t)(job.n - first < batch ? job.n - first : batch);
    uint64_t bits[COUNTED_PER_THREAD];
    UNROLLED for (uint32_t k = 0; k < COUNTED_PER_THREAD; k++) {
      bits[k] = k * COUNT_THREADS < left ? load_bits(from, k * COUNT_THREADS, key.width) : 0;
    }
    UNROLLED for (uint32_t k = 0; k < COUNTED_PER_THREAD; k++) {
      if (k * COUNT_THREADS >= left)
        continue;
      UNROLLED for (uint32_t pass = 0; pass < key.width; pass++) {
        uint32_t bin = pass * DIGITS + digit_of(sort_key_of(key, bits[k]), pass);
        chpl_gpu_atomic_add_uint(&counters[bin * copies + thread % copies], 1);
      }
    }
  }
  chpl_gpu_force_sync();
  ROLLED for (uint32_t bin = thread; bin < key.width * DIGITS; bin += COUNT_THREADS) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < copies; k++)
      count += counters[bin * copies + (k + thread) % copies];
    if (count)
      __atomic_fetch_add(&job.tables->starts[bin / DIGITS][bin % DIGITS], count, __ATOMIC_RELAXED);
  }
}

/* For a whole warp. */
static inline void turn_counts_into_starts(uint64_t *table) {
  const uint32_t per_lane = DIGITS / chpl_gpu_warp_size();
  uint64_t *mine = table + lane_index() * per_lane, counts[DIGITS / SMALLEST_WARP], total = 0;
  UNROLLED for (uint32_t k = 0; k < DIGITS / SMALLEST_WARP; k++) {
    total += counts[k] = k < per_lane ? __atomic_load_n(&mine[k], __ATOMIC_RELAXED) : 0;
  }
  uint64_t start = total;
  for (uint32_t step = 1; step < chpl_gpu_warp_size(); step *= 2) {
    uint64_t earlier = chpl_gpu_shuffle_up(start, step);
    start += lane_index() >= step ? earlier : 0;
  }
  start -= total;
  UNROLLED for (uint32_t k = 0; k < DIGITS / SMALLEST_WARP; k++) {
    if (k < per_lane)
      mine[k] = start;
    start += counts[k];
  }
}

CHPL_GPU_KERNEL void chg_sort_count(count_job_t job) {
  static CHPL_GPU_SHARED uint32_t counters[COUNTERS];
  for (uint32_t i = chpl_gpu_getThreadIdxX(); i < COUNTERS; i += COUNT_THREADS)
    counters[i] = 0;
  ROLLED for (uint64_t i = (uint64_t)chpl_gpu_global_id();
              i < job.tiles * (DIGITS * sizeof(uint32_t) / VECTOR_BYTES);
              i += chpl_gpu_getGridDimX() * COUNT_THREADS) {
    ((vector_t *)job.words)[i] = (vector_t){0};
  }
  chpl_gpu_force_sync();
  WITH_FIXED_WIDTH(job.key, count_share(fixed, job, counters))
  chpl_gpu_fence();
  chpl_gpu_force_sync();
  if (take_turn(&job.tables->next_tile) + 1 < chpl_gpu_getGridDimX())
    return;
  chpl_gpu_fence();
  if (warp_index() < job.key.width)
    turn_counts_into_starts(job.tables->starts[warp_index()]);
}

/* ---- Passes ---- */

enum { MOST_WARPS = SORT_THREADS / SMALLEST_WARP, LOOK_AHEAD = 4 };

/* Where in the sorted tile each warp's next key with each digit goes. */
static CHPL_GPU_SHARED uint16_t cursors[MOST_WARPS][DIGITS];
static CHPL_GPU_SHARED uint32_t warp_totals[DIGITS / SMALLEST_WARP];
/* What turns a place in the sorted tile into one in the output, by digit. */
static CHPL_GPU_SHARED uint64_t shifts[DIGITS];

/* A warp's count of each digit. These are done with before the sorted tile takes their room. */
static inline uint32_t *counts_of(uint32_t warp) {
  return (uint32_t *)chpl_gpu_dynamic_shared() + warp * DIGITS;
}

/* Keys wait in the sorted tile as words of 4 or 8 bytes. */
typedef struct {
  uint32_t word, keys_per_thread;
} shape_t;

typedef struct {
  uint32_t index, count; /* the last tile has fewer keys, and is filled up with the greatest */
  uint64_t first;
  void *keys;        /* sorted */
  uint16_t *origins; /* of those, if there are values */
} tile_t;

SPECIALISED uint32_t digit_in(shape_t shape, uint64_t key, uint32_t pass) {
  return shape.word == 8 ? digit_of(key, pass) : ((uint32_t)key >> pass * DIGIT_BITS) % DIGITS;
}

/* A warp has a run of the tile, and goes through it a key for each lane at a time. */
SPECIALISED uint32_t origin_of(shape_t shape, uint32_t k) {
  return (warp_index() * shape.keys_per_thread + k) * chpl_gpu_warp_size() + lane_index();
}

/* Between passes the arrays hold keys, not the elements' own bits. */
SPECIALISED void load_keys(shape_t shape, element_t key, sort_job_t job, tile_t tile,
                           uint64_t *keys) {
  const char *from = (const char *)job.keys_in + (tile.first + origin_of(shape, 0)) * key.width;
  int32_t left = (int32_t)(tile.count - origin_of(shape, 0));
  uint64_t greatest = wrapped(UINT64_MAX, key.width);
  uint64_t filler = job.pass == 0 ? bits_of_sort_key(key, greatest) : greatest;
  UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
    uint32_t at = k * chpl_gpu_warp_size();
    keys[k] = (int32_t)at < left ? load_bits(from, at, key.width) : filler;
  }
  if (job.pass == 0) {
    UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
      keys[k] = sort_key_of(key, keys[k]);
    }
  }
}

/* A word holds the count of its own tile, or of all tiles up to it. The state for the second
 * alternates, so that what the last pass left means that nothing has come yet. */
enum { OWN_COUNT = 1 };

static inline uint32_t running_count(uint32_t pass) {
  return pass % 2 ? 0 : 2;
}

static inline void post_count(tile_sort_job_t job, uint32_t tile, uint32_t state, uint32_t count) {
  __atomic_store_n(&job.words[tile][chpl_gpu_getThreadIdxX()], state << STATE_SHIFT | count,
                   __ATOMIC_RELAXED);
}

/* How many keys of the earlier tiles have this thread's digit. */
static inline uint32_t look_back(tile_sort_job_t job, uint32_t tile) {
  const uint32_t complete = running_count(job.sort.pass), digit = chpl_gpu_getThreadIdxX();
  uint32_t sum = 0;
  for (;;) {
    uint32_t words[LOOK_AHEAD];
    const uint32_t *nearest = &job.words[tile][digit] - DIGITS;
    UNROLLED for (uint32_t k = 0; k < LOOK_AHEAD; k++) {
      words[k] = k < tile ? __atomic_load_n(nearest - k * DIGITS, __ATOMIC_RELAXED)
                          : complete << STATE_SHIFT;
    }
    UNROLLED for (uint32_t k = 0; k < LOOK_AHEAD; k++) {
      uint32_t state = words[k] >> STATE_SHIFT, count = words[k] % (1U << STATE_SHIFT);
      if (state == complete)
        return sum + count;
      if (state != OWN_COUNT)
        break;
      sum += count;
      tile--;
    }
  }
}

typedef struct {
  uint32_t count, start; /* in the tile */
} bin_t;

/* Turns the warps' counts into cursors. Thread d serves digit d. */
static inline bin_t lay_out_bins(tile_sort_job_t job, uint32_t tile) {
  const uint32_t warps = SORT_THREADS / chpl_gpu_warp_size(), digit = chpl_gpu_getThreadIdxX();
  bin_t bin = {0};
  if (digit < DIGITS) {
    for (uint32_t warp = 0; warp < warps; warp++)
      bin.count += counts_of(warp)[digit];
    post_count(job, tile, OWN_COUNT, bin.count);
    uint32_t through = bin.count;
    for (uint32_t step = 1; step < chpl_gpu_warp_size(); step *= 2) {
      uint32_t earlier = chpl_gpu_shuffle_up(through, step);
      through += lane_index() >= step ? earlier : 0;
    }
    if (lane_index() == chpl_gpu_warp_size() - 1)
      warp_totals[warp_index()] = through;
    bin.start = through - bin.count;
  }
  chpl_gpu_force_sync();
  if (digit < DIGITS) {
    for (uint32_t warp = 0; warp < DIGITS / chpl_gpu_warp_size(); warp++)
      bin.start += warp < warp_index() ? warp_totals[warp] : 0;
    for (uint32_t warp = 0, next = bin.start; warp < warps; warp++) {
      cursors[warp][digit] = (uint16_t)next;
      next += counts_of(warp)[digit];
    }
  }
  chpl_gpu_force_sync();
  return bin;
}

/* The place in the sorted tile for each lane's key. Lanes with one digit keep their order. */
static inline uint32_t take_place(uint32_t digit, uint32_t all_ones) {
  uint16_t *cursor = &cursors[warp_index()][digit];
  uint32_t low = UINT32_MAX, high = chpl_gpu_warp_size() > 32 ? UINT32_MAX : 0;
  UNROLLED for (uint32_t bit = 0; bit < DIGIT_BITS; bit++) {
    bool is_clear = (digit & 1U << bit) == 0;
    uint64_t votes = chpl_gpu_ballot(is_clear);
    low &= is_clear ? (uint32_t)votes : all_ones - (uint32_t)votes;
    high &= is_clear ? (uint32_t)(votes >> 32) : all_ones - (uint32_t)(votes >> 32);
  }
  uint64_t peers = (uint64_t)high << 32 | low;
  uint32_t place = *cursor + count_lanes(peers & earlier_lanes());
  chpl_gpu_force_warp_sync(EVERY_LANE);
  if ((high ? peers >> lane_index() : low >> lane_index()) == 1) /* the last of them */
    *cursor = (uint16_t)(place + 1);
  chpl_gpu_force_warp_sync(EVERY_LANE);
  return place;
}

SPECIALISED void store_key(shape_t shape, element_t key, sort_job_t job, tile_t tile, uint32_t k,
                           bool as_bits) {
  uint32_t thread = chpl_gpu_getThreadIdxX();
  uint64_t word = load_bits(tile.keys, k * SORT_THREADS + thread, shape.word);
  char *to = (char *)job.keys_out + thread * key.width;
  to += shifts[digit_in(shape, word, job.pass)] * key.width;
  store_bits(to, k * SORT_THREADS, key.width, as_bits ? bits_of_sort_key(key, word) : word);
}

SPECIALISED void store_keys(shape_t shape, element_t key, sort_job_t job, tile_t tile) {
  bool as_bits = job.pass + 1 == key.width && key.flip;
  if (key.width != shape.word || tile.count < shape.keys_per_thread * SORT_THREADS) {
    ROLLED for (uint32_t k = 0; k * SORT_THREADS + chpl_gpu_getThreadIdxX() < tile.count; k++) {
      store_key(shape, key, job, tile, k, as_bits);
    }
  } else if (as_bits) {
    UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
      store_key(shape, key, job, tile, k, true);
    }
  } else {
    UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
      store_key(shape, key, job, tile, k, false);
    }
  }
}

enum { VALUES_AT_ONCE = 6 };

/* Reads the tile's values out of order, which the cache absorbs, so as to write them in runs. */
SPECIALISED void move_values(shape_t shape, sort_job_t job, tile_t tile, uint32_t width) {
  const char *from = (const char *)job.values_in + tile.first * width;
  ROLLED for (uint32_t first = chpl_gpu_getThreadIdxX(); first < tile.count;
              first += VALUES_AT_ONCE * SORT_THREADS) {
    uint64_t values[VALUES_AT_ONCE];
    UNROLLED for (uint32_t k = 0; k < VALUES_AT_ONCE; k++) {
      uint32_t place = first + k * SORT_THREADS;
      values[k] = place < tile.count ? load_bits(from, tile.origins[place], width) : 0;
    }
    UNROLLED for (uint32_t k = 0; k < VALUES_AT_ONCE; k++) {
      uint32_t place = first + k * SORT_THREADS;
      if (place >= tile.count)
        continue;
      uint32_t digit = digit_in(shape, load_bits(tile.keys, place, shape.word), job.pass);
      store_bits(job.values_out, shifts[digit] + place, width, values[k]);
    }
  }
}

/* For values that fit where the keys were, once those have gone. They come and go in runs. */
SPECIALISED void stage_values(shape_t shape, sort_job_t job, tile_t tile, uint32_t width) {
  const uint32_t thread = chpl_gpu_getThreadIdxX();
  const char *from = (const char *)job.values_in + (tile.first + thread) * width;
  uint64_t values[NARROW_KEYS_PER_THREAD];
  uint32_t digits[NARROW_KEYS_PER_THREAD / 4] = {0};
  UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
    values[k] = load_bits(from, k * SORT_THREADS, width);
  }
  /* Only this thread has read these keys. */
  UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
    uint32_t place = k * SORT_THREADS + thread;
    digits[k / 4] |= digit_in(shape, load_bits(tile.keys, place, shape.word), job.pass)
                     << k % 4 * DIGIT_BITS;
    store_bits(tile.keys, place, shape.word, values[k]);
  }
  chpl_gpu_force_sync();
  UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
    uint64_t value = load_bits(tile.keys, tile.origins[k * SORT_THREADS + thread], shape.word);
    char *to = (char *)job.values_out + thread * width;
    store_bits(to + shifts[digit_of(digits[k / 4], k % 4)] * width, k * SORT_THREADS, width, value);
  }
}

SPECIALISED void sort_tile(shape_t shape, tile_sort_job_t job) {
  const sort_job_t sort = job.sort;
  const uint32_t thread = chpl_gpu_getThreadIdxX(), size = shape.keys_per_thread * SORT_THREADS;
  const uint32_t width = shape.word == 8 ? 8 : sort.key.width;
  for (uint32_t k = 0; k < DIGITS / chpl_gpu_warp_size(); k++)
    counts_of(warp_index())[k * chpl_gpu_warp_size() + lane_index()] = 0;
  tile_t tile = {.index = take_turn(job.next_tile), .keys = chpl_gpu_dynamic_shared()};
  tile.origins = (void *)((char *)tile.keys + size * shape.word);
  tile.first = (uint64_t)tile.index * size;
  tile.count = sort.n - tile.first < size ? (uint32_t)(sort.n - tile.first) : size;

  uint64_t keys[NARROW_KEYS_PER_THREAD];
  if (width == shape.word)
    load_keys(shape, with_width(sort.key, shape.word), sort, tile, keys);
  else if (width == 2)
    load_keys(shape, with_width(sort.key, 2), sort, tile, keys);
  else
    load_keys(shape, with_width(sort.key, 1), sort, tile, keys);
  /* Counting first lets later tiles have the counts while this one is still being sorted. */
  UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
    chpl_gpu_atomic_add_uint(&counts_of(warp_index())[digit_in(shape, keys[k], sort.pass)], 1);
  }
  chpl_gpu_force_sync();
  bin_t bin = lay_out_bins(job, tile.index);
  UNROLLED for (uint32_t k = 0; k < shape.keys_per_thread; k++) {
    uint32_t place = take_place(digit_in(shape, keys[k], sort.pass), job.all_ones);
    store_bits(tile.keys, place, shape.word, keys[k]);
    if (sort.value_width)
      tile.origins[place] = (uint16_t)origin_of(shape, k);
  }
  if (thread < DIGITS) {
    uint64_t start = job.starts[thread];
    uint32_t before = look_back(job, tile.index);
    post_count(job, tile.index, running_count(sort.pass), before + bin.count);
    shifts[thread] = start + before - bin.start;
    if (tile.index + 1 == chpl_gpu_getGridDimX())
      job.next_starts[thread] = start + before + bin.count;
  }
  chpl_gpu_force_sync();

  if (width == shape.word)
    store_keys(shape, with_width(sort.key, shape.word), sort, tile);
  else if (width == 2)
    store_keys(shape, with_width(sort.key, 2), sort, tile);
  else
    store_keys(shape, with_width(sort.key, 1), sort, tile);
  if (sort.value_width == shape.word && tile.count == size)
    stage_values(shape, sort, tile, shape.word);
  else if (sort.value_width == 8)
    move_values(shape, sort, tile, 8);
  else if (sort.value_width == 4)
    move_values(shape, sort, tile, 4);
}

CHPL_GPU_KERNEL void chg_sort_narrow_tiles(tile_sort_job_t job) {
  sort_tile((shape_t){4, NARROW_KEYS_PER_THREAD}, job);
}

CHPL_GPU_KERNEL void chg_sort_wide_tiles(tile_sort_job_t job) {
  sort_tile((shape_t){8, WIDE_KEYS_PER_THREAD}, job);
}
