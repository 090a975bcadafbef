/* How the host waits: it spins briefly, then yields to other tasks, or sleeps if there are none. */
#ifndef CHG_WAIT_H
#define CHG_WAIT_H

#include "runtime/core/device.h"
#include "runtime/core/hooks.h"

/* Starts as zeros. */
typedef struct {
  uint64_t began_ns, waited_ns;
} patience_t;

/* Call between two looks at what is awaited, with no lock held: the task may change threads. */
void chg_pause(patience_t *patience);

/* Whether to hand a wait to the back end, which then keeps the thread. */
static inline bool chg_waits_block(void) {
  return chg_runtime.backend->waits_well && !chg_hooks.yield;
}

status_t chg_wait_for_event(device_t *device, gpu_event_t *event);

#endif
