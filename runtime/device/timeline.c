/* Tickets: giving them out, and finding out which are done. */
#include "runtime/base/backoff.h"
#include "runtime/device/batch.h"
#include "runtime/diag/trace.h"

static pthread_mutex_t freezer = PTHREAD_MUTEX_INITIALIZER;
atomic_bool chg_streams_frozen;

static void let_finish(stream_t *stream, void *unused) {
  (void)unused;
  pthread_mutex_lock(&stream->lock);
  pthread_mutex_unlock(&stream->lock);
}

void chg_streams_freeze(void) {
  pthread_mutex_lock(&freezer);
  chg_streams_frozen = true;
  chg_streams_visit(let_finish, NULL);
}

void chg_streams_thaw(void) {
  chg_streams_frozen = false;
  pthread_mutex_unlock(&freezer);
}

void chg_stream_await_thaw(stream_t *stream) {
  while (chg_streams_frozen) {
    pthread_mutex_unlock(&stream->lock);
    pthread_mutex_lock(&freezer);
    pthread_mutex_unlock(&freezer);
    pthread_mutex_lock(&stream->lock);
  }
}

ticket_t chg_stream_now(stream_t *stream) {
  ticket_t now = chg_stream_begin(stream);
  chg_stream_end(stream, CHPL_GPU_OK);
  return now;
}

/* Whether to hand a wait to the back end, which then keeps the thread. */
static bool waits_block(void) {
  return chg_runtime.backend->waits_well && !chg_hooks.yield;
}

static status_t record(stream_t *stream, gpu_event_t **event) {
  if (!*event)
    TRY(chg_runtime.backend->event_create(stream->device->index, event));
  return chg_runtime.backend->submit(stream->gpu, RECORD_COMMAND(*event));
}

static status_t read_marker(stream_t *stream) {
  bool done = false;
  if (stream->marked > stream->completed)
    TRY(chg_runtime.backend->event_query(stream->marker, &done));
  if (done)
    chg_stream_advance(stream, stream->marked);
  return CHPL_GPU_OK;
}

static status_t put_marker(stream_t *stream, ticket_t sent) {
  TRY(record(stream, &stream->marker));
  stream->marked = sent;
  return CHPL_GPU_OK;
}

status_t chg_stream_follow_marker(stream_t *stream, ticket_t sent) {
  return stream->marked > stream->completed ? read_marker(stream) : put_marker(stream, sent);
}

/* Work records no event of its own, which would slow every launch. Only when later work keeps the
 * stream from draining does a marker go in. */
static status_t poll_locked(stream_t *stream, ticket_t ticket) {
  bool done = false;
  TRY(chg_batch_flush_locked(stream));
  TRY(read_marker(stream));
  if (stream->marked > stream->completed || stream->completed >= ticket)
    return CHPL_GPU_OK;
  TRY(chg_runtime.backend->stream_query(stream->gpu, &done));
  if (done)
    chg_stream_advance(stream, stream->submitted);
  return !done && stream->submitted > ticket ? put_marker(stream, stream->submitted) : CHPL_GPU_OK;
}

status_t chg_poll(sync_point_t point, bool *done) {
  status_t status = CHPL_GPU_OK;
  if (!chg_known_done(point) && pthread_mutex_trylock(&point.stream->lock) == 0) {
    if (!chg_known_done(point))
      status = chg_device_result(point.stream->device, poll_locked(point.stream, point.ticket));
    pthread_mutex_unlock(&point.stream->lock);
  }
  *done = chg_known_done(point);
  return status;
}

status_t chg_poll_passively(sync_point_t point, bool *done) {
  if (!chg_known_done(point) && !point.stream->device->info.polling_starts_work)
    return chg_poll(point, done);
  *done = chg_known_done(point);
  return CHPL_GPU_OK;
}

status_t chg_stream_block(stream_t *stream) {
  ticket_t submitted = stream->submitted;
  TRY(chg_batch_flush(stream));
  uint64_t began = chg_trace_wait_begin();
  status_t status =
      chg_device_result(stream->device, chg_runtime.backend->stream_wait(stream->gpu));
  TRY(chg_trace_wait_end(began, status));
  chg_stream_advance(stream, submitted);
  return CHPL_GPU_OK;
}

status_t chg_await(sync_point_t point) {
  uint64_t began = chg_trace_wait_begin();
  for (backoff_t backoff = {0};; chg_pause(&backoff)) {
    bool done;
    status_t status = chg_poll(point, &done);
    if (done || status != CHPL_GPU_OK)
      return chg_trace_wait_end(began, status);
  }
}

status_t chg_stream_wait(stream_t *stream, ticket_t ticket) {
  sync_point_t point = {stream, ticket};
  if (chg_known_done(point))
    return CHPL_GPU_OK;
  return waits_block() ? chg_stream_block(stream) : chg_await(point);
}

static status_t wait_for_event(device_t *device, gpu_event_t *event) {
  if (waits_block())
    return chg_device_result(device, chg_runtime.backend->event_wait(event));
  for (backoff_t backoff = {0};; chg_pause(&backoff)) {
    bool done = false;
    TRY(chg_device_result(device, chg_runtime.backend->event_query(event, &done)));
    if (done)
      return CHPL_GPU_OK;
  }
}

status_t chg_wait_for_event(device_t *device, gpu_event_t *event) {
  uint64_t began = chg_trace_wait_begin();
  return chg_trace_wait_end(began, wait_for_event(device, event));
}

static void yield_until_done(stream_t *stream, void *device) {
  pthread_mutex_lock(&stream->lock);
  sync_point_t now = {stream, stream->submitted};
  /* Only a stream with work has a settled device: an idle one may be passing to another holder. */
  bool is_awaited =
      !chg_known_done(now) && !stream->device->lost && (!device || stream->device == device);
  pthread_mutex_unlock(&stream->lock);
  if (is_awaited)
    chg_stream_wait(stream, now.ticket);
}

void chg_streams_yield_until_done(device_t *device) {
  if (chg_hooks.yield)
    chg_streams_visit(yield_until_done, device);
}

static status_t relay(stream_t *from, stream_t *to) {
  TRY(chg_batch_flush_locked(from));
  TRY(chg_device_result(from->device, record(from, &from->relay)));
  return chg_device_result(to->device,
                           chg_runtime.backend->submit(to->gpu, WAIT_COMMAND(from->relay)));
}

status_t chg_stream_follow(stream_t *stream, sync_point_t point) {
  if (point.stream == stream || chg_known_done(point))
    return CHPL_GPU_OK;
  TRY(chg_batch_flush(stream)); /* or its earlier work would wait too */
  pthread_mutex_lock(&point.stream->lock);
  status_t status = chg_known_done(point) ? CHPL_GPU_OK : relay(point.stream, stream);
  pthread_mutex_unlock(&point.stream->lock);
  return status;
}
