#include "runtime/mlir/call.h"

#include <stdio.h>

static void hold_error(const chpl_gpu_error_t *error, void *user) {
  call_t *call = user;
  if (chg_call_failed(call))
    return;
  call->status = error->code;
  if (error->code == CHPL_GPU_ERR_HALT && error->kernel)
    (void)snprintf(call->message, sizeof call->message, "kernel '%s' halted: %s", error->kernel,
                   error->message);
  else
    (void)snprintf(call->message, sizeof call->message, "%s", error->message);
}

void chg_call_begin(call_t *call, const char *function) {
  static atomic_bool started;
  call->function = function;
  call->status = CHPL_GPU_OK;
  call->has_moved = false;
  chpl_gpu_push_error_handler(hold_error, call);
  if (started)
    return;
  /* Threads may race here, since init is counted. It is never undone: the caches need it. */
  chpl_gpu_init();
  if (!chg_call_failed(call))
    started = true;
}

void chg_call_move(call_t *call, int device, chpl_gpu_stream_t *stream) {
  call->has_moved = true;
  call->device = device;
  call->old_device = chpl_gpu_get_device();
  if (device != call->old_device)
    chpl_gpu_set_device(device);
  call->old_sync = chpl_gpu_set_task_sync(false);
  call->old_stream = chpl_gpu_set_stream(stream);
}

void chg_call_end(call_t *call) {
  if (call->has_moved) {
    if (call->device != call->old_device)
      chpl_gpu_set_device(call->old_device);
    chpl_gpu_set_stream(call->old_stream);
    chpl_gpu_set_task_sync(call->old_sync);
  }
  chpl_gpu_pop_error_handler();
  if (chg_call_failed(call))
    chpl_gpu_fail(call->status, "%s: %s", call->function, call->message);
}
