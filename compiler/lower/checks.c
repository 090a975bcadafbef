/* Refuses what no device can run, naming it and its user. */
#include "compiler/lower/atomics.h"
#include "compiler/lower/module.h"

#include <llvm-c/DebugInfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* What each target's shim defines, besides names that start with chg_shim_. */
#define TARGET_FUNCTIONS                                                                           \
  "chpl_gpu_force_sync chpl_gpu_force_warp_sync chpl_gpu_ballot chpl_gpu_warp_size "               \
  "chpl_gpu_lane_id chpl_gpu_dynamic_shared chpl_gpu_fence_block chpl_gpu_fence "                  \
  "chpl_gpu_fence_system chpl_gpu_clock"

/* The line is in the function that is named, even if the instruction was inlined there. */
bool chg_refuse_at(lower_error_t *error, LLVMValueRef instruction, const char *format, ...) {
  lower_error_t fault;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault.text, sizeof fault.text, format, arguments);
  va_end(arguments);
  if (!LLVMIsAInstruction(instruction))
    return chg_refuse(error, "'%s' %s", chg_ir_name(instruction), fault.text);
  const char *function = chg_ir_name(chg_ir_function_of(instruction));
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
  while (place && LLVMDILocationGetInlinedAt(place))
    place = LLVMDILocationGetInlinedAt(place);
  LLVMMetadataRef file = place ? LLVMDIScopeGetFile(LLVMDILocationGetScope(place)) : NULL;
  if (!file || LLVMDILocationGetLine(place) == 0)
    return chg_refuse(error, "'%.200s' %s", function, fault.text);
  unsigned length;
  const char *path = LLVMDIFileGetFilename(file, &length);
  return chg_refuse(error, "%.*s:%u: '%.200s' %s", (int)length, length ? path : "",
                    LLVMDILocationGetLine(place), function, fault.text);
}

static bool uses_type(LLVMValueRef instruction, LLVMTypeKind kind) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, (unsigned)i))) == kind)
      return true;
  return LLVMGetTypeKind(LLVMTypeOf(instruction)) == kind;
}

/* Empty assembly with no result is only a barrier to the optimiser. */
static bool is_real_assembly(LLVMValueRef call) {
  size_t length;
  LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
  return length || LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind;
}

static bool is_unfit_atomic(LLVMModuleRef ir, LLVMValueRef instruction) {
  LLVMValueRef callee = chg_ir_callee(instruction);
  if (callee) /* which clang calls for such */
    return LLVMIsDeclaration(callee) && (chg_starts_with(chg_ir_name(callee), "__atomic_") ||
                                         chg_starts_with(chg_ir_name(callee), "__sync_"));
  uint64_t size =
      chg_is_atomic_access(instruction) ? chg_ir_size(ir, chg_atomic_type(instruction)) : 0;
  return size && (size > sizeof(uint64_t) || LLVMGetAlignment(instruction) < size);
}

static const char *refused_construct(const lower_module_t *module, LLVMValueRef instruction) {
  bool is_nvvm = module->is_nvvm;
  if (uses_type(instruction, LLVMFP128TypeKind) || uses_type(instruction, LLVMPPC_FP128TypeKind))
    return "long double";
  if (LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
    return is_real_assembly(instruction) && !is_nvvm ? "inline assembly" : NULL;
  if (chg_ir_is_intrinsic_call(instruction, "llvm.va_start"))
    return "variable arguments";
  if (!is_nvvm && chg_ir_is_intrinsic_call(instruction, "llvm.nvvm."))
    return "an NVIDIA builtin";
  if (is_unfit_atomic(module->ir, instruction))
    return "an atomic that is misaligned or larger than 8 bytes";
  if (LLVMIsACallBrInst(instruction))
    return "inline assembly";
  if (LLVMIsAIndirectBrInst(instruction))
    return "a computed goto";
  if (LLVMIsAAllocaInst(instruction) && !LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)))
    return "an array of variable length";
  return NULL;
}

bool chg_check_constructs(const lower_module_t *module, lower_error_t *error) {
  LLVMModuleRef ir = module->ir;
  if (LLVMGetNamedGlobal(ir, "llvm.global_ctors") || LLVMGetNamedGlobal(ir, "llvm.global_dtors"))
    return chg_refuse(error, "a kernel file cannot have constructors or destructors");
  size_t assembly_length;
  LLVMGetModuleInlineAsm(ir, &assembly_length);
  if (assembly_length)
    return chg_refuse(error, "a kernel file cannot have assembly");
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      const char *construct = refused_construct(module, instruction);
      if (construct)
        return chg_refuse_at(error, instruction, "uses %s, which kernels cannot", construct);
    }
  }
  return true;
}

bool chg_check_gpu_constructs(LLVMModuleRef ir, lower_error_t *error) {
  if (LLVMGetFirstGlobalIFunc(ir))
    return chg_refuse(error, "code for a GPU cannot have an ifunc");
  EACH_GLOBAL(global, ir) {
    if (LLVMIsThreadLocal(global))
      return chg_refuse(error, "'%s' is thread-local, which a GPU's variables cannot be",
                        chg_ir_name(global));
  }
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      if (uses_type(instruction, LLVMX86_FP80TypeKind))
        return chg_refuse_at(error, instruction, "uses long double, which no GPU has");
    }
  }
  return true;
}

/* An instruction or a variable that mentions the value, or else the value itself. A list that only
 * keeps it does not count. */
static LLVMValueRef user_of(LLVMValueRef value) {
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsAInstruction(user) && !LLVMIsAGlobalValue(user))
      user = user_of(user);
    if (LLVMIsAInstruction(user) ||
        (LLVMIsAGlobalValue(user) && !chg_starts_with(chg_ir_name(user), "llvm.")))
      return user;
  }
  return value;
}

/* LLVM lets a call disagree with its function, and then makes nonsense of it. */
static bool check_calls(LLVMValueRef function, LLVMModuleRef target_shim, lower_error_t *error) {
  EACH_INSTRUCTION(call, function) {
    LLVMValueRef callee = chg_ir_callee(call);
    if (callee && chg_is_among(chg_ir_name(callee), TARGET_FUNCTIONS))
      callee = LLVMGetNamedFunction(target_shim, chg_ir_name(callee));
    if (!callee || LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee))
      continue;
    const char *name = chg_ir_name(callee);
    /* A host's compiler passes complex numbers in ways of its own. */
    if (!chg_ir_in_section(callee, KERNEL_SECTION) && !chg_starts_with(name, "chpl_") &&
        !chg_starts_with(name, "chg_shim_libc___") && !chg_starts_with(name, "chg_shim_snprintf"))
      continue;
    char *type = LLVMPrintTypeToString(LLVMGlobalGetValueType(callee));
    chg_refuse_at(error, call, "calls '%s' with the wrong type; it is %s", name, type);
    LLVMDisposeMessage(type);
    return false;
  }
  return true;
}

static bool check_types(const lower_module_t *module, lower_error_t *error) {
  LLVMModuleRef target_shim = NULL;
  EACH_FUNCTION(function, module->ir) {
    if (!target_shim && chg_is_among(chg_ir_name(function), TARGET_FUNCTIONS))
      target_shim = chg_open_shim(module->context, chg_shim_cpu);
  }
  bool agree = true;
  EACH_FUNCTION(function, module->ir) {
    agree = agree && check_calls(function, target_shim, error);
  }
  if (target_shim)
    LLVMDisposeModule(target_shim);
  return agree;
}

bool chg_check_references(const lower_module_t *module, lower_error_t *error) {
  LLVMModuleRef ir = module->ir;
  EACH_FUNCTION(function, ir) {
    const char *name = chg_ir_name(function);
    if (LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function) &&
        !chg_starts_with(name, "chg_shim_") && !chg_is_among(name, TARGET_FUNCTIONS) &&
        !chg_is_library_maths(name) && !(module->is_nvvm && chg_starts_with(name, "__nv_")))
      return chg_refuse_at(error, user_of(function),
                           "calls '%s', which no device has and this file does not define", name);
  }
  EACH_GLOBAL(global, ir) {
    if (LLVMIsDeclaration(global))
      return chg_refuse_at(error, user_of(global),
                           "uses the variable '%s', which this file does not define",
                           chg_ir_name(global));
  }
  return check_types(module, error);
}
