/* Takes a kernel's bound checks out of the CPU's loop over threads.
 *
 * A kernel starts with checks such as `if (i < n)`, which would make every vector access a masked
 * one. Where i is the thread's x plus something that all threads of a row agree on, comparing at
 * both ends of a stretch settles the check for all of it. So the start of the kernel is copied into
 * a function that does that, as the first thread, and stretches that pass run without checks. */
#include "compiler/device/turns.h"
#include "compiler/lower/split/flow.h"

#include <limits.h>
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
  bool is_trial; /* it leaves `thread` as it is */
  unsigned guard_count;
  bool reads_arrays;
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
  split->reads_arrays |= is_load && !chg_reads_fixed_memory(instruction);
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

static bool follow_block(split_t *split, LLVMBasicBlockRef block) {
  EACH_IN_BLOCK(instruction, block) {
    if (!LLVMIsATerminatorInst(instruction) && !follow(split, instruction))
      return false;
  }
  return true;
}

/* Whether a thread that goes there just returns, or halts. */
static bool is_way_out(LLVMBasicBlockRef block) {
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  while (chg_ir_is_intrinsic_call(first, "llvm.lifetime."))
    first = LLVMGetNextInstruction(first);
  return LLVMIsAReturnInst(first) || LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(block));
}

/* Fixes the way that a thread takes when its guards hold. */
static void settle(const split_t *split, LLVMValueRef branch, bool answer) {
  if (split->is_trial)
    return;
  LLVMValueRef condition = LLVMGetCondition(branch);
  LLVMBuilderRef builder = chg_ir_before(branch);
  LLVMSetCondition(branch, LLVMBuildSelect(builder, LLVMGetParam(split->thread, PARAM_GUARDS_HOLD),
                                           LLVMConstInt(LLVMTypeOf(condition), answer, false),
                                           condition, ""));
  LLVMDisposeBuilder(builder);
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
  LLVMValueRef condition = LLVMGetCondition(branch);
  if (!follow_block(split, block) || !uniform(split, condition))
    return NULL;

  LLVMValueRef passing = LLVMConstInt(LLVMTypeOf(condition), passes_if, false);
  require(split, LLVMBuildICmp(split->builder, LLVMIntEQ, uniform(split, condition), passing, ""));
  LLVMBasicBlockRef next =
      LLVMAppendBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(branch)), split->guards, "");
  LLVMBuildCondBr(split->builder, split->steady, next, fail);
  LLVMPositionBuilderAtEnd(split->builder, next);

  settle(split, branch, passes_if);
  split->guard_count++;
  return LLVMGetSuccessor(branch, passes_if ? 0 : 1);
}

static bool has_one_way_in(LLVMBasicBlockRef block) {
  LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
  return !use || !LLVMGetNextUse(use);
}

/* ---- Grid-stride loops ----
 * After its guards, a thread may be just `do body(i); while ((i += step) < bound)`, where i starts
 * as a linear value and nothing else passes from turn to turn. The guards then also require that
 * each start is below the bound, that the step is positive, and that the bound plus the step does
 * not overflow. So i only rises, and a thread takes the turns in which its start plus the gain is
 * below the bound. Told that its guards hold, it takes one turn. It repeats what comes before the
 * loop each time, which gives the same values if that reads no array. */

typedef struct {
  LLVMValueRef counter, latch, start, step, bound;
  unsigned way_in; /* which of the counter's operands is the start */
  bool is_signed;
} loop_t;

static bool find_loop(LLVMBasicBlockRef before, LLVMBasicBlockRef head, loop_t *loop) {
  LLVMValueRef counter = loop->counter = LLVMIsAPHINode(LLVMGetFirstInstruction(head));
  if (!counter || LLVMCountIncoming(counter) != 2 ||
      LLVMIsAPHINode(LLVMGetNextInstruction(counter)))
    return false;
  loop->way_in = LLVMGetIncomingBlock(counter, 1) == before;
  loop->start = LLVMGetIncomingValue(counter, loop->way_in);
  loop->latch = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(counter, !loop->way_in));
  LLVMValueRef next = LLVMIsABinaryOperator(LLVMGetIncomingValue(counter, !loop->way_in));
  if (!next || LLVMGetInstructionOpcode(next) != LLVMAdd || !LLVMIsABranchInst(loop->latch) ||
      !LLVMIsConditional(loop->latch) || !LLVMIsAICmpInst(LLVMGetCondition(loop->latch)))
    return false;
  LLVMValueRef test = LLVMGetCondition(loop->latch);
  bool counter_is_first = LLVMGetOperand(next, 0) == counter,
       next_is_first = LLVMGetOperand(test, 0) == next;
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
  loop->step = LLVMGetOperand(next, counter_is_first);
  loop->bound = LLVMGetOperand(test, next_is_first);
  loop->is_signed = predicate == (next_is_first ? LLVMIntSLT : LLVMIntSGT);
  return LLVMGetOperand(next, !counter_is_first) == counter &&
         LLVMGetOperand(test, !next_is_first) == next &&
         (loop->is_signed || predicate == (next_is_first ? LLVMIntULT : LLVMIntUGT)) &&
         chg_ir_is_usual_scalar(LLVMTypeOf(counter)) && LLVMGetSuccessor(loop->latch, 0) == head &&
         is_way_out(LLVMGetSuccessor(loop->latch, 1));
}

/* Gives UINT_MAX if a thread can end other than by a plain return. */
static unsigned count_ways_out(LLVMValueRef thread) {
  unsigned count = 0;
  EACH_INSTRUCTION(end, thread) {
    if (!LLVMIsATerminatorInst(end))
      continue;
    if (!LLVMGetNumSuccessors(end) &&
        !(LLVMIsAReturnInst(end) && is_way_out(LLVMGetInstructionParent(end))))
      return UINT_MAX;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
      count += is_way_out(LLVMGetSuccessor(end, i));
  }
  return count;
}

static LLVMValueRef in_turns(LLVMBuilderRef builder, LLVMValueRef function, size_t offset) {
  return chg_ir_offset(builder, LLVMGetParam(function, PARAM_SELF), offset);
}

static void measure_turns(split_t *split, const loop_t *loop) {
  LLVMBuilderRef builder = split->builder;
  LLVMValueRef step = uniform(split, loop->step), bound = uniform(split, loop->bound);
  LLVMIntPredicate less = loop->is_signed ? LLVMIntSLT : LLVMIntULT;
  require_no_wrap(split, loop->start, loop->is_signed);
  require(split, LLVMBuildICmp(builder, less, at_last(split, loop->start), bound, ""));
  require(split, LLVMBuildICmp(builder, less, LLVMConstNull(LLVMTypeOf(step)), step, ""));
  require(split, LLVMBuildICmp(builder, less, bound, LLVMBuildAdd(builder, bound, step, ""), ""));
  LLVMTypeRef word = chg_ir_integer(LLVMGetGlobalParent(split->thread), 64);
  LLVMValueRef room = LLVMBuildSub(builder, bound, linear(split, loop->start), "");
  LLVMBuildStore(builder, LLVMBuildZExtOrBitCast(builder, room, word, ""),
                 in_turns(builder, split->guards, offsetof(turns_t, room)));
  LLVMBuildStore(builder, LLVMBuildZExtOrBitCast(builder, step, word, ""),
                 in_turns(builder, split->guards, offsetof(turns_t, step)));
}

static void take_one_turn(const split_t *split, const loop_t *loop) {
  LLVMBuilderRef builder =
      chg_ir_before(LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(loop->counter, loop->way_in)));
  LLVMValueRef gain =
      LLVMBuildLoad2(builder, chg_ir_integer(LLVMGetGlobalParent(split->thread), 64),
                     in_turns(builder, split->thread, offsetof(turns_t, gain)), "");
  gain = LLVMBuildTruncOrBitCast(builder, gain, LLVMTypeOf(loop->start), "");
  LLVMSetOperand(loop->counter, loop->way_in, LLVMBuildAdd(builder, loop->start, gain, ""));
  LLVMDisposeBuilder(builder);
  settle(split, loop->latch, false);
  chg_mark_loop(loop->latch, "llvm.loop.disable_nonforced"); /* it seldom runs as a loop now */
}

/* `block` follows the guards, of which `before` is the last. */
static bool split_turns(split_t *split, LLVMBasicBlockRef before, LLVMBasicBlockRef block) {
  if (has_one_way_in(block)) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    if (LLVMGetNumSuccessors(end) != 1 || !follow_block(split, block))
      return false;
    before = block;
    block = LLVMGetSuccessor(end, 0);
  }
  loop_t loop;
  if (split->reads_arrays || !find_loop(before, block, &loop) || !linear(split, loop.start) ||
      !uniform(split, loop.step) || !uniform(split, loop.bound) ||
      count_ways_out(split->thread) != split->guard_count + 1)
    return false;
  measure_turns(split, &loop);
  if (!split->is_trial)
    take_one_turn(split, &loop);
  return true;
}

/* ---- The function ---- */

/* Gives whether the thread has such a loop, if asked for `turns`. Without `made` it is a trial. */
static bool make_guards(LLVMValueRef thread, bool search, bool turns, LLVMValueRef *made) {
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
  split_t split = {.thread = thread,
                   .guards = guards,
                   .builder = chg_ir_begin(guards),
                   .steady = yes,
                   .is_trial = !made};
  for (unsigned i = 0; i < PARAM_GUARDS_HOLD; i++)
    chg_map_put(i == PARAM_X ? &split.linear : &split.uniform, LLVMGetParam(thread, i),
                LLVMGetParam(guards, i));
  LLVMBasicBlockRef fail = LLVMAppendBasicBlockInContext(LLVMGetModuleContext(ir), guards, "");
  LLVMBasicBlockRef before = NULL, block = LLVMGetEntryBasicBlock(thread), next;
  while (search && has_one_way_in(block) && (next = split_guard(&split, block, fail))) {
    before = block;
    block = next;
  }
  bool fits = !turns || split_turns(&split, before, block);
  LLVMBuildRet(split.builder, turns ? split.steady : yes);
  LLVMPositionBuilderAtEnd(split.builder, fail);
  LLVMBuildRet(split.builder, LLVMConstNull(boolean));
  LLVMDisposeBuilder(split.builder);
  chg_map_clear(&split.uniform);
  chg_map_clear(&split.linear);
  if (made)
    *made = guards;
  else
    LLVMDeleteFunction(guards);
  return fits;
}

bool chg_can_split_turns(LLVMValueRef thread) {
  return make_guards(thread, true, true, NULL);
}

LLVMValueRef chg_split_guards(LLVMValueRef thread, bool search) {
  bool turns = chg_cpu_is_marked(thread, TURNS_ATTRIBUTE);
  LLVMValueRef guards;
  if (!make_guards(thread, search || turns, turns, &guards))
    chg_die("the loop of %s has changed since it was chosen", chg_ir_name(thread));
  return guards;
}
