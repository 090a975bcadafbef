/* The public questions about an address, which work at any time, and the memory statistics. */
#include "runtime/base/task.h"
#include "runtime/memory/slab.h"
#include "runtime/memory/usage.h"
#include "runtime/ops/memory/deferred.h"

static region_t region_of(const void *address) {
  region_t region;
  chg_region_find(address, &region);
  return region;
}

/* Most answers are the same for a whole slab, so they need no search for the block. */
static const heap_t *heap_of(const void *address) {
  const slab_t *slab = chg_is_running() ? chg_slab_at(address) : NULL;
  return slab ? slab->heap : NULL;
}

chpl_gpu_ptr_kind_t chpl_gpu_ptr_kind(const void *address) {
  const heap_t *heap = heap_of(address);
  return heap ? heap->kind : region_of(address).kind;
}

int chpl_gpu_ptr_device(const void *address) {
  const heap_t *heap = heap_of(address);
  return heap ? heap->device->index : region_of(address).device;
}

bool chpl_gpu_is_ptr_host_accessible(const void *address) {
  return chg_kind_is_host_accessible(chpl_gpu_ptr_kind(address));
}

void *chpl_gpu_device_address(const void *address) {
  if (heap_of(address))
    return (void *)address;
  region_t region = region_of(address);
  if (region.mapping) /* outside that, it is the device's address already */
    return chg_region_maps(&region, address, 1) ? chg_region_device_address(&region, address)
                                                : (void *)address;
  const device_t *device = address && chg_is_running()
                               ? chg_device_at(chg_task_device_index(chg_task_existing()))
                               : NULL;
  return device && device->info.pageable_access ? (void *)address : NULL;
}

bool chpl_gpu_is_ptr_device_accessible(const void *address) {
  return chpl_gpu_device_address(address) != NULL;
}

static status_t size_of_block(task_t *task, const void *address, size_t *size) {
  if (!address)
    return CHPL_GPU_OK;
  TRY(chg_require_running(task));
  region_t region = region_of(address);
  if (region.owner == OWNER_NOBODY || region.owner == OWNER_POOL)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "%p has no size: it is in no live block, but in %s", address,
         chg_region_describe_vacant(address, &region).text);
  *size = region.size;
  return CHPL_GPU_OK;
}

size_t chpl_gpu_get_alloc_size(void *address) {
  size_t size = chg_is_running() ? chg_block_size(address) : 0;
  if (size)
    return size;
  task_t *task = chg_enter(0, 0);
  chg_leave(task, size_of_block(task, address, &size));
  return size;
}

static status_t read_stat(task_t *task, int index, chpl_gpu_mem_stat_t stat, uint64_t *bytes) {
  device_t *device;
  TRY(stat == CHPL_GPU_MEM_RESERVED || stat == CHPL_GPU_MEM_DEVICE_FREE
          ? chg_device_use(task, index, &device)
          : chg_device_find(task, index, &device));
  chg_deferred_free(false);
  switch (stat) {
  case CHPL_GPU_MEM_IN_USE:
    *bytes = chg_usage_now(device);
    return CHPL_GPU_OK;
  case CHPL_GPU_MEM_PEAK:
    *bytes = chg_usage_peak(device);
    return CHPL_GPU_OK;
  case CHPL_GPU_MEM_RESERVED:
    *bytes = chg_slabs_held(device);
    return CHPL_GPU_OK;
  case CHPL_GPU_MEM_DEVICE_FREE:
    return chg_device_result(device, chg_runtime.backend->memory_free_now(index, bytes));
  case CHPL_GPU_MEM_DEVICE_TOTAL:
    *bytes = device->info.memory_bytes;
    return CHPL_GPU_OK;
  }
  FAIL(CHPL_GPU_ERR_INVALID, "there is no memory statistic %d", (int)stat);
}

uint64_t chpl_gpu_mem_stat(int device, chpl_gpu_mem_stat_t stat) {
  task_t *task = chg_enter(0, 0);
  uint64_t bytes = 0;
  return chg_leave(task, read_stat(task, device, stat, &bytes)) == CHPL_GPU_OK ? bytes : 0;
}
