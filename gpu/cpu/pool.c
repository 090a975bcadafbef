/* Spreads a job over the cores.
 *
 * The job is cut into one range per core. Each helper starts on the same range of every job, so
 * that it meets the data it had before, and then takes chunks from the fronts of the others. The
 * job's owner goes through the ranges in order, so the lowest unfinished unit is always being run
 * or about to be. */
#include "gpu/cpu/pool.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_POSTS = 64,                    /* further jobs at one time go unhelped */
  WORTH_SHARING_NANOSECONDS = 12000, /* of work in all */
  CHUNKS_PER_RANGE = 16,
  POST_OPEN = 1 << 30,
};

typedef struct {
  alignas(CACHE_LINE) _Atomic uint64_t next;
  uint64_t end, largest_chunk;
} range_t;

/* A job on offer. Posts outlive jobs, so a late helper finds one closed or reused, never freed. */
typedef struct {
  alignas(CACHE_LINE) atomic_uint visitors; /* plus POST_OPEN while more may come */
  bell_t emptied;
  _Atomic uint64_t busy_nanoseconds;
  const job_t *job;
  range_t *ranges;
  uint32_t range_count;
} post_t;

typedef struct {
  pthread_t thread;
  executor_t *executor;
} helper_t;

static struct {
  post_t posts[MAX_POSTS];
  _Atomic uint64_t taken_posts;
  bell_t posted;
  atomic_bool stopping;
  helper_t *helpers;
  uint32_t helper_count;
  range_t *ranges;
} pool;

static uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

/* Chunks shrink towards the end of a range, so that everyone finishes together. */
static bool claim_chunk(range_t *range, uint64_t *first, uint64_t *end) {
  *first = range->next;
  do {
    if (*first == range->end)
      return false;
    *end = *first + smaller((range->end - *first + 1) / 2, range->largest_chunk);
  } while (!atomic_compare_exchange_weak(&range->next, first, *end));
  return true;
}

static void work_on(post_t *post, executor_t *executor, uint32_t own_range) {
  uint64_t busy = 0;
  for (uint32_t step = 0; step < post->range_count; step++) {
    range_t *range = &post->ranges[(own_range + step) % post->range_count];
    uint64_t first, end;
    if (!claim_chunk(range, &first, &end))
      continue;
    uint64_t began = chg_cpu_nanoseconds();
    do
      post->job->run(post->job, executor, first, end);
    while (claim_chunk(range, &first, &end));
    busy += chg_cpu_nanoseconds() - began;
  }
  post->busy_nanoseconds += busy;
}

/* ---- Helpers ---- */

static void visit(post_t *post, helper_t *helper) {
  unsigned visitors = post->visitors;
  do {
    if (!(visitors & POST_OPEN))
      return;
  } while (!atomic_compare_exchange_weak(&post->visitors, &visitors, visitors + 1));
  const grid_t *grid = post->job->grid;
  if (!grid || (chg_cpu_executor_prepare(helper->executor, grid) &&
                chg_cpu_executor_guard(helper->executor, grid, true)))
    work_on(post, helper->executor, (uint32_t)(helper - pool.helpers) + 1);
  if (--post->visitors == 0)
    chg_cpu_bell_ring(&post->emptied, 1);
}

static void *help(void *helper) {
  for (;;) {
    unsigned rings = pool.posted.rings;
    if (pool.stopping)
      return NULL;
    for (uint64_t posts = pool.taken_posts; posts; posts &= posts - 1)
      visit(&pool.posts[__builtin_ctzll(posts)], helper);
    chg_cpu_bell_wait(&pool.posted, rings, true);
  }
}

/* ---- Owners ---- */

static post_t *take_post(void) {
  uint64_t taken = pool.taken_posts;
  while (taken != UINT64_MAX) {
    if (atomic_compare_exchange_weak(&pool.taken_posts, &taken, taken | (taken + 1)))
      return &pool.posts[__builtin_ctzll(~taken)];
  }
  return NULL;
}

static void open_post(post_t *post, const job_t *job, uint64_t first) {
  uint64_t units = job->units - first;
  post->job = job;
  post->busy_nanoseconds = 0;
  post->range_count = (uint32_t)smaller(units, pool.helper_count + 1);
  for (uint32_t index = 0; index < post->range_count; index++) {
    range_t *range = &post->ranges[index];
    uint64_t size = units / post->range_count + (index < units % post->range_count);
    atomic_store_explicit(&range->next, first, memory_order_relaxed);
    first += size;
    range->end = first;
    uint64_t joined = job->grid ? smaller(job->grid->most_joined, (size + 3) / 4) : 1;
    uint64_t share = (size + CHUNKS_PER_RANGE - 1) / CHUNKS_PER_RANGE;
    range->largest_chunk = share < joined ? joined : share;
  }
  post->visitors = POST_OPEN;
  chg_cpu_bell_ring(&pool.posted, post->range_count - 1);
}

static void close_post(post_t *post) {
  post->visitors -= POST_OPEN;
  for (unsigned rings = post->emptied.rings; post->visitors > 0; rings = post->emptied.rings)
    chg_cpu_bell_wait(&post->emptied, rings, false);
}

/* Runs the units from `first` on, and gives the time that they took in all. */
static uint64_t run_shared(const job_t *job, executor_t *executor, uint64_t first) {
  post_t *post = take_post();
  if (!post) {
    uint64_t began = chg_cpu_nanoseconds();
    job->run(job, executor, first, job->units);
    return chg_cpu_nanoseconds() - began;
  }
  open_post(post, job, first);
  work_on(post, executor, 0);
  close_post(post);
  uint64_t busy = post->busy_nanoseconds;
  pool.taken_posts &= ~(UINT64_C(1) << (post - pool.posts));
  return busy;
}

void chg_cpu_pool_run(const job_t *job, executor_t *executor) {
  if (job->units <= 1 || pool.helper_count == 0) {
    job->run(job, executor, 0, job->units);
    return;
  }
  uint64_t cost = atomic_load_explicit(job->cost, memory_order_relaxed);
  uint64_t done = 0, busy = 0;
  if (cost > 0 && cost <= WORTH_SHARING_NANOSECONDS / job->units) {
    /* It should be short, but new arguments can make it long: go alone, and watch the clock. */
    uint64_t began = chg_cpu_nanoseconds();
    while (done < job->units && busy < 2 * (uint64_t)WORTH_SHARING_NANOSECONDS) {
      uint64_t end = smaller(2 * done + 1, job->units);
      job->run(job, executor, done, end);
      done = end;
      busy = chg_cpu_nanoseconds() - began;
    }
  }
  if (done < job->units)
    busy += run_shared(job, executor, done);
  atomic_store_explicit(job->cost, busy / job->units + 1, memory_order_relaxed);
}

/* ---- Life cycle ---- */

static status_t out_of_memory(void) {
  return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no memory for the CPU device's threads");
}

static status_t start_helpers(uint32_t cores) {
  pool.helpers = calloc(cores, sizeof *pool.helpers);
  pool.ranges = aligned_alloc(CACHE_LINE, sizeof(range_t) * cores * MAX_POSTS);
  if (!pool.helpers || !pool.ranges)
    return out_of_memory();
  for (size_t index = 0; index < MAX_POSTS; index++)
    pool.posts[index].ranges = &pool.ranges[index * cores];
  for (; pool.helper_count + 1 < cores; pool.helper_count++) {
    helper_t *helper = &pool.helpers[pool.helper_count];
    helper->executor = chg_cpu_executor_create();
    if (!helper->executor)
      return out_of_memory();
    status_t status = chg_cpu_thread_start(&helper->thread, "chpl-gpu-pool", help, helper);
    if (status != CHPL_GPU_OK) {
      chg_cpu_executor_destroy(helper->executor);
      return status;
    }
  }
  return CHPL_GPU_OK;
}

status_t chg_cpu_pool_start(void) {
  status_t status = start_helpers(chg_cpu_core_count());
  if (status != CHPL_GPU_OK)
    chg_cpu_pool_stop();
  return status;
}

void chg_cpu_pool_stop(void) {
  pool.stopping = true;
  chg_cpu_bell_ring(&pool.posted, pool.helper_count);
  for (uint32_t index = 0; index < pool.helper_count; index++) {
    pthread_join(pool.helpers[index].thread, NULL);
    chg_cpu_executor_destroy(pool.helpers[index].executor);
  }
  free(pool.helpers);
  free(pool.ranges);
  memset(&pool, 0, sizeof pool);
}
