/* Waits that have a time limit. They only poll, since a back end's own wait has none, and on the
 * CPU it would run the work on the caller's thread. */
#include "runtime/base/backoff.h"
#include "runtime/diag/trace.h"
#include "runtime/ops/event.h"
#include "runtime/queue/reports.h"

static status_t find_deadline(double seconds, bool *done, uint64_t *deadline_ns) {
  const double centuries = 1e10;
  REQUIRE(done, "the place for `done` is NULL");
  *done = false;
  REQUIRE(seconds >= 0, "the time limit is %g seconds, but must be 0 or more", seconds);
  *deadline_ns = seconds < centuries ? chg_now_ns() + (uint64_t)(seconds * 1e9) : UINT64_MAX;
  return CHPL_GPU_OK;
}

/* Every queue is asked, since in checked mode that is what starts its work. */
static status_t poll_queues(task_t *task, bool only_halted, bool *done) {
  *done = true;
  for (task_queue_t *queue = task->queues; queue; queue = queue->next) {
    if (only_halted && !chg_has_unread_halt(queue))
      continue;
    bool is_idle;
    TRY(chg_device_require_alive(queue->device));
    TRY(chg_poll(chg_queue_last(queue), &is_idle));
    *done &= is_idle;
  }
  return CHPL_GPU_OK;
}

/* With a NULL event it asks about all of the task's work. A halt is told only once the queue that
 * it came from is idle, so that is part of an event's wait too. */
static status_t poll_work(task_t *task, const chpl_gpu_event_t *event, bool *done) {
  *done = true;
  if (event)
    TRY(chg_event_query(task, event, done));
  return *done ? poll_queues(task, event != NULL, done) : CHPL_GPU_OK;
}

/* What the kernels have printed so far is shown if they are still running. */
static status_t await_work(task_t *task, const chpl_gpu_event_t *event, uint64_t deadline_ns,
                           bool *done) {
  uint64_t began = chg_trace_wait_begin();
  status_t status;
  bool is_done;
  for (backoff_t backoff = {0}; (status = poll_work(task, event, &is_done)) == CHPL_GPU_OK &&
                                !is_done && chg_now_ns() < deadline_ns;)
    chg_pause(&backoff);
  TRY(chg_trace_wait_end(began, status));
  for (task_queue_t *queue = task->queues; queue && !is_done; queue = queue->next)
    chg_text_drain(queue);
  *done = is_done;
  return CHPL_GPU_OK;
}

static status_t fence_for(task_t *task, double seconds, bool *done) {
  uint64_t deadline_ns;
  TRY(find_deadline(seconds, done, &deadline_ns));
  TRY(chg_require_immediate(task, "wait with a time limit"));
  TRY(chg_task_note_chosen(task));
  for (task_queue_t *queue = task->queues; queue; queue = queue->next)
    chg_queue_now(queue); /* which takes in other libraries' work */
  TRY(await_work(task, NULL, deadline_ns, done));
  if (!*done)
    return CHPL_GPU_OK;
  status_t status = chg_reports_collect(task);
  chg_task_close_spent_queues(task);
  return status;
}

chpl_gpu_status_t chpl_gpu_task_fence_for(double seconds, bool *done, int32_t ln, int32_t fn) {
  bool is_new = !chg_task_existing();
  task_t *task = chg_enter(ln, fn);
  return chg_leave_stateless(task, is_new, fence_for(task, seconds, done));
}

static status_t synchronize_for(task_t *task, chpl_gpu_event_t *event, double seconds, bool *done) {
  uint64_t deadline_ns;
  TRY(find_deadline(seconds, done, &deadline_ns));
  REQUIRE(event, "the event is NULL");
  TRY(await_work(task, event, deadline_ns, done));
  return *done ? chg_event_synchronize(task, event) : CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_event_synchronize_for(chpl_gpu_event_t *event, double seconds,
                                                 bool *done, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, synchronize_for(task, event, seconds, done));
}
