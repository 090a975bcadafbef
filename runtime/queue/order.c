/* Which queue a task's work goes to, how it stays in order, and waiting for it. */
#include "runtime/guard/check.h"
#include "runtime/queue/record.h"
#include "runtime/queue/reports.h"

static task_queue_t **latest_of(task_t *task) {
  return task->chosen ? &task->latest_chosen : &task->latest_own;
}

static void close_spent_queues(task_t *task, bool only_of_destroyed_streams) {
  for (task_queue_t **link = &task->queues, *queue; (queue = *link);) {
    if (queue->role == QUEUE_EXPLICIT && queue->stream != task->chosen &&
        !(only_of_destroyed_streams && chg_handle_is_live(&queue->stream->handle)) &&
        chg_known_done(chg_queue_last(queue)) && !chg_reports_are_waiting(&queue->reports)) {
      *link = queue->next;
      chg_queue_close(queue);
    } else {
      link = &queue->next;
    }
  }
}

static status_t find_queue(task_t *task, device_t *device, task_queue_t **found) {
  TRY(chg_require_stream(task));
  queue_role_t role = chg_task_role(task, device);
  task_queue_t **link = &task->queues, *queue;
  while ((queue = *link) && (queue->device != device || queue->role != role ||
                             (role == QUEUE_EXPLICIT && queue->stream != task->chosen)))
    link = &queue->next;
  if (queue) {
    *link = queue->next;
  } else {
    /* Other tasks may have destroyed streams that this one used, and it may never fence. */
    close_spent_queues(task, true);
    TRY(chg_queue_open(task, device, role, &queue));
  }
  queue->next = task->queues;
  *found = task->queues = queue;
  return CHPL_GPU_OK;
}

status_t chg_task_switch_queue(task_t *task, device_t *device, task_queue_t **queue) {
  if (task->recording)
    return chg_record_queue(task->recording, device, queue);
  if (chg_checking)
    TRY(chg_check_before_work());
  TRY(find_queue(task, device, queue));
  task_queue_t **latest = latest_of(task);
  if (*latest && *latest != *queue) {
    chg_reports_note_departure(task, &(*latest)->reports);
    if (!(*latest)->device->lost)
      TRY(chg_queue_follow(*queue, chg_queue_now(*latest)));
    if (task->chosen)
      TRY(chg_cover_switch(task, *latest, *queue));
  }
  *latest = *queue;
  return CHPL_GPU_OK;
}

status_t chg_task_current_queue(task_t *task, task_queue_t **queue) {
  TRY(chg_require_not_recording(task, "use an event or the native stream"));
  device_t *device;
  TRY(chg_task_device(task, &device));
  return chg_task_queue(task, device, queue);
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
  task_queue_t *queue = *latest_of(task);
  if (!queue && task->chosen)
    TRY(chg_task_queue(task, task->chosen->device, &queue));
  return queue ? chg_queue_wait(queue) : CHPL_GPU_OK;
}

status_t chg_task_wait_all(task_t *task) {
  /* Work that checked mode held back starts on every stream at once, as it would have. */
  for (task_queue_t *queue = task->queues; chg_checking && queue && task->queues->next;
       queue = queue->next)
    (void)chg_poll(chg_queue_last(queue), &(bool){false});
  status_t status = CHPL_GPU_OK;
  for (task_queue_t *queue = task->queues; queue; queue = queue->next) {
    status_t waited = chg_queue_wait(queue);
    if (waited != CHPL_GPU_OK && waited != CHPL_GPU_ERR_DEVICE_LOST)
      return waited;
    if (waited != CHPL_GPU_OK)
      status = waited;
  }
  return status;
}

void chg_task_block_until_idle(task_t *task) {
  for (task_queue_t *queue = task->queues; queue; queue = queue->next)
    if (!chg_known_done(chg_queue_now(queue)) && chg_stream_block(queue->stream) != CHPL_GPU_OK)
      chg_devices_drain();
}

status_t chg_task_finish(task_t *task, task_queue_t *queue) {
  TRY(chg_queue_wait(queue));
  return chg_reports_collect(task);
}

status_t chg_task_fence(task_t *task) {
  if (task->chosen && !task->recording && chg_handle_is_live(&task->chosen->handle))
    TRY(chg_task_wait_in_order(task));
  TRY(chg_task_wait_all(task));
  status_t status = chg_reports_collect(task);
  chg_task_close_spent_queues(task);
  return status;
}

void chg_task_close_spent_queues(task_t *task) {
  close_spent_queues(task, false);
}

void chg_task_close_all_queues(task_t *task) {
  if (task->recording)
    chg_record_release(chg_record_end(task));
  chg_task_choose_stream(task, NULL);
  task->latest_own = NULL;
  while (task->queues) {
    task_queue_t *queue = task->queues;
    task->queues = queue->next;
    chg_queue_close(queue);
  }
}
