#include "runtime/copy/pipeline.h"

#include <string.h>

#include "runtime/copy/staging.h"

static size_t piece_at(const transfer_t *transfer, size_t offset) {
  return MIN(transfer->size - offset, STAGE_BYTES);
}

static status_t queue_piece(lane_t *lane, const transfer_t *transfer, stage_t *stage,
                            size_t offset) {
  TRY(transfer->on_device(transfer->context, lane, stage->bytes, offset,
                          piece_at(transfer, offset)));
  return chg_stage_mark(stage, lane);
}

status_t chg_pipe_to_device(lane_t *lane, const transfer_t *transfer) {
  if (transfer->size <= RING_LARGEST) {
    char *staged;
    TRY(chg_ring_take(lane, transfer->size, &staged));
    TRY(transfer->on_host(transfer->context, staged, 0, transfer->size));
    return transfer->on_device(transfer->context, lane, staged, 0, transfer->size);
  }
  for (size_t offset = 0; offset < transfer->size; offset += STAGE_BYTES) {
    stage_t *stage;
    TRY(chg_stage_take(lane->device, false, &stage));
    status_t status =
        transfer->on_host(transfer->context, stage->bytes, offset, piece_at(transfer, offset));
    if (status == CHPL_GPU_OK)
      status = queue_piece(lane, transfer, stage, offset);
    chg_stage_give_back(stage);
    TRY(status);
  }
  return CHPL_GPU_OK;
}

/* The device fills one buffer while the host empties the other. */
static status_t drain_through(lane_t *lane, const transfer_t *transfer, stage_t *stages[2]) {
  size_t count = stages[1] ? 2 : 1, queued = 0;
  for (size_t offset = 0; offset < transfer->size; offset += STAGE_BYTES) {
    for (; queued < MIN(transfer->size, offset + count * STAGE_BYTES); queued += STAGE_BYTES)
      TRY(queue_piece(lane, transfer, stages[queued / STAGE_BYTES % count], queued));
    stage_t *stage = stages[offset / STAGE_BYTES % count];
    TRY(chg_stage_wait(stage));
    TRY(transfer->on_host(transfer->context, stage->bytes, offset, piece_at(transfer, offset)));
  }
  chg_stream_advance(lane->stream, lane->last);
  return CHPL_GPU_OK;
}

status_t chg_pipe_to_host(lane_t *lane, const transfer_t *transfer) {
  if (transfer->size <= RING_LARGEST) {
    char *staged;
    TRY(chg_ring_take(lane, transfer->size, &staged));
    TRY(transfer->on_device(transfer->context, lane, staged, 0, transfer->size));
    TRY(chg_lane_wait(lane));
    return transfer->on_host(transfer->context, staged, 0, transfer->size);
  }
  stage_t *stages[2] = {NULL, NULL};
  status_t status = chg_stage_take(lane->device, false, &stages[0]);
  if (status == CHPL_GPU_OK && transfer->size > STAGE_BYTES)
    status = chg_stage_take(lane->device, true, &stages[1]);
  if (status == CHPL_GPU_OK)
    status = drain_through(lane, transfer, stages);
  chg_stage_give_back(stages[0]);
  chg_stage_give_back(stages[1]);
  return status;
}

typedef struct {
  char *host;
  gpu_place_t device;
} ends_t;

static gpu_place_t device_end(const ends_t *ends, size_t offset) {
  gpu_place_t place = ends->device;
  place.address = (char *)place.address + offset;
  return place;
}

static status_t read_host(void *ends, char *staged, size_t offset, size_t size) {
  memcpy(staged, ((ends_t *)ends)->host + offset, size);
  return CHPL_GPU_OK;
}

static status_t write_host(void *ends, char *staged, size_t offset, size_t size) {
  memcpy(((ends_t *)ends)->host + offset, staged, size);
  return CHPL_GPU_OK;
}

static status_t read_device(void *ends, lane_t *lane, char *staged, size_t offset, size_t size) {
  return chg_lane_copy(lane, chg_pinned_place(lane, staged), device_end(ends, offset), size);
}

static status_t write_device(void *ends, lane_t *lane, char *staged, size_t offset, size_t size) {
  return chg_lane_copy(lane, device_end(ends, offset), chg_pinned_place(lane, staged), size);
}

status_t chg_upload(lane_t *lane, gpu_place_t dst, const void *src, size_t size) {
  ends_t ends = {(char *)src, dst};
  return chg_pipe_to_device(lane, &(transfer_t){size, read_host, write_device, &ends});
}

status_t chg_download(lane_t *lane, void *dst, gpu_place_t src, size_t size) {
  ends_t ends = {dst, src};
  return chg_pipe_to_host(lane, &(transfer_t){size, write_host, read_device, &ends});
}
