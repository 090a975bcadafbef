/* MLIR's streams and events. Both stand for its async tokens, and it may pass one for the other. */
#ifndef CHG_MLIR_TOKENS_H
#define CHG_MLIR_TOKENS_H

#include "runtime/mlir/call.h"

/* Sends the call's work to one of MLIR's streams; NULL is the task's own. False if the call has
 * failed. */
bool chg_token_use(call_t *call, void *stream);
/* The host waits for a stream or an event. */
void chg_token_wait(void *token);

#endif
