/* Starts threads, and lets them spin and sleep. */
#include "gpu/cpu/threads.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  MAX_CORES = 8192,         /* Linux's own limit */
  SPIN_NANOSECONDS = 50000, /* about what it costs to wake an idle core */
  LINGER_NANOSECONDS = 1000000,
};

static cpu_set_t cores[MAX_CORES / CPU_SETSIZE];
static uint32_t core_count;

status_t chg_cpu_find_cores(void) {
  /* The main thread's, since the caller may be a task scheduler's worker, bound to one core. */
  if (sched_getaffinity(getpid(), sizeof cores, cores) != 0)
    return chg_fail(CHPL_GPU_ERR_DEVICE, "cannot tell which cores the process may use: %s",
                    strerror(errno));
  core_count = (uint32_t)CPU_COUNT_S(sizeof cores, cores);
  return CHPL_GPU_OK;
}

uint32_t chg_cpu_core_count(void) {
  return core_count;
}

status_t chg_cpu_thread_start(pthread_t *thread, const char *name, void *(*main)(void *),
                              void *argument) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
  sigset_t blocked, own;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &own);
  int error = pthread_create(thread, NULL, main, argument);
  pthread_sigmask(SIG_SETMASK, &own, NULL);
  if (error)
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "cannot start a thread for the CPU device: %s",
                    strerror(error));
  /* It works without either. */
  pthread_setname_np(*thread, name);
  pthread_setaffinity_np(*thread, sizeof cores, cores);
  return CHPL_GPU_OK;
}

uint64_t chg_cpu_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool chg_cpu_spin(spin_t *spin) {
  if (core_count == 1)
    return false;
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  __asm__ volatile("yield");
#endif
  uint64_t now = chg_cpu_nanoseconds();
  if (!spin->deadline)
    spin->deadline = now + SPIN_NANOSECONDS;
  return now < spin->deadline;
}

void chg_cpu_bell_ring(bell_t *bell, uint64_t most_to_wake) {
  bell->rings++;
  if (bell->sleepers > 0)
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE,
            most_to_wake < INT_MAX ? (int)most_to_wake : INT_MAX);
}

void chg_cpu_bell_sleep(bell_t *bell, unsigned rings, long limit_nanoseconds) {
  struct timespec limit = {.tv_nsec = limit_nanoseconds};
  bell->sleepers++;
  syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, rings, limit_nanoseconds ? &limit : NULL);
  bell->sleepers--;
}

/* Yielding leaves the core to any thread that has work, on a machine with too few. */
static bool linger(const spin_t *spin) {
  return spin->deadline && sched_yield() == 0 &&
         chg_cpu_nanoseconds() < spin->deadline + LINGER_NANOSECONDS;
}

void chg_cpu_bell_wait(bell_t *bell, unsigned rings, bool lingers) {
  for (spin_t spin = {0}; bell->rings == rings;) {
    if (!chg_cpu_spin(&spin) && !(lingers && linger(&spin))) {
      chg_cpu_bell_sleep(bell, rings, 0);
      return;
    }
  }
}
