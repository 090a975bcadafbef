#include "runtime/memory/free_history.h"

#include "runtime/memory/arenas.h"
#include "runtime/memory/remote_frees.h"

static bool find_in(heap_t *heap, const void *address, freed_block_t *found) {
  bool is_known = false;
  chg_heap_lock(heap);
  for (uint64_t age = 1; age <= FREE_HISTORY_LENGTH && !is_known; age++) {
    *found = heap->free_history[(heap->freed_count - age) % FREE_HISTORY_LENGTH];
    is_known = (uintptr_t)address - found->start < found->size;
  }
  seqlock_drop(&heap->lock);
  return is_known;
}

bool chg_free_history_find(const void *address, region_t *region, site_t *freed) {
  for (heap_t *heap = chg_heaps_first(); heap; heap = chg_heaps_next(heap)) {
    freed_block_t block;
    if (!find_in(heap, address, &block))
      continue;
    *region = (region_t){.kind = heap->kind,
                         .owner = heap->owner,
                         .base = (char *)block.start,
                         .size = block.size,
                         .site = block.allocated};
    *freed = block.freed;
    return true;
  }
  return false;
}

void chg_free_history_outdate(const heap_t *new_owner, uintptr_t start, size_t size) {
  for (heap_t *heap = chg_heaps_first(); heap; heap = chg_heaps_next(heap)) {
    if (heap == new_owner || heap->owner != OWNER_CALLER)
      continue;
    seqlock_take(&heap->lock);
    for (size_t i = 0; i < MIN(heap->freed_count, FREE_HISTORY_LENGTH); i++) {
      freed_block_t *block = &heap->free_history[i];
      if (block->start < start + size && start < block->start + block->size)
        block->size = 0;
    }
    seqlock_drop(&heap->lock);
  }
}
