/* Refuses a launch whose atomics might be lost. */
#ifndef CHG_LAUNCH_ATOMICS_H
#define CHG_LAUNCH_ATOMICS_H

#include "runtime/queue/submit.h"

status_t chg_require_atomics_slowly(const launch_t *launch);

/* Call once the launch has its parameters. */
static inline status_t chg_require_atomics(const launch_t *launch) {
  return launch->binding->flags & KERNEL_UPDATES ? chg_require_atomics_slowly(launch) : CHPL_GPU_OK;
}

#endif
