/* Pinned memory that stands between the device and memory that it cannot reach. The driver never
 * sees pageable memory, since what it does with that is neither asynchronous nor ordered. */
#ifndef CHG_STAGING_H
#define CHG_STAGING_H

#include "runtime/queue/submit.h"

enum {
  STAGE_BYTES = 4 << 20,
  STAGES_PER_STREAM = 5, /* so that one held up by a long kernel leaves the rest to others */
  RING_LARGEST = RING_PART_BYTES / 2
};

/* A copy that stands in for the caller's memory keeps its place within this many bytes, and so its
 * alignment. */
enum { KEPT_ALIGNMENT = 256 };

/* Up to RING_LARGEST bytes, aligned to 16, for work that the queue queues before its next take. */
status_t chg_ring_take(task_queue_t *queue, size_t size, char **bytes);

/* One of a bounded set of large buffers. */
typedef struct stage {
  char *bytes; /* STAGE_BYTES */
  sync_point_t used_until;
  gpu_event_t *event;
  bool taken, has_event; /* the event was recorded at that sync point */
} stage_t;

/* Waits for a free one, or with `only_if_free` gives NULL. A task that holds one must not wait for
 * a second. */
status_t chg_stage_take(task_queue_t *queue, bool only_if_free, stage_t **stage);
/* Notes that the queue's work so far uses the buffer. Without an event, which must be on the
 * buffer's own device, it may not be seen to be free until the queue is idle. */
status_t chg_stage_mark(stage_t *stage, task_queue_t *queue, bool with_event);
status_t chg_stage_wait(stage_t *stage);
/* The next taker gets it once the marked work is done. */
void chg_stage_give_back(stage_t *stage);
void chg_staging_release_all(void);

#endif
