/* The steps of AMD's lowering that do not depend on the processor. */
#ifndef CHG_LOWER_AMD_H
#define CHG_LOWER_AMD_H

#include "util/lower/module.h"

enum { AMD_GLOBAL_SPACE = 1, AMD_SHARED_SPACE = 3, AMD_CONSTANT_SPACE = 4, AMD_PRIVATE_SPACE = 5 };

/* ---- amd_memory.c ---- */

/* Retargets a neutral module, with each variable in its address space. */
bool chg_amd_retarget(LLVMModuleRef ir, LLVMTargetMachineRef machine, lower_error_t *error);
/* Puts a kernel around each entry of chg_add_gpu_entries. */
void chg_amd_add_kernels(const lower_module_t *module, LLVMModuleRef ir);

/* ---- amd_atomics.c ---- */

/* After optimisation: leaves only the atomics that work on host memory too. */
void chg_amd_limit_atomics(LLVMModuleRef ir);

#endif
