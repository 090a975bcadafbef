#include "runtime/copy/copy.h"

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

/* `will_wait` lets a few bytes take the quicker way that always waits. */
static status_t follow_route(task_t *task, const route_t *route, size_t size, bool will_wait) {
  lane_t *lane = route->lane;
  char *dst = route->dst.address, *src = route->src.address;
  if (!lane) {
    chg_host_move(dst, src, size);
    return CHPL_GPU_OK;
  }
  if (!route->src.direct)
    return chg_upload(lane, chg_end_place(&route->dst), src, size);
  if (!route->dst.direct ||
      (will_wait && !route->borrows && !route->dst.on_device && size <= LARGEST_WATCHED_READ))
    return chg_download(lane, dst, chg_end_place(&route->src), size);
  if (chg_ranges_overlap(dst, src, size)) {
    TRY(chg_require_not_recording(task, "copy between ranges that overlap"));
    return move_overlapping(route, size);
  }
  TRY(chg_lane_copy(lane, chg_end_place(&route->dst), chg_end_place(&route->src), size));
  return route->borrows ? chg_lane_wait(lane) : CHPL_GPU_OK;
}

static status_t move(task_t *task, void *dst, const void *src, size_t size, bool will_wait,
                     route_t *route) {
  TRY(chg_route_plan(task, dst, size, src, size, route));
  span_t *span = chg_route_open_span(task, route, size);
  return chg_span_close(span, follow_route(task, route, size, will_wait));
}

status_t chg_copy_uncounted(task_t *task, void *dst, const void *src, size_t size) {
  TRY(chg_require_running(task));
  route_t route;
  return size ? move(task, dst, src, size, false, &route) : CHPL_GPU_OK;
}

status_t chg_copy(task_t *task, void *dst, const void *src, size_t size, int32_t comm_id) {
  TRY(chg_require_running(task));
  if (!size)
    return CHPL_GPU_OK;
  route_t route;
  TRY(move(task, dst, src, size, !task->recording, &route));
  return chg_route_finish(task, &route, size, comm_id);
}

chpl_gpu_status_t chpl_gpu_copy(void *dst, const void *src, size_t n, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, chg_copy(task, dst, src, n, NO_COMM_ID));
}
