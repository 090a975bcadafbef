/* Lets the handler of faults tell this back end's work from the host's. */
#ifndef CHG_CPU_EXECUTION_HOOKS_H
#define CHG_CPU_EXECUTION_HOOKS_H

#include <stdbool.h>

#include "gpu/kernel_abi.h"

typedef struct {
  /* Around a run of one stream's work. The second comes before anyone sees the run's end. */
  void (*begin_stream)(void), (*end_stream)(void);
  /* On each thread, around its share of a launch, or of a copy or set, whose `launch` is NULL. */
  void (*note_work)(bool is_working, const launch_state_t *launch);
} cpu_execution_hooks_t;

/* While there is one, work is held back until somebody waits for it or asks whether it is done.
 * It changes only while no device is open. */
extern const cpu_execution_hooks_t *chg_cpu_execution_hooks;

typedef struct {
  /* On each thread, around its share of a launch. */
  void (*begin)(const launch_state_t *launch), (*end)(void);
} cpu_kernel_hooks_t;

/* These change nothing about how work runs. They too change only while no device is open. */
extern const cpu_kernel_hooks_t *chg_cpu_kernel_hooks;

#endif
