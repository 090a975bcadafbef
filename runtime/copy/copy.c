#include "runtime/copy/copy.h"

#include <string.h>

#include "runtime/copy/pipeline.h"
#include "runtime/copy/route.h"

enum { OVERLAP_PIECE = 1 << 20 };

/* Drivers leave overlapping copies undefined, so each piece goes by way of a buffer. */
static status_t move_overlapping(const route_t *route, size_t size) {
  lane_t *lane = route->lane;
  TRY(chg_lane_reserve(lane, &lane->offloaded, GPU_MEMORY_DEVICE, MIN(size, OVERLAP_PIECE)));
  gpu_place_t between = {lane->offloaded.bytes, GPU_MEMORY_DEVICE, lane->device->index};
  gpu_place_t dst = chg_end_place(&route->dst), src = chg_end_place(&route->src);
  for (size_t done = 0, piece; done < size; done += piece) {
    piece = MIN(size - done, OVERLAP_PIECE);
    size_t offset = route->dst.address < route->src.address ? done : size - done - piece;
    dst.address = route->dst.address + offset;
    src.address = route->src.address + offset;
    TRY(chg_lane_copy(lane, between, src, piece));
    TRY(chg_lane_copy(lane, dst, between, piece));
  }
  return CHPL_GPU_OK;
}

static status_t move(task_t *task, void *dst, const void *src, size_t size, route_t *route) {
  TRY(chg_route_plan(task, dst, size, src, size, route));
  if (!route->lane) {
    memmove(dst, src, size);
    return CHPL_GPU_OK;
  }
  if (!route->src.direct)
    return chg_upload(route->lane, chg_end_place(&route->dst), src, size);
  if (!route->dst.direct)
    return chg_download(route->lane, dst, chg_end_place(&route->src), size);
  if ((uintptr_t)dst - (uintptr_t)src < size || (uintptr_t)src - (uintptr_t)dst < size)
    return move_overlapping(route, size);
  return chg_lane_copy(route->lane, chg_end_place(&route->dst), chg_end_place(&route->src), size);
}

status_t chg_copy_uncounted(task_t *task, void *dst, const void *src, size_t size) {
  TRY(chg_require_running(task));
  route_t route;
  return size ? move(task, dst, src, size, &route) : CHPL_GPU_OK;
}

status_t chg_copy(task_t *task, void *dst, const void *src, size_t size, int32_t comm_id) {
  TRY(chg_require_running(task));
  if (!size)
    return CHPL_GPU_OK;
  route_t route;
  TRY(move(task, dst, src, size, &route));
  return chg_route_finish(task, &route, size, comm_id);
}

status_t chg_set(task_t *task, void *dst, uint8_t value, size_t size) {
  TRY(chg_require_running(task));
  if (!size)
    return CHPL_GPU_OK;
  end_t end;
  TRY(chg_end_find(dst, size, "the memory to set", &end));
  /* The host is quicker on its own memory, where it would have to wait anyway. */
  if (!end.direct || (!end.on_device && chg_task_is_sync(task))) {
    TRY(chg_task_wait_in_order(task));
    memset(dst, value, size);
    return CHPL_GPU_OK;
  }
  device_t *device;
  lane_t *lane;
  TRY(chg_device_use(task, end.region.device, &device));
  TRY(chg_task_lane(task, device, &lane));
  TRY(chg_lane_set(lane, chg_region_device_address(&end.region, dst), value, size));
  return chg_task_finish_if_sync(task, lane);
}
