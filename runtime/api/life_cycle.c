/* Starting and stopping, and what happens when a call, a thread or the process ends. */
#include <stdlib.h>

#include "runtime/device/backends.h"
#include "runtime/device/batch.h"
#include "runtime/device/graphs.h"
#include "runtime/device/peers.h"
#include "runtime/diag/ranges.h"
#include "runtime/guard/check.h"
#include "runtime/guard/crashes.h"
#include "runtime/memory/registration.h"
#include "runtime/ops/copy/copy.h"
#include "runtime/ops/copy/workers.h"
#include "runtime/ops/event.h"
#include "runtime/ops/launch/config.h"
#include "runtime/ops/memory/cache.h"
#include "runtime/ops/memory/deferred.h"
#include "runtime/queue/builtin.h"
#include "runtime/queue/observers.h"
#include "runtime/queue/record.h"
#include "runtime/queue/reports.h"
#include "runtime/queue/staging.h"
#include "runtime/queue/timing.h"

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static uint64_t users;
/* Keeps the runtime from stopping under a call or a thread that is ending. Its readers wait for
 * kernels, so they must not hold up each other, or a counted init. */
static pthread_rwlock_t life_cycle = PTHREAD_RWLOCK_INITIALIZER;

/* Where a language sends its tasks to devices, one that stays on the host has no device. */
static void make_device_current(const task_t *task) {
  const device_t *device = chg_device_at(
      chg_hooks.requested_device ? chg_task_requested_device(task) : chg_task_device_index(task));
  if (device && device->open && chg_runtime.backend->make_current)
    chg_runtime.backend->make_current(device->index);
}

static _Thread_local bool has_reported_exit;

static void report_unawaited_work(void) {
  has_reported_exit = chg_runtime.ends_calls = true;
  if (chg_is_running() && chg_reports_print_at_exit())
    chg_exit_with_error(true);
}

static void end_call(task_t *task, status_t status) {
  /* A later exit handler of the program's has made a call. A handler that is added now runs next.
   */
  if (has_reported_exit)
    has_reported_exit = atexit(report_unawaited_work) != 0;
  if (chg_runtime.settings[SETTING_INTEROP].number)
    make_device_current(task);
  if (chg_checking)
    chg_check_settle();
  if (status == CHPL_GPU_ERR_DEVICE_LOST) {
    chg_loss_was_raised = true;
    chg_reports_blame_launch(task);
  }
  if (!chg_tracing)
    return;
  pthread_rwlock_rdlock(&life_cycle);
  if (chg_is_running())
    chg_observers_note_call(task, status);
  pthread_rwlock_unlock(&life_cycle);
}

static void end_thread(task_t *task) {
  pthread_rwlock_rdlock(&life_cycle);
  if (task->generation == chg_runtime.generation) {
    chg_task_block_until_idle(task);
    chg_task_close_all_queues(task);
    chg_reports_disown(task);
  }
  pthread_rwlock_unlock(&life_cycle);
}

static status_t open_device(int index) {
  static bool watching;
  chg_observers_note_open_device(chg_device_at(index));
  /* Exit handlers run in reverse, so this one comes before those that the driver has just set. */
  watching = watching || atexit(report_unawaited_work) == 0;
  return chg_memory_take_reserve(chg_device_at(index));
}

static void before_fork(void) {
  pthread_mutex_lock(&chg_images_lock);
  pthread_mutex_lock(&chg_tables_lock);
}

static void after_fork(void) {
  pthread_mutex_unlock(&chg_tables_lock);
  pthread_mutex_unlock(&chg_images_lock);
}

/* A child refuses all work, without a lock, if the runtime was running, starting or stopping. */
static void after_fork_in_child(void) {
  after_fork();
  if (!chg_is_running() && pthread_mutex_trylock(&counting) == 0) {
    pthread_mutex_unlock(&counting);
    return;
  }
  chg_runtime.phase = PHASE_FORKED;
  chg_runtime.generation++;
}

/* Images and names are registered before init, so their locks need this from the start. */
__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static void note_exit(void) {
  chg_runtime.exiting = true;
  if (chg_is_running())
    chg_memory_report_at_exit();
}

static status_t watch_process(void) {
  static const upcalls_t upcalls = {end_call, end_thread, open_device, chg_observers_report};
  if (!chg_runtime.upcalls && atexit(note_exit))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for an exit handler");
  chg_runtime.upcalls = &upcalls;
  return CHPL_GPU_OK;
}

static status_t start_backend(selection_t selection) {
  for (setting_id_t id = 0; id < SETTING_COUNT; id++)
    TRY(chg_setting_read(id, &chg_runtime.settings[id]));
  TRY(chg_images_add_program_binary());
  return chg_backend_choose(chg_runtime.settings, selection, chg_builtins_require_code,
                            &chg_runtime.backend, &chg_runtime.device_count);
}

static status_t start(void) {
  static bool sync_was_given;
  setting_value_t *settings = chg_runtime.settings;
  if (chg_runtime.phase == PHASE_NEW)
    chg_settings_warn_of_unknown();
  TRY(watch_process());
  TRY(start_backend(SELECT_USED));
  chg_check_start();
  chg_crashes_start();
  status_t status = chg_devices_describe();
  if (status == CHPL_GPU_OK)
    status = chg_observers_start();
  if (status != CHPL_GPU_OK) {
    chg_runtime.backend->stop();
    return status;
  }
  /* Without the setting, a value that the host wrote before init stands. */
  if (settings[SETTING_SYNC].given || sync_was_given)
    chpl_gpu_sync_with_host = settings[SETTING_SYNC].number;
  sync_was_given = settings[SETTING_SYNC].given;
  chg_memory_start();
  chg_graphs_start(chg_checking || chg_timing || chg_ranges_wanted);
  chpl_gpu_num_devices = chg_runtime.device_count;
  chg_runtime.is_checked = chg_checking;
  chg_runtime.ends_calls = chg_checking || chg_tracing || settings[SETTING_INTEROP].number;
  chg_runtime.phase = PHASE_RUNNING;
  chg_debug("started the %s back end with %d device(s)", chg_runtime.backend->name,
            chg_runtime.device_count);
  return CHPL_GPU_OK;
}

static void stop(void) {
  pthread_rwlock_wrlock(&life_cycle);
  chg_observers_stop();
  chg_runtime.is_checked = chg_runtime.ends_calls = false;
  chg_runtime.phase = PHASE_FINALIZED;
  chg_runtime.generation++;
  pthread_rwlock_unlock(&life_cycle);
  chpl_gpu_num_devices = -1;
  chg_batches_stop();
  chg_recordings_release_all();
  chg_images_unload_all();
  if (chg_checking)
    chg_check_stop();
  chg_events_release_all();
  chg_reports_release_all();
  chg_queues_release_all();
  chg_host_copies_release_all();
  chg_views_release_all();
  chg_copy_workers_stop();
  chg_staging_release_all();
  chg_streams_release_all();
  chg_registrations_release_all();
  chg_memory_stop();
  chg_peers_forget();
  chg_devices_close_all();
  chg_crashes_stop();
  chg_runtime.backend->stop();
}

static status_t init(const task_t *task) {
  if (chg_runtime.phase == PHASE_FORKED || task->is_fallback)
    return chg_require_running(task);
  pthread_mutex_lock(&counting);
  status_t status = users ? CHPL_GPU_OK : start();
  users += status == CHPL_GPU_OK;
  pthread_mutex_unlock(&counting);
  return status;
}

void chpl_gpu_init(void) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, init(task));
}

static status_t finalize(task_t *task) {
  if (chg_runtime.phase == PHASE_FORKED)
    return CHPL_GPU_OK; /* a child may run its parent's exit handlers */
  TRY(chg_require_running(task));
  status_t status = CHPL_GPU_OK;
  pthread_mutex_lock(&counting);
  if (users == 1) {
    chg_task_block_until_idle(task);
    chg_devices_drain();
    chg_deferred_free(true);
    /* This is the last chance to tell of a halt or a fault, whichever task launched it. */
    status = chg_reports_collect_covered(task, &(coverage_t){.is_final = true});
    const device_t *lost = chg_unraised_loss();
    if (lost && status == CHPL_GPU_OK) {
      status = chg_device_refuse_lost(lost);
      chg_reports_blame_launch(task);
    }
    stop();
  }
  users -= users > 0;
  pthread_mutex_unlock(&counting);
  return status;
}

void chpl_gpu_finalize(void) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, finalize(task));
}

static status_t read_address(int device, chpl_gpu_pci_address_t *address) {
  const gpu_backend_t *backend = chg_runtime.backend;
  TRY(backend->attribute(device, GPU_ATTRIBUTE_PCI_DOMAIN_ID, &address->domain));
  TRY(backend->attribute(device, GPU_ATTRIBUTE_PCI_BUS_ID, &address->bus));
  return backend->attribute(device, GPU_ATTRIBUTE_PCI_DEVICE_ID, &address->device);
}

static status_t list_devices(chpl_gpu_pci_address_t *addresses, int capacity, int *count) {
  REQUIRE(!users, "the devices can only be listed before chpl_gpu_init");
  REQUIRE(addresses || capacity <= 0, "the place for %d addresses is NULL", capacity);
  TRY(start_backend(SELECT_VISIBLE));
  *count = chg_runtime.device_count;
  status_t status = CHPL_GPU_OK;
  for (int device = 0; device < MIN(*count, capacity) && status == CHPL_GPU_OK; device++)
    status = read_address(device, &addresses[device]);
  chg_runtime.backend->stop();
  return status;
}

int chpl_gpu_list_devices(chpl_gpu_pci_address_t *addresses, int capacity) {
  task_t *task = chg_enter(0, 0);
  if (chg_runtime.phase == PHASE_FORKED)
    return chg_leave(task, chg_require_running(task)), 0;
  int count = 0;
  pthread_mutex_lock(&counting);
  status_t status = list_devices(addresses, capacity, &count);
  pthread_mutex_unlock(&counting);
  return chg_leave(task, status) == CHPL_GPU_OK ? count : 0;
}

const char *chpl_gpu_version(void) {
  return CHPL_GPU_VERSION;
}

const char *chpl_gpu_backend_name(void) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, chg_require_running(task)) ? NULL : chg_runtime.backend->name;
}

const char *chpl_gpu_mem_strategy_name(void) {
  return chpl_gpu_get_option(chg_setting_table[SETTING_MEM_STRATEGY].name);
}
