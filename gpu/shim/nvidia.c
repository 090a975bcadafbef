/* The shim for NVIDIA GPUs, from PTX 7.0 and sm_70. A thread's context is the launch state. */
#include "gpu/shim/shim.h"

#define SHARED __attribute__((address_space(3)))

enum { WARP_SIZE = 32 };
/* Warp operations do not wait for lanes that have exited or never existed. */
#define ALL_LANES 0xffffffffU

/* Intrinsics rather than assembly, since the optimiser knows their ranges. */
#define DECLARE_REGISTER(name, ptx)                                                                \
  uint32_t read_##name(void) __asm__("llvm.nvvm.read.ptx.sreg." ptx)
#define DEFINE_INDEX(function, name)                                                               \
  DECLARE_REGISTER(name##_x, #name ".x");                                                          \
  DECLARE_REGISTER(name##_y, #name ".y");                                                          \
  DECLARE_REGISTER(name##_z, #name ".z");                                                          \
  uint32_t function(int axis) {                                                                    \
    return axis == AXIS_X   ? read_##name##_x()                                                    \
           : axis == AXIS_Y ? read_##name##_y()                                                    \
                            : read_##name##_z();                                                   \
  }

DEFINE_INDEX(chg_shim_thread, tid)
DEFINE_INDEX(chg_shim_block, ctaid)
DEFINE_INDEX(chg_shim_block_dim, ntid)
DECLARE_REGISTER(lane, "laneid");
DECLARE_REGISTER(clock, "clock");

/* Every thread stores the same bytes before it reads any, so no barrier is needed. */
static SHARED launch_state_t context_slot __attribute__((loader_uninitialized));

void chg_shim_save_context(const void *context) {
  context_slot = *(const launch_state_t *)context;
}

const void *chg_shim_load_context(void) {
  return (const void *)&context_slot;
}

const launch_state_t *chg_shim_state(void) {
  return chg_shim_context();
}

bool chg_shim_takes_turns(void) {
  return false;
}

void *chpl_gpu_dynamic_shared(void) {
  extern SHARED char chg_shim_dynamic_shared[] __attribute__((aligned(16)));
  return (void *)chg_shim_dynamic_shared;
}

/* Not bar.sync, which requires that a warp's threads arrive together. */
void chpl_gpu_force_sync(void) {
  __asm__ volatile("barrier.sync 0;" ::: "memory");
}

void chpl_gpu_fence_block(void) {
  __asm__ volatile("membar.cta;" ::: "memory");
}

void chpl_gpu_fence(void) {
  __asm__ volatile("membar.gl;" ::: "memory");
}

void chpl_gpu_fence_system(void) {
  __asm__ volatile("membar.sys;" ::: "memory");
}

uint32_t chpl_gpu_warp_size(void) {
  return WARP_SIZE;
}

uint32_t chpl_gpu_lane_id(void) {
  return read_lane();
}

void chpl_gpu_force_warp_sync(unsigned mask) {
  __asm__ volatile("bar.warp.sync %0;" : : "r"(mask) : "memory");
}

uint32_t vote_ballot(uint32_t mask, bool vote) __asm__("llvm.nvvm.vote.ballot.sync");

uint64_t chpl_gpu_ballot(bool vote) {
  return vote_ballot(ALL_LANES, vote);
}

uint32_t shuffle_index(uint32_t mask, uint32_t value, uint32_t lane,
                       uint32_t last_lane) __asm__("llvm.nvvm.shfl.sync.idx.i32");

uint32_t chg_shim_shuffle_32(uint32_t value, uint32_t lane) {
  return shuffle_index(ALL_LANES, value, lane, WARP_SIZE - 1);
}

uint64_t chg_shim_shuffle_64(uint64_t value, uint32_t lane) {
  uint64_t low = chg_shim_shuffle_32((uint32_t)value, lane);
  uint64_t high = chg_shim_shuffle_32((uint32_t)(value >> 32), lane);
  return high << 32 | low;
}

unsigned chpl_gpu_atomic_inc_uint(unsigned *place, unsigned limit) {
  unsigned old;
  __asm__ volatile("atom.inc.u32 %0, [%1], %2;" : "=r"(old) : "l"(place), "r"(limit) : "memory");
  return old;
}

unsigned chpl_gpu_atomic_dec_uint(unsigned *place, unsigned limit) {
  unsigned old;
  __asm__ volatile("atom.dec.u32 %0, [%1], %2;" : "=r"(old) : "l"(place), "r"(limit) : "memory");
  return old;
}

unsigned chpl_gpu_clock(int32_t ln, int32_t fn) {
  (void)ln;
  (void)fn;
  return read_clock();
}

void chg_shim_stop(void) {
  __asm__ volatile("exit;" ::: "memory");
  __builtin_unreachable();
}

/* Ends a KERNEL_CAN_SIGNAL kernel. The barrier orders the block's writes before its first thread's
 * release, and the last block's acquire orders every block's before the signal. */
void chg_shim_signal_exit(const launch_state_t *state) {
  if (__builtin_expect(state->signal_blocks == 0, 1))
    return;
  chpl_gpu_force_sync();
  if (chg_shim_thread(AXIS_X) | chg_shim_thread(AXIS_Y) | chg_shim_thread(AXIS_Z))
    return;
  uint32_t last = state->signal_blocks - 1;
  uint32_t exited = 0;
  if (last != 0) /* inc wraps to 0 after `last` */
    __asm__ volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(exited)
                     : "l"(&state->control->blocks_exited), "r"(last)
                     : "memory");
  if (exited == last)
    __asm__ volatile("st.release.sys.u64 [%0], %1;"
                     :
                     : "l"(&state->mailbox->signal), "l"(state->ticket)
                     : "memory");
}
