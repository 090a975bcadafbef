/* Small tools over LLVM's C API. */
#ifndef CHG_LOWER_IR_H
#define CHG_LOWER_IR_H

#include "compiler/lower/support.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

/* Address spaces, which NVIDIA and AMD number alike. */
enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3, CONSTANT_SPACE = 4, PRIVATE_SPACE = 5 };

/* The body of each loop may delete the current item. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
#define EACH_IN_LIST(item, first, next)                                                            \
  for (LLVMValueRef item = (first), item##_after; item && (item##_after = next(item), true);       \
       item = item##_after)
/* NOLINTEND(bugprone-macro-parentheses) */
#define EACH_FUNCTION(item, ir) EACH_IN_LIST(item, LLVMGetFirstFunction(ir), LLVMGetNextFunction)
#define EACH_GLOBAL(item, ir) EACH_IN_LIST(item, LLVMGetFirstGlobal(ir), LLVMGetNextGlobal)
#define EACH_INSTRUCTION(item, function)                                                           \
  EACH_IN_LIST(item, chg_ir_first_instruction(function), chg_ir_next_instruction)

LLVMValueRef chg_ir_first_instruction(LLVMValueRef function);
LLVMValueRef chg_ir_next_instruction(LLVMValueRef instruction);

/* Starts as {0}. It cannot be walked, since its order would differ from run to run. */
typedef struct {
  void *root;
} value_map_t;

void *chg_map_get(const value_map_t *map, LLVMValueRef key); /* NULL if absent */
void chg_map_put(value_map_t *map, LLVMValueRef key, void *value);
void chg_map_clear(value_map_t *map);

/* Adds to the map every function that may come to use `value`, through calls and through pointers
 * to functions. `value` may be NULL. */
void chg_ir_add_users(LLVMModuleRef ir, LLVMValueRef value, value_map_t *users);

/* Adds the functions that may come to call themselves. */
void chg_ir_add_recursive(LLVMModuleRef ir, value_map_t *recursive);

const char *chg_ir_name(LLVMValueRef value);
void chg_ir_rename(LLVMValueRef value, const char *prefix, const char *suffix);
LLVMValueRef chg_ir_function_of(LLVMValueRef instruction);
/* The function that an instruction calls by name, or NULL. */
LLVMValueRef chg_ir_callee(LLVMValueRef instruction);
bool chg_ir_is_indirect_call(LLVMValueRef instruction);
bool chg_ir_is_address_taken(LLVMValueRef function);
bool chg_ir_calls(LLVMValueRef instruction, const char *name);
bool chg_ir_is_intrinsic_call(LLVMValueRef instruction, const char *prefix);
/* A load or store that is neither volatile nor atomic. */
bool chg_ir_is_plain_access(LLVMValueRef access);
bool chg_ir_in_section(LLVMValueRef global, const char *section);
bool chg_ir_is_local(LLVMValueRef global);

LLVMTypeRef chg_ir_pointer(LLVMModuleRef ir);
LLVMTypeRef chg_ir_integer(LLVMModuleRef ir, unsigned bits);
LLVMTypeRef chg_ir_void(LLVMModuleRef ir);
/* The type of an alloca, which has its own address space on amdgcn. */
LLVMTypeRef chg_ir_local_pointer(LLVMModuleRef ir);

/* Sizes and offsets are in bytes, with padding. A member is a struct's or an array's. */
uint64_t chg_ir_size(LLVMModuleRef ir, LLVMTypeRef type);
uint64_t chg_ir_local_size(LLVMValueRef alloca);
bool chg_ir_is_aggregate(LLVMTypeRef type);
unsigned chg_ir_member_count(LLVMTypeRef type);
LLVMTypeRef chg_ir_member_type(LLVMTypeRef type, unsigned index);
uint64_t chg_ir_member_offset(LLVMModuleRef ir, LLVMTypeRef type, unsigned index);
/* A pointer, an integer of 8, 16, 32 or 64 bits, or a real of up to 64. */
bool chg_ir_is_usual_scalar(LLVMTypeRef type);

/* Builders, which the caller disposes of. The second starts a new function's first block. */
LLVMBuilderRef chg_ir_before(LLVMValueRef instruction);
LLVMBuilderRef chg_ir_begin(LLVMValueRef function);
/* Calls the function of that name, declaring it if need be. */
LLVMValueRef chg_ir_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                         LLVMValueRef *arguments, unsigned count);
/* Calls an intrinsic that has one overloaded type. */
LLVMValueRef chg_ir_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef type,
                              LLVMValueRef *arguments, unsigned count);
/* Calls assembly that has side effects. */
LLVMValueRef chg_ir_assembly(LLVMBuilderRef builder, const char *text, const char *constraints,
                             LLVMTypeRef result, LLVMValueRef *arguments, unsigned count);
LLVMValueRef chg_ir_offset(LLVMBuilderRef builder, LLVMValueRef pointer, uint64_t bytes);
/* An alloca at the function's start. */
LLVMValueRef chg_ir_add_local(LLVMValueRef function, LLVMTypeRef type);
/* Deletes the old function or variable. The new one, in any address space, gets its name and uses.
 */
void chg_ir_take_place(LLVMValueRef global, LLVMValueRef old);
/* Gives what takes its place, as the module's last variable and in that address space. */
LLVMValueRef chg_ir_move_variable(LLVMValueRef global, unsigned space);
/* The same with another initialiser, of any type. */
LLVMValueRef chg_ir_remake_variable(LLVMValueRef global, LLVMValueRef initialiser, unsigned space);
/* Makes an alloca again in the space that the module's layout has for locals, behind a cast. */
void chg_ir_move_local(LLVMValueRef local);
/* Deletes the instruction. `value` takes its place, if it has uses. */
void chg_ir_replace(LLVMValueRef instruction, LLVMValueRef value);
/* Builds what takes an instruction's place, just before it. Gives NULL if it stays. */
typedef LLVMValueRef replacer_t(LLVMBuilderRef builder, LLVMValueRef instruction, void *state);
void chg_ir_replace_each(LLVMValueRef function, replacer_t *replacer, void *state);
/* Lists the function in .init_array or the like. Through the C API, llvm.global_ctors becomes the
 * old .ctors, which loaders no longer run. */
void chg_ir_add_hook(LLVMValueRef function, const char *section);

/* `index` is LLVMAttributeFunctionIndex, or a parameter's number counted from 1. */
unsigned chg_ir_attribute_kind(const char *name);
LLVMAttributeRef chg_ir_attribute(LLVMValueRef function, int index, const char *name);
void chg_ir_add_attribute(LLVMValueRef function, int index, const char *name, uint64_t value);
void chg_ir_add_text_attribute(LLVMValueRef function, const char *name, const char *value);
void chg_ir_remove_attribute(LLVMValueRef function, int index, const char *name);
char *chg_ir_text_attribute(LLVMValueRef function, const char *name); /* to be freed, or NULL */
/* Whether a function's parameter is `byval`. */
bool chg_ir_is_by_value(LLVMValueRef parameter);
unsigned chg_ir_metadata_kind(LLVMValueRef value, const char *name);
/* Gives the instruction empty metadata of that kind. */
void chg_ir_mark(LLVMValueRef instruction, const char *kind);

/* One of LLVM's options, which hold for the whole process. */
void chg_ir_set_flag(const char *name, bool value);
/* A context whose errors go to `first_error`, which must last as long. */
LLVMContextRef chg_ir_context(lower_error_t *first_error);
/* Whether there has been one since the last call. */
bool chg_ir_take_error(LLVMContextRef context, lower_error_t *error);
/* It lasts as long as the process. NULL if this LLVM lacks the triple. */
LLVMTargetMachineRef chg_ir_machine(const char *triple, const char *processor, const char *features,
                                    bool optimise, lower_error_t *error);
void chg_ir_retarget(LLVMModuleRef ir, LLVMTargetMachineRef machine);
/* `machine` may be NULL. */
void chg_ir_run_passes(LLVMModuleRef ir, LLVMTargetMachineRef machine, const char *passes);
/* Unless it `unrolls`, a default pipeline unrolls only the loops that ask for it. */
void chg_ir_optimise(LLVMModuleRef ir, LLVMTargetMachineRef machine, const char *passes,
                     bool unrolls);
bool chg_ir_verify(LLVMModuleRef ir, lower_error_t *error);
/* Disposes of the buffer. A NUL follows the bytes. */
bytes_t chg_ir_take_bytes(LLVMMemoryBufferRef buffer);
/* Code generators end the process at much valid IR that they cannot handle, and some crash. With
 * `apart` that is an ordinary failure. */
bool chg_ir_emit(LLVMModuleRef ir, LLVMTargetMachineRef machine, LLVMCodeGenFileType type,
                 bool apart, bytes_t *bytes, lower_error_t *error);

#endif
