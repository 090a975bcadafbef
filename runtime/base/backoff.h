/* How the host waits: it spins briefly, then yields to other tasks, or sleeps if there are none. */
#ifndef CHG_BACKOFF_H
#define CHG_BACKOFF_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The state of one wait, which starts as zeros. */
typedef struct {
  uint64_t began_ns, waited_ns;
  int file; /* if not 0, input on this descriptor may mean that the wait is over */
} backoff_t;

/* Call between two looks at what is awaited, with no lock held: the task may change threads. */
void chg_pause(backoff_t *backoff);
/* Pauses where the task must not give way to others, as at exit or during init. */
void chg_pause_thread(backoff_t *backoff);
/* Sets the flag once it is clear. Unlike a mutex, it may be held by a task that yields. */
static inline void chg_take_flag(atomic_bool *flag) {
  for (backoff_t backoff = {0}; atomic_exchange(flag, true);)
    chg_pause(&backoff);
}

#endif
