/* What kernels tell the host: text, halts and faults. */
#ifndef CHG_REPORTS_H
#define CHG_REPORTS_H

#include "runtime/queue/queue.h"

/* The launches that an explicit wait is for, whichever task made them. */
typedef struct coverage {
  LIST_ENTRY(coverage) link;
  uint64_t number;        /* in the order in which they began */
  uint64_t since;         /* how many halts had been retired when it began */
  const device_t *device; /* all launches on this device, if it is set */
  bool is_final;          /* all launches whose halt no task has been told of */
  marks_t marks;          /* whoever holds the coverage frees their items */
} coverage_t;

/* ---- Coverage (coverage.c) ---- */

/* Covers the launches on an explicit stream up to a ticket, and those that it has waited for. */
status_t chg_cover_stream(coverage_t *coverage, stream_t *stream, ticket_t ticket);
/* Covers what the task's next work on this queue would follow. */
status_t chg_cover_queue(coverage_t *coverage, const task_t *task, const task_queue_t *queue);
/* Notes that the stream's later work waits for what is covered. */
status_t chg_cover_follow(stream_t *stream, const coverage_t *coverage);
/* Notes that `to` follows `from`, as a task with a chosen stream moves to another device. */
status_t chg_cover_switch(const task_t *task, const task_queue_t *from, const task_queue_t *to);
/* Covers the launches so far on all of a device's streams, and those that they have waited for. */
status_t chg_cover_device(coverage_t *coverage, const device_t *device);
/* Gives the last ticket that is covered among a source's launches on that device, or 0 for none. */
ticket_t chg_covered_ticket(const coverage_t *coverage, const device_t *device, uint64_t source);

/* ---- Text (text.c) ---- */

/* Gives the queue a print buffer, or makes room in the one that it has. May wait. */
status_t chg_text_prepare(task_queue_t *queue);
/* Prints the text that has arrived. Any task may call it. */
void chg_text_drain(task_queue_t *queue);
/* For the queue's own task: also prints what the driver holds, and rewinds an idle buffer. */
void chg_text_flush(task_queue_t *queue);
void chg_text_stop_draining(void);

/* ---- Halts and faults (reports.c) ---- */

/* How many halts have left their mailboxes and not been raised there. */
extern atomic_size_t chg_halts_open;

static inline bool chg_has_halted(const reports_t *reports) {
  return __atomic_load_n(&reports->mailbox->halted, __ATOMIC_ACQUIRE);
}

/* Whether a halt is in the queue's mailbox, and its launch can still be waited for. */
static inline bool chg_has_unread_halt(const task_queue_t *queue) {
  return queue->reports.is_unread && chg_has_halted(&queue->reports) && !queue->device->lost;
}

/* Whether a queue's launches have left a halt or text, or may have. */
static inline bool chg_reports_are_waiting(const reports_t *reports) {
  const print_record_t *first = (const print_record_t *)reports->print_buffer;
  const launch_mailbox_t *mailbox = reports->mailbox;
  return reports->is_unread &&
         (chg_has_halted(reports) || reports->driver_may_print ||
          (first && (__atomic_load_n(&first->size, __ATOMIC_ACQUIRE) ||
                     __atomic_load_n(&mailbox->print_consumed, __ATOMIC_ACQUIRE) ||
                     __atomic_load_n(&mailbox->print_dropped, __ATOMIC_RELAXED))));
}

/* Between these two, the halts that a coverage's marks take in are kept for it. */
void chg_coverage_begin(coverage_t *coverage);
void chg_coverage_end(coverage_t *coverage);

/* Call after an explicit wait. Prints the text of the task's own launches and of the covered ones,
 * and fails with the first halt that the task has not been told of. The coverage may be NULL. */
status_t chg_reports_collect_covered(task_t *task, const coverage_t *coverage);

/* Call after any other wait, which reports only the task's own launches. */
static inline status_t chg_reports_collect(task_t *task) {
  if (chg_runtime.is_checked) /* checked mode has findings of its own */
    return chg_reports_collect_covered(task, NULL);
  for (task_queue_t *queue = task->queues; queue; queue = queue->next) {
    reports_t *reports = &queue->reports;
    bool is_idle = chg_queue_launches_are_done(queue);
    if (chg_reports_are_waiting(reports))
      return chg_reports_collect_covered(task, NULL);
    if (is_idle)
      atomic_store_explicit(&reports->is_unread, false, memory_order_release);
  }
  return chg_halts_open ? chg_reports_collect_covered(task, NULL) : CHPL_GPU_OK;
}

/* False once all of a source's launches so far have been read, and no halt of theirs is kept. */
bool chg_source_may_report(struct mark mark);
/* Call before a queue that has had a halt becomes able to report another. */
void chg_reports_note_reset(const task_queue_t *queue);
/* Prints a queue's text, and keeps its halt for whoever waits next. For the queue's own task. */
status_t chg_reports_read(task_queue_t *queue);
/* Call as the task's work moves to another queue, since tickets cannot order two streams. */
void chg_reports_note_departure(task_t *task, reports_t *reports);
/* Blames the noted loss of a device on the launch of this task that may have caused it. */
void chg_reports_blame_launch(task_t *task);
/* Leaves the halts of a task that is ending to other tasks' waits, or to the process's exit. */
void chg_reports_disown(task_t *task);
/* Prints all text, and every failure that no task has been told of. Tells whether there was one. */
bool chg_reports_print_at_exit(void);
void chg_reports_release_all(void);

/* Gives a number that no other task or source of launches has. */
uint64_t chg_new_id(void);

#endif
