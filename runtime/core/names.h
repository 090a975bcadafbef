/* Strings that live as long as the process, each stored once: file, kernel and setting texts. */
#ifndef CHG_NAMES_H
#define CHG_NAMES_H

#include "gpu/backend.h"

typedef struct name {
  struct name *next;
  _Atomic(chpl_gpu_kernel_t *) kernel; /* what this name last meant without an image */
  int32_t file_index;                  /* 0 unless it is a registered file name */
  char text[];
} name_t;

/* NULL if the text was never interned. Takes no lock. */
name_t *chg_name_find(const char *text);
status_t chg_name_intern(const char *text, name_t **name);

/* Keeps the candidate that is fewest edits away from `wanted`, ignoring letter case. */
typedef struct {
  const char *wanted, *best;
  size_t distance;
} nearest_t;

void chg_nearest_consider(nearest_t *nearest, const char *candidate);

#endif
