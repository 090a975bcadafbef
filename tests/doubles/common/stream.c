/* Streams, their threads, and events. */
#include "tests/doubles/common/stream.h"

#include <stdlib.h>
#include <time.h>

#include "tests/doubles/common/graph.h"
#include "tests/doubles/common/memory.h"

/* After the first pieces of work only some are late, or long tests would take minutes. */
enum { LATE_NS = 300000, ALWAYS_LATE = 1000, THEN_ONE_IN = 32, SECOND_NS = 1000000000 };

/* The first `ticket` pieces of a stream's work. It holds a reference to the stream. */
typedef struct {
  dbl_stream_t *stream;
  uint64_t ticket;
} mark_t;

typedef struct piece {
  mark_t after;
  dbl_work_t work;
  void *argument;
  dbl_event_t *timer; /* which notes the time of this piece, unless it has moved on */
  STAILQ_ENTRY(piece) link;
} piece_t;

struct dbl_stream {
  dbl_object_t object;
  STAILQ_HEAD(, piece) pieces;
  uint64_t queued, done;
  dbl_nodes_t *kept; /* NULL unless it is captured */
  pthread_cond_t wake;
  int references;
  bool has_thread, destroyed;
};

struct dbl_event {
  dbl_object_t object;
  mark_t mark;
  bool is_timer;
  piece_t *stamp; /* a timer's own piece of work, until that has run */
  struct timespec time;
};

static uint64_t pending_everywhere;

static mark_t hold(mark_t mark) {
  if (mark.stream)
    mark.stream->references++;
  return mark;
}

static void let_go(dbl_stream_t *stream) {
  if (stream && --stream->references == 0) {
    pthread_cond_destroy(&stream->wake);
    free(stream);
  }
}

static mark_t end_of(dbl_stream_t *stream) {
  return (mark_t){stream, stream->queued};
}

static bool reached(mark_t mark) {
  return !mark.stream || mark.stream->done >= mark.ticket;
}

/* ---- The stream's thread ---- */

static void be_late(void) {
  static uint64_t starts;
  starts++;
  if (starts > ALWAYS_LATE && starts % THEN_ONE_IN != 0)
    return;
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_sec += (until.tv_nsec + LATE_NS) / SECOND_NS;
  until.tv_nsec = (until.tv_nsec + LATE_NS) % SECOND_NS;
  int timed_out = 0;
  while (dbl_waiters == 0 && !timed_out)
    timed_out = pthread_cond_clockwait(&dbl_progress, &dbl_lock, CLOCK_MONOTONIC, &until);
}

static void run_piece(dbl_stream_t *stream, piece_t *piece) {
  dbl_context_t *context = stream->object.context;
  while (!reached(piece->after))
    pthread_cond_wait(&dbl_progress, &dbl_lock);
  if (piece->work)
    be_late();
  if (piece->work && dbl_state() == DBL_OK && !dbl_lost[context->device]) {
    pthread_mutex_unlock(&dbl_lock);
    int failure = piece->work(piece->argument);
    pthread_mutex_lock(&dbl_lock);
    if (failure)
      dbl_lost[context->device] = failure;
  }
  if (piece->timer) {
    clock_gettime(CLOCK_MONOTONIC, &piece->timer->time);
    piece->timer->stamp = NULL;
  }
  STAILQ_REMOVE_HEAD(&stream->pieces, link);
  let_go(piece->after.stream);
  free(piece->argument);
  free(piece);
  stream->done++;
  context->pending--;
  pending_everywhere--;
  pthread_cond_broadcast(&dbl_progress);
}

static void *serve(void *argument) {
  dbl_stream_t *stream = argument;
  dbl_act_as_device(true);
  pthread_mutex_lock(&dbl_lock);
  /* NOLINTBEGIN(clang-analyzer-unix.Malloc): this thread holds a reference of its own. */
  while (!stream->destroyed || !STAILQ_EMPTY(&stream->pieces)) {
    if (STAILQ_EMPTY(&stream->pieces))
      pthread_cond_wait(&stream->wake, &dbl_lock);
    else
      run_piece(stream, STAILQ_FIRST(&stream->pieces));
  }
  /* NOLINTEND(clang-analyzer-unix.Malloc) */
  let_go(stream);
  pthread_mutex_unlock(&dbl_lock);
  return NULL;
}

static piece_t *queue(dbl_stream_t *stream, piece_t contents) {
  piece_t *piece = dbl_new(sizeof *piece);
  *piece = contents;
  STAILQ_INSERT_TAIL(&stream->pieces, piece, link);
  stream->queued++;
  stream->object.context->pending++;
  pending_everywhere++;
  if (!stream->has_thread) {
    stream->has_thread = true;
    stream->references++;
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, stream) != 0 || pthread_detach(thread) != 0)
      dbl_needed(NULL);
  }
  pthread_cond_signal(&stream->wake);
  return piece;
}

void dbl_stream_queue(dbl_stream_t *stream, dbl_work_t work, void *argument) {
  if (stream->kept)
    dbl_nodes_add(stream->kept, work, argument);
  else
    queue(stream, (piece_t){.work = work, .argument = argument});
}

/* ---- Waiting ---- */

static int tell_host(int result) {
  if (result != DBL_NOT_READY && pending_everywhere == 0)
    dbl_hide_managed(false);
  return result;
}

static int query(const dbl_context_t *context, mark_t mark) {
  DBL_TRY(dbl_state());
  int lost = dbl_lost[context->device];
  return tell_host(lost || reached(mark) ? lost : DBL_NOT_READY);
}

static int wait_for(const dbl_context_t *context, mark_t mark) {
  hold(mark);
  int result;
  while ((result = query(context, mark)) == DBL_NOT_READY)
    dbl_wait_for_progress();
  let_go(mark.stream);
  return result;
}

int dbl_synchronize(dbl_context_t *context) {
  if (context->captures > 0)
    return dbl_violation(DBL_CAPTURE_UNSUPPORTED, "one of the device's streams is being captured");
  return tell_host(dbl_context_wait(context));
}

/* ---- Streams ---- */

static void destroy_stream(dbl_object_t *object) {
  dbl_stream_t *stream = (dbl_stream_t *)object;
  object->context->captures -= stream->kept != NULL;
  dbl_nodes_release(stream->kept);
  stream->destroyed = true;
  pthread_cond_signal(&stream->wake);
  let_go(stream);
}

static const dbl_class_t stream_class = {"stream", destroy_stream};

dbl_stream_t *dbl_stream_create(dbl_context_t *context) {
  dbl_stream_t *stream = dbl_object_new(&stream_class, context, sizeof *stream);
  STAILQ_INIT(&stream->pieces);
  pthread_cond_init(&stream->wake, NULL);
  stream->references = 1;
  return stream;
}

int dbl_stream_destroy(dbl_stream_t *stream) {
  return dbl_object_destroy(&stream_class, stream);
}

int dbl_stream_context(dbl_stream_t *stream, dbl_context_t **context) {
  DBL_TRY(dbl_object_check(&stream_class, stream));
  *context = stream->object.context;
  return DBL_OK;
}

static int check_not_captured(const dbl_stream_t *stream) {
  DBL_TRY(dbl_object_check(&stream_class, stream));
  return stream->kept ? dbl_violation(DBL_CAPTURE_UNSUPPORTED, "the stream is being captured")
                      : DBL_OK;
}

int dbl_capture_begin(dbl_stream_t *stream) {
  DBL_TRY(check_not_captured(stream));
  stream->kept = dbl_nodes_new();
  stream->object.context->captures++;
  return DBL_OK;
}

int dbl_capture_end(dbl_stream_t *stream, dbl_nodes_t **nodes) {
  *nodes = stream->kept;
  if (!stream->kept)
    return dbl_violation(DBL_ILLEGAL_STATE, "the stream is not being captured");
  stream->kept = NULL;
  stream->object.context->captures--;
  return DBL_OK;
}

bool dbl_is_captured(const dbl_stream_t *stream) {
  return stream->kept != NULL;
}

int dbl_stream_query(dbl_stream_t *stream) {
  DBL_TRY(check_not_captured(stream));
  return query(stream->object.context, end_of(stream));
}

int dbl_stream_wait(dbl_stream_t *stream) {
  DBL_TRY(check_not_captured(stream));
  return wait_for(stream->object.context, end_of(stream));
}

/* ---- Events ---- */

static void forget_recording(dbl_event_t *event) {
  if (event->stamp)
    event->stamp->timer = NULL;
  let_go(event->mark.stream);
}

static void destroy_event(dbl_object_t *object) {
  forget_recording((dbl_event_t *)object);
  free(object);
}

static const dbl_class_t event_class = {"event", destroy_event};

dbl_event_t *dbl_event_create(dbl_context_t *context, bool is_timer) {
  dbl_event_t *event = dbl_object_new(&event_class, context, sizeof *event);
  event->is_timer = is_timer;
  return event;
}

int dbl_event_destroy(dbl_event_t *event) {
  return dbl_object_destroy(&event_class, event);
}

static int check_both(const dbl_stream_t *stream, const dbl_event_t *event) {
  DBL_TRY(check_not_captured(stream));
  return dbl_object_check(&event_class, event);
}

int dbl_event_record(dbl_event_t *event, dbl_stream_t *stream) {
  DBL_TRY(check_both(stream, event));
  if (event->object.context != stream->object.context)
    return dbl_violation(DBL_INVALID_HANDLE, "the event and the stream are of different contexts");
  forget_recording(event);
  if (event->is_timer)
    event->stamp = queue(stream, (piece_t){.timer = event});
  event->mark = hold(end_of(stream));
  return DBL_OK;
}

int dbl_event_query(dbl_event_t *event) {
  DBL_TRY(dbl_object_check(&event_class, event));
  return query(event->object.context, event->mark);
}

int dbl_event_wait(dbl_event_t *event) {
  DBL_TRY(dbl_object_check(&event_class, event));
  return wait_for(event->object.context, event->mark);
}

int dbl_event_check_stream(const dbl_event_t *event) {
  DBL_TRY(dbl_object_check(&event_class, event));
  if (event->mark.stream && event->mark.stream->destroyed)
    return dbl_violation(DBL_INVALID_HANDLE, "this reads the event's stream, which is destroyed");
  return DBL_OK;
}

static int check_has_time(const dbl_event_t *event) {
  DBL_TRY(dbl_object_check(&event_class, event));
  if (!event->is_timer)
    return dbl_violation(DBL_INVALID_HANDLE, "the event was made without timing");
  if (!event->mark.stream)
    return dbl_violation(DBL_INVALID_HANDLE, "the event was never recorded");
  DBL_TRY(dbl_lost[event->object.context->device]);
  return event->stamp ? dbl_violation(DBL_NOT_READY, "the event is not done") : DBL_OK;
}

int dbl_event_elapsed(dbl_event_t *from, dbl_event_t *to, float *milliseconds) {
  DBL_TRY(check_has_time(from));
  DBL_TRY(check_has_time(to));
  if (from->object.context != to->object.context)
    return dbl_violation(DBL_INVALID_HANDLE, "the events are of different contexts");
  *milliseconds = (float)((double)(to->time.tv_sec - from->time.tv_sec) * 1e3 +
                          (double)(to->time.tv_nsec - from->time.tv_nsec) / 1e6);
  return DBL_OK;
}

int dbl_stream_follow(dbl_stream_t *stream, dbl_event_t *event) {
  DBL_TRY(check_both(stream, event));
  queue(stream, (piece_t){.after = hold(event->mark)});
  return DBL_OK;
}
