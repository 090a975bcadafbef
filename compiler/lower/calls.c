/* Passes values to and from helpers through memory, where a target's calling convention would lose
 * some of their bytes, refuse them, or take long over them.
 *
 * Such an argument becomes a pointer to a copy, and such a result is stored through a further, last
 * parameter. A call is changed because of its type alone, so pointers to functions go on working.
 */
#include "compiler/lower/module.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

typedef struct {
  LLVMModuleRef ir;
  bool (*takes_memory)(LLVMModuleRef ir, LLVMTypeRef type, bool is_result);
} convention_t;

static bool result_in_memory(const convention_t *convention, LLVMTypeRef signature) {
  LLVMTypeRef type = LLVMGetReturnType(signature);
  return LLVMTypeIsSized(type) && convention->takes_memory(convention->ir, type, true);
}

static bool argument_in_memory(const convention_t *convention, LLVMTypeRef type) {
  return LLVMTypeIsSized(type) && convention->takes_memory(convention->ir, type, false);
}

static LLVMTypeRef changed_signature(const convention_t *convention, LLVMTypeRef signature) {
  if (LLVMIsFunctionVarArg(signature))
    return signature;
  unsigned count = LLVMCountParamTypes(signature);
  LLVMTypeRef *types = chg_new_array(count + 1, sizeof(LLVMTypeRef));
  LLVMTypeRef result = LLVMGetReturnType(signature), pointer = chg_ir_local_pointer(convention->ir);
  LLVMGetParamTypes(signature, types);
  for (unsigned i = 0; i < count; i++)
    types[i] = argument_in_memory(convention, types[i]) ? pointer : types[i];
  if (result_in_memory(convention, signature)) {
    types[count++] = pointer;
    result = chg_ir_void(convention->ir);
  }
  LLVMTypeRef changed = LLVMFunctionType(result, types, count, false);
  free(types);
  return changed;
}

/* From one function or call to another. What was known of its memory and its result is stale. */
static void copy_attributes(LLVMValueRef to, LLVMValueRef from, unsigned index) {
  bool is_call = LLVMIsACallInst(from);
  unsigned count =
      (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(from, index);
  LLVMAttributeRef *attributes = chg_new_array(count, sizeof(LLVMAttributeRef));
  (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(from, index, attributes);
  for (unsigned k = 0; k < count; k++)
    (is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index, attributes[k]);
  free(attributes);
  static const char *const stale[] = {"memory", "speculatable", "returned"};
  for (size_t k = 0; k < COUNT_OF(stale); k++)
    (is_call ? LLVMRemoveCallSiteEnumAttribute
             : LLVMRemoveEnumAttributeAtIndex)(to, index, chg_ir_attribute_kind(stale[k]));
}

/* Puts a copy of all that `load` spans before `place`, padding too. */
static void copy_before(LLVMModuleRef ir, LLVMValueRef place, LLVMValueRef to, unsigned alignment,
                        LLVMValueRef load) {
  LLVMBuilderRef builder = chg_ir_before(place);
  LLVMBuildMemCpy(builder, to, alignment, LLVMGetOperand(load, 0), LLVMGetAlignment(load),
                  LLVMConstInt(chg_ir_integer(ir, 64), chg_ir_size(ir, LLVMTypeOf(load)), false));
  LLVMDisposeBuilder(builder);
}

/* ---- Functions ---- */

static void store_result(LLVMModuleRef ir, LLVMValueRef end, LLVMValueRef place) {
  LLVMValueRef value = LLVMGetOperand(end, 0);
  bool copies = LLVMIsALoadInst(value) && chg_ir_is_plain_access(value) &&
                chg_ir_is_aggregate(LLVMTypeOf(value)) &&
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

static void change_function(const convention_t *convention, LLVMValueRef old, LLVMTypeRef type) {
  LLVMValueRef function = LLVMAddFunction(convention->ir, "", type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(old));
  LLVMSetSubprogram(function, LLVMGetSubprogram(old));
  copy_attributes(function, old, (unsigned)LLVMAttributeFunctionIndex);
  for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old));) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(function, block);
  }
  LLVMBuilderRef builder = chg_ir_before(chg_ir_first_instruction(function));
  unsigned count = LLVMCountParams(old);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef before = LLVMGetParam(old, i), now = LLVMGetParam(function, i);
    if (LLVMTypeOf(now) == LLVMTypeOf(before))
      copy_attributes(function, old, i + 1);
    else
      now = LLVMBuildLoad2(builder, LLVMTypeOf(before), now, "");
    LLVMReplaceAllUsesWith(before, now);
  }
  LLVMDisposeBuilder(builder);
  if (LLVMCountParams(function) == count) {
    copy_attributes(function, old, LLVMAttributeReturnIndex);
  } else {
    chg_ir_add_attribute(function, (int)count + 1, "noalias", 0);
    EACH_INSTRUCTION(instruction, function) {
      if (LLVMIsAReturnInst(instruction))
        store_result(convention->ir, instruction, LLVMGetParam(function, count));
    }
  }
  chg_ir_take_place(function, old);
}

/* ---- Calls ---- */

/* clang stores a result one member at a time. A union's member may end in bytes that are not its
 * own, as a vector of three does, and they are the union's all the same. */
static bool fills_member(LLVMValueRef store, LLVMTypeRef whole) {
  LLVMValueRef address = LLVMGetOperand(store, 1);
  return LLVMIsAGetElementPtrInst(address) && LLVMGetGEPSourceElementType(address) == whole;
}

static LLVMValueRef load_part(LLVMModuleRef ir, LLVMValueRef whole, LLVMValueRef extraction) {
  LLVMTypeRef type = LLVMTypeOf(whole);
  uint64_t offset = 0;
  for (unsigned i = 0; i < LLVMGetNumIndices(extraction); i++) {
    offset += chg_ir_member_offset(ir, type, LLVMGetIndices(extraction)[i]);
    type = chg_ir_member_type(type, LLVMGetIndices(extraction)[i]);
  }
  LLVMBuilderRef builder = chg_ir_before(extraction);
  LLVMValueRef part =
      LLVMBuildLoad2(builder, type, chg_ir_offset(builder, LLVMGetOperand(whole, 0), offset), "");
  offset |= LLVMGetAlignment(whole);
  LLVMSetAlignment(part, (unsigned)(offset & -offset));
  LLVMDisposeBuilder(builder);
  chg_ir_replace(extraction, part);
  return part;
}

/* The memory stays as it is while the value is in use, so each user can read it for itself. */
static void read_in_place(LLVMModuleRef ir, LLVMValueRef load, LLVMTypeRef whole) {
  for (LLVMUseRef use = LLVMGetFirstUse(load), next; use; use = next) {
    next = LLVMGetNextUse(use);
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAExtractValueInst(user)) {
      read_in_place(ir, load_part(ir, load, user), LLVMTypeOf(load));
    } else if (LLVMIsAStoreInst(user) && chg_ir_is_plain_access(user) &&
               use == LLVMGetOperandUse(user, 0) &&
               (chg_ir_is_aggregate(LLVMTypeOf(load)) || fills_member(user, whole))) {
      copy_before(ir, user, LLVMGetOperand(user, 1), LLVMGetAlignment(user), load);
      LLVMInstructionEraseFromParent(user);
    }
  }
  if (!LLVMGetFirstUse(load))
    LLVMInstructionEraseFromParent(load);
}

static LLVMValueRef change_call(const convention_t *convention, LLVMValueRef old,
                                LLVMTypeRef type) {
  unsigned count = LLVMGetNumArgOperands(old);
  LLVMValueRef *arguments = chg_new_array(count + 1, sizeof(LLVMValueRef));
  LLVMValueRef caller = chg_ir_function_of(old);
  LLVMBuilderRef builder = chg_ir_before(old);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef value = arguments[i] = LLVMGetOperand(old, i);
    if (argument_in_memory(convention, LLVMTypeOf(value))) {
      arguments[i] = chg_ir_add_local(caller, LLVMTypeOf(value));
      LLVMBuildStore(builder, value, arguments[i]);
    }
  }
  bool stores_result = LLVMCountParamTypes(type) > count;
  if (stores_result)
    arguments[count] = chg_ir_add_local(caller, LLVMTypeOf(old));
  LLVMValueRef call =
      LLVMBuildCall2(builder, type, LLVMGetCalledValue(old), arguments, count + stores_result, "");
  LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(old));
  copy_attributes(call, old, (unsigned)LLVMAttributeFunctionIndex);
  for (unsigned i = 0; i < count; i++)
    if (arguments[i] == LLVMGetOperand(old, i))
      copy_attributes(call, old, i + 1);
  if (stores_result) {
    LLVMValueRef result = LLVMBuildLoad2(builder, LLVMTypeOf(old), arguments[count], "");
    chg_ir_replace(old, result);
    read_in_place(convention->ir, result, NULL);
  } else {
    copy_attributes(call, old, LLVMAttributeReturnIndex);
    chg_ir_replace(old, call);
  }
  LLVMDisposeBuilder(builder);
  free(arguments);
  return call;
}

static bool calls_own_code(LLVMValueRef instruction) {
  LLVMValueRef callee = chg_ir_callee(instruction);
  return callee ? chg_ir_is_local(callee) : chg_ir_is_indirect_call(instruction);
}

static void follow(const convention_t *convention) {
  EACH_FUNCTION(function, convention->ir) {
    /* A change deletes later instructions, so EACH_INSTRUCTION will not do. */
    for (LLVMValueRef at = chg_ir_first_instruction(function); at;
         at = chg_ir_next_instruction(at)) {
      if (!calls_own_code(at))
        continue;
      LLVMTypeRef type = changed_signature(convention, LLVMGetCalledFunctionType(at));
      if (type != LLVMGetCalledFunctionType(at))
        at = change_call(convention, at, type);
    }
    LLVMTypeRef type = changed_signature(convention, LLVMGlobalGetValueType(function));
    if (chg_ir_is_local(function) && type != LLVMGlobalGetValueType(function))
      change_function(convention, function, type);
  }
}

/* ---- Before optimisation ----
 * For the neutral target, clang returns any struct or union as a value. A value has no padding,
 * though another member of a union may lie there. And LLVM handles each element of one alone, in a
 * time that grows with the square of their number. */

static uint64_t bits_of_values(LLVMModuleRef ir, LLVMTypeRef type) {
  if (!chg_ir_is_aggregate(type))
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir), type);
  uint64_t bits = 0;
  for (unsigned i = 0; i < chg_ir_member_count(type); i++)
    bits += bits_of_values(ir, chg_ir_member_type(type, i));
  return bits;
}

static bool is_large_or_padded(LLVMModuleRef ir, LLVMTypeRef type, bool is_result) {
  enum { LARGEST_RETURNED_VALUE = 256 };
  uint64_t size = chg_ir_size(ir, type);
  return is_result && chg_ir_is_aggregate(type) &&
         (size > LARGEST_RETURNED_VALUE || bits_of_values(ir, type) != 8 * size);
}

void chg_return_whole_values_in_memory(LLVMModuleRef ir) {
  follow(&(convention_t){ir, is_large_or_padded});
}

/* ---- After it, since the optimiser makes parameters of its own: for GPUs ---- */

static bool is_unusual(LLVMModuleRef ir, LLVMTypeRef type, bool is_result) {
  if (!is_result || LLVMGetTypeKind(type) != LLVMStructTypeKind || LLVMIsPackedStruct(type))
    return !chg_ir_is_usual_scalar(type) && type != chg_ir_integer(ir, 1);
  bool has_only_words = chg_ir_member_count(type) > 0;
  for (unsigned i = 0; i < chg_ir_member_count(type); i++)
    has_only_words &= chg_ir_is_usual_scalar(chg_ir_member_type(type, i)) &&
                      chg_ir_size(ir, chg_ir_member_type(type, i)) >= sizeof(uint32_t);
  return !has_only_words;
}

void chg_pass_unusual_values_in_memory(LLVMModuleRef ir) {
  follow(&(convention_t){ir, is_unusual});
}

/* ---- And for AVX-512, where LLVM cannot move a mask of one bit to an argument's register ---- */

static bool has_lone_bit(LLVMModuleRef ir, LLVMTypeRef type, bool is_result) {
  bool has = type == LLVMVectorType(chg_ir_integer(ir, 1), 1);
  for (unsigned i = 0; !has && chg_ir_is_aggregate(type) && i < chg_ir_member_count(type); i++)
    has = has_lone_bit(ir, chg_ir_member_type(type, i), is_result);
  return has;
}

void chg_pass_lone_bits_in_memory(LLVMModuleRef ir) {
  follow(&(convention_t){ir, has_lone_bit});
}

/* ---- Structs by value, which GPUs would copy one member at a time ---- */

/* These said what becomes of the copy, and the original is now read. */
static void forget_copy(LLVMValueRef holder, unsigned index) {
  static const char *const stale[] = {"byval",    "noalias",     "readnone",      "writeonly",
                                      "writable", "initializes", "dead_on_return"};
  for (size_t i = 0; i < COUNT_OF(stale); i++)
    if (chg_ir_attribute_kind(stale[i]))
      (LLVMIsACallInst(holder) ? LLVMRemoveCallSiteEnumAttribute : LLVMRemoveEnumAttributeAtIndex)(
          holder, index, chg_ir_attribute_kind(stale[i]));
}

static void copy_parameter(LLVMModuleRef ir, LLVMValueRef function, unsigned index) {
  parameter_t parameter = chg_parameter(function, index);
  LLVMValueRef given = LLVMGetParam(function, index);
  LLVMValueRef copy = chg_ir_add_local(function, parameter.type);
  LLVMSetAlignment(copy, parameter.alignment);
  LLVMBuilderRef builder = chg_ir_before(LLVMGetNextInstruction(copy));
  LLVMReplaceAllUsesWith(given, LLVMBuildPointerCast(builder, copy, LLVMTypeOf(given), ""));
  LLVMBuildMemCpy(builder, copy, parameter.alignment, given, 1,
                  LLVMConstInt(chg_ir_integer(ir, 64), chg_ir_size(ir, parameter.type), false));
  LLVMDisposeBuilder(builder);
  forget_copy(function, index + 1);
}

void chg_copy_in_callees(LLVMModuleRef ir, bool in_entries_too) {
  unsigned by_value = chg_ir_attribute_kind("byval");
  EACH_FUNCTION(function, ir) {
    bool copies = !LLVMIsDeclaration(function) && (in_entries_too || chg_ir_is_local(function));
    for (unsigned i = 0; copies && i < LLVMCountParams(function); i++)
      if (chg_ir_attribute(function, (int)i + 1, "byval"))
        copy_parameter(ir, function, i);
    EACH_INSTRUCTION(call, function) {
      for (unsigned i = 1; LLVMIsACallInst(call) && i <= LLVMGetNumArgOperands(call); i++) {
        if (!LLVMGetCallSiteEnumAttribute(call, i, by_value))
          continue;
        forget_copy(call, i);
        LLVMSetTailCall(call, false); /* it would now promise to read none of the caller's locals */
      }
    }
  }
}
