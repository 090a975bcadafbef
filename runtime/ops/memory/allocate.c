#include "runtime/ops/memory/allocate.h"

#include <string.h>

#include "runtime/memory/pool.h"
#include "runtime/ops/copy/copy.h"
#include "runtime/ops/memory/collector.h"
#include "runtime/ops/memory/tracking.h"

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

status_t chg_request_for(device_t *device, chpl_gpu_ptr_kind_t kind, size_t size,
                         block_request_t *request) {
  *request = (block_request_t){.device = device,
                               .kind = kind,
                               .memory = kind == CHPL_GPU_PTR_DEVICE ? GPU_MEMORY_DEVICE
                                                                     : GPU_MEMORY_PINNED,
                               .owner = OWNER_CALLER,
                               .size = size,
                               .alignment = GRANULE};
  return kind == CHPL_GPU_PTR_UNIFIED ? unified_backing(device, &request->memory) : CHPL_GPU_OK;
}

/* The task queue that all the task's next work will follow. With sync on there is none, since the
 * caller may then take it that nothing is pending. */
static void set_reuser(block_request_t *request, const task_t *task) {
  request->task_queue = chg_task_is_sync(task) ? NULL
                        : task->chosen         ? task->latest_chosen
                                               : task->latest_own;
  request->stream = request->task_queue ? request->task_queue->stream : NULL;
}

static void *accept_grant(task_t *task, const block_request_t *request, block_grant_t grant) {
  if (grant.is_inherited && request->task_queue)
    task->inherited = chg_queue_last(request->task_queue);
  return grant.base;
}

static inline status_t obtain(task_t *task, block_request_t *request, size_t alignment,
                              void **block) {
  request->alignment = MAX(alignment, GRANULE);
  request->site = task->site;
  recovery_t recovery = chg_recovery_begin();
  block_grant_t grant;
  status_t status;
  do {
    set_reuser(request, task);
    status = chg_pool_alloc(request, &grant);
  } while (status == CHPL_GPU_ERR_OUT_OF_MEMORY && chg_recover(task, request, &recovery));
  TRY(status);
  *block = accept_grant(task, request, grant);
  return CHPL_GPU_OK;
}

static status_t allocate(task_t *task, chpl_gpu_ptr_kind_t kind, int index, size_t size,
                         size_t alignment, void **block) {
  TRY(chg_require_not_recording(task, "allocate"));
  device_t *device;
  TRY(size ? chg_device_use(task, index, &device) : chg_device_find(task, index, &device));
  REQUIRE(kind == CHPL_GPU_PTR_DEVICE || kind == CHPL_GPU_PTR_PINNED ||
              kind == CHPL_GPU_PTR_UNIFIED,
          "memory of kind %d cannot be allocated: only device, pinned and unified memory can",
          (int)kind);
  REQUIRE(!(alignment & (alignment - 1)) && alignment <= LARGEST_ALIGNMENT,
          "the alignment is %zu, but must be a power of two up to %d", alignment,
          LARGEST_ALIGNMENT);
  if (!size)
    return CHPL_GPU_OK;
  block_request_t request;
  TRY(chg_request_for(device, kind, size, &request));
  return obtain(task, &request, alignment, block);
}

void *chpl_gpu_alloc(chpl_gpu_ptr_kind_t kind, int device, size_t size, size_t alignment,
                     int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  void *block = NULL;
  status_t status = allocate(task, kind, device, size, alignment, &block);
  chg_track_alloc(task, block, size, 0);
  chg_leave(task, status);
  return block;
}

chpl_gpu_ptr_kind_t chg_kind_for(memory_use_t use) {
  if (chg_runtime.settings[SETTING_MEM_STRATEGY].number == STRATEGY_UNIFIED_MEMORY)
    return CHPL_GPU_PTR_UNIFIED;
  return use == USE_ARRAY ? CHPL_GPU_PTR_DEVICE : CHPL_GPU_PTR_PINNED;
}

status_t chg_alloc_for(task_t *task, memory_use_t use, size_t size, size_t alignment,
                       void **block) {
  return allocate(task, chg_kind_for(use), chg_task_device_index(task), size, alignment, block);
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

status_t chg_find_whole_block(task_t *task, const void *address, const char *verb,
                              region_t *region) {
  TRY(chg_require_running(task));
  chg_region_find(address, region);
  if (region->owner == OWNER_NOBODY || region->owner == OWNER_POOL)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot %s %p: it is in no live block, but in %s", verb, address,
         chg_region_describe_vacant(address, region).text);
  if ((region->owner != OWNER_CALLER && region->owner != OWNER_VENDOR) ||
      region->kind == CHPL_GPU_PTR_REGISTERED)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot %s %p: it is not an allocated block, but in %s", verb,
         address, chg_region_describe(region).text);
  if (region->base != address)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot %s %p: it points %td bytes inside %s", verb, address,
         (const char *)address - region->base, chg_region_describe(region).text);
  return CHPL_GPU_OK;
}

status_t chg_refuse_mapped(const char *verb, const region_t *region) {
  FAIL(CHPL_GPU_ERR_INVALID, "cannot %s %p: it is mapped, so unmap it first; it is %s", verb,
       (void *)region->base, chg_region_describe(region).text);
}

static status_t list_unfinished(task_t *task, unfinished_t *work) {
  work->count = 0;
  work->task_queue = NULL;
  TRY(chg_task_note_chosen(task));
  for (task_queue_t *task_queue = task->queues; task_queue; task_queue = task_queue->next) {
    sync_point_t point = chg_queue_now(task_queue);
    if (chg_known_done(point))
      continue;
    if (!work->count)
      work->task_queue = task_queue;
    if (work->count < MAX_UNFINISHED)
      work->points[work->count++] = point;
    else
      TRY(chg_unless_lost(chg_queue_wait(task_queue)));
  }
  return CHPL_GPU_OK;
}

status_t chg_require_vendors_block(task_t *task, void *block, block_outcome_t outcome,
                                   region_t *region) {
  if (outcome == BLOCK_NO_ROOM)
    return chg_fail_no_host_memory(sizeof(gap_queue_t)), CHPL_GPU_ERR_OUT_OF_MEMORY;
  TRY(chg_find_whole_block(task, block, "free", region));
  if (outcome == BLOCK_MAPPED)
    return chg_refuse_mapped("free", region);
  if (region->owner != OWNER_VENDOR)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot free %p: it was freed already", block);
  return CHPL_GPU_OK;
}

status_t chg_free_vendors_block(task_t *task, const region_t *region) {
  device_t *device;
  TRY(chg_unless_lost(chg_device_use(task, region->device, &device)));
  chg_runtime.backend->free(region->device, region->memory, region->base);
  return CHPL_GPU_OK;
}

status_t chg_free(task_t *task, void *block) {
  if (!block)
    return CHPL_GPU_OK;
  TRY(chg_require_immediate(task, "free"));
  unfinished_t work;
  TRY(list_unfinished(task, &work));
  block_outcome_t outcome = chg_block_free_after(block, &work, task->site);
  if (outcome == BLOCK_CHANGED)
    return CHPL_GPU_OK;
  region_t region;
  TRY(chg_require_vendors_block(task, block, outcome, &region));
  TRY(chg_unless_lost(chg_task_wait_all(task)));
  return chg_free_vendors_block(task, &region);
}

static status_t move_block(task_t *task, const region_t *old, size_t size, size_t alignment,
                           void **block) {
  device_t *device;
  block_request_t request;
  TRY(chg_device_use(task, old->device, &device));
  TRY(chg_request_for(device, old->kind, size, &request));
  /* Spare room keeps a block that grows in small steps from being copied at each of them. */
  request.foreseen = size > old->size ? old->size + old->size / 4 : 0;
  void *moved;
  TRY(obtain(task, &request, alignment, &moved));
  /* The copy follows only the task's current stream. */
  status_t status = task->queues && task->queues->next ? chg_task_wait_all(task) : CHPL_GPU_OK;
  if (status == CHPL_GPU_OK)
    status = chg_copy_uncounted(task, moved, old->base, MIN(size, old->size));
  if (status == CHPL_GPU_OK && (chg_task_is_sync(task) || old->kind != CHPL_GPU_PTR_DEVICE))
    status = chg_task_wait_in_order(task);
  if (status == CHPL_GPU_OK)
    status = chg_free(task, old->base);
  if (status == CHPL_GPU_OK) {
    *block = moved;
  } else {
    chg_task_block_until_idle(task);
    chg_block_free(moved);
  }
  return status;
}

status_t chg_realloc(task_t *task, void *old, size_t size, void **block) {
  if (!old)
    return chg_alloc_for(task, USE_OTHER, size, 0, block);
  if (!size)
    return chg_free(task, old);
  TRY(chg_require_not_recording(task, "reallocate"));
  region_t region;
  TRY(chg_find_whole_block(task, old, "reallocate", &region));
  block_request_t request = {.size = size, .site = task->site};
  if (region.owner == OWNER_CALLER && !(size >> LARGEST_SIZE_BITS)) {
    unfinished_t work;
    TRY(list_unfinished(task, &work));
    set_reuser(&request, task);
    block_grant_t grant = {.base = old};
    block_outcome_t outcome = chg_block_resize(&request, &work, &grant);
    if (outcome == BLOCK_MAPPED)
      return chg_refuse_mapped("reallocate", &region);
    if (outcome == BLOCK_CHANGED) {
      *block = accept_grant(task, &request, grant);
      return CHPL_GPU_OK;
    }
  }
  return move_block(task, &region, size, request.alignment, block);
}
