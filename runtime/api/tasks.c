/* The public calls on a task: its device, its sync setting, its fence and its end. */
#include "runtime/queue/reports.h"

int chpl_gpu_get_device(void) {
  return chg_task_device_index(chg_task_existing());
}

bool chpl_gpu_running_on_gpu_locale(void) {
  return chg_task_requested_device(chg_task_existing()) >= 0;
}

static status_t set_device(task_t *task, int index) {
  device_t *device;
  /* Only an open device can be made current. */
  TRY(chg_runtime.settings[SETTING_INTEROP].number ? chg_device_use(task, index, &device)
                                                   : chg_device_find(task, index, &device));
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
  if (!task->is_fallback)
    task->sync = sync ? SYNC_ON : SYNC_OFF;
  task->has_ended = false;
  chg_leave(task, CHPL_GPU_OK);
  return old;
}

void chpl_gpu_task_fence(void) {
  if (chg_is_running() && !chg_task_existing())
    return;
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
  if (status == CHPL_GPU_OK || status == CHPL_GPU_ERR_HALT || status == CHPL_GPU_ERR_DEVICE_LOST) {
    chg_task_close_all_queues(task);
    /* A loss may have kept the task from hearing of another device's halt. */
    if (status == CHPL_GPU_ERR_DEVICE_LOST)
      chg_reports_disown(task);
    task->id = 0; /* the thread's next task is another one */
  }
  task->has_device = false;
  task->sync = SYNC_AS_GLOBAL;
  task->has_ended = true;
  /* After an error the state stays, so that the task can read the error and end again. */
  if (chg_leave(task, status) == CHPL_GPU_OK)
    chg_task_forget_if_ended(task);
}
