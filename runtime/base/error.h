/* Failures and errors. Inner functions note a failure with chg_fail and return its code; the public
 * entry point, between chg_enter and chg_leave, raises it once, with no lock held. */
#ifndef CHG_ERROR_H
#define CHG_ERROR_H

#include "runtime/base/names.h"
#include "runtime/base/support.h"

/* As `return chg_fail(...)`, in a form that lets the analyser see that the code is not OK. */
#define FAIL(code, ...)                                                                            \
  do {                                                                                             \
    chg_fail(code, __VA_ARGS__);                                                                   \
    return code;                                                                                   \
  } while (0)

#define REQUIRE(condition, ...)                                                                    \
  do {                                                                                             \
    if (!(condition))                                                                              \
      FAIL(CHPL_GPU_ERR_INVALID, __VA_ARGS__);                                                     \
  } while (0)

enum { MESSAGE_BYTES = 2048, MAX_HANDLERS = 64 };

typedef struct task task_t;

typedef struct {
  char message[MESSAGE_BYTES];
  /* The rest is for a failure inside a kernel. */
  const char *kernel; /* interned */
  site_t launch;
  const char *file; /* interned; NULL puts the error at the launch */
  int32_t line;
  int64_t halt_code;
} failure_t;

typedef struct {
  chpl_gpu_error_handler_t function;
  void *user;
} handler_t;

/* The errors of one task. */
typedef struct {
  failure_t noted;
  char raised_message[MESSAGE_BYTES];
  chpl_gpu_error_t raised;
  status_t unread;
  size_t handler_count;
  handler_t handlers[MAX_HANDLERS];
} task_errors_t;

/* The error for a failure, whose message it borrows. `call` is the place unless a kernel failed. */
chpl_gpu_error_t chg_error_of(const failure_t *failure, status_t code, site_t call);
/* Flushes stdout, and prints the error as the default handler does. Only a halt needs its failure.
 */
void chg_error_print(const chpl_gpu_error_t *error, const failure_t *failure);
/* Ends the process with status 1. If another error is already ending it, this returns when
 * `may_return` is set, and otherwise ends it at once. */
void chg_exit_with_error(bool may_return);

/* What chg_fail last noted for this task. It may be an argument of the next chg_fail. */
const char *chg_failure_text(void);
/* For a thread of the runtime's own, which the language's hooks know nothing of. */
void chg_note_failures_in(failure_t *failure);

__attribute__((format(printf, 1, 2))) void chg_warn(const char *format, ...);
/* Prints only while chpl_gpu_debug is set. */
__attribute__((format(printf, 1, 2))) void chg_debug(const char *format, ...);

#endif
