/* Moving blocks together. */
#ifndef CHG_PACKING_H
#define CHG_PACKING_H

#include "runtime/memory/heap.h"

typedef struct {
  extent_t *block;
  double rank; /* of its slab: the higher, the sooner that is filled */
} movable_t;

/* No work may use the blocks, and each must have its `holder`. This reorders the items. Even on
 * failure, each item then has its block's current extent. */
status_t chg_pack_blocks(task_t *task, movable_t *items, size_t count);

#endif
