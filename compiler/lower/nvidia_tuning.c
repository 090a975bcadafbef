/* Gives ptxas code in the shapes that it does best with, which are mostly those of nvcc's. */
#include "compiler/lower/arithmetic.h"
#include "compiler/lower/nvidia.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

/* A file may define a function of the device header itself, and then that is the one to call. */
static bool is_the_shims(LLVMValueRef function) {
  EACH_INSTRUCTION(call, function) {
    LLVMValueRef callee = chg_ir_callee(call);
    if (callee && (chg_starts_with(chg_ir_name(callee), "report_halt") ||
                   chg_starts_with(chg_ir_name(callee), "chg_shim_shuffle_")))
      return true;
  }
  return false;
}

void chg_nvidia_use_own_versions(LLVMModuleRef ir) {
  static const char *const names[] = {"chpl_gpu_halt", "chpl_gpu_shuffle_32",
                                      "chpl_gpu_shuffle_64"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    LLVMValueRef portable = LLVMGetNamedFunction(ir, names[i]);
    if (!portable || !is_the_shims(portable))
      continue;
    char *name = chg_format("chg_shim_nvidia_%s", names[i]);
    LLVMReplaceAllUsesWith(portable, LLVMAddFunction(ir, name, LLVMGlobalGetValueType(portable)));
    LLVMDeleteFunction(portable);
    free(name);
  }
}

/* ---- Shuffles ----
 * In each form, a thread keeps its own value if its source lies past the last operand, or for `up`
 * below it. So a fixed step from the thread's lane needs no register and no test of its own. */

#define INDEXED_SHUFFLE "llvm.nvvm.shfl.sync.idx.i32"
#define OWN_LANE "llvm.nvvm.read.ptx.sreg.laneid"

enum { WARP_SIZE = 32 };

static LLVMValueRef choose_shuffle(LLVMBuilderRef builder, LLVMValueRef call) {
  if (!chg_ir_calls(call, INDEXED_SHUFFLE) || !LLVMIsNull(LLVMGetOperand(call, 0)))
    return NULL;
  LLVMTypeRef type = LLVMTypeOf(call);
  LLVMValueRef lane = LLVMGetOperand(call, 2), last = LLVMGetOperand(call, 3);
  bool is_fixed = LLVMIsABinaryOperator(lane) && chg_ir_calls(LLVMGetOperand(lane, 0), OWN_LANE) &&
                  LLVMIsAConstantInt(LLVMGetOperand(lane, 1));
  long long step = is_fixed ? LLVMConstIntGetSExtValue(LLVMGetOperand(lane, 1)) : WARP_SIZE;
  LLVMOpcode opcode = llabs(step) < WARP_SIZE ? LLVMGetInstructionOpcode(lane) : LLVMCall;
  LLVMValueRef arguments[] = {LLVMConstAllOnes(type), LLVMGetOperand(call, 1),
                              LLVMConstInt(type, (uint64_t)llabs(step), false), last};
  const char *form = INDEXED_SHUFFLE;
  if (opcode == LLVMXor && step > 0) {
    form = "llvm.nvvm.shfl.sync.bfly.i32";
  } else if (opcode == LLVMAdd && step > 0) {
    form = "llvm.nvvm.shfl.sync.down.i32";
  } else if (opcode == LLVMAdd) {
    form = "llvm.nvvm.shfl.sync.up.i32";
    arguments[3] = LLVMConstNull(type);
  } else {
    arguments[2] = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULE, lane, last, ""),
                                   lane, chg_ir_call(builder, OWN_LANE, type, NULL, 0), "");
    arguments[3] = LLVMConstInt(type, WARP_SIZE - 1, false);
  }
  return chg_ir_call(builder, form, type, arguments, COUNT_OF(arguments));
}

/* ---- Loads ----
 * ptxas gives a rounded quotient or root a branch to a slow path, and moves no load above that. A
 * thread would wait for memory once before the branch, and again after it. The slow paths of
 * doubles already take most of the 32 registers that a full multiprocessor allows. */

enum { MOST_HOISTED_BYTES = 16, LONGEST_REACH = 256, DEEPEST_ADDRESS = 8 };

static bool has_slow_path(LLVMValueRef instruction) {
  return LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMFloatTypeKind &&
         (LLVMGetInstructionOpcode(instruction) == LLVMFDiv ||
          chg_calls_intrinsic(instruction, "sqrt") ||
          chg_ir_is_intrinsic_call(instruction, "llvm.nvvm.sqrt."));
}

/* Whether a thread always goes on past it, with memory as it was. */
static bool is_harmless(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return chg_ir_is_plain_access(instruction);
  if (LLVMIsACallInst(instruction)) {
    LLVMValueRef callee = chg_ir_callee(instruction);
    return callee && LLVMGetIntrinsicID(callee) &&
           (chg_ir_attribute(callee, LLVMAttributeFunctionIndex, "speculatable") ||
            has_slow_path(instruction));
  }
  return !LLVMIsATerminatorInst(instruction) && !LLVMIsAStoreInst(instruction) &&
         !LLVMIsAFenceInst(instruction) && !LLVMIsAAtomicRMWInst(instruction) &&
         !LLVMIsAAtomicCmpXchgInst(instruction) && !LLVMIsAAllocaInst(instruction);
}

/* `passed` has the instructions from the slow one on. */
static bool is_simple_address(const value_map_t *passed, LLVMValueRef value, unsigned depth) {
  if (!chg_map_get(passed, value))
    return true;
  LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  if (depth == DEEPEST_ADDRESS ||
      !(opcode == LLVMGetElementPtr || opcode == LLVMAdd || opcode == LLVMSub ||
        opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMOr || opcode == LLVMSExt ||
        opcode == LLVMZExt || opcode == LLVMTrunc || opcode == LLVMAddrSpaceCast))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (!is_simple_address(passed, LLVMGetOperand(value, (unsigned)i), depth + 1))
      return false;
  return true;
}

static void hoist(LLVMBuilderRef builder, value_map_t *passed, LLVMValueRef value) {
  if (!chg_map_get(passed, value))
    return;
  chg_map_put(passed, value, NULL);
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    hoist(builder, passed, LLVMGetOperand(value, (unsigned)i));
  LLVMInstructionRemoveFromParent(value);
  LLVMInsertIntoBuilder(builder, value);
}

/* Gives the instruction at which it stopped. */
static LLVMValueRef hoist_loads_above(LLVMValueRef slow) {
  value_map_t passed = {0};
  LLVMBuilderRef builder = chg_ir_before(slow);
  LLVMValueRef at = slow;
  LLVMModuleRef ir = LLVMGetGlobalParent(chg_ir_function_of(slow));
  uint64_t room = MOST_HOISTED_BYTES;
  for (int reach = 0; reach < LONGEST_REACH && room > 0 && is_harmless(at); reach++) {
    LLVMValueRef next = LLVMGetNextInstruction(at);
    chg_map_put(&passed, at, at);
    if (LLVMIsALoadInst(at) && chg_ir_size(ir, LLVMTypeOf(at)) <= room &&
        LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(at, 0))) <= GLOBAL_SPACE &&
        is_simple_address(&passed, LLVMGetOperand(at, 0), 0)) {
      hoist(builder, &passed, at);
      room -= chg_ir_size(ir, LLVMTypeOf(at));
    }
    at = next;
  }
  LLVMDisposeBuilder(builder);
  chg_map_clear(&passed);
  return at;
}

void chg_nvidia_hoist_loads(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    for (LLVMValueRef at = chg_ir_first_instruction(function); at;)
      at = has_slow_path(at) ? hoist_loads_above(at) : chg_ir_next_instruction(at);
  }
}

/* ---- Loops ---- */

enum { LONGEST_UNROLLED_BODY = 24, UNROLL_COUNT = 4 };

/* A short loop of arithmetic, such as an iteration until convergence. Neither LLVM nor ptxas
 * unrolls one whose end depends on reals, though its counter then costs a quarter of its time. */
static bool iterates_on_reals(LLVMBasicBlockRef block) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
  if (LLVMGetNumSuccessors(branch) != 2 ||
      (LLVMGetSuccessor(branch, 0) != block && LLVMGetSuccessor(branch, 1) != block))
    return false;
  bool ends_by_reals = false;
  unsigned length = 0;
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at != branch;
       at = LLVMGetNextInstruction(at)) {
    if (chg_ir_is_intrinsic_call(at, "llvm.dbg."))
      continue;
    if (LLVMIsALoadInst(at) || !is_harmless(at) || has_slow_path(at) ||
        ++length > LONGEST_UNROLLED_BODY)
      return false;
    for (LLVMUseRef use = LLVMGetFirstUse(at); use && LLVMIsAFCmpInst(at);
         use = LLVMGetNextUse(use))
      ends_by_reals |= LLVMGetUser(use) == branch || LLVMGetUser(use) == LLVMGetCondition(branch);
  }
  return ends_by_reals;
}

static bool has_unroll_hint(LLVMValueRef loop) {
  for (unsigned i = 1; loop && i < LLVMGetMDNodeNumOperands(loop); i++) {
    LLVMValueRef hint = LLVMGetOperand(loop, i);
    unsigned length;
    const char *name =
        LLVMIsAMDNode(hint) && LLVMGetMDNodeNumOperands(hint) && LLVMGetOperand(hint, 0)
            ? LLVMGetMDString(LLVMGetOperand(hint, 0), &length)
            : NULL;
    if (name && chg_starts_with(name, "llvm.loop.unroll."))
      return true;
  }
  return false;
}

static void unroll_iterations(LLVMModuleRef ir, LLVMTargetMachineRef machine) {
  static const char count[] = "llvm.loop.unroll.count";
  LLVMContextRef context = LLVMGetModuleContext(ir);
  LLVMMetadataRef hint[] = {
      LLVMMDStringInContext2(context, count, sizeof count - 1),
      LLVMValueAsMetadata(LLVMConstInt(chg_ir_integer(ir, 32), UNROLL_COUNT, false))};
  bool has_any = false;
  EACH_FUNCTION(function, ir) {
    unsigned kind = chg_ir_metadata_kind(function, "llvm.loop");
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
      LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
      if (!iterates_on_reals(block) || has_unroll_hint(LLVMGetMetadata(branch, kind)))
        continue;
      /* A loop's node starts with itself. */
      LLVMMetadataRef self = LLVMTemporaryMDNode(context, NULL, 0);
      LLVMMetadataRef loop = LLVMMDNodeInContext2(
          context, (LLVMMetadataRef[]){self, LLVMMDNodeInContext2(context, hint, COUNT_OF(hint))},
          2);
      LLVMSetMetadata(branch, kind, LLVMMetadataAsValue(context, loop));
      LLVMMetadataReplaceAllUsesWith(self, loop);
      has_any = true;
    }
  }
  if (has_any)
    chg_ir_run_passes(ir, machine,
                      "function(loop-unroll<full-unroll-max=0;no-partial;no-peeling;no-runtime>,"
                      "instcombine<no-verify-fixpoint>)");
}

/* ptxas unrolls a loop that ends by `i < n`, and not the `i != n` that LLVM would make of it. The
 * option belongs to the process, so it is put back for the other targets. */
void chg_nvidia_optimise(LLVMModuleRef ir, LLVMTargetMachineRef machine) {
  chg_ir_set_flag("disable-lftr", true);
  chg_ir_run_passes(ir, machine, "default<O3>");
  chg_ir_set_flag("disable-lftr", false);
  unroll_iterations(ir, machine);
  chg_rewrite_all(ir, choose_shuffle);
}
