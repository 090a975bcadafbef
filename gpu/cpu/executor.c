/* Runs a stretch of a grid's blocks. */
#include "gpu/cpu/executor.h"

#include "gpu/cpu/cancel.h"
#include "gpu/cpu/device_limits.h"
#include "gpu/cpu/fiber_block.h"
#include "gpu/cpu/stacks.h"
#include "gpu/cpu/threads.h"

#include <stdalign.h>
#include <sys/mman.h>

enum {
  SHARED_ALIGNMENT = 128,
  SHARED_GAP = 128, /* before and after each kind of shared memory, for ASan */
  LOOP_STACK_BYTES = CPU_LOOP_STACK_BYTES + CPU_SPARE_STACK_BYTES,
};

struct executor {
  cpu_thread_t block; /* first, since stop_block is given its address */
  const grid_t *grid;
  uint64_t blocks_left;
  uint32_t static_shared, dynamic_shared; /* the sizes that `block` is set up for */
  fiber_block_t *fibers;
  context_t caller, loop; /* `loop` runs the kernels that need no fibers */
  stacks_t loop_stack;
  runner_t runner;
  alignas(SHARED_ALIGNMENT) uint64_t scratch[CPU_SCRATCH_WORDS];
  alignas(SHARED_ALIGNMENT) char shared[CPU_MAX_SHARED_BYTES + SHARED_ALIGNMENT + 3 * SHARED_GAP];
};

/* Kernels round to nearest and keep denormals, whatever the thread that runs them had chosen. */
#if defined(__x86_64__)
enum { KERNEL_FLOAT_MODE = 0x1f80, FLOAT_EXCEPTION_FLAGS = 0x3f };

static uint64_t float_mode(void) {
  return __builtin_ia32_stmxcsr();
}

static void set_float_mode(uint64_t mode) {
  __builtin_ia32_ldmxcsr((uint32_t)mode);
}
#else
enum { KERNEL_FLOAT_MODE = 0, FLOAT_EXCEPTION_FLAGS = 0 };

static uint64_t float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static void set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#endif

static void finish_block(executor_t *executor) {
  uint32_t *index = executor->block.block;
  executor->blocks_left--;
  for (int axis = 0; axis < 3 && ++index[axis] == executor->grid->grid[axis]; axis++)
    index[axis] = 0;
}

/* A kernel whose blocks are joined does not halt. */
static void run_next_blocks(executor_t *executor, const grid_t *grid) {
  cpu_thread_t *self = &executor->block;
  uint32_t count = 1;
  if (grid->most_joined > 1) {
    count = grid->grid[0] - self->block[0];
    count = count < grid->most_joined ? count : grid->most_joined;
    count = count < executor->blocks_left ? count : (uint32_t)executor->blocks_left;
  }
  self->row_length = count * grid->block[0];
  grid->entry(grid->parameters, self);
  self->block[0] += count - 1;
  executor->blocks_left -= count - 1;
}

static void run_kernel_blocks(void *argument) {
  executor_t *executor = argument;
  for (;;) {
    for (; executor->blocks_left > 0; finish_block(executor))
      run_next_blocks(executor, executor->grid);
    context_switch(&executor->loop, &executor->caller, false);
  }
}

static void stop_block(cpu_thread_t *self) {
  executor_t *executor = (executor_t *)self;
  context_switch(&executor->loop, &executor->caller, true);
}

static void run_as_loops(executor_t *executor) {
  /* The loop keeps its place in the executor, so after a halt a new one carries on. */
  while (context_switch(&executor->caller, &executor->loop, 0)) {
    chg_cpu_context_restart(&executor->loop);
    finish_block(executor);
  }
}

static void run_as_fibers(executor_t *executor) {
  const grid_t *grid = executor->grid;
  for (; executor->blocks_left > 0; finish_block(executor))
    chg_cpu_fiber_block_run(executor->fibers, grid->entry, grid->parameters, &executor->block);
}

static void lay_out_shared(executor_t *executor, uint32_t static_size, uint32_t dynamic_size) {
  cpu_thread_t *block = &executor->block;
  size_t padded = ((size_t)static_size + SHARED_ALIGNMENT - 1) & ~(size_t)(SHARED_ALIGNMENT - 1);
  executor->static_shared = static_size;
  executor->dynamic_shared = dynamic_size;
  block->dynamic_shared_bytes = dynamic_size;
  block->static_shared = executor->shared + SHARED_GAP;
  block->dynamic_shared = block->static_shared + padded + SHARED_GAP;
  if (asan_poison) {
    asan_poison(executor->shared, sizeof executor->shared);
    asan_unpoison(block->static_shared, static_size);
    asan_unpoison(block->dynamic_shared, dynamic_size);
  }
}

void chg_cpu_executor_run(executor_t *executor, const grid_t *grid, uint64_t first, uint64_t end) {
  executor->grid = grid;
  executor->blocks_left = end - first;
  executor->block.warp_size = grid->warp_size;
  for (int axis = 0; axis < 3; axis++) {
    executor->block.block_dim[axis] = grid->block[axis];
    executor->block.block[axis] = (uint32_t)(first % grid->grid[axis]);
    first /= grid->grid[axis];
  }
  if (grid->static_shared != executor->static_shared ||
      grid->dynamic_shared != executor->dynamic_shared)
    lay_out_shared(executor, grid->static_shared, grid->dynamic_shared);

  uint64_t own_mode = float_mode();
  if ((own_mode & ~(uint64_t)FLOAT_EXCEPTION_FLAGS) != KERNEL_FLOAT_MODE)
    set_float_mode(KERNEL_FLOAT_MODE);
  if (grid->cooperates)
    run_as_fibers(executor);
  else
    run_as_loops(executor);
  if (float_mode() != own_mode)
    set_float_mode(own_mode);
}

bool chg_cpu_executor_prepare(executor_t *executor, const grid_t *grid) {
  if (grid->cooperates && !executor->fibers)
    executor->fibers = chg_cpu_fiber_block_create();
  return !grid->cooperates || executor->fibers;
}

bool chg_cpu_executor_guard(executor_t *executor, const grid_t *grid, bool is_helper) {
  if (!grid->cooperates)
    return chg_cpu_stacks_guard(&executor->loop_stack, 1, STACKS_FOR_LOOPS);
  return chg_cpu_stacks_guard(chg_cpu_fiber_block_stacks(executor->fibers),
                              grid->block[0] * grid->block[1] * grid->block[2],
                              is_helper ? STACKS_FOR_POOL : STACKS_FOR_STREAM);
}

void chg_cpu_executor_rest(executor_t *executor, const grid_t *grid) {
  if (grid->cooperates)
    chg_cpu_stacks_rest(chg_cpu_fiber_block_stacks(executor->fibers));
}

runner_t *chg_cpu_executor_runner(executor_t *executor) {
  return &executor->runner;
}

cpu_thread_t *chg_cpu_executor_thread_at(executor_t *executor, uintptr_t address) {
  if (context_has_address(&executor->loop, address))
    return &executor->block;
  return executor->fibers ? chg_cpu_fiber_block_thread_at(executor->fibers, address) : NULL;
}

void chg_cpu_executor_abandon(executor_t *executor, cpu_thread_t *thread) {
  executor->blocks_left = 1;
  thread->services->stop_block(thread);
}

executor_t *chg_cpu_executor_create(void) {
  static const cpu_services_t services = {.stop_block = stop_block, .clock = chg_cpu_nanoseconds};
  executor_t *executor = chg_cpu_reserve_pages(sizeof *executor);
  if (!executor)
    return NULL;
  if (!chg_cpu_stacks_reserve(&executor->loop_stack, 1, LOOP_STACK_BYTES)) {
    munmap(executor, sizeof *executor);
    return NULL;
  }
  chg_cpu_stacks_take(&executor->loop_stack, &executor->loop, run_kernel_blocks, executor);
  executor->block.services = &services;
  executor->block.scratch = executor->scratch;
  lay_out_shared(executor, 0, 0);
  chg_cpu_runner_add(&executor->runner, executor);
  return executor;
}

void chg_cpu_executor_destroy(executor_t *executor) {
  if (!executor)
    return;
  chg_cpu_runner_remove(&executor->runner);
  if (executor->fibers)
    chg_cpu_fiber_block_destroy(executor->fibers);
  chg_cpu_context_destroy(&executor->loop);
  chg_cpu_stacks_release(&executor->loop_stack);
  if (asan_unpoison)
    asan_unpoison(executor->shared, sizeof executor->shared);
  munmap(executor, sizeof *executor);
}
