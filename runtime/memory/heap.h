/* A heap: slabs of one kind of memory, cut into extents, under one lock. It calls no driver.
 * Every function here needs the lock. */
#ifndef CHG_HEAP_H
#define CHG_HEAP_H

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
  bool is_single;   /* the slab holds one block, and goes when that does */
  bool is_reserved; /* the slab stays until memory is short or trimmed */
} slab_t;

/* Gaps that work on one stream may still use; with no stream, gaps that nothing uses. */
typedef struct gap_queue {
  struct gap_queue *next;
  stream_t *stream;
  const struct task_queue *task_queue; /* which may reuse the gaps meanwhile, if any */
  ticket_t due, newest;                /* the queue is worth searching once `due` is done */
  struct waiter *waiters; /* freed blocks that wait for this stream, and then for others */
  bins_t bins;
} gap_queue_t;

typedef struct {
  uintptr_t start;
  size_t size;
  site_t allocated, freed;
} freed_block_t;

enum { FREE_HISTORY_LENGTH = 256 };

typedef struct heap {
  /* These never change. */
  struct heap *next; /* of the same device */
  device_t *device;
  chpl_gpu_ptr_kind_t kind;
  gpu_memory_t memory;
  owner_t owner;
  bool is_for_large;
  bool is_counted; /* in the statistics and against the limit */

  const void *owner_thread; /* the last thread to allocate here by choice; this seldom changes */

  _Alignas(CACHE_LINE) extent_t *remote_frees;

  /* Other threads read these, to find the peak: it is no higher while in_use is within mark. */
  _Alignas(CACHE_LINE) uint64_t in_use;
  uint64_t mark;

  _Alignas(CACHE_LINE) seqlock_t lock;
  uint64_t serial, freed_count;
  gap_queue_t *queues;   /* the most recently used first */
  size_t waiting_bytes;  /* in all the queues' waiters */
  uint64_t waiter_moves; /* how often a waiter has gone on to its next stream */
  slab_t *slabs;
  extent_t *spent; /* the extents of slabs that are ready to be given back */
  size_t held;
  unsigned borrowed;      /* how many blocks came from other heaps since this one grew */
  atomic_bool is_packing; /* mem_defrag has some of its gaps */
  object_pool_t extents, nodes, spare_slabs, spare_queues, spare_waiters;
  gap_queue_t clean;
  freed_block_t free_history[FREE_HISTORY_LENGTH];
} heap_t;

/* Small blocks have heaps of their own, since among large ones they would keep gaps apart. */
static inline bool chg_request_is_large(const block_request_t *request) {
  return request->size >= (size_t)1 << 20;
}

static inline size_t chg_request_span(const block_request_t *request) {
  return round_up(request->size, GRANULE);
}

/* Allocates ahead the records that one of the operations below may need. */
static inline bool chg_heap_provide(heap_t *heap) {
  return chg_objects_provide(&heap->extents, sizeof(extent_t)) &&
         chg_objects_provide(&heap->nodes, sizeof(map_node_t));
}

/* Makes the one extent of a new slab. It is in no queue. */
extent_t *chg_heap_first_extent(heap_t *heap, slab_t *slab, uintptr_t start, size_t span);
/* Cuts an extent that is in no bin, and gives the second part. */
extent_t *chg_heap_split(heap_t *heap, extent_t *extent, size_t span);
/* Merges an extent with the next. Neither may be in a bin. */
void chg_heap_join(heap_t *heap, extent_t *extent);
/* Takes a gap out of its queue. */
void chg_heap_withdraw(extent_t *gap);
/* Takes an aligned part out of a gap that has room for it. */
extent_t *chg_heap_carve(heap_t *heap, extent_t *gap, size_t span, size_t alignment);
/* Makes a gap of an extent, and gives what it has become with its neighbours. */
extent_t *chg_heap_put(heap_t *heap, extent_t *extent, gap_queue_t *queue, ticket_t ticket);

/* These make an extent a live block, and the reverse. */
void chg_heap_issue(heap_t *heap, extent_t *block, size_t size, size_t alignment, site_t site);
void chg_heap_revoke(heap_t *heap, extent_t *block);

#endif
