/* The state of the whole runtime, which is fixed between the first init and the last finalize. */
#ifndef CHG_RUNTIME_H
#define CHG_RUNTIME_H

#include <pthread.h>
#include <stdatomic.h>

#include "runtime/base/error.h"
#include "runtime/base/settings.h"

typedef enum { PHASE_NEW, PHASE_RUNNING, PHASE_FINALIZED, PHASE_FORKED } phase_t;

/* The only calls from a lower layer to a higher one. The first init supplies them. */
typedef struct {
  /* Runs before an outermost call raises its error, and at every such call if `ends_calls`. */
  void (*end_call)(task_t *task, status_t status);
  void (*end_thread)(task_t *task);
  /* Once the back end has opened the device. The device works even if this fails. */
  status_t (*open_device)(int index);
  /* Returns once the profile and the trace are written, by this thread or by another. */
  void (*end_process)(void);
} upcalls_t;

typedef struct {
  _Atomic phase_t phase;
  _Atomic uint64_t generation; /* changes at each stop, which makes older pointers stale */
  atomic_bool exiting, ends_calls;
  atomic_bool is_checked; /* chg_checking, for calls that may race with a start or a stop */
  _Atomic(const upcalls_t *) upcalls;
  const gpu_backend_t *backend;
  int device_count;
  setting_value_t settings[SETTING_COUNT];
} runtime_t;

extern runtime_t chg_runtime;

/* Guards the tables that work without the runtime: handles, names and the process's error handler.
 * No other lock is taken under it, and fork takes it, so that a child can still raise errors. */
extern pthread_mutex_t chg_tables_lock;

static inline bool chg_is_running(void) {
  return chg_runtime.phase == PHASE_RUNNING;
}

status_t chg_require_running(const task_t *task);
/* Refuses what can only be set before init; `what` names it in the message. */
status_t chg_require_stopped(const char *what);

#endif
