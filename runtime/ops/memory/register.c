/* The public calls that register host memory. */
#include "runtime/memory/registration.h"
#include "runtime/queue/queue.h"

/* Whether kernels reach it without us, so that there is nothing to register or unregister. */
static bool is_pinned_already(const region_t *region) {
  return region->owner != OWNER_NOBODY && region->owner != OWNER_REGISTRATION &&
         region->kind != CHPL_GPU_PTR_DEVICE;
}

static status_t register_range(task_t *task, void *memory, size_t size) {
  TRY(chg_require_running(task));
  if (!size)
    return CHPL_GPU_OK;
  region_t region;
  TRY(chg_region_of_range(memory, size, "the memory to register", &region));
  if (region.kind == CHPL_GPU_PTR_DEVICE)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot register %p: it is in %s", memory,
         chg_region_describe(&region).text);
  if (is_pinned_already(&region) && chg_region_maps(&region, memory, size))
    return CHPL_GPU_OK;
  device_t *device;
  TRY(chg_task_device(task, &device));
  return chg_registration_add(device, memory, size);
}

void chpl_gpu_hostmem_register(void *memory, size_t size) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, register_range(task, memory, size));
}

static status_t unregister(task_t *task, void *memory) {
  TRY(chg_require_running(task));
  region_t region;
  chg_region_find(memory, &region);
  if (!memory || is_pinned_already(&region))
    return CHPL_GPU_OK;
  TRY(chg_unless_lost(chg_task_wait_all(task)));
  if (!chg_registration_remove(memory))
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot unregister %p: no registered range starts there",
         memory);
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_hostmem_unregister(void *memory) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, unregister(task, memory));
}
