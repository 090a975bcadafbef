/* What the host language supplied. Fixed while the runtime runs. */
#ifndef CHG_HOOKS_H
#define CHG_HOOKS_H

#include "chpl-gpu.h"

extern chpl_gpu_hooks_t chg_hooks;

static inline c_nodeid_t chg_node(void) {
  return chg_hooks.node_id ? chg_hooks.node_id() : 0;
}

#endif
