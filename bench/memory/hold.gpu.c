#include <chpl-gpu-device.h>

/* Keeps its stream busy for this long, or until the host raises the flag. */
CHPL_GPU_KERNEL void hold(const volatile int *flag, int *saw_flag, int64_t ticks) {
  for (unsigned last = chpl_gpu_clock(0, 0); ticks > 0 && !*flag;) {
    unsigned now = chpl_gpu_clock(0, 0);
    ticks -= now == last ? 1 : now - last;
    last = now;
  }
  *saw_flag = *flag;
}
