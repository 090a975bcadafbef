/* The steps of the lowering. A module is made neutral and described once; each target then works on
 * a copy of it. */
#ifndef CHG_LOWER_MODULE_H
#define CHG_LOWER_MODULE_H

#include "compiler/lower/ir.h"

/* How <chpl-gpu-device.h> marks things. */
#define KERNEL_SECTION "chpl_gpu_kernel"
#define SHARED_SECTION "chpl_gpu_shared"
/* Only while NVVM IR is being taken in. */
#define DYNAMIC_SHARED_SECTION "chpl_gpu_dynamic_shared"

#define BY_VALUE_ATTRIBUTE "chg-by-value"
#define NVVM_ANNOTATIONS "nvvm.annotations"

/* A name by which the host finds a kernel or a variable. */
typedef struct {
  char *name;
  char *aliased; /* the name of what an alias stands for, until `object` is known */
  LLVMValueRef object;
} export_t;

/* A symbol that one of several linked modules leaves open, and that module's name. */
typedef struct {
  char *symbol;
  const char *user;
} open_use_t;

typedef struct build_ahead build_ahead_t;

struct lower_module {
  const lower_options_t *options;
  LLVMContextRef context;
  lower_error_t llvm_error;
  LLVMModuleRef ir;
  bytes_t bitcode; /* of the input, until it becomes one of the codes */
  bool is_from_c, is_nvvm;
  lower_error_t needs_nvidia; /* why no other target can be built, or empty */
  long nvvm_capability;   /* the highest that its functions were compiled for, such as 80; or 0 */
  bool needs_newer_ptx;   /* than our own code does */
  code_kernel_t *kernels; /* one for each function, named by its symbol */
  size_t kernel_count;
  export_t *exports;
  size_t export_count;
  code_symbols_t table;       /* of the exports, for the container */
  value_map_t shared_offsets; /* of the variables in `ir` */
  code_t *codes;
  size_t code_count;
  build_ahead_t *aheads;
  bool is_open;     /* it uses what neither it nor a device defines */
  open_use_t *uses; /* these three are for the error that says so, after linking */
  size_t use_count;
  char *searched;
};

/* ---- Targets: a new vendor is one more of these, and one more shim ---- */

typedef struct {
  const char *name;
  bool (*knows)(const char *target);
  /* Each adds codes with chg_lower_add_code. */
  bool (*build)(lower_module_t *module, const char *target, lower_error_t *error);
  bool (*build_usual)(lower_module_t *module, lower_error_t *error);
} lower_family_t;

extern const lower_family_t chg_cpu_family, chg_nvidia_family, chg_amd_family;

/* What "cpu" stands for, and then NULL. */
const char *const *chg_cpu_usual_targets(const lower_options_t *options);

bool chg_lower_has(const lower_module_t *module, const char *target);
/* Takes the bytes. */
void chg_lower_add_code(lower_module_t *module, code_format_t format, const char *target,
                        bytes_t bytes);

typedef bool link_step_t(const lower_options_t *options, bytes_t object, bytes_t *library,
                         lower_error_t *error);
/* Generates an object from `ir`, of which it disposes, and adds that as linked. At run time, `link`
 * is only for what elf_linker.h declines. */
bool chg_lower_add_library(lower_module_t *module, LLVMModuleRef ir, LLVMTargetMachineRef machine,
                           link_step_t *link, code_format_t format, const char *target,
                           lower_error_t *error);

/* ---- ahead.c ---- */

/* Borrows the name. */
void chg_start_ahead(lower_module_t *module, const lower_family_t *family, const char *name);
/* False if it was not started. */
bool chg_finish_ahead(lower_module_t *module, const char *name, bool *is_built,
                      lower_error_t *error);

/* ---- shims.c ---- */

typedef struct {
  const char *start, *end;
} bitcode_t;

extern const bitcode_t chg_shim_blocks, chg_shim_threads, chg_shim_atomics, chg_shim_messages,
    chg_shim_arithmetic, chg_shim_libc, chg_shim_stack, chg_shim_cpu, chg_shim_nvidia, chg_shim_amd;

/* Only to look into; the caller disposes of it. */
LLVMModuleRef chg_open_shim(LLVMContextRef context, bitcode_t shim);
/* Brings in, as internal, what `ir` lacks and the library has. A function NAME may also be there
 * as `prefix` NAME. */
void chg_link_shim(LLVMModuleRef ir, bitcode_t shim, const char *prefix);
bool chg_link_file(LLVMModuleRef ir, const char *path, const char *prefix, lower_error_t *error);

/* ---- input.c, encodings.c, tables.c, nvvm.c, nvvm_calls.c ---- */

extern const lower_family_t chg_ir_family;

bool chg_input_is_bitcode(bytes_t input);
bool chg_check_encoding(bytes_t input, lower_error_t *error);
/* For input that LLVM has rejected: says so first in the error, if it seems to be too new. */
void chg_suspect_version(bytes_t input, lower_error_t *error);
void chg_make_tables_absolute(LLVMModuleRef ir);
/* The first is the other two in turn. Modules are merged between those. */
bool chg_read_input(lower_module_t *module, bytes_t ir, lower_error_t *error);
bool chg_parse_input(lower_module_t *module, bytes_t ir, lower_error_t *error);
void chg_prepare_input(lower_module_t *module, bytes_t ir);
/* Finds out the dialect, and marks kernels and shared variables as neutral IR does. */
bool chg_nvvm_adopt(lower_module_t *module, lower_error_t *error);
void chg_nvvm_map_calls(lower_module_t *module);
/* For NVIDIA's targets. */
void chg_nvvm_restore_calls(LLVMModuleRef ir, bool has_libdevice);
/* For the CPU's. */
void chg_nvvm_heed_masks(LLVMModuleRef ir);

/* ---- heap.c ---- */

extern const bitcode_t chg_shim_heap, chg_shim_format;

/* Defines those of malloc and its relatives that the module declares, if any. */
bool chg_link_heap(lower_module_t *module, lower_error_t *error);

/* ---- bounds.c ---- */

/* Takes one key of an annotation, if it is a bound's. */
void chg_take_bound(LLVMValueRef kernel, const char *key, uint32_t value);
void chg_take_opencl_bound(LLVMValueRef kernel);
/* Those of C, before its annotations are dropped. */
bool chg_take_header_bounds(LLVMModuleRef ir, lower_error_t *error);
bool chg_describe_bounds(const lower_module_t *module, LLVMValueRef kernel, code_bounds_t *stated,
                         lower_error_t *error);
/* For NVIDIA's targets, when the entries are there. */
void chg_restore_nvvm_bounds(const lower_module_t *module, LLVMModuleRef ir);

/* ---- names.c, in the order of their use ---- */

void chg_add_export(lower_module_t *module, const char *name, export_t target);
void chg_resolve_aliases(lower_module_t *module);
/* Frees the name of a definition in the IR, while the host still finds it by that name. */
void chg_step_aside(lower_module_t *module, LLVMValueRef object);
/* Also adds what is exported to the map. */
void chg_find_exports(lower_module_t *module, value_map_t *exported);
/* Lets the host find the variable by that name, and write it. */
void chg_export_variable(lower_module_t *module, const char *name, LLVMValueRef global);
void chg_give_plain_symbols(LLVMModuleRef ir);
void chg_list_exports(lower_module_t *module);
void chg_free_exports(lower_module_t *module);

/* ---- neutral.c, checks.c, symbols.c, maths.c, arithmetic.c, shifts.c ---- */

/* Leaves only what kernels reach, with the portable shim linked in. */
bool chg_make_neutral(lower_module_t *module, lower_error_t *error);
void chg_link_device_library(LLVMModuleRef ir);
/* Always false. The text follows the instruction's source line, if it has one, and its function. */
__attribute__((format(printf, 3, 4))) bool
chg_refuse_at(lower_error_t *error, LLVMValueRef instruction, const char *format, ...);
/* Refuse what no device can run: before the shim is linked, and after. */
bool chg_check_constructs(const lower_module_t *module, lower_error_t *error);
/* Those of a host's IR that only the CPU can run. */
bool chg_check_gpu_constructs(LLVMModuleRef ir, lower_error_t *error);
bool chg_check_references(const lower_module_t *module, lower_error_t *error);

/* In by_value.c, for the neutral module. */
void chg_add_by_value_twins(lower_module_t *module);
/* Whether the function can be seen never to write that memory, nor to keep its address. */
bool chg_is_only_read(LLVMValueRef pointer);
/* In atomic_targets.c. Sets the kernels' flags of KERNEL_UPDATES. */
void chg_flag_atomic_targets(LLVMModuleRef ir, code_kernel_t *kernels, size_t count);

bool chg_describe(lower_module_t *module, lower_error_t *error);
/* Adds the functions that may wait for other threads. */
void chg_add_waiters(LLVMModuleRef ir, value_map_t *waiters);

typedef struct {
  LLVMTypeRef type; /* as it lies in the parameter buffer */
  unsigned alignment;
  bool by_address; /* the function takes a pointer to it */
  bool as_bytes;   /* a GPU's entry does, and knows nothing of its type */
} parameter_t;

parameter_t chg_parameter(LLVMValueRef kernel, unsigned index);

/* Whether a target takes this function from its maths library. */
bool chg_is_library_maths(const char *name);
/* Rewrites the intrinsics and instructions that some code generator lacks or gets wrong. */
void chg_lower_arithmetic(LLVMModuleRef ir);
void chg_expand_odd_rotations(LLVMModuleRef ir);

/* ---- calls.c, bytes.c, layouts.c: every byte of a value survives ---- */

/* For the neutral module. */
void chg_return_whole_values_in_memory(LLVMModuleRef ir);
/* The rest are for GPUs. These two come before optimisation, and before the layout changes. */
void chg_copy_in_callees(LLVMModuleRef ir, bool in_entries_too);
void chg_keep_host_layout(LLVMModuleRef ir, LLVMTargetMachineRef machine);
/* After optimisation. The first calls the second. */
void chg_spell_out_unusual_types(LLVMModuleRef ir);
void chg_pass_unusual_values_in_memory(LLVMModuleRef ir);
/* After optimisation, for x86-64-v4. */
void chg_pass_lone_bits_in_memory(LLVMModuleRef ir);

/* Makes the variable again, with an initialiser of bytes and addresses alone. */
void chg_spell_as_bytes(LLVMValueRef global);

typedef struct {
  LLVMBuilderRef builder;
  LLVMValueRef original; /* a load or a store */
} access_t;

/* Stores `stored`, or with NULL gives a load, one member at a time. */
LLVMValueRef chg_access_in_parts(const access_t *access, LLVMTypeRef type, uint64_t offset,
                                 LLVMValueRef stored);

/* ---- allocas.c, stacks.c ---- */

/* Leaves past a function's first block only the allocas that need fresh memory each time. */
void chg_hoist_allocas(LLVMModuleRef ir);
bool chg_is_repeated_alloca(LLVMValueRef instruction);
/* For the neutral module. */
void chg_add_stack_checks(const lower_module_t *module);
void chg_add_stack_growers(LLVMModuleRef ir, value_map_t *growers);
bool chg_allocates_in_loop(LLVMValueRef function);
/* For an entry, once it has kept its context. */
void chg_begin_stack(LLVMBuilderRef builder, LLVMModuleRef ir, const code_kernel_t *kernel);

/* Builds the stack pointer, as an integer of 64 bits. */
typedef LLVMValueRef stack_pointer_t(LLVMBuilderRef builder, LLVMModuleRef ir);
stack_pointer_t chg_saved_stack_pointer;
/* After optimisation. It also flags, in the module's table, the kernels whose stacks still grow. */
void chg_finish_stack_checks(const lower_module_t *module, LLVMModuleRef ir,
                             stack_pointer_t *stack_pointer);

/* ---- lines.c ---- */

/* For a GPU, after optimisation. */
void chg_keep_only_lines(LLVMModuleRef ir);

/* ---- shared.c ---- */

/* Whether a constant holds the address of a variable of the section. */
bool chg_mentions(LLVMValueRef value, const char *section);
/* Has each function work out the addresses of the section's variables at its start. */
typedef LLVMValueRef locator_t(LLVMBuilderRef builder, LLVMValueRef variable, const void *state);
void chg_compute_addresses(LLVMModuleRef ir, const char *section, locator_t *locate,
                           const void *state);
/* Rewrites local arrays that start with shared addresses; refuses other initialisers that do. */
bool chg_check_shared(LLVMModuleRef ir, lower_error_t *error);
/* Gives each variable an offset, and each kernel its total. */
bool chg_lay_out_shared(lower_module_t *module, code_kernel_t *kernels, lower_error_t *error);
void chg_shared_to_offsets(const lower_module_t *module, LLVMModuleRef ir);
void chg_dynamic_shared_to_calls(LLVMModuleRef ir);
void chg_shared_to_address_space(LLVMModuleRef ir);

/* ---- entries.c, gpu_entries.c ---- */

/* Frees a kernel's name for its entry, and gives the function. */
LLVMValueRef chg_take_body(LLVMModuleRef ir, const char *name);
/* Calls it with the attributes of its parameters. */
LLVMValueRef chg_call_body(LLVMBuilderRef builder, LLVMValueRef body, LLVMValueRef *arguments);
void chg_keep_context(LLVMBuilderRef builder, LLVMValueRef context);
/* Links the target's shim, and replaces its markers. Each function that is not internal must have
 * called chg_keep_context first of all. Without `optimise`, the context goes by the slot. */
void chg_bind_contexts(LLVMModuleRef ir, bitcode_t shim, bool optimise);
/* An entry for each kernel, taking the launch state and then its parameters. */
void chg_add_gpu_entries(const lower_module_t *module, LLVMModuleRef ir, LLVMCallConv convention);
/* After optimisation: the host may copy to any variable that it can name. Marks for the runtime
 * stay constant, or the module would seem to have variables. */
#define MARKS_SECTION ".rodata.chg_marks"
void chg_make_exports_writable(LLVMModuleRef ir);

#endif
