/* The kernels of the tests of transfers. */
#include "tests/conformance/kernels/pause.h"

int32_t chpl_nodeID;

CHPL_GPU_KERNEL void read_node(int32_t *out) {
  *out = chpl_nodeID;
}

CHPL_GPU_KERNEL void store_later(int32_t *out, int32_t value, int64_t count, int64_t ticks) {
  await(NULL, ticks);
  for (int64_t i = 0; i < count; i++)
    out[i] = value;
}

/* The flags say that it has started, that it may end, and that it was told so in time. */
CHPL_GPU_KERNEL void wait_at_gate(int *flags, int64_t ticks) {
  raise_flag(&flags[0]);
  flags[2] = await(&flags[1], ticks);
}

CHPL_GPU_KERNEL void halt(void) {
  CHPL_GPU_HALT("this launch fails");
}
