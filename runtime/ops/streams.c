/* The public calls on streams. */
#include <stdlib.h>

#include "runtime/queue/reports.h"

static status_t make_stream(task_t *task, bool adopts, void *native, stream_t **stream) {
  REQUIRE(native || !adopts,
          "the native stream is NULL; the driver's default stream cannot be adopted");
  device_t *device;
  TRY(chg_task_device(task, &device));
  return chg_stream_make_explicit(device, native, stream);
}

chpl_gpu_stream_t *chpl_gpu_stream_create(void) {
  task_t *task = chg_enter(0, 0);
  stream_t *stream = NULL;
  chg_leave(task, make_stream(task, false, NULL, &stream));
  return chg_handle_of(stream);
}

chpl_gpu_stream_t *chpl_gpu_stream_adopt(void *native) {
  task_t *task = chg_enter(0, 0);
  stream_t *stream = NULL;
  chg_leave(task, make_stream(task, true, native, &stream));
  return chg_handle_of(stream);
}

/* It shows the text of the task's launches there, and leaves their halts to later waits. */
static status_t destroy_stream(task_t *task, const chpl_gpu_stream_t *handle) {
  if (!handle)
    return CHPL_GPU_OK;
  stream_t *stream;
  TRY(chg_require_running(task));
  RESOLVE(stream, &chg_explicit_streams, handle);
  TRY(chg_unless_lost(chg_stream_wait(stream, chg_stream_now(stream))));
  chg_handle_revoke(&stream->handle);
  if (task->chosen == stream)
    chg_task_choose_stream(task, NULL);
  chg_stream_drop(stream);
  for (task_queue_t *queue = task->queues; queue; queue = queue->next)
    (void)chg_reports_read(queue); /* on failure the halt stays in its mailbox */
  chg_task_close_spent_queues(task);
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_stream_destroy(chpl_gpu_stream_t *stream) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, destroy_stream(task, stream));
}

static status_t synchronize_stream(task_t *task, const chpl_gpu_stream_t *handle) {
  stream_t *stream;
  TRY(chg_require_immediate(task, "wait for a stream"));
  RESOLVE(stream, &chg_explicit_streams, handle);
  TRY(chg_device_require_alive(stream->device));
  coverage_t coverage = {0};
  ticket_t now = chg_stream_now(stream);
  status_t status = chg_cover_stream(&coverage, stream, now);
  chg_coverage_begin(&coverage);
  if (status == CHPL_GPU_OK)
    status = chg_stream_wait(stream, now);
  if (status == CHPL_GPU_OK)
    status = chg_reports_collect_covered(task, &coverage);
  chg_coverage_end(&coverage);
  free(coverage.marks.items);
  chg_task_close_spent_queues(task);
  return status;
}

chpl_gpu_status_t chpl_gpu_stream_synchronize(chpl_gpu_stream_t *stream) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, synchronize_stream(task, stream));
}

static void note_gaps(task_queue_t *queue, void *unused) {
  (void)unused;
  if (queue->reports.print_buffer)
    queue->reports.text_has_gaps = true;
}

/* The poll sends on launches that are held back. It does not wait for the stream's lock, which a
 * task that waits for room there may hold. */
static status_t cancel_on(stream_t *stream) {
  TRY(chg_poll_passively((sync_point_t){stream, stream->submitted}, &(bool){false}));
  status_t status = chg_runtime.backend->stream_cancel(stream->gpu);
  chg_queues_visit_unread(stream, note_gaps, NULL);
  return status;
}

static status_t cancel(task_t *task, const chpl_gpu_stream_t *handle) {
  stream_t *stream = NULL;
  TRY(chg_require_running(task));
  if (handle)
    RESOLVE(stream, &chg_explicit_streams, handle);
  const gpu_backend_t *backend = chg_runtime.backend;
  if (!backend->stream_cancel)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED, "the %s back end cannot cancel a launch; only the CPU's can",
         backend->name);
  if (stream)
    return cancel_on(stream);
  for (const task_queue_t *queue = task->queues; queue; queue = queue->next)
    TRY(cancel_on(queue->stream));
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_stream_cancel(chpl_gpu_stream_t *stream, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, cancel(task, stream));
}

/* A block that the task reused early is safe only behind the work that used it before. */
static void follow_inherited(task_t *task) {
  bool done = false;
  if (chg_poll_passively(task->inherited, &done) == CHPL_GPU_OK && done)
    return;
  task_queue_t *queue;
  device_t *device = (task->chosen ? task->chosen : task->inherited.stream)->device;
  /* This is for the stream itself, which a recording's queue does not have. */
  struct recording *recording = task->recording;
  task->recording = NULL;
  if (chg_task_queue(task, device, &queue) != CHPL_GPU_OK ||
      chg_queue_follow(queue, task->inherited) != CHPL_GPU_OK)
    chg_task_block_until_idle(task);
  task->recording = recording;
}

static status_t set_stream(task_t *task, const chpl_gpu_stream_t *handle, chpl_gpu_stream_t **old) {
  stream_t *stream = NULL;
  TRY(chg_require_running(task));
  if (handle)
    RESOLVE(stream, &chg_explicit_streams, handle);
  *old = chg_handle_of(task->chosen);
  chg_task_choose_stream(task, stream);
  if (handle != *old)
    follow_inherited(task);
  return CHPL_GPU_OK;
}

chpl_gpu_stream_t *chpl_gpu_set_stream(chpl_gpu_stream_t *stream) {
  task_t *task = chg_enter(0, 0);
  chpl_gpu_stream_t *old = NULL;
  chg_leave(task, set_stream(task, stream, &old));
  return old;
}

static status_t native_stream(task_t *task, void **native) {
  task_queue_t *queue;
  TRY(chg_task_current_queue(task, &queue));
  return chg_stream_expose(queue->stream, native);
}

void *chpl_gpu_native_stream(void) {
  task_t *task = chg_enter(0, 0);
  void *native = NULL;
  chg_leave(task, native_stream(task, &native));
  return native;
}

static status_t wait_for_device(task_t *task, device_t *device, const coverage_t *coverage) {
  TRY(chg_task_wait_all(task));
  chg_streams_yield_until_done(device);
  TRY(chg_device_synchronize(device));
  return chg_reports_collect_covered(task, coverage);
}

static status_t synchronize_device(task_t *task) {
  device_t *device;
  TRY(chg_task_device(task, &device));
  coverage_t coverage = {0};
  status_t status = chg_cover_device(&coverage, device);
  chg_coverage_begin(&coverage);
  if (status == CHPL_GPU_OK)
    status = wait_for_device(task, device, &coverage);
  chg_coverage_end(&coverage);
  free(coverage.marks.items);
  return status;
}

chpl_gpu_status_t chpl_gpu_device_synchronize(void) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, synchronize_device(task));
}
