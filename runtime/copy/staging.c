#include "runtime/copy/staging.h"

#include <string.h>

#include "runtime/core/wait.h"
#include "runtime/memory/block.h"

enum { STAGES_PER_DEVICE = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static stage_t stages[GPU_MAX_DEVICES][STAGES_PER_DEVICE];

static status_t record_after(lane_t *lane, gpu_event_t **event) {
  const gpu_backend_t *backend = chg_runtime.backend;
  if (!*event)
    TRY(chg_device_result(lane->device, backend->event_create(lane->device->index, event)));
  return chg_lane_end(lane, backend->event_record(*event, chg_lane_begin(lane)));
}

static status_t move_on(lane_t *lane) {
  ring_t *ring = &lane->ring;
  TRY(record_after(lane, &ring->parts[ring->current].left));
  ring->parts[ring->current].ticket = lane->last;
  size_t next = (ring->current + 1) % RING_PARTS;
  if (!chg_known_done((moment_t){lane->stream, ring->parts[next].ticket}))
    TRY(chg_wait_for_event(lane->device, ring->parts[next].left));
  ring->current = next;
  ring->used = 0;
  return CHPL_GPU_OK;
}

status_t chg_ring_take(lane_t *lane, size_t size, char **bytes) {
  ring_t *ring = &lane->ring;
  if (chg_known_done(chg_lane_moment(lane)))
    ring->used = 0;
  else if (ring->used + size > RING_PART_BYTES)
    TRY(move_on(lane));
  buffer_t *buffer = &ring->parts[ring->current].buffer;
  TRY(chg_lane_reserve(lane, buffer, GPU_MEMORY_PINNED, RING_PART_BYTES));
  *bytes = buffer->bytes + ring->used;
  ring->used += round_up(size, 16);
  return CHPL_GPU_OK;
}

static status_t poll_stage(stage_t *stage, bool *done) {
  moment_t moment = stage->used_until;
  /* It may have last served another device, whose loss must not fail this one's copies. */
  *done = chg_known_done(moment) || moment.stream->device->lost;
  if (*done)
    return CHPL_GPU_OK;
  if (!stage->has_event)
    return chg_poll(moment, done);
  TRY(chg_device_result(moment.stream->device,
                        chg_runtime.backend->event_query(stage->event, done)));
  if (*done)
    chg_stream_advance(moment.stream, moment.ticket);
  return CHPL_GPU_OK;
}

/* Goes in order, so that a program gets no more buffers than its copies keep busy. */
static status_t find_free(const lane_t *lane, stage_t **found) {
  stage_t *first = stages[lane->device->index], *end = first + STAGES_PER_DEVICE;
  /* Asking the device takes as long as copying some kilobytes, so it comes second. */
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
    own += stage->used_until.stream == lane->stream;
  }
  return CHPL_GPU_OK;
}

status_t chg_stage_take(lane_t *lane, bool only_if_free, stage_t **stage) {
  *stage = NULL;
  for (patience_t patience = {0};; chg_pause(&patience)) {
    pthread_mutex_lock(&lock);
    status_t status = find_free(lane, stage);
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
      chg_internal_alloc(lane->device, GPU_MEMORY_PINNED, STAGE_BYTES, &(*stage)->bytes);
  if (status != CHPL_GPU_OK) {
    chg_stage_give_back(*stage);
    *stage = NULL;
  }
  return status;
}

status_t chg_stage_mark(stage_t *stage, lane_t *lane, bool with_event) {
  status_t status = with_event ? record_after(lane, &stage->event) : CHPL_GPU_OK;
  stage->has_event = with_event && status == CHPL_GPU_OK;
  stage->used_until = chg_lane_moment(lane);
  return status;
}

status_t chg_stage_wait(stage_t *stage) {
  moment_t moment = stage->used_until;
  if (!stage->has_event)
    return chg_stream_wait(moment.stream, moment.ticket);
  TRY(chg_wait_for_event(moment.stream->device, stage->event));
  chg_stream_advance(moment.stream, moment.ticket);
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
      if (stages[i][k].event)
        chg_runtime.backend->event_destroy(stages[i][k].event);
    memset(stages[i], 0, sizeof stages[i]);
  }
}
