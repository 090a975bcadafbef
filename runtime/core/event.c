#include "runtime/core/event.h"

#include "runtime/core/wait.h"
#include "runtime/launch/reports.h"

typedef struct chpl_gpu_event {
  handle_t handle;
  device_t *device;
  gpu_event_t *native;
  moment_t moment;
} event_t;

static handle_kind_t events = {.noun = "event",
                               .ended_by = "destroyed, waited for by comm_wait, or finalized",
                               .size = sizeof(event_t),
                               .rest = 64,
                               .lock = PTHREAD_MUTEX_INITIALIZER};

static void release(event_t *event) {
  if (event->native)
    chg_runtime.backend->event_destroy(event->native);
  event->native = NULL;
  chg_handle_give_back(&events, &event->handle);
}

static status_t record_on(lane_t *lane, event_t *event) {
  const gpu_backend_t *backend = chg_runtime.backend;
  event->device = lane->device;
  TRY(chg_device_result(lane->device, backend->event_create(lane->device->index, &event->native)));
  TRY(chg_lane_end(lane, backend->event_record(event->native, chg_lane_begin(lane))));
  event->moment = chg_lane_moment(lane);
  return CHPL_GPU_OK;
}

status_t chg_event_record(task_t *task, event_t **recorded) {
  lane_t *lane;
  TRY(chg_task_current_lane(task, &lane));
  event_t *event = chg_handle_take(&events);
  if (!event)
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  status_t status = record_on(lane, event);
  if (status == CHPL_GPU_OK)
    *recorded = event;
  else
    release(event);
  return status;
}

static status_t check(const task_t *task, const event_t *event) {
  TRY(chg_require_running(task));
  return chg_handle_check(&events, event);
}

status_t chg_event_synchronize(task_t *task, event_t *event) {
  TRY(check(task, event));
  TRY(chg_wait_for_event(event->device, event->native));
  chg_stream_advance(event->moment.stream, event->moment.ticket);
  return chg_reports_collect(task);
}

status_t chg_event_destroy(task_t *task, event_t *event) {
  if (!event)
    return CHPL_GPU_OK;
  TRY(check(task, event));
  release(event);
  return CHPL_GPU_OK;
}

void chg_events_release_all(void) {
  for (handle_t *handle = events.made; handle; handle = handle->next_made)
    if (handle->live_as)
      release((event_t *)handle);
}

chpl_gpu_event_t *chpl_gpu_event_record(void) {
  task_t *task = chg_enter(0, 0);
  event_t *event = NULL;
  chg_leave(task, chg_event_record(task, &event));
  return event;
}

static status_t query(task_t *task, event_t *event, bool *done) {
  TRY(check(task, event));
  *done = chg_known_done(event->moment);
  if (*done)
    return CHPL_GPU_OK;
  return chg_device_result(event->device, chg_runtime.backend->event_query(event->native, done));
}

bool chpl_gpu_event_done(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  bool done = false;
  return chg_leave(task, query(task, event, &done)) == CHPL_GPU_OK && done;
}

void chpl_gpu_event_destroy(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, chg_event_destroy(task, event));
}

static status_t follow(task_t *task, event_t *event) {
  TRY(check(task, event));
  lane_t *lane;
  TRY(chg_task_current_lane(task, &lane));
  return chg_lane_end(lane,
                      chg_runtime.backend->stream_follow(chg_lane_begin(lane), event->native));
}

chpl_gpu_status_t chpl_gpu_event_wait(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, follow(task, event));
}

chpl_gpu_status_t chpl_gpu_event_synchronize(chpl_gpu_event_t *event) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, chg_event_synchronize(task, event));
}
