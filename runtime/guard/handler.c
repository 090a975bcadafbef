/* Holding on to the signals of faults, and passing on those that are the program's. */
#include <errno.h>
#include <signal.h>

#include "runtime/guard/crashes.h"
#include "runtime/guard/faults.h"
#include "runtime/guard/guarded.h"

typedef struct {
  /* What was there first, and what the program set later, which may pass faults back to us. */
  struct sigaction first, later;
  bool is_installed;
  atomic_bool has_later;
} chain_t;

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
static chain_t chains[SIGSEGV + 1]; /* by signal */
static atomic_bool has_guarded_blocks;
static _Atomic uint64_t generation;                 /* changes whenever we take a signal */
static _Thread_local uint64_t passed_in_generation; /* while this thread is in a later handler */

_Static_assert(SIGBUS < SIGSEGV && SIGFPE < SIGSEGV && SIGILL < SIGSEGV && SIGTRAP < SIGSEGV,
               "each signal needs a chain");

static void on_signal(int signal, siginfo_t *info, void *context);

static bool is_ours(const struct sigaction *action) {
  return action->sa_sigaction == on_signal;
}

static bool is_fatal(const struct sigaction *action) {
  return action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN;
}

static struct sigaction action_of(int signal) {
  struct sigaction now;
  sigaction(signal, NULL, &now);
  return now;
}

static const struct sigaction *programs_action(int signal) {
  return chains[signal].has_later ? &chains[signal].later : &chains[signal].first;
}

static void take_signal(int signal) {
  const struct sigaction *theirs = programs_action(signal);
  int restart = is_fatal(theirs) ? SA_RESTART : theirs->sa_flags & SA_RESTART;
  struct sigaction ours = {.sa_sigaction = on_signal,
                           .sa_flags = SA_SIGINFO | SA_ONSTACK | restart};
  sigaction(signal, &ours, NULL);
  generation++;
}

/* Passes a signal to the program's own action, as the system would have. False if it is fatal. */
static bool deliver(int signal, const struct sigaction *action, siginfo_t *info, void *context) {
  bool was_sent = info->si_code <= 0;
  if (action->sa_handler == SIG_IGN && was_sent)
    return true;
  if (is_fatal(action) || ((unsigned)action->sa_flags & SA_RESETHAND))
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  if (is_fatal(action)) {
    if (was_sent || signal == SIGTRAP || signal == SIGBUS) /* any other comes again by itself */
      (void)raise(signal);
    return false;
  }
  sigset_t mask = ((const ucontext_t *)context)->uc_sigmask;
  sigorset(&mask, &mask, &action->sa_mask);
  if (!(action->sa_flags & SA_NODEFER))
    sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (action->sa_flags & SA_SIGINFO)
    action->sa_sigaction(signal, info, context);
  else
    action->sa_handler(signal);
  return true;
}

/* The later handler finds itself installed, as it expects. If it puts ours back, it gets no more
 * signals. */
static void pass_on(int signal, siginfo_t *info, void *context) {
  chain_t *chain = &chains[signal];
  if (!chain->has_later || passed_in_generation == generation) {
    deliver(signal, &chain->first, info, context);
    return;
  }
  struct sigaction action = chain->later;
  passed_in_generation = generation;
  sigaction(signal, &action, NULL);
  bool goes_on = deliver(signal, &action, info, context);
  passed_in_generation = 0;
  if (!goes_on)
    return;
  action = action_of(signal);
  chain->has_later = !is_ours(&action);
  chain->later = action;
  take_signal(signal);
}

/* The program's handler may open a page that it has protected, and then the kernel goes on. */
static void name_and_pass_on(int signal, siginfo_t *info, void *context) {
  bool may_be_repaired = signal == SIGSEGV && info->si_code == SEGV_ACCERR &&
                         !is_fatal(programs_action(signal)) && !chg_is_overflow(info, context);
  if (!may_be_repaired)
    chg_crash_name(signal, info, context);
  pass_on(signal, info, context);
  if (may_be_repaired && action_of(signal).sa_handler == SIG_DFL)
    chg_crash_name(signal, info, context);
}

static void on_signal(int signal, siginfo_t *info, void *context) {
  int error = errno;
  struct sigaction now = action_of(signal);
  /* A program that puts our handler back by `signal` loses its flags, and so we lose `info`. */
  if (is_ours(&now) && !(now.sa_flags & SA_SIGINFO))
    take_signal(signal);
  else if (signal != SIGSEGV || !has_guarded_blocks || info->si_code <= 0 ||
           chg_guard_is_locked_here() || !chg_fault_resolve(info->si_addr))
    name_and_pass_on(signal, info, context);
  errno = error;
}

static void keep(int signal) {
  chain_t *chain = &chains[signal];
  struct sigaction now = action_of(signal);
  if (is_ours(&now) && (now.sa_flags & SA_SIGINFO))
    return;
  if (!is_ours(&now))
    *(chain->is_installed ? &chain->later : &chain->first) = now;
  chain->has_later = chain->is_installed && !is_ours(&now);
  chain->is_installed = true;
  take_signal(signal);
}

void chg_handler_keep(void) {
  chg_guard_lock();
  has_guarded_blocks = true;
  keep(SIGSEGV);
  chg_guard_unlock();
}

void chg_handler_watch_all(void) {
  chg_guard_lock();
  for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
    keep(fault_signals[i]);
  chg_guard_unlock();
}

void chg_fault_signals(sigset_t *signals) {
  sigemptyset(signals);
  for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
    sigaddset(signals, fault_signals[i]);
}

static void give_back(int signal) {
  chain_t *chain = &chains[signal];
  struct sigaction now = action_of(signal);
  if (!is_ours(&now))
    return;
  sigaction(signal, programs_action(signal), NULL);
  /* Otherwise a later handler may still pass faults to ours. */
  chain->is_installed = chain->has_later;
  chain->has_later = false;
}

void chg_handler_remove(void) {
  chg_guard_lock();
  has_guarded_blocks = false;
  for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
    give_back(fault_signals[i]);
  chg_guard_unlock();
}
