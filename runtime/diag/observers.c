#include "runtime/diag/observers.h"

#include <stdlib.h>
#include <unistd.h>

#include "runtime/core/hooks.h"
#include "runtime/diag/profile.h"
#include "runtime/diag/ranges.h"
#include "runtime/diag/spans.h"
#include "runtime/memory/slab.h"
#include "runtime/memory/usage.h"

enum { FLUSH_PERIOD_NS = 100000000, PATIENCE_AT_EXIT_NS = 1000000000, NO_RANK = -1 };

static pid_t owner; /* the process whose work is being watched; a child of fork is another */
static bool owes_profile;
static int rank = NO_RANK;

/* The launcher's word comes first, since a transport may start after the runtime, or serve only a
 * part of the job. */
static int find_rank(void) {
  static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                          "PALS_RANKID", "SLURM_PROCID"};
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    const char *text = getenv(variables[i]);
    char *end;
    long number = text ? strtol(text, &end, 10) : NO_RANK;
    if (number >= 0 && number <= INT32_MAX && end != text)
      return (int)number;
  }
  const chpl_gpu_transport_t *transport = chg_transport();
  return chg_node() || (transport && transport->node_count > 1) ? chg_node() : NO_RANK;
}

status_t chg_observers_start(void) {
  const gpu_backend_t *backend = chg_runtime.backend;
  const setting_value_t *trace = &chg_runtime.settings[SETTING_TRACE];
  if (owner != getpid()) {
    chg_trace_forget();
    chg_profile_forget();
    owes_profile = false;
    owner = getpid();
  }
  rank = find_rank();
  if (trace->number != PATH_OFF)
    TRY(chg_trace_start(trace->number == PATH_AUTO ? "chpl-gpu-trace.json" : trace->text, rank));
  chg_profiling = chg_runtime.settings[SETTING_PROFILE].number;
  owes_profile |= chg_profiling;
  chg_timing = chg_profiling || chg_tracing;
  chg_ranges_wanted = backend->is_profiled && backend->is_profiled();
  return CHPL_GPU_OK;
}

static void read_last_timers(void) {
  if (owner == getpid())
    chg_spans_settle_all(PATIENCE_AT_EXIT_NS);
}

void chg_observers_note_open_device(device_t *device) {
  static bool watching;
  if (!chg_timing)
    return;
  chg_spans_start_clock(device);
  /* Exit handlers run in reverse, so this one comes before those that end the driver. */
  watching = watching || atexit(read_last_timers) == 0;
}

void chg_observers_stop(void) {
  chg_spans_settle_all(0);
  chg_spans_release_all();
  for (int device = 0; chg_tracing && device < chg_runtime.device_count; device++)
    chg_trace_memory(device, 0, 0);
  chg_trace_pause();
}

void chg_observers_note_exit(void) {
  if (owner != getpid())
    return;
  chg_spans_settle_all(0);
  chg_trace_end();
  if (owes_profile)
    chg_profile_report(rank == NO_RANK ? find_rank() : rank);
}

static void trace_memory(void) {
  for (int index = 0; index < chg_runtime.device_count; index++) {
    const device_t *device = chg_device_at(index);
    if (!device->open)
      continue;
    uint64_t in_use = chg_usage_now(device), held = chg_slabs_held(device);
    chg_trace_memory(index, in_use, held - MIN(held, in_use));
  }
}

/* So that a program which is killed, or whose handler does not return, leaves little unwritten. */
static bool is_time_to_flush(void) {
  static _Atomic uint64_t flushed_ns;
  uint64_t now = chg_now_ns(), last = flushed_ns;
  return now > last + FLUSH_PERIOD_NS && atomic_compare_exchange_strong(&flushed_ns, &last, now);
}

void chg_observers_note_call(task_t *task, const chpl_gpu_error_t *error) {
  if (chg_runtime.phase == PHASE_FORKED)
    return;
  chg_life_cycle_lock();
  if (chg_is_running()) {
    trace_memory();
    if (error)
      chg_trace_error(task, error);
    if (error || is_time_to_flush()) {
      chg_spans_settle();
      chg_trace_flush();
    }
  }
  chg_life_cycle_unlock();
}
