/* Moves bytes between the host and a device in pieces, through staging memory. */
#ifndef CHG_PIPELINE_H
#define CHG_PIPELINE_H

#include "runtime/copy/crew.h"
#include "runtime/core/lane.h"

/* Each step handles `size` bytes, `offset` bytes into the whole transfer; 16 divides the offset. */
typedef struct {
  size_t size;
  /* Fills the staging memory on the way to the device, and empties it on the way back. */
  host_step_t *on_host;
  /* Queues the other half. */
  status_t (*on_device)(const void *context, lane_t *lane, char *staged, size_t offset,
                        size_t size);
  const void *context;
} transfer_t;

/* Returns once the host's side is read. */
status_t chg_pipe_to_device(lane_t *lane, const transfer_t *transfer);
/* Returns once the host's side is written. */
status_t chg_pipe_to_host(lane_t *lane, const transfer_t *transfer);

/* The same for contiguous bytes. */
status_t chg_upload(lane_t *lane, gpu_place_t dst, const void *src, size_t size);
status_t chg_download(lane_t *lane, void *dst, gpu_place_t src, size_t size);

/* A download of up to this size ends sooner than a wait for the lane would. */
enum { LARGEST_WATCHED_READ = 64 };

#endif
