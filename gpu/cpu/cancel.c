/* Kernels have no checks, which would slow their loops, so a thread that runs a cancelled one is
 * interrupted by a signal. Kernels hold no locks and have stacks of their own, so the handler can
 * make the thread leave as a halt does. If it finds the thread elsewhere, the signal is sent again.
 */
#include "gpu/cpu/cancel.h"

#include "gpu/cpu/sanitizers.h"
#include "gpu/cpu/stream.h"

#include <link.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* The device's threads block every asynchronous signal. This is a fault's that kernels never raise.
 */
enum { INTERRUPT = SIGSYS, RETRY_MICROSECONDS = 100, RED_ZONE_BYTES = 128 };
static const uint64_t patience_nanoseconds = 10000000000;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of the list, and of sending */
static LIST_HEAD(, runner) runners;
static _Atomic uint64_t cancellations;

/* A handler may read a key on any thread, whereas thread-local data may allocate. */
static pthread_key_t running_key;
static atomic_bool has_key;

static void make_key(void) {
  has_key = pthread_key_create(&running_key, NULL) == 0;
}

/* ---- Runners ---- */

void chg_cpu_runner_add(runner_t *runner, executor_t *executor) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_key);
  runner->executor = executor;
  pthread_mutex_lock(&lock);
  LIST_INSERT_HEAD(&runners, runner, link);
  pthread_mutex_unlock(&lock);
}

void chg_cpu_runner_remove(runner_t *runner) {
  pthread_mutex_lock(&lock);
  LIST_REMOVE(runner, link);
  pthread_mutex_unlock(&lock);
}

cancellable_t chg_cpu_cancellable(const gpu_stream_t *stream, const launch_t *launch) {
  return (cancellable_t){launch->may_be_cancelled ? stream : NULL, cancellations, false};
}

static bool is_cancelled(const cancellable_t *launch) {
  return launch->stream->cancelled_at > launch->queued_after;
}

/* A thread for which this fails cannot be interrupted. */
static void note_running(runner_t *runner) {
  if (has_key)
    pthread_setspecific(running_key, runner);
}

/* A runner shows itself before it looks at the stream, and a canceller does the opposite. */
void chg_cpu_run_unless_cancelled(cancellable_t *launch, executor_t *executor, const grid_t *grid,
                                  uint64_t first, uint64_t end) {
  if (!launch->stream) {
    chg_cpu_executor_run(executor, grid, first, end);
    return;
  }
  runner_t *runner = chg_cpu_executor_runner(executor);
  runner->launch = launch;
  runner->misses = 0;
  atomic_store_explicit(&runner->queued_after, launch->queued_after, memory_order_relaxed);
  atomic_store_explicit(&runner->thread, pthread_self(), memory_order_relaxed);
  note_running(runner);
  runner->stream = launch->stream;
  if (is_cancelled(launch))
    launch->is_cut_short = true;
  else
    chg_cpu_executor_run(executor, grid, first, end);
  note_running(NULL);
  runner->stream = NULL;
  if (is_cancelled(launch)) { /* the thread must not end while a signal is being sent to it */
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
  }
}

/* A thread may have been stopped after it claimed the mailbox, so the claim is not asked for. */
void chg_cpu_report_halt(const launch_state_t *state, int64_t code, const char *message) {
  launch_mailbox_t *mailbox = state->mailbox;
  if (__atomic_load_n(&mailbox->halted, __ATOMIC_ACQUIRE))
    return;
  state->control->halt_claimed = 1;
  mailbox->kernel = state->kernel;
  mailbox->launch_line = state->launch_line;
  mailbox->launch_file = state->launch_file;
  mailbox->halt_code = code;
  mailbox->line = 0;
  mailbox->message_size = (uint32_t)strlen(message) + 1;
  memcpy(mailbox->message, message, mailbox->message_size);
  __atomic_store_n(&mailbox->halted, 1, __ATOMIC_RELEASE);
}

/* ---- Code that a thread cannot be taken out of ----
 * This library's and a sanitizer's switch stacks. The loader's and the C library's take locks for a
 * kernel's first use of thread-local data. A thread that is found in the latter time and again is
 * in memcpy or the like, and may leave it, unless a sanitizer has called it. */

enum { OWN_CODE, SANITIZER, LOADER, C_LIBRARY, SEGMENTS };
enum { MISSES_BEFORE_LEAVING_LIBC = 1000 };

typedef struct {
  uintptr_t start, size;
} segment_t;

static segment_t closed[SEGMENTS];

static int find_segment(struct dl_phdr_info *object, size_t size, void *wanted) {
  (void)size;
  segment_t *segment = wanted;
  for (size_t i = 0; i < object->dlpi_phnum; i++) {
    segment_t own = {object->dlpi_addr + object->dlpi_phdr[i].p_vaddr,
                     object->dlpi_phdr[i].p_memsz};
    if (object->dlpi_phdr[i].p_type == PT_LOAD && segment->start - own.start < own.size) {
      *segment = own;
      return true;
    }
  }
  return false;
}

static void find_closed_code(void) {
  closed[OWN_CODE].start = (uintptr_t)find_closed_code;
  closed[SANITIZER].start = (uintptr_t)asan_start_switch;
  closed[LOADER].start = _r_debug.r_brk;
  closed[C_LIBRARY].start = (uintptr_t)pthread_getspecific;
  for (size_t i = 0; i < SEGMENTS; i++)
    dl_iterate_phdr(find_segment, &closed[i]);
}

static bool is_closed(uintptr_t address, uint32_t misses) {
  size_t count = misses < MISSES_BEFORE_LEAVING_LIBC || asan_start_switch ? SEGMENTS : C_LIBRARY;
  for (size_t i = 0; i < count; i++)
    if (address - closed[i].start < closed[i].size)
      return true;
  return false;
}

/* ---- The handler ---- */

static struct sigaction previous;

static void leave_kernel(cpu_thread_t *thread) {
  runner_t *runner = pthread_getspecific(running_key);
  runner->launch->is_cut_short = true;
  chg_cpu_executor_abandon(runner->executor, thread);
}

/* The thread leaves once the handler has returned, so that the system restores its signal mask. */
static void divert(runner_t *runner, mcontext_t *registers) {
#if defined(__x86_64__)
  uintptr_t pc = (uintptr_t)registers->gregs[REG_RIP], sp = (uintptr_t)registers->gregs[REG_RSP];
#else
  uintptr_t pc = registers->pc, sp = registers->sp;
#endif
  cpu_thread_t *thread =
      is_closed(pc, runner->misses++) ? NULL : chg_cpu_executor_thread_at(runner->executor, sp);
  if (!thread)
    return;
  sp = (sp - RED_ZONE_BYTES) & ~(uintptr_t)15;
#if defined(__x86_64__)
  enum { DIRECTION_FLAG = 1 << 10 };
  registers->gregs[REG_RIP] = (greg_t)leave_kernel;
  registers->gregs[REG_RSP] = (greg_t)(sp - sizeof(void *)); /* as after a call */
  registers->gregs[REG_RDI] = (greg_t)thread;
  registers->gregs[REG_EFL] &= ~(greg_t)DIRECTION_FLAG;
#else
  registers->pc = (uintptr_t)leave_kernel;
  registers->sp = sp;
  registers->regs[0] = (uintptr_t)thread;
#endif
}

static void pass_on(int number, siginfo_t *info, void *context) {
  if (previous.sa_handler == SIG_DFL) {
    sigaction(number, &previous, NULL);
    (void)raise(number);
  } else if (previous.sa_handler == SIG_IGN) {
    return;
  } else if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(number, info, context);
  } else {
    previous.sa_handler(number);
  }
}

static void on_interrupt(int number, siginfo_t *info, void *context) {
  if (info->si_code != SI_QUEUE || info->si_value.sival_ptr != &runners) {
    pass_on(number, info, context);
    return;
  }
  runner_t *runner = has_key ? pthread_getspecific(running_key) : NULL;
  if (runner && is_cancelled(runner->launch))
    divert(runner, &((ucontext_t *)context)->uc_mcontext);
}

/* ---- The canceller ---- */

/* The handler is set only when it is first needed, or has been replaced. It then stays, since a
 * thread that blocks the signal gets it late. */
static void handle_interrupts(void) {
  struct sigaction present,
      own = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  if (sigaction(INTERRUPT, NULL, &present) == 0 && present.sa_sigaction != on_interrupt) {
    previous = present;
    sigaction(INTERRUPT, &own, NULL);
  }
}

/* Tells whether any thread still runs a launch that was queued before this cancellation. */
static bool interrupt_runners(const gpu_stream_t *stream, uint64_t cancellation) {
  bool any = false;
  pthread_mutex_lock(&lock);
  for (const runner_t *runner = LIST_FIRST(&runners); runner; runner = LIST_NEXT(runner, link)) {
    if (runner->stream != stream || runner->queued_after >= cancellation)
      continue;
    any = true;
    handle_interrupts();
    pthread_sigqueue(runner->thread, INTERRUPT, (union sigval){.sival_ptr = &runners});
  }
  pthread_mutex_unlock(&lock);
  return any;
}

status_t chg_cpu_stream_cancel(gpu_stream_t *stream) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (tsan_switch_to_fiber)
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED,
                    "a launch cannot be cancelled under ThreadSanitizer, which holds signals back");
  pthread_once(&once, find_closed_code);
  pthread_mutex_lock(&lock);
  uint64_t cancellation = stream->cancelled_at = ++cancellations;
  pthread_mutex_unlock(&lock);
  for (uint64_t began = chg_cpu_nanoseconds(); interrupt_runners(stream, cancellation);
       usleep(RETRY_MICROSECONDS))
    if (chg_cpu_nanoseconds() - began > patience_nanoseconds)
      return chg_fail(CHPL_GPU_ERR_DEVICE,
                      "a cancelled launch has not stopped in 10 s; its thread may block SIGSYS");
  return CHPL_GPU_OK;
}
