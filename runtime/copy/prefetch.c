/* Moving managed memory ahead of its use. For all other memory the hint means nothing. */
#include "runtime/core/task.h"
#include "runtime/diag/spans.h"
#include "runtime/memory/region.h"

static status_t prefetch(task_t *task, const void *address, size_t size, c_sublocid_t where) {
  TRY(chg_require_running(task));
  TRY(chg_require_not_recording(task, "prefetch"));
  device_t *device;
  if (where >= 0)
    TRY(chg_device_find(task, where, &device));
  if (!size)
    return CHPL_GPU_OK;
  region_t region;
  TRY(chg_region_of_range(address, size, "the memory to prefetch", &region));
  const gpu_backend_t *backend = chg_runtime.backend;
  if (region.memory != GPU_MEMORY_MANAGED || !backend->prefetch)
    return CHPL_GPU_OK;
  TRY(chg_device_use(task, where >= 0 ? where : region.device, &device));
  if (!device->info.concurrent_managed)
    return CHPL_GPU_OK;
  lane_t *lane;
  TRY(chg_task_lane(task, device, &lane));
  span_t *span = SPAN_OPEN(task, lane, WORK_COPY, "prefetch", task->site, .bytes = size);
  status_t status = backend->prefetch(chg_lane_begin(lane), address, size, MAX(where, -1));
  TRY(chg_span_close(span, chg_lane_end(lane, status)));
  return chg_task_finish_if_sync(task, lane);
}

chpl_gpu_status_t chpl_gpu_prefetch(const void *ptr, size_t n, c_sublocid_t where, int32_t ln,
                                    int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, prefetch(task, ptr, n, where));
}
