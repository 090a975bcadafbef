/* Streams and their timelines. Each piece of work gets the next ticket of its stream, and "is this
 * ticket done?" is the one question that everything else asks. */
#ifndef CHG_STREAM_H
#define CHG_STREAM_H

#include <sys/queue.h>

#include "runtime/device/device.h"

/* Launches that some work comes after: for each source of launches, those up to a ticket. A source
 * is an explicit stream, or one task's turn on any other stream. */
typedef struct {
  struct mark {
    uint64_t source;
    ticket_t ticket;
    struct stream *stream; /* where the source's queues are, while it has any */
  } *items;                /* by rising source */
  size_t count, capacity;
  size_t kept; /* how many were left when they, or those that they came from, were last pruned */
} marks_t;

/* Tickets keep counting when the object is reused, so a sync point stays a valid question for ever,
 * whoever holds the stream by then. */
typedef struct stream {
  handle_t handle;
  device_t *device;
  gpu_stream_t *gpu;
  _Atomic ticket_t submitted, completed;
  bool is_explicit;       /* a caller made or adopted it */
  atomic_bool is_adopted; /* its owner may destroy it without telling us */
  atomic_bool is_exposed; /* other libraries may have queued work on it, which has no ticket */
  size_t holders;
  LIST_HEAD(, task_queue) queues; /* those that are open on it, under the queues' own lock */
  atomic_bool has_lock;
  pthread_mutex_t lock; /* keeps tickets in the order of the work, and guards what follows */
  gpu_event_t *marker;  /* shows progress on a stream that never drains */
  ticket_t marked;
  gpu_event_t *relay;       /* lets another stream follow this one */
  marks_t followed;         /* the launches of other streams that it has waited for, by events */
  _Atomic ticket_t covered; /* `submitted` when an event or a wait last took marks of it */
  struct backlog *backlog;  /* of timed work, under the timing's own lock */

  /* The rest is for graphs.c and batch.c. It changes only under the lock. */
  atomic_bool uses_graphs; /* never while another library has the native stream */
  atomic_bool is_sampling; /* a trial waits for the end of a launch */
  struct graph_cache *graphs;
  struct batch *batch;
  atomic_size_t held;             /* how many launches are in the batch */
  _Atomic uint64_t held_since_ns; /* 0 unless the call of one of those has returned */
  uint64_t run;                   /* how many launches have come with nothing between them */
} stream_t;

extern handle_kind_t chg_explicit_streams;

/* Each of these four adds a holder. With a NULL `native` the stream is a new one. */
status_t chg_stream_make_explicit(device_t *device, void *native, stream_t **stream);
status_t chg_stream_take_for_task(device_t *device, stream_t **stream);
/* The device's one stream for when chpl_gpu_use_stream_per_task is off. */
status_t chg_stream_take_common(device_t *device, stream_t **stream);
void chg_stream_hold(stream_t *stream);
/* Removes a holder, which has waited for its work. */
void chg_stream_drop(stream_t *stream);
/* Gives the native stream, on which another library may then queue work, wait or capture. */
status_t chg_stream_expose(stream_t *stream, void **native);
/* Visits every stream that was ever made. */
void chg_streams_visit(void (*visit)(stream_t *stream, void *context), void *context);
void chg_streams_release_all(void);

/* Between these two, no stream takes work. */
void chg_streams_freeze(void);
void chg_streams_thaw(void);
extern atomic_bool chg_streams_frozen;
void chg_stream_await_thaw(stream_t *stream);

/* Locks the stream for one piece of work, and gives its ticket. Nothing may wait until the end. */
static inline ticket_t chg_stream_begin(stream_t *stream) {
  pthread_mutex_lock(&stream->lock);
  if (chg_streams_frozen)
    chg_stream_await_thaw(stream);
  return stream->submitted + 1;
}

/* The ticket is spent on failure too, since part of the work may have been queued. */
static inline status_t chg_stream_end(stream_t *stream, status_t status) {
  atomic_store_explicit(&stream->submitted, stream->submitted + 1, memory_order_release);
  pthread_mutex_unlock(&stream->lock);
  return status == CHPL_GPU_OK ? status : chg_device_result(stream->device, status);
}

/* A new ticket, which comes after all work so far, that of other libraries included. */
ticket_t chg_stream_now(stream_t *stream);

static inline bool chg_known_done(sync_point_t point) {
  return !point.stream || point.stream->completed >= point.ticket;
}

/* Notes that a ticket is done, when the caller has seen that by other means than polling. */
static inline void chg_stream_advance(stream_t *stream, ticket_t ticket) {
  ticket_t known = stream->completed;
  while (known < ticket && !atomic_compare_exchange_weak(&stream->completed, &known, ticket))
    ;
}

/* For a locked stream: reads its marker, or puts one after the ticket that was last sent on. So
 * `completed` keeps up with work that nobody waits for. */
status_t chg_stream_follow_marker(stream_t *stream, ticket_t sent);
/* Tells whether the point is reached, and asks the device if need be. Never blocks. */
status_t chg_poll(sync_point_t point, bool *done);
/* Polls only where that starts no work that the device holds back. */
status_t chg_poll_passively(sync_point_t point, bool *done);
/* Polls until the point is reached, and lets other tasks run meanwhile. */
status_t chg_await(sync_point_t point);
/* Waits for a ticket in the way that suits the back end. The caller holds the stream. */
status_t chg_stream_wait(stream_t *stream, ticket_t ticket);
/* Blocks the thread until all work so far is done. The caller holds the stream. */
status_t chg_stream_block(stream_t *stream);
status_t chg_wait_for_event(device_t *device, gpu_event_t *event);
/* Lets other tasks run until every task's work so far is done, on the device or with NULL on all.
 * It ignores failures, so a blocking wait must follow to report them. */
void chg_streams_yield_until_done(device_t *device);
/* Makes later work of `stream` wait for the point. Call it outside begin and end. */
status_t chg_stream_follow(stream_t *stream, sync_point_t point);

#endif
