/* A small user-level scheduler: many tasks of host.h over a few threads. A task that yields goes to
 * the back of one queue, so it usually resumes on another thread. */
#ifndef CONFORMANCE_SCHEDULER_H
#define CONFORMANCE_SCHEDULER_H

#include "tests/conformance/host.h"

/* Runs the tasks to their ends, and gives how often one resumed on another thread. */
size_t schedule(task_t **tasks, size_t count, int threads);

#endif
