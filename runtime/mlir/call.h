/* One call of an mgpu function. It holds back the runtime's errors, so that the program's handler,
 * which may not return, runs with no lock held and with the task's settings restored. */
#ifndef CHG_MLIR_CALL_H
#define CHG_MLIR_CALL_H

#include <chpl-gpu.h>
#include <stdatomic.h>

#include "runtime/mlir/mgpu.h"

typedef struct {
  const char *function;
  chpl_gpu_status_t status; /* of the first error */
  char message[2048];
  bool has_moved, old_sync;
  int device, old_device;
  chpl_gpu_stream_t *old_stream;
} call_t;

/* Declares `call` and begins it, which starts the runtime the first time. The call ends when the
 * enclosing function returns, and then raises its first error, if it had one. */
#define BEGIN_CALL(function)                                                                       \
  __attribute__((cleanup(chg_call_end))) call_t call;                                              \
  chg_call_begin(&call, function)
void chg_call_begin(call_t *call, const char *function);
void chg_call_end(call_t *call);

/* Sends the task's work to the stream, without waits, until the call ends. At most once a call. */
void chg_call_move(call_t *call, int device, chpl_gpu_stream_t *stream);

static inline bool chg_call_failed(const call_t *call) {
  return call->status != CHPL_GPU_OK;
}

/* Sends the call's work to one of MLIR's streams, or with NULL to the task's own. Gives false if
 * the call has failed. */
bool chg_token_use(call_t *call, void *stream);
/* Set once a registration shows that devices reach such memory at addresses of their own. */
extern atomic_bool chg_addresses_differ;
/* Makes the host wait for one of MLIR's streams or events. */
void chg_token_wait(void *token);

#endif
