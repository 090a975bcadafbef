#include "runtime/memory/arenas.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/memory/remote_frees.h"
#include "runtime/memory/slab.h"

enum {
  ARENAS = 16,
  COLLISIONS_BEFORE_MOVING = 32,
  BLOCKS_BETWEEN_LOOKS = 32, /* reading the remote frees costs a cache miss */
  OWNERS = OWNER_IMAGE - OWNER_CALLER + 1,
  KINDS = CHPL_GPU_PTR_UNIFIED - CHPL_GPU_PTR_DEVICE + 1,
  SERIAL_BITS = 44,
};

static struct {
  heap_t *first, *homes[OWNERS][KINDS][ARENAS][2];
} on_device[GPU_MAX_DEVICES];
static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
static uint64_t made; /* heaps since init, so that no serial reaches SERIAL_POSTED */

/* An arena is chosen by thread, not by task: only threads contend for a lock, and a task that has
 * ended must leave no state behind. */
static _Thread_local struct {
  unsigned arena, collisions;
} thread;

static heap_t *make_heap(const block_request_t *request) {
  heap_t *heap = aligned_alloc(CACHE_LINE, sizeof *heap), **first;
  if (!heap)
    return NULL;
  memset(heap, 0, sizeof *heap);
  heap->device = request->device;
  heap->kind = request->kind;
  heap->memory = request->memory;
  heap->owner = request->owner;
  heap->is_for_large = chg_request_is_large(request);
  heap->is_counted = request->owner == OWNER_CALLER && request->kind != CHPL_GPU_PTR_PINNED;
  heap->serial = made++ << SERIAL_BITS;
  first = &on_device[request->device->index].first;
  heap->next = *first;
  PUBLISH(*first, heap);
  return heap;
}

bool chg_heap_is_home(const heap_t *heap) {
  return PEEK(heap->owner_thread) == &thread;
}

static void note_collision(const heap_t *heap) {
  static atomic_uint moves;
  /* A thread that only frees into this heap, or borrows from it, is no reason to move. */
  if (!chg_heap_is_home(heap) && ++thread.collisions == COLLISIONS_BEFORE_MOVING) {
    thread.arena = ++moves % ARENAS;
    thread.collisions = 0;
  }
}

heap_t *chg_heap_lock_home(const block_request_t *request) {
  unsigned arena = request->owner == OWNER_CALLER ? thread.arena : 0;
  heap_t **home = &on_device[request->device->index]
                       .homes[request->owner - OWNER_CALLER][request->kind - CHPL_GPU_PTR_DEVICE]
                             [arena][chg_request_is_large(request)];
  heap_t *heap = PEEK(*home);
  if (!heap) {
    pthread_mutex_lock(&making);
    heap = *home ? *home : make_heap(request);
    PUBLISH(*home, heap);
    pthread_mutex_unlock(&making);
    if (!heap)
      return NULL;
  }
  if (!seqlock_try(&heap->lock)) {
    note_collision(heap);
    seqlock_take(&heap->lock);
  }
  if (heap->serial % BLOCKS_BETWEEN_LOOKS == 0)
    chg_remote_frees_check(heap);
  if (!chg_heap_is_home(heap))
    PUBLISH(heap->owner_thread, (const void *)&thread);
  return heap;
}

static heap_t *first_from(int device) {
  heap_t *heap = NULL;
  for (; !heap && device < chg_runtime.device_count; device++)
    heap = PEEK(on_device[device].first);
  return heap;
}

heap_t *chg_heaps_first(void) {
  return first_from(0);
}

heap_t *chg_heaps_next(const heap_t *heap) {
  return heap->next ? heap->next : first_from(heap->device->index + 1);
}

heap_t *chg_heaps_of(const device_t *device) {
  return PEEK(on_device[device->index].first);
}

void chg_heaps_release_all(void) {
  for (heap_t *heap = chg_heaps_first(), *next; heap; heap = next) {
    next = chg_heaps_next(heap);
    chg_slabs_abandon(heap);
    object_pool_t *pools[] = {&heap->extents, &heap->nodes, &heap->spare_slabs, &heap->spare_queues,
                              &heap->spare_waiters};
    for (size_t i = 0; i < COUNT_OF(pools); i++)
      chg_objects_release(pools[i]);
    free(heap);
  }
  memset(on_device, 0, (size_t)chg_runtime.device_count * sizeof *on_device);
  made = 0;
  chg_slabs_forget();
}
