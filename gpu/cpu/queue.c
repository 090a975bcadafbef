/* A ring of entries, and the thread that sees to it that they run.
 *
 * Whoever holds `running` runs entries: that thread, or a caller that would otherwise wait. A
 * program that waits after each launch is fastest when it runs its own work and wakes nobody, so
 * while it does that the thread only looks in now and then. */
#include "gpu/cpu/queue.h"

#include "gpu/cpu/execution_hooks.h"
#include "gpu/cpu/stacks.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_COMMANDS = 4096, RING_BYTES = 8 << 20, NAP_NANOSECONDS = 200000 };

typedef struct {
  uint32_t offsets[MAX_COMMANDS]; /* by ticket */
  alignas(ENTRY_ALIGNMENT) char bytes[RING_BYTES];
} ring_t;

struct queue {
  pthread_mutex_t submit_lock;
  size_t head; /* the end of the newest entry */
  atomic_uint references;
  ring_t *ring; /* these three exist from the first entry until the queue is closed */
  executor_t *executor;
  pthread_t thread;

  alignas(CACHE_LINE) _Atomic uint64_t submitted;
  _Atomic uint64_t released; /* under execution hooks, the last entry that may run */
  bell_t work;
  atomic_bool caller_runs; /* whether the next entry, too, is likely to be finished by a caller */
  atomic_bool napping, closing;

  alignas(CACHE_LINE) _Atomic uint64_t completed;
  _Atomic uint64_t wake_at; /* the first ticket that someone sleeps on */
  bell_t progress;
  atomic_bool running, has_stamps;

  alignas(CACHE_LINE) pthread_mutex_t stamp_lock;
  TAILQ_HEAD(, stamp) stamps; /* the pending ones, in order */
};

const cpu_execution_hooks_t *chg_cpu_execution_hooks;
const cpu_kernel_hooks_t *chg_cpu_kernel_hooks;

/* ---- Stamps ---- */

/* Lets go of the lock, after giving the time to each stamp that has been reached. */
static void settle_stamps(queue_t *queue) {
  stamp_t *stamp;
  while ((stamp = TAILQ_FIRST(&queue->stamps)) && stamp->ticket <= queue->completed) {
    stamp->nanoseconds = chg_cpu_nanoseconds();
    TAILQ_REMOVE(&queue->stamps, stamp, link);
  }
  queue->has_stamps = stamp != NULL;
  pthread_mutex_unlock(&queue->stamp_lock);
}

uint64_t chg_cpu_queue_stamp(queue_t *queue, stamp_t *stamp) {
  pthread_mutex_lock(&queue->stamp_lock);
  *stamp = (stamp_t){.ticket = queue->submitted};
  TAILQ_INSERT_TAIL(&queue->stamps, stamp, link);
  queue->has_stamps = true; /* before `completed` is read, as the runner does the opposite */
  settle_stamps(queue);
  return stamp->ticket;
}

uint64_t chg_cpu_queue_read_stamp(queue_t *queue, const stamp_t *stamp) {
  pthread_mutex_lock(&queue->stamp_lock);
  bool reached = stamp->ticket <= queue->completed;
  settle_stamps(queue);
  return reached ? stamp->nanoseconds : 0;
}

void chg_cpu_queue_cancel_stamp(queue_t *queue, stamp_t *stamp) {
  pthread_mutex_lock(&queue->stamp_lock);
  if (!stamp->nanoseconds)
    TAILQ_REMOVE(&queue->stamps, stamp, link);
  settle_stamps(queue);
}

/* ---- Running ---- */

static uint64_t last_to_run(queue_t *queue) {
  return chg_cpu_execution_hooks ? queue->released : queue->submitted;
}

/* Tells whether that lets more entries run. */
static bool release_through(queue_t *queue, uint64_t ticket) {
  for (uint64_t released = queue->released; chg_cpu_execution_hooks && released < ticket;)
    if (atomic_compare_exchange_weak(&queue->released, &released, ticket))
      return true;
  return false;
}

static bool has_work(queue_t *queue) {
  return queue->completed < last_to_run(queue);
}

static bool begin_running(queue_t *queue) {
  return !atomic_exchange(&queue->running, true);
}

static void run_through(queue_t *queue, uint64_t last) {
  const cpu_execution_hooks_t *overseer = chg_cpu_execution_hooks;
  if (overseer && queue->completed < last)
    overseer->begin_stream();
  for (uint64_t ticket = queue->completed + 1; ticket <= last; ticket++) {
    ring_t *ring = queue->ring;
    queue_entry_t *entry = (queue_entry_t *)&ring->bytes[ring->offsets[ticket % MAX_COMMANDS]];
    entry->run(entry, queue->executor);
    if (overseer && ticket == last)
      overseer->end_stream();
    queue->completed = ticket;
    if (queue->has_stamps) {
      pthread_mutex_lock(&queue->stamp_lock);
      settle_stamps(queue);
    }
    if (ticket >= queue->wake_at) {
      queue->wake_at = UINT64_MAX;
      chg_cpu_bell_ring(&queue->progress, UINT64_MAX);
    }
  }
  queue->running = false;
}

static void *serve(void *argument) {
  queue_t *queue = argument;
  for (uint64_t seen = 0;;) {
    unsigned rings = queue->work.rings;
    if (queue->closing)
      return NULL;
    if (has_work(queue) && begin_running(queue)) {
      queue->caller_runs = false;
      run_through(queue, last_to_run(queue));
    } else if (!queue->caller_runs) {
      chg_cpu_bell_wait(&queue->work, rings, false);
    } else if (seen == queue->submitted) {
      chg_cpu_bell_sleep(&queue->work, rings, 0);
    } else {
      seen = queue->submitted;
      queue->napping = true;
      chg_cpu_bell_sleep(&queue->work, rings, NAP_NANOSECONDS);
      queue->napping = false;
    }
  }
}

/* ---- Waiting ---- */

uint64_t chg_cpu_queue_last_ticket(queue_t *queue) {
  return queue->submitted;
}

bool chg_cpu_queue_is_held(queue_t *queue, uint64_t ticket) {
  return last_to_run(queue) < ticket;
}

bool chg_cpu_queue_poll(queue_t *queue, uint64_t ticket) {
  if (queue->completed >= ticket)
    return true;
  if (release_through(queue, ticket) || (queue->caller_runs && !queue->running)) {
    queue->caller_runs = false;
    chg_cpu_bell_ring(&queue->work, 1);
  }
  return false;
}

static void await_ticket(queue_t *queue, uint64_t ticket) {
  for (spin_t spin = {0}; queue->completed < ticket;) {
    if (chg_cpu_spin(&spin))
      continue;
    unsigned rings = queue->progress.rings;
    uint64_t wake_at = queue->wake_at;
    while (ticket < wake_at && !atomic_compare_exchange_weak(&queue->wake_at, &wake_at, ticket))
      continue;
    if (queue->completed < ticket)
      chg_cpu_bell_sleep(&queue->progress, rings, 0);
  }
}

void chg_cpu_queue_wait(queue_t *queue, uint64_t ticket) {
  if (!chg_cpu_queue_poll(queue, ticket))
    await_ticket(queue, ticket);
}

void chg_cpu_queue_finish(queue_t *queue, uint64_t ticket) {
  release_through(queue, ticket);
  bool runs = queue->completed < ticket && begin_running(queue);
  if (!queue->caller_runs)
    queue->caller_runs = true;
  if (!runs) {
    await_ticket(queue, ticket);
    return;
  }
  run_through(queue, ticket);
  if (has_work(queue))
    chg_cpu_bell_ring(&queue->work, 1);
}

/* ---- Submitting ---- */

static void free_equipment(queue_t *queue) {
  if (queue->ring)
    munmap(queue->ring, sizeof *queue->ring);
  chg_cpu_executor_destroy(queue->executor);
  queue->ring = NULL;
  queue->executor = NULL;
}

static status_t equip(queue_t *queue) {
  queue->ring = chg_cpu_reserve_pages(sizeof *queue->ring);
  queue->executor = chg_cpu_executor_create();
  status_t status = queue->ring && queue->executor
                        ? chg_cpu_thread_start(&queue->thread, "chpl-gpu-stream", serve, queue)
                        : chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no memory for a stream's queue");
  if (status != CHPL_GPU_OK)
    free_equipment(queue);
  return status;
}

/* An empty ring starts over, so a stream that is often waited for touches one page of it. */
static size_t await_room(queue_t *queue, size_t size) {
  for (;;) {
    uint64_t completed = queue->completed, queued = queue->submitted - completed;
    if (queued == 0)
      return 0;
    size_t tail = queue->ring->offsets[(completed + 1) % MAX_COMMANDS];
    bool wrapped = queue->head <= tail;
    if (queued < MAX_COMMANDS && queue->head + size <= (wrapped ? tail : RING_BYTES))
      return queue->head;
    if (queued < MAX_COMMANDS && !wrapped && size <= tail)
      return 0;
    chg_cpu_queue_wait(queue, completed + 1);
  }
}

static status_t reserve_locked(queue_t *queue, size_t size, const grid_t *grid, void **entry) {
  if (!queue->ring)
    TRY(equip(queue));
  if (grid && !chg_cpu_executor_prepare(queue->executor, grid))
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY,
                    "no address space for the stacks of a kernel with barriers or warp operations");
  size = (size + ENTRY_ALIGNMENT - 1) & ~(size_t)(ENTRY_ALIGNMENT - 1);
  size_t offset = await_room(queue, size);
  queue->ring->offsets[(queue->submitted + 1) % MAX_COMMANDS] = (uint32_t)offset;
  queue->head = offset + size;
  *entry = &queue->ring->bytes[offset];
  return CHPL_GPU_OK;
}

status_t chg_cpu_queue_reserve(queue_t *queue, size_t size, const grid_t *grid, void **entry) {
  pthread_mutex_lock(&queue->submit_lock);
  status_t status = reserve_locked(queue, size, grid, entry);
  if (status != CHPL_GPU_OK)
    pthread_mutex_unlock(&queue->submit_lock);
  return status;
}

void chg_cpu_queue_submit(queue_t *queue, bool will_wait) {
  queue->submitted++;
  pthread_mutex_unlock(&queue->submit_lock);
  if (!queue->napping && !(will_wait && queue->caller_runs) && !chg_cpu_execution_hooks)
    chg_cpu_bell_ring(&queue->work, 1);
}

/* ---- Life cycle ---- */

queue_t *chg_cpu_queue_create(void) {
  queue_t *queue = aligned_alloc(alignof(queue_t), sizeof *queue);
  if (!queue)
    return NULL;
  memset(queue, 0, sizeof *queue);
  pthread_mutex_init(&queue->submit_lock, NULL);
  pthread_mutex_init(&queue->stamp_lock, NULL);
  TAILQ_INIT(&queue->stamps);
  queue->references = 1;
  queue->wake_at = UINT64_MAX;
  return queue;
}

void chg_cpu_queue_close(queue_t *queue) {
  if (!queue->ring)
    return;
  queue->closing = true;
  chg_cpu_bell_ring(&queue->work, 1);
  pthread_join(queue->thread, NULL);
  free_equipment(queue);
}

queue_t *chg_cpu_queue_retain(queue_t *queue) {
  if (queue)
    queue->references++;
  return queue;
}

void chg_cpu_queue_release(queue_t *queue) {
  if (queue && --queue->references == 0) {
    pthread_mutex_destroy(&queue->submit_lock);
    pthread_mutex_destroy(&queue->stamp_lock);
    free(queue);
  }
}
