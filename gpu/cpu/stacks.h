/* Rows of stacks for kernels, which cost only the pages that are touched. */
#ifndef CHG_CPU_STACKS_H
#define CHG_CPU_STACKS_H

#include "gpu/cpu/context.h"

typedef struct {
  char *base;
  size_t stride;
  uint32_t capacity, used;
  uint32_t guarded;      /* this many, from the first, fault when they overflow */
  uint32_t split_guards; /* how many of those guards are mappings of their own */
} stacks_t;

/* Zeroed pages that are committed one by one, or NULL. munmap releases them. */
void *chg_cpu_reserve_pages(size_t size);

/* `size` is a multiple of 64 KiB. */
bool chg_cpu_stacks_reserve(stacks_t *stacks, uint32_t capacity, size_t size);
void chg_cpu_stacks_release(stacks_t *stacks);
/* Starts `context` on the next unused stack. */
void chg_cpu_stacks_take(stacks_t *stacks, context_t *context, void (*main)(void *),
                         void *argument);
/* Ends the process if one of the first `count` stacks has no guard and is seen to have overflowed.
 */
void chg_cpu_stacks_check(const stacks_t *stacks, uint32_t count);

#endif
