/* The last optimisation at run time, for a module whose kernels are all short and straight.
 *
 * Each has been optimised as a thread, so all that is left is to vectorise its loop over threads.
 * These passes do that as well as the whole of O3, in less than half the time. */
#include "compiler/lower/split/split.h"

#define COMBINE "instcombine<no-verify-fixpoint>"

enum { LONGEST_THREAD = 60, DEEPEST_INDEX = 6 };

static bool only_returns(LLVMBasicBlockRef block) {
  return LLVMIsAReturnInst(LLVMGetFirstInstruction(block));
}

/* Whether it has no loop, and no choice but to go on or to return. */
static bool is_straight(LLVMValueRef thread) {
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(thread); block;
       block = LLVMGetNextBasicBlock(block)) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(end, i);
      if (!only_returns(next) && next != LLVMGetNextBasicBlock(block))
        return false;
    }
  }
  return true;
}

/* O3 does better with indices that come from arrays, as in a[b[i]]. */
static bool has_loaded_index(LLVMValueRef thread) {
  value_map_t loaded = {0};
  bool has = false;
  EACH_INSTRUCTION(instruction, thread) {
    uint64_t offset;
    bool is_address = LLVMIsAGetElementPtrInst(instruction);
    bool is_loaded = LLVMIsALoadInst(instruction) && chg_fixed_place(instruction, &offset) < 0;
    for (int i = is_address; i < LLVMGetNumOperands(instruction); i++)
      is_loaded |= chg_map_get(&loaded, LLVMGetOperand(instruction, (unsigned)i)) != NULL;
    if (is_loaded)
      chg_map_put(&loaded, instruction, instruction);
    has |= is_address && is_loaded;
  }
  chg_map_clear(&loaded);
  return has;
}

/* Where a thread ignores its x, O3 can do without the loop. */
static bool is_short_thread(LLVMValueRef function) {
  return !chg_ir_is_local(function) && LLVMGetFirstUse(LLVMGetParam(function, PARAM_X)) &&
         chg_length_of(function) <= LONGEST_THREAD && is_straight(function) &&
         !has_loaded_index(function) && chg_cpu_is_independent(function);
}

/* The passes have been timed only on x86, and only matter at run time. */
bool chg_cpu_is_short(const cpu_unit_t *unit) {
  if (!unit->module->options->at_run_time || !unit->vectors.has_masked_access)
    return false;
  EACH_FUNCTION(function, unit->ir) {
    if (!LLVMIsDeclaration(function) && !is_short_thread(function))
      return false;
  }
  return true;
}

/* Has `user` work an index out again, as far as its own block does that. */
static void copy_operands(LLVMValueRef user, unsigned depth) {
  for (unsigned i = 0; depth && i < (unsigned)LLVMGetNumOperands(user); i++) {
    LLVMValueRef operand = LLVMGetOperand(user, i);
    if (!(LLVMIsABinaryOperator(operand) || LLVMIsACastInst(operand)) ||
        LLVMGetInstructionParent(operand) != LLVMGetInstructionParent(user))
      continue;
    LLVMValueRef copy = LLVMInstructionClone(operand);
    LLVMBuilderRef builder = chg_ir_before(user);
    LLVMInsertIntoBuilder(builder, copy);
    LLVMDisposeBuilder(builder);
    LLVMSetOperand(user, i, copy);
    copy_operands(copy, depth - 1);
  }
}

/* On x86 the vectoriser leaves scalar whatever an address is made of. In a[i] = f(i), it would then
 * put each vector of i together lane by lane. */
static void separate_addresses(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(address, function) {
      if (LLVMIsAGetElementPtrInst(address))
        copy_operands(address, DEEPEST_INDEX);
    }
  }
}

void chg_cpu_optimise_short(const cpu_unit_t *unit) {
  chg_cpu_optimise_the_rest(unit, "function(sroa),always-inline,always-inline,globaldce,"
                                  "function(simplifycfg,early-cse,loop-mssa(loop-rotate,licm),"
                                  "early-cse," COMBINE ")");
  separate_addresses(unit->ir);
  chg_cpu_optimise_the_rest(unit, "function(loop-vectorize," COMBINE ",simplifycfg)");
}
