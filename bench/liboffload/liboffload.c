/* Launches and allocations against LLVM's liboffload, in the same spinning context. */
#include <chpl-gpu.h>

#include "bench/driver.h"
#include "bench/launches.h"
#include "bench/liboffload/library.h"
#include "bench/memory/churn.h"
#include "bench/memory/sizes.h"

BENCH_EMBED(fold_cubin, "bench/fold.cu.cubin");

enum { SMALLEST_BLOCK = 4096, BLOCK_SIZES = 15 };
_Static_assert(SMALLEST_BLOCK << (BLOCK_SIZES - 1) == LARGEST_BLOCK, "as in the pool's benchmark");

static void *fold_value, *fold_records;
static fold_record_t *pinned_records, *device_records; /* two of each, allocated once */

static void launch_and_wait(void *kernel, const uint64_t *arguments, size_t size) {
  static const offload_launch_size_t one_block = {1, {1, 1, 1}, {FOLD_THREADS, 1, 1}, 0};
  OL(olLaunchKernel, offload.queue, offload.gpu, kernel, arguments, size, &one_block);
  OL(olSyncQueue, offload.queue);
}

static void peer_plain(void *state) {
  launches_t *launches = state;
  for (int k = 0; k < LAUNCHES_PER_RUN; k++) {
    uint64_t arguments[] = {(uintptr_t)launches->cells, launches->inputs[k].value, FOLD_THREADS};
    launch_and_wait(fold_value, arguments, sizeof arguments);
  }
}

/* liboffload has no offloaded arguments. This is the quickest way to write them: one copy. */
static void peer_offloaded(void *state) {
  launches_t *launches = state;
  uint64_t arguments[] = {(uintptr_t)launches->cells, (uintptr_t)&device_records[0],
                          (uintptr_t)&device_records[1], FOLD_THREADS};
  for (int k = 0; k < LAUNCHES_PER_RUN; k++) {
    pinned_records[0] = launches->inputs[k].left;
    pinned_records[1] = launches->inputs[k].right;
    OL(olMemcpy, offload.queue, device_records, offload.gpu, pinned_records, offload.host,
       2 * sizeof *pinned_records);
    launch_and_wait(fold_records, arguments, sizeof arguments);
  }
}

static void compare_launch(launches_t *launches, const char *name, void (*ours)(void *),
                           void (*peer)(void *)) {
  bench_compare(&(bench_job_t){name, BENCH_SPEEDUP, LAUNCHES_PER_RUN, 1,
                               launches_side(launches, NULL, ours),
                               launches_side(launches, "liboffload", peer)});
}

static void compare_launches(void) {
  void *program = NULL;
  OL(olCreateProgram, offload.gpu, fold_cubin, BENCH_EMBEDDED_SIZE(fold_cubin), &program);
  OL(olGetSymbol, program, "nvcc_fold_value", OFFLOAD_KERNEL_SYMBOL, &fold_value);
  OL(olGetSymbol, program, "nvcc_fold_records", OFFLOAD_KERNEL_SYMBOL, &fold_records);
  size_t bytes = 2 * sizeof(fold_record_t);
  OL(olMemAlloc, offload.gpu, OFFLOAD_HOST_MEMORY, bytes, (void **)&pinned_records);
  OL(olMemAlloc, offload.gpu, OFFLOAD_DEVICE_MEMORY, bytes, (void **)&device_records);

  launches_t *launches = launches_create();
  compare_launch(launches, "liboffload: launch", launch_plain, peer_plain);
  compare_launch(launches, "liboffload: launch offloaded", launch_offloaded, peer_offloaded);
  launches_destroy(launches);

  OL(olMemFree, pinned_records);
  OL(olMemFree, device_records);
  OL(olDestroyProgram, program);
}

/* Powers of two, since liboffload reuses a block only for the very same size. */
static void draw_steps(void *state) {
  churn_t *churn = state;
  churn_draw(churn);
  for (size_t i = 0; i < CHURN_STEPS; i++)
    churn->steps[i].size = (uint32_t)SMALLEST_BLOCK << bench_random() % BLOCK_SIZES;
}

static void peer_free(churn_block_t *block) {
  if (block->start)
    OL(olMemFree, block->start);
  block->start = NULL;
}

static void peer_churn(void *state) {
  churn_t *churn = state;
  for (size_t i = 0; i < CHURN_STEPS; i++) {
    churn_block_t *block = &churn->blocks[churn->steps[i].slot];
    peer_free(block);
    block->size = churn->steps[i].size;
    OL(olMemAlloc, offload.gpu, OFFLOAD_DEVICE_MEMORY, block->size, (void **)&block->start);
  }
}

static bool blocks_are_apart(void *churn) {
  return churn_blocks_are_apart(((churn_t *)churn)->blocks, CHURN_SLOTS);
}

/* On an idle device, since liboffload's free does not follow queued work. */
static void compare_allocations(void) {
  churn_t *ours = churn_create(), *peers = churn_create();
  bench_compare(&(bench_job_t){"liboffload: allocate and free",
                               BENCH_SPEEDUP,
                               CHURN_STEPS,
                               1,
                               {NULL, draw_steps, churn_run, blocks_are_apart, ours},
                               {"liboffload", draw_steps, peer_churn, blocks_are_apart, peers}});
  for (size_t i = 0; i < CHURN_SLOTS; i++)
    peer_free(&peers->blocks[i]);
  churn_destroy(ours);
  churn_destroy(peers);
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  driver_open();
  offload_open(LARGEST_BLOCK);
  compare_launches();
  compare_allocations();
  offload_close();
  driver_close();
  return bench_finish();
}
