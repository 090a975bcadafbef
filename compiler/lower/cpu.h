/* The steps of the CPU's lowering. */
#ifndef CHG_LOWER_CPU_H
#define CHG_LOWER_CPU_H

#include "compiler/lower/module.h"

/* The vectors that a target's split kernels use. */
typedef struct {
  unsigned lanes;         /* 0 if it splits none */
  bool has_masked_access; /* to neighbours of 32 or 64 bits */
  bool has_scatters;      /* and gathers, which are worth using; and masks for any size */
} cpu_vectors_t;

typedef struct {
  const lower_module_t *module;
  LLVMModuleRef ir; /* the target's copy */
  LLVMTargetMachineRef machine;
  cpu_vectors_t vectors;
  LLVMDIBuilderRef debug;
} cpu_unit_t;

/* The parameters of the thread_t of compiler/device/cpu.c. An entry has the first two. */
enum { PARAM_BUFFER, PARAM_SELF, PARAM_X, PARAM_Y, PARAM_Z, PARAM_GUARDS_HOLD };

#define BARRIER_MARKER "chg_shim_barrier_marker"
#define BALLOT_MARKER "chg_shim_ballot_marker"
#define SHUFFLE_MARKER "chg_shim_shuffle_marker"
/* Marks the entry of a split kernel, with the number of a gang's lanes. */
#define GANGS_ATTRIBUTE "chpl-gpu-gangs"
/* Marks a thread, and then its entry, for which LLVM should load and store whole records. */
#define RECORDS_ATTRIBUTE "chpl-gpu-records"
/* Marks a thread whose grid-stride loop becomes a plain loop over threads for each turn. */
#define TURNS_ATTRIBUTE "chpl-gpu-turns"

/* Whether a function has an attribute such as those. */
bool chg_cpu_is_marked(LLVMValueRef function, const char *attribute);

/* Whether a function, which may be NULL, is one of those markers. */
bool chg_cpu_is_wait(LLVMValueRef function);

/* ---- split/ ---- */

size_t chg_length_of(LLVMValueRef function); /* in instructions */
/* Takes the place of what a loop has asked of LLVM. */
void chg_mark_loop(LLVMValueRef latch, const char *property);
/* Inlines and unrolls what would keep the threads from running as vectors. */
void chg_cpu_flatten(const cpu_unit_t *unit, const LLVMValueRef *threads);
/* Exports CPU_ROWS_SUFFIX for a kernel, if that is right. */
void chg_cpu_try_to_join_rows(const cpu_unit_t *unit, const code_kernel_t *kernel,
                              LLVMValueRef thread);
/* Gives an entry to each kernel that gains by being split, and sets its thread to NULL. */
void chg_cpu_split(const cpu_unit_t *unit, LLVMValueRef *threads);
bool chg_cpu_any_groups_records(LLVMModuleRef ir);
/* The last optimisation, of all but the split kernels' entries and then of those. */
void chg_cpu_optimise_the_rest(const cpu_unit_t *unit, const char *passes);
void chg_cpu_tidy_split_kernels(const cpu_unit_t *unit);
void chg_cpu_widen_masks(const cpu_unit_t *unit, LLVMValueRef entry);
/* Whether an address in a thread_t, or in a copy of one, surely is in shared memory. */
bool chg_cpu_is_shared(LLVMValueRef address);
/* Before the entries are made, and after. */
void chg_cpu_mark_owned_atomics(LLVMValueRef thread);
void chg_cpu_lower_owned_atomics(LLVMModuleRef ir);

/* ---- cpu_entries.c ---- */

/* Says of a function's first two parameters that what they point to does not change. */
void chg_cpu_mark_fixed(LLVMValueRef function, const code_kernel_t *kernel);
/* Gives a thread_t. */
LLVMValueRef chg_cpu_add_thread(const cpu_unit_t *unit, const code_kernel_t *kernel);
LLVMValueRef chg_cpu_declare_entry(const cpu_unit_t *unit, const code_kernel_t *kernel,
                                   bool is_split);
/* Whether LLVM may run a plain loop over the threads in lock step. */
bool chg_cpu_is_independent(LLVMValueRef thread);
/* For a kernel that is not split. */
void chg_cpu_add_entry(const cpu_unit_t *unit, const code_kernel_t *kernel, LLVMValueRef thread);
/* For when the shim's loops are linked in. */
void chg_cpu_make_vectorising_optional(LLVMModuleRef ir);

/* ---- cpu_guards.c ---- */

/* Makes the guards_t of compiler/device/cpu.c for a thread_t. If `search`, it covers the checks
 * that `thread` starts with, which `thread` then skips when told that they hold. */
LLVMValueRef chg_split_guards(LLVMValueRef thread, bool search);
/* Whether a thread may get TURNS_ATTRIBUTE. */
bool chg_can_split_turns(LLVMValueRef thread);

/* ---- cpu_short.c ---- */

/* Before the entries are made: whether the module has only threads that the next one suits. */
bool chg_cpu_is_short(const cpu_unit_t *unit);
/* Takes the place of O3. */
void chg_cpu_optimise_short(const cpu_unit_t *unit);

/* ---- cpu_maths.c: before the last optimisation, and after it ---- */

/* Puts vectorisable code in the place of the commonest calls of the C library. The second of these
 * must follow the last optimisation. */
void chg_cpu_use_own_maths(LLVMModuleRef ir, LLVMTargetMachineRef machine, bool optimise);
void chg_cpu_guard_large_angles(LLVMModuleRef ir);
void chg_cpu_add_maths(LLVMModuleRef ir);
void chg_cpu_hide_bfloat_bits(LLVMModuleRef ir);

#endif
