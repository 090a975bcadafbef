/* The devices. Each is set up at its first use. */
#ifndef CHG_DEVICE_H
#define CHG_DEVICE_H

#include "runtime/base/task.h"

typedef struct {
  int index;
  gpu_device_info_t info;
  atomic_bool open, lost;
  bool uses_graphs;           /* for repeated launches; see graphs.h */
  atomic_bool is_preloaded;   /* see chg_images_preload */
  gpu_stream_t *setup_stream; /* for short work of the runtime that must not queue behind a task */
  char lost_reason[256];
} device_t;

/* Gives NULL if there is no such device. */
device_t *chg_device_at(int index);
/* Checks the number and gives the device, which may not be open yet. */
status_t chg_device_find(const task_t *task, int index, device_t **device);
/* Gives the device ready for work: opens it if need be, and refuses one that is lost. */
status_t chg_device_use(const task_t *task, int index, device_t **device);

static inline status_t chg_task_device(const task_t *task, device_t **device) {
  return chg_device_use(task, chg_task_device_index(task), device);
}

/* Passes on what the back end answered, and remembers the loss of the device. */
status_t chg_device_result(device_t *device, status_t status);
status_t chg_device_refuse_lost(const device_t *device);

/* TRY, for a step that would lose data if it stayed undone, and that may be repeated. If the driver
 * keeps refusing it the device is given up as lost, so that nothing reads what the step has left.
 */
#define INSIST(device, step)                                                                       \
  do {                                                                                             \
    status_t insisted;                                                                             \
    for (int tries = 1; insisted = (step), chg_device_must_retry(device, &insisted, tries);)       \
      tries++;                                                                                     \
    TRY(insisted);                                                                                 \
  } while (0)
bool chg_device_must_retry(device_t *device, status_t *status, int tries);

/* Set once any call has raised a loss. One is enough, since a fault can take every device. */
extern atomic_bool chg_loss_was_raised;
/* A lost device if no loss has been raised, and otherwise NULL. */
const device_t *chg_unraised_loss(void);

static inline status_t chg_device_require_alive(const device_t *device) {
  return device->lost ? chg_device_refuse_lost(device) : CHPL_GPU_OK;
}

/* For a call that only releases: it goes on, and leaves a kernel's fault to a call that waits. */
static inline status_t chg_unless_lost(status_t status) {
  return status == CHPL_GPU_ERR_DEVICE_LOST ? CHPL_GPU_OK : status;
}

/* Destroys the event or timer, if there is one, and leaves NULL. */
static inline void chg_drop_event(gpu_event_t **event) {
  if (*event)
    chg_runtime.backend->event_destroy(*event);
  *event = NULL;
}

/* Blocks the thread until the work of every library on the device is done. */
status_t chg_device_synchronize(device_t *device);

status_t chg_devices_describe(void);
/* Blocks the thread until every open device is idle or lost. */
void chg_devices_drain(void);
void chg_devices_close_all(void);

#endif
