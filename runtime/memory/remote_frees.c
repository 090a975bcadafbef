#include "runtime/memory/remote_frees.h"

#include "runtime/memory/pending.h"

static void push(heap_t *heap, extent_t *block) {
  extent_t *first = NULL; /* Guessing that the list is empty spares a read of its line. */
  do
    block->next = first;
  while (!__atomic_compare_exchange_n(&heap->remote_frees, &first, block, true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED));
}

bool chg_remote_frees_post(slab_t *slab, const void *base, const unfinished_t *work, site_t site) {
  if (work->count > 1 || slab->heap->owner != OWNER_CALLER)
    return false;
  /* The map may be changing, so the record that it gives is checked before it is claimed. */
  extent_t *block = chg_map_floor(&slab->blocks, (uintptr_t)base);
  if (!block)
    return false;
  uint64_t serial = PEEK(block->serial);
  if (serial & SERIAL_POSTED || !PEEK(block->size) || PEEK(block->start) != (uintptr_t)base ||
      PEEK(block->views) || slab->is_single ||
      !__atomic_compare_exchange_n(&block->serial, &serial, serial | SERIAL_POSTED, false,
                                   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return false;
  block->posted.point = work->count ? work->points[0] : (sync_point_t){0};
  block->posted.task_queue = work->task_queue;
  block->posted.site = site;
  push(slab->heap, block);
  return true;
}

void chg_remote_frees_empty(heap_t *heap) {
  extent_t *next = __atomic_exchange_n(&heap->remote_frees, NULL, __ATOMIC_ACQUIRE);
  for (extent_t *block; (block = next);) {
    next = block->next;
    if (!chg_pending_provide(heap)) {
      push(heap, block); /* It stays there until the host has memory again. */
      continue;
    }
    unfinished_t work;
    work.points[0] = block->posted.point;
    work.count = !chg_known_done(work.points[0]);
    work.task_queue = work.count ? block->posted.task_queue : NULL;
    chg_pending_free(heap, block, &work, block->posted.site);
  }
}
