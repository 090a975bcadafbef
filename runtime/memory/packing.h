/* Moving blocks together. */
#ifndef CHG_PACKING_H
#define CHG_PACKING_H

#include "runtime/core/task.h"
#include "runtime/memory/heap.h"

typedef struct {
  extent_t *block;
  double rank; /* of its slab: the higher, the sooner that is filled */
} item_t;

/* No work uses the blocks, and each has a holder. Reorders the items; even on failure, each has its
 * block's extent as it is now. */
status_t chg_pack_blocks(task_t *task, item_t *items, size_t count);

#endif
