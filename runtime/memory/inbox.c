#include "runtime/memory/inbox.h"

#include "runtime/memory/pending.h"

static void push(heap_t *heap, extent_t *block) {
  extent_t *first = NULL; /* the usual case, and guessing it spares a read of the line */
  do
    block->next = first;
  while (!__atomic_compare_exchange_n(&heap->inbox, &first, block, true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED));
}

bool chg_inbox_post(slab_t *slab, const void *base, const unfinished_t *work, site_t site) {
  if (work->count > 1 || slab->heap->owner != OWNER_CALLER)
    return false;
  /* The map may be changing, so the record has to prove itself. */
  extent_t *block = chg_map_floor(&slab->blocks, (uintptr_t)base);
  if (!block)
    return false;
  uint64_t serial = PEEK(block->serial);
  if (serial & SERIAL_POSTED || !PEEK(block->size) || PEEK(block->start) != (uintptr_t)base ||
      PEEK(block->views) || slab->is_single ||
      !__atomic_compare_exchange_n(&block->serial, &serial, serial | SERIAL_POSTED, false,
                                   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return false;
  block->posted.moment = work->count ? work->moments[0] : (moment_t){0};
  block->posted.lane = work->lane;
  block->posted.site = site;
  push(slab->heap, block);
  return true;
}

void chg_inbox_empty(heap_t *heap) {
  extent_t *next = __atomic_exchange_n(&heap->inbox, NULL, __ATOMIC_ACQUIRE);
  for (extent_t *block; (block = next);) {
    next = block->next;
    if (!chg_pending_provide(heap)) {
      push(heap, block); /* until the host has memory again */
      continue;
    }
    unfinished_t work;
    work.moments[0] = block->posted.moment;
    work.count = !chg_known_done(work.moments[0]);
    work.lane = work.count ? block->posted.lane : NULL;
    chg_pending_free(heap, block, &work, block->posted.site);
  }
}
