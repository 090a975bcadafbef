/* The steps of NVIDIA's lowering. */
#ifndef CHG_LOWER_NVIDIA_H
#define CHG_LOWER_NVIDIA_H

#include "compiler/lower/module.h"

/* ---- nvidia_atomics.c: before optimisation, and after it ---- */

/* The device header promises no more than CUDA's own atomics: the whole device. */
void chg_nvidia_narrow_header_atomics(LLVMModuleRef ir);
void chg_nvidia_spell_atomics(LLVMModuleRef ir);

/* ---- nvidia_stacks.c ---- */

void chg_nvidia_allocate_in_loops(LLVMModuleRef ir);
stack_pointer_t chg_nvidia_stack_pointer;

/* ---- nvidia_maths.c ---- */

bool chg_nvidia_link_maths(const lower_module_t *module, LLVMModuleRef ir, lower_error_t *error);

/* ---- nvidia_tuning.c, nvidia_pointers.c, in the order of their use ---- */

/* Calls the shim's versions of what NVIDIA does better than the portable code. */
void chg_nvidia_use_own_versions(LLVMModuleRef ir);
/* This also completes the shuffles that the shim has marked. */
void chg_nvidia_optimise(LLVMModuleRef ir, LLVMTargetMachineRef machine);
void chg_nvidia_find_global_pointers(LLVMModuleRef ir, LLVMTargetMachineRef machine);
void chg_nvidia_hoist_loads(LLVMModuleRef ir);

/* ---- nvidia_meetings.c: after optimisation ---- */

void chg_nvidia_meet_in_functions(LLVMModuleRef ir);

/* ---- nvidia_overlap.c ---- */

/* Sets KERNEL_AWAITS_PRIOR in the module's table. It comes just before code generation. */
void chg_nvidia_flag_awaiting_kernels(const lower_module_t *module, LLVMModuleRef ir);
/* Gives the PTX for a cubin of sm_90 or later. */
bytes_t chg_nvidia_await_prior(const code_t *ptx);

/* ---- nvidia_repairs.c: before code generation, and after it ---- */

void chg_nvidia_order_variables(LLVMModuleRef ir);
void chg_nvidia_respell_bit_tests(char *ptx);
void chg_nvidia_mark_constant_parameters(LLVMModuleRef ir, bytes_t *ptx);
void chg_nvidia_store_bits(bytes_t *ptx);

#endif
