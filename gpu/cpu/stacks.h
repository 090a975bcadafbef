/* Rows of stacks for kernels, which cost only the pages that are touched. No kernel runs on a stack
 * that has no guard below it. */
#ifndef CHG_CPU_STACKS_H
#define CHG_CPU_STACKS_H

#include "gpu/cpu/context.h"

/* Before Linux 6.13 a guard takes two of the process's mappings, so each use has a share of them.
 */
typedef enum {
  STACKS_FOR_LOOPS,  /* one stack for each thread, which needs no limit */
  STACKS_FOR_STREAM, /* waits until other streams leave room in the share */
  STACKS_FOR_POOL,   /* fails when the share is used up, since a grid can do without a helper */
  STACK_USES
} stack_use_t;

typedef struct {
  char *base;
  size_t stride;
  uint32_t capacity, used;
  uint32_t guarded;      /* this many, from the first, fault when they overflow */
  uint32_t split_guards; /* how many of those, from the last, count against the share of `use` */
  stack_use_t use;
} stacks_t;

/* Zeroed pages that are committed one by one, or NULL. munmap releases them. */
void *chg_cpu_reserve_pages(size_t size);

/* `size` is a multiple of 64 KiB. */
bool chg_cpu_stacks_reserve(stacks_t *stacks, uint32_t capacity, size_t size);
void chg_cpu_stacks_release(stacks_t *stacks);
/* Gives the first `count` stacks their guards, if it can. A row has one use all its life. */
bool chg_cpu_stacks_guard(stacks_t *stacks, uint32_t count, stack_use_t use);
/* Call when a stream's launch has ended. The row gives up its guards if others may need them. */
void chg_cpu_stacks_rest(stacks_t *stacks);
/* Starts `context` on the next unused stack. */
void chg_cpu_stacks_take(stacks_t *stacks, context_t *context, void (*main)(void *),
                         void *argument);

#endif
