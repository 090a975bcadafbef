/* One call of an mgpu function. It holds back the runtime's errors, so that the program's handler,
 * which may not return, runs with no lock held and with the task's settings restored. */
#ifndef CHG_MLIR_CALL_H
#define CHG_MLIR_CALL_H

#include <chpl-gpu.h>

typedef struct {
  const char *function;
  chpl_gpu_status_t status; /* of the first error */
  char message[2048];
  bool has_moved, old_sync;
  int device, old_device;
  chpl_gpu_stream_t *old_stream;
} call_t;

/* Starts the runtime if this is the first call. */
void chg_call_begin(call_t *call, const char *function);
/* Sends the task's work to the stream, without waits, until the call ends. At most once a call. */
void chg_call_move(call_t *call, int device, chpl_gpu_stream_t *stream);
/* Raises the first error, if there was one. */
void chg_call_end(call_t *call);

static inline bool chg_call_failed(const call_t *call) {
  return call->status != CHPL_GPU_OK;
}

#endif
