/* Frees the blocks of chpl_gpu_mem_free_deferred, after the work of every task. */
#ifndef CHG_DEFERRED_H
#define CHG_DEFERRED_H

#include <stdbool.h>

#include "runtime/ops/memory/deferred_list.h"

void chg_deferred_free_slowly(bool waits);

/* Hands those blocks to the pool, and tells whether there were any. Unless it `waits`, it may leave
 * some to a later call or another task. It fails no call: a block that cannot be freed gets a
 * warning. */
static inline bool chg_deferred_free(bool waits) {
  bool any = chg_deferred_count != 0;
  if (any)
    chg_deferred_free_slowly(waits);
  return any;
}

/* Keeps them out of the report of leaks. It asks for no task, and tells no hook. */
void chg_deferred_free_at_exit(void);

#endif
