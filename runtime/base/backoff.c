#include "runtime/base/backoff.h"

#include <poll.h>
#include <sched.h>
#include <time.h>

#include "runtime/base/task.h"

enum {
  SPIN_NS = 30000,    /* a few short kernels */
  AWAKE_NS = 4000000, /* from here on, the lateness of a sleep is small beside the wait */
  SLEEP_SHARE = 128,
  LONGEST_SLEEP_NS = 1000000,
};

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* Gives false if the file has been closed at either end, and so cannot be slept on. */
static bool sleep_on(int file) {
  enum { LONGEST_MS = 4 };
  struct pollfd watched = {file, POLLIN, 0};
  return poll(&watched, 1, LONGEST_MS) == 0 || watched.revents == POLLIN;
}

static void pause_or_yield(backoff_t *backoff, void (*yield)(void)) {
  uint64_t now_ns = chg_now_ns();
  if (!backoff->began_ns)
    backoff->began_ns = now_ns;
  uint64_t waited = backoff->waited_ns = now_ns - backoff->began_ns;
  if (waited < SPIN_NS)
    relax();
  else if (yield)
    yield();
  else if (backoff->file && sleep_on(backoff->file))
    return;
  else if (waited < AWAKE_NS)
    sched_yield();
  else
    nanosleep(&(struct timespec){.tv_nsec = (long)MIN(waited / SLEEP_SHARE, LONGEST_SLEEP_NS)},
              NULL);
}

void chg_pause(backoff_t *backoff) {
  pause_or_yield(backoff, chg_hooks.yield);
}

void chg_pause_thread(backoff_t *backoff) {
  pause_or_yield(backoff, NULL);
}
