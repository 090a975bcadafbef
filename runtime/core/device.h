/* The devices. Each is set up at its first use. */
#ifndef CHG_DEVICE_H
#define CHG_DEVICE_H

#include "runtime/core/runtime.h"

typedef struct {
  int index;
  gpu_device_info_t info;
  atomic_bool open, lost;
  gpu_stream_t *setup_stream; /* for short work of the runtime that must not queue behind a task */
  char lost_reason[256];
} device_t;

/* NULL if there is no such device. */
device_t *chg_device_at(int index);
/* Checks the number, and leaves the device as it is. */
status_t chg_device_find(const task_t *task, int index, device_t **device);
/* Also opens it, and refuses one that is lost. */
status_t chg_device_use(const task_t *task, int index, device_t **device);
/* Passes on what the back end answered, and remembers the loss of the device. */
status_t chg_device_result(device_t *device, status_t status);
status_t chg_device_require_alive(const device_t *device);

/* For a call that only releases: it goes on, and leaves a kernel's fault to a call that waits. */
static inline status_t chg_unless_lost(status_t status) {
  return status == CHPL_GPU_ERR_DEVICE_LOST ? CHPL_GPU_OK : status;
}

/* Blocks the thread until the work of every library on the device is done. */
status_t chg_device_synchronize(device_t *device);

status_t chg_devices_describe(void);
/* Blocks the thread until every open device is idle or lost. */
void chg_devices_drain(void);
void chg_devices_close_all(void);

#endif
