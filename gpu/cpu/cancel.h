/* Cancelling launches, those that are running included. */
#ifndef CHG_CPU_CANCEL_H
#define CHG_CPU_CANCEL_H

#include "gpu/backend.h"
#include "gpu/cpu/executor.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* A launch's part in it. */
typedef struct {
  const gpu_stream_t *stream; /* NULL if it cannot be cancelled */
  uint64_t queued_after;      /* this many cancellations, of all streams */
  atomic_bool is_cut_short;
} cancellable_t;

/* An executor's part. A canceller reads only these copies, since the launch may end meanwhile. */
typedef struct runner {
  LIST_ENTRY(runner) link;
  executor_t *executor;
  _Atomic(const gpu_stream_t *) stream; /* NULL between runs */
  _Atomic uint64_t queued_after;
  _Atomic pthread_t thread;
  cancellable_t *launch;
  uint32_t misses; /* signals that have found it where it could not leave */
} runner_t;

void chg_cpu_runner_add(runner_t *runner, executor_t *executor);
void chg_cpu_runner_remove(runner_t *runner);

cancellable_t chg_cpu_cancellable(const gpu_stream_t *stream, const launch_t *launch);
/* Does as chg_cpu_executor_run, unless or until the launch is cancelled. */
void chg_cpu_run_unless_cancelled(cancellable_t *launch, executor_t *executor, const grid_t *grid,
                                  uint64_t first, uint64_t end);
/* Call once no thread runs a launch that was cut short, or could not start. It then looks like one
 * that halted. */
void chg_cpu_report_halt(const launch_state_t *state, int64_t code, const char *message);

status_t chg_cpu_stream_cancel(gpu_stream_t *stream);

#endif
