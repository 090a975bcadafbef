#include "bench/memory/churn.h"

#include <stdlib.h>
#include <string.h>

#include "bench/memory/sizes.h"
#include "chpl-gpu.h"

static int64_t ticks_per_ms;

churn_t *churn_create(void) {
  churn_t *churn = memset(bench_alloc(sizeof *churn), 0, sizeof *churn);
  churn->flags = chpl_gpu_mem_calloc(2, sizeof(int), 0, 0, 0);
  ticks_per_ms = chpl_gpu_device_clock_rate(0);
  return churn;
}

void churn_destroy(churn_t *churn) {
  for (size_t i = 0; i < CHURN_SLOTS; i++)
    chpl_gpu_mem_free(churn->blocks[i].start, 0, 0);
  chpl_gpu_mem_free(churn->flags, 0, 0);
  free(churn);
}

void churn_draw(churn_t *churn) {
  for (size_t i = 0; i < CHURN_STEPS; i++) {
    churn->steps[i].slot = (uint32_t)(bench_random() % CHURN_SLOTS);
    churn->steps[i].size = (uint32_t)random_size(4096, LARGEST_BLOCK);
  }
}

void churn_run(void *state) {
  churn_t *churn = state;
  for (size_t i = 0; i < CHURN_STEPS; i++) {
    churn_block_t *block = &churn->blocks[churn->steps[i].slot];
    chpl_gpu_mem_free(block->start, 0, 0);
    block->size = churn->steps[i].size;
    block->start = chpl_gpu_mem_array_alloc(block->size, 0, 0, 0);
  }
}

void churn_hold(churn_t *churn, int microseconds) {
  int *saw_flag = &churn->flags[1];
  int64_t ticks = ticks_per_ms * microseconds / 1000;
  (void)chpl_gpu_set_task_sync(false);
  void *cfg = chpl_gpu_init_kernel_cfg("hold", 1, 1, 3, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&churn->flags);
  chpl_gpu_arg_pass(cfg, (void *)&saw_flag);
  chpl_gpu_arg_pass(cfg, &ticks);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

bool churn_release(churn_t *churn) {
  __atomic_store_n(&churn->flags[0], 1, __ATOMIC_SEQ_CST);
  chpl_gpu_task_fence();
  churn->flags[0] = 0;
  return churn->flags[1];
}

static int by_start(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const churn_block_t *)left)->start;
  uintptr_t b = (uintptr_t)((const churn_block_t *)right)->start;
  return (a > b) - (a < b);
}

bool churn_blocks_are_apart(churn_block_t *blocks, size_t count) {
  qsort(blocks, count, sizeof *blocks, by_start);
  for (size_t i = 1; i < count; i++)
    if ((uintptr_t)blocks[i - 1].start + blocks[i - 1].size > (uintptr_t)blocks[i].start)
      return false;
  return blocks[0].start != NULL;
}
