#include "runtime/diag/spans.h"

#include <stdlib.h>
#include <unistd.h>

#include "runtime/check/check.h"
#include "runtime/diag/profile.h"
#include "runtime/diag/trace.h"
#include "runtime/record/recording.h"

/* A task that waits shows what is done. For one that does not, the device is asked from here on,
 * so the backlog stays near the depth of the device's own queue. */
enum { LONGEST_UNASKED_BACKLOG = 256, NAP_US = 100 };

struct span {
  span_t *next;
  work_t work;
  task_t *task; /* these three count until it is closed */
  lane_t *lane;
  size_t first_step;
  int device;
  gpu_event_t *start, *end; /* kept from one use to the next */
  ticket_t first, last;
  uint64_t opened_ns;
  bool has_timers, began_idle;
};

/* A stream's closed spans, in the order of their ends. */
typedef struct backlog {
  struct backlog *next;
  stream_t *stream;
  span_t *oldest, *newest;
  size_t count;
  track_t track;
  int device; /* these three are of the span that was reported last */
  ticket_t last;
  uint64_t ended_ns;
} backlog_t;

bool chg_timing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static backlog_t *backlogs;
static span_t *spare[1 + GPU_MAX_DEVICES]; /* the host's come first */
/* For each device, a timer whose time on the host's clock is known. */
static struct {
  gpu_event_t *timer;
  uint64_t ns;
} anchors[GPU_MAX_DEVICES];

static span_t **spares_of(int device) {
  return &spare[device - ON_HOST];
}

static span_t *take(int device) {
  pthread_mutex_lock(&lock);
  span_t *span = *spares_of(device);
  if (span)
    *spares_of(device) = span->next;
  pthread_mutex_unlock(&lock);
  return span ? span : calloc(1, sizeof *span);
}

static void give_back(span_t *span) {
  span->next = *spares_of(span->device);
  *spares_of(span->device) = span;
}

/* ---- Reading the timers, with the lock held ---- */

static bool elapsed(gpu_event_t *from, gpu_event_t *to, int64_t *ns) {
  return chg_runtime.backend->timer_elapsed(from, to, ns) == CHPL_GPU_OK;
}

/* The two clocks drift apart, but a span on an idle stream ties them together again. */
static uint64_t start_on_host_clock(const span_t *span) {
  int64_t after_anchor;
  if (span->began_idle || !anchors[span->device].timer ||
      !elapsed(anchors[span->device].timer, span->start, &after_anchor))
    return span->opened_ns;
  return (uint64_t)MAX((int64_t)span->opened_ns, (int64_t)anchors[span->device].ns + after_anchor);
}

static bool measure(backlog_t *backlog, span_t *span, interval_t *interval) {
  int64_t length;
  if (!span->has_timers || chg_device_at(span->device)->lost ||
      !elapsed(span->start, span->end, &length))
    return false;
  uint64_t start = start_on_host_clock(span), ns = (uint64_t)MAX(length, 0);
  /* Spans of tasks that share a stream overlap, and the first to end has that time. */
  if (span->first < backlog->last && start < backlog->ended_ns)
    ns -= MIN(ns, backlog->ended_ns - start);
  *interval = (interval_t){MAX(start, backlog->ended_ns), ns};
  backlog->last = span->last;
  backlog->ended_ns = anchors[span->device].ns = interval->start_ns + ns;
  gpu_event_t *old_anchor = anchors[span->device].timer;
  anchors[span->device].timer = span->end;
  span->end = old_anchor;
  return true;
}

static void report_oldest(backlog_t *backlog, bool has_ended) {
  span_t *span = backlog->oldest;
  backlog->oldest = span->next;
  backlog->count--;
  if (backlog->device != span->device) /* the stream was destroyed, and made again elsewhere */
    backlog->track = 0;
  backlog->device = span->device;
  interval_t interval;
  bool is_timed = has_ended && measure(backlog, span, &interval);
  chg_profile_add(&span->work, span->device, is_timed ? &interval.ns : NULL);
  if (is_timed && chg_tracing)
    chg_trace_work(&backlog->track, span->device, &span->work, interval);
  give_back(span);
}

static moment_t end_of(const backlog_t *backlog, const span_t *span) {
  return (moment_t){backlog->stream, span->last};
}

static void report_ended(backlog_t *backlog) {
  while (backlog->oldest &&
         (!backlog->oldest->has_timers || chg_known_done(end_of(backlog, backlog->oldest))))
    report_oldest(backlog, true);
}

/* Asks the span's timer, since the stream may be busy with later work, or be an adopted one that
 * its owner has destroyed. The stream's lock keeps us from destroying it meanwhile. */
static void ask_about(backlog_t *backlog, const span_t *span) {
  device_t *device = chg_device_at(span->device);
  if (span->has_timers && !device->lost && pthread_mutex_trylock(&backlog->stream->lock) == 0) {
    bool done = false;
    if (!chg_known_done(end_of(backlog, span)) &&
        chg_device_result(device, chg_runtime.backend->event_query(span->end, &done)) ==
            CHPL_GPU_OK &&
        done)
      chg_stream_advance(backlog->stream, span->last);
    pthread_mutex_unlock(&backlog->stream->lock);
  }
  report_ended(backlog);
}

static void ask_about_all(backlog_t *backlog, bool one_by_one) {
  if (backlog->oldest)
    ask_about(backlog, backlog->newest);
  for (size_t count = 0; one_by_one && backlog->oldest && count != backlog->count;) {
    count = backlog->count;
    ask_about(backlog, backlog->oldest);
  }
}

void chg_spans_settle(bool is_thorough) {
  /* A question would start the work that checked mode holds back. */
  bool may_ask = !chg_checking || !chg_runtime.backend->runs_on_host;
  pthread_mutex_lock(&lock);
  for (backlog_t *backlog = backlogs; backlog; backlog = backlog->next) {
    report_ended(backlog);
    if (may_ask)
      ask_about_all(backlog, is_thorough);
  }
  pthread_mutex_unlock(&lock);
}

static bool earlier_work_runs(uint64_t than_ns) {
  bool runs = false;
  for (backlog_t *backlog = backlogs; backlog; backlog = backlog->next) {
    ask_about_all(backlog, true);
    const span_t *span = backlog->oldest;
    runs |= span && span->opened_ns < than_ns && !chg_device_at(span->device)->lost;
  }
  return runs;
}

void chg_spans_settle_all(uint64_t patience_ns) {
  uint64_t began_ns = chg_now_ns();
  pthread_mutex_lock(&lock);
  while (earlier_work_runs(began_ns) && chg_now_ns() - began_ns < patience_ns) {
    pthread_mutex_unlock(&lock); /* a task may be waiting for it, with its stream's lock held */
    usleep(NAP_US);
    pthread_mutex_lock(&lock);
  }
  for (backlog_t *backlog = backlogs; backlog; backlog = backlog->next)
    while (backlog->oldest)
      report_oldest(backlog, false);
  pthread_mutex_unlock(&lock);
}

/* ---- Opening and closing ---- */

static status_t record_timer(int device, gpu_stream_t *queue, gpu_event_t **timer) {
  if (!*timer)
    TRY(chg_runtime.backend->timer_create(device, timer));
  return chg_runtime.backend->event_record(*timer, queue);
}

static void destroy_timer(gpu_event_t *timer) {
  if (timer)
    chg_runtime.backend->event_destroy(timer);
}

/* If this fails, the first span that is read takes its place. */
void chg_spans_start_clock(device_t *device) {
  gpu_event_t *timer = NULL;
  status_t status = record_timer(device->index, device->setup_stream, &timer);
  uint64_t now_ns = chg_now_ns();
  if (status != CHPL_GPU_OK ||
      chg_runtime.backend->stream_wait(device->setup_stream) != CHPL_GPU_OK) {
    destroy_timer(timer);
    return;
  }
  pthread_mutex_lock(&lock);
  anchors[device->index].timer = timer;
  anchors[device->index].ns = now_ns;
  pthread_mutex_unlock(&lock);
}

static bool is_idle(stream_t *stream) {
  bool idle = stream->completed == stream->submitted;
  if (idle && stream->is_exposed && chg_tracing)
    (void)chg_runtime.backend->stream_query(stream->queue, &idle);
  return idle;
}

static void start_timing(span_t *span) {
  lane_t *lane = span->lane;
  gpu_stream_t *queue = chg_lane_begin(lane);
  span->first = lane->last;
  span->began_idle = is_idle(lane->stream);
  span->opened_ns = chg_now_ns();
  span->has_timers =
      chg_lane_end(lane, record_timer(span->device, queue, &span->start)) == CHPL_GPU_OK;
}

span_t *chg_span_open(task_t *task, lane_t *lane, const work_t *work) {
  int device = lane ? lane->device->index : ON_HOST;
  span_t *span = lane && lane->is_in_span ? NULL : take(device);
  if (!span)
    return NULL;
  *span = (span_t){.work = *work,
                   .task = task,
                   .lane = lane,
                   .device = device,
                   .start = span->start,
                   .end = span->end};
  if (lane)
    lane->is_in_span = true;
  if (!lane)
    span->opened_ns = chg_now_ns();
  else if (lane->recording)
    span->first_step = lane->recording->steps.count;
  else
    start_timing(span);
  return span;
}

static backlog_t *backlog_of(stream_t *stream) {
  if (!stream->backlog && (stream->backlog = malloc(sizeof *stream->backlog))) {
    *stream->backlog = (backlog_t){.next = backlogs, .stream = stream};
    backlogs = stream->backlog;
  }
  return stream->backlog;
}

/* Under the stream's lock, which keeps the backlog in the order of the tickets. */
static backlog_t *join_backlog(span_t *span, stream_t *stream) {
  pthread_mutex_lock(&lock);
  backlog_t *backlog = backlog_of(stream);
  if (backlog) {
    *(backlog->oldest ? &backlog->newest->next : &backlog->oldest) = span;
    backlog->newest = span;
    backlog->count++;
  } else {
    chg_profile_add(&span->work, span->device, NULL);
    give_back(span);
  }
  pthread_mutex_unlock(&lock);
  return backlog;
}

/* Earlier spans are read now, while the device is busy with this one. */
static void stop_timing(span_t *span, interval_t on_host) {
  lane_t *lane = span->lane;
  task_t *task = span->task;
  work_t work = span->work; /* the span is anybody's once it is in the backlog */
  status_t status = record_timer(span->device, chg_lane_begin(lane), &span->end);
  span->has_timers &= status == CHPL_GPU_OK;
  span->last = lane->last;
  backlog_t *backlog = join_backlog(span, lane->stream);
  chg_lane_end(lane, status);
  if (chg_tracing)
    chg_trace_call(task, &work, on_host);
  if (!backlog)
    return;
  pthread_mutex_lock(&lock);
  report_ended(backlog);
  if (backlog->count > LONGEST_UNASKED_BACKLOG && !lane->device->lost) {
    (void)chg_poll(end_of(backlog, backlog->oldest), &(bool){false});
    report_ended(backlog);
  }
  pthread_mutex_unlock(&lock);
}

static void report_host_work(span_t *span, interval_t interval) {
  chg_profile_add(&span->work, ON_HOST, &interval.ns);
  if (chg_tracing)
    chg_trace_work(&span->task->track, ON_HOST, &span->work, interval);
}

void chg_span_end(span_t *span, status_t status) {
  lane_t *lane = span->lane;
  interval_t on_host = {span->opened_ns, chg_now_ns() - span->opened_ns};
  if (lane)
    lane->is_in_span = false;
  if (status == CHPL_GPU_OK && lane && !lane->recording) {
    stop_timing(span, on_host);
    return;
  }
  if (status == CHPL_GPU_OK && lane)
    chg_record_work(lane->recording, span->first_step, &span->work);
  else if (status == CHPL_GPU_OK)
    report_host_work(span, on_host);
  pthread_mutex_lock(&lock);
  give_back(span);
  pthread_mutex_unlock(&lock);
}

void chg_spans_release_all(void) {
  pthread_mutex_lock(&lock);
  for (backlog_t *backlog; (backlog = backlogs); free(backlog)) {
    backlogs = backlog->next;
    backlog->stream->backlog = NULL;
  }
  for (size_t i = 0; i < COUNT_OF(spare); i++) {
    for (span_t *span; (span = spare[i]); free(span)) {
      spare[i] = span->next;
      destroy_timer(span->start);
      destroy_timer(span->end);
    }
  }
  for (size_t i = 0; i < COUNT_OF(anchors); i++) {
    destroy_timer(anchors[i].timer);
    anchors[i].timer = NULL;
  }
  pthread_mutex_unlock(&lock);
}
