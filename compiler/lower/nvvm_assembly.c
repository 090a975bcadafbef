/* Inline PTX becomes a call of its translation, which remembers the PTX for NVIDIA's targets. */
#include "compiler/lower/nvvm.h"
#include "compiler/lower/ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

/* A translation's attributes. */
#define TEXT "chpl-gpu.ptx"
#define CONSTRAINTS "chpl-gpu.constraints"
#define IS_VOLATILE "chpl-gpu.volatile"

const char *chg_assembly_of(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction) || !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
    return "";
  return LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &(size_t){0});
}

static const char *constraints_of(LLVMValueRef assembly) {
  return LLVMGetInlineAsmConstraintString(assembly, &(size_t){0});
}

static void set_callee(LLVMValueRef call, LLVMValueRef callee) {
  LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, callee);
}

static void add_attribute(LLVMValueRef call, const char *name) {
  LLVMAddCallSiteAttribute(call, (unsigned)LLVMAttributeFunctionIndex,
                           LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(call)),
                                                   chg_ir_attribute_kind(name), 0));
}

static bool has_any(const char *text, const char *const *parts) {
  while (*parts && !strstr(text, *parts))
    parts++;
  return *parts != NULL;
}

/* Whether it only computes its results. It may not say that it touches memory, involves other
 * threads or sets the carry flag, so its text is searched too. */
static bool is_pure(LLVMValueRef assembly) {
  static const char *const effects[] = {"[",    ".sync",      "bar",    "fence", ".cc", "call",
                                        "shfl", "activemask", "%clock", "vote",  NULL};
  LLVMTypeRef result = LLVMGetReturnType(LLVMGetInlineAsmFunctionType(assembly));
  return !LLVMGetInlineAsmHasSideEffects(assembly) && LLVMGetTypeKind(result) != LLVMVoidTypeKind &&
         !strstr(constraints_of(assembly), "~{memory}") &&
         !has_any(LLVMGetInlineAsmAsmString(assembly, &(size_t){0}), effects);
}

/* ---- On every target ---- */

/* The registers that a launch in parts would give wrongly, as inline PTX spells them. */
static const char *const grid_registers[] = {"%ctaid.x",  "%ctaid.y",  "%ctaid.z",
                                             "%nctaid.x", "%nctaid.y", "%nctaid.z"};

/* Puts an operand in the place of each such register, after the inputs that the PTX has. NULL if
 * it reads none. */
static LLVMValueRef read_whole_grid(LLVMBuilderRef builder, LLVMValueRef call, void *ir) {
  if (!*chg_assembly_of(call))
    return NULL;
  const char *all = constraints_of(LLVMGetCalledValue(call));
  const char *clobbers = all + strcspn(all, "~");
  char *text = chg_format("%s", chg_assembly_of(call));
  char *operands = chg_format("%.*s%s", (int)(clobbers - all), all, *all && !*clobbers ? "," : "");
  unsigned given = LLVMGetNumArgOperands(call), count = given, number = 0;
  for (const char *c = operands; *c; c++)
    number += *c == ',';
  LLVMValueRef *arguments = chg_new_array(count + COUNT_OF(grid_registers), sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++)
    arguments[i] = LLVMGetOperand(call, i);
  for (size_t i = 0; i < COUNT_OF(grid_registers); i++) {
    if (!strstr(text, grid_registers[i]))
      continue;
    for (char *at; (at = strstr(text, grid_registers[i]));)
      chg_assign(&text, chg_format("%.*s$%u%s", (int)(at - text), text, number,
                                   at + strlen(grid_registers[i])));
    number++;
    chg_assign(&operands, chg_format("%sr,", operands));
    char *intrinsic = chg_format("llvm.nvvm.read.ptx.sreg.%s", grid_registers[i] + 1);
    arguments[count++] = chg_ir_call(builder, intrinsic, chg_ir_integer(ir, 32), NULL, 0);
    free(intrinsic);
  }
  LLVMValueRef changed = NULL;
  if (count > given) {
    chg_assign(&operands,
               chg_format("%.*s%s", (int)strlen(operands) - !*clobbers, operands, clobbers));
    changed = chg_ir_assembly(builder, text, operands, LLVMTypeOf(call), arguments, count);
  }
  free(arguments);
  free(operands);
  free(text);
  return changed;
}

/* clang makes all assembly convergent, so no optimiser has dropped what is unused. */
static void drop_dead_assembly(LLVMValueRef function) {
  for (LLVMBasicBlockRef block = LLVMGetLastBasicBlock(function); block;
       block = LLVMGetPreviousBasicBlock(block))
    EACH_IN_LIST(call, LLVMGetLastInstruction(block), LLVMGetPreviousInstruction) {
      if (*chg_assembly_of(call) && !LLVMGetFirstUse(call) && is_pure(LLVMGetCalledValue(call)))
        LLVMInstructionEraseFromParent(call);
    }
}

/* ---- Translations ---- */

void chg_nvvm_note_version(lower_module_t *module, const char *text) {
  static const char *const signs[] = {"bf16",  "bmsk",  "szext", "::", ".cta",
                                      ".relu", "s16x2", "u16x2", NULL};
  module->needs_newer_ptx |= has_any(text, signs);
}

bool chg_nvvm_needs_sm_80(LLVMModuleRef ir) {
  static const char *const signs[] = {"bf16",     ".relu",    "s16x2", "u16x2",   "tf32",
                                      "cp.async", "mbarrier", "redux", "cluster", NULL};
  bool needs = false;
  EACH_FUNCTION(function, ir) {
    const char *intrinsic = strstr(chg_ir_name(function), "llvm.nvvm.");
    char *translated = chg_ir_text_attribute(function, TEXT);
    needs |= (intrinsic && has_any(intrinsic, signs)) || (translated && has_any(translated, signs));
    free(translated);
    EACH_INSTRUCTION(call, function) {
      needs |= has_any(chg_assembly_of(call), signs);
    }
  }
  return needs;
}

static LLVMValueRef translate(LLVMValueRef call, const char **text) {
  LLVMValueRef assembly = LLVMGetCalledValue(call);
  *text = chg_assembly_of(call);
  return chg_ptx_translate(LLVMGetGlobalParent(chg_ir_function_of(call)),
                           LLVMGetCalledFunctionType(call), text, constraints_of(assembly),
                           LLVMGetInlineAsmHasSideEffects(assembly));
}

const char *chg_nvvm_unmapped_statement(LLVMValueRef call) {
  const char *statement;
  translate(call, &statement);
  return statement;
}

/* PTX has had no shuffle or vote without a mask since sm_70. */
static bool is_obsolete(const char *text) {
  return (strstr(text, "shfl.") || strstr(text, "vote.")) && !strstr(text, ".sync");
}

static LLVMValueRef add_translation(lower_module_t *module, LLVMValueRef call) {
  const char *text = chg_assembly_of(call);
  LLVMValueRef function = translate(call, &(const char *){NULL}),
               assembly = LLVMGetCalledValue(call);
  if (!function)
    return assembly;
  chg_ir_rename(function, "chg_shim_ptx", "");
  if (is_obsolete(text))
    return function;
  chg_nvvm_note_version(module, text);
  chg_ir_add_text_attribute(function, TEXT, text);
  chg_ir_add_text_attribute(function, CONSTRAINTS, constraints_of(assembly));
  chg_ir_add_text_attribute(function, IS_VOLATILE,
                            LLVMGetInlineAsmHasSideEffects(assembly) ? "yes" : "");
  return function;
}

void chg_nvvm_map_assembly(lower_module_t *module) {
  value_map_t translations = {0};
  EACH_FUNCTION(function, module->ir) {
    drop_dead_assembly(function);
    chg_ir_replace_each(function, read_whole_grid, module->ir);
    EACH_INSTRUCTION(call, function) {
      if (!*chg_assembly_of(call))
        continue;
      LLVMValueRef assembly = LLVMGetCalledValue(call);
      if (!is_pure(assembly))
        add_attribute(call, "convergent");
      if (!chg_map_get(&translations, assembly))
        chg_map_put(&translations, assembly, add_translation(module, call));
      set_callee(call, chg_map_get(&translations, assembly));
    }
  }
  chg_map_clear(&translations);
}

static void restore(LLVMValueRef function, const char *text) {
  char *constraints = chg_ir_text_attribute(function, CONSTRAINTS);
  char *is_volatile = chg_ir_text_attribute(function, IS_VOLATILE);
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  LLVMValueRef assembly =
      LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), *is_volatile,
                       false, LLVMInlineAsmDialectATT, false);
  for (LLVMUseRef use; (use = LLVMGetFirstUse(function));) {
    LLVMValueRef call = LLVMGetUser(use);
    set_callee(call, assembly);
    if (is_pure(assembly))
      add_attribute(call, "memory"); /* whose value of 0 is none */
  }
  free(constraints);
  free(is_volatile);
}

void chg_nvvm_restore_assembly(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    char *text = chg_ir_text_attribute(function, TEXT);
    if (text)
      restore(function, text);
    free(text);
  }
}
