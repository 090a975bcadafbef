/* Wraps kernels in entries, and gets each thread's context to whatever asks for it.
 *
 * The shim asks by calling a marker. Functions that reach the marker are inlined into the entry,
 * where the context is at hand and costs nothing. Those that cannot be read it from a slot, which
 * only their kernels fill. */
#include "compiler/lower/atomics.h"
#include "compiler/lower/module.h"

#define CONTEXT_MARKER "chg_shim_context"
#define KEEP_MARKER "chg_shim_keep_context"

/* In unoptimised instructions. Without a bound, code could double at each level of calls. */
enum { LARGEST_FORCED_COPY = 4000 };

LLVMValueRef chg_take_body(LLVMModuleRef ir, const char *name) {
  LLVMValueRef body = LLVMGetNamedFunction(ir, name);
  chg_ir_rename(body, "", ".body");
  LLVMSetSection(body, "");
  LLVMSetLinkage(body, LLVMInternalLinkage);
  return body;
}

LLVMValueRef chg_call_body(LLVMBuilderRef builder, LLVMValueRef body, LLVMValueRef *arguments) {
  static const char *const passing[] = {"byval", "align", "signext", "zeroext"};
  unsigned count = LLVMCountParams(body);
  for (unsigned i = 0; i < count; i++) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(body, i));
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
      arguments[i] = LLVMBuildPointerCast(builder, arguments[i], type, "");
    else if (LLVMTypeOf(arguments[i]) != type) /* an integer that chg_parameter has widened */
      arguments[i] = LLVMGetIntTypeWidth(type) == 1
                         ? LLVMBuildIsNotNull(builder, arguments[i], "")
                         : LLVMBuildTrunc(builder, arguments[i], type, "");
  }
  LLVMValueRef call =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(body), body, arguments, count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(body));
  for (unsigned i = 1; i <= count; i++) {
    for (size_t k = 0; k < COUNT_OF(passing); k++) {
      LLVMAttributeRef attribute = chg_ir_attribute(body, (int)i, passing[k]);
      if (attribute)
        LLVMAddCallSiteAttribute(call, i, attribute);
    }
  }
  return call;
}

void chg_keep_context(LLVMBuilderRef builder, LLVMValueRef context) {
  LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(context)));
  chg_ir_call(builder, KEEP_MARKER, nothing, &context, 1);
}

/* ---- Binding ---- */

/* Marks a user of the context for inlining if it can be, callees first. Gives the number of
 * instructions that a call of it then becomes. */
static size_t force_inline(LLVMValueRef function, const value_map_t *users, value_map_t *sizes) {
  if (!function || !chg_map_get(users, function) || LLVMIsDeclaration(function))
    return 1;
  size_t size = (uintptr_t)chg_map_get(sizes, function);
  if (size)
    return size;
  chg_map_put(sizes, function, (void *)(LARGEST_FORCED_COPY + 1)); /* seen only by recursion */
  EACH_INSTRUCTION(instruction, function) {
    size += force_inline(chg_ir_callee(instruction), users, sizes);
  }
  LLVMUseRef use = LLVMGetFirstUse(function);
  bool forced = chg_ir_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline") ||
                (use && (size <= LARGEST_FORCED_COPY || !LLVMGetNextUse(use)) &&
                 !chg_ir_attribute(function, LLVMAttributeFunctionIndex, "noinline"));
  if (use) /* the optimiser must not multiply what has already grown to the bound */
    chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, forced ? "alwaysinline" : "noinline",
                         0);
  size = forced ? size : 1;
  chg_map_put(sizes, function, (void *)size);
  return size;
}

static bool orders_memory(LLVMValueRef instruction) {
  return LLVMIsAFenceInst(instruction) || chg_ir_is_intrinsic_call(instruction, "chpl_gpu_fence") ||
         chg_ir_is_intrinsic_call(instruction, "llvm.nvvm.membar.") ||
         chg_ir_is_intrinsic_call(instruction, "llvm.nvvm.bar") ||
         (chg_is_atomic_access(instruction) && !chg_atomic_is_relaxed(instruction));
}

/* People write `restrict` on an array whose elements threads pass to each other across a barrier or
 * under a lock. LLVM would take it to mean that nothing there can change the array. */
static void forget_restrict_at_barriers(LLVMModuleRef ir) {
  chg_ir_run_passes(ir, NULL, "function(sroa),cgscc(function-attrs)");
  value_map_t waiters = {0};
  chg_add_waiters(ir, &waiters);
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      if (orders_memory(instruction))
        chg_ir_add_users(ir, function, &waiters);
    }
  }
  EACH_FUNCTION(function, ir) {
    for (int i = 1; chg_map_get(&waiters, function) && i <= (int)LLVMCountParams(function); i++)
      if (!chg_ir_attribute(function, i, "readonly"))
        chg_ir_remove_attribute(function, i, "noalias");
  }
  chg_map_clear(&waiters);
}

static void inline_context_users(LLVMModuleRef ir) {
  value_map_t users = {0}, sizes = {0};
  chg_ir_add_users(ir, LLVMGetNamedFunction(ir, CONTEXT_MARKER), &users);
  EACH_FUNCTION(function, ir) {
    force_inline(function, &users, &sizes);
  }
  chg_map_clear(&users);
  chg_map_clear(&sizes);
  chg_ir_run_passes(ir, NULL, "function(sroa),always-inline,globaldce");
}

static bool is_entry(LLVMValueRef function) {
  return !LLVMIsDeclaration(function) && !chg_ir_is_local(function);
}

static void use_own_context(LLVMValueRef entry) {
  LLVMValueRef context = NULL;
  EACH_INSTRUCTION(call, entry) {
    if (!context && chg_ir_calls(call, KEEP_MARKER))
      context = LLVMGetOperand(call, 0);
    else if (chg_ir_calls(call, CONTEXT_MARKER))
      chg_ir_replace(call, context);
  }
}

static void rename_marker(LLVMModuleRef ir, const char *marker, const char *name) {
  LLVMValueRef function = LLVMGetNamedFunction(ir, marker);
  if (function && !LLVMGetFirstUse(function)) {
    LLVMDeleteFunction(function);
  } else if (function) {
    LLVMSetValueName2(function, "", 0);
    chg_ir_rename(function, name, "");
  }
}

void chg_bind_contexts(LLVMModuleRef ir, bitcode_t shim, bool optimise) {
  if (optimise)
    forget_restrict_at_barriers(ir);
  chg_link_shim(ir, shim, NULL);
  if (optimise)
    inline_context_users(ir);
  EACH_FUNCTION(function, ir) {
    if (is_entry(function))
      use_own_context(function);
  }
  value_map_t need_slot = {0};
  chg_ir_add_users(ir, LLVMGetNamedFunction(ir, CONTEXT_MARKER), &need_slot);
  EACH_FUNCTION(function, ir) {
    if (!is_entry(function) || chg_map_get(&need_slot, function))
      continue;
    EACH_INSTRUCTION(call, function) {
      if (chg_ir_calls(call, KEEP_MARKER))
        LLVMInstructionEraseFromParent(call);
    }
  }
  chg_map_clear(&need_slot);
  rename_marker(ir, CONTEXT_MARKER, "chg_shim_load_context");
  rename_marker(ir, KEEP_MARKER, "chg_shim_save_context");
  chg_link_shim(ir, shim, NULL);
}

void chg_make_exports_writable(LLVMModuleRef ir) {
  EACH_GLOBAL(global, ir) {
    const char *section = LLVMGetSection(global);
    if (LLVMGetLinkage(global) == LLVMExternalLinkage &&
        !(section && chg_starts_with(section, MARKS_SECTION)))
      LLVMSetGlobalConstant(global, false);
  }
}
