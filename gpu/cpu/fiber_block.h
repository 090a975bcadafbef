/* Runs the threads of a block as fibers, for kernels with barriers or warp operations. */
#ifndef CHG_CPU_FIBER_BLOCK_H
#define CHG_CPU_FIBER_BLOCK_H

#include "gpu/cpu/stacks.h"
#include "gpu/kernel_abi.h"

typedef struct fiber_block fiber_block_t;

/* Gives NULL when there is no room for the stacks. */
fiber_block_t *chg_cpu_fiber_block_create(void);
void chg_cpu_fiber_block_destroy(fiber_block_t *block);

/* Each thread of a block that is run needs a stack with a guard. */
stacks_t *chg_cpu_fiber_block_stacks(fiber_block_t *block);
/* `first_thread` is what that thread sees, but for `services`. */
void chg_cpu_fiber_block_run(fiber_block_t *block, cpu_entry_t entry, const void *parameters,
                             const cpu_thread_t *first_thread);
/* The thread that is in the kernel, and whose stack holds the address; or NULL. */
cpu_thread_t *chg_cpu_fiber_block_thread_at(fiber_block_t *block, uintptr_t address);

#endif
