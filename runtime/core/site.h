/* Places in the caller's source. */
#ifndef CHG_SITE_H
#define CHG_SITE_H

#include <stdint.h>

typedef struct {
  int32_t line, file;
} site_t;

/* Valid for ever; NULL for no place, and "<unknown>" for a line in a file without a name. */
const char *chg_site_file(site_t site);

#endif
