#include "runtime/core/wait.h"

#include <sched.h>
#include <time.h>

#include "runtime/diag/trace.h"

enum {
  SPIN_NS = 30000,    /* a few short kernels */
  AWAKE_NS = 4000000, /* from here on, the lateness of a sleep is small beside the wait */
  SLEEP_SHARE = 128,
  LONGEST_SLEEP_NS = 1000000,
};

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

void chg_pause(patience_t *patience) {
  uint64_t now_ns = chg_now_ns();
  if (!patience->began_ns)
    patience->began_ns = now_ns;
  uint64_t waited = patience->waited_ns = now_ns - patience->began_ns;
  if (waited < SPIN_NS)
    relax();
  else if (chg_hooks.yield)
    chg_hooks.yield();
  else if (waited < AWAKE_NS)
    sched_yield();
  else
    nanosleep(&(struct timespec){.tv_nsec = (long)MIN(waited / SLEEP_SHARE, LONGEST_SLEEP_NS)},
              NULL);
}

static status_t wait_for_event(device_t *device, gpu_event_t *event) {
  if (chg_waits_block())
    return chg_device_result(device, chg_runtime.backend->event_wait(event));
  for (patience_t patience = {0};; chg_pause(&patience)) {
    bool done = false;
    TRY(chg_device_result(device, chg_runtime.backend->event_query(event, &done)));
    if (done)
      return CHPL_GPU_OK;
  }
}

status_t chg_wait_for_event(device_t *device, gpu_event_t *event) {
  uint64_t began = chg_trace_wait_begin();
  return chg_trace_wait_end(began, wait_for_event(device, event));
}
