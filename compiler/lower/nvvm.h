/* What the files that map NVVM IR share. */
#ifndef CHG_LOWER_NVVM_H
#define CHG_LOWER_NVVM_H

#include <stdio.h>

#include "compiler/lower/module.h"

/* They start the names of our versions of what NVVM IR calls. The first are for every target, and
 * the second for all but NVIDIA's. */
#define ALWAYS_PREFIX "chg_shim_always."
#define PORTABLE_PREFIX "chg_shim_portable."

extern const bitcode_t chg_shim_nvvm_launch, chg_shim_nvvm_threads, chg_shim_nvvm_maths,
    chg_shim_nvvm_special, chg_shim_nvvm_bessel, chg_shim_nvvm_rounding, chg_shim_nvvm_bits;

/* ---- nvvm_assembly.c ---- */

/* The text of the inline assembly that an instruction calls, or an empty one. */
const char *chg_assembly_of(LLVMValueRef instruction);
void chg_nvvm_map_assembly(lower_module_t *module);
void chg_nvvm_restore_assembly(LLVMModuleRef ir);
/* Where the first statement that cannot be mapped starts. */
const char *chg_nvvm_unmapped_statement(LLVMValueRef call);
/* Takes note of PTX that NVIDIA's targets will be given. */
void chg_nvvm_note_version(lower_module_t *module, const char *text);
/* Whether they will be given an instruction that older GPUs surely lack. */
bool chg_nvvm_needs_sm_80(LLVMModuleRef ir);

/* ---- nvvm_intrinsics.c ---- */

void chg_nvvm_define_by_ptx(lower_module_t *module);
/* Prints the PTX for a name such as d2ui.rz or ll2float_rd. False if it is no conversion. */
bool chg_nvvm_print_conversion(FILE *text, const char *name);

#endif
