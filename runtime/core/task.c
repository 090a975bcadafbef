/* Finding the calling task, its own settings, and its end. */
#include "runtime/core/task.h"

#include <stdlib.h>

#include "runtime/core/hooks.h"
#include "runtime/launch/config.h"
#include "runtime/launch/reports.h"

static _Thread_local task_t thread_task;
static _Thread_local task_t *watched_task; /* set once the thread's end is watched */
static pthread_key_t thread_end_key;
static pthread_once_t thread_end_once = PTHREAD_ONCE_INIT;

static void forget_stale_lanes(task_t *task) {
  uint64_t generation = chg_runtime.generation;
  if (task->generation != generation) {
    task->generation = generation;
    task->lanes = task->latest_own = task->latest_chosen = NULL;
    task->chosen = NULL;
    task->inherited = (moment_t){0};
    task->recording = NULL;
    task->has_device = false;
  }
}

/* A thread need not call chpl_gpu_task_end. Its handlers' frames are gone, so a halt only warns. */
static void end_thread(void *argument) {
  task_t *task = argument;
  if (chg_is_running() && !chg_runtime.exiting) {
    chg_life_cycle_lock();
    forget_stale_lanes(task);
    chg_task_block_until_idle(task);
    if (chg_reports_collect(task) != CHPL_GPU_OK)
      chg_warn("a thread ended without waiting for a launch that failed: %s", chg_failure_text());
    chg_task_close_all_lanes(task);
    chg_life_cycle_unlock();
  }
  if (chg_runtime.phase != PHASE_FORKED)
    chg_config_drop_spare(task);
  watched_task = NULL;
}

static void make_thread_end_key(void) {
  pthread_key_create(&thread_end_key, end_thread);
}

/* Out of line, so that no caller keeps a thread's address across a yield. */
__attribute__((noinline)) static task_t *task_of_thread(void) {
  if (watched_task)
    return watched_task;
  pthread_once(&thread_end_once, make_thread_end_key);
  if (pthread_setspecific(thread_end_key, &thread_task) == 0)
    watched_task = &thread_task;
  return &thread_task;
}

static void **task_slot(void) {
  return chg_hooks.task_slot ? chg_hooks.task_slot() : NULL;
}

task_t *chg_task_existing(void) {
  void **slot = task_slot();
  task_t *task = slot ? *slot : task_of_thread();
  if (task)
    forget_stale_lanes(task);
  return task;
}

__attribute__((noinline)) static task_t *find_or_make_task(void) {
  void **slot = task_slot();
  task_t *task = slot ? *slot : task_of_thread();
  if (!task) {
    task = task_of_thread();
    if (!task->is_stand_in && (*slot = calloc(1, sizeof *task)))
      task = *slot;
    else
      task->is_stand_in = true;
  }
  forget_stale_lanes(task);
  return task;
}

static inline task_t *current_task(void) {
  task_t *task = chg_hooks.task_slot ? NULL : watched_task;
  return task && task->generation == chg_runtime.generation ? task : find_or_make_task();
}

/* These two are out of line for the same reason as task_of_thread. */
__attribute__((noinline)) task_t *chg_task_current(void) {
  return current_task();
}

__attribute__((noinline)) task_t *chg_enter(int32_t ln, int32_t fn) {
  task_t *task = current_task();
  if (task->depth++ == 0)
    task->site = (site_t){ln, fn};
  return task;
}

status_t chg_task_refuse_stand_in(task_t *task) {
  status_t status = chg_fail_no_host_memory(sizeof *task);
  task->is_stand_in = false;
  return status;
}

void chg_task_forget_if_ended(task_t *task) {
  void **slot = task_slot();
  if (slot && *slot == task && task->has_ended && !task->errors.handler_count && !task->lanes &&
      !task->depth) {
    chg_config_drop_spare(task);
    *slot = NULL;
    free(task); /* NOLINT(clang-analyzer-unix.Malloc): a thread's own task is never in a slot */
  }
}

static c_sublocid_t requested_device(const task_t *task) {
  if (task && task->has_device)
    return task->device;
  return chg_hooks.requested_device ? chg_hooks.requested_device() : c_sublocid_none;
}

int chg_task_device_index(const task_t *task) {
  c_sublocid_t device = requested_device(task);
  return MAX(device, 0);
}

int chpl_gpu_get_device(void) {
  return chg_task_device_index(chg_task_existing());
}

bool chpl_gpu_running_on_gpu_locale(void) {
  return requested_device(chg_task_existing()) >= 0;
}

static status_t set_device(task_t *task, int index) {
  device_t *device;
  TRY(chg_device_find(task, index, &device));
  task->device = index;
  task->has_device = true;
  task->has_ended = false;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_set_device(int device) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, set_device(task, device));
}

bool chpl_gpu_set_task_sync(bool sync) {
  task_t *task = chg_enter(0, 0);
  bool old = chg_task_sync_setting(task);
  if (!task->is_stand_in)
    task->sync = sync ? SYNC_ON : SYNC_OFF;
  task->has_ended = false;
  chg_leave(task, CHPL_GPU_OK);
  return old;
}

void chpl_gpu_task_fence(void) {
  task_t *task = chg_enter(0, 0);
  status_t status = chg_require_running(task);
  chg_leave(task, status == CHPL_GPU_OK ? chg_task_fence(task) : status);
}

void chpl_gpu_task_end(void) {
  if (!chg_task_existing())
    return;
  task_t *task = chg_enter(0, 0);
  status_t status = chg_task_fence(task);
  if (status == CHPL_GPU_ERR_DEVICE_LOST)
    chg_reports_blame_launch(task);
  if (status == CHPL_GPU_OK || status == CHPL_GPU_ERR_HALT || status == CHPL_GPU_ERR_DEVICE_LOST)
    chg_task_close_all_lanes(task);
  task->has_device = false;
  task->sync = SYNC_AS_GLOBAL;
  task->has_ended = true;
  /* After an error the state stays, so that the task can read the error and end again. */
  if (chg_leave(task, status) == CHPL_GPU_OK)
    chg_task_forget_if_ended(task);
}
