#include "runtime/guard/crashes.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/guard/faults.h"
#include "runtime/guard/text.h"

enum {
  SIGNAL_STACK_BYTES = 256 << 10, /* the program's handlers may run on it too */
  GUARD_BYTES = 64 << 10,
  REACH_BELOW_STACK_POINTER = 1 << 10,
};

/* What a thread gets with its first kernel. It is one mapping, which starts with a guard. */
typedef struct {
  char guard[GUARD_BYTES], signal_stack[SIGNAL_STACK_BYTES];
  const launch_state_t *launch; /* that it is running, or NULL */
  bool blocks_faults;           /* so the system would end the process without a handler */
  sigset_t own_mask;
} runner_t;

/* A handler may read a key on any thread, whereas a first use of thread-local data may allocate. */
static pthread_key_t runner_key;
static atomic_bool has_key, is_watching;
static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- Threads ---- */

static void release_runner(void *value) {
  runner_t *runner = value;
  stack_t stack;
  bool is_in_use = sigaltstack(NULL, &stack) == 0 && stack.ss_sp == runner->signal_stack;
  if (!is_in_use || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
    munmap(runner, sizeof *runner);
}

/* A handler cannot run on the stack that overflowed. A thread's own signal stack is left to it. */
static runner_t *equip_thread(void) {
  runner_t *runner = mmap(NULL, sizeof *runner, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (runner == MAP_FAILED)
    return NULL;
  if (mprotect(runner->guard, GUARD_BYTES, PROT_NONE) != 0 ||
      pthread_setspecific(runner_key, runner) != 0) {
    munmap(runner, sizeof *runner);
    return NULL;
  }
  stack_t stack;
  if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
    sigaltstack(&(stack_t){.ss_sp = runner->signal_stack, .ss_size = SIGNAL_STACK_BYTES}, NULL);
  sigset_t blocked, faults;
  chg_fault_signals(&faults);
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int signal = 1; signal <= SIGSEGV; signal++)
    runner->blocks_faults |= sigismember(&faults, signal) && sigismember(&blocked, signal);
  return runner;
}

static void start_watching(void) {
  pthread_mutex_lock(&watch_lock);
  if (!is_watching)
    chg_handler_watch_all();
  is_watching = true;
  pthread_mutex_unlock(&watch_lock);
}

static void begin_kernel(const launch_state_t *launch) {
  if (!is_watching)
    start_watching();
  runner_t *runner = pthread_getspecific(runner_key);
  if (!runner && !(runner = equip_thread()))
    return;
  runner->launch = launch;
  if (runner->blocks_faults) {
    sigset_t faults;
    chg_fault_signals(&faults);
    pthread_sigmask(SIG_UNBLOCK, &faults, &runner->own_mask);
  }
}

static void end_kernel(void) {
  runner_t *runner = pthread_getspecific(runner_key);
  if (!runner)
    return;
  runner->launch = NULL;
  if (runner->blocks_faults)
    pthread_sigmask(SIG_SETMASK, &runner->own_mask, NULL);
}

/* ---- Messages ---- */

static uintptr_t stack_pointer(const ucontext_t *context) {
#if defined(__x86_64__)
  return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
  return context->uc_mcontext.sp;
#endif
}

/* A system call that takes a path tells whether its first byte can be read. */
static bool is_readable(uintptr_t address) {
  return syscall(SYS_faccessat, -1, address, F_OK) == 0 || errno != EFAULT;
}

static const launch_state_t *running_launch(void) {
  const runner_t *runner = has_key ? pthread_getspecific(runner_key) : NULL;
  return runner ? runner->launch : NULL;
}

bool chg_is_overflow(const siginfo_t *info, const void *context) {
  if (!running_launch())
    return false;
  uintptr_t lowest = stack_pointer(context) - REACH_BELOW_STACK_POINTER;
  return (uintptr_t)info->si_addr - lowest < GUARD_BYTES && !is_readable(lowest);
}

/* Several threads often fault together, and none may end the process before one has printed. */
static void name_kernel(const text_t *what_happened) {
  static atomic_flag is_printing = ATOMIC_FLAG_INIT;
  static launch_state_t last_named;
  const launch_state_t *launch = running_launch();
  if (!launch)
    return;
  while (atomic_flag_test_and_set(&is_printing))
    sched_yield();
  if (launch->mailbox != last_named.mailbox || launch->ticket != last_named.ticket) {
    last_named = *launch;
    launch_site_t site = chg_launch_site_in(launch);
    text_t text = {0};
    chg_line_add(&text, "%k %s", &site, what_happened->bytes);
    chg_line_print("error: ", &text);
  }
  atomic_flag_clear(&is_printing);
}

void chg_crash_name(int signal, const siginfo_t *info, const void *context) {
  /* Some handlers put back the one before them, and raise the signal again. */
  bool was_raised = info->si_code == SI_TKILL && info->si_pid == getpid();
  if (!running_launch() || (info->si_code <= 0 && !was_raised))
    return;
  text_t what_happened = {0};
  if (signal == SIGSEGV && !was_raised && chg_is_overflow(info, context))
    chg_line_add(&what_happened, "overflowed its stack");
  else if (signal == SIGFPE)
    chg_line_add(&what_happened, "divided by zero, or the least integer by -1");
  else if (signal == SIGILL || signal == SIGTRAP)
    chg_line_add(&what_happened, "trapped");
  else if (was_raised || info->si_code == SI_KERNEL) /* no address is known */
    chg_line_add(&what_happened, "faulted");
  else
    chg_line_add(&what_happened, "faulted at address %p", info->si_addr);
  name_kernel(&what_happened);
}

/* ---- Life cycle ---- */

void chg_crashes_start(void) {
  static const cpu_kernel_hooks_t hooks = {begin_kernel, end_kernel};
  if (chg_runtime.backend->runs_on_host && !has_key)
    has_key = pthread_key_create(&runner_key, release_runner) == 0;
  chg_cpu_kernel_hooks = has_key ? &hooks : NULL;
}

void chg_crashes_stop(void) {
  chg_handler_remove();
  is_watching = false;
  runner_t *runner = has_key ? pthread_getspecific(runner_key) : NULL;
  if (runner) {
    pthread_setspecific(runner_key, NULL);
    release_runner(runner);
  }
}
