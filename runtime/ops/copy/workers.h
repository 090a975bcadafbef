/* A few threads that help tasks move host memory, which one core cannot do at the bus's rate. */
#ifndef CHG_COPY_WORKERS_H
#define CHG_COPY_WORKERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A smaller copy is over before a sleeping worker could wake to help. */
enum { SMALLEST_SHARED_BYTES = 1 << 20 };

/* Handles `size` bytes at `bytes`, which lie `offset` bytes into a larger whole. It may run on any
 * thread, beside others of its kind, so it must not fail or look for its task. */
typedef void host_step_t(const void *context, char *bytes, size_t offset, size_t size);

typedef struct job {
  host_step_t *step;
  const void *context;
  char *bytes;
  size_t offset, size;
  bool is_shared; /* or else its task does all of it, in chg_copy_job_finish */
  /* The rest starts as zeros. */
  struct job *next;
  size_t claimed;
  atomic_size_t done;
} copy_job_t;

/* Jobs are served in turn, which is fair if no task begins more than two. Each must be finished.
 */
void chg_copy_job_begin(copy_job_t *job);
/* Does what nobody has claimed, and waits for the rest. */
void chg_copy_job_finish(copy_job_t *job);

/* memmove, with help if that pays. */
void chg_host_move(char *dst, const char *src, size_t size);

/* Ends the workers. No job may be under way. */
void chg_copy_workers_stop(void);

#endif
