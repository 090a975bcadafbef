/* An image with globals: Chapel's three, and some of its own. */
#include "tests/conformance/kernels/pause.h"

int32_t chpl_nodeID;
int chpl_haltFlag;
void **chpl_privateObjects;

int tally = 40;
double weights[100];

CHPL_GPU_KERNEL void advance_tally(int *out) {
  *out = ++tally + (int)weights[99];
}

/* The next three match the kernels of ready-made.cu. */
CHPL_GPU_KERNEL void read_node(int *out) {
  *out = chpl_nodeID;
}

CHPL_GPU_KERNEL void read_object(int64_t *out, int64_t pid, int halt, int64_t ticks) {
  if (halt)
    chpl_haltFlag = 1;
  await(NULL, ticks);
  *out = ((int64_t *)chpl_privateObjects[pid])[1];
}

CHPL_GPU_KERNEL void meet_and_read(int *mine, const int *others, int64_t *seen, int64_t ticks) {
  raise_flag(mine);
  *seen = await(others, ticks) ? ((int64_t *)chpl_privateObjects[4])[1] : -1;
}
