/* Whether atomics cross the bus to host memory. ROCm 5 does not say, but the kernel does. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/amd/device.h"

enum { MOST_NODES = 256, LINK_LACKS_32_BIT_ATOMICS = 4, LINK_LACKS_64_BIT_ATOMICS = 8 };

/* The number after `key` on a line of one of a node's files, or -1. */
static long read_number(const char *folder, int node, const char *name, const char *key) {
  char text[PATH_MAX];
  (void)snprintf(text, sizeof text, "%s/%d/%s", folder, node, name);
  FILE *file = fopen(text, "re");
  if (!file)
    return -1;
  long number = -1;
  while (number < 0 && fgets(text, sizeof text, file))
    if (strncmp(text, key, strlen(key)) == 0)
      number = strtol(text + strlen(key), NULL, 10);
  (void)fclose(file);
  return number;
}

/* A CPU's id is 0, that of a GPU outside our cgroup cannot be read, and a GPU's first link is the
 * one to its CPU. */
bool chg_amd_links_have_atomics(const char *folder) {
  bool any = false;
  for (int node = 0; node < MOST_NODES; node++) {
    if (read_number(folder, node, "gpu_id", "") <= 0)
      continue;
    long flags = read_number(folder, node, "io_links/0/properties", "flags ");
    if (flags < 0 || flags & (LINK_LACKS_32_BIT_ATOMICS | LINK_LACKS_64_BIT_ATOMICS))
      return false;
    any = true;
  }
  return any;
}
