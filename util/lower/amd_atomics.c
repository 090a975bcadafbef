/* PCIe carries three atomics: add, exchange and compare-and-swap. An AMD GPU's others may silently
 * do nothing to host memory, which is where unified memory often is, so they are made of those.
 * Every atomic has the scope of the whole system, at which LLVM sees to those on reals itself. */
#include "util/lower/amd.h"

static bool is_step(LLVMAtomicRMWBinOp kind) {
  return kind == LLVMAtomicRMWBinOpUIncWrap || kind == LLVMAtomicRMWBinOpUDecWrap;
}

static bool needs_loop(LLVMAtomicRMWBinOp kind) {
  return (kind >= LLVMAtomicRMWBinOpAnd && kind <= LLVMAtomicRMWBinOpUMin) || is_step(kind);
}

static LLVMValueRef old_if(LLVMBuilderRef builder, LLVMIntPredicate stays, LLVMValueRef old,
                           LLVMValueRef operand) {
  return LLVMBuildSelect(builder, LLVMBuildICmp(builder, stays, old, operand, ""), old, operand,
                         "");
}

static LLVMValueRef updated(LLVMBuilderRef builder, LLVMAtomicRMWBinOp kind, LLVMValueRef old,
                            LLVMValueRef operand) {
  LLVMValueRef one = LLVMConstInt(LLVMTypeOf(old), 1, false);
  switch (kind) {
  case LLVMAtomicRMWBinOpAnd:
    return LLVMBuildAnd(builder, old, operand, "");
  case LLVMAtomicRMWBinOpNand:
    return LLVMBuildNot(builder, LLVMBuildAnd(builder, old, operand, ""), "");
  case LLVMAtomicRMWBinOpOr:
    return LLVMBuildOr(builder, old, operand, "");
  case LLVMAtomicRMWBinOpXor:
    return LLVMBuildXor(builder, old, operand, "");
  case LLVMAtomicRMWBinOpMax:
    return old_if(builder, LLVMIntSGT, old, operand);
  case LLVMAtomicRMWBinOpMin:
    return old_if(builder, LLVMIntSLT, old, operand);
  case LLVMAtomicRMWBinOpUMax:
    return old_if(builder, LLVMIntUGT, old, operand);
  case LLVMAtomicRMWBinOpUMin:
    return old_if(builder, LLVMIntULT, old, operand);
  case LLVMAtomicRMWBinOpUIncWrap: {
    LLVMValueRef below = LLVMBuildICmp(builder, LLVMIntULT, old, operand, "");
    return LLVMBuildSelect(builder, below, LLVMBuildAdd(builder, old, one, ""),
                           LLVMConstNull(LLVMTypeOf(old)), "");
  }
  default: /* from 0, or from past the operand, a decrement gives the operand */
    return old_if(builder, LLVMIntULT, LLVMBuildSub(builder, old, one, ""), operand);
  }
}

/* A function that does the update's work, since the C API cannot split a block for a loop. */
static LLVMValueRef add_loop(LLVMModuleRef ir, LLVMValueRef update) {
  LLVMContextRef context = LLVMGetModuleContext(ir);
  LLVMTypeRef type = LLVMTypeOf(update), types[] = {LLVMTypeOf(LLVMGetOperand(update, 0)), type};
  LLVMValueRef function = LLVMAddFunction(ir, "", LLVMFunctionType(type, types, 2, false));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  LLVMValueRef place = LLVMGetParam(function, 0);
  LLVMBuilderRef builder = chg_ir_begin(function);
  LLVMBasicBlockRef start = LLVMGetInsertBlock(builder);
  LLVMBasicBlockRef compute = LLVMAppendBasicBlockInContext(context, function, "");
  LLVMBasicBlockRef swap = LLVMAppendBasicBlockInContext(context, function, "");
  LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(context, function, "");
  LLVMValueRef first = LLVMBuildLoad2(builder, type, place, "");
  LLVMSetAlignment(first, LLVMGetAlignment(update));
  LLVMSetOrdering(first, LLVMAtomicOrderingMonotonic);
  LLVMBuildBr(builder, compute);

  /* A relaxed update that changes nothing is only a read, as most are in a search for a minimum. */
  LLVMPositionBuilderAtEnd(builder, compute);
  LLVMValueRef old = LLVMBuildPhi(builder, type, "");
  LLVMAtomicRMWBinOp kind = LLVMGetAtomicRMWBinOp(update);
  LLVMValueRef next = updated(builder, kind, old, LLVMGetParam(function, 1));
  if (LLVMGetOrdering(update) == LLVMAtomicOrderingMonotonic && !is_step(kind))
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, next, old, ""), end, swap);
  else
    LLVMBuildBr(builder, swap);

  LLVMPositionBuilderAtEnd(builder, swap);
  LLVMValueRef outcome = LLVMBuildAtomicCmpXchg(builder, place, old, next, LLVMGetOrdering(update),
                                                LLVMAtomicOrderingMonotonic, false);
  LLVMValueRef seen = LLVMBuildExtractValue(builder, outcome, 0, "");
  LLVMBuildCondBr(builder, LLVMBuildExtractValue(builder, outcome, 1, ""), end, compute);
  LLVMAddIncoming(old, (LLVMValueRef[]){first, seen}, (LLVMBasicBlockRef[]){start, swap}, 2);

  LLVMPositionBuilderAtEnd(builder, end);
  LLVMBuildRet(builder, old);
  LLVMDisposeBuilder(builder);
  return function;
}

static void limit_update(LLVMModuleRef ir, LLVMValueRef update) {
  LLVMValueRef operands[] = {LLVMGetOperand(update, 0), LLVMGetOperand(update, 1)};
  LLVMAtomicRMWBinOp kind = LLVMGetAtomicRMWBinOp(update);
  if (LLVMGetPointerAddressSpace(LLVMTypeOf(operands[0])) == AMD_SHARED_SPACE)
    return;
  LLVMBuilderRef builder = chg_ir_before(update);
  if (kind == LLVMAtomicRMWBinOpSub) {
    LLVMSetOperand(update, 1, LLVMBuildNeg(builder, operands[1], ""));
    LLVMSetAtomicRMWBinOp(update, LLVMAtomicRMWBinOpAdd);
  } else if (needs_loop(kind)) {
    LLVMValueRef loop = add_loop(ir, update);
    chg_ir_replace(update,
                   LLVMBuildCall2(builder, LLVMGlobalGetValueType(loop), loop, operands, 2, ""));
  }
  LLVMDisposeBuilder(builder);
}

void chg_amd_limit_atomics(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      if (LLVMIsAAtomicRMWInst(instruction))
        limit_update(ir, instruction);
    }
  }
  chg_ir_run_passes(ir, NULL, "always-inline");
}
