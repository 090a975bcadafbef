#include "runtime/copy/crew.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "runtime/core/wait.h"

enum {
  MOST_WORKERS = 11,
  MAX_CORES = 8192, /* Linux's own limit */
  SLICE_BYTES = 128 << 10,
  HOST_CHORE_BYTES = 8 << 20,
  AWAKE_NS = 200000, /* bridges the gap between two pieces of one copy */
};

/* It is held for a few instructions, so it should spin before it sleeps. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static chore_t *queue; /* those with unclaimed slices, oldest first */
static atomic_bool has_work, stopping;
static bool started;
static pthread_t workers[MOST_WORKERS];
static int worker_count;

static chore_t **link_to(const chore_t *chore) {
  chore_t **link = &queue;
  while (*link != chore)
    link = &(*link)->next;
  return link;
}

/* Takes the lock held, and releases it. */
static void do_slice(chore_t *chore) {
  size_t at = chore->claimed, size = MIN(chore->size - at, SLICE_BYTES);
  chore->claimed += size;
  if (chore->claimed == chore->size) {
    *link_to(chore) = chore->next;
    has_work = queue != NULL;
  }
  pthread_mutex_unlock(&lock);
  chore->step(chore->context, chore->bytes + at, chore->offset + at, size);
  chore->done += size; /* from here on it may be gone */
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
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
  /* The main thread's cores, since the caller may be bound to one. */
  cpu_set_t cores[MAX_CORES / CPU_SETSIZE];
  if (sched_getaffinity(getpid(), sizeof cores, cores) != 0)
    return;
  int wanted = MIN(CPU_COUNT_S(sizeof cores, cores) - 1, MOST_WORKERS);
  sigset_t blocked, own;
  sigfillset(&blocked);
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &own);
  while (worker_count < wanted && pthread_create(&workers[worker_count], NULL, work, NULL) == 0) {
    pthread_setname_np(workers[worker_count], "chpl-gpu-copy");
    pthread_setaffinity_np(workers[worker_count++], sizeof cores, cores);
  }
  pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void chg_chore_begin(chore_t *chore) {
  if (!chore->is_shared)
    return;
  pthread_mutex_lock(&lock);
  if (!started)
    start_workers();
  started = true;
  *link_to(NULL) = chore;
  has_work = true;
  pthread_mutex_unlock(&lock);
  pthread_cond_signal(&posted);
}

void chg_chore_finish(chore_t *chore) {
  if (!chore->is_shared) {
    chore->step(chore->context, chore->bytes, chore->offset, chore->size);
    return;
  }
  for (pthread_mutex_lock(&lock); chore->claimed < chore->size; pthread_mutex_lock(&lock))
    do_slice(chore);
  pthread_mutex_unlock(&lock);
  for (patience_t patience = {0}; chore->done < chore->size;)
    chg_pause(&patience);
}

void chg_crew_stop(void) {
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
  if (size < SMALLEST_SHARED_BYTES || chg_ranges_overlap(dst, src, size)) {
    memmove(dst, src, size);
    return;
  }
  for (size_t at = 0; at < size; at += HOST_CHORE_BYTES) {
    chore_t chore = {copy_from,        src, dst + at, at, MIN(size - at, HOST_CHORE_BYTES),
                     .is_shared = true};
    chg_chore_begin(&chore);
    chg_chore_finish(&chore);
  }
}
