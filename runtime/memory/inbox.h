/* Frees by a thread other than the one that allocates from a heap. Taking the heap's lock would
 * pull its lists into the other core's cache and back, so the block is only marked and posted, and
 * a later holder of the lock does the rest. */
#ifndef CHG_INBOX_H
#define CHG_INBOX_H

#include "runtime/memory/heap.h"

/* In a block's serial from when it is posted: it is no longer live. */
#define SERIAL_POSTED (UINT64_C(1) << 63)

/* False, with nothing done, for anything but the plain free of a whole live block. */
bool chg_inbox_post(slab_t *slab, const void *base, const unfinished_t *work, site_t site);

/* These three need the lock. */
void chg_inbox_empty(heap_t *heap);

static inline void chg_inbox_check(heap_t *heap) {
  if (PEEK(heap->inbox))
    chg_inbox_empty(heap);
}

/* For allocations. Each look takes the inbox from the core that posts, so frees go in batches. */
static inline void chg_inbox_check_now_and_then(heap_t *heap) {
  enum { BLOCKS_BETWEEN_LOOKS = 32 };
  if (heap->serial % BLOCKS_BETWEEN_LOOKS == 0)
    chg_inbox_check(heap);
}

/* So that whoever holds the lock sees every free that has returned. */
static inline void chg_heap_lock(heap_t *heap) {
  seqlock_take(&heap->lock);
  chg_inbox_check(heap);
}

#endif
