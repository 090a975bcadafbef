/* One run of chpl-gpu-jit, the program that holds LLVM. */
#ifndef CHG_JIT_PROCESS_H
#define CHG_JIT_PROCESS_H

#include <sys/types.h>

#include "gpu/backend.h"
#include "runtime/jit/files.h"

#define JIT_PROGRAM "chpl-gpu-jit"

typedef struct {
  pid_t id;        /* 0 once it has ended */
  int status;      /* as from waitpid; 0 if the host program took it first */
  int output, log; /* files in memory */
} jit_process_t;

/* Copies the IR. */
status_t chg_jit_process_start(const code_t *ir, const char *target, jit_process_t *process);
/* Does not wait. */
bool chg_jit_process_has_ended(jit_process_t *process);
/* What a process that has ended wrote. It may be anything. False if memory runs out. */
bool chg_jit_process_output(const jit_process_t *process, blob_t *output);
/* What it said, and how it ended. */
void chg_jit_process_explain(const jit_process_t *process, char *text, size_t size);
/* Ends it, if need be. */
void chg_jit_process_release(jit_process_t *process);

#endif
