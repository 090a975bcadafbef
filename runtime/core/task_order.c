/* Which lane a task's work goes to, how it stays in order, and waiting for it. */
#include "runtime/check/check.h"
#include "runtime/core/task.h"
#include "runtime/launch/reports.h"
#include "runtime/record/recording.h"

static lane_t **latest_of(task_t *task) {
  return task->chosen ? &task->latest_chosen : &task->latest_own;
}

static status_t find_lane(task_t *task, device_t *device, lane_t **found) {
  lane_role_t role = chpl_gpu_use_stream_per_task ? LANE_OWN : LANE_COMMON;
  if (task->chosen) {
    REQUIRE(chg_handle_is_live(&chg_explicit_streams, task->chosen),
            "the stream that this task set was destroyed; set another, or NULL");
    if (task->chosen->device == device)
      role = LANE_EXPLICIT;
  }
  lane_t **link = &task->lanes, *lane;
  while ((lane = *link) && (lane->device != device || lane->role != role ||
                            (role == LANE_EXPLICIT && lane->stream != task->chosen)))
    link = &lane->next;
  if (lane)
    *link = lane->next;
  else
    TRY(chg_lane_open(device, role, task->chosen, &lane));
  lane->next = task->lanes;
  *found = task->lanes = lane;
  return CHPL_GPU_OK;
}

status_t chg_task_lane(task_t *task, device_t *device, lane_t **lane) {
  if (task->recording)
    return chg_record_lane(task->recording, device, lane);
  if (chg_checking)
    TRY(chg_check_before_work());
  TRY(find_lane(task, device, lane));
  lane_t **latest = latest_of(task);
  if (*latest && *latest != *lane) {
    chg_reports_note_departure(task, &(*latest)->reports);
    if (!(*latest)->device->lost)
      TRY(chg_lane_follow(*lane, chg_lane_now(*latest)));
  }
  *latest = *lane;
  return CHPL_GPU_OK;
}

status_t chg_task_current_lane(task_t *task, lane_t **lane) {
  TRY(chg_require_not_recording(task, "use an event or the native stream"));
  device_t *device;
  TRY(chg_task_device(task, &device));
  return chg_task_lane(task, device, lane);
}

void chg_task_choose_stream(task_t *task, stream_t *stream) {
  if (stream == task->chosen)
    return;
  if (stream)
    chg_stream_hold(stream);
  if (task->chosen)
    chg_stream_drop(task->chosen);
  task->chosen = stream;
  task->latest_chosen = NULL;
}

status_t chg_task_wait_in_order(task_t *task) {
  TRY(chg_require_not_recording(task, "hand data to the host"));
  lane_t *lane = *latest_of(task);
  if (!lane && task->chosen)
    TRY(chg_task_lane(task, task->chosen->device, &lane));
  return lane ? chg_lane_wait(lane) : CHPL_GPU_OK;
}

status_t chg_task_wait_all(task_t *task) {
  /* Work that checked mode held back starts on every stream at once, as it would have. */
  for (lane_t *lane = task->lanes; chg_checking && lane && task->lanes->next; lane = lane->next)
    (void)chg_poll(chg_lane_moment(lane), &(bool){false});
  status_t status = CHPL_GPU_OK;
  for (lane_t *lane = task->lanes; lane; lane = lane->next) {
    status_t waited = chg_lane_wait(lane);
    if (waited != CHPL_GPU_OK && waited != CHPL_GPU_ERR_DEVICE_LOST)
      return waited;
    if (waited != CHPL_GPU_OK)
      status = waited;
  }
  return status;
}

void chg_task_block_until_idle(task_t *task) {
  for (lane_t *lane = task->lanes; lane; lane = lane->next)
    if (!chg_known_done(chg_lane_now(lane)) && chg_stream_block(lane->stream) != CHPL_GPU_OK)
      chg_devices_drain();
}

status_t chg_task_finish(task_t *task, lane_t *lane) {
  TRY(chg_lane_wait(lane));
  return chg_reports_collect(task);
}

status_t chg_task_fence(task_t *task) {
  if (task->chosen && !task->recording && chg_handle_is_live(&chg_explicit_streams, task->chosen))
    TRY(chg_task_wait_in_order(task));
  TRY(chg_task_wait_all(task));
  status_t status = chg_reports_collect(task);
  chg_task_close_spent_lanes(task);
  return status;
}

void chg_task_close_spent_lanes(task_t *task) {
  for (lane_t **link = &task->lanes, *lane; (lane = *link);) {
    if (lane->role == LANE_EXPLICIT && lane->stream != task->chosen &&
        chg_known_done(chg_lane_moment(lane)) && chg_reports_are_empty(&lane->reports)) {
      *link = lane->next;
      chg_lane_close(lane);
    } else {
      link = &lane->next;
    }
  }
}

void chg_task_close_all_lanes(task_t *task) {
  chg_record_abandon(task);
  chg_task_choose_stream(task, NULL);
  task->latest_own = NULL;
  while (task->lanes) {
    lane_t *lane = task->lanes;
    task->lanes = lane->next;
    chg_lane_close(lane);
  }
}
