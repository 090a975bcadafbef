/* The steps of AMD's lowering. */
#ifndef CHG_LOWER_AMD_H
#define CHG_LOWER_AMD_H

#include "compiler/lower/module.h"

/* Version 4, the newest that every ROCm 5 loads. */
enum { AMD_CODE_OBJECT_VERSION = 400 };

/* ---- amd_targets.c ---- */

typedef struct {
  char processor[sizeof "gfx1100"];
  char sramecc, xnack; /* '+', '-', or 0 for code that suits either */
} amd_target_t;

extern const char *const chg_amd_usual_targets[]; /* ends in NULL */

bool chg_amd_parse(const char *name, amd_target_t *target);
char *chg_amd_name(const amd_target_t *target); /* to be freed */
bool chg_amd_check_exists(const lower_module_t *module, const amd_target_t *target,
                          lower_error_t *error);
/* As AMD's libraries number it: 9010 for gfx90a, 10300 for gfx1030. */
unsigned chg_amd_isa_version(const amd_target_t *target);
unsigned chg_amd_generation(const amd_target_t *target);
bool chg_amd_has_wide_waves(const amd_target_t *target);
/* The processor that the optimiser works for. */
amd_target_t chg_amd_model(const amd_target_t *target);
LLVMTargetMachineRef chg_amd_machine(const amd_target_t *target, const char *more_features,
                                     lower_error_t *error);

/* ---- Before optimisation: amd_stacks.c, amd_memory.c, amd_kernels.c, amd_maths.c ---- */

void chg_amd_allocate_in_loops(LLVMModuleRef ir);
/* Retargets a neutral module, with each variable in its address space. */
void chg_amd_retarget(LLVMModuleRef ir, LLVMTargetMachineRef machine);
/* Puts a kernel around each entry of chg_add_gpu_entries. */
void chg_amd_add_kernels(const lower_module_t *module, LLVMModuleRef ir);
bool chg_amd_link_maths(const lower_module_t *module, LLVMModuleRef ir, lower_error_t *error);
/* Those by which AMD's libraries, and the shim, ask about the processor. */
void chg_amd_define_constants(LLVMModuleRef ir, const amd_target_t *model);

/* ---- After it: amd_atomics.c, amd_repairs.c ---- */

/* Leaves only the atomics that work on host memory too. */
void chg_amd_limit_atomics(LLVMModuleRef ir);
void chg_amd_complete_releases(LLVMModuleRef ir, const amd_target_t *target);
void chg_amd_round_halves(LLVMModuleRef ir);
void chg_amd_hide_dividends(LLVMValueRef function);
void chg_amd_lengthen_clock(LLVMModuleRef ir, const amd_target_t *target);

#endif
