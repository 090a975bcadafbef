/* The AMD back end's table. */
#include "gpu/amd/operations.h"

#define AMD_ENTRY(name) .name = chg_amd_##name,

/* How HIP waits is set by each device's flags, which are not ours to choose. */
const gpu_backend_t chg_amd_backend = {
    .name = "amd", .waits_well = false, VENDOR_FOR_EACH_OPERATION(AMD_ENTRY)};
