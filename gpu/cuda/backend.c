/* The NVIDIA back end's table. */
#include "gpu/cuda/operations.h"

#define CUDA_ENTRY(name) .name = chg_cuda_##name,

/* How the driver waits is set by the primary context's flags, which are not ours to choose. */
const gpu_backend_t chg_cuda_backend = {
    .name = "nvidia", .waits_well = false, VENDOR_FOR_EACH_OPERATION(CUDA_ENTRY)};
