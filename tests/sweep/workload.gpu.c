/* The sweep's kernels. */
#include <chpl-gpu-device.h>

int32_t chpl_nodeID;
int bias = 3;

CHPL_GPU_KERNEL void add(int *cells, const int *by, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    cells[i] += *by + chpl_nodeID;
}

CHPL_GPU_KERNEL void count(int none, int *counts) {
  chpl_gpu_dev_sum_breduce_int32_t(none + 1, counts);
}

CHPL_GPU_KERNEL void complain(void) {
  printf("%s", "");
  CHPL_GPU_HALT_CODE(bias, "as planned");
}
