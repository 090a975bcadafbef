/* A lane is one task's use of one stream, with all that the task's work there needs for itself.
 * Only that task touches it. Lanes pass from task to task with their memory. */
#ifndef CHG_LANE_H
#define CHG_LANE_H

#include "gpu/kernel_abi.h"
#include "runtime/core/stream.h"

typedef enum { LANE_OWN, LANE_COMMON, LANE_EXPLICIT } lane_role_t;

typedef struct {
  char *bytes;
  size_t size;
} buffer_t;

enum { RING_PARTS = 4, RING_PART_BYTES = 64 << 10 };

/* Pinned memory for small transfers. A part is reused once the work that read it is done. */
typedef struct {
  struct {
    buffer_t buffer;
    gpu_event_t *left; /* recorded when the ring moved on */
    ticket_t ticket;
  } parts[RING_PARTS];
  size_t current, used;
} ring_t;

/* Where kernels leave halts and text. */
typedef struct {
  launch_control_t *control;
  launch_mailbox_t *mailbox;
  char *print_buffer;
  size_t printed;          /* how much of it the host has read */
  bool driver_may_print;   /* a ready-made kernel ran, whose text the driver holds */
  bool control_is_unclean; /* it must be zeroed before the next launch */
  /* The last launch, and how many may still run: whom to blame for a fault. */
  const char *kernel;
  site_t site;
  ticket_t launched;
  uint64_t unfinished;
  /* `launched` when the task last left the lane, and its count of departures at that launch. */
  ticket_t left_after;
  uint64_t departure;
} reports_t;

typedef struct lane {
  struct lane *next, *next_made;
  device_t *device;
  stream_t *stream;
  lane_role_t role;
  struct recording *recording; /* if set, work is kept there, and the lane has no stream */
  ticket_t last;               /* of this lane's work */
  ring_t ring;
  reports_t reports;
  buffer_t offloaded;  /* device memory; stream order lets every launch reuse it */
  buffer_t exchange;   /* pinned memory, for a launch that waits */
  buffer_t board;      /* device memory, where the blocks of a scan post their totals */
  uint32_t board_tag;  /* of the last scan; no word of the board has a higher one */
  struct trail *trail; /* checked mode's */
  bool is_in_span;
} lane_t;

/* `stream` is for LANE_EXPLICIT. */
status_t chg_lane_open(device_t *device, lane_role_t role, stream_t *stream, lane_t **opened);
/* Its work is done and its reports are collected, or its device is lost. */
void chg_lane_close(lane_t *lane);
void chg_lanes_release_all(void);

static inline moment_t chg_lane_moment(const lane_t *lane) {
  return (moment_t){lane->stream, lane->last};
}

/* Queue work on the result, then call chg_lane_end. */
static inline gpu_stream_t *chg_lane_begin(lane_t *lane) {
  lane->last = chg_stream_begin(lane->stream);
  return lane->stream->queue;
}

static inline status_t chg_lane_end(lane_t *lane, status_t status) {
  return chg_stream_end(lane->stream, status);
}

/* The moment after all work so far, counting what others put on an exposed stream. */
moment_t chg_lane_now(lane_t *lane);
status_t chg_lane_follow(lane_t *lane, moment_t moment);
status_t chg_lane_copy(lane_t *lane, gpu_place_t dst, gpu_place_t src, size_t size);
status_t chg_lane_set(lane_t *lane, void *address, uint8_t value, size_t size);

/* Raises no halt: see chg_task_finish. */
status_t chg_lane_wait(lane_t *lane);
/* The same, sooner, when the lane's last work is a launch that signals. */
status_t chg_lane_wait_for_signal(lane_t *lane);
/* The same when the end of that launch shows in pinned memory, where `has_ended` looks. */
status_t chg_lane_wait_until(lane_t *lane, bool (*has_ended)(void *context), void *context);

/* Makes one of the lane's buffers at least this large. Growing loses its contents. */
status_t chg_lane_reserve(lane_t *lane, buffer_t *buffer, gpu_memory_t memory, size_t size);

#endif
