/* The failure sweep: one whole run of the runtime, repeated with each call in turn made to fail. */
#ifndef SWEEP_H
#define SWEEP_H

/* The runtime's allocation with this number fails, counting from the next as 1. */
void fail_allocation(long number);

/* Uses every part of the runtime. It exits with 1 unless each failure is a clear error or goes
 * unnoticed, the step that failed works when tried again, and all results are right. */
void run_workload(void);

/* Both kinds of planned failure write this to stderr when they happen. */
#define FAILURE_MARK "fails with"

#endif
