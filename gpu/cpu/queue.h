/* Entries that run in order, apart from those of every other queue. A ticket is an entry's
 * number, counting from 1. */
#ifndef CHG_CPU_QUEUE_H
#define CHG_CPU_QUEUE_H

#include "gpu/cpu/executor.h"
#include "gpu/cpu/threads.h"

#include <sys/queue.h>

enum { ENTRY_ALIGNMENT = 128 };

typedef struct queue queue_t;

/* The first member of every entry. */
typedef struct queue_entry {
  void (*run)(struct queue_entry *entry, executor_t *executor);
} queue_entry_t;

/* A new queue has one reference. Closing an idle one frees all that work needs, and leaves its
 * tickets good until the last reference goes. */
queue_t *chg_cpu_queue_create(void);
void chg_cpu_queue_close(queue_t *queue);
queue_t *chg_cpu_queue_retain(queue_t *queue);
void chg_cpu_queue_release(queue_t *queue);

/* Gives room for an entry, waiting while the queue is full. The caller fills it in and submits
 * it, and others are kept out until then. `grid` is what it will run, or NULL. */
status_t chg_cpu_queue_reserve(queue_t *queue, size_t size, const grid_t *grid, void **entry);
/* A caller that `will_wait` or poll straight away may be left to get the entry running. */
void chg_cpu_queue_submit(queue_t *queue, bool will_wait);

uint64_t chg_cpu_queue_last_ticket(queue_t *queue);
/* Under execution hooks an entry is held, until one of the three calls below asks for it. */
bool chg_cpu_queue_is_held(queue_t *queue, uint64_t ticket);
bool chg_cpu_queue_poll(queue_t *queue, uint64_t ticket);
void chg_cpu_queue_wait(queue_t *queue, uint64_t ticket);
/* Waits likewise, but runs the entries itself if nobody else has begun to. */
void chg_cpu_queue_finish(queue_t *queue, uint64_t ticket);

/* When a queue had run all the entries that it had been given. */
typedef struct stamp {
  uint64_t ticket, nanoseconds; /* the second is 0 while it is pending */
  TAILQ_ENTRY(stamp) link;
} stamp_t;

/* Gives the ticket. A stamp is cancelled before it is used again or freed. */
uint64_t chg_cpu_queue_stamp(queue_t *queue, stamp_t *stamp);
uint64_t chg_cpu_queue_read_stamp(queue_t *queue, const stamp_t *stamp);
void chg_cpu_queue_cancel_stamp(queue_t *queue, stamp_t *stamp);

#endif
