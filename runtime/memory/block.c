#include "runtime/memory/block.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "runtime/memory/views.h"

enum { BACKEND_ALIGNMENT = 256 };

typedef struct {
  region_t region; /* its mapping is the back end's allocation, padding included */
  size_t alignment;
  int views;
} block_t;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *tree;
static _Atomic uint64_t held[GPU_MAX_DEVICES]; /* against CHPL_GPU_MEM_LIMIT */

/* Blocks do not overlap, so a range that touches one is equal to it. */
static int compare(const void *left, const void *right) {
  const region_t *a = left, *b = right;
  if ((uintptr_t)a->mapping + a->mapping_size <= (uintptr_t)b->mapping)
    return -1;
  return (uintptr_t)b->mapping + b->mapping_size <= (uintptr_t)a->mapping;
}

static block_t *block_at(const void *address) {
  region_t key = {.mapping = (char *)address, .mapping_size = 1};
  block_t **node = (block_t **)tfind(&key, &tree, compare);
  return node ? *node : NULL;
}

static status_t add(const block_t *block) {
  block_t *entry = malloc(sizeof *entry), **node = NULL;
  if (entry) {
    *entry = *block;
    pthread_rwlock_wrlock(&lock);
    node = (block_t **)tsearch(entry, &tree, compare);
    bool is_new = node && *node == entry;
    pthread_rwlock_unlock(&lock);
    if (!is_new)
      free(entry);
  }
  return node ? CHPL_GPU_OK : chg_fail_no_host_memory(sizeof *entry);
}

static uint64_t charge_of(const region_t *region) {
  return region->owner == OWNER_CALLER && region->kind != CHPL_GPU_PTR_PINNED ? region->size : 0;
}

static status_t charge(const region_t *region) {
  uint64_t limit = chg_runtime.settings[SETTING_MEM_LIMIT].number, size = charge_of(region);
  uint64_t now = held[region->device];
  do {
    if (size > limit - now)
      FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY,
           "out of memory on device %d: %zu bytes were asked for, %" PRIu64
           " are in use, and CHPL_GPU_MEM_LIMIT is %" PRIu64,
           region->device, region->size, now, limit);
  } while (!atomic_compare_exchange_weak(&held[region->device], &now, now + size));
  return CHPL_GPU_OK;
}

static status_t take_from_backend(device_t *device, region_t *region) {
  const gpu_backend_t *backend = chg_runtime.backend;
  /* A driver grants more managed memory than there is, and then the device can hang. */
  if (region->memory == GPU_MEMORY_MANAGED) {
    uint64_t available;
    TRY(backend->memory_free_now(device->index, &available));
    if (region->mapping_size > available)
      FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY,
           "out of memory on device %d: %zu bytes were asked for, and %" PRIu64 " are free",
           device->index, region->size, available);
  }
  void *address;
  TRY(backend->alloc(device->index, region->memory, region->mapping_size, &address));
  region->mapping = region->device_mapping = address;
  return CHPL_GPU_OK;
}

static void release(const region_t *region) {
  if (region->mapping && region->owner != OWNER_IMAGE)
    chg_runtime.backend->free(region->device, region->memory, region->mapping);
  held[region->device] -= charge_of(region);
}

status_t chg_block_alloc(const block_request_t *request, char **base) {
  size_t alignment = MAX(request->alignment, BACKEND_ALIGNMENT);
  if (request->size > (size_t)PTRDIFF_MAX - alignment)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "out of memory: %zu bytes were asked for", request->size);
  block_t block = {.region = {.kind = request->kind,
                              .memory = request->memory,
                              .owner = request->owner,
                              .device = request->device->index,
                              .size = request->size,
                              .site = request->site,
                              .mapping_size = request->size + alignment - BACKEND_ALIGNMENT},
                   .alignment = request->alignment};
  region_t *region = &block.region;
  TRY(charge(region));
  status_t status = chg_device_result(request->device, take_from_backend(request->device, region));
  if (status == CHPL_GPU_OK) {
    region->base = region->mapping + (-(uintptr_t)region->mapping & (alignment - 1));
    status = add(&block);
  }
  if (status == CHPL_GPU_OK)
    *base = region->base;
  else
    release(region);
  return status;
}

static void release_block(void *block) {
  release(&((block_t *)block)->region);
  free(block);
}

bool chg_block_free(const void *base) {
  pthread_rwlock_wrlock(&lock);
  block_t *block = block_at(base);
  bool found = block && block->region.base == base;
  if (found)
    tdelete(block, &tree, compare);
  pthread_rwlock_unlock(&lock);
  if (found)
    release_block(block);
  return found;
}

static bool copy_of_block(const void *address, block_t *copy) {
  pthread_rwlock_rdlock(&lock);
  const block_t *block = block_at(address);
  if (block)
    *copy = *block;
  pthread_rwlock_unlock(&lock);
  return block != NULL;
}

bool chg_block_find(const void *address, region_t *region) {
  block_t block;
  if (!copy_of_block(address, &block))
    return false;
  *region = block.region;
  return true;
}

size_t chg_block_alignment(const void *base) {
  block_t block;
  return copy_of_block(base, &block) ? block.alignment : 0;
}

void chg_block_count_view(const void *address, int change) {
  pthread_rwlock_wrlock(&lock);
  block_t *block = block_at(address);
  if (block && block->region.owner == OWNER_CALLER)
    block->views += change;
  pthread_rwlock_unlock(&lock);
}

status_t chg_block_add_global(const device_t *device, char *base, size_t size) {
  return add(&(block_t){.region = {.kind = CHPL_GPU_PTR_DEVICE,
                                   .memory = GPU_MEMORY_DEVICE,
                                   .owner = OWNER_IMAGE,
                                   .device = device->index,
                                   .base = base,
                                   .size = size,
                                   .mapping = base,
                                   .device_mapping = base,
                                   .mapping_size = size}});
}

void chg_blocks_release_all(void) {
  pthread_rwlock_wrlock(&lock);
  tdestroy(tree, release_block);
  tree = NULL;
  pthread_rwlock_unlock(&lock);
}

status_t chg_internal_alloc(device_t *device, gpu_memory_t memory, size_t size, char **base) {
  block_request_t request = {.device = device,
                             .kind = memory == GPU_MEMORY_DEVICE ? CHPL_GPU_PTR_DEVICE
                                                                 : CHPL_GPU_PTR_PINNED,
                             .memory = memory,
                             .owner = OWNER_RUNTIME,
                             .size = size};
  return chg_block_alloc(&request, base);
}

void chg_internal_free(void *base) {
  if (base)
    chg_block_free(base);
}
