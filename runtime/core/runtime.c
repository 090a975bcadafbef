/* Starting and stopping. */
#include "runtime/core/runtime.h"

#include <pthread.h>
#include <stdlib.h>

#include "runtime/check/check.h"
#include "runtime/copy/copy.h"
#include "runtime/copy/crew.h"
#include "runtime/copy/staging.h"
#include "runtime/core/backends.h"
#include "runtime/core/event.h"
#include "runtime/core/peers.h"
#include "runtime/core/task.h"
#include "runtime/diag/observers.h"
#include "runtime/image/image.h"
#include "runtime/launch/reports.h"
#include "runtime/memory/cache.h"
#include "runtime/memory/registration.h"
#include "runtime/memory/usage.h"
#include "runtime/record/recording.h"

int chpl_gpu_num_devices = -1;
bool chpl_gpu_debug, chpl_gpu_no_cpu_mode_warning;
bool chpl_gpu_sync_with_host = true, chpl_gpu_use_stream_per_task = true;

runtime_t chg_runtime;

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static uint64_t users;
/* Its readers wait for kernels, so they must not hold up each other, or a counted init. */
static pthread_rwlock_t life_cycle = PTHREAD_RWLOCK_INITIALIZER;

void chg_life_cycle_lock(void) {
  pthread_rwlock_rdlock(&life_cycle);
}
void chg_life_cycle_unlock(void) {
  pthread_rwlock_unlock(&life_cycle);
}

static status_t refuse_for_phase(void) {
  if (chg_runtime.phase == PHASE_FORKED)
    FAIL(CHPL_GPU_ERR_INVALID, "this process is a fork of one that had called chpl_gpu_init, and "
                               "cannot use its devices; fork before init, or exec");
  if (chg_runtime.phase == PHASE_FINALIZED)
    FAIL(CHPL_GPU_ERR_INVALID, "called after the last chpl_gpu_finalize; call chpl_gpu_init again");
  FAIL(CHPL_GPU_ERR_INVALID, "called before chpl_gpu_init");
}

status_t chg_require_running(const task_t *task) {
  if (task->is_stand_in)
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  return chg_is_running() ? CHPL_GPU_OK : refuse_for_phase();
}

status_t chg_require_stopped(const char *what) {
  REQUIRE(!chg_is_running(), "%s can only be set before chpl_gpu_init", what);
  return CHPL_GPU_OK;
}

static void note_fork(void) {
  if (chg_is_running()) {
    chg_runtime.phase = PHASE_FORKED;
    chg_runtime.generation++;
  }
}

static void note_exit(void) {
  chg_runtime.exiting = true;
  if (chg_is_running())
    chg_usage_report();
}

static status_t watch_process(void) {
  static bool watching;
  if (!watching && (pthread_atfork(NULL, NULL, note_fork) || atexit(note_exit)))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for the fork and exit handlers");
  watching = true;
  return CHPL_GPU_OK;
}

static status_t start(void) {
  static bool sync_was_given;
  setting_value_t *settings = chg_runtime.settings;
  if (chg_runtime.phase == PHASE_NEW)
    chg_settings_warn_of_unknown();
  for (setting_id_t id = 0; id < SETTING_COUNT; id++)
    TRY(chg_setting_read(id, &settings[id]));
  TRY(watch_process());
  TRY(chg_images_add_program_binary());
  TRY(chg_backend_choose(settings, &chg_runtime.backend, &chg_runtime.device_count));
  chg_check_start();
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
  chpl_gpu_num_devices = chg_runtime.device_count;
  chg_runtime.phase = PHASE_RUNNING;
  chg_debug("started the %s back end with %d device(s)", chg_runtime.backend->name,
            chg_runtime.device_count);
  return CHPL_GPU_OK;
}

static void stop(void) {
  chg_devices_drain();
  chg_observers_stop();
  chg_runtime.phase = PHASE_FINALIZED;
  chg_runtime.generation++;
  chpl_gpu_num_devices = -1;
  if (chg_checking)
    chg_check_stop();
  chg_recordings_release_all();
  chg_images_unload_all();
  chg_events_release_all();
  chg_lanes_release_all();
  chg_views_release_all();
  chg_crew_stop();
  chg_staging_release_all();
  chg_streams_release_all();
  chg_registrations_release_all();
  chg_memory_stop();
  chg_peers_forget();
  chg_devices_close_all();
  chg_runtime.backend->stop();
}

static status_t init(const task_t *task) {
  if (chg_runtime.phase == PHASE_FORKED || task->is_stand_in)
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
    /* The last chance to tell this task of a halt. */
    chg_task_block_until_idle(task);
    status = chg_reports_collect(task);
    pthread_rwlock_wrlock(&life_cycle);
    stop();
    pthread_rwlock_unlock(&life_cycle);
  }
  users -= users > 0;
  pthread_mutex_unlock(&counting);
  return status;
}

void chpl_gpu_finalize(void) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, finalize(task));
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
