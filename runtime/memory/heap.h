/* A heap: slabs of one kind of memory, cut into extents, under one lock. It calls no driver.
 * Every function here needs the lock. */
#ifndef CHG_HEAP_H
#define CHG_HEAP_H

#include "runtime/core/lane.h"
#include "runtime/memory/address_map.h"
#include "runtime/memory/bins.h"
#include "runtime/memory/block.h"

/* One allocation of the back end. */
typedef struct slab {
  uintptr_t start;
  size_t size;
  struct heap *heap; /* never changes */
  address_map_t blocks;
  extent_t *first;
  struct slab *next, **link;
  bool is_single;   /* it is one block's own, and goes when that does */
  bool is_reserved; /* it stays until memory is short or trimmed */
} slab_t;

/* Gaps that work on one stream may still use; with no stream, gaps that nothing uses. */
typedef struct queue {
  struct queue *next;
  stream_t *stream;
  const lane_t *lane; /* the one that may reuse them meanwhile, if any */
  ticket_t oldest, newest;
  bins_t bins;
} queue_t;

typedef struct {
  uintptr_t start;
  size_t size;
  site_t allocated, freed;
} obituary_t;

enum { OBITUARIES = 256 };

typedef struct heap {
  /* These never change. */
  struct heap *next; /* of the same device */
  device_t *device;
  chpl_gpu_ptr_kind_t kind;
  gpu_memory_t memory;
  owner_t owner;
  bool is_for_large;
  bool is_counted; /* in the statistics and against the limit */

  const void *tenant; /* the last thread to allocate here by choice; this seldom changes */

  _Alignas(CACHE_LINE) extent_t *inbox;

  /* Other threads read these, to find the peak: it is no higher while in_use is within mark. */
  _Alignas(CACHE_LINE) uint64_t in_use;
  uint64_t mark;

  _Alignas(CACHE_LINE) seqlock_t lock;
  uint64_t serial, freed_count;
  queue_t *queues; /* the most recently used first */
  struct waiter *waiters;
  slab_t *slabs;
  extent_t *spent; /* of single slabs that are ready to go */
  size_t held;
  unsigned borrowed; /* blocks from other heaps since this one grew */
  bool is_packing;   /* mem_defrag has some of its gaps */
  stock_t extents, nodes, slab_stock, queue_stock, waiter_stock;
  queue_t clean;
  obituary_t obituaries[OBITUARIES];
} heap_t;

/* Small blocks have heaps of their own, since among large ones they would keep gaps apart. */
static inline bool chg_request_is_large(const block_request_t *request) {
  return request->size >= (size_t)1 << 20;
}

static inline size_t chg_request_span(const block_request_t *request) {
  return round_up(request->size, GRANULE);
}

/* Makes sure of the records for one of the operations below. */
static inline bool chg_heap_provide(heap_t *heap) {
  return chg_stock_provide(&heap->extents, sizeof(extent_t)) &&
         chg_stock_provide(&heap->nodes, sizeof(map_node_t));
}

/* The whole of a new slab, in no queue. */
extent_t *chg_heap_first_extent(heap_t *heap, slab_t *slab, uintptr_t start, size_t span);
/* Cuts an extent that is in no bin, and gives the second part. */
extent_t *chg_heap_split(heap_t *heap, extent_t *extent, size_t span);
/* Makes one of an extent and the next, which are in no bin. */
void chg_heap_join(heap_t *heap, extent_t *extent);
/* Takes a gap out of its queue. */
void chg_heap_withdraw(extent_t *gap);
/* Takes an aligned part out of a gap that has room for it. */
extent_t *chg_heap_carve(heap_t *heap, extent_t *gap, size_t span, size_t alignment);
/* Makes a gap of an extent, and gives what it has become with its neighbours. */
extent_t *chg_heap_put(heap_t *heap, extent_t *extent, queue_t *queue, ticket_t ticket);

/* These make an extent a live block, and the reverse. */
void chg_heap_issue(heap_t *heap, extent_t *block, size_t size, size_t alignment, site_t site);
void chg_heap_revoke(heap_t *heap, extent_t *block);

#endif
