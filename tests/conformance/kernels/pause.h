/* Waiting inside a kernel. Every wait ends by the clock, so that no failure leaves one spinning. */
#ifndef CONFORMANCE_PAUSE_H
#define CONFORMANCE_PAUSE_H

#include <chpl-gpu-device.h>

/* Whether the flag, if there is one, was raised in time. */
static inline bool await(const volatile int *flag, int64_t ticks) {
  for (unsigned last = chpl_gpu_clock(0, 0); ticks > 0;) {
    if (flag && *flag)
      return true;
    unsigned now = chpl_gpu_clock(0, 0);
    ticks -= now == last ? 1 : now - last;
    last = now;
  }
  return false;
}

static inline void raise_flag(volatile int *flag) {
  *flag = 1;
  chpl_gpu_fence_system();
}

#endif
