/* The life cycle of all that watches a program: the profile, the trace and a vendor's profiler. */
#ifndef CHG_OBSERVERS_H
#define CHG_OBSERVERS_H

#include "runtime/core/device.h"
#include "runtime/diag/trace.h"

/* Once the back end has started. */
status_t chg_observers_start(void);
void chg_observers_note_open_device(device_t *device);
/* Once the devices are idle. */
void chg_observers_stop(void);
/* Prints the profile and ends the trace, once. Exit does it; this is for one who goes round exit.
 */
void chg_observers_report(void);

/* For while chg_tracing, at the end of an outermost call. `error` is NULL if it worked. */
void chg_observers_note_call(task_t *task, const chpl_gpu_error_t *error);

#endif
