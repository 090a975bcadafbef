/* Events: a place in a stream that the host or another stream can wait for. */
#ifndef CHG_EVENT_H
#define CHG_EVENT_H

#include "runtime/queue/submit.h"

/* Records an event after all the work that the task's next work would follow. */
status_t chg_event_record(task_t *task, bool is_timed, chpl_gpu_event_t **recorded);
status_t chg_event_query(task_t *task, const chpl_gpu_event_t *handle, bool *done);
status_t chg_event_synchronize(task_t *task, chpl_gpu_event_t *handle);
status_t chg_event_destroy(task_t *task, chpl_gpu_event_t *handle);
void chg_events_release_all(void);

#endif
