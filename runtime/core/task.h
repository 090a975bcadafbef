/* A task: a thread, or whatever the hooks say. Only the task itself touches this. */
#ifndef CHG_TASK_H
#define CHG_TASK_H

#include "runtime/core/lane.h"
#include "runtime/diag/trace.h"

typedef enum { SYNC_AS_GLOBAL, SYNC_ON, SYNC_OFF } task_sync_t;

struct task {
  int depth;             /* of public calls */
  site_t site;           /* of the outermost one */
  status_t inner_status; /* of the last one inside another that failed */
  bool is_stand_in;      /* for a task whose own state could not be allocated */
  bool has_ended, has_device;
  int device;
  task_sync_t sync;

  uint64_t generation;                /* of the runtime that the next group belongs to */
  lane_t *lanes;                      /* using one moves it to the front */
  stream_t *chosen;                   /* by chpl_gpu_set_stream */
  lane_t *latest_own, *latest_chosen; /* where the last work went, without and with `chosen` */
  moment_t inherited; /* until then, its earlier work uses memory that it was given again */
  struct recording *recording; /* between record_begin and record_end */
  uint64_t departures;         /* from one lane to another */

  handle_t *spare_config; /* so that a launch takes no lock for one */
  track_t track;
  task_errors_t errors;
};

/* Never NULL. */
task_t *chg_task_current(void);
/* NULL for a task of the hooks that has no state yet. */
task_t *chg_task_existing(void);
status_t chg_task_refuse_stand_in(task_t *task);
/* Frees a task of the hooks that has ended, once it has no handler left. */
void chg_task_forget_if_ended(task_t *task);

int chg_task_device_index(const task_t *task);

static inline status_t chg_task_device(const task_t *task, device_t **device) {
  return chg_device_use(task, chg_task_device_index(task), device);
}

static inline bool chg_task_sync_setting(const task_t *task) {
  return task->sync == SYNC_AS_GLOBAL ? chpl_gpu_sync_with_host : task->sync == SYNC_ON;
}

/* Whether the task's calls wait for their work, which a recording does not run. */
static inline bool chg_task_is_sync(const task_t *task) {
  return !task->recording && chg_task_sync_setting(task);
}

/* `what` completes "cannot ... while recording". */
static inline status_t chg_require_not_recording(const task_t *task, const char *what) {
  REQUIRE(!task->recording, "cannot %s while recording", what);
  return CHPL_GPU_OK;
}

/* The lane for the task's next work on the device, which will follow its earlier work. */
status_t chg_task_lane(task_t *task, device_t *device, lane_t **lane);
/* The same on the task's own device. */
status_t chg_task_current_lane(task_t *task, lane_t **lane);
void chg_task_choose_stream(task_t *task, stream_t *stream);

/* These three wait, and leave halts for a later call. */
/* For the work that the task's next work would follow. */
status_t chg_task_wait_in_order(task_t *task);
/* For its work on every stream. */
status_t chg_task_wait_all(task_t *task);
/* The same without yielding, whatever fails. */
void chg_task_block_until_idle(task_t *task);

/* Waits for the lane, and fails with the halt of any launch that has ended. */
status_t chg_task_finish(task_t *task, lane_t *lane);
status_t chg_task_fence(task_t *task);

/* Ends a call that only queued work. */
static inline status_t chg_task_finish_if_sync(task_t *task, lane_t *lane) {
  return chg_task_is_sync(task) ? chg_task_finish(task, lane) : CHPL_GPU_OK;
}

/* Closes the lanes of explicit streams that the task is done with. */
void chg_task_close_spent_lanes(task_t *task);
void chg_task_close_all_lanes(task_t *task);

#endif
