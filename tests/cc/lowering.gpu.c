/* Kernels for tests/cc/lowering.c. */
#include "tests/cc/guard_cases.h"

#include <chpl-gpu-device.h>

#define DEFINE_KERNEL(name, condition)                                                             \
  CHPL_GPU_KERNEL void name(uint8_t *passed, uint64_t offset, uint64_t low, uint64_t high) {       \
    uint64_t id = (uint64_t)chpl_gpu_global_id();                                                  \
    uint32_t chapel_id =                                                                           \
        chpl_gpu_getBlockIdxX() * chpl_gpu_getBlockDimX() + chpl_gpu_getThreadIdxX();              \
    (void)chapel_id, (void)low, (void)high;                                                        \
    if (condition)                                                                                 \
      passed[id] = 1;                                                                              \
  }
EACH_GUARD(DEFINE_KERNEL)

/* The rest set every element to 1 if they work. */

static CHPL_GPU_SHARED uint32_t common[128];

/* Recursion keeps this out of line, so it finds its thread through the slot after each barrier. */
static uint32_t sum_of_neighbours(uint32_t count) {
  if (count == 0)
    return 0;
  uint32_t rest = sum_of_neighbours(count - 1);
  chpl_gpu_force_sync();
  common[chpl_gpu_getThreadIdxX()] = chpl_gpu_getThreadIdxX() * count;
  chpl_gpu_force_sync();
  return rest + common[chpl_gpu_getThreadIdxX() ^ 1];
}

CHPL_GPU_KERNEL void recursive_barriers(uint8_t *passed) {
  passed[chpl_gpu_global_id()] = sum_of_neighbours(4) == 10 * (chpl_gpu_getThreadIdxX() ^ 1);
}

CHPL_GPU_KERNEL void shared_addresses(uint8_t *passed) {
  static CHPL_GPU_SHARED uint32_t own[129];
  uint32_t *buffers[] = {common, own + 1};
  uint32_t x = chpl_gpu_getThreadIdxX();
  buffers[x & 1][x] = x;
  buffers[~x & 1][x] = 1000;
  chpl_gpu_force_sync();
  passed[chpl_gpu_global_id()] = common[x ^ 1] + own[(x ^ 1) + 1] == (x ^ 1) + 1000;
}

CHPL_GPU_KERNEL void restrict_at_barriers(uint8_t *restrict passed) {
  int64_t i = chpl_gpu_global_id();
  passed[i] = 2;
  chpl_gpu_force_sync();
  passed[i ^ 1] = 3;
  chpl_gpu_force_sync();
  passed[i] = passed[i] == 3;
}

/* In a vector loop, threads would share this array. */
CHPL_GPU_KERNEL void private_arrays(uint8_t *passed) {
  uint32_t x = chpl_gpu_getThreadIdxX(), own[4] = {0};
  int64_t i = chpl_gpu_global_id();
  own[passed[i]] = x;
  passed[i] = own[passed[i] * 2] == x;
}

typedef struct __attribute__((packed)) {
  uint64_t value;
} packed_t;

CHPL_GPU_KERNEL void packed_parameter(uint8_t *passed, char one, packed_t two, char three) {
  passed[chpl_gpu_global_id()] = one == 1 && two.value == 2 && three == 3;
}

/* The compiler can see how the operands start, but not those that are read from `opaque`. */
#define SAME_BOTH_WAYS(T, dividend, divisor)                                                       \
  __extension__({                                                                                  \
    volatile T opaque[] = {(T)(dividend), (T)(divisor)};                                           \
    (T)(dividend) / (T)(divisor) == opaque[0] / opaque[1] &&                                       \
        (T)(dividend) % (T)(divisor) == opaque[0] % opaque[1];                                     \
  })

CHPL_GPU_KERNEL void divisions_of_leading_ones(uint8_t *passed) {
  int64_t id = chpl_gpu_global_id();
  int8_t small = (int8_t)(id | 1);
  int32_t medium = (int32_t)((uint32_t)id * 0x9E3779B9U | 1);
  passed[id] =
      SAME_BOTH_WAYS(uint64_t, UINT64_MAX, (uint32_t)medium) &&
      SAME_BOTH_WAYS(uint64_t, medium, small) && SAME_BOTH_WAYS(uint64_t, medium, 10) &&
      SAME_BOTH_WAYS(uint32_t, UINT32_MAX, (uint8_t)small) &&
      SAME_BOTH_WAYS(uint32_t, (int16_t)medium, small) && SAME_BOTH_WAYS(uint32_t, small, 10) &&
      SAME_BOTH_WAYS(uint16_t, small, small / 4 | 1) && SAME_BOTH_WAYS(int64_t, INT32_MIN, small) &&
      SAME_BOTH_WAYS(int64_t, medium, small) && SAME_BOTH_WAYS(int32_t, -(1 << 23), small) &&
      SAME_BOTH_WAYS(int32_t, medium >> 8, small);
}
