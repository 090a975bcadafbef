/* What kernels tell the host: text, halts and faults. */
#ifndef CHG_REPORTS_H
#define CHG_REPORTS_H

#include "runtime/core/task.h"

/* Before a launch on the lane. */
status_t chg_reports_prepare(lane_t *lane, bool prints);

/* After the lane's last work, which is `count` launches that end with this one. */
static inline void chg_reports_note_launches(lane_t *lane, const char *kernel, site_t site,
                                             uint64_t count) {
  reports_t *reports = &lane->reports;
  if (chg_known_done((moment_t){lane->stream, reports->launched}))
    reports->unfinished = 0;
  reports->unfinished += count;
  reports->kernel = kernel;
  reports->site = site;
  reports->launched = lane->last;
}

/* As the task's work moves to another lane. Tickets cannot order the launches of two streams. */
void chg_reports_note_departure(task_t *task, reports_t *reports);

/* Prints the text that has arrived. */
void chg_reports_print(reports_t *reports);
/* The same for all the task's lanes, with what the driver holds. */
void chg_reports_flush(task_t *task);
/* After a wait: prints, and fails with the task's first halt, which no later call will see. */
status_t chg_reports_collect(task_t *task);
bool chg_reports_are_empty(const reports_t *reports);

/* Puts the noted loss of a device down to the launch of this task that may have caused it. */
void chg_reports_blame_launch(task_t *task);

#endif
