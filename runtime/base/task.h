/* A task is a thread, or whatever the hooks say. Only the task itself touches its state. */
#ifndef CHG_TASK_H
#define CHG_TASK_H

#include "runtime/base/handle.h"
#include "runtime/base/hooks.h"
#include "runtime/base/runtime.h"

typedef enum { SYNC_AS_GLOBAL, SYNC_ON, SYNC_OFF } task_sync_t;

/* Each piece of work gets the next ticket of its stream. */
typedef uint64_t ticket_t;

/* The end of a stream's work up to a ticket. With a NULL stream there is nothing to wait for. */
typedef struct {
  struct stream *stream;
  ticket_t ticket;
} sync_point_t;

struct task {
  int depth;             /* of public calls inside one another */
  site_t site;           /* of the outermost call */
  status_t inner_status; /* of the last inner call that failed */
  bool is_fallback;      /* the thread's task, serving one whose own state could not be allocated */
  bool has_ended, has_device;
  bool is_collecting; /* inside the out_of_memory hook */
  int device;
  task_sync_t sync;
  uint64_t id; /* unique in the process, or 0 until one is needed */

  /* The queue layer keeps these. They are dropped when the runtime's generation changes. */
  uint64_t generation;
  struct task_queue *queues; /* using a queue moves it to the front */
  struct stream *chosen;     /* by chpl_gpu_set_stream */
  /* Where the last work went, without and with a chosen stream. */
  struct task_queue *latest_own, *latest_chosen;
  sync_point_t inherited; /* until then, earlier work may use a block that the task has reused */
  struct recording *recording; /* between record_begin and record_end */
  uint64_t departures;         /* how often its work has moved from one queue to another */

  handle_t *spare_config; /* the one that it ended last, so that the next takes no lock */
  uint32_t track;         /* in the trace */
  task_errors_t errors;
};

/* The calling task, which is never NULL. */
task_t *chg_task_current(void);
/* Gives NULL for a task of the hooks that has no state yet. */
task_t *chg_task_existing(void);
/* Frees a task of the hooks that has ended, once it has no handler left. */
void chg_task_forget_if_ended(task_t *task);

/* Starts a public call, and gives the calling task. */
task_t *chg_enter(int32_t ln, int32_t fn);
status_t chg_leave_slowly(task_t *task, status_t status);

/* Ends a public call and gives the status back. The outermost call raises the noted failure. */
static inline status_t chg_leave(task_t *task, status_t status) {
  if (status != CHPL_GPU_OK || task->is_fallback || chg_runtime.ends_calls)
    return chg_leave_slowly(task, status);
  task->depth--;
  return CHPL_GPU_OK;
}

/* The same for a call that a language may make after a task's end. If the task had no state before,
 * as `is_new` tells, and the call used no device, it has none afterwards. */
status_t chg_leave_stateless(task_t *task, bool is_new, status_t status);

/* Negative if the task was given no device. The task may be NULL. */
static inline c_sublocid_t chg_task_requested_device(const task_t *task) {
  if (task && task->has_device)
    return task->device;
  return chg_hooks.requested_device ? chg_hooks.requested_device() : c_sublocid_none;
}

static inline int chg_task_device_index(const task_t *task) {
  c_sublocid_t device = chg_task_requested_device(task);
  return MAX(device, 0);
}

static inline bool chg_task_sync_setting(const task_t *task) {
  return task->sync == SYNC_AS_GLOBAL ? chpl_gpu_sync_with_host : task->sync == SYNC_ON;
}

/* Whether the task's calls wait for their work. While it records, no work runs. */
static inline bool chg_task_is_sync(const task_t *task) {
  return !task->recording && chg_task_sync_setting(task);
}

/* `what` completes "cannot ... while recording". */
static inline status_t chg_require_not_recording(const task_t *task, const char *what) {
  REQUIRE(!task->recording, "cannot %s while recording", what);
  return CHPL_GPU_OK;
}

#endif
