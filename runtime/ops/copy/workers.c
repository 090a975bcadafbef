#include "runtime/ops/copy/workers.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "runtime/base/backoff.h"
#include "runtime/base/support.h"

enum {
  MOST_WORKERS = 11,
  MAX_CORES = 8192, /* Linux's own limit */
  SLICE_BYTES = 128 << 10,
  HOST_JOB_BYTES = 8 << 20,
  AWAKE_NS = 200000, /* bridges the gap between two pieces of one copy */
};

/* The lock is held for a few instructions, so it should spin before it sleeps. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static copy_job_t *queue; /* those with unclaimed slices, oldest first */
static atomic_bool has_work, stopping;
static bool started;
static pthread_t workers[MOST_WORKERS];
static int worker_count;

static copy_job_t **link_to(const copy_job_t *job) {
  copy_job_t **link = &queue;
  while (*link != job)
    link = &(*link)->next;
  return link;
}

/* Copies one slice of a job. Call it with the lock held, which it releases. */
static void do_slice(copy_job_t *job) {
  size_t at = job->claimed, size = MIN(job->size - at, SLICE_BYTES);
  job->claimed += size;
  if (job->claimed == job->size) {
    *link_to(job) = job->next;
    has_work = queue != NULL;
  }
  pthread_mutex_unlock(&lock);
  job->step(job->context, job->bytes + at, job->offset + at, size);
  job->done += size; /* from here on the job may be gone */
}

static void sleep_until_needed(void) {
  pthread_mutex_lock(&lock);
  if (!queue && !stopping)
    pthread_cond_wait(&posted, &lock);
  bool is_needed = queue != NULL;
  pthread_mutex_unlock(&lock);
  /* A task wakes one worker, so as to get on with its copy. */
  if (is_needed)
    pthread_cond_broadcast(&posted);
}

static void *work(void *unused) {
  for (uint64_t last_busy = chg_now_ns(); !stopping;) {
    if (has_work && pthread_mutex_trylock(&lock) == 0) {
      if (queue)
        do_slice(queue);
      else
        pthread_mutex_unlock(&lock);
      last_busy = chg_now_ns();
    } else if (chg_now_ns() - last_busy > AWAKE_NS) {
      sleep_until_needed();
      last_busy = chg_now_ns();
    }
  }
  return unused;
}

/* Tasks do the share of any worker that cannot be started. */
static void start_workers(void) {
  /* The main thread's cores, since the caller may be bound to one. */
  cpu_set_t cores[MAX_CORES / CPU_SETSIZE];
  if (sched_getaffinity(getpid(), sizeof cores, cores) != 0)
    return;
  int wanted = MIN(CPU_COUNT_S(sizeof cores, cores) - 1, MOST_WORKERS);
  while (worker_count < wanted && chg_thread_start(&workers[worker_count], work, "chpl-gpu-copy"))
    pthread_setaffinity_np(workers[worker_count++], sizeof cores, cores);
}

void chg_copy_job_begin(copy_job_t *job) {
  if (!job->is_shared)
    return;
  pthread_mutex_lock(&lock);
  if (!started)
    start_workers();
  started = true;
  *link_to(NULL) = job;
  has_work = true;
  pthread_mutex_unlock(&lock);
  pthread_cond_signal(&posted);
}

void chg_copy_job_finish(copy_job_t *job) {
  if (!job->is_shared) {
    job->step(job->context, job->bytes, job->offset, job->size);
    return;
  }
  for (pthread_mutex_lock(&lock); job->claimed < job->size; pthread_mutex_lock(&lock))
    do_slice(job);
  pthread_mutex_unlock(&lock);
  for (backoff_t backoff = {0}; job->done < job->size;)
    chg_pause(&backoff);
}

void chg_copy_workers_stop(void) {
  pthread_mutex_lock(&lock);
  stopping = true;
  pthread_cond_broadcast(&posted);
  pthread_mutex_unlock(&lock);
  while (worker_count)
    pthread_join(workers[--worker_count], NULL);
  stopping = started = false;
}

static void copy_from(const void *src, char *dst, size_t offset, size_t size) {
  memcpy(dst, (const char *)src + offset, size);
}

void chg_host_move(char *dst, const char *src, size_t size) {
  if (size < SMALLEST_SHARED_BYTES || bytes_overlap(dst, size, src, size)) {
    memmove(dst, src, size);
    return;
  }
  for (size_t at = 0; at < size; at += HOST_JOB_BYTES) {
    copy_job_t job = {copy_from,        src, dst + at, at, MIN(size - at, HOST_JOB_BYTES),
                      .is_shared = true};
    chg_copy_job_begin(&job);
    chg_copy_job_finish(&job);
  }
}
