#include "runtime/ops/copy/copy.h"

#include "runtime/ops/copy/pipeline.h"
#include "runtime/ops/copy/route.h"
#include "runtime/ops/copy/within_host.h"

enum { OVERLAP_PIECE = 1 << 20 };

static status_t copy_piece(task_queue_t *queue, gpu_place_t dst, gpu_place_t src, size_t size,
                           bool insists) {
  if (!insists)
    return chg_queue_copy(queue, dst, src, size);
  INSIST(queue->device, chg_queue_copy(queue, dst, src, size));
  return CHPL_GPU_OK;
}

/* Drivers leave overlapping copies undefined. So a piece is no longer than the distance that it
 * moves, or if that is short, it goes by way of a buffer. */
status_t chg_move_on_device(task_queue_t *queue, gpu_place_t dst, gpu_place_t src, size_t size,
                            bool insists) {
  uintptr_t to = (uintptr_t)dst.address, from = (uintptr_t)src.address;
  size_t distance = MAX(to, from) - MIN(to, from), piece = MAX(distance, OVERLAP_PIECE);
  bool is_direct = distance >= MIN(size, OVERLAP_PIECE);
  if (!is_direct)
    TRY(chg_queue_reserve(queue, &queue->offloaded, GPU_MEMORY_DEVICE, MIN(size, OVERLAP_PIECE)));
  gpu_place_t between = chg_device_place(queue, queue->offloaded.bytes);
  for (size_t done = 0; done < size; done += piece) {
    piece = MIN(piece, size - done);
    size_t offset = to < from ? done : size - done - piece;
    dst.address = (void *)(to + offset);
    src.address = (void *)(from + offset);
    if (!is_direct)
      TRY(copy_piece(queue, between, src, piece, insists));
    TRY(copy_piece(queue, dst, is_direct ? src : between, piece, insists));
  }
  return CHPL_GPU_OK;
}

/* `will_wait` lets a few bytes take the quicker way that always waits. */
static status_t follow_route(task_t *task, const route_t *route, size_t size, bool will_wait) {
  task_queue_t *queue = route->queue;
  char *dst = route->dst.address, *src = route->src.address;
  if (!queue) {
    chg_host_move(dst, src, size);
    return CHPL_GPU_OK;
  }
  if (!route->src.direct)
    return chg_upload(queue, chg_end_place(&route->dst), src, size);
  if (!route->dst.direct ||
      (will_wait && !route->borrows && !route->dst.on_device && size <= LARGEST_WATCHED_READ))
    return chg_download(queue, dst, chg_end_place(&route->src), size);
  if (bytes_overlap(dst, size, src, size)) {
    TRY(chg_require_not_recording(task, "copy between ranges that overlap"));
    return chg_move_on_device(queue, chg_end_place(&route->dst), chg_end_place(&route->src), size,
                              false);
  }
  TRY(chg_queue_copy(queue, chg_end_place(&route->dst), chg_end_place(&route->src), size));
  return route->borrows ? chg_queue_wait(queue) : CHPL_GPU_OK;
}

static status_t move(task_t *task, void *dst, const void *src, size_t size, bool will_wait,
                     route_t *route) {
  TRY(chg_route_plan(task, dst, size, src, size, route));
  timing_t *timing = chg_route_open_timing(task, route, size);
  return chg_timing_close(timing, follow_route(task, route, size, will_wait));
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
  bool is_new = !chg_task_existing();
  if (is_new && chg_copy_within_host(dst, src, n, false))
    return CHPL_GPU_OK;
  task_t *task = chg_enter(ln, fn);
  return chg_leave_stateless(task, is_new, chg_copy(task, dst, src, n, NO_COMM_ID));
}
