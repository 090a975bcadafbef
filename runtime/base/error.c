#include "runtime/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/base/task.h"

static handler_t process_handler;
static _Thread_local failure_t *failure_of_thread;

void chg_note_failures_in(failure_t *failure) {
  failure_of_thread = failure;
}

static failure_t *noted_failure(void) {
  return failure_of_thread ? failure_of_thread : &chg_task_current()->errors.noted;
}

/* Cuts a message that is too long in the middle, where a long name would be, since the cause or the
 * limit comes last. */
__attribute__((format(printf, 2, 0))) static void keep_the_end(char *message, const char *format,
                                                               va_list arguments) {
  enum { END_BYTES = 256 };
  char *whole;
  int length = vasprintf(&whole, format, arguments);
  if (length < 0)
    return;
  (void)snprintf(message + MESSAGE_BYTES - END_BYTES, END_BYTES, "...%s",
                 whole + length - (END_BYTES - sizeof "..."));
  free(whole);
}

status_t chg_fail(status_t code, const char *format, ...) {
  failure_t failure = {0};
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  if (vsnprintf(failure.message, MESSAGE_BYTES, format, arguments) >= MESSAGE_BYTES)
    keep_the_end(failure.message, format, again);
  va_end(again);
  va_end(arguments);
  *noted_failure() = failure;
  return code;
}

const char *chg_failure_text(void) {
  return noted_failure()->message;
}

static void print_line(const char *label, const char *format, va_list arguments) {
  flockfile(stderr);
  (void)fputs(label, stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  funlockfile(stderr);
}

void chg_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (chg_hooks.warn) {
    char message[MESSAGE_BYTES];
    (void)vsnprintf(message, sizeof message, format, arguments);
    chg_hooks.warn(message);
  } else {
    print_line("chpl-gpu: warning: ", format, arguments);
  }
  va_end(arguments);
}

void chg_debug(const char *format, ...) {
  if (!chpl_gpu_debug)
    return;
  va_list arguments;
  va_start(arguments, format);
  print_line("chpl-gpu: debug: ", format, arguments);
  va_end(arguments);
}

void chg_error_print(const chpl_gpu_error_t *error, const failure_t *failure) {
  (void)fflush(stdout);
  flockfile(stderr);
  if (error->file)
    (void)fprintf(stderr, "%s:%d: ", error->file, error->line);
  (void)fprintf(stderr, "error: %s\n", error->message);
  /* Only its kernel's name places a halt that has no line of its own. */
  bool is_unplaced = error->code == CHPL_GPU_ERR_HALT && error->kernel && !failure->file;
  if (error->launch_file &&
      (is_unplaced || error->launch_file != error->file || error->launch_line != error->line))
    (void)fprintf(stderr, "%s:%d: note: in kernel '%s', launched here\n", error->launch_file,
                  error->launch_line, error->kernel);
  else if (is_unplaced)
    (void)fprintf(stderr, "note: in kernel '%s'\n", error->kernel);
  funlockfile(stderr);
}

/* exit should run once only, yet other threads and exit handlers can fail too. */
void chg_exit_with_error(bool may_return) {
  static atomic_flag exiting = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&exiting))
    exit(1);
  (void)fflush(NULL);
  if (may_return)
    return;
  /* quick_exit does not wait for a handler that another thread's quick_exit is running. */
  if (chg_runtime.upcalls)
    chg_runtime.upcalls->end_process();
  quick_exit(1);
}

static void print_and_exit(const chpl_gpu_error_t *error, void *failure) {
  chg_error_print(error, failure);
  chg_exit_with_error(false);
}

static handler_t handler_of(task_errors_t *errors) {
  if (errors->handler_count)
    return errors->handlers[errors->handler_count - 1];
  pthread_mutex_lock(&chg_tables_lock);
  handler_t handler = process_handler;
  pthread_mutex_unlock(&chg_tables_lock);
  return handler.function ? handler : (handler_t){print_and_exit, &errors->noted};
}

chpl_gpu_error_t chg_error_of(const failure_t *failure, status_t code, site_t call) {
  site_t site = failure->kernel ? failure->launch : call;
  return (chpl_gpu_error_t){
      .code = code,
      .message = failure->message,
      .file = failure->file ? failure->file : chg_site_file(site),
      .line = failure->file ? failure->line : site.line,
      .kernel = failure->kernel,
      .launch_file = chg_site_file(failure->launch),
      .launch_line = failure->launch.line,
      .halt_code = failure->halt_code,
  };
}

static void raise_noted(task_t *task, status_t code) {
  task_errors_t *errors = &task->errors;
  errors->raised = chg_error_of(&errors->noted, code, task->site);
  errors->raised.message = memcpy(errors->raised_message, errors->noted.message, MESSAGE_BYTES);
  errors->unread = code;
  handler_t handler = handler_of(errors);
  if (handler.function)
    handler.function(&errors->raised, handler.user);
}

status_t chg_leave_slowly(task_t *task, status_t status) {
  if (--task->depth) {
    if (status != CHPL_GPU_OK)
      task->inner_status = status;
    return status;
  }
  if (task->is_fallback)
    status = chg_fail_no_host_memory(sizeof *task);
  task->is_fallback = false;
  if (chg_is_running())
    chg_runtime.upcalls->end_call(task, status);
  if (status != CHPL_GPU_OK)
    raise_noted(task, status);
  return status;
}

void chpl_gpu_set_error_handler(chpl_gpu_error_handler_t handler, void *user) {
  pthread_mutex_lock(&chg_tables_lock);
  process_handler = (handler_t){handler, user};
  pthread_mutex_unlock(&chg_tables_lock);
}

static status_t push_handler(task_t *task, handler_t handler) {
  REQUIRE(task->errors.handler_count < MAX_HANDLERS, "a task can push at most %d error handlers",
          MAX_HANDLERS);
  if (!task->is_fallback)
    task->errors.handlers[task->errors.handler_count++] = handler;
  return CHPL_GPU_OK;
}

void chpl_gpu_push_error_handler(chpl_gpu_error_handler_t handler, void *user) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, push_handler(task, (handler_t){handler, user}));
}

static status_t pop_handler(task_t *task) {
  REQUIRE(task->errors.handler_count, "this task has no error handler to pop");
  task->errors.handler_count--;
  return CHPL_GPU_OK;
}

void chpl_gpu_pop_error_handler(void) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, pop_handler(task));
  chg_task_forget_if_ended(task);
}

chpl_gpu_status_t chpl_gpu_last_error(void) {
  task_t *task = chg_task_existing();
  if (!task)
    return CHPL_GPU_OK;
  status_t status = task->errors.unread;
  task->errors.unread = CHPL_GPU_OK;
  return status;
}

const chpl_gpu_error_t *chpl_gpu_last_error_info(void) {
  task_t *task = chg_task_existing();
  return task && task->errors.raised.code != CHPL_GPU_OK ? &task->errors.raised : NULL;
}
