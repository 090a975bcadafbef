/* Checked mode's messages. They are built without stdio or malloc, for a signal handler's sake. */
#ifndef CHG_CHECK_TEXT_H
#define CHG_CHECK_TEXT_H

#include "runtime/check/plots.h"

/* Starts as zeros. What does not fit is cut. */
typedef struct {
  char bytes[MESSAGE_BYTES];
  size_t size;
} text_t;

/* Appends. In the format, %s is a string, %d an int64_t, %p an address, %b a plot's block, with
 * where it was allocated and freed, and %k a pointer to a culprit_t. */
void chg_text_add(text_t *text, const char *format, ...);
/* One line on stderr. */
void chg_text_print(const char *label, const text_t *text);
/* Notes the text as the failure of that launch. */
status_t chg_text_fail(const text_t *text, const culprit_t *culprit);

#endif
