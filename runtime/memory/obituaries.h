/* Each heap remembers its last frees, so that a message can tell of the block that was there. */
#ifndef CHG_OBITUARIES_H
#define CHG_OBITUARIES_H

#include "runtime/memory/heap.h"

/* With the heap's lock, while the block is still live. */
static inline void chg_obituary_write(heap_t *heap, const extent_t *block, site_t freed) {
  heap->obituaries[heap->freed_count++ % OBITUARIES] =
      (obituary_t){block->start, block->size, block->site, freed};
}

/* The last of the recently freed blocks that held the address, and where it was freed. */
bool chg_obituary_find(const void *address, region_t *region, site_t *freed);

/* With no lock, as a heap gets these addresses: what other heaps knew of them is outdated. */
void chg_obituaries_outdate(const heap_t *heir, uintptr_t start, size_t size);

#endif
