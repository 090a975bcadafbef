/* Inlines and unrolls more than LLVM would, since only a thread's own code and its own scalars can
 * run as vectors. */
#include "compiler/lower/split/split.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

size_t chg_length_of(LLVMValueRef function) {
  size_t length = 0;
  EACH_INSTRUCTION(instruction, function) {
    length++;
  }
  return length;
}

/* Gives whether it marked any. */
static bool mark_calls(LLVMValueRef thread) {
  enum { LONGEST_THREAD = 1500 };
  size_t length = chg_length_of(thread), before = length;
  EACH_INSTRUCTION(call, thread) {
    LLVMValueRef callee = chg_ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee) ||
        LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(call))) ||
        chg_ir_attribute(callee, LLVMAttributeFunctionIndex, "noinline") ||
        chg_ir_attribute(callee, LLVMAttributeFunctionIndex, "cold") ||
        length + chg_length_of(callee) > LONGEST_THREAD)
      continue;
    length += chg_length_of(callee);
    LLVMAddCallSiteAttribute(call, (unsigned)LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(call)),
                                                     chg_ir_attribute_kind("alwaysinline"), 0));
  }
  return length > before;
}

/* The number of turns, if this is the counter of a loop that LLVM has given its usual form. */
static uint64_t count_turns(LLVMValueRef phi, LLVMValueRef *latch) {
  for (unsigned i = 0; LLVMIsAPHINode(phi) && LLVMCountIncoming(phi) == 2 && i < 2; i++) {
    *latch = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i));
    LLVMValueRef test = LLVMIsABranchInst(*latch) && LLVMIsConditional(*latch)
                            ? LLVMIsAICmpInst(LLVMGetCondition(*latch))
                            : NULL;
    LLVMValueRef start = LLVMIsAConstantInt(LLVMGetIncomingValue(phi, !i));
    if (start && test && LLVMGetOperand(test, 0) == LLVMGetIncomingValue(phi, i) &&
        LLVMIsAConstantInt(LLVMGetOperand(test, 1)) && chg_ir_is_usual_scalar(LLVMTypeOf(phi)))
      return LLVMConstIntGetZExtValue(LLVMGetOperand(test, 1)) - LLVMConstIntGetZExtValue(start);
  }
  return 0;
}

static bool indexes_local(LLVMValueRef index) {
  for (LLVMUseRef use = LLVMGetFirstUse(index); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef address = LLVMGetUser(use);
    while (LLVMIsAGetElementPtrInst(address))
      address = LLVMGetOperand(address, 0);
    if (LLVMIsAAllocaInst(address))
      return true;
  }
  return false;
}

void chg_mark_loop(LLVMValueRef latch, const char *property) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(latch));
  LLVMMetadataRef name = LLVMMDStringInContext2(context, property, strlen(property));
  LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(context, NULL, 0),
                             LLVMMDNodeInContext2(context, &name, 1)};
  LLVMMetadataRef loop = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
  LLVMMetadataReplaceAllUsesWith(parts[0], loop);
  LLVMSetMetadata(latch, chg_ir_metadata_kind(latch, "llvm.loop"),
                  LLVMMetadataAsValue(context, loop));
}

/* A thread's small array can be kept in vectors once the loops over it are unrolled, as a GPU's
 * compiler would. Gives whether it marked any. */
static bool mark_loops(LLVMValueRef thread) {
  enum { MOST_TURNS = 32, MOST_GROWTH = 8000 };
  uint64_t length = chg_length_of(thread), growth = 0;
  EACH_INSTRUCTION(phi, thread) {
    LLVMValueRef latch;
    uint64_t turns = count_turns(phi, &latch);
    if (!turns || turns > MOST_TURNS || growth + turns * length > MOST_GROWTH ||
        !indexes_local(phi))
      continue;
    growth += turns * length;
    chg_mark_loop(latch, "llvm.loop.unroll.full");
  }
  return growth > 0;
}

static bool is_thread(LLVMValueRef function) {
  return !chg_ir_is_local(function);
}

static void inline_helpers(const cpu_unit_t *unit, const LLVMValueRef *threads) {
  enum { DEEPEST = 3 };
  int depth = 0;
  for (; depth < DEEPEST; depth++) {
    bool any = false;
    for (size_t i = 0; i < unit->module->kernel_count; i++)
      any |= !(unit->module->kernels[i].flags & KERNEL_GROWS_STACK) && mark_calls(threads[i]);
    if (!any)
      break;
    chg_ir_run_passes(unit->ir, unit->machine, "always-inline");
  }
  if (depth)
    chg_run_passes_on(unit, is_thread,
                      "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)");
}

static void unroll_over_locals(const cpu_unit_t *unit, const LLVMValueRef *threads) {
  bool any = false;
  for (size_t i = 0; i < unit->module->kernel_count; i++)
    any |= mark_loops(threads[i]);
  if (any)
    chg_run_passes_on(
        unit, is_thread,
        "function(loop(loop-unroll-full),sroa,early-cse,instcombine<no-verify-fixpoint>,"
        "simplifycfg)");
}

void chg_cpu_flatten(const cpu_unit_t *unit, const LLVMValueRef *threads) {
  inline_helpers(unit, threads);
  unroll_over_locals(unit, threads);
}
