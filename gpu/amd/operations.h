/* Declares chg_amd_<operation> for each operation of gpu/backend.h, with the type it has there. */
#ifndef CHG_AMD_OPERATIONS_H
#define CHG_AMD_OPERATIONS_H

#include "gpu/vendor/operations.h"

#define AMD_DECLARE(name) __typeof__(*chg_amd_backend.name) chg_amd_##name;
VENDOR_FOR_EACH_OPERATION(AMD_DECLARE)
#undef AMD_DECLARE

#endif
