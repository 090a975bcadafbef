/* The CPU back end shares the host's addresses. So a closed block is opened when its work touches
 * it, and closed again when no work runs, which is whenever nobody waits. */
#include "runtime/guard/faults.h"

#include <signal.h>
#include <unistd.h>

#include "runtime/guard/trackers.h"

static size_t running_streams;

static _Thread_local struct {
  bool is_working;
  const launch_state_t *launch; /* NULL for a copy or a set */
  uint64_t seen_version;        /* of the guarded allocation of its last fault */
  sigset_t mask;
} this_thread;

static void begin_stream(void) {
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &faults, &this_thread.mask);
  chg_handler_keep();
  chg_guard_lock();
  running_streams++;
  chg_guard_unlock();
}

static void end_stream(void) {
  chg_guard_lock();
  if (--running_streams == 0)
    chg_guard_recall();
  chg_guard_unlock();
  pthread_sigmask(SIG_SETMASK, &this_thread.mask, NULL);
}

static void note_work(bool is_working, const launch_state_t *launch) {
  this_thread.is_working = is_working;
  this_thread.launch = launch;
}

const cpu_execution_hooks_t chg_fault_hooks = {begin_stream, end_stream, note_work};

/* The lock stays taken, so that other threads that fault add nothing. */
__attribute__((noreturn)) static void die(const text_t *text) {
  chg_line_print("error: ", text);
  _exit(1);
}

static void add_worker(text_t *text) {
  if (this_thread.launch) {
    launch_site_t site = chg_launch_site_in(this_thread.launch);
    chg_line_add(text, "%k", &site);
  } else {
    chg_line_add(text, "a copy or fill");
  }
}

static int64_t offset_in(const guarded_t *guarded, const void *address) {
  return (const char *)address - guarded->block.base;
}

/* Another thread may have changed the protection since the fault. Only a second fault under the
 * same one shows that this protection forbids the access. */
static bool is_repeated(const guarded_t *guarded) {
  bool is_same = this_thread.seen_version == guarded->version;
  this_thread.seen_version = guarded->version;
  return is_same;
}

static bool resolve_for_work(guarded_t *guarded, const void *address) {
  /* Its red zones may still be inspected, if another task's launch carried a pointer to it. */
  bool is_inside = (uint64_t)offset_in(guarded, address) < guarded->block.size;
  if (guarded->state == GUARDED_QUARANTINED && is_inside && !guarded->is_lent) {
    text_t text = {0};
    add_worker(&text);
    chg_line_add(&text, " touched byte %d of %b", offset_in(guarded, address), guarded);
    die(&text);
  }
  chg_guarded_lend(guarded);
  return !is_repeated(guarded);
}

/* Whether the host may touch a watched block. Another task with work of its own may be using its
 * own part of it. A GPU's driver may touch pinned memory from its threads, or inside any call. */
static bool is_entitled(const task_t *task, const guarded_t *guarded) {
  bool has_launched = task == guarded->tracker->task;
  if (chg_runtime.backend->runs_on_host)
    return !has_launched && task && task->queues;
  return !task || !has_launched || task->depth;
}

static bool resolve_watched(const task_t *task, guarded_t *guarded, const void *address) {
  if (chg_launch_has_ended(guarded)) {
    chg_watch_conclude(guarded);
  } else if (is_entitled(task, guarded)) {
    chg_watch_drop(guarded);
  } else if (guarded->watch == WATCH_CLOSED) {
    chg_watch_note_read(guarded, address);
  } else if (is_repeated(guarded)) {
    text_t text = {0};
    chg_line_add(&text, "host code wrote byte %d of %b, before waiting for %k, which was given it",
                 offset_in(guarded, address), guarded, &guarded->launch_site);
    die(&text);
  } else {
    return true;
  }
  return !is_repeated(guarded);
}

static bool resolve_for_host(const task_t *task, guarded_t *guarded, const void *address) {
  if (guarded->watch != WATCH_NONE)
    return resolve_watched(task, guarded, address);
  bool is_closed = guarded->may_close && guarded->state == GUARDED_QUARANTINED;
  if (guarded->block.kind != CHPL_GPU_PTR_DEVICE && !is_closed)
    return guarded->version && !is_repeated(guarded);
  text_t text = {0};
  chg_line_add(&text, "host code touched byte %d of %b", offset_in(guarded, address), guarded);
  if (guarded->launch_site.kernel)
    chg_line_add(&text, ", and last given to %k", &guarded->launch_site);
  if (guarded->state == GUARDED_LIVE)
    chg_line_add(&text, "; use chpl_gpu_copy or chpl_gpu_map");
  die(&text);
}

static bool resolve(const task_t *task, const void *address) {
  guarded_t *guarded = chg_guarded_at(address);
  if (!guarded || guarded->state == GUARDED_UNCLAIMED)
    return false;
  return this_thread.is_working ? resolve_for_work(guarded, address)
                                : resolve_for_host(task, guarded, address);
}

static bool is_unified(const void *address) {
  chg_guard_lock();
  const guarded_t *guarded = chg_guarded_at(address);
  bool found = guarded && guarded->block.kind == CHPL_GPU_PTR_UNIFIED;
  chg_guard_unlock();
  return found;
}

bool chg_fault_resolve(const void *address) {
  /* The program's hook is not called for a fault that may be anywhere, even in that hook. */
  const task_t *task = !this_thread.is_working && is_unified(address) ? chg_task_existing() : NULL;
  chg_guard_lock();
  bool is_resolved = resolve(task, address);
  chg_guard_unlock();
  if (!is_resolved && this_thread.is_working && !this_thread.launch) { /* see crashes.c */
    text_t text = {0};
    chg_line_add(&text, "a copy or fill faulted at address %p", address);
    chg_line_print("note: ", &text);
  }
  return is_resolved;
}
