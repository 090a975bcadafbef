/* The public calls on streams. */
#include "runtime/core/task.h"
#include "runtime/launch/reports.h"

static status_t make_stream(task_t *task, void *native, stream_t **stream) {
  device_t *device;
  TRY(chg_task_device(task, &device));
  return chg_stream_make_explicit(device, native, stream);
}

chpl_gpu_stream_t *chpl_gpu_stream_create(void) {
  task_t *task = chg_enter(0, 0);
  stream_t *stream = NULL;
  chg_leave(task, make_stream(task, NULL, &stream));
  return stream;
}

static status_t adopt_stream(task_t *task, void *native, stream_t **stream) {
  REQUIRE(native, "the native stream is NULL; the driver's default stream cannot be adopted");
  return make_stream(task, native, stream);
}

chpl_gpu_stream_t *chpl_gpu_stream_adopt(void *native) {
  task_t *task = chg_enter(0, 0);
  stream_t *stream = NULL;
  chg_leave(task, adopt_stream(task, native, &stream));
  return stream;
}

/* A ticket that also covers what other libraries have queued. */
static ticket_t ticket_now(stream_t *stream) {
  ticket_t now = chg_stream_begin(stream);
  chg_stream_end(stream, CHPL_GPU_OK);
  return now;
}

static status_t destroy_stream(task_t *task, stream_t *stream) {
  if (!stream)
    return CHPL_GPU_OK;
  TRY(chg_require_running(task));
  TRY(chg_handle_check(&chg_explicit_streams, stream));
  TRY(chg_unless_lost(chg_stream_wait(stream, ticket_now(stream))));
  chg_handle_revoke(&stream->handle);
  if (task->chosen == stream)
    chg_task_choose_stream(task, NULL);
  chg_stream_drop(stream);
  chg_reports_flush(task);
  chg_task_close_spent_lanes(task);
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_stream_destroy(chpl_gpu_stream_t *stream) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, destroy_stream(task, stream));
}

static status_t synchronize_stream(task_t *task, stream_t *stream) {
  TRY(chg_require_running(task));
  TRY(chg_require_not_recording(task, "wait for a stream"));
  TRY(chg_handle_check(&chg_explicit_streams, stream));
  TRY(chg_device_require_alive(stream->device));
  TRY(chg_stream_wait(stream, ticket_now(stream)));
  status_t status = chg_reports_collect(task);
  chg_task_close_spent_lanes(task);
  return status;
}

chpl_gpu_status_t chpl_gpu_stream_synchronize(chpl_gpu_stream_t *stream) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, synchronize_stream(task, stream));
}

/* A block that the task reused early is safe only behind the work that used it before. */
static void follow_inherited(task_t *task) {
  bool done = false;
  if (chg_glance(task->inherited, &done) == CHPL_GPU_OK && done)
    return;
  lane_t *lane;
  device_t *device = (task->chosen ? task->chosen : task->inherited.stream)->device;
  /* This is for the stream itself, which a recording's lane does not have. */
  struct recording *recording = task->recording;
  task->recording = NULL;
  if (chg_task_lane(task, device, &lane) != CHPL_GPU_OK ||
      chg_lane_follow(lane, task->inherited) != CHPL_GPU_OK)
    chg_task_block_until_idle(task);
  task->recording = recording;
}

static status_t set_stream(task_t *task, stream_t *stream, stream_t **old) {
  TRY(chg_require_running(task));
  if (stream)
    TRY(chg_handle_check(&chg_explicit_streams, stream));
  *old = task->chosen;
  chg_task_choose_stream(task, stream);
  if (stream != *old)
    follow_inherited(task);
  return CHPL_GPU_OK;
}

chpl_gpu_stream_t *chpl_gpu_set_stream(chpl_gpu_stream_t *stream) {
  task_t *task = chg_enter(0, 0);
  stream_t *old = NULL;
  chg_leave(task, set_stream(task, stream, &old));
  return old;
}

static status_t native_stream(task_t *task, void **native) {
  lane_t *lane;
  TRY(chg_task_current_lane(task, &lane));
  lane->stream->is_exposed = true;
  *native = chg_runtime.backend->stream_native(lane->stream->queue);
  return CHPL_GPU_OK;
}

void *chpl_gpu_native_stream(void) {
  task_t *task = chg_enter(0, 0);
  void *native = NULL;
  chg_leave(task, native_stream(task, &native));
  return native;
}

static status_t synchronize_device(task_t *task) {
  device_t *device;
  TRY(chg_task_device(task, &device));
  TRY(chg_task_wait_all(task));
  chg_streams_yield_until_done(device);
  TRY(chg_device_synchronize(device));
  return chg_reports_collect(task);
}

chpl_gpu_status_t chpl_gpu_device_synchronize(void) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, synchronize_device(task));
}
