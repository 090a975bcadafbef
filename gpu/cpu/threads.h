/* The back end's own threads, and how they wait. */
#ifndef CHG_CPU_THREADS_H
#define CHG_CPU_THREADS_H

#include "gpu/backend.h"

#include <pthread.h>
#include <stdatomic.h>

/* Notes which cores the process may use. Everything below needs it. */
status_t chg_cpu_find_cores(void);
uint32_t chg_cpu_core_count(void);

/* The thread takes no asynchronous signal, and may run on any of those cores. */
status_t chg_cpu_thread_start(pthread_t *thread, const char *name, void *(*main)(void *),
                              void *argument);

uint64_t chg_cpu_nanoseconds(void);

/* `for (spin_t spin = {0}; !done() && chg_cpu_spin(&spin);)` polls for as long as that is cheaper
 * than sleeping. */
typedef struct {
  uint64_t deadline;
} spin_t;

bool chg_cpu_spin(spin_t *spin);

/* To wait for a condition, read `rings`, test the condition, and pass on what was read. Ringing
 * makes no system call unless someone sleeps. */
typedef struct {
  atomic_uint rings, sleepers;
} bell_t;

void chg_cpu_bell_ring(bell_t *bell, uint64_t most_to_wake);
/* This may return early. It spins before it sleeps. A thread that `lingers` stays awake for another
 * millisecond, which spans the host's work between most launches. */
void chg_cpu_bell_wait(bell_t *bell, unsigned rings, bool lingers);
/* This may return early too. A limit of 0 is none. */
void chg_cpu_bell_sleep(bell_t *bell, unsigned rings, long limit_nanoseconds);

#endif
