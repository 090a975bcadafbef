/* Allocating and freeing behind a running kernel, against the driver's stream-ordered allocator. */
#include "bench/driver.h"
#include "bench/memory/churn.h"
#include "bench/memory/rows.h"
#include "bench/memory/sizes.h"
#include "chpl-gpu.h"

enum { LONGEST_HOLD_MICROSECONDS = 500000, FEW = 10000, MANY = 100000 };

static chpl_gpu_stream_t *drivers_stream;

static void prepare(void *churn) {
  churn_draw(churn);
  churn_hold(churn, LONGEST_HOLD_MICROSECONDS);
}

static bool verify(void *state) {
  churn_t *churn = state;
  return churn_release(churn) && churn_blocks_are_apart(churn->blocks, CHURN_SLOTS);
}

static void prepare_driver(void *churn) {
  (void)chpl_gpu_set_stream(drivers_stream);
  prepare(churn);
}

static void run_driver(void *state) {
  churn_t *churn = state;
  for (size_t i = 0; i < CHURN_STEPS; i++) {
    churn_block_t *block = &churn->blocks[churn->steps[i].slot];
    CUdeviceptr start = (uintptr_t)block->start;
    block->size = churn->steps[i].size;
    if (start)
      CU(cuMemFreeAsync, start, driver.stream);
    CU(cuMemAllocAsync, &start, block->size, driver.stream);
    block->start = (char *)(uintptr_t)start;
  }
}

/* While its pool grows the driver may outlast the kernel, which only helps it. */
static bool verify_driver(void *state) {
  churn_t *churn = state;
  churn_release(churn);
  (void)chpl_gpu_set_stream(NULL);
  chpl_gpu_task_fence();
  return churn_blocks_are_apart(churn->blocks, CHURN_SLOTS);
}

static void compare_with_driver(churn_t *ours) {
  CUmemoryPool pool = NULL;
  CU(cuDeviceGetDefaultMemPool, &pool, driver.device);
  CU(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX});
  drivers_stream = chpl_gpu_stream_adopt(driver.stream);
  churn_t *drivers = churn_create();
  bench_compare(&(bench_job_t){
      "allocate and free",
      BENCH_SPEEDUP,
      CHURN_STEPS,
      6,
      {NULL, prepare, churn_run, verify, ours},
      {"cuMemAllocAsync and cuMemFreeAsync", prepare_driver, run_driver, verify_driver, drivers}});
  chpl_gpu_stream_destroy(drivers_stream);
  churn_destroy(drivers);
}

/* The other live blocks are of 256 B to 16 KiB, and a third of the space among them is holes. */
static void *crowd[MANY + MANY / 2];

static void set_crowd(size_t live) {
  for (size_t i = 0; i < sizeof crowd / sizeof *crowd; i++)
    chpl_gpu_mem_free(crowd[i], 0, 0);
  for (size_t i = 0; i < sizeof crowd / sizeof *crowd; i++)
    crowd[i] =
        i < live + live / 2 ? chpl_gpu_mem_array_alloc(random_size(256, 16384), 0, 0, 0) : NULL;
  for (size_t i = 0; i < live + live / 2; i += 3) {
    chpl_gpu_mem_free(crowd[i], 0, 0);
    crowd[i] = NULL;
  }
}

static void prepare_among_few(void *churn) {
  set_crowd(FEW);
  prepare(churn);
}

static void prepare_among_many(void *churn) {
  set_crowd(MANY);
  prepare(churn);
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  churn_t *churn = churn_create();
  driver_open();
  if (bench_wants("allocate and free"))
    compare_with_driver(churn);
  bench_compare(&(bench_job_t){"among 100,000 live blocks",
                               BENCH_TIME,
                               CHURN_STEPS,
                               1.3,
                               {NULL, prepare_among_many, churn_run, verify, churn},
                               {"among 10,000", prepare_among_few, churn_run, verify, churn}});
  set_crowd(0);
  churn_destroy(churn);
  compare_queries();
  chpl_gpu_mem_trim();
  compare_threads();
  driver_close();
  return bench_finish();
}
