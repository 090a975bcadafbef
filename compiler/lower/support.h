/* Errors, memory and child processes, for the lowering and for chpl-gpu-cc. */
#ifndef CHG_LOWER_SUPPORT_H
#define CHG_LOWER_SUPPORT_H

#include "compiler/lower/lower.h"

#include <sys/types.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Always false. */
__attribute__((format(printf, 2, 3))) bool chg_refuse(lower_error_t *error, const char *format,
                                                      ...);
/* Prints an error, or leaves it in chg_last_words if that is set, and exits with 1. */
__attribute__((noreturn, format(printf, 1, 2))) void chg_die(const char *format, ...);
extern lower_error_t *chg_last_words;

/* These die if memory runs out. */
__attribute__((returns_nonnull)) void *chg_allocated(void *block);
__attribute__((returns_nonnull)) void *chg_new_array(size_t count, size_t size); /* zeroed */
__attribute__((returns_nonnull, format(printf, 1, 2))) char *chg_format(const char *format, ...);

/* Frees the old text, of which the new one may have been made. */
void chg_assign(char **text, char *value);

bool chg_starts_with(const char *text, const char *prefix);
/* `words` are separated by single blanks. */
bool chg_is_among(const char *word, const char *words);

/* From where the descriptor stands. A NUL follows the bytes. On failure errno says why. */
bool chg_read_all(int descriptor, bytes_t *bytes);
bool chg_write_all(int descriptor, bytes_t bytes);

/* ---- children.c ---- */

/* Names by which a tool can open its input and outputs. They are in memory, so that no end of this
 * process leaves a file behind. */
#define TOOL_INPUT "/proc/self/fd/0"
#define TOOL_OUTPUT "/proc/self/fd/1"
#define TOOL_SECOND_OUTPUT "/proc/self/fd/3"
#define TOOL_THIRD_OUTPUT "/proc/self/fd/4"

/* Runs a program to its end; it shares our stderr. `more_outputs` is NULL, or takes the second
 * and the third. */
bool chg_run_tool(const char *const *arguments, bytes_t input, bytes_t *output,
                  bytes_t more_outputs[2], lower_error_t *error);

typedef struct {
  const char *name;
  pid_t id;
  int output, messages;
  lower_error_t *last_words;
} child_t;

/* The first calls `work` in a copy of this process, whose end is only a failure. The second waits
 * for what it gives, and only then shows what it wrote to stderr. */
child_t chg_start_apart(const char *name, bytes_t (*work)(void *), void *argument);
bool chg_finish_apart(const child_t *child, bytes_t *output, lower_error_t *error);

#endif
