/* Events. A recording is a ticket of some queue, so making one seldom queues anything. */
#include "gpu/cpu/stream.h"

#include "gpu/cpu/execution_hooks.h"

#include <stdlib.h>

typedef struct {
  queue_t *queue; /* retained; NULL if the event was never recorded */
  uint64_t ticket;
} recording_t;

struct gpu_event {
  pthread_mutex_t lock;
  recording_t recording;
  bool is_timer;
  stamp_t stamp;
};

typedef struct {
  queue_entry_t entry;
  recording_t recording;
} follow_t;

/* The caller releases its queue. */
static recording_t present_recording(gpu_event_t *event) {
  pthread_mutex_lock(&event->lock);
  recording_t recording = event->recording;
  chg_cpu_queue_retain(recording.queue);
  pthread_mutex_unlock(&event->lock);
  return recording;
}

static bool is_reached(recording_t recording) {
  return !recording.queue || chg_cpu_queue_poll(recording.queue, recording.ticket);
}

status_t chg_cpu_event_create(int device, gpu_event_t **event) {
  (void)device;
  gpu_event_t *made = calloc(1, sizeof *made);
  if (!made)
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no memory for an event");
  pthread_mutex_init(&made->lock, NULL);
  *event = made;
  return CHPL_GPU_OK;
}

status_t chg_cpu_timer_create(int device, gpu_event_t **event) {
  TRY(chg_cpu_event_create(device, event));
  (*event)->is_timer = true;
  return CHPL_GPU_OK;
}

static void cancel_stamp(gpu_event_t *event) {
  if (event->is_timer && event->recording.queue)
    chg_cpu_queue_cancel_stamp(event->recording.queue, &event->stamp);
}

void chg_cpu_event_destroy(gpu_event_t *event) {
  cancel_stamp(event);
  chg_cpu_queue_release(event->recording.queue);
  pthread_mutex_destroy(&event->lock);
  free(event);
}

static void run_nothing(queue_entry_t *entry, executor_t *executor) {
  (void)entry, (void)executor;
}

/* Holds a timer back with the work that follows it, which is then not charged for being held. */
static status_t queue_nothing(queue_t *queue) {
  void *room;
  TRY(chg_cpu_queue_reserve(queue, sizeof(queue_entry_t), NULL, &room));
  *(queue_entry_t *)room = (queue_entry_t){run_nothing};
  chg_cpu_queue_submit(queue, false);
  return CHPL_GPU_OK;
}

status_t chg_cpu_event_record(gpu_event_t *event, gpu_stream_t *stream) {
  if (event->is_timer && chg_cpu_execution_hooks)
    TRY(queue_nothing(stream->queue));
  pthread_mutex_lock(&event->lock);
  queue_t *previous = event->recording.queue;
  cancel_stamp(event);
  event->recording.queue = chg_cpu_queue_retain(stream->queue);
  event->recording.ticket = event->is_timer ? chg_cpu_queue_stamp(stream->queue, &event->stamp)
                                            : chg_cpu_queue_last_ticket(stream->queue);
  pthread_mutex_unlock(&event->lock);
  chg_cpu_queue_release(previous);
  return CHPL_GPU_OK;
}

status_t chg_cpu_event_query(gpu_event_t *event, bool *done) {
  recording_t recording = present_recording(event);
  *done = is_reached(recording);
  chg_cpu_queue_release(recording.queue);
  return CHPL_GPU_OK;
}

status_t chg_cpu_event_wait(gpu_event_t *event) {
  recording_t recording = present_recording(event);
  if (recording.queue)
    chg_cpu_queue_finish(recording.queue, recording.ticket);
  chg_cpu_queue_release(recording.queue);
  return CHPL_GPU_OK;
}

/* 0 for anything but a timer that is done. */
static uint64_t time_of(gpu_event_t *event) {
  pthread_mutex_lock(&event->lock);
  queue_t *queue = event->recording.queue;
  uint64_t time = event->is_timer && queue ? chg_cpu_queue_read_stamp(queue, &event->stamp) : 0;
  pthread_mutex_unlock(&event->lock);
  return time;
}

status_t chg_cpu_timer_elapsed(gpu_event_t *from, gpu_event_t *to, int64_t *ns) {
  uint64_t start = time_of(from), end = time_of(to);
  if (!start || !end)
    return chg_fail(CHPL_GPU_ERR_INVALID, "cannot read a timer that is not done");
  *ns = (int64_t)(end - start);
  return CHPL_GPU_OK;
}

static void run_follow(queue_entry_t *entry, executor_t *executor) {
  (void)executor;
  recording_t recording = ((follow_t *)entry)->recording;
  chg_cpu_queue_wait(recording.queue, recording.ticket);
  chg_cpu_queue_release(recording.queue);
}

status_t chg_cpu_stream_follow(gpu_stream_t *stream, gpu_event_t *event) {
  recording_t recording = present_recording(event);
  status_t status = CHPL_GPU_OK;
  if (recording.queue && recording.queue != stream->queue &&
      (chg_cpu_queue_is_held(recording.queue, recording.ticket) || !is_reached(recording))) {
    void *room;
    status = chg_cpu_queue_reserve(stream->queue, sizeof(follow_t), NULL, &room);
    if (status == CHPL_GPU_OK) {
      *(follow_t *)room = (follow_t){.entry = {run_follow}, .recording = recording};
      chg_cpu_queue_submit(stream->queue, false);
      return CHPL_GPU_OK;
    }
  }
  chg_cpu_queue_release(recording.queue);
  return status;
}
