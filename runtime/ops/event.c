#include "runtime/ops/event.h"

#include "runtime/queue/reports.h"

typedef struct {
  handle_t handle;
  device_t *device;
  gpu_event_t *native;
  sync_point_t point;
  coverage_t coverage;
  bool is_timed;
} event_t;

static handle_kind_t events = {"event", "destroyed, waited for by comm_wait, or finalized",
                               TAG_EVENT, .size = sizeof(event_t)};

static void give_back(event_t *event) {
  chg_drop_event(&event->native);
  chg_handle_give_back(&event->handle);
}

static void release(event_t *event) {
  chg_coverage_end(&event->coverage);
  give_back(event);
}

status_t chg_event_record(task_t *task, bool is_timed, chpl_gpu_event_t **recorded) {
  task_queue_t *queue;
  TRY(chg_task_current_queue(task, &queue));
  event_t *event = chg_handle_take(&events);
  if (!event)
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  event->device = queue->device;
  event->is_timed = is_timed;
  status_t status = CHPL_GPU_OK;
  if (is_timed)
    status = chg_device_result(
        queue->device, chg_runtime.backend->timer_create(queue->device->index, &event->native));
  if (status == CHPL_GPU_OK)
    status = chg_queue_record_event(queue, &event->native);
  event->point = chg_queue_last(queue);
  if (status == CHPL_GPU_OK)
    status = chg_cover_queue(&event->coverage, task, queue);
  if (status != CHPL_GPU_OK) {
    give_back(event);
    return status;
  }
  chg_coverage_begin(&event->coverage);
  *recorded = chg_handle_of(event);
  return CHPL_GPU_OK;
}

static status_t find(const task_t *task, const chpl_gpu_event_t *handle, event_t **event) {
  TRY(chg_require_running(task));
  RESOLVE(*event, &events, handle);
  return CHPL_GPU_OK;
}

status_t chg_event_synchronize(task_t *task, chpl_gpu_event_t *handle) {
  event_t *event;
  TRY(find(task, handle, &event));
  TRY(chg_wait_for_event(event->device, event->native));
  chg_stream_advance(event->point.stream, event->point.ticket);
  return chg_reports_collect_covered(task, &event->coverage);
}

status_t chg_event_destroy(task_t *task, chpl_gpu_event_t *handle) {
  event_t *event;
  if (!handle)
    return CHPL_GPU_OK;
  TRY(find(task, handle, &event));
  release(event);
  return CHPL_GPU_OK;
}

void chg_events_release_all(void) {
  for (size_t i = 0; i < events.count; i++)
    if (chg_handle_is_live(chg_handle_at(&events, i)))
      release(chg_handle_at(&events, i));
}

chpl_gpu_event_t *chpl_gpu_event_record(void) {
  task_t *task = chg_enter(0, 0);
  chpl_gpu_event_t *event = NULL;
  chg_leave(task, chg_event_record(task, false, &event));
  return event;
}

chpl_gpu_event_t *chpl_gpu_event_record_timed(int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  chpl_gpu_event_t *event = NULL;
  chg_leave(task, chg_event_record(task, true, &event));
  return event;
}

static status_t measure(task_t *task, chpl_gpu_event_t *start, chpl_gpu_event_t *end,
                        double *seconds) {
  event_t *from, *to;
  TRY(find(task, start, &from));
  TRY(find(task, end, &to));
  REQUIRE(seconds, "the place for the time is NULL");
  REQUIRE(from->is_timed && to->is_timed,
          "the %s event has no time; record it with chpl_gpu_event_record_timed",
          from->is_timed ? "second" : "first");
  REQUIRE(from->device == to->device, "the events are on devices %d and %d, whose clocks differ",
          from->device->index, to->device->index);
  TRY(chg_event_synchronize(task, start));
  TRY(chg_event_synchronize(task, end));
  int64_t ns;
  TRY(chg_device_result(from->device,
                        chg_runtime.backend->timer_elapsed(from->native, to->native, &ns)));
  *seconds = (double)ns / 1e9;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_event_elapsed(chpl_gpu_event_t *start, chpl_gpu_event_t *end,
                                         double *seconds, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, measure(task, start, end, seconds));
}

status_t chg_event_query(task_t *task, const chpl_gpu_event_t *handle, bool *done) {
  event_t *event;
  TRY(find(task, handle, &event));
  *done = chg_known_done(event->point);
  if (*done)
    return CHPL_GPU_OK;
  return chg_device_result(event->device, chg_runtime.backend->event_query(event->native, done));
}

bool chpl_gpu_event_done(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  bool done = false;
  return chg_leave(task, chg_event_query(task, event, &done)) == CHPL_GPU_OK && done;
}

void chpl_gpu_event_destroy(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, chg_event_destroy(task, event));
}

static status_t follow(task_t *task, const chpl_gpu_event_t *handle) {
  event_t *event;
  TRY(find(task, handle, &event));
  task_queue_t *queue;
  TRY(chg_task_current_queue(task, &queue));
  TRY(chg_submit(queue, WAIT_COMMAND(event->native)));
  return chg_cover_follow(queue->stream, &event->coverage);
}

chpl_gpu_status_t chpl_gpu_event_wait(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, follow(task, event));
}

chpl_gpu_status_t chpl_gpu_event_synchronize(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, chg_event_synchronize(task, event));
}
