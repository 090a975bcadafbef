/* Streams and their timelines. Each piece of work gets the next ticket of its stream, and "is this
 * ticket done?" is the one question that everything else asks. */
#ifndef CHG_STREAM_H
#define CHG_STREAM_H

#include "runtime/core/device.h"
#include "runtime/core/handle.h"

typedef uint64_t ticket_t;

/* Tickets keep counting when the object is reused, so a stream and a ticket stay a valid question
 * for ever, whoever holds the stream by then. */
typedef struct chpl_gpu_stream {
  handle_t handle;
  device_t *device;
  gpu_stream_t *queue;
  _Atomic ticket_t submitted, completed;
  bool is_explicit;       /* made or adopted by a caller */
  atomic_bool is_exposed; /* may hold work that has no ticket */
  bool is_capturing;      /* takes work even when frozen, since none of it runs */
  size_t holders;
  atomic_bool has_lock;
  pthread_mutex_t lock; /* keeps tickets in the queue's order, and guards what follows */
  gpu_event_t *marker;  /* shows progress on a stream that never drains */
  ticket_t marked;
  gpu_event_t *relay;      /* lets another stream follow this one */
  struct backlog *backlog; /* of spans, under their own lock */
} stream_t;

typedef struct {
  stream_t *stream; /* NULL is done */
  ticket_t ticket;
} moment_t;

extern handle_kind_t chg_explicit_streams;

/* Each of these four adds a holder. With a NULL `native` the stream is a new one. */
status_t chg_stream_make_explicit(device_t *device, void *native, stream_t **stream);
status_t chg_stream_take_for_task(device_t *device, stream_t **stream);
/* The device's one stream for when chpl_gpu_use_stream_per_task is off. */
status_t chg_stream_take_common(device_t *device, stream_t **stream);
void chg_stream_hold(stream_t *stream);
/* The holder has waited for its work. */
void chg_stream_drop(stream_t *stream);
/* Every stream that was ever made. */
void chg_streams_visit(void (*visit)(stream_t *stream, void *context), void *context);
void chg_streams_release_all(void);

/* Queue work between these two; the first gives its ticket. No waiting in between. */
ticket_t chg_stream_begin(stream_t *stream);
status_t chg_stream_end(stream_t *stream, status_t status);
/* Between these two, no stream takes work. */
void chg_streams_freeze(void);
void chg_streams_thaw(void);

static inline bool chg_known_done(moment_t moment) {
  return !moment.stream || moment.stream->completed >= moment.ticket;
}

/* For one who has seen by other means that the ticket is done. */
void chg_stream_advance(stream_t *stream, ticket_t ticket);
/* Asks the device if need be. Never blocks. */
status_t chg_poll(moment_t moment, bool *done);
/* The same for one who does not wait. It leaves alone the work that checked mode holds back. */
status_t chg_glance(moment_t moment, bool *done);
/* Polls until then, and lets other tasks run meanwhile. */
status_t chg_await(moment_t moment);
/* These two are for holders. The second keeps the thread, and waits for all work so far. */
status_t chg_stream_wait(stream_t *stream, ticket_t ticket);
status_t chg_stream_block(stream_t *stream);
/* Before a wait that keeps the thread, and that reports any failure: lets other tasks run until
 * every task's work so far on the device, or with NULL on all, is done. */
void chg_streams_yield_until_done(device_t *device);
/* Makes later work of `stream` wait for the moment. Call it outside begin and end. */
status_t chg_stream_follow(stream_t *stream, moment_t moment);

#endif
