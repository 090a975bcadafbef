/* One task's blocks, which it keeps replacing while a kernel of its own runs. */
#ifndef BENCH_CHURN_H
#define BENCH_CHURN_H

#include "bench/harness.h"

enum { CHURN_SLOTS = 64, CHURN_STEPS = 16384 };

typedef struct {
  char *start;
  size_t size;
} churn_block_t;

typedef struct {
  churn_block_t blocks[CHURN_SLOTS];
  struct {
    uint32_t slot, size;
  } steps[CHURN_STEPS];
  int *flags; /* pinned: the kernel's flag, and whether it saw that */
} churn_t;

churn_t *churn_create(void);
void churn_destroy(churn_t *churn);
/* Draws fresh steps. */
void churn_draw(churn_t *churn);
/* Takes the steps, on our pool. `state` is the churn_t. */
void churn_run(void *state);
/* Queues a kernel that runs for this long, or until it is released. */
void churn_hold(churn_t *churn, int microseconds);
/* Waits for the kernel, and tells whether it was still running. */
bool churn_release(churn_t *churn);
/* Whether every block is there and none overlaps another. Sorts them. */
bool churn_blocks_are_apart(churn_block_t *blocks, size_t count);

#endif
