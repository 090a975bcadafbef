/* What scans and selections on a GPU share. A block has one tile of the input, which it keeps in
 * shared memory as it lies in the array. The includer defines what look_back.h asks for. */
#ifndef CHG_TILE_H
#define CHG_TILE_H

#include "runtime/ops/algorithms/look_back.h"

#define TILE_KERNEL CHPL_GPU_KERNEL CHPL_GPU_REQUIRED_BLOCK(SCAN_THREADS, 1, 1)

/* How much of a tile can move as vectors. The rest goes in units, to which the array is aligned. */
static inline uint32_t whole_vectors(const void *address, uint32_t bytes) {
  return fits_vectors(address) ? bytes / VECTOR_BYTES : 0;
}

/* For a whole block, of which each thread moves at most `most_bytes`. */
SPECIALISED void move_tile(void *to, const void *from, const void *array, uint32_t bytes,
                           uint32_t unit, uint32_t most_bytes) {
  const uint32_t count = (most_bytes + VECTOR_BYTES - 1) / VECTOR_BYTES;
  uint32_t thread = chpl_gpu_getThreadIdxX(), whole = whole_vectors(array, bytes);
  vector_t vectors[RUN_BYTES / VECTOR_BYTES];
  UNROLLED for (uint32_t k = 0; k < count; k++) {
    vectors[k] = k * SCAN_THREADS + thread < whole
                     ? ((const vector_t *)from + thread)[k * SCAN_THREADS]
                     : (vector_t){0};
  }
  UNROLLED for (uint32_t k = 0; k < count; k++) {
    if (k * SCAN_THREADS + thread < whole)
      ((vector_t *)to + thread)[k * SCAN_THREADS] = vectors[k];
  }
  IN_FOURS for (uint32_t at = whole * VECTOR_BYTES + thread * unit; at < bytes;
                at += SCAN_THREADS * unit) {
    store_bits((char *)to + at, 0, unit, load_bits((const char *)from + at, 0, unit));
  }
}

SPECIALISED void load_tile(void *tile, const void *in, uint32_t bytes, uint32_t unit,
                           uint32_t most_bytes) {
  move_tile(tile, in, in, bytes, unit, most_bytes);
}

SPECIALISED void store_tile(void *out, const void *tile, uint32_t bytes, uint32_t unit,
                            uint32_t most_bytes) {
  move_tile(out, tile, out, bytes, unit, most_bytes);
}

typedef struct {
  uint32_t index, count; /* of the tile, and of its elements */
  uint64_t first;        /* of those */
} tile_t;

/* The blocks that first fill an H100 ask for tiles in their own order, so that neighbouring tiles
 * go to different multiprocessors. That takes under a microsecond, and saves a long scan about
 * four. */
static inline void stagger(void) {
  enum { FIRST_BLOCKS = 132 * SCAN_BLOCKS, TICKS_PER_BLOCK = 2 };
  uint32_t block = chpl_gpu_getBlockIdxX();
  if (block >= FIRST_BLOCKS || chpl_gpu_getThreadIdxX() != 0)
    return;
  for (unsigned start = chpl_gpu_clock(0, 0);
       chpl_gpu_clock(0, 0) - start < block * TICKS_PER_BLOCK;)
    continue;
}

/* For a whole block. Each tile but the last has `length` elements. */
SPECIALISED tile_t take_tile(const job_t *job, uint32_t length) {
  stagger();
  uint32_t index = take_turn(job->look_back.next_tile);
  uint64_t first = (uint64_t)index * length;
  return (tile_t){index, (uint32_t)least(length, job->n - first), first};
}

#endif
