/* One thing that a caller asked for, as the profile and the trace name it. */
#ifndef CHG_WORK_H
#define CHG_WORK_H

#include <stdbool.h>

#include "runtime/core/site.h"

typedef enum { WORK_KERNEL, WORK_ALGORITHM, WORK_COPY, WORK_FILL } work_kind_t;

/* In place of a device's number, for work that the host does, and times on its own clock. */
enum { ON_HOST = -1 };

typedef struct {
  work_kind_t kind;
  const char *name; /* static or interned */
  site_t site;
  uint64_t bytes;             /* of all but a kernel */
  uint32_t grid[3], block[3]; /* of a kernel */
  bool is_replayed;
} work_t;

#endif
