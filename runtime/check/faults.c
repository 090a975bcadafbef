/* The CPU back end shares the host's addresses. So a closed block is opened when its work touches
 * it, and closed again when no work runs, which is whenever nobody waits. */
#include "runtime/check/faults.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/check/handler.h"
#include "runtime/check/trails.h"

static size_t running_streams;

static _Thread_local struct {
  bool is_working;
  const launch_state_t *launch; /* NULL for a copy or a set */
  uint64_t seen_version;        /* of the plot of its last fault */
  sigset_t mask;
} this_thread;

static void begin_stream(void) {
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &faults, &this_thread.mask);
  chg_handler_keep();
  chg_plots_lock();
  running_streams++;
  chg_plots_unlock();
}

static void end_stream(void) {
  chg_plots_lock();
  if (--running_streams == 0)
    chg_plots_recall();
  chg_plots_unlock();
  pthread_sigmask(SIG_SETMASK, &this_thread.mask, NULL);
}

static void note_work(bool is_working, const launch_state_t *launch) {
  this_thread.is_working = is_working;
  this_thread.launch = launch;
}

const cpu_overseer_t chg_fault_overseer = {begin_stream, end_stream, note_work};

/* The lock stays taken, so that other threads that fault add nothing. */
__attribute__((noreturn)) static void die(const text_t *text) {
  chg_text_print("error: ", text);
  _exit(1);
}

static void add_worker(text_t *text) {
  const launch_state_t *launch = this_thread.launch;
  if (launch)
    chg_text_add(text, "%k",
                 &(culprit_t){(const char *)(uintptr_t)launch->kernel, launch->launch_line,
                              launch->launch_file});
  else
    chg_text_add(text, "a copy or fill");
}

static int64_t offset_in(const plot_t *plot, const void *address) {
  return (const char *)address - plot->base;
}

/* Another thread may have changed the protection since the fault. Only a second fault under the
 * same one shows that this protection forbids the access. */
static bool is_repeated(const plot_t *plot) {
  bool is_same = this_thread.seen_version == plot->version;
  this_thread.seen_version = plot->version;
  return is_same;
}

static bool resolve_for_work(plot_t *plot, const void *address) {
  /* Its red zones may still be inspected, if another task's launch carried a pointer to it. */
  bool is_inside = (uint64_t)offset_in(plot, address) < plot->size;
  if (plot->state == PLOT_QUARANTINED && is_inside && !plot->is_lent) {
    text_t text = {0};
    add_worker(&text);
    chg_text_add(&text, " touched byte %d of %b", offset_in(plot, address), plot);
    die(&text);
  }
  chg_plot_lend(plot);
  return !is_repeated(plot);
}

/* A task with work of its own may have its own part of the block. A GPU's driver may touch pinned
 * memory from its threads, or inside any call. */
static bool is_entitled(const task_t *task, const plot_t *plot) {
  bool has_launched = task == plot->trail->task;
  if (chg_runtime.backend->runs_on_host)
    return !has_launched && task && task->lanes;
  return !task || !has_launched || task->depth;
}

static bool resolve_watched(const task_t *task, plot_t *plot, const void *address) {
  if (chg_launch_has_ended(plot)) {
    chg_watch_conclude(plot);
  } else if (is_entitled(task, plot)) {
    chg_watch_drop(plot);
  } else if (plot->watch == WATCH_CLOSED) {
    chg_watch_note_read(plot, address);
  } else if (is_repeated(plot)) {
    text_t text = {0};
    chg_text_add(&text, "host code wrote byte %d of %b, before waiting for %k, which was given it",
                 offset_in(plot, address), plot, &plot->culprit);
    die(&text);
  } else {
    return true;
  }
  return !is_repeated(plot);
}

static bool resolve_for_host(const task_t *task, plot_t *plot, const void *address) {
  if (plot->watch != WATCH_NONE)
    return resolve_watched(task, plot, address);
  bool is_closed = plot->is_guarded && plot->state == PLOT_QUARANTINED;
  if (plot->kind != CHPL_GPU_PTR_DEVICE && !is_closed)
    return plot->version && !is_repeated(plot);
  text_t text = {0};
  chg_text_add(&text, "host code touched byte %d of %b", offset_in(plot, address), plot);
  if (plot->culprit.kernel)
    chg_text_add(&text, ", and last given to %k", &plot->culprit);
  if (plot->state == PLOT_LIVE)
    chg_text_add(&text, "; use chpl_gpu_copy or chpl_gpu_map");
  die(&text);
}

static bool resolve(const task_t *task, const void *address) {
  plot_t *plot = chg_plot_at(address);
  if (!plot || plot->state == PLOT_UNCLAIMED)
    return false;
  return this_thread.is_working ? resolve_for_work(plot, address)
                                : resolve_for_host(task, plot, address);
}

static bool is_unified(const void *address) {
  chg_plots_lock();
  const plot_t *plot = chg_plot_at(address);
  bool found = plot && plot->kind == CHPL_GPU_PTR_UNIFIED;
  chg_plots_unlock();
  return found;
}

bool chg_fault_resolve(const void *address) {
  /* The program's hook is not called for a fault that may be anywhere, even in that hook. */
  const task_t *task = !this_thread.is_working && is_unified(address) ? chg_task_existing() : NULL;
  chg_plots_lock();
  bool is_resolved = resolve(task, address);
  chg_plots_unlock();
  if (!is_resolved && this_thread.is_working) {
    text_t text = {0};
    add_worker(&text);
    chg_text_add(&text, " faulted at address %p", address);
    chg_text_print("note: ", &text);
  }
  return is_resolved;
}
