/* Times work on the device's clock, for the profile and the trace. A span puts a timer before and
 * after its work, and is read once the stream is past it, so nothing waits on its account. Nor does
 * it fail a call: work that cannot be timed is only counted. */
#ifndef CHG_SPANS_H
#define CHG_SPANS_H

#include "runtime/core/task.h"
#include "runtime/diag/work.h"

typedef struct span span_t;

/* Fixed while the runtime runs. */
extern bool chg_timing;

/* With a NULL lane the work is the host's. Gives NULL inside another span of the lane. */
span_t *chg_span_open(task_t *task, lane_t *lane, const work_t *work);
void chg_span_end(span_t *span, status_t status);

/* Takes the work's fields, and does not evaluate them unless work is timed. */
#define SPAN_OPEN(task, lane, ...)                                                                 \
  (chg_timing ? chg_span_open(task, lane, &(work_t){__VA_ARGS__}) : NULL)

/* After the work is queued. Work that failed is left out. Gives the status back. */
static inline status_t chg_span_close(span_t *span, status_t status) {
  if (span)
    chg_span_end(span, status);
  return status;
}

/* As the device is opened: ties its clock to the host's. */
void chg_spans_start_clock(device_t *device);
/* Reports the spans that have ended. Unless it is thorough, it may leave those of a busy stream. */
void chg_spans_settle(bool is_thorough);
/* Waits this long for the work so far, and then reports the rest without a time. */
void chg_spans_settle_all(uint64_t patience_ns);
void chg_spans_release_all(void);

#endif
