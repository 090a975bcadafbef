/* Where things lie on an AMD GPU. The neutral form has one address space; amdgcn wants locals and
 * globals each in their own, and casts them to the common one. */
#include "util/lower/amd.h"

#include <string.h>

/* ---- Structs by value: the callee copies them, since byval needs a private pointer ---- */

static void copy_parameter(LLVMModuleRef ir, LLVMValueRef function, unsigned index) {
  parameter_t parameter = chg_parameter(function, index);
  LLVMValueRef given = LLVMGetParam(function, index);
  LLVMBuilderRef builder = chg_ir_before(chg_ir_first_instruction(function));
  LLVMValueRef copy = LLVMBuildAlloca(builder, parameter.type, "");
  LLVMSetAlignment(copy, parameter.alignment);
  LLVMReplaceAllUsesWith(given, copy);
  unsigned long long size = LLVMABISizeOfType(LLVMGetModuleDataLayout(ir), parameter.type);
  LLVMBuildMemCpy(builder, copy, parameter.alignment, given, 1,
                  LLVMConstInt(chg_ir_integer(ir, 64), size, false));
  LLVMDisposeBuilder(builder);
}

static void copy_in_callees(LLVMModuleRef ir, LLVMValueRef function) {
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    if (!chg_ir_attribute(function, (int)i + 1, "byval") || LLVMIsDeclaration(function))
      continue;
    copy_parameter(ir, function, i);
    chg_ir_remove_attribute(function, (int)i + 1, "byval");
  }
  unsigned by_value = chg_ir_attribute_kind("byval");
  EACH_INSTRUCTION(call, function) {
    for (unsigned i = 1; LLVMIsACallInst(call) && i <= LLVMGetNumArgOperands(call); i++) {
      if (!LLVMGetCallSiteEnumAttribute(call, i, by_value))
        continue;
      LLVMRemoveCallSiteEnumAttribute(call, i, by_value);
      LLVMSetTailCall(call, false); /* it would now promise to read none of the caller's locals */
    }
  }
}

/* ---- Locals ---- */

static void move_lifetime(LLVMValueRef marker, LLVMValueRef moved) {
  LLVMValueRef arguments[2];
  unsigned count = LLVMGetNumArgOperands(marker); /* newer LLVMs leave out the size */
  arguments[0] = LLVMGetOperand(marker, 0);
  arguments[count - 1] = moved;
  bool starts = chg_ir_is_intrinsic_call(marker, "llvm.lifetime.start");
  LLVMBuilderRef builder = chg_ir_before(marker);
  chg_ir_call(builder, starts ? "llvm.lifetime.start.p5" : "llvm.lifetime.end.p5",
              LLVMTypeOf(marker), arguments, count);
  LLVMDisposeBuilder(builder);
  LLVMInstructionEraseFromParent(marker);
}

static void move_locals(LLVMValueRef function) {
  EACH_INSTRUCTION(instruction, function) {
    if (LLVMIsAAllocaInst(instruction)) {
      chg_ir_move_local(instruction);
    } else if (chg_ir_is_intrinsic_call(instruction, "llvm.lifetime.")) {
      LLVMValueRef local = LLVMGetOperand(instruction, LLVMGetNumArgOperands(instruction) - 1);
      if (LLVMIsAAddrSpaceCastInst(local))
        move_lifetime(instruction, LLVMGetOperand(local, 0));
    }
  }
}

/* ---- Layouts ---- */

static LLVMTypeRef type_laid_out_by(LLVMValueRef value) {
  if (LLVMIsAGlobalVariable(value))
    return LLVMGlobalGetValueType(value);
  if (LLVMIsAGetElementPtrInst(value) ||
      (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr))
    return LLVMGetGEPSourceElementType(value);
  return LLVMIsAAllocaInst(value) ? LLVMGetAllocatedType(value) : NULL;
}

typedef struct {
  LLVMTargetDataRef hosts, devices;
} layouts_t;

static bool differ_in_size(layouts_t layouts, LLVMTypeRef type) {
  return LLVMABISizeOfType(layouts.hosts, type) != LLVMABISizeOfType(layouts.devices, type);
}

/* Whether a member lies elsewhere. `is_wide` is set if one is an integer of over 64 bits. */
static bool moves_members(layouts_t layouts, LLVMTypeRef type, bool *is_wide) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  *is_wide |= kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 64;
  if (kind == LLVMArrayTypeKind)
    return moves_members(layouts, LLVMGetElementType(type), is_wide) ||
           (LLVMGetArrayLength2(type) > 1 && differ_in_size(layouts, LLVMGetElementType(type)));
  bool moves = false;
  for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
    moves |= moves_members(layouts, LLVMStructGetTypeAtIndex(type, i), is_wide) ||
             LLVMOffsetOfElement(layouts.hosts, type, i) !=
                 LLVMOffsetOfElement(layouts.devices, type, i);
  return moves;
}

/* LLVM aligns a 128-bit integer to 8 bytes on amdgcn, and to 16 on the hosts. */
static bool is_padded_for_wide(layouts_t layouts, LLVMTypeRef type) {
  bool is_wide = false;
  return moves_members(layouts, type, &is_wide) && is_wide;
}

static bool is_laid_out_otherwise(layouts_t layouts, LLVMValueRef value) {
  LLVMTypeRef type = type_laid_out_by(value);
  if (type && (differ_in_size(layouts, type) || is_padded_for_wide(layouts, type)))
    return true;
  if ((LLVMIsALoadInst(value) || LLVMIsAArgument(value)) &&
      is_padded_for_wide(layouts, LLVMTypeOf(value)))
    return true;
  if (LLVMIsAStoreInst(value) && is_padded_for_wide(layouts, LLVMTypeOf(LLVMGetOperand(value, 0))))
    return true;
  for (int i = 0; LLVMIsAUser(value) && i < LLVMGetNumOperands(value); i++) {
    LLVMValueRef operand = LLVMGetOperand(value, (unsigned)i);
    if (LLVMIsAConstant(operand) && !LLVMIsAGlobalValue(operand) &&
        is_laid_out_otherwise(layouts, operand))
      return true;
  }
  return false;
}

static bool check_layout(layouts_t layouts, LLVMValueRef value, LLVMValueRef owner,
                         lower_error_t *error) {
  const char *name = chg_ir_name(owner); /* the lowering may have added a suffix */
  return !is_laid_out_otherwise(layouts, value) ||
         chg_refuse(error,
                    "'%.*s' has a struct that is padded for a 128-bit integer, which LLVM lays out "
                    "differently on AMD GPUs; make the padding a member",
                    (int)strcspn(name, "."), name);
}

static bool check_layouts(LLVMModuleRef ir, LLVMTargetMachineRef machine, lower_error_t *error) {
  layouts_t layouts = {LLVMGetModuleDataLayout(ir), LLVMCreateTargetDataLayout(machine)};
  bool same = true;
  EACH_GLOBAL(global, ir) {
    same = same && check_layout(layouts, global, global, error);
  }
  EACH_FUNCTION(function, ir) {
    /* Those of a helper travel in registers. */
    for (unsigned i = 0; !chg_ir_is_local(function) && i < LLVMCountParams(function); i++)
      same = same && check_layout(layouts, LLVMGetParam(function, i), function, error);
    EACH_INSTRUCTION(instruction, function) {
      same = same && check_layout(layouts, instruction, function, error);
    }
  }
  LLVMDisposeTargetData(layouts.devices);
  return same;
}

bool chg_amd_retarget(LLVMModuleRef ir, LLVMTargetMachineRef machine, lower_error_t *error) {
  EACH_FUNCTION(function, ir) {
    copy_in_callees(ir, function);
  }
  if (!check_layouts(ir, machine, error))
    return false;
  chg_shared_to_address_space(ir, AMD_SHARED_SPACE);
  EACH_GLOBAL(global, ir) {
    if (LLVMTypeOf(global) != chg_ir_pointer(ir))
      continue;
    LLVMValueRef moved = chg_ir_move_variable(global, AMD_GLOBAL_SPACE);
    if (!chg_ir_is_local(moved))
      LLVMSetVisibility(moved, LLVMProtectedVisibility);
  }
  chg_ir_retarget(ir, machine);
  EACH_FUNCTION(function, ir) {
    move_locals(function);
  }
  return true;
}
