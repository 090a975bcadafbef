/* A small language runtime for the hosted tests: tasks with their own stacks that move between
 * threads, privatized objects, file names and a node number, all supplied through the hooks. */
#ifndef CONFORMANCE_HOST_H
#define CONFORMANCE_HOST_H

#include "tests/conformance/suite.h"

enum { HOST_NODE = 3, HOST_FILE_INDEX = 70000, HOST_PIDS = 40, HOST_MEM_LIMIT = 64 * MIB };
#define HOST_FILE "hosted.chpl"

/* Before init. */
void become_host(void);

/* The privatized objects, by pid. */
extern _Thread_local int64_t host_objects[HOST_PIDS][2];

typedef struct task task_t;

/* A task that was sent to `device`. Its body may not assert, and task_end follows it. */
task_t *new_task(c_sublocid_t device, void (*body)(void *context), void *context);
/* Runs the task until it yields or ends, and tells whether it has ended. */
bool step_task(task_t *task);
bool step_task_on_new_thread(task_t *task);
/* What the yield hook does. */
void yield_task(void);

/* Runs `body` as a task on the caller's own stack, which is quick, but cannot yield. */
void run_short_task(c_sublocid_t device, void (*body)(void *context), void *context);

#endif
