/* The kernel of plugin.c, which is built with three versions. */
#include "tests/conformance/kernels/pause.h"

#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION 1
#endif

CHPL_GPU_KERNEL void map_0(volatile int *out, int64_t ticks) {
  await(NULL, ticks);
  *out = PLUGIN_VERSION;
}
