/* Returns large structs through a pointer, which is a further, last parameter.
 *
 * For the neutral target, clang returns any struct as a value. LLVM then handles each element
 * alone, in a time that grows with the square of their number. A call is changed because of its
 * type alone, so pointers to functions go on working. */
#include "util/lower/module.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { LARGEST_RETURNED_VALUE = 256 };

static bool is_aggregate(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

static bool returns_large_value(LLVMModuleRef ir, LLVMTypeRef signature) {
  LLVMTypeRef type = LLVMGetReturnType(signature);
  return !LLVMIsFunctionVarArg(signature) && is_aggregate(type) && LLVMTypeIsSized(type) &&
         LLVMABISizeOfType(LLVMGetModuleDataLayout(ir), type) > LARGEST_RETURNED_VALUE;
}

static LLVMTypeRef with_place(LLVMModuleRef ir, LLVMTypeRef signature) {
  unsigned count = LLVMCountParamTypes(signature);
  LLVMTypeRef *types = chg_new_array(count + 1, sizeof(LLVMTypeRef));
  LLVMGetParamTypes(signature, types);
  types[count] = chg_ir_pointer(ir);
  LLVMTypeRef changed = LLVMFunctionType(chg_ir_void(ir), types, count + 1, false);
  free(types);
  return changed;
}

/* Those of a function or a call, and of its parameters. */
static void copy_attributes(LLVMValueRef to, LLVMValueRef from, unsigned parameters) {
  bool is_call = LLVMIsACallInst(from);
  for (unsigned i = 0; i <= parameters; i++) {
    unsigned index = i ? i : (unsigned)LLVMAttributeFunctionIndex;
    unsigned count =
        (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(from, index);
    LLVMAttributeRef *attributes = chg_new_array(count, sizeof(LLVMAttributeRef));
    (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(from, index, attributes);
    for (unsigned k = 0; k < count; k++)
      (is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index, attributes[k]);
    free(attributes);
  }
}

/* Puts a copy of what `load` reads before `place`. */
static void copy_before(LLVMModuleRef ir, LLVMValueRef place, LLVMValueRef to, unsigned alignment,
                        LLVMValueRef load) {
  unsigned long long size = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(ir), LLVMTypeOf(load));
  LLVMBuilderRef builder = chg_ir_before(place);
  LLVMBuildMemCpy(builder, to, alignment, LLVMGetOperand(load, 0), LLVMGetAlignment(load),
                  LLVMConstInt(chg_ir_integer(ir, 64), size, false));
  LLVMDisposeBuilder(builder);
}

/* ---- Functions ---- */

static void store_result(LLVMModuleRef ir, LLVMValueRef end, LLVMValueRef place) {
  LLVMValueRef value = LLVMGetOperand(end, 0);
  bool copies = LLVMIsALoadInst(value) && chg_ir_is_plain_access(value) &&
                LLVMGetInstructionParent(value) == LLVMGetInstructionParent(end);
  LLVMBuilderRef builder = chg_ir_before(end);
  if (copies)
    copy_before(ir, value, place,
                LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(ir), LLVMTypeOf(value)), value);
  else
    LLVMBuildStore(builder, value, place);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  LLVMInstructionEraseFromParent(end);
  if (copies && !LLVMGetFirstUse(value))
    LLVMInstructionEraseFromParent(value);
}

static void change_function(LLVMModuleRef ir, LLVMValueRef old) {
  unsigned count = LLVMCountParams(old);
  LLVMValueRef function = LLVMAddFunction(ir, "", with_place(ir, LLVMGlobalGetValueType(old)));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(old));
  LLVMSetSubprogram(function, LLVMGetSubprogram(old));
  copy_attributes(function, old, count);
  chg_ir_add_attribute(function, (int)count + 1, "noalias", 0);
  for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old));) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(function, block);
  }
  for (unsigned i = 0; i < count; i++)
    LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(function, i));
  EACH_INSTRUCTION(instruction, function) {
    if (LLVMIsAReturnInst(instruction))
      store_result(ir, instruction, LLVMGetParam(function, count));
  }
  chg_ir_take_place(function, old);
}

/* ---- Calls ---- */

static LLVMValueRef load_part(LLVMModuleRef ir, LLVMValueRef whole, LLVMValueRef extraction) {
  LLVMBuilderRef builder = chg_ir_before(extraction);
  unsigned count = LLVMGetNumIndices(extraction) + 1;
  LLVMValueRef *indices = chg_new_array(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++)
    indices[i] =
        LLVMConstInt(chg_ir_integer(ir, 32), i ? LLVMGetIndices(extraction)[i - 1] : 0, false);
  LLVMValueRef address = LLVMBuildInBoundsGEP2(builder, LLVMTypeOf(whole), LLVMGetOperand(whole, 0),
                                               indices, count, "");
  free(indices);
  LLVMValueRef part = LLVMBuildLoad2(builder, LLVMTypeOf(extraction), address, "");
  LLVMSetAlignment(part, 1); /* the struct may be packed; the optimiser finds out */
  LLVMDisposeBuilder(builder);
  chg_ir_replace(extraction, part);
  return part;
}

/* The memory stays as it is while the value is in use, so each user can read it for itself. */
static void read_in_place(LLVMModuleRef ir, LLVMValueRef load) {
  if (!is_aggregate(LLVMTypeOf(load)))
    return;
  for (LLVMUseRef use = LLVMGetFirstUse(load), next; use; use = next) {
    next = LLVMGetNextUse(use);
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAExtractValueInst(user)) {
      read_in_place(ir, load_part(ir, load, user));
    } else if (LLVMIsAStoreInst(user) && chg_ir_is_plain_access(user)) {
      copy_before(ir, user, LLVMGetOperand(user, 1), LLVMGetAlignment(user), load);
      LLVMInstructionEraseFromParent(user);
    }
  }
  if (!LLVMGetFirstUse(load))
    LLVMInstructionEraseFromParent(load);
}

static LLVMValueRef change_call(LLVMModuleRef ir, LLVMValueRef old) {
  unsigned count = LLVMGetNumArgOperands(old);
  LLVMValueRef *arguments = chg_new_array(count + 1, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++)
    arguments[i] = LLVMGetOperand(old, i);
  arguments[count] = chg_ir_add_local(chg_ir_function_of(old), LLVMTypeOf(old));
  LLVMBuilderRef builder = chg_ir_before(old);
  LLVMValueRef call = LLVMBuildCall2(builder, with_place(ir, LLVMGetCalledFunctionType(old)),
                                     LLVMGetCalledValue(old), arguments, count + 1, "");
  LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(old));
  copy_attributes(call, old, count);
  LLVMValueRef result = LLVMBuildLoad2(builder, LLVMTypeOf(old), arguments[count], "");
  LLVMDisposeBuilder(builder);
  free(arguments);
  chg_ir_replace(old, result);
  read_in_place(ir, result);
  return call;
}

static bool calls_own_code(LLVMValueRef call) {
  LLVMValueRef callee = chg_ir_callee(call);
  return callee ? chg_ir_is_local(callee) : !LLVMIsAInlineAsm(LLVMGetCalledValue(call));
}

void chg_return_large_values_in_memory(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    /* A change deletes later instructions, so EACH_INSTRUCTION will not do. */
    for (LLVMValueRef at = chg_ir_first_instruction(function); at; at = chg_ir_next_instruction(at))
      if (LLVMIsACallInst(at) && calls_own_code(at) &&
          returns_large_value(ir, LLVMGetCalledFunctionType(at)))
        at = change_call(ir, at);
    if (chg_ir_is_local(function) && returns_large_value(ir, LLVMGlobalGetValueType(function)))
      change_function(ir, function);
  }
}
