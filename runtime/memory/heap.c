#include "runtime/memory/heap.h"

extent_t *chg_heap_first_extent(heap_t *heap, slab_t *slab, uintptr_t start, size_t span) {
  extent_t *extent = slab->first = chg_objects_take(&heap->extents);
  PUBLISH(extent->start, start);
  extent->span = span;
  extent->before = extent->after = NULL;
  extent->queue = NULL;
  extent->slab = slab;
  extent->busy = (sync_point_t){0};
  return extent;
}

extent_t *chg_heap_split(heap_t *heap, extent_t *extent, size_t span) {
  extent_t *rest = chg_objects_take(&heap->extents);
  PUBLISH(rest->start, extent->start + span);
  rest->span = extent->span - span;
  rest->before = extent;
  rest->after = extent->after;
  rest->queue = extent->queue;
  rest->slab = extent->slab;
  rest->busy = extent->busy;
  if (rest->after)
    rest->after->before = rest;
  extent->after = rest;
  extent->span = span;
  return rest;
}

void chg_heap_join(heap_t *heap, extent_t *extent) {
  extent_t *second = extent->after;
  extent->span += second->span;
  extent->after = second->after;
  if (extent->after)
    extent->after->before = extent;
  chg_objects_put(&heap->extents, second);
}

void chg_heap_withdraw(extent_t *gap) {
  chg_bins_remove(&gap->queue->bins, gap);
  gap->queue = NULL;
}

extent_t *chg_heap_carve(heap_t *heap, extent_t *gap, size_t span, size_t alignment) {
  bins_t *bins = &gap->queue->bins;
  chg_bins_remove(bins, gap);
  size_t padding = chg_padding(gap->start, alignment);
  if (padding) {
    gap = chg_heap_split(heap, gap, padding);
    chg_bins_insert(bins, gap->before);
  }
  if (gap->span > span)
    chg_bins_insert(bins, chg_heap_split(heap, gap, span));
  gap->queue = NULL;
  return gap;
}

/* A joined gap waits for the later ticket. That is worth it only if a task queue can reuse it
 * meanwhile. */
static bool joins(const extent_t *neighbour, const gap_queue_t *queue, ticket_t ticket) {
  return neighbour && neighbour->queue == queue &&
         (queue->task_queue || neighbour->busy.ticket == ticket);
}

extent_t *chg_heap_put(heap_t *heap, extent_t *extent, gap_queue_t *queue, ticket_t ticket) {
  if (queue == &heap->clean && extent->slab->is_single) {
    extent->next = heap->spent;
    return heap->spent = extent;
  }
  if (joins(extent->after, queue, ticket)) {
    ticket = MAX(ticket, extent->after->busy.ticket);
    chg_bins_remove(&queue->bins, extent->after);
    chg_heap_join(heap, extent);
  }
  if (joins(extent->before, queue, ticket)) {
    extent = extent->before;
    ticket = MAX(ticket, extent->busy.ticket);
    chg_bins_remove(&queue->bins, extent);
    chg_heap_join(heap, extent);
  }
  extent->queue = queue;
  extent->busy = (sync_point_t){queue->stream, ticket};
  chg_bins_insert(&queue->bins, extent);
  return extent;
}

void chg_heap_issue(heap_t *heap, extent_t *block, size_t size, size_t alignment, site_t site) {
  PUBLISH(block->size, size);
  PUBLISH(block->serial, ++heap->serial);
  PUBLISH(block->site.line, site.line);
  PUBLISH(block->site.file, site.file);
  block->alignment = alignment;
  PUBLISH(heap->in_use, heap->in_use + size);
  chg_map_insert(&block->slab->blocks, &heap->nodes, block);
}

void chg_heap_revoke(heap_t *heap, extent_t *block) {
  chg_map_remove(&block->slab->blocks, &heap->nodes, block);
  PUBLISH(heap->in_use, heap->in_use - block->size);
  PUBLISH(block->size, 0);
}
