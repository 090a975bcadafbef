/* Kernels that call the block reductions. */
#include <chpl-gpu-device.h>

/* The thread's number in the grid, block by block. */
static uint32_t place(void) {
  uint32_t k = chpl_gpu_getBlockIdxZ();
  k = k * chpl_gpu_getGridDimY() + chpl_gpu_getBlockIdxY();
  k = k * chpl_gpu_getGridDimX() + chpl_gpu_getBlockIdxX();
  k = k * chpl_gpu_getBlockDimZ() + chpl_gpu_getThreadIdxZ();
  k = k * chpl_gpu_getBlockDimY() + chpl_gpu_getThreadIdxY();
  return k * chpl_gpu_getBlockDimX() + chpl_gpu_getThreadIdxX();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_KERNEL(name, T, size)                                                               \
  CHPL_GPU_KERNEL void reduce_blocks_##name(const T *in, T *sums, T *least, T *most) {             \
    T mine = in[place()];                                                                          \
    chpl_gpu_dev_sum_breduce_##name(mine, sums);                                                   \
    chpl_gpu_dev_min_breduce_##name(mine, least);                                                  \
    chpl_gpu_dev_max_breduce_##name##_##size(mine, most);                                          \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_KERNEL(chpl_bool, bool, 32)
DEFINE_KERNEL(int8_t, int8_t, 64)
DEFINE_KERNEL(int16_t, int16_t, 128)
DEFINE_KERNEL(int32_t, int32_t, 256)
DEFINE_KERNEL(int64_t, int64_t, 512)
DEFINE_KERNEL(uint8_t, uint8_t, 1024)
DEFINE_KERNEL(uint16_t, uint16_t, 32)
DEFINE_KERNEL(uint32_t, uint32_t, 64)
DEFINE_KERNEL(uint64_t, uint64_t, 128)
DEFINE_KERNEL(_real32, float, 256)
DEFINE_KERNEL(_real64, double, 512)

/* Each round adds the last one's result to every thread's number. Half of each warp comes late. */
CHPL_GPU_KERNEL void reduce_blocks_in_rounds(double *sums, int rounds) {
  double last = 0;
  for (int round = 0; round < rounds; round++) {
    if (chpl_gpu_lane_id() < 16)
      chpl_gpu_force_warp_sync(0xffff);
    chpl_gpu_dev_max_breduce_double(last + chpl_gpu_getThreadIdxX(), sums);
    chpl_gpu_dev_sum_breduce_double(last + chpl_gpu_getThreadIdxX(), sums);
    chpl_gpu_force_sync();
    last = sums[chpl_gpu_getBlockIdxX()];
  }
}

CHPL_GPU_KERNEL void reduce_blocks_after_halts(float *sums, int first, int last) {
  int me = (int)chpl_gpu_getThreadIdxX();
  if (me >= first && me <= last)
    CHPL_GPU_HALT("before the sum");
  chpl_gpu_dev_sum_breduce_float(1, sums);
}
