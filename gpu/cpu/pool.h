/* The threads that help whoever runs a stream's work: one fewer than there are cores. */
#ifndef CHG_CPU_POOL_H
#define CHG_CPU_POOL_H

#include "gpu/cpu/executor.h"
#include "gpu/cpu/threads.h"

/* What one unit of some kind of job took when last it ran, in nanoseconds; 0 before it has. */
typedef _Atomic uint64_t unit_cost_t;

/* Work made of units, each of which may wait for those before it. */
typedef struct job {
  void (*run)(const struct job *job, executor_t *executor, uint64_t first, uint64_t end);
  uint64_t units;
  unit_cost_t *cost;
  const grid_t *grid; /* for which an executor must be prepared, if any */
} job_t;

status_t chg_cpu_pool_start(void);
void chg_cpu_pool_stop(void);

/* Returns when all is done, and needs no helper to be free. `executor` is prepared. */
void chg_cpu_pool_run(const job_t *job, executor_t *executor);

#endif
