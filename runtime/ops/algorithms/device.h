/* What the algorithms' GPU kernels share. Their blocks are whole warps, in one dimension. */
#ifndef CHG_ALGORITHMS_DEVICE_H
#define CHG_ALGORITHMS_DEVICE_H

#include <chpl-gpu-device.h>

#include "runtime/ops/algorithms/fold.h"

#define UNROLLED _Pragma("clang loop unroll(full)")
#define IN_FOURS _Pragma("clang loop unroll_count(4) vectorize(disable)")
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

enum { SMALLEST_WARP = 32 };

typedef uint32_t vector_t __attribute__((vector_size(VECTOR_BYTES)));

SPECIALISED uint64_t least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint32_t warp_index(void) {
  return chpl_gpu_getThreadIdxX() / chpl_gpu_warp_size();
}

static inline uint32_t lane_index(void) {
  return chpl_gpu_getThreadIdxX() % chpl_gpu_warp_size();
}

static inline bool is_last_lane(void) {
  return lane_index() == chpl_gpu_warp_size() - 1;
}

static inline uint64_t earlier_lanes(void) {
  return (UINT64_C(1) << lane_index()) - 1;
}

/* In halves, so that a warp of 32 needs one instruction. */
static inline uint32_t count_lanes(uint64_t lanes) {
  return (uint32_t)(__builtin_popcount((uint32_t)lanes) +
                    __builtin_popcount((uint32_t)(lanes >> 32)));
}

static inline bool fits_vectors(const void *address) {
  return (uintptr_t)address % VECTOR_BYTES == 0;
}

SPECIALISED uint64_t vector_element(vector_t vector, uint32_t i, uint32_t width) {
  if (width == 8)
    return (uint64_t)vector[2 * i + 1] << 32 | vector[2 * i];
  return wrapped(vector[i * width / 4] >> (i * width % 4 * 8), width);
}

/* Blocks may start in any order, so one that will wait for earlier tiles takes its turn
 * from a counter. The last leaves the counter at 0. Ends with a barrier. */
static inline uint32_t take_turn(uint32_t *counter) {
  static CHPL_GPU_SHARED uint32_t turn;
  uint32_t last = chpl_gpu_getGridDimX() - 1;
  if (chpl_gpu_getThreadIdxX() == 0)
    turn = last ? chpl_gpu_atomic_inc_uint(counter, last) : 0;
  chpl_gpu_force_sync();
  return turn;
}

#endif
