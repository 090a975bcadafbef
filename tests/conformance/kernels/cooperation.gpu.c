/* Kernels whose threads work together. */
#include <chpl-gpu-device.h>

#include "tests/conformance/kernels/types.h"

enum { MAX_BLOCK = 1024 };

static uint32_t place_in_block(void) {
  return chpl_gpu_getThreadIdxY() * chpl_gpu_getBlockDimX() + chpl_gpu_getThreadIdxX();
}

/* The threads past the bound return before the barrier. */
CHPL_GPU_KERNEL void reverse_each_block(int *cells, int64_t n) {
  static CHPL_GPU_SHARED int tile[MAX_BLOCK];
  int64_t i = chpl_gpu_global_id();
  if (i >= n)
    return;
  int64_t me = chpl_gpu_getThreadIdxX();
  int64_t left = n - (i - me);
  int64_t live = left < chpl_gpu_getBlockDimX() ? left : chpl_gpu_getBlockDimX();
  tile[me] = cells[i];
  chpl_gpu_force_sync();
  cells[i] = tile[live - 1 - me];
}

__attribute__((noinline)) static int64_t block_sum(int64_t mine) {
  static CHPL_GPU_SHARED int64_t partial[MAX_BLOCK];
  uint32_t me = chpl_gpu_getThreadIdxX();
  partial[me] = mine;
  for (uint32_t half = MAX_BLOCK / 2; half > 0; half /= 2) {
    chpl_gpu_force_sync();
    if (me < half && me + half < chpl_gpu_getBlockDimX())
      partial[me] += partial[me + half];
  }
  chpl_gpu_force_sync();
  return partial[0];
}

/* The last block to finish adds up the sums of all, into sums[0]. */
CHPL_GPU_KERNEL void sum_thread_numbers(volatile int64_t *sums, unsigned *finished) {
  int64_t sum = block_sum(chpl_gpu_global_id());
  if (chpl_gpu_getThreadIdxX() != 0)
    return;
  sums[1 + chpl_gpu_getBlockIdxX()] = sum;
  chpl_gpu_fence();
  if (chpl_gpu_atomic_add_uint(finished, 1) + 1 != chpl_gpu_getGridDimX())
    return;
  chpl_gpu_fence();
  for (uint32_t block = 0; block < chpl_gpu_getGridDimX(); block++)
    sums[0] += sums[1 + block];
}

/* Counts the cells, static or dynamic, that lost what another thread put there. */
CHPL_GPU_KERNEL void check_shared_memory(int *wrong, uint32_t dynamic_cells) {
  static CHPL_GPU_SHARED uint8_t fixed[251];
  uint32_t *dynamic = chpl_gpu_dynamic_shared();
  uint32_t me = chpl_gpu_getThreadIdxX();
  uint32_t threads = chpl_gpu_getBlockDimX();
  uint32_t salt = chpl_gpu_getBlockIdxX();
  for (uint32_t i = me; i < sizeof fixed; i += threads)
    fixed[i] = (uint8_t)(i + salt);
  for (uint32_t i = me; i < dynamic_cells; i += threads)
    dynamic[i] = ~i + salt;
  chpl_gpu_fence_block();
  chpl_gpu_force_sync();
  int mistakes = (uintptr_t)dynamic % 16 != 0;
  for (uint32_t i = threads - 1 - me; i < sizeof fixed; i += threads)
    mistakes += fixed[i] != (uint8_t)(i + salt);
  for (uint32_t i = threads - 1 - me; i < dynamic_cells; i += threads)
    mistakes += dynamic[i] != ~i + salt;
  chpl_gpu_atomic_add_int(wrong, mistakes);
  chpl_gpu_atomic_add_int(wrong + 1, 1);
}

/* Each thread keeps an array of its own across the barriers. */
CHPL_GPU_KERNEL void keep_locals(int *out, int pick) {
  int me = (int)chpl_gpu_global_id();
  volatile int locals[256];
  for (int i = 0; i < 256; i++) {
    locals[i] = me * 1000 + i;
    if (i % 64 == 0)
      chpl_gpu_force_sync();
  }
  out[me] = locals[(me + pick) % 256];
}

CHPL_GPU_KERNEL void trade_in_warps(trades_t *out) {
  uint32_t me = place_in_block();
  uint32_t threads = chpl_gpu_getBlockDimX() * chpl_gpu_getBlockDimY();
  trades_t *mine = &out[chpl_gpu_getBlockIdxX() * threads + me];
  mine->warp_size = chpl_gpu_warp_size();
  mine->lane = chpl_gpu_lane_id();
  mine->from_fifth = chpl_gpu_shuffle((int16_t)-me, 5);
  mine->from_below = chpl_gpu_shuffle_up((double)me + 0.5, 3);
  mine->from_above = chpl_gpu_shuffle_down(((uint64_t)me << 40) + me, 7);
  mine->from_across = chpl_gpu_shuffle_xor((float)me, 17);
  mine->thirds = chpl_gpu_ballot(me % 3 == 0);
}

CHPL_GPU_KERNEL void vote_after_returns(uint64_t *votes, uint32_t voters) {
  uint32_t me = chpl_gpu_getThreadIdxX();
  if (me < voters)
    votes[me] = chpl_gpu_ballot(true);
}

/* Neighbours swap through shared memory: all of a warp, then only its first 16 lanes. */
CHPL_GPU_KERNEL void swap_after_warp_sync(uint32_t *out) {
  static CHPL_GPU_SHARED uint32_t first[MAX_BLOCK];
  static CHPL_GPU_SHARED uint32_t second[MAX_BLOCK];
  uint32_t me = chpl_gpu_getThreadIdxX();
  first[me] = me;
  chpl_gpu_force_warp_sync(~0U);
  uint32_t value = first[me ^ (chpl_gpu_warp_size() - 1)];
  if (chpl_gpu_lane_id() < 16) {
    second[me] = value;
    chpl_gpu_force_warp_sync(0xFFFF);
    value = second[me ^ 1];
  }
  chpl_gpu_force_sync();
  out[me] = value;
}
