/* A task queue is one task's use of one stream, with all that the task's work there needs for
 * itself. Queues pass from task to task with their memory. Only its task touches a queue, except
 * where a comment below says otherwise. */
#ifndef CHG_QUEUE_H
#define CHG_QUEUE_H

#include "gpu/kernel_abi.h"
#include "runtime/device/stream.h"

/* Whether the stream is the task's own, the device's one for all tasks, or one that was chosen. */
typedef enum { QUEUE_OWN, QUEUE_COMMON, QUEUE_EXPLICIT } queue_role_t;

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

/* What must be zeroed in the control block before the next launch. */
enum { RESET_HALT = 1, RESET_TEXT = 2 };

/* Where kernels leave halts and text. Other tasks' waits read it while `is_unread` is set. */
typedef struct {
  launch_control_t *control;
  launch_mailbox_t *mailbox;
  _Atomic(char *) print_buffer;
  atomic_bool is_unread;        /* the task has launched since it last found the queue idle */
  atomic_bool driver_may_print; /* a ready-made kernel ran, whose text the driver holds */
  atomic_bool text_has_gaps;    /* a thread may have been stopped while it printed */
  atomic_uint resets;
  _Atomic uint64_t source; /* of its launches, as marks_t has it */
  uint64_t task_id;        /* of the task that has the queue */
  /* A graph's kernels have no ticket, so their halt is given this one, which is in pinned memory.
   * No event was recorded between it and the replay that halted, so the same waits cover both. */
  ticket_t *replays_since;
  ticket_t last_replay; /* or 0 if no graph so far can still halt */
  /* The last launch, and how many may still run: a fault is blamed on these. */
  const char *kernel;
  site_t site;
  ticket_t launched; /* other tasks read this too */
  uint64_t unfinished;
  /* `launched` when the task last left the queue, and its count of departures at that launch. */
  ticket_t left_after;
  uint64_t departure;
} reports_t;

typedef struct task_queue {
  struct task_queue *next, *next_made;
  LIST_ENTRY(task_queue) on_stream;
  device_t *device;
  _Atomic(stream_t *) stream;
  queue_role_t role;
  bool is_observed;            /* its commands are recorded, checked or timed */
  struct recording *recording; /* if set, commands are kept there, and the queue has no stream */
  ticket_t last;               /* of this queue's work */
  ticket_t signalled;          /* of a launch that stores its ticket in the mailbox, or 0 */
  reports_t reports;
  ring_t ring;
  struct binding *put, *put_few, *finish; /* the kernels of parts.gpu.c, or NULL */
  buffer_t offloaded;      /* device memory; stream order lets every launch reuse it */
  buffer_t look_back;      /* device memory, where the blocks of a scan post their totals */
  uint32_t look_back_tag;  /* of the last scan; no word of the look-back state has a higher one */
  struct tracker *tracker; /* checked mode's */
  bool is_being_timed;
} task_queue_t;

/* ---- One queue (queue.c) ---- */

/* Every queue that was made, by `next_made`. The list may be walked without a lock. */
extern _Atomic(task_queue_t *) chg_queues;

/* Gives the task a queue, on its chosen stream if the role is QUEUE_EXPLICIT. */
status_t chg_queue_open(task_t *task, device_t *device, queue_role_t role, task_queue_t **opened);
/* Takes back a queue whose work is done, or whose device is lost. */
void chg_queue_close(task_queue_t *queue);
void chg_queues_release_all(void);
/* Visits those of a stream's open queues that have `is_unread` set. A lock is held meanwhile. */
void chg_queues_visit_unread(stream_t *stream, void (*visit)(task_queue_t *queue, void *context),
                             void *context);

/* The end of the queue's own work. */
static inline sync_point_t chg_queue_last(const task_queue_t *queue) {
  return (sync_point_t){queue->stream, queue->last};
}

/* Whether the queue's last launch is known to have ended. */
static inline bool chg_queue_launches_are_done(const task_queue_t *queue) {
  return chg_known_done((sync_point_t){queue->stream, queue->reports.launched});
}
/* The end of all work so far, counting what other libraries put on an exposed stream. */
sync_point_t chg_queue_now(task_queue_t *queue);
/* Makes the queue's later work wait for the point. */
status_t chg_queue_follow(task_queue_t *queue, sync_point_t point);
/* Waits for the queue's work. It raises no halt: see chg_task_finish. */
status_t chg_queue_wait(task_queue_t *queue);
/* Waits for a queue whose last launch shows its end in pinned memory, where `has_ended` looks. */
status_t chg_queue_wait_until(task_queue_t *queue, bool (*has_ended)(void *context), void *context);
/* Makes one of the queue's buffers at least this large. Growing loses its contents. */
status_t chg_queue_reserve(task_queue_t *queue, buffer_t *buffer, gpu_memory_t memory, size_t size);

/* ---- A task's queues (order.c) ---- */

/* Refuses a call that a recording cannot keep. `what` completes "cannot ... while recording". */
static inline status_t chg_require_immediate(const task_t *task, const char *what) {
  TRY(chg_require_running(task));
  return chg_require_not_recording(task, what);
}

static inline status_t chg_require_stream(const task_t *task) {
  REQUIRE(!task->chosen || chg_handle_is_live(&task->chosen->handle),
          "the stream that this task set was destroyed; set another, or NULL");
  return CHPL_GPU_OK;
}

static inline queue_role_t chg_task_role(const task_t *task, const device_t *device) {
  if (task->chosen && task->chosen->device == device)
    return QUEUE_EXPLICIT;
  return chpl_gpu_use_stream_per_task ? QUEUE_OWN : QUEUE_COMMON;
}

status_t chg_task_switch_queue(task_t *task, device_t *device, task_queue_t **queue);

/* The queue for the task's next work on the device, which will follow its earlier work. */
static inline status_t chg_task_queue(task_t *task, device_t *device, task_queue_t **queue) {
  task_queue_t *latest = *queue = task->chosen ? task->latest_chosen : task->latest_own;
  bool stays = latest && latest == task->queues && latest->device == device &&
               latest->role == chg_task_role(task, device) && !latest->is_observed &&
               !task->recording && (!task->chosen || chg_handle_is_live(&task->chosen->handle));
  return stays ? CHPL_GPU_OK : chg_task_switch_queue(task, device, queue);
}

/* Gives the task a queue on a stream that it has only set so far, where another library may have
 * queued work. */
static inline status_t chg_task_note_chosen(task_t *task) {
  if (task->chosen && !task->latest_chosen && chg_handle_is_live(&task->chosen->handle))
    return chg_task_queue(task, task->chosen->device, &(task_queue_t *){NULL});
  return CHPL_GPU_OK;
}

/* The queue on the task's own device, for what cannot be recorded. */
status_t chg_task_current_queue(task_t *task, task_queue_t **queue);
void chg_task_choose_stream(task_t *task, stream_t *stream);

/* These three leave halts for a later call. The first waits for the work that the task's next work
 * would follow, and the second for its work on every stream. The third does that without yielding,
 * whatever fails. */
status_t chg_task_wait_in_order(task_t *task);
status_t chg_task_wait_all(task_t *task);
void chg_task_block_until_idle(task_t *task);

/* Waits for the queue, and fails with the halt of any launch of the task's that has ended. */
status_t chg_task_finish(task_t *task, task_queue_t *queue);
status_t chg_task_fence(task_t *task);

/* Ends a call that only queued work. */
static inline status_t chg_task_finish_if_sync(task_t *task, task_queue_t *queue) {
  return chg_task_is_sync(task) ? chg_task_finish(task, queue) : CHPL_GPU_OK;
}

/* Closes the queues of explicit streams that the task is done with. */
void chg_task_close_spent_queues(task_t *task);
void chg_task_close_all_queues(task_t *task);

#endif
