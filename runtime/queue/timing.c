#include "runtime/queue/timing.h"

#include <stdlib.h>
#include <unistd.h>

#include "runtime/diag/profile.h"
#include "runtime/diag/trace.h"
#include "runtime/queue/record.h"

/* A task's waits show which timings have ended. If it never waits, the stream is polled once its
 * backlog is this long, which keeps that near the depth of the device's own queue. */
enum { LONGEST_UNASKED_BACKLOG = 256, NAP_US = 100 };

struct timing {
  timing_t *next;
  work_t work;
  task_t *task; /* these three count until it is closed */
  task_queue_t *queue;
  size_t first_command;
  int device;
  gpu_event_t *start, *end; /* kept from one use to the next */
  ticket_t first, last;
  uint64_t opened_ns;
  bool has_timers, began_idle;
};

/* A stream's closed timings, in the order of their ends. */
typedef struct backlog {
  struct backlog *next;
  stream_t *stream;
  timing_t *oldest, *newest;
  size_t count;
  track_t track;
  int device; /* these three are of the timing that was reported last */
  ticket_t last;
  uint64_t ended_ns;
} backlog_t;

bool chg_timing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static backlog_t *backlogs;
static timing_t *spare[1 + GPU_MAX_DEVICES]; /* the host's come first */
/* For each device, a timer whose time on the host's clock is known. */
static struct {
  gpu_event_t *timer;
  uint64_t ns;
} anchors[GPU_MAX_DEVICES];

static timing_t **spares_of(int device) {
  return &spare[device - ON_HOST];
}

static timing_t *take(int device) {
  pthread_mutex_lock(&lock);
  timing_t *timing = *spares_of(device);
  if (timing)
    *spares_of(device) = timing->next;
  pthread_mutex_unlock(&lock);
  return timing ? timing : calloc(1, sizeof *timing);
}

static void give_back(timing_t *timing) {
  timing->next = *spares_of(timing->device);
  *spares_of(timing->device) = timing;
}

/* ---- Reading the timers, with the lock held ---- */

static bool elapsed(gpu_event_t *from, gpu_event_t *to, int64_t *ns) {
  return chg_runtime.backend->timer_elapsed(from, to, ns) == CHPL_GPU_OK;
}

/* The two clocks drift apart, but a timing on an idle stream ties them together again. */
static uint64_t start_on_host_clock(const timing_t *timing) {
  int64_t after_anchor;
  if (timing->began_idle || !anchors[timing->device].timer ||
      !elapsed(anchors[timing->device].timer, timing->start, &after_anchor))
    return timing->opened_ns;
  return (uint64_t)MAX((int64_t)timing->opened_ns,
                       (int64_t)anchors[timing->device].ns + after_anchor);
}

static bool measure(backlog_t *backlog, timing_t *timing, interval_t *interval) {
  int64_t length;
  if (!timing->has_timers || chg_device_at(timing->device)->lost ||
      !elapsed(timing->start, timing->end, &length))
    return false;
  uint64_t start = start_on_host_clock(timing), ns = (uint64_t)MAX(length, 0);
  /* The timings of tasks that share a stream overlap, and the first to end gets the shared time. */
  if (timing->first < backlog->last && start < backlog->ended_ns)
    ns -= MIN(ns, backlog->ended_ns - start);
  *interval = (interval_t){MAX(start, backlog->ended_ns), ns};
  backlog->last = timing->last;
  backlog->ended_ns = anchors[timing->device].ns = interval->start_ns + ns;
  gpu_event_t *old_anchor = anchors[timing->device].timer;
  anchors[timing->device].timer = timing->end;
  timing->end = old_anchor;
  return true;
}

static void report_oldest(backlog_t *backlog, bool has_ended) {
  timing_t *timing = backlog->oldest;
  backlog->oldest = timing->next;
  backlog->count--;
  if (backlog->device != timing->device) /* the stream was destroyed, and made again elsewhere */
    backlog->track = 0;
  backlog->device = timing->device;
  interval_t interval;
  bool is_timed = has_ended && measure(backlog, timing, &interval);
  chg_profile_add(&timing->work, timing->device, is_timed ? &interval.ns : NULL);
  if (is_timed && chg_tracing)
    chg_trace_work(&backlog->track, timing->device, &timing->work, interval);
  give_back(timing);
}

static sync_point_t end_of(const backlog_t *backlog, const timing_t *timing) {
  return (sync_point_t){backlog->stream, timing->last};
}

static void report_ended(backlog_t *backlog) {
  while (backlog->oldest &&
         (!backlog->oldest->has_timers || chg_known_done(end_of(backlog, backlog->oldest))))
    report_oldest(backlog, true);
}

/* Asks the timing's timer, since the stream may be busy with later work, or be an adopted one that
 * its owner has destroyed. The stream's lock keeps us from destroying it meanwhile. */
static void ask_about(backlog_t *backlog, const timing_t *timing) {
  device_t *device = chg_device_at(timing->device);
  if (timing->has_timers && !device->lost && pthread_mutex_trylock(&backlog->stream->lock) == 0) {
    bool done = false;
    if (!chg_known_done(end_of(backlog, timing)) &&
        chg_device_result(device, chg_runtime.backend->event_query(timing->end, &done)) ==
            CHPL_GPU_OK &&
        done)
      chg_stream_advance(backlog->stream, timing->last);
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

void chg_timing_settle(bool is_thorough) {
  pthread_mutex_lock(&lock);
  for (backlog_t *backlog = backlogs; backlog; backlog = backlog->next) {
    report_ended(backlog);
    if (backlog->oldest && !chg_device_at(backlog->oldest->device)->info.polling_starts_work)
      ask_about_all(backlog, is_thorough);
  }
  pthread_mutex_unlock(&lock);
}

static bool earlier_work_runs(uint64_t than_ns) {
  bool runs = false;
  for (backlog_t *backlog = backlogs; backlog; backlog = backlog->next) {
    ask_about_all(backlog, true);
    const timing_t *timing = backlog->oldest;
    runs |= timing && timing->opened_ns < than_ns && !chg_device_at(timing->device)->lost;
  }
  return runs;
}

void chg_timing_settle_all(uint64_t timeout_ns) {
  uint64_t began_ns = chg_now_ns();
  pthread_mutex_lock(&lock);
  while (earlier_work_runs(began_ns) && chg_now_ns() - began_ns < timeout_ns) {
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

static status_t record_timer(int device, gpu_stream_t *gpu, gpu_event_t **timer) {
  if (!*timer)
    TRY(chg_runtime.backend->timer_create(device, timer));
  return chg_runtime.backend->submit(gpu, RECORD_COMMAND(*timer));
}

/* If this fails, the first timing that is read takes its place. */
void chg_timing_start_clock(device_t *device) {
  gpu_event_t *timer = NULL;
  status_t status = record_timer(device->index, device->setup_stream, &timer);
  uint64_t now_ns = chg_now_ns();
  if (status != CHPL_GPU_OK ||
      chg_runtime.backend->stream_wait(device->setup_stream) != CHPL_GPU_OK) {
    chg_drop_event(&timer);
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
    (void)chg_runtime.backend->stream_query(stream->gpu, &idle);
  return idle;
}

static void start_timing(timing_t *timing) {
  task_queue_t *queue = timing->queue;
  timing->first = queue->last = chg_stream_begin(queue->stream);
  timing->began_idle = is_idle(queue->stream);
  timing->opened_ns = chg_now_ns();
  timing->has_timers =
      chg_stream_end(queue->stream, record_timer(timing->device, queue->stream->gpu,
                                                 &timing->start)) == CHPL_GPU_OK;
}

timing_t *chg_timing_open(task_t *task, task_queue_t *queue, const work_t *work) {
  int device = queue ? queue->device->index : ON_HOST;
  timing_t *timing = queue && queue->is_being_timed ? NULL : take(device);
  if (!timing)
    return NULL;
  *timing = (timing_t){.work = *work,
                       .task = task,
                       .queue = queue,
                       .device = device,
                       .start = timing->start,
                       .end = timing->end};
  if (queue)
    queue->is_being_timed = true;
  if (!queue)
    timing->opened_ns = chg_now_ns();
  else if (queue->recording)
    timing->first_command = queue->recording->commands.count;
  else
    start_timing(timing);
  return timing;
}

/* Call with the stream's lock, which keeps the backlog in the order of the tickets. */
static backlog_t *join_backlog(timing_t *timing, stream_t *stream) {
  pthread_mutex_lock(&lock);
  if (!stream->backlog && (stream->backlog = malloc(sizeof *stream->backlog))) {
    *stream->backlog = (backlog_t){.next = backlogs, .stream = stream};
    backlogs = stream->backlog;
  }
  backlog_t *backlog = stream->backlog;
  if (backlog) {
    *(backlog->oldest ? &backlog->newest->next : &backlog->oldest) = timing;
    backlog->newest = timing;
    backlog->count++;
  } else {
    chg_profile_add(&timing->work, timing->device, NULL);
    give_back(timing);
  }
  pthread_mutex_unlock(&lock);
  return backlog;
}

/* Earlier timings are read now, while the device is busy with this one. */
static void stop_timing(timing_t *timing, interval_t on_host) {
  task_queue_t *queue = timing->queue;
  task_t *task = timing->task;
  work_t work = timing->work; /* the timing is anybody's once it is in the backlog */
  queue->last = chg_stream_begin(queue->stream);
  status_t status = record_timer(timing->device, queue->stream->gpu, &timing->end);
  timing->has_timers &= status == CHPL_GPU_OK;
  timing->last = queue->last;
  backlog_t *backlog = join_backlog(timing, queue->stream);
  chg_stream_end(queue->stream, status);
  if (chg_tracing)
    chg_trace_call(task, &work, on_host);
  if (!backlog)
    return;
  pthread_mutex_lock(&lock);
  report_ended(backlog);
  if (backlog->count > LONGEST_UNASKED_BACKLOG && !queue->device->lost) {
    (void)chg_poll(end_of(backlog, backlog->oldest), &(bool){false});
    report_ended(backlog);
  }
  pthread_mutex_unlock(&lock);
}

void chg_timing_end(timing_t *timing, status_t status) {
  task_queue_t *queue = timing->queue;
  interval_t on_host = {timing->opened_ns, chg_now_ns() - timing->opened_ns};
  if (queue)
    queue->is_being_timed = false;
  if (status == CHPL_GPU_OK && queue && !queue->recording) {
    stop_timing(timing, on_host);
    return;
  }
  if (status == CHPL_GPU_OK && queue && queue->recording->commands.count > timing->first_command) {
    chg_record_note(queue->recording, &timing->work, timing->first_command);
  } else if (status == CHPL_GPU_OK && !queue) {
    chg_profile_add(&timing->work, ON_HOST, &on_host.ns);
    if (chg_tracing)
      chg_trace_work(&timing->task->track, ON_HOST, &timing->work, on_host);
  }
  pthread_mutex_lock(&lock);
  give_back(timing);
  pthread_mutex_unlock(&lock);
}

void chg_timing_release_all(void) {
  pthread_mutex_lock(&lock);
  for (backlog_t *backlog; (backlog = backlogs); free(backlog)) {
    backlogs = backlog->next;
    backlog->stream->backlog = NULL;
  }
  for (size_t i = 0; i < COUNT_OF(spare); i++) {
    for (timing_t *timing; (timing = spare[i]); free(timing)) {
      spare[i] = timing->next;
      chg_drop_event(&timing->start);
      chg_drop_event(&timing->end);
    }
  }
  for (size_t i = 0; i < COUNT_OF(anchors); i++)
    chg_drop_event(&anchors[i].timer);
  pthread_mutex_unlock(&lock);
}
