/* Messages about faults. They are built without stdio or malloc, for a signal handler's sake. */
#ifndef CHG_GUARD_TEXT_H
#define CHG_GUARD_TEXT_H

#include "gpu/kernel_abi.h"
#include "runtime/guard/guarded.h"

/* A line of text under construction. It starts as zeros, and what does not fit is cut. */
typedef struct {
  char bytes[MESSAGE_BYTES];
  size_t size;
} text_t;

launch_site_t chg_launch_site_in(const launch_state_t *launch);

/* Appends. In the format, %s is a string, %d an int64_t, %p an address, %b a guarded allocation's
 * block, with where it was allocated and freed, and %k a pointer to a launch_site_t. */
void chg_line_add(text_t *text, const char *format, ...);
/* Prints the text as one line on stderr. */
void chg_line_print(const char *label, const text_t *text);
/* Notes the text as the failure of that launch. */
status_t chg_line_fail(const text_t *text, const launch_site_t *launch_site);

#endif
