/* How the host tells the kernels that take a program's operator, or elements of any size. */
#ifndef CHG_OPERATOR_JOBS_H
#define CHG_OPERATOR_JOBS_H

#include "runtime/ops/algorithms/fold.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

enum { ELEMENT_WORDS = 16, CONTEXT_WORDS = 32 };

typedef struct {
  _Alignas(16) uint64_t words[CONTEXT_WORDS];
} context_t;

/* The widest unit that an element is a whole number of. Arrays are aligned to it. */
SPECIALISED uint32_t unit_of(uint64_t size) {
  size |= sizeof(uint64_t);
  return (uint32_t)(size & -size);
}

SPECIALISED void copy_element(void *to, uint64_t i, const void *from, uint64_t k, uint64_t size) {
  const uint32_t unit = unit_of(size);
  for (uint64_t at = 0, units = size / unit; at < units; at++)
    store_bits(to, i * units + at, unit, load_bits(from, k * units + at, unit));
}

typedef struct {
  _Alignas(16) uint64_t words[ELEMENT_WORDS];
} value_t;

SPECIALISED value_t value_at(const void *array, uint64_t i, uint64_t size) {
  value_t value = {0};
  copy_element(value.words, 0, array, i, size);
  return value;
}

/* ---- Reductions, scans and selections ---- */

enum { MOST_ROWS = 16, LONGEST_RUN = 63 };

/* The terms that each thread of a reduction reads at once, which is a power of two. */
SPECIALISED uint32_t reduced_rows(uint64_t size) {
  return size == 4 ? MOST_ROWS : size <= 8 ? 8 : size <= 24 ? 4 : size <= 56 ? 2 : 1;
}

/* The elements of a tile for each thread, which is odd for the banks' sake. Any flags follow them.
 */
SPECIALISED uint32_t run_length(uint32_t size, bool has_flags) {
  const uint32_t room = RUN_BYTES - 8, each = size + has_flags; /* the rest is for the totals */
  return each * LONGEST_RUN <= room ? LONGEST_RUN : (room / each - 1) | 1;
}

/* A selection leaves larger elements out of its tiles. */
SPECIALISED uint32_t size_in_tile(uint64_t size) {
  return size <= sizeof(value_t) ? (uint32_t)size : 0;
}

typedef struct {
  context_t context;
  uint64_t identity[ELEMENT_WORDS];
  const void *in;
  void *out;            /* NULL for a reduction */
  void *total;          /* may be NULL */
  const uint8_t *flags; /* the heads of segments, or which elements to select */
  uint64_t n, size;
  look_back_t look_back;
  uint64_t chunk, *chunk_totals; /* on the host's cores */
  uint64_t is_exclusive;
} scan_by_job_t;

typedef struct {
  uint64_t identity[ELEMENT_WORDS];
  const int64_t *offsets;
  uint8_t *heads;
  const void *scanned;
  void *out;
  uint64_t n, segments, size;
} segments_job_t;

/* ---- Sorts by comparison ---- */

enum { MERGE_THREADS = 256, MOST_MERGED = 9, HOST_TILE_BYTES = 16 << 10 };

/* The elements that each thread of a GPU merges. It is odd, for the banks' sake. */
SPECIALISED uint32_t merged_per_thread(uint32_t size) {
  return size <= sizeof(uint64_t) ? MOST_MERGED
                                  : MOST_MERGED * (uint32_t)sizeof(uint64_t) / size | 1;
}

SPECIALISED uint32_t merged_per_block(uint32_t size, bool on_host) {
  return on_host ? HOST_TILE_BYTES / size : MERGE_THREADS * merged_per_thread(size);
}

typedef struct {
  context_t context;
  const void *in;
  void *out;
  uint64_t n;
  uint64_t run_tiles; /* in each sorted run of the input; a power of two */
  uint64_t *splits;   /* NULL, or for each tile how much before it comes from the left run */
  uint64_t zero;
} merge_job_t;

#pragma GCC diagnostic pop

#endif
