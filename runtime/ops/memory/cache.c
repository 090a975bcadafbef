#include "runtime/ops/memory/cache.h"

#include "gpu/cpu/sanitizers.h"
#include "runtime/device/graphs.h"
#include "runtime/memory/kernel_heap.h"
#include "runtime/memory/pool.h"
#include "runtime/memory/usage.h"
#include "runtime/ops/memory/allocate.h"
#include "runtime/ops/memory/collector.h"

/* AddressSanitizer sees into the CPU's kernels, and a slab would hide from it where blocks end. */
void chg_memory_start(void) {
  setting_value_t *pool = &chg_runtime.settings[SETTING_POOL];
  if (asan_poison && chg_runtime.backend->runs_on_host && !pool->given)
    *pool = (setting_value_t){.text = "off"};
}

void chg_memory_stop(void) {
  chg_usage_report();
  chg_usage_reset();
  chg_heaps_release_all();
}

void chg_memory_report_at_exit(void) {
  if (chg_runtime.settings[SETTING_MEM_REPORT].number)
    chg_deferred_free_at_exit();
  chg_usage_report();
}

/* With a task it tries as hard as an allocation, and may wait. */
static status_t reserve(task_t *task, device_t *device, size_t size) {
  if (!size)
    return CHPL_GPU_OK;
  block_request_t request;
  TRY(chg_request_for(device, chg_kind_for(USE_ARRAY), size, &request));
  if (!task)
    return chg_pool_reserve(&request, false);
  recovery_t recovery = chg_recovery_begin();
  status_t status;
  do
    status = chg_pool_reserve(&request, true);
  while (status == CHPL_GPU_ERR_OUT_OF_MEMORY && chg_recover(task, &request, &recovery));
  return status;
}

status_t chg_memory_take_reserve(device_t *device) {
  const setting_value_t *size = &chg_runtime.settings[SETTING_POOL_RESERVE];
  status_t status = reserve(NULL, device, size->number);
  return status == CHPL_GPU_OK
             ? status
             : chg_fail(status, "cannot take CHPL_GPU_POOL_RESERVE, %zu bytes, on device %d: %s",
                        (size_t)size->number, device->index, chg_failure_text());
}

static status_t reserve_on(task_t *task, int index, size_t size) {
  TRY(chg_require_not_recording(task, "reserve memory"));
  device_t *device;
  TRY(chg_device_use(task, index, &device));
  return reserve(task, device, size);
}

chpl_gpu_status_t chpl_gpu_mem_reserve(int device, size_t size) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, reserve_on(task, device, size));
}

static status_t trim(const task_t *task) {
  TRY(chg_require_immediate(task, "trim the pool"));
  chg_deferred_free(true);
  chg_graphs_forget_all();
  return chg_pool_trim();
}

void chpl_gpu_mem_trim(void) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, trim(task));
}

static status_t reset_heap(task_t *task) {
  TRY(chg_require_not_recording(task, "reset the kernels' heap"));
  device_t *device;
  TRY(chg_task_device(task, &device));
  chg_streams_yield_until_done(device);
  TRY(chg_device_synchronize(device));
  return chg_kernel_heap_reset(device);
}

chpl_gpu_status_t chpl_gpu_kernel_heap_reset(int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, reset_heap(task));
}
