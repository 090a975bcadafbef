#include "runtime/memory/allocate.h"

#include <string.h>

#include "runtime/copy/copy.h"
#include "runtime/memory/block.h"

enum { LARGEST_ALIGNMENT = 1 << 30 };

static status_t unified_backing(const device_t *device, gpu_memory_t *memory) {
  const gpu_device_info_t *info = &device->info;
  uint64_t backing = chg_runtime.settings[SETTING_UNIFIED_BACKING].number;
  if (backing == BACKING_AUTO)
    backing = info->managed_memory && info->concurrent_managed ? BACKING_MANAGED : BACKING_MAPPED;
  if (backing == BACKING_MANAGED && !info->managed_memory)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED,
         "CHPL_GPU_UNIFIED_BACKING is managed, but device %d (%s) has no managed memory",
         device->index, info->name);
  if (backing == BACKING_MAPPED && !info->host_atomics)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED,
         "unified memory cannot be mapped host memory on device %d (%s), whose atomics are not "
         "reliable there; see CHPL_GPU_UNIFIED_BACKING",
         device->index, info->name);
  *memory = backing == BACKING_MANAGED ? GPU_MEMORY_MANAGED : GPU_MEMORY_PINNED;
  return CHPL_GPU_OK;
}

static status_t allocate(task_t *task, chpl_gpu_ptr_kind_t kind, int index, size_t size,
                         size_t alignment, void **block) {
  block_request_t request = {.kind = kind,
                             .memory = kind == CHPL_GPU_PTR_DEVICE ? GPU_MEMORY_DEVICE
                                                                   : GPU_MEMORY_PINNED,
                             .owner = OWNER_CALLER,
                             .size = size,
                             .alignment = alignment,
                             .site = task->site};
  TRY(chg_device_find(task, index, &request.device));
  REQUIRE(kind == CHPL_GPU_PTR_DEVICE || kind == CHPL_GPU_PTR_PINNED ||
              kind == CHPL_GPU_PTR_UNIFIED,
          "memory of kind %d cannot be allocated: only device, pinned and unified memory can",
          (int)kind);
  REQUIRE(!(alignment & (alignment - 1)) && alignment <= LARGEST_ALIGNMENT,
          "the alignment is %zu, but must be a power of two up to %d", alignment,
          LARGEST_ALIGNMENT);
  if (!size)
    return CHPL_GPU_OK;
  TRY(chg_device_use(task, index, &request.device));
  if (kind == CHPL_GPU_PTR_UNIFIED)
    TRY(unified_backing(request.device, &request.memory));
  char *base;
  TRY(chg_block_alloc(&request, &base));
  *block = base;
  return CHPL_GPU_OK;
}

void *chpl_gpu_alloc(chpl_gpu_ptr_kind_t kind, int device, size_t size, size_t alignment,
                     int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  void *block = NULL;
  chg_leave(task, allocate(task, kind, device, size, alignment, &block));
  return block;
}

status_t chg_alloc_for(task_t *task, memory_use_t use, size_t size, size_t alignment,
                       void **block) {
  chpl_gpu_ptr_kind_t kind = use == USE_ARRAY ? CHPL_GPU_PTR_DEVICE : CHPL_GPU_PTR_PINNED;
  if (chg_runtime.settings[SETTING_MEM_STRATEGY].number == STRATEGY_UNIFIED_MEMORY)
    kind = CHPL_GPU_PTR_UNIFIED;
  return allocate(task, kind, chg_task_device_index(task), size, alignment, block);
}

status_t chg_alloc_scratch(task_t *task, device_t *device, size_t size, void **block) {
  return allocate(task, CHPL_GPU_PTR_DEVICE, device->index, size, 0, block);
}

status_t chg_alloc_zeroed(task_t *task, size_t count, size_t size, void **block) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "%zu elements of %zu bytes overflow a size", count, size);
  TRY(chg_alloc_for(task, USE_OTHER, bytes, 0, block));
  if (*block)
    memset(*block, 0, bytes);
  return CHPL_GPU_OK;
}

static status_t refuse_block(const char *verb, const void *address, const char *reason,
                             const char *detail) {
  FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot %s %p: it is %s%s", verb, address, reason, detail);
}

static status_t find_whole_block(task_t *task, const void *address, const char *verb,
                                 region_t *region) {
  TRY(chg_require_running(task));
  chg_region_find(address, region);
  if (region->owner == OWNER_NOBODY)
    return refuse_block(verb, address, "in no live block: ",
                        "it was freed already, or is ordinary host memory, as from malloc");
  if ((region->owner != OWNER_CALLER && region->owner != OWNER_VENDOR) ||
      region->kind == CHPL_GPU_PTR_REGISTERED)
    return refuse_block(verb, address, "not an allocated block, but in ",
                        chg_region_describe(region).text);
  if (region->base != address)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot %s %p: it points %td bytes inside %s", verb, address,
         (const char *)address - region->base, chg_region_describe(region).text);
  return CHPL_GPU_OK;
}

static status_t release(task_t *task, const region_t *region) {
  /* A kernel's fault is for a call that waits to raise, and a lost device uses nothing. */
  status_t status = chg_task_wait_all(task);
  if (status != CHPL_GPU_ERR_DEVICE_LOST)
    TRY(status);
  if (region->owner == OWNER_CALLER)
    return chg_block_free(region->base) ? CHPL_GPU_OK
                                        : refuse_block("free", region->base, "freed already", "");
  device_t *device;
  status = chg_device_use(task, region->device, &device);
  if (status != CHPL_GPU_ERR_DEVICE_LOST)
    TRY(status);
  chg_runtime.backend->free(region->device, region->memory, region->base);
  return CHPL_GPU_OK;
}

status_t chg_free(task_t *task, void *block) {
  if (!block)
    return CHPL_GPU_OK;
  region_t region;
  TRY(find_whole_block(task, block, "free", &region));
  return release(task, &region);
}

status_t chg_realloc(task_t *task, void *old, size_t size, void **block) {
  if (!old)
    return chg_alloc_for(task, USE_OTHER, size, 0, block);
  if (!size)
    return chg_free(task, old);
  region_t region;
  TRY(find_whole_block(task, old, "reallocate", &region));
  void *moved = NULL;
  TRY(allocate(task, region.kind, region.device, size, chg_block_alignment(old), &moved));
  status_t status = chg_copy_uncounted(task, moved, old, MIN(size, region.size));
  if (status == CHPL_GPU_OK)
    status = release(task, &region);
  if (status == CHPL_GPU_OK) {
    *block = moved;
  } else {
    chg_task_block_until_idle(task);
    chg_block_free(moved);
  }
  return status;
}
