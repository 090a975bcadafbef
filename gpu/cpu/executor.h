/* What a thread needs to run blocks: shared memory and stacks. One thread uses it at a time, and
 * kernels never touch that thread's own stack. */
#ifndef CHG_CPU_EXECUTOR_H
#define CHG_CPU_EXECUTOR_H

#include "gpu/kernel_abi.h"

#include <stdbool.h>

typedef struct executor executor_t;

typedef struct {
  cpu_entry_t entry;
  const void *parameters;
  uint32_t grid[3], block[3];
  uint32_t static_shared, dynamic_shared, warp_size;
  uint32_t most_joined; /* how many blocks one call of the entry may run, if more than 1 */
  bool cooperates;
} grid_t;

static inline uint64_t grid_blocks(const grid_t *grid) {
  return (uint64_t)grid->grid[0] * grid->grid[1] * grid->grid[2];
}

/* Gives NULL when memory is short. */
executor_t *chg_cpu_executor_create(void);
void chg_cpu_executor_destroy(executor_t *executor);

/* Must succeed before `grid` is run. It may be called while the executor runs another grid. */
bool chg_cpu_executor_prepare(executor_t *executor, const grid_t *grid);
/* Must succeed too, on the thread that is about to run `grid`: it guards the stacks. Unless that is
 * a helper of the pool, it may wait for other streams, and the second call must follow the run. */
bool chg_cpu_executor_guard(executor_t *executor, const grid_t *grid, bool is_helper);
void chg_cpu_executor_rest(executor_t *executor, const grid_t *grid);
/* Runs blocks [first, end) in order, counting along x first. */
void chg_cpu_executor_run(executor_t *executor, const grid_t *grid, uint64_t first, uint64_t end);

/* These are for cancel.c. The second gives the kernel's thread whose stack holds the address, or
 * NULL. The third is called on that stack, and ends the run of blocks. */
struct runner *chg_cpu_executor_runner(executor_t *executor);
cpu_thread_t *chg_cpu_executor_thread_at(executor_t *executor, uintptr_t address);
void chg_cpu_executor_abandon(executor_t *executor, cpu_thread_t *thread);

#endif
