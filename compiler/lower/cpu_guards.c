/* Takes a kernel's bound checks out of the CPU's loop over threads.
 *
 * A kernel starts with checks such as `if (i < n)`, which would make every vector access a masked
 * one. Where i is the thread's x plus something that all threads of a row agree on, comparing at
 * both ends of a stretch settles the check for all of it. So the start of the kernel is copied into
 * a function that does that, as the first thread, and stretches that pass run without checks. */
#include "compiler/lower/cpu.h"

#include <llvm-c/DebugInfo.h>

enum { THREAD_INDEX_BITS = 32 };

/* A guards_t has this in the place of PARAM_GUARDS_HOLD. */
enum { PARAM_OTHERS = PARAM_GUARDS_HOLD };

typedef struct {
  LLVMValueRef thread, guards;
  LLVMBuilderRef builder; /* in `guards` */
  /* From values in `thread` to what they are in the first thread. */
  value_map_t uniform; /* the same for every x, if `steady` */
  value_map_t linear;  /* that plus the distance from it, modulo their width, if `steady` */
  LLVMValueRef steady;
} split_t;

static LLVMValueRef uniform(const split_t *split, LLVMValueRef value) {
  return LLVMIsAConstant(value) ? value : chg_map_get(&split->uniform, value);
}

static LLVMValueRef linear(const split_t *split, LLVMValueRef value) {
  return chg_map_get(&split->linear, value);
}

static LLVMValueRef at_first(const split_t *split, LLVMValueRef value) {
  return linear(split, value) ? linear(split, value) : uniform(split, value);
}

static LLVMValueRef others(const split_t *split, LLVMValueRef like) {
  return LLVMBuildZExtOrBitCast(split->builder, LLVMGetParam(split->guards, PARAM_OTHERS),
                                LLVMTypeOf(like), "");
}

static LLVMValueRef at_last(const split_t *split, LLVMValueRef value) {
  LLVMValueRef first = linear(split, value);
  return first ? LLVMBuildAdd(split->builder, first, others(split, first), "")
               : uniform(split, value);
}

static void require(split_t *split, LLVMValueRef condition) {
  condition = LLVMBuildFreeze(split->builder, condition, "");
  split->steady = LLVMBuildAnd(split->builder, split->steady, condition, "");
}

static void require_no_wrap(split_t *split, LLVMValueRef value, bool is_signed) {
  require(split, LLVMBuildICmp(split->builder, is_signed ? LLVMIntSLE : LLVMIntULE,
                               linear(split, value), at_last(split, value), ""));
}

static void copy_into(split_t *split, value_map_t *map, LLVMValueRef instruction) {
  LLVMValueRef copy = LLVMInstructionClone(instruction);
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++)
    LLVMSetOperand(copy, i, at_first(split, LLVMGetOperand(copy, i)));
  LLVMInstructionSetDebugLoc(copy, NULL);
  LLVMInsertIntoBuilder(split->builder, copy);
  chg_map_put(map, instruction, copy);
}

static void require_same_answer(split_t *split, LLVMValueRef comparison, LLVMValueRef moving,
                                LLVMValueRef fixed) {
  LLVMBuilderRef builder = split->builder;
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
  copy_into(split, &split->uniform, comparison);
  if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
    LLVMValueRef equal_at = LLVMBuildSub(builder, uniform(split, fixed), linear(split, moving), "");
    require(split, LLVMBuildICmp(builder, LLVMIntUGT, equal_at, others(split, moving), ""));
    return;
  }
  require_no_wrap(split, moving, predicate >= LLVMIntSGT);
  LLVMValueRef last =
      LLVMBuildICmp(builder, predicate, at_last(split, LLVMGetOperand(comparison, 0)),
                    at_last(split, LLVMGetOperand(comparison, 1)), "");
  require(split, LLVMBuildICmp(builder, LLVMIntEQ, uniform(split, comparison), last, ""));
}

/* For an instruction with a linear operand. */
static void follow_linear(split_t *split, LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  LLVMValueRef left = LLVMGetOperand(instruction, 0);
  if (opcode == LLVMZExt || opcode == LLVMSExt) {
    require_no_wrap(split, left, opcode == LLVMSExt);
    copy_into(split, &split->linear, instruction);
  } else if (opcode == LLVMTrunc) {
    if (LLVMGetIntTypeWidth(LLVMTypeOf(instruction)) >= THREAD_INDEX_BITS)
      copy_into(split, &split->linear, instruction);
  } else if (LLVMGetNumOperands(instruction) == 2) {
    LLVMValueRef right = LLVMGetOperand(instruction, 1);
    LLVMValueRef moving = linear(split, left) ? left : right, fixed = moving == left ? right : left;
    if (!uniform(split, fixed))
      return;
    if (opcode == LLVMICmp)
      require_same_answer(split, instruction, moving, fixed);
    else if (opcode == LLVMAdd || (opcode == LLVMSub && moving == left))
      copy_into(split, &split->linear, instruction);
  }
}

/* False if the instruction may have an effect, so that what follows cannot be tried out. */
static bool follow(split_t *split, LLVMValueRef instruction) {
  if (LLVMIsAAllocaInst(instruction) || chg_ir_is_intrinsic_call(instruction, "llvm.lifetime.") ||
      chg_ir_is_intrinsic_call(instruction, "llvm.experimental.noalias.") ||
      chg_ir_calls(instruction, "llvm.assume"))
    return true;
  bool is_load = LLVMIsALoadInst(instruction) && chg_ir_is_plain_access(instruction);
  if (!is_load && !LLVMIsABinaryOperator(instruction) && !LLVMIsACastInst(instruction) &&
      !LLVMIsACmpInst(instruction) && !LLVMIsASelectInst(instruction) &&
      !LLVMIsAGetElementPtrInst(instruction) && !LLVMIsAFreezeInst(instruction) &&
      !(chg_ir_is_intrinsic_call(instruction, "llvm.") &&
        chg_ir_attribute(chg_ir_callee(instruction), LLVMAttributeFunctionIndex, "speculatable")))
    return false;
  bool all_uniform = true, any_linear = false;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
    all_uniform &= uniform(split, LLVMGetOperand(instruction, i)) != NULL;
    any_linear |= linear(split, LLVMGetOperand(instruction, i)) != NULL;
  }
  if (all_uniform)
    copy_into(split, &split->uniform, instruction);
  else if (any_linear)
    follow_linear(split, instruction);
  return true;
}

/* Whether a thread that goes there just returns, or halts. */
static bool is_way_out(LLVMBasicBlockRef block) {
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  while (chg_ir_is_intrinsic_call(first, "llvm.lifetime."))
    first = LLVMGetNextInstruction(first);
  return LLVMIsAReturnInst(first) || LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(block));
}

/* Gives the block that the guard leads to, or NULL if `block` is no guard. */
static LLVMBasicBlockRef split_guard(split_t *split, LLVMBasicBlockRef block,
                                     LLVMBasicBlockRef fail) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
  if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch))
    return NULL;
  bool passes_if = is_way_out(LLVMGetSuccessor(branch, 1));
  if (!passes_if && !is_way_out(LLVMGetSuccessor(branch, 0)))
    return NULL;
  for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction != branch;
       instruction = LLVMGetNextInstruction(instruction))
    if (!follow(split, instruction))
      return NULL;
  LLVMValueRef condition = LLVMGetCondition(branch);
  if (!uniform(split, condition))
    return NULL;

  LLVMValueRef passing = LLVMConstInt(LLVMTypeOf(condition), passes_if, false);
  require(split, LLVMBuildICmp(split->builder, LLVMIntEQ, uniform(split, condition), passing, ""));
  LLVMBasicBlockRef next =
      LLVMAppendBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(branch)), split->guards, "");
  LLVMBuildCondBr(split->builder, split->steady, next, fail);
  LLVMPositionBuilderAtEnd(split->builder, next);

  LLVMBuilderRef builder = chg_ir_before(branch);
  LLVMSetCondition(branch, LLVMBuildSelect(builder, LLVMGetParam(split->thread, PARAM_GUARDS_HOLD),
                                           passing, condition, ""));
  LLVMDisposeBuilder(builder);
  return LLVMGetSuccessor(branch, passes_if ? 0 : 1);
}

static bool has_one_way_in(LLVMBasicBlockRef block) {
  LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
  return !use || !LLVMGetNextUse(use);
}

LLVMValueRef chg_split_guards(LLVMValueRef thread, bool search) {
  LLVMModuleRef ir = LLVMGetGlobalParent(thread);
  LLVMTypeRef boolean = chg_ir_integer(ir, 1);
  LLVMTypeRef types[PARAM_GUARDS_HOLD + 1];
  LLVMGetParamTypes(LLVMGlobalGetValueType(thread), types);
  types[PARAM_OTHERS] = types[PARAM_X];
  LLVMValueRef guards =
      LLVMAddFunction(ir, "chg.guards", LLVMFunctionType(boolean, types, COUNT_OF(types), false));
  LLVMSetLinkage(guards, LLVMInternalLinkage);
  chg_ir_add_attribute(guards, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  chg_ir_add_attribute(guards, LLVMAttributeReturnIndex, "zeroext", 0);

  LLVMValueRef yes = LLVMConstAllOnes(boolean);
  split_t split = {
      .thread = thread, .guards = guards, .builder = chg_ir_begin(guards), .steady = yes};
  for (unsigned i = 0; i < PARAM_GUARDS_HOLD; i++)
    chg_map_put(i == PARAM_X ? &split.linear : &split.uniform, LLVMGetParam(thread, i),
                LLVMGetParam(guards, i));
  LLVMBasicBlockRef fail = LLVMAppendBasicBlockInContext(LLVMGetModuleContext(ir), guards, "");
  LLVMBasicBlockRef block = search ? LLVMGetEntryBasicBlock(thread) : NULL;
  while (block && has_one_way_in(block))
    block = split_guard(&split, block, fail);
  LLVMBuildRet(split.builder, yes);
  LLVMPositionBuilderAtEnd(split.builder, fail);
  LLVMBuildRet(split.builder, LLVMConstNull(boolean));
  LLVMDisposeBuilder(split.builder);
  chg_map_clear(&split.uniform);
  chg_map_clear(&split.linear);
  return guards;
}
