/* Whether atomics cross the bus to host memory. ROCm 5 does not say, but the kernel does. */
#include <limits.h>
#include <stdio.h>

#include "gpu/amd/device.h"
#include "gpu/system_files.h"

enum { MOST_NODES = 256 };
/* As in HSA_LINKPROPERTY of hsakmttypes.h. The others count only beside the first. */
enum { LINK_IS_DESCRIBED = 1, LINK_LACKS_32_BIT_ATOMICS = 4, LINK_LACKS_64_BIT_ATOMICS = 8 };

/* 0 if there is none. */
static uint64_t read_number(const char *folder, int node, const char *file, const char *key) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%d/%s", folder, node, file);
  return chg_read_number(path, key, 0);
}

/* A CPU's id is 0, that of a GPU outside our cgroup cannot be read, and a GPU's first link is the
 * one to its CPU. */
bool chg_amd_links_have_atomics(const char *folder) {
  bool any = false;
  for (int node = 0; node < MOST_NODES; node++) {
    if (!read_number(folder, node, "gpu_id", ""))
      continue;
    uint64_t flags = read_number(folder, node, "io_links/0/properties", "flags ");
    if (!(flags & LINK_IS_DESCRIBED) ||
        flags & (LINK_LACKS_32_BIT_ATOMICS | LINK_LACKS_64_BIT_ATOMICS))
      return false;
    any = true;
  }
  return any;
}
