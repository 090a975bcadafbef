/* The device shim implements <chpl-gpu-device.h>. It is compiled to bitcode, which compiler/lower
 * links into each kernel file. This is what its portable files, its target files and compiler/lower
 * share. */
#ifndef CHG_SHIM_H
#define CHG_SHIM_H

#include "gpu/kernel_abi.h"

#define CHPL_GPU_DEVICE_CODE 1
#include <chpl-gpu-device.h>

enum { AXIS_X, AXIS_Y, AXIS_Z };

/* ---- Markers, which compiler/lower replaces ---- */

/* The running thread's context. Each target decides what that holds. */
const void *chg_shim_context(void);
/* Becomes chg_shim_save_context in kernels that need it, and nothing in the others. */
void chg_shim_keep_context(const void *context);

/* ---- Each target's file defines these ----
 * It also defines the header's barriers, fences, ballot, clock, warp size, lane and dynamic shared
 * memory. */

/* The slot by which the context reaches functions that were not inlined into their kernel. */
void chg_shim_save_context(const void *context);
const void *chg_shim_load_context(void);

const launch_state_t *chg_shim_state(void);
uint32_t chg_shim_thread(int axis);
uint32_t chg_shim_block(int axis); /* without launch_state_t.block_offset */
uint32_t chg_shim_block_dim(int axis);
/* A word for each thread of the block, which only block reductions use. GPUs have none. */
uint64_t *chg_shim_block_scratch(void);
bool chg_shim_has_scratch(void);
/* `lane` exists. */
uint32_t chg_shim_shuffle_32(uint32_t value, uint32_t lane);
uint64_t chg_shim_shuffle_64(uint64_t value, uint32_t lane);
__attribute__((noreturn)) void chg_shim_stop(void);
/* The stack pointer as the thread began, in a KERNEL_GROWS_STACK kernel. */
void chg_shim_set_stack_base(uint64_t base);
uint64_t chg_shim_stack_base(void);
/* The CPU's and AMD's alone, for NVVM's registers. The second is chpl_gpu_clock with all its bits.
 */
uint32_t chg_shim_dynamic_shared_bytes(void);
uint64_t chg_shim_long_clock(void);

/* ---- For any file ---- */

/* The thread's number in its block. */
static inline uint32_t thread_rank(void) {
  return chg_shim_thread(AXIS_X) +
         chg_shim_block_dim(AXIS_X) *
             (chg_shim_thread(AXIS_Y) + chg_shim_block_dim(AXIS_Y) * chg_shim_thread(AXIS_Z));
}

static inline uint32_t threads_in_block(void) {
  return chg_shim_block_dim(AXIS_X) * chg_shim_block_dim(AXIS_Y) * chg_shim_block_dim(AXIS_Z);
}

/* The warp size, or fewer in a block's last warp. */
static inline uint32_t lanes_in_warp(void) {
  uint32_t size = chpl_gpu_warp_size();
  uint32_t from_first_lane = threads_in_block() - (thread_rank() & ~(size - 1));
  return from_first_lane < size ? from_first_lane : size;
}

/* Prints, and gives how many arguments the format took. A `count` of AS_VPRINTF means that the
 * values are laid out as for CUDA's vprintf: each has 4 or 8 bytes, and lies at a multiple of its
 * size. */
uint32_t chg_shim_print(const char *format, const uint64_t *values, uint32_t count);
#define AS_VPRINTF 0x80000000U

/* Stands for chpl_gpu_halt_at. */
__attribute__((noreturn)) void chg_shim_halt_at(const char *file, int32_t line, int64_t code,
                                                const char *format, const uint64_t *values,
                                                uint32_t count);

/* The arguments that follow a format. Those that are missing count as 0. */
typedef struct {
  const uint64_t *next;
  uint32_t left;
} printed_t;

static inline uint64_t next_printed(printed_t *arguments) {
  if (arguments->left == 0)
    return 0;
  arguments->left--;
  return *arguments->next++;
}

static inline bool is_one_of(char c, const char *set) {
  while (*set && *set != c)
    set++;
  return *set != '\0';
}

#endif
