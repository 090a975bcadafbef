/* Each heap remembers its last frees, so that a message can tell of the block that was there. */
#ifndef CHG_FREE_HISTORY_H
#define CHG_FREE_HISTORY_H

#include "runtime/memory/heap.h"

/* Finds the latest freed block that held the address, and where it was freed. */
bool chg_free_history_find(const void *address, region_t *region, site_t *freed);

/* Makes other heaps forget these addresses, which `new_owner` now gets. Call it with no lock. */
void chg_free_history_outdate(const heap_t *new_owner, uintptr_t start, size_t size);

#endif
