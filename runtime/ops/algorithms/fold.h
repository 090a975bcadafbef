/* What reductions and scans compute, and how the host tells their kernels. A fold turns elements
 * into terms of 64 bits, combines those, and turns the outcome back. */
#ifndef CHG_FOLD_H
#define CHG_FOLD_H

#include "runtime/ops/algorithms/element.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

/* A maximum is the least key of a falling order. The rarer operations share one kind, and so code.
 */
enum { FOLD_ADD, FOLD_ADD_REAL, FOLD_LEAST, FOLD_RARE };
enum { RARE_MULTIPLY, RARE_MULTIPLY_REAL, RARE_AND, RARE_OR, RARE_XOR };

typedef struct {
  element_t element;
  uint64_t identity; /* a term */
  uint32_t kind, rare;
} fold_t;

/* Runs the statement with `fixed`, a copy of the fold whose kind and width are constants. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOLD_CASE(fold, kind, width, statement)                                                    \
  case kind * 8 + width: {                                                                         \
    const fold_t fixed = {with_width((fold).element, width), wrapped((fold).identity, width),      \
                          kind, (fold).rare};                                                      \
    statement;                                                                                     \
  } break;
#define WITH_FIXED_FOLD(fold, statement)                                                           \
  switch ((fold).kind * 8 + (fold).element.width) {                                                \
    FOLD_CASE(fold, FOLD_ADD, 1, statement)                                                        \
    FOLD_CASE(fold, FOLD_ADD, 2, statement)                                                        \
    FOLD_CASE(fold, FOLD_ADD, 4, statement)                                                        \
    FOLD_CASE(fold, FOLD_ADD, 8, statement)                                                        \
    FOLD_CASE(fold, FOLD_ADD_REAL, 4, statement)                                                   \
    FOLD_CASE(fold, FOLD_ADD_REAL, 8, statement)                                                   \
    FOLD_CASE(fold, FOLD_RARE, 1, statement)                                                       \
    FOLD_CASE(fold, FOLD_RARE, 2, statement)                                                       \
    FOLD_CASE(fold, FOLD_RARE, 4, statement)                                                       \
    FOLD_CASE(fold, FOLD_RARE, 8, statement)                                                       \
    FOLD_CASE(fold, FOLD_LEAST, 1, statement)                                                      \
    FOLD_CASE(fold, FOLD_LEAST, 2, statement)                                                      \
    FOLD_CASE(fold, FOLD_LEAST, 4, statement)                                                      \
  default:                                                                                         \
    FOLD_CASE(fold, FOLD_LEAST, 8, statement)                                                      \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Every NaN gets the least key. */
SPECIALISED uint64_t term_of(fold_t fold, uint64_t bits) {
  if (fold.kind != FOLD_LEAST)
    return bits;
  return is_nan(fold.element, bits) ? 0 : key_of(fold.element, bits);
}

SPECIALISED uint64_t outcome_of(fold_t fold, uint64_t term) {
  if (fold.kind == FOLD_ADD || (fold.kind == FOLD_RARE && fold.rare != RARE_MULTIPLY_REAL))
    return wrapped(term, fold.element.width);
  uint64_t bits = fold.kind == FOLD_LEAST ? bits_of(fold.element, term) : term;
  return is_nan(fold.element, bits) ? quiet_nan(fold.element) : bits;
}

typedef union {
  uint32_t bits;
  float value;
} real32_t;

typedef union {
  uint64_t bits;
  double value;
} real64_t;

SPECIALISED uint64_t combine_rarely(fold_t fold, uint64_t a, uint64_t b) {
  if (fold.rare != RARE_MULTIPLY_REAL || fold.element.width < sizeof(float))
    return fold.rare == RARE_AND   ? a & b
           : fold.rare == RARE_OR  ? a | b
           : fold.rare == RARE_XOR ? a ^ b
                                   : a * b;
  if (fold.element.width == sizeof(double))
    return (real64_t){.value = (real64_t){a}.value * (real64_t){b}.value}.bits;
  return (real32_t){.value = (real32_t){(uint32_t)a}.value * (real32_t){(uint32_t)b}.value}.bits;
}

SPECIALISED uint64_t combine(fold_t fold, uint64_t a, uint64_t b) {
  if (fold.kind == FOLD_ADD)
    return a + b;
  if (fold.kind == FOLD_LEAST)
    return b < a ? b : a;
  if (fold.kind == FOLD_RARE)
    return combine_rarely(fold, a, b);
  if (fold.element.width == sizeof(double))
    return (real64_t){.value = (real64_t){a}.value + (real64_t){b}.value}.bits;
  return (real32_t){.value = (real32_t){(uint32_t)a}.value + (real32_t){(uint32_t)b}.value}.bits;
}

/* The fold of some elements. `place` is the first that has the least key, unless that is the
 * identity. */
typedef struct {
  uint64_t term, place;
} partial_t;

SPECIALISED partial_t merge(fold_t fold, partial_t a, partial_t b) {
  bool b_is_first = b.term < a.term || (b.term == a.term && b.place < a.place);
  return (partial_t){combine(fold, a.term, b.term), b_is_first ? b.place : a.place};
}

/* ---- Posts ----
 * A post hands 64 bits to someone who is waiting, with no fence: each half goes in a word of its
 * own, beside a tag that the word did not have before. */

typedef struct {
  uint64_t words[2];
} post_t;

static inline void post_half(post_t *post, uint32_t half, uint32_t tag, uint64_t value) {
  __atomic_store_n(&post->words[half], (uint64_t)tag << 32 | (uint32_t)(value >> 32 * half),
                   __ATOMIC_RELAXED);
}

static inline bool read_post(const post_t *post, uint32_t tag, uint64_t *value) {
  uint64_t low = __atomic_load_n(&post->words[0], __ATOMIC_RELAXED);
  uint64_t high = __atomic_load_n(&post->words[1], __ATOMIC_RELAXED);
  *value = high << 32 | (uint32_t)low;
  return low >> 32 == tag && high >> 32 == tag;
}

/* ---- The kernels' parameters ---- */

enum { VECTOR_BYTES = 16, REDUCE_VECTORS = 4, MOST_REDUCE_THREADS = 1024 };

/* Where the blocks of one launch post their totals. */
typedef struct {
  post_t *posts;
  uint32_t *next_tile; /* 0 between launches; the next word has the tag of one that was given up */
  uint32_t tag, zero;
} look_back_t;

/* Each block posts a partial_t. Posts that start as zeros get this tag. */
enum { PARTIAL_WORDS = 2, PARTIAL_TAG = 1 };

/* Folds parts in pairs, then pairs of pairs, and so on. A GPU's last block does the same, so a sum
 * has the same bits wherever it ends. Level k is in use if bit k of the count is set. */
enum { PART_LEVELS = 11 };
typedef struct {
  partial_t levels[PART_LEVELS];
  uint64_t count;
} parts_t;

/* Takes the blocks' parts in order, as far as they have come. Tells whether all have. */
static inline bool take_parts(fold_t fold, const post_t *posts, uint64_t blocks, parts_t *parts) {
  for (; parts->count < blocks; parts->count++) {
    const post_t *next = &posts[parts->count * PARTIAL_WORDS];
    partial_t part;
    if (!read_post(next, PARTIAL_TAG, &part.term) || !read_post(next + 1, PARTIAL_TAG, &part.place))
      return false;
    uint32_t level = 0;
    for (; parts->count >> level & 1; level++)
      part = merge(fold, parts->levels[level], part);
    parts->levels[level] = part;
  }
  return true;
}

static inline partial_t whole_of(fold_t fold, const parts_t *parts) {
  partial_t whole = {fold.identity, 0};
  for (uint32_t level = 0; parts->count >> level; level++)
    if (parts->count >> level & 1)
      whole = merge(fold, parts->levels[level], whole);
  return whole;
}

typedef struct {
  fold_t fold;
  const void *data;
  uint64_t n;
  look_back_t look_back; /* only its posts and tag, for the host or its cores */
  uint64_t chunk;        /* on the host's cores: the elements of each block */
  void *value, *index;   /* if they stay on the device */
  uint32_t index_size;   /* 0 if no index is wanted */
  uint32_t follows_work; /* which the host will take to be done when it has the posts */
} reduce_job_t;

static inline void store_outcome(const reduce_job_t *job, partial_t whole) {
  store_bits(job->value, 0, job->fold.element.width, outcome_of(job->fold, whole.term));
  if (job->index_size)
    store_bits(job->index, 0, job->index_size, job->n ? whole.place : UINT64_MAX);
}

/* A GPU's block scans one tile, and each of its threads one run of that. The totals form a tree:
 * level 0 has a post for each tile, and each level above one for every SCAN_FAN of the last. */
enum {
  SCAN_THREADS = 256,
  /* Speed follows the bytes that wait on a multiprocessor, and so many blocks fill an H100's. */
  SCAN_BLOCKS = 5,
  RUN_BYTES = 11 * VECTOR_BYTES, /* an odd number starts neighbouring runs in different banks */
  SCAN_FAN_BITS = 5,
  SCAN_FAN = 1 << SCAN_FAN_BITS,
  MOST_CHUNKS = 256, /* of a scan on the host's cores */
};

/* The posts from one total to the next. Each has its own cache line, since a write to a line that
 * many blocks are polling is slow. */
SPECIALISED uint32_t post_stride(uint32_t words) {
  enum { PER_LINE = 128 / sizeof(post_t) };
  return (words + PER_LINE - 1) / PER_LINE * PER_LINE;
}

typedef struct {
  fold_t fold;
  const void *in;
  void *out;
  uint64_t n;
  look_back_t look_back; /* on the host's cores, only its posts */
  uint64_t is_exclusive;
  uint64_t chunk; /* as in the reduction that filled the posts */
} scan_job_t;

#pragma GCC diagnostic pop

#endif
