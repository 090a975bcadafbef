/* Running chpl-gpu-jit, the program that holds LLVM. A helper takes one request at a time, and is
 * then kept for the next. Nothing here waits for it, or takes a lock. */
#ifndef CHG_JIT_PROCESS_H
#define CHG_JIT_PROCESS_H

#include <sys/types.h>

#include "gpu/backend.h"
#include "runtime/module/jit/cache.h"

#define JIT_PROGRAM "chpl-gpu-jit"

typedef struct jit_process jit_process_t;

typedef enum {
  JIT_BUSY,
  JIT_ENDED, /* it has replied, or has died of the request */
  JIT_LOST,  /* the program closed its files, or it was kept and then died: a new one may succeed */
} jit_state_t;

/* Gives a copy of the request to a helper: a new one, unless `may_reuse` and one is idle. */
status_t chg_jit_process_start(blob_t request, bool may_reuse, jit_process_t **process);
jit_state_t chg_jit_process_poll(jit_process_t *process);
/* The descriptor that has input once the helper has replied. */
int chg_jit_process_socket(const jit_process_t *process);
/* Reads what an ended request left, which may be anything. Gives false if memory runs out. */
bool chg_jit_process_output(const jit_process_t *process, blob_t *output);
/* Writes the request's messages, and how the helper died if it did. */
void chg_jit_process_explain(const jit_process_t *process, char *text, size_t size);
/* Keeps the helper if it has replied, and otherwise ends it. */
void chg_jit_process_release(jit_process_t *process);
void chg_jit_process_end_idle(void);

#endif
