/* Kernels' text, on its way from the print buffers to stdout. The lock of stdout guards every
 * buffer's reading, so no lock of ours is held while the program's stdio runs. */
#include <stdlib.h>
#include <string.h>

#include "runtime/memory/block.h"
#include "runtime/queue/message.h"
#include "runtime/queue/reports.h"

enum { IDLE_NAP_NS = 50000000, BUSY_NAP_NS = 1000000, BUSY_NAPS = 200, PROBED_WORDS = 16 };

/* The drainer is a thread that makes room for kernels that wait for it, since their own task may be
 * computing, or blocked in the driver, or running the kernel itself. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stopped = PTHREAD_COND_INITIALIZER;
static pthread_t drainer;
static atomic_bool is_draining;

/* Tasks peek at some of the words without the lock. The bytes may wrap round the buffer's end. */
static void zero(char *buffer, size_t at, size_t size) {
  for (size_t end = at + size; at < end; at += sizeof(uint64_t))
    __atomic_store_n((uint64_t *)(buffer + at % PRINT_BUFFER_BYTES), 0, __ATOMIC_RELAXED);
}

/* Prints a message that may wrap round the buffer's end. */
static void print(const char *buffer, size_t at, size_t size) {
  size_t first = MIN(size, PRINT_BUFFER_BYTES - at);
  char *joined = first < size ? malloc(size) : NULL;
  if (joined)
    memcpy(mempcpy(joined, buffer + at, first), buffer, size - first);
  chg_message_print(stdout, joined ? joined : buffer + at, joined ? size : first, INT32_MAX);
  free(joined);
}

void chg_text_drain(task_queue_t *queue) {
  char *buffer = queue->reports.print_buffer;
  if (!buffer)
    return;
  flockfile(stdout);
  uint64_t *consumed = &queue->reports.mailbox->print_consumed;
  uint64_t at = __atomic_load_n(consumed, __ATOMIC_ACQUIRE);
  /* The bound keeps a kernel that prints for ever from holding the caller for ever. */
  for (uint64_t end = at + PRINT_BUFFER_BYTES; at < end;) {
    print_record_t *record = (void *)(buffer + at % PRINT_BUFFER_BYTES);
    uint64_t size = __atomic_load_n(&record->size, __ATOMIC_ACQUIRE);
    if (!size || size > PRINT_BUFFER_BYTES - sizeof *record)
      break;
    print(buffer, (at + sizeof *record) % PRINT_BUFFER_BYTES, size);
    zero(buffer, at, sizeof *record + size);
    at += sizeof *record + round_up(size, 8);
    __atomic_store_n(consumed, at, __ATOMIC_RELEASE);
  }
  funlockfile(stdout);
}

void chg_text_flush(task_queue_t *queue) {
  reports_t *reports = &queue->reports;
  bool is_idle = chg_queue_launches_are_done(queue);
  /* The driver prints at a wait of its own, not at a poll. */
  if (chg_known_done(chg_queue_last(queue)) && atomic_exchange(&reports->driver_may_print, false))
    chg_stream_block(queue->stream);
  if (!reports->print_buffer)
    return;
  flockfile(stdout);
  chg_text_drain(queue);
  launch_mailbox_t *mailbox = reports->mailbox;
  bool dropped = is_idle && __atomic_exchange_n(&mailbox->print_dropped, 0, __ATOMIC_RELAXED);
  if (is_idle && (atomic_exchange(&reports->text_has_gaps, false) || dropped))
    zero(reports->print_buffer, 0, PRINT_BUFFER_BYTES);
  if (is_idle) {
    __atomic_store_n(&mailbox->print_consumed, 0, __ATOMIC_RELEASE);
    reports->resets |= RESET_TEXT;
  }
  funlockfile(stdout);
  if (dropped)
    chg_warn("some of what kernels printed is lost: it found no room in their buffer of %d bytes",
             PRINT_BUFFER_BYTES);
}

/* A launch may start a new drainer while the exit is still waiting for the old one to end. */
static bool is_wanted(void) {
  return is_draining && pthread_equal(drainer, pthread_self());
}

static void *drain_for_blocked_kernels(void *unused) {
  pthread_mutex_lock(&lock);
  for (int naps = BUSY_NAPS; is_wanted(); naps = MIN(naps + 1, BUSY_NAPS)) {
    pthread_mutex_unlock(&lock);
    for (task_queue_t *queue = chg_queues; queue; queue = queue->next_made) {
      if (queue->reports.is_unread && queue->reports.print_buffer &&
          __atomic_exchange_n(&queue->reports.mailbox->print_blocked, 0, __ATOMIC_RELAXED)) {
        chg_text_drain(queue);
        naps = 0;
      }
    }
    uint64_t until = chg_now_ns() + (naps < BUSY_NAPS ? BUSY_NAP_NS : IDLE_NAP_NS);
    pthread_mutex_lock(&lock);
    if (is_wanted())
      pthread_cond_clockwait(
          &stopped, &lock, CLOCK_MONOTONIC,
          &(struct timespec){(time_t)(until / 1000000000), (long)(until % 1000000000)});
  }
  pthread_mutex_unlock(&lock);
  return unused;
}

void chg_text_stop_draining(void) {
  pthread_mutex_lock(&lock);
  bool was_draining = is_draining;
  pthread_t thread = drainer;
  is_draining = false;
  pthread_mutex_unlock(&lock);
  pthread_cond_broadcast(&stopped);
  if (was_draining)
    pthread_join(thread, NULL);
}

static status_t start_draining(void) {
  pthread_mutex_lock(&lock);
  bool has_drainer = is_draining =
      is_draining || chg_thread_start(&drainer, drain_for_blocked_kernels, "chpl-gpu-text");
  pthread_mutex_unlock(&lock);
  if (!has_drainer)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "cannot start the thread that prints kernels' text");
  return CHPL_GPU_OK;
}

static status_t add_buffer(task_queue_t *queue) {
  char *bytes;
  TRY(chg_internal_alloc(queue->device, GPU_MEMORY_PINNED, PRINT_BUFFER_BYTES, &bytes));
  queue->reports.print_buffer = memset(bytes, 0, PRINT_BUFFER_BYTES);
  return CHPL_GPU_OK;
}

static bool is_half_full(const reports_t *reports) {
  const uint64_t *middle = (const uint64_t *)(reports->print_buffer + PRINT_BUFFER_BYTES / 2);
  for (size_t i = 0; reports->is_unread && i < PROBED_WORDS; i++)
    if (__atomic_load_n(&middle[i], __ATOMIC_RELAXED))
      return true;
  return false;
}

/* A thread that was stopped while it printed leaves a gap, behind which nothing can be read, and a
 * kernel from release 0.1.0 drops what does not fit. So in those cases the next launch is held back
 * until the buffer is empty. */
status_t chg_text_prepare(task_queue_t *queue) {
  /* The exit stops the drainer, and the program's later exit handlers may still launch. */
  if (!is_draining)
    TRY(start_draining());
  if (!queue->reports.print_buffer)
    return add_buffer(queue);
  if (queue->reports.text_has_gaps || is_half_full(&queue->reports)) {
    TRY(chg_queue_wait(queue));
    chg_text_flush(queue);
  }
  return CHPL_GPU_OK;
}
