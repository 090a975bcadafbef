#include "runtime/device/device.h"

#include <stdio.h>

#include "runtime/device/batch.h"
#include "runtime/diag/trace.h"

enum { MOST_TRIES = 3 };

static device_t devices[GPU_MAX_DEVICES];
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER, losing = PTHREAD_MUTEX_INITIALIZER;
atomic_bool chg_loss_was_raised;

status_t chg_devices_describe(void) {
  chg_loss_was_raised = false;
  for (int i = 0; i < chg_runtime.device_count; i++) {
    devices[i].index = i;
    devices[i].lost = devices[i].is_preloaded = false;
    TRY(chg_runtime.backend->describe(i, &devices[i].info));
  }
  return CHPL_GPU_OK;
}

device_t *chg_device_at(int index) {
  return index >= 0 && index < chg_runtime.device_count ? &devices[index] : NULL;
}

status_t chg_device_find(const task_t *task, int index, device_t **device) {
  TRY(chg_require_running(task));
  *device = chg_device_at(index);
  REQUIRE(*device, "there is no device %d: the %s back end has %d", index,
          chg_runtime.backend->name, chg_runtime.device_count);
  return CHPL_GPU_OK;
}

static status_t open_device(device_t *device) {
  const gpu_backend_t *backend = chg_runtime.backend;
  TRY(backend->open(device->index));
  status_t status = backend->stream_create(device->index, &device->setup_stream);
  if (status != CHPL_GPU_OK) {
    backend->close(device->index);
    return status;
  }
  status = chg_runtime.upcalls->open_device(device->index);
  device->open = true;
  chg_debug("opened device %d, %s", device->index, device->info.name);
  return status;
}

__attribute__((noinline)) static status_t check_and_open(const task_t *task, int index,
                                                         device_t **device) {
  TRY(chg_device_find(task, index, device));
  if ((*device)->open)
    return chg_device_require_alive(*device);
  pthread_mutex_lock(&opening);
  status_t status = (*device)->open ? CHPL_GPU_OK : open_device(*device);
  pthread_mutex_unlock(&opening);
  return status;
}

status_t chg_device_use(const task_t *task, int index, device_t **device) {
  *device = chg_is_running() && !task->is_fallback ? chg_device_at(index) : NULL;
  return *device && (*device)->open && !(*device)->lost ? CHPL_GPU_OK
                                                        : check_and_open(task, index, device);
}

status_t chg_device_result(device_t *device, status_t status) {
  if (status == CHPL_GPU_ERR_DEVICE_LOST) {
    pthread_mutex_lock(&losing);
    if (!device->lost)
      (void)snprintf(device->lost_reason, sizeof device->lost_reason, "%s", chg_failure_text());
    device->lost = true;
    pthread_mutex_unlock(&losing);
  }
  return status;
}

status_t chg_device_refuse_lost(const device_t *device) {
  FAIL(CHPL_GPU_ERR_DEVICE_LOST, "device %d is lost: %s", device->index, device->lost_reason);
}

/* The loss may be of another device, which the task's work had to follow. */
bool chg_device_must_retry(device_t *device, status_t *status, int tries) {
  if (device->lost || (*status != CHPL_GPU_ERR_DEVICE && *status != CHPL_GPU_ERR_OUT_OF_MEMORY &&
                       *status != CHPL_GPU_ERR_DEVICE_LOST))
    return false;
  if (tries < MOST_TRIES)
    return true;
  *status = chg_device_result(device, chg_fail(CHPL_GPU_ERR_DEVICE_LOST,
                                               "a write to the device's memory kept failing: %s",
                                               chg_failure_text()));
  return false;
}

const device_t *chg_unraised_loss(void) {
  for (device_t *device = devices; device < devices + chg_runtime.device_count; device++)
    if (device->lost && !chg_loss_was_raised)
      return device;
  return NULL;
}

status_t chg_device_synchronize(device_t *device) {
  chg_batches_flush_all(device);
  uint64_t began = chg_trace_wait_begin();
  TRY(chg_trace_wait_end(
      began, chg_device_result(device, chg_runtime.backend->synchronize(device->index))));
  return chg_device_require_alive(device);
}

void chg_devices_drain(void) {
  for (device_t *device = devices; device < devices + chg_runtime.device_count; device++) {
    /* What follows a drain frees what the work uses, so a passing failure is tried again. */
    for (int tries = 0; tries < MOST_TRIES && device->open && !device->lost; tries++)
      if (chg_device_synchronize(device) == CHPL_GPU_OK)
        break;
  }
}

void chg_devices_close_all(void) {
  for (device_t *device = devices; device < devices + chg_runtime.device_count; device++) {
    if (device->open) {
      chg_runtime.backend->stream_destroy(device->setup_stream);
      chg_runtime.backend->close(device->index);
    }
    device->open = false;
  }
}
