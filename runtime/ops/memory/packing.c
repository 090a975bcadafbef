/* Within each heap, slabs are put in order, and every listed block moves to a
 * gap before it or slides down into the one beside it. That needs no spare memory, and empties the
 * last slabs. A slab that is then partly empty is exchanged for a smaller one, if there is room. */
#include "runtime/ops/memory/packing.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/base/backoff.h"
#include "runtime/memory/pending.h"
#include "runtime/memory/pool.h"
#include "runtime/memory/remote_frees.h"
#include "runtime/memory/slab.h"
#include "runtime/ops/copy/copy.h"

enum { PROBES = 64 };

typedef struct {
  task_t *task;
  heap_t *heap;
  movable_t *items;
  size_t count;
  /* All copies are on one task queue, so these gaps can be used at once. */
  gap_queue_t gaps; /* in the slabs that are to be filled */
  gap_queue_t near; /* in the slab whose blocks are moving */
} packing_t;

static int in_packing_order(const void *left, const void *right) {
  const movable_t *a = left, *b = right;
  uintptr_t heap_a = (uintptr_t)a->block->slab->heap, heap_b = (uintptr_t)b->block->slab->heap;
  if (heap_a != heap_b)
    return compare_numbers(heap_a, heap_b);
  if (a->rank != b->rank)
    return a->rank > b->rank ? -1 : 1;
  return compare_numbers(a->block->start, b->block->start);
}

/* Gives the end of the run of items that are in the same slab as the first. */
static size_t end_of_slab(const packing_t *packing, size_t first) {
  size_t end = first;
  while (end < packing->count &&
         packing->items[end].block->slab == packing->items[first].block->slab)
    end++;
  return end;
}

/* Gives the bytes that the slab's listed blocks need, or SIZE_MAX if the slab has to stay. It needs
 * the heap's lock, as do the claims, take_target, relocate and compact. */
static size_t bytes_to_move(const slab_t *slab) {
  size_t bytes = 0;
  for (const extent_t *extent = slab->first; extent; extent = extent->after) {
    if (extent->holder)
      bytes += extent->span + extent->alignment - GRANULE;
    else if (!extent->queue || extent->queue->stream)
      return SIZE_MAX;
  }
  return slab->is_reserved ? SIZE_MAX : bytes;
}

static void rank_slabs(packing_t *packing) {
  for (size_t i = 0; i < packing->count; i++)
    packing->items[i].rank = 0;
  qsort(packing->items, packing->count, sizeof(movable_t), in_packing_order);
  chg_heap_lock(packing->heap);
  for (size_t i = 0; i < packing->count;) {
    const slab_t *slab = packing->items[i].block->slab;
    double rank = (double)bytes_to_move(slab) / (double)slab->size;
    for (size_t end = end_of_slab(packing, i); i < end; i++)
      packing->items[i].rank = rank;
  }
  seqlock_drop(&packing->heap->lock);
  qsort(packing->items, packing->count, sizeof(movable_t), in_packing_order);
}

static extent_t *claim(packing_t *packing, extent_t *extent, gap_queue_t *queue) {
  if (extent->queue != &packing->heap->clean && extent->queue != &packing->near)
    return extent;
  chg_heap_withdraw(extent);
  return chg_heap_put(packing->heap, extent, queue, 0);
}

static void claim_slab(packing_t *packing, const slab_t *slab) {
  for (extent_t *extent = slab->first; extent; extent = extent->after)
    extent = claim(packing, extent, &packing->gaps);
}

static bool has_listed_block(const slab_t *slab) {
  const extent_t *extent = slab->first;
  while (extent && !extent->holder)
    extent = extent->after;
  return extent != NULL;
}

/* Takes the space that the block will cover and does not have already, or gives NULL. */
static extent_t *take_target(packing_t *packing, const extent_t *block, bool *slides) {
  extent_t *gap = chg_bins_find(&packing->gaps.bins, block->span, block->alignment, PROBES);
  if (!gap)
    gap = chg_bins_find(&packing->near.bins, block->span, block->alignment, PROBES);
  *slides = !gap;
  if (gap)
    return chg_heap_carve(packing->heap, gap, block->span, block->alignment);
  gap = block->before;
  if (!gap || gap->queue != &packing->near)
    return NULL;
  size_t padding = chg_padding(gap->start, block->alignment);
  return padding < gap->span
             ? chg_heap_carve(packing->heap, gap, gap->span - padding, block->alignment)
             : NULL;
}

static void relocate(packing_t *packing, movable_t *item, extent_t *target, bool slides) {
  heap_t *heap = packing->heap;
  extent_t *old = item->block;
  size_t size = old->size, span = old->span, alignment = old->alignment;
  site_t site = old->site;
  target->holder = old->holder;
  old->holder = NULL;
  chg_heap_revoke(heap, old);
  if (slides) {
    chg_heap_join(heap, target);
    old = chg_heap_split(heap, target, span);
  }
  chg_heap_put(heap, old, &packing->near, 0);
  chg_heap_issue(heap, target, size, alignment, site);
  item->block = target;
}

static status_t copy_down(const packing_t *packing, char *to, char *from, size_t size) {
  const heap_t *heap = packing->heap;
  if (heap->memory == GPU_MEMORY_PINNED) {
    memmove(to, from, size);
    return CHPL_GPU_OK;
  }
  task_queue_t *task_queue;
  TRY(chg_task_queue(packing->task, heap->device, &task_queue));
  gpu_place_t dst = {to, heap->memory, heap->device->index}, src = {from, dst.memory, dst.device};
  /* A block that slides over itself cannot stop halfway. */
  return chg_move_on_device(task_queue, dst, src, size, bytes_overlap(to, size, from, size));
}

/* This is called and returns with the heap's lock, but copies without it. */
static status_t move_block(packing_t *packing, movable_t *item) {
  heap_t *heap = packing->heap;
  const extent_t *block = item->block;
  if (!chg_heap_provide(heap))
    return chg_fail_no_host_memory(sizeof *block);
  bool slides;
  extent_t *target = take_target(packing, block, &slides);
  if (!target)
    return CHPL_GPU_OK;
  seqlock_drop(&heap->lock);
  status_t status = copy_down(packing, (char *)target->start, (char *)block->start, block->size);
  chg_heap_lock(heap);
  if (status == CHPL_GPU_OK)
    relocate(packing, item, target, slides);
  else
    chg_heap_put(heap, target, &packing->gaps, 0);
  return status;
}

static status_t compact(packing_t *packing) {
  for (const slab_t *slab = packing->heap->slabs; slab; slab = slab->next)
    if (!has_listed_block(slab) && bytes_to_move(slab) == SIZE_MAX)
      claim_slab(packing, slab);
  for (size_t i = 0; i < packing->count;) {
    const slab_t *slab = packing->items[i].block->slab;
    uintptr_t passed = 0;
    for (size_t end = end_of_slab(packing, i); i < end; i++) {
      extent_t *block = packing->items[i].block;
      for (extent_t *at = block->before; at && at->start >= passed; at = at->before)
        at = claim(packing, at, &packing->near);
      passed = block->start + block->span;
      TRY(move_block(packing, &packing->items[i]));
    }
    claim_slab(packing, slab);
  }
  return CHPL_GPU_OK;
}

/* Ends a stage: once the copies are done, the gaps are everyone's and empty slabs go. */
static status_t finish(packing_t *packing, status_t status) {
  heap_t *heap = packing->heap;
  if (status == CHPL_GPU_OK)
    status = chg_task_wait_in_order(packing->task);
  if (status != CHPL_GPU_OK)
    chg_task_block_until_idle(packing->task);
  chg_heap_lock(heap);
  for (extent_t *gap; (gap = chg_bins_from(&packing->gaps.bins, 0)) ||
                      (gap = chg_bins_from(&packing->near.bins, 0));) {
    chg_heap_withdraw(gap);
    chg_heap_put(heap, gap, &heap->clean, 0);
  }
  seqlock_drop(&heap->lock);
  chg_slabs_release(heap, RELEASE_UNRESERVED);
  return status;
}

static status_t exchange_slab(packing_t *packing, size_t first, size_t end) {
  heap_t *heap = packing->heap;
  const slab_t *slab = packing->items[first].block->slab;
  chg_heap_lock(heap);
  size_t bytes = bytes_to_move(slab);
  seqlock_drop(&heap->lock);
  if (bytes >= slab->size || chg_pool_slab_size(heap, bytes) >= slab->size)
    return CHPL_GPU_OK;
  extent_t *whole;
  status_t status = chg_slab_create(heap, chg_pool_slab_size(heap, bytes), &whole);
  if (status != CHPL_GPU_OK)
    return status == CHPL_GPU_ERR_OUT_OF_MEMORY ? CHPL_GPU_OK : status;
  chg_heap_put(heap, whole, &packing->gaps, 0);
  for (size_t i = first; i < end && status == CHPL_GPU_OK; i++)
    status = move_block(packing, &packing->items[i]);
  seqlock_drop(&heap->lock);
  return finish(packing, status);
}

static status_t pack(packing_t *packing) {
  chg_pending_poll(packing->heap);
  rank_slabs(packing);
  chg_heap_lock(packing->heap);
  status_t status = compact(packing);
  seqlock_drop(&packing->heap->lock);
  TRY(finish(packing, status));
  rank_slabs(packing);
  for (size_t first = 0, end; first < packing->count; first = end) {
    end = end_of_slab(packing, first);
    TRY(exchange_slab(packing, first, end));
  }
  return CHPL_GPU_OK;
}

status_t chg_pack_blocks(task_t *task, movable_t *items, size_t count) {
  packing_t *packing = calloc(1, sizeof *packing);
  if (!packing)
    return chg_fail_no_host_memory(sizeof *packing);
  qsort(items, count, sizeof *items, in_packing_order);
  status_t status = CHPL_GPU_OK;
  for (size_t first = 0, end = 0; first < count && status == CHPL_GPU_OK; first = end) {
    heap_t *heap = items[first].block->slab->heap;
    while (end < count && items[end].block->slab->heap == heap)
      end++;
    *packing = (packing_t){task, heap, items + first, end - first, .gaps = {0}};
    chg_take_flag(&heap->is_packing);
    status = pack(packing);
    heap->is_packing = false;
  }
  free(packing);
  return status;
}
