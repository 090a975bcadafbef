/* What the host language supplied. The hooks are fixed while the runtime runs. */
#ifndef CHG_HOOKS_H
#define CHG_HOOKS_H

#include "chpl-gpu.h"

/* But for `transport`, which is not kept here. */
extern chpl_gpu_hooks_t chg_hooks;

/* The one in force, or NULL. */
const chpl_gpu_transport_t *chg_transport(void);
c_nodeid_t chg_node(void);

#endif
