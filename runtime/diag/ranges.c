#include "runtime/diag/ranges.h"

#include <stdio.h>

bool chg_ranges_wanted;

void chg_range_push_text(const char *name, site_t site) {
  char text[1024];
  const char *file = chg_site_file(site);
  if (file)
    (void)snprintf(text, sizeof text, "%.500s (%.500s:%d)", name, file, site.line);
  chg_runtime.backend->range_push(file ? text : name);
}
