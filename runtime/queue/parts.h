/* What the kernels of parts.gpu.c and their callers agree on. */
#ifndef CHG_PARTS_H
#define CHG_PARTS_H

#include <stdint.h>

enum { PUT_WORDS = 64, FEW_WORDS = 16, FETCHED_WORDS = 8 };

typedef struct {
  uint64_t words[PUT_WORDS];
} put_words_t;

/* The same words without those that are 0, if few are left. Bit i tells whether word i is there. */
typedef struct {
  uint64_t present, words[FEW_WORDS];
} few_words_t;

typedef struct {
  uint64_t *to;
  const uint64_t *from;
  uint64_t old; /* what `to` holds, since a needless write across the bus would delay the signal */
} fetched_word_t;

/* Words of device memory that go to pinned memory once a launch has ended. */
typedef struct fetch {
  uint64_t count;
  fetched_word_t words[FETCHED_WORDS];
} fetch_t;

#endif
