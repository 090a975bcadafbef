/* Freed memory that queued work may still use. */
#ifndef CHG_PENDING_H
#define CHG_PENDING_H

#include "runtime/memory/heap.h"

/* ---- With the heap's lock ---- */

/* The gaps that this lane may reuse at once, or NULL. */
queue_t *chg_pending_of_lane(heap_t *heap, const lane_t *lane);
/* Makes sure of the records for one of the next two. */
bool chg_pending_provide(heap_t *heap);
/* Keeps an extent from others until that work is done, and the work that it inherited. */
void chg_pending_add(heap_t *heap, extent_t *extent, unfinished_t *work);
/* The same for a live block, which ends. */
void chg_pending_free(heap_t *heap, extent_t *block, unfinished_t *work, site_t site);
/* Frees for all what is known to be done. */
void chg_pending_settle(heap_t *heap);
/* Joins the queue's gaps with the clean ones beside them. */
void chg_pending_widen(heap_t *heap, queue_t *queue);
size_t chg_pending_bytes(const heap_t *heap);

/* The cheap part of settling: the queue in use, once all of it is done. */
static inline void chg_pending_glance(heap_t *heap) {
  if (heap->queues && chg_known_done((moment_t){heap->queues->stream, heap->queues->newest}))
    chg_pending_settle(heap);
}

/* ---- Without it ---- */

/* Asks the devices, then settles. Never blocks. */
void chg_pending_poll(heap_t *heap);
/* Waits for the frees so far and for any packing, then settles. Sets *waited if there were any. */
status_t chg_pending_wait(heap_t *heap, bool *waited);

#endif
