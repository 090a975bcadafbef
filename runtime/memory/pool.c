#include "runtime/memory/pool.h"

#include "runtime/guard/check.h"
#include "runtime/memory/pending.h"
#include "runtime/memory/remote_frees.h"
#include "runtime/memory/slab.h"
#include "runtime/memory/usage.h"

enum {
  DRIVER_PAGE = 2 << 20, /* what drivers take from a device at a time */
  GROWTH_SHARE = 32,     /* a heap grows by at least this part of its size */
  LARGEST_STEP = 1 << 30,
  LARGEST_PINNED_STEP = 64 << 20, /* locking pages takes time */
  LIMIT_SHARE = 64,               /* under a limit, the first slabs are at most this part of it */
  BACKLOG_SHARE = 4,              /* of the device's memory, for frees that are pending */
  LARGEST_POOLED_BUFFER = 1 << 20,
  QUICK_PROBES = 4,
  BORROWS_BEFORE_GROWING = 16,
  RECOVERY_ROUNDS = 16,
};

static bool is_pooled(const block_request_t *request) {
  return chg_runtime.settings[SETTING_POOL].number &&
         (request->owner == OWNER_CALLER || request->size <= LARGEST_POOLED_BUFFER);
}

/* Hands out the block, and unlocks the heap. */
static void grant_block(heap_t *heap, extent_t *block, const block_request_t *request,
                        block_grant_t *grant) {
  chg_heap_issue(heap, block, request->size, request->alignment, request->site);
  *grant = (block_grant_t){(char *)block->start, block->busy.stream != NULL};
  if (heap->in_use > PEEK(heap->mark)) /* Remote frees may have lowered the true figure. */
    chg_remote_frees_check(heap);
  seqlock_drop(&heap->lock);
  chg_usage_watch(heap);
}

static extent_t *find_gap(heap_t *heap, const block_request_t *request, size_t probes) {
  if (!chg_heap_provide(heap))
    return NULL;
  chg_pending_reclaim(heap);
  size_t span = chg_request_span(request);
  gap_queue_t *queue = chg_pending_reusable(heap, request);
  extent_t *clean = chg_bins_find(&heap->clean.bins, span, request->alignment, probes);
  extent_t *own = queue ? chg_bins_find(&queue->bins, span, request->alignment, probes) : NULL;
  return own && (!clean || own->span <= clean->span) ? own : clean;
}

/* Unlocks the heap. With no `grant`, the gap is only reserved for later. */
static bool use_gap(heap_t *heap, extent_t *gap, const block_request_t *request,
                    block_grant_t *grant) {
  if (gap && grant) {
    grant_block(heap, chg_heap_carve(heap, gap, chg_request_span(request), request->alignment),
                request, grant);
    return true;
  }
  if (gap)
    gap->slab->is_reserved = true;
  seqlock_drop(&heap->lock);
  return gap != NULL;
}

static bool search(heap_t *heap, const block_request_t *request, size_t probes,
                   block_grant_t *grant) {
  chg_heap_lock(heap);
  extent_t *gap = find_gap(heap, request, probes);
  gap_queue_t *queue = gap ? NULL : chg_pending_reusable(heap, request);
  if (queue) {
    chg_pending_widen(heap, queue);
    gap = find_gap(heap, request, probes);
  }
  return use_gap(heap, gap, request, grant);
}

/* Takes the block from another heap. A thread that keeps needing another's heap is better off with
 * memory of its own, unless the program has set that memory aside. */
static bool borrow(heap_t *home, const block_request_t *request, block_grant_t *grant) {
  for (heap_t *heap = chg_heaps_of(home->device); heap; heap = heap->next) {
    if (heap == home || !chg_heaps_are_alike(heap, home))
      continue;
    chg_heap_lock(heap);
    extent_t *gap = find_gap(heap, request, QUICK_PROBES);
    if (gap && !gap->slab->is_reserved &&
        (heap->is_for_large != home->is_for_large ||
         __atomic_add_fetch(&home->borrowed, 1, __ATOMIC_RELAXED) > BORROWS_BEFORE_GROWING))
      gap = NULL;
    if (use_gap(heap, gap, request, grant))
      return true;
  }
  return false;
}

static bool search_everywhere(const heap_t *home, const block_request_t *request,
                              block_grant_t *grant) {
  for (heap_t *heap = chg_heaps_of(home->device); heap && is_pooled(request); heap = heap->next)
    if (chg_heaps_are_alike(heap, home) && search(heap, request, SIZE_MAX, grant))
      return true;
  return false;
}

static uint64_t limit_of(const heap_t *heap) {
  return heap->is_counted ? chg_runtime.settings[SETTING_MEM_LIMIT].number : SETTING_UNBOUNDED;
}

size_t chg_pool_slab_size(const heap_t *heap, size_t bytes) {
  return limit_of(heap) == SETTING_UNBOUNDED ? round_up(bytes, DRIVER_PAGE) : bytes;
}

static size_t bytes_needed(const block_request_t *request) {
  return (is_pooled(request) ? chg_request_span(request) : request->size) + request->alignment -
         GRANULE;
}

/* Gives the size of the next slab. It holds a whole number of such blocks, since more are likely to
 * follow, or has room for this one to grow. While slabs that were too small cannot be given back,
 * sizes double, which keeps the sum of all slabs within four times the largest block. */
static size_t generous_size(heap_t *heap, size_t needed, size_t foreseen) {
  size_t outgrown = chg_slabs_outgrown(heap, needed);
  foreseen = MAX(foreseen, MIN(outgrown, 2 * needed));
  size_t largest = heap->memory == GPU_MEMORY_PINNED ? LARGEST_PINNED_STEP : LARGEST_STEP;
  size_t step = MIN(PEEK(heap->held) / GROWTH_SHARE, largest);
  step = MAX(step, MIN(DRIVER_PAGE, limit_of(heap) / LIMIT_SHARE));
  uint64_t room = chg_slab_room(heap);
  step = MIN(step, room);
  size_t blocks = MAX(step / needed, 1) * needed, grown = MIN(foreseen, room) / GRANULE * GRANULE;
  return chg_pool_slab_size(heap, MAX(blocks, grown));
}

static status_t add_slab(heap_t *heap, const block_request_t *request, size_t size,
                         block_grant_t *grant) {
  extent_t *whole;
  TRY(chg_slab_create(heap, size, &whole));
  PUBLISH(heap->borrowed, 0);
  if (!grant || is_pooled(request)) {
    use_gap(heap, chg_heap_put(heap, whole, &heap->clean, 0), request, grant);
    return CHPL_GPU_OK;
  }
  whole->slab->is_single = true;
  PUBLISH(whole->start, round_up(whole->start, request->alignment));
  grant_block(heap, whole, request, grant);
  if (!chg_checking || request->owner != OWNER_CALLER)
    return CHPL_GPU_OK;
  status_t status = chg_check_note_block(
      &(checked_block_t){request->device, request->kind, request->memory, grant->base,
                         request->size, .allocated = request->site});
  if (status != CHPL_GPU_OK)
    chg_block_free(grant->base);
  return status;
}

static status_t grow(heap_t *heap, const block_request_t *request, block_grant_t *grant) {
  size_t needed = bytes_needed(request);
  size_t size =
      grant && is_pooled(request) ? generous_size(heap, needed, request->foreseen) : needed;
  status_t status = add_slab(heap, request, size, grant);
  if (status == CHPL_GPU_ERR_OUT_OF_MEMORY && size > needed)
    status = add_slab(heap, request, needed, grant);
  return status;
}

/* A stream that another library knows is never asked, since that one may be capturing it, or may
 * have destroyed it. What that library has queued counts no more than its work on other streams. */
static void note_if_busy(stream_t *stream, void *any_is_busy) {
  sync_point_t last = {stream, stream->submitted};
  bool done = chg_known_done(last);
  if (!done && !stream->is_exposed && !*(bool *)any_is_busy)
    (void)chg_poll(last, &done);
  *(bool *)any_is_busy |= !done;
}

/* Empty slabs that are too small are only in the way, but a driver's free waits for all work. */
static void shed_if_idle(heap_t *heap, size_t needed) {
  if (!chg_slabs_outgrown(heap, needed))
    return;
  bool any_stream_is_busy = false;
  chg_streams_visit(note_if_busy, &any_stream_is_busy);
  if (!any_stream_is_busy)
    chg_slabs_release(heap, RELEASE_UNRESERVED);
}

/* Past the limit only the device's own counted memory is in the way; past the driver's, any may
 * be, since devices can share memory with the host. */
static bool competes(const heap_t *heap, const heap_t *home, bool is_at_limit) {
  return !is_at_limit || (heap->device == home->device && heap->is_counted);
}

/* A small block would keep a whole large slab from requests of any other kind, so an empty one is
 * first exchanged for a small one. */
static bool use_cache(heap_t *home, const block_request_t *request, block_grant_t *grant) {
  for (heap_t *heap = chg_heaps_of(home->device); heap && !home->is_for_large; heap = heap->next)
    if (heap->is_for_large && chg_heaps_are_alike(heap, home) &&
        chg_slabs_release(heap, RELEASE_UNRESERVED) && grow(home, request, grant) == CHPL_GPU_OK)
      return true;
  return search_everywhere(home, request, grant);
}

/* Tries once all that can be done when a heap cannot grow. */
static status_t make_room(heap_t *home, const block_request_t *request, block_grant_t *grant,
                          bool *progressed) {
  bool is_at_limit = bytes_needed(request) > chg_slab_room(home);
  /* The runtime may ask for its own buffers with locks held. */
  for (heap_t *heap = chg_heaps_first(); heap && request->owner == OWNER_CALLER;
       heap = chg_heaps_next(heap)) {
    if (use_cache(home, request, grant))
      return CHPL_GPU_OK;
    if (competes(heap, home, is_at_limit))
      TRY(chg_pending_wait(heap, progressed));
  }
  if (use_cache(home, request, grant))
    return CHPL_GPU_OK;
  for (heap_t *heap = chg_heaps_first(); heap; heap = chg_heaps_next(heap))
    if (competes(heap, home, is_at_limit))
      *progressed |= chg_slabs_release(heap, RELEASE_EMPTY);
  return grow(home, request, grant);
}

static status_t grow_or_recover(heap_t *home, const block_request_t *request,
                                block_grant_t *grant) {
  status_t status = grow(home, request, grant);
  bool progressed = request->size <= limit_of(home);
  /* Other tasks may take the room that a round made. */
  for (int round = 0; status == CHPL_GPU_ERR_OUT_OF_MEMORY && progressed && round < RECOVERY_ROUNDS;
       round++) {
    progressed = false;
    status = make_room(home, request, grant, &progressed);
  }
  return status == CHPL_GPU_ERR_OUT_OF_MEMORY ? chg_usage_explain(home, request->size) : status;
}

/* A loop that frees faster than the device works must not take all the memory there is. */
static status_t bound_backlog(heap_t *heap) {
  chg_heap_lock(heap);
  bool is_long = chg_pending_bytes(heap) > heap->device->info.memory_bytes / BACKLOG_SHARE;
  seqlock_drop(&heap->lock);
  return is_long ? chg_pending_wait(heap, &(bool){false}) : CHPL_GPU_OK;
}

static status_t alloc_slowly(heap_t *home, const block_request_t *request, block_grant_t *grant) {
  if (!is_pooled(request)) {
    chg_pending_poll(home);
    TRY(bound_backlog(home));
    chg_slabs_release(home, RELEASE_SPENT);
    return grow_or_recover(home, request, grant);
  }
  if ((PEEK(home->remote_frees) && search(home, request, QUICK_PROBES, grant)) ||
      borrow(home, request, grant))
    return CHPL_GPU_OK;
  chg_pending_poll(home);
  if (search(home, request, QUICK_PROBES, grant))
    return CHPL_GPU_OK;
  TRY(bound_backlog(home));
  if (search(home, request, QUICK_PROBES, grant))
    return CHPL_GPU_OK;
  if (request->owner == OWNER_CALLER && request->size <= limit_of(home))
    shed_if_idle(home, bytes_needed(request));
  return grow_or_recover(home, request, grant);
}

static status_t lock_home(const block_request_t *request, heap_t **home) {
  if (request->size >> LARGEST_SIZE_BITS)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "out of memory: %zu bytes were asked for", request->size);
  if (!(*home = chg_heap_lock_home(request)))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for a heap of the pool");
  return CHPL_GPU_OK;
}

status_t chg_pool_alloc(const block_request_t *request, block_grant_t *grant) {
  heap_t *home;
  TRY(lock_home(request, &home));
  extent_t *gap = is_pooled(request) ? find_gap(home, request, QUICK_PROBES) : NULL;
  return use_gap(home, gap, request, grant) ? CHPL_GPU_OK : alloc_slowly(home, request, grant);
}

status_t chg_pool_adopt(const block_request_t *request, void *base) {
  heap_t *home;
  TRY(lock_home(request, &home));
  seqlock_drop(&home->lock);
  extent_t *whole;
  TRY(chg_slab_adopt(home, base, request->size, &whole));
  whole->slab->is_single = true;
  grant_block(home, whole, request, &(block_grant_t){0});
  return CHPL_GPU_OK;
}

status_t chg_pool_reserve(const block_request_t *request, bool may_wait) {
  if (!is_pooled(request))
    return CHPL_GPU_OK;
  heap_t *home;
  TRY(lock_home(request, &home));
  seqlock_drop(&home->lock);
  if (search_everywhere(home, request, NULL))
    return CHPL_GPU_OK;
  return may_wait ? grow_or_recover(home, request, NULL) : grow(home, request, NULL);
}

status_t chg_pool_trim(void) {
  for (heap_t *heap = chg_heaps_first(); heap; heap = chg_heaps_next(heap)) {
    TRY(chg_pending_wait(heap, &(bool){false}));
    chg_slabs_release(heap, RELEASE_EMPTY);
  }
  return CHPL_GPU_OK;
}
