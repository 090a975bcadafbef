#include "runtime/queue/queue.h"

#include <stdlib.h>

#include "runtime/base/backoff.h"
#include "runtime/device/batch.h"
#include "runtime/device/graphs.h"
#include "runtime/guard/check.h"
#include "runtime/memory/block.h"
#include "runtime/queue/reports.h"
#include "runtime/queue/timing.h"

enum {
  SMALLEST_BUFFER = 4096,
  LARGEST_KEPT_BUFFER = 1 << 20,
  /* A kernel that faults or halts may never signal, so the driver is asked too, this often. */
  DRIVER_POLL_NS = 25000,
  LOOKS_PER_PAUSE = 2048, /* a pause reads the clock, and a signal would have to wait for that */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static task_queue_t *unused[GPU_MAX_DEVICES];
_Atomic(task_queue_t *) chg_queues;

static task_queue_t *take_queue(device_t *device) {
  pthread_mutex_lock(&lock);
  task_queue_t *queue = unused[device->index];
  if (queue) {
    unused[device->index] = queue->next;
  } else if ((queue = calloc(1, sizeof *queue))) {
    queue->device = device;
    queue->next_made = chg_queues;
    chg_queues = queue;
  }
  pthread_mutex_unlock(&lock);
  return queue;
}

status_t chg_queue_open(task_t *task, device_t *device, queue_role_t role, task_queue_t **opened) {
  stream_t *stream = task->chosen;
  if (role == QUEUE_EXPLICIT)
    chg_stream_hold(stream);
  else
    TRY(role == QUEUE_OWN ? chg_stream_take_for_task(device, &stream)
                          : chg_stream_take_common(device, &stream));
  task_queue_t *queue = take_queue(device);
  if (!queue) {
    chg_stream_drop(stream);
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for a task's stream");
  }
  queue->stream = stream;
  queue->role = role;
  queue->is_observed = chg_checking || chg_timing;
  queue->reports.source = role == QUEUE_EXPLICIT ? stream->handle.value : chg_new_id();
  queue->reports.task_id = task->id = task->id ? task->id : chg_new_id();
  /* Tickets from the queue's last stream mean nothing on this one. */
  queue->last = queue->signalled = queue->reports.launched = queue->reports.left_after = 0;
  queue->reports.last_replay = 0;
  for (size_t i = 0; i < RING_PARTS; i++)
    queue->ring.parts[i].ticket = 0;
  if (queue->reports.mailbox)
    queue->reports.mailbox->signal = 0;
  pthread_mutex_lock(&lock);
  LIST_INSERT_HEAD(&stream->queues, queue, on_stream);
  pthread_mutex_unlock(&lock);
  *opened = queue;
  return CHPL_GPU_OK;
}

void chg_queues_visit_unread(stream_t *stream, void (*visit)(task_queue_t *queue, void *context),
                             void *context) {
  pthread_mutex_lock(&lock);
  for (task_queue_t *queue = LIST_FIRST(&stream->queues); queue;
       queue = LIST_NEXT(queue, on_stream))
    if (queue->reports.is_unread)
      visit(queue, context);
  pthread_mutex_unlock(&lock);
}

static void release_buffer(buffer_t *buffer) {
  chg_internal_free(buffer->bytes);
  *buffer = (buffer_t){0};
}

void chg_queue_close(task_queue_t *queue) {
  /* A queue that still holds a halt must not go to another task, so it is left for the exit. */
  if (chg_reports_read(queue) != CHPL_GPU_OK)
    return;
  queue->reports.is_unread = false;
  if (queue->reports.resets & RESET_HALT)
    chg_reports_note_reset(queue);
  if (queue->offloaded.size > LARGEST_KEPT_BUFFER)
    release_buffer(&queue->offloaded);
  if (queue->look_back.size > LARGEST_KEPT_BUFFER)
    release_buffer(&queue->look_back);
  stream_t *stream = queue->stream;
  pthread_mutex_lock(&lock);
  LIST_REMOVE(queue, on_stream);
  queue->next = unused[queue->device->index];
  unused[queue->device->index] = queue;
  pthread_mutex_unlock(&lock);
  chg_stream_drop(stream);
}

/* Their buffers go with all other blocks. */
void chg_queues_release_all(void) {
  for (task_queue_t *queue; (queue = chg_queues); free(queue)) {
    chg_queues = queue->next_made;
    if (queue->stream)
      LIST_INIT(&queue->stream->queues);
    for (size_t i = 0; i < RING_PARTS; i++)
      chg_drop_event(&queue->ring.parts[i].left);
    unused[queue->device->index] = NULL;
  }
}

sync_point_t chg_queue_now(task_queue_t *queue) {
  stream_t *stream = queue->stream;
  /* A destroyed stream was waited for, and if it was adopted it may be gone. */
  if (stream->is_exposed && chg_handle_is_live(&stream->handle))
    queue->last = chg_stream_now(stream);
  return chg_queue_last(queue);
}

status_t chg_queue_follow(task_queue_t *queue, sync_point_t point) {
  if (point.stream == queue->stream || chg_known_done(point))
    return CHPL_GPU_OK;
  TRY(chg_stream_follow(queue->stream, point));
  queue->last = chg_stream_now(queue->stream);
  return CHPL_GPU_OK;
}

static inline status_t watch(task_queue_t *queue, bool (*has_ended)(void *context), void *context) {
  uint64_t next_poll_ns = DRIVER_POLL_NS;
  bool done = false;
  TRY(chg_batch_flush(queue->stream));
  for (backoff_t backoff = {0}; !done; chg_pause(&backoff)) {
    for (int look = 0; look < LOOKS_PER_PAUSE; look++) {
      if (has_ended(context)) {
        chg_stream_advance(queue->stream, queue->last);
        chg_graphs_note_wait(queue->stream);
        return CHPL_GPU_OK;
      }
    }
    if (backoff.waited_ns >= next_poll_ns) {
      next_poll_ns = backoff.waited_ns + DRIVER_POLL_NS;
      TRY(chg_poll(chg_queue_last(queue), &done));
    }
  }
  chg_graphs_note_wait(queue->stream);
  return CHPL_GPU_OK;
}

static bool has_signalled(void *context) {
  const task_queue_t *queue = context;
  return __atomic_load_n(&queue->reports.mailbox->signal, __ATOMIC_ACQUIRE) == queue->last;
}

status_t chg_queue_wait(task_queue_t *queue) {
  REQUIRE(!queue->recording, "cannot hand data to the host while recording");
  TRY(chg_device_require_alive(queue->device));
  if (queue->signalled && queue->signalled == queue->last) {
    queue->signalled = 0;
    return watch(queue, has_signalled, queue);
  }
  TRY(chg_stream_wait(queue->stream, chg_queue_now(queue).ticket));
  chg_graphs_note_wait(queue->stream);
  return CHPL_GPU_OK;
}

status_t chg_queue_wait_until(task_queue_t *queue, bool (*has_ended)(void *context),
                              void *context) {
  /* While work is timed the launch is not the last work, since a timer follows it. */
  return chg_timing ? chg_queue_wait(queue) : watch(queue, has_ended, context);
}

status_t chg_queue_reserve(task_queue_t *queue, buffer_t *buffer, gpu_memory_t memory,
                           size_t size) {
  if (size <= buffer->size)
    return CHPL_GPU_OK;
  size = MAX(size, MAX(2 * buffer->size, SMALLEST_BUFFER));
  if (buffer->bytes)
    TRY(chg_queue_wait(queue));
  release_buffer(buffer);
  TRY(chg_internal_alloc(queue->device, memory, size, &buffer->bytes));
  buffer->size = size;
  return CHPL_GPU_OK;
}
