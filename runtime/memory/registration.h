/* Host memory that the program has registered. Ranges may repeat, overlap and share pages. */
#ifndef CHG_REGISTRATION_H
#define CHG_REGISTRATION_H

#include "runtime/core/task.h"
#include "runtime/memory/region.h"

status_t chg_register(task_t *task, void *memory, size_t size);
/* True if the address is on a page that we locked. `region` is filled only if it is registered. */
bool chg_registration_find(const void *address, region_t *region);
/* Whether any of the range is registered, and so may be changed by queued work. */
bool chg_registration_touches(const void *address, size_t size);
void chg_registrations_release_all(void);

#endif
