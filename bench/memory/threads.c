/* Eight threads that allocate and free, each handing every tenth block to the next to free, against
 * one thread that does all their steps and frees all its blocks itself. */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "bench/memory/churn.h"
#include "bench/memory/rows.h"
#include "chpl-gpu.h"

enum {
  THREADS = 8,
  PASSES = 4, /* over the steps, so that waking the threads counts for little */
  HANDED_SHARE = 10,
  INBOX = 16,
  STEPS_PER_KERNEL = 2048,
  KERNEL_MICROSECONDS = 100,
};

typedef struct worker {
  _Alignas(128) churn_t *churn;
  struct worker *neighbour;
  pthread_t thread;
  struct {
    _Alignas(128) void *_Atomic block;
  } inbox[INBOX];
} worker_t;

static worker_t workers[THREADS];
static pthread_barrier_t barrier;
static atomic_int still_working;
static bool with_kernels, is_over;

/* The inbox is a ring; `taken` counts what has left it. */
static bool free_from_inbox(worker_t *worker, size_t *taken) {
  void *_Atomic *place = &worker->inbox[*taken % INBOX].block;
  void *block = atomic_load_explicit(place, memory_order_acquire);
  if (block) {
    atomic_store_explicit(place, NULL, memory_order_relaxed);
    chpl_gpu_mem_free(block, 0, 0);
    ++*taken;
  }
  return block != NULL;
}

static void replace_blocks(worker_t *worker, size_t count, size_t *handed, size_t *taken) {
  churn_t *churn = worker->churn;
  for (size_t i = 0; i < count; i++) {
    if (with_kernels && i % STEPS_PER_KERNEL == 0)
      churn_hold(churn, KERNEL_MICROSECONDS);
    churn_block_t *block = &churn->blocks[churn->steps[i % CHURN_STEPS].slot];
    if (handed && i % HANDED_SHARE == 0 && block->start) {
      void *_Atomic *place = &worker->neighbour->inbox[(*handed)++ % INBOX].block;
      do
        free_from_inbox(worker, taken);
      while (atomic_load_explicit(place, memory_order_relaxed));
      atomic_store_explicit(place, block->start, memory_order_release);
    } else {
      chpl_gpu_mem_free(block->start, 0, 0);
    }
    block->size = churn->steps[i % CHURN_STEPS].size;
    block->start = chpl_gpu_mem_array_alloc(block->size, 0, 0, 0);
  }
}

static void *work(void *state) {
  size_t handed = 0, taken = 0;
  for (pthread_barrier_wait(&barrier); !is_over; pthread_barrier_wait(&barrier)) {
    replace_blocks(state, (size_t)PASSES * CHURN_STEPS, &handed, &taken);
    for (still_working--; still_working;)
      free_from_inbox(state, &taken);
    while (free_from_inbox(state, &taken))
      ;
    chpl_gpu_task_fence();
    pthread_barrier_wait(&barrier);
  }
  return NULL;
}

static void draw_for_all(void *state) {
  (void)state;
  for (size_t k = 0; k < THREADS; k++)
    churn_draw(workers[k].churn);
}

static void run_all(void *state) {
  (void)state;
  still_working = THREADS;
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
}

static void run_alone(void *state) {
  replace_blocks(state, (size_t)THREADS * PASSES * CHURN_STEPS, NULL, NULL);
  chpl_gpu_task_fence();
}

static bool all_are_apart(void *state) {
  (void)state;
  churn_block_t blocks[THREADS * CHURN_SLOTS];
  for (size_t i = 0; i < (size_t)THREADS * CHURN_SLOTS; i++)
    blocks[i] = workers[i / CHURN_SLOTS].churn->blocks[i % CHURN_SLOTS];
  return churn_blocks_are_apart(blocks, (size_t)THREADS * CHURN_SLOTS);
}

static void draw_for_one(void *state) {
  churn_draw(((worker_t *)state)->churn);
}

static bool own_are_apart(void *state) {
  return churn_blocks_are_apart(((worker_t *)state)->churn->blocks, CHURN_SLOTS);
}

static void compare(const char *name, worker_t *alone) {
  bench_compare(&(bench_job_t){name,
                               BENCH_SPEEDUP,
                               (double)THREADS * PASSES * CHURN_STEPS,
                               4,
                               {NULL, draw_for_all, run_all, all_are_apart, NULL},
                               {"one thread", draw_for_one, run_alone, own_are_apart, alone}});
}

void compare_threads(void) {
  static worker_t alone;
  alone.churn = churn_create();
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (size_t k = 0; k < THREADS; k++) {
    workers[k].churn = churn_create();
    workers[k].neighbour = &workers[(k + 1) % THREADS];
    if (pthread_create(&workers[k].thread, NULL, work, &workers[k]) != 0)
      errx(EXIT_FAILURE, "cannot start a thread");
  }
  compare("8 threads, device idle", &alone);
  with_kernels = true;
  compare("8 threads, kernels in flight", &alone);
  is_over = true;
  pthread_barrier_wait(&barrier);
  for (size_t k = 0; k < THREADS; k++) {
    pthread_join(workers[k].thread, NULL);
    churn_destroy(workers[k].churn);
  }
  churn_destroy(alone.churn);
}
