/* The pages that the driver has locked for registrations. It takes only whole pages that it does
 * not have yet, so they are held as disjoint runs. The caller does the locking. */
#ifndef CHG_PINNED_PAGES_H
#define CHG_PINNED_PAGES_H

#include "runtime/core/device.h"

typedef struct {
  uintptr_t start, end;
} span_t;

typedef struct {
  span_t span;
  char *device_start;
  int device;
} page_run_t;

span_t chg_pages_of(span_t bytes);
/* The first run that overlaps the span, or NULL. Valid until the next change. */
const page_run_t *chg_pages_first(span_t span);
/* Locks those of the pages that no run has. On failure, some of them may be locked. */
status_t chg_pages_pin(int device, span_t pages);
/* Unlocks, whole, every run that overlaps the pages. Gives the pages widened to those runs. */
span_t chg_pages_unpin(span_t pages);

#endif
