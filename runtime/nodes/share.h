/* A process's part of its node's GPUs. */
#ifndef CHG_SHARE_H
#define CHG_SHARE_H

#include "gpu/backend.h"

/* Gives the started back end with this process's part of its devices first, and counts those. */
const gpu_backend_t *chg_share_apply(const gpu_backend_t *backend, int *device_count);

#endif
