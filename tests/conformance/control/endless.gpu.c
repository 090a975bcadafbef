/* Kernels that run until they are cancelled. Only the CPU has code for them. Each raises flags[0]
 * as it starts, and would end if flags[1] were raised. */
#include <chpl-gpu-device.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

CHPL_GPU_KERNEL void endless_loop(volatile int *flags) {
  for (flags[0] = 1; !flags[1];)
    ;
}

CHPL_GPU_KERNEL void endless_maths(volatile int *flags) {
  double x = flags[0] = 1;
  while (!flags[1])
    x = tgamma(1 + fmod(x, 3));
  flags[0] = (int)x;
}

CHPL_GPU_KERNEL void endless_copies(volatile int *flags) {
  static char bytes[2][1 << 20];
  for (flags[0] = 1; !flags[1]; flags[0] = 1 + bytes[0][flags[1]])
    memcpy(bytes[!flags[1]], bytes[flags[1]], sizeof *bytes);
}

CHPL_GPU_KERNEL void endless_heap(volatile int *flags) {
  for (flags[0] = 1; !flags[1];)
    free(malloc(24));
}

/* Its format shows nothing, but has so many flags that it is nearly always inside printf. */
CHPL_GPU_KERNEL void endless_printing(volatile int *flags) {
  char format[4096] = "%";
  memcpy((char *)memset(format + 1, '-', 4000) + 4000, ".0s", sizeof ".0s");
  while (!flags[1]) {
    chpl_gpu_printf1(format, "");
    flags[0] = 1;
  }
}

CHPL_GPU_KERNEL void endless_barriers(volatile int *flags) {
  flags[0] = 1;
  do
    chpl_gpu_force_sync();
  while (!chpl_gpu_ballot(flags[1]));
}

static void meet(int depth) { /* NOLINT(misc-no-recursion): that makes each thread a fiber */
  if (depth)
    meet(depth - 1);
  chpl_gpu_force_sync();
  (void)chpl_gpu_ballot(true);
}

CHPL_GPU_KERNEL void endless_fibers(volatile int *flags) {
  for (flags[0] = 1; !flags[1];)
    meet(flags[0]);
}
