#include "runtime/queue/staging.h"

#include <string.h>

#include "runtime/base/backoff.h"
#include "runtime/memory/block.h"

enum { STAGES_PER_DEVICE = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static stage_t stages[GPU_MAX_DEVICES][STAGES_PER_DEVICE];

static status_t move_on(task_queue_t *queue) {
  ring_t *ring = &queue->ring;
  TRY(chg_queue_record_event(queue, &ring->parts[ring->current].left));
  ring->parts[ring->current].ticket = queue->last;
  size_t next = (ring->current + 1) % RING_PARTS;
  if (!chg_known_done((sync_point_t){queue->stream, ring->parts[next].ticket}))
    TRY(chg_wait_for_event(queue->device, ring->parts[next].left));
  ring->current = next;
  ring->used = 0;
  return CHPL_GPU_OK;
}

status_t chg_ring_take(task_queue_t *queue, size_t size, char **bytes) {
  ring_t *ring = &queue->ring;
  if (chg_known_done(chg_queue_last(queue)))
    ring->used = 0;
  else if (ring->used + size > RING_PART_BYTES)
    TRY(move_on(queue));
  buffer_t *buffer = &ring->parts[ring->current].buffer;
  TRY(chg_queue_reserve(queue, buffer, GPU_MEMORY_PINNED, RING_PART_BYTES));
  *bytes = buffer->bytes + ring->used;
  ring->used += round_up(size, 16);
  return CHPL_GPU_OK;
}

static status_t poll_stage(stage_t *stage, bool *done) {
  sync_point_t point = stage->used_until;
  /* It may have last served another device, whose loss must not fail this one's copies. */
  *done = chg_known_done(point) || point.stream->device->lost;
  if (*done)
    return CHPL_GPU_OK;
  if (!stage->has_event)
    return chg_poll(point, done);
  TRY(chg_device_result(point.stream->device,
                        chg_runtime.backend->event_query(stage->event, done)));
  if (*done)
    chg_stream_advance(point.stream, point.ticket);
  return CHPL_GPU_OK;
}

/* Goes in order, so that a program gets no more buffers than its copies keep busy. */
static status_t find_free(const task_queue_t *queue, stage_t **found) {
  stage_t *first = stages[queue->device->index], *end = first + STAGES_PER_DEVICE;
  /* Polling takes as long as copying some kilobytes, so buffers known to be free come first. */
  for (stage_t *stage = first; stage < first + STAGES_PER_STREAM && !*found; stage++)
    if (!stage->taken && stage->bytes && chg_known_done(stage->used_until))
      *found = stage;
  size_t own = 0;
  for (stage_t *stage = first; stage < end && !*found && own < STAGES_PER_STREAM; stage++) {
    if (stage->taken)
      continue;
    bool done = false;
    TRY(poll_stage(stage, &done));
    if (done)
      *found = stage;
    own += stage->used_until.stream == queue->stream;
  }
  return CHPL_GPU_OK;
}

status_t chg_stage_take(task_queue_t *queue, bool only_if_free, stage_t **stage) {
  *stage = NULL;
  for (backoff_t backoff = {0};; chg_pause(&backoff)) {
    pthread_mutex_lock(&lock);
    status_t status = find_free(queue, stage);
    if (*stage)
      (*stage)->taken = true;
    pthread_mutex_unlock(&lock);
    if (*stage)
      break;
    if (status != CHPL_GPU_OK || only_if_free)
      return status;
  }
  if ((*stage)->bytes)
    return CHPL_GPU_OK;
  status_t status =
      chg_internal_alloc(queue->device, GPU_MEMORY_PINNED, STAGE_BYTES, &(*stage)->bytes);
  if (status != CHPL_GPU_OK) {
    chg_stage_give_back(*stage);
    *stage = NULL;
  }
  return status;
}

status_t chg_stage_mark(stage_t *stage, task_queue_t *queue, bool with_event) {
  status_t status = with_event ? chg_queue_record_event(queue, &stage->event) : CHPL_GPU_OK;
  stage->has_event = with_event && status == CHPL_GPU_OK;
  stage->used_until = chg_queue_last(queue);
  return status;
}

status_t chg_stage_wait(stage_t *stage) {
  sync_point_t point = stage->used_until;
  if (!stage->has_event)
    return chg_stream_wait(point.stream, point.ticket);
  TRY(chg_wait_for_event(point.stream->device, stage->event));
  chg_stream_advance(point.stream, point.ticket);
  return CHPL_GPU_OK;
}

void chg_stage_give_back(stage_t *stage) {
  pthread_mutex_lock(&lock);
  stage->taken = false;
  pthread_mutex_unlock(&lock);
}

/* The buffers go with all other blocks. */
void chg_staging_release_all(void) {
  for (int i = 0; i < chg_runtime.device_count; i++) {
    for (size_t k = 0; k < STAGES_PER_DEVICE; k++)
      chg_drop_event(&stages[i][k].event);
    memset(stages[i], 0, sizeof stages[i]);
  }
}
