/* Declares chg_cuda_<operation> for each operation of gpu/backend.h, with the type it has there. */
#ifndef CHG_CUDA_OPERATIONS_H
#define CHG_CUDA_OPERATIONS_H

#include "gpu/vendor/operations.h"

/* Only in a build with NVTX. */
#define CUDA_FOR_EACH_RANGE_OPERATION(X) X(is_profiled) X(range_push) X(range_pop)

#define CUDA_DECLARE(name) __typeof__(*chg_cuda_backend.name) chg_cuda_##name;
VENDOR_FOR_EACH_OPERATION(CUDA_DECLARE)
CUDA_FOR_EACH_RANGE_OPERATION(CUDA_DECLARE)
#undef CUDA_DECLARE

#endif
