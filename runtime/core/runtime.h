/* The state of the whole runtime, which is fixed between the first init and the last finalize. */
#ifndef CHG_RUNTIME_H
#define CHG_RUNTIME_H

#include <stdatomic.h>

#include "runtime/core/error.h"
#include "runtime/core/settings.h"

typedef enum { PHASE_NEW, PHASE_RUNNING, PHASE_FINALIZED, PHASE_FORKED } phase_t;

typedef struct {
  _Atomic phase_t phase;
  _Atomic uint64_t generation; /* changes at each stop, which makes older pointers stale */
  atomic_bool exiting;
  const gpu_backend_t *backend;
  int device_count;
  setting_value_t settings[SETTING_COUNT];
} runtime_t;

extern runtime_t chg_runtime;

static inline bool chg_is_running(void) {
  return chg_runtime.phase == PHASE_RUNNING;
}

status_t chg_require_running(const task_t *task);
/* For what is set before init; `what` names it in the message. */
status_t chg_require_stopped(const char *what);

/* Keeps the runtime from stopping, for work that no public call vouches for. */
void chg_life_cycle_lock(void);
void chg_life_cycle_unlock(void);

#endif
