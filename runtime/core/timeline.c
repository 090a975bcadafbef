/* Tickets: giving them out, and finding out which are done. */
#include "runtime/check/check.h"
#include "runtime/core/stream.h"
#include "runtime/core/wait.h"
#include "runtime/diag/trace.h"

static pthread_mutex_t freezer = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool frozen;

static void let_finish(stream_t *stream, void *unused) {
  (void)unused;
  pthread_mutex_lock(&stream->lock);
  pthread_mutex_unlock(&stream->lock);
}

void chg_streams_freeze(void) {
  pthread_mutex_lock(&freezer);
  frozen = true;
  chg_streams_visit(let_finish, NULL);
}

void chg_streams_thaw(void) {
  frozen = false;
  pthread_mutex_unlock(&freezer);
}

ticket_t chg_stream_begin(stream_t *stream) {
  pthread_mutex_lock(&stream->lock);
  while (frozen && !stream->is_capturing) {
    pthread_mutex_unlock(&stream->lock);
    pthread_mutex_lock(&freezer);
    pthread_mutex_unlock(&freezer);
    pthread_mutex_lock(&stream->lock);
  }
  return stream->submitted + 1;
}

/* The ticket is spent on failure too, since part of the work may have been queued. */
status_t chg_stream_end(stream_t *stream, status_t status) {
  atomic_store_explicit(&stream->submitted, stream->submitted + 1, memory_order_release);
  pthread_mutex_unlock(&stream->lock);
  return status == CHPL_GPU_OK ? status : chg_device_result(stream->device, status);
}

void chg_stream_advance(stream_t *stream, ticket_t ticket) {
  ticket_t known = stream->completed;
  while (known < ticket && !atomic_compare_exchange_weak(&stream->completed, &known, ticket))
    ;
}

static status_t record(stream_t *stream, gpu_event_t **event) {
  if (!*event)
    TRY(chg_runtime.backend->event_create(stream->device->index, event));
  return chg_runtime.backend->event_record(*event, stream->queue);
}

/* Work records no event of its own, which would slow every launch. Only when later work keeps the
 * stream from draining does a marker go in. */
static status_t look(stream_t *stream, ticket_t ticket) {
  bool done = false;
  if (stream->marked > stream->completed) {
    TRY(chg_runtime.backend->event_query(stream->marker, &done));
    if (done)
      chg_stream_advance(stream, stream->marked);
    if (!done || stream->marked >= ticket)
      return CHPL_GPU_OK;
  }
  TRY(chg_runtime.backend->stream_query(stream->queue, &done));
  if (done) {
    chg_stream_advance(stream, stream->submitted);
  } else if (stream->submitted > ticket) {
    TRY(record(stream, &stream->marker));
    stream->marked = stream->submitted;
  }
  return CHPL_GPU_OK;
}

status_t chg_poll(moment_t moment, bool *done) {
  status_t status = CHPL_GPU_OK;
  if (!chg_known_done(moment) && pthread_mutex_trylock(&moment.stream->lock) == 0) {
    if (!chg_known_done(moment))
      status = chg_device_result(moment.stream->device, look(moment.stream, moment.ticket));
    pthread_mutex_unlock(&moment.stream->lock);
  }
  *done = chg_known_done(moment);
  return status;
}

status_t chg_glance(moment_t moment, bool *done) {
  if (!chg_checking || !chg_runtime.backend->runs_on_host)
    return chg_poll(moment, done);
  *done = chg_known_done(moment);
  return CHPL_GPU_OK;
}

status_t chg_stream_block(stream_t *stream) {
  ticket_t submitted = stream->submitted;
  uint64_t began = chg_trace_wait_begin();
  status_t status =
      chg_device_result(stream->device, chg_runtime.backend->stream_wait(stream->queue));
  TRY(chg_trace_wait_end(began, status));
  chg_stream_advance(stream, submitted);
  return CHPL_GPU_OK;
}

status_t chg_await(moment_t moment) {
  uint64_t began = chg_trace_wait_begin();
  for (patience_t patience = {0};; chg_pause(&patience)) {
    bool done;
    status_t status = chg_poll(moment, &done);
    if (done || status != CHPL_GPU_OK)
      return chg_trace_wait_end(began, status);
  }
}

status_t chg_stream_wait(stream_t *stream, ticket_t ticket) {
  moment_t moment = {stream, ticket};
  if (chg_known_done(moment))
    return CHPL_GPU_OK;
  return chg_waits_block() ? chg_stream_block(stream) : chg_await(moment);
}

static void yield_until_done(stream_t *stream, void *device) {
  pthread_mutex_lock(&stream->lock);
  moment_t now = {stream, stream->submitted};
  /* The first test comes first: a stream with no work may be passing to another holder. */
  bool is_awaited = !chg_known_done(now) && !stream->is_capturing && !stream->device->lost &&
                    (!device || stream->device == device);
  pthread_mutex_unlock(&stream->lock);
  if (is_awaited)
    chg_stream_wait(stream, now.ticket);
}

void chg_streams_yield_until_done(device_t *device) {
  if (chg_hooks.yield)
    chg_streams_visit(yield_until_done, device);
}

static status_t relay(stream_t *from, stream_t *to) {
  TRY(chg_device_result(from->device, record(from, &from->relay)));
  return chg_device_result(to->device, chg_runtime.backend->stream_follow(to->queue, from->relay));
}

status_t chg_stream_follow(stream_t *stream, moment_t moment) {
  if (moment.stream == stream || chg_known_done(moment))
    return CHPL_GPU_OK;
  pthread_mutex_lock(&moment.stream->lock);
  status_t status = chg_known_done(moment) ? CHPL_GPU_OK : relay(moment.stream, stream);
  pthread_mutex_unlock(&moment.stream->lock);
  return status;
}
