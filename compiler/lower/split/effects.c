/* What an instruction does beside giving a value, and moving those that do nothing. */
#include "compiler/lower/arithmetic.h"
#include "compiler/lower/split/flow.h"

/* LLVM's `memory` attribute is 0 for a function that touches none. */
static bool touches_no_memory(LLVMValueRef callee) {
  LLVMAttributeRef memory = chg_ir_attribute(callee, LLVMAttributeFunctionIndex, "memory");
  return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

static effect_t effect_of_call(LLVMValueRef call) {
  LLVMValueRef callee = chg_ir_callee(call);
  if (!callee)
    return EFFECT_UNKNOWN;
  if (touches_no_memory(callee))
    return EFFECT_NONE;
  if (chg_ir_is_intrinsic_call(call, "llvm.mem")) /* the last argument says `volatile` */
    return LLVMIsNull(LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1)) ? EFFECT_PER_THREAD
                                                                             : EFFECT_UNKNOWN;
  return chg_ir_calls(call, WAIT_MARKER) || chg_ir_calls(call, EXIT_MARKER) ||
                 chg_ir_calls(call, "chg_shim_fill_mailbox")
             ? EFFECT_PER_THREAD
             : EFFECT_UNKNOWN;
}

/* The context's slot is the one thread-local variable, and holds one thread's context at a time. */
static bool uses_context_slot(LLVMValueRef instruction) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef global = LLVMIsAGlobalVariable(LLVMGetOperand(instruction, (unsigned)i));
    if (global && LLVMIsThreadLocal(global))
      return true;
  }
  return false;
}

effect_t chg_effect_of(LLVMValueRef instruction) {
  if (uses_context_slot(instruction))
    return EFFECT_UNKNOWN;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad:
    return chg_ir_is_plain_access(instruction) ? EFFECT_READS : EFFECT_UNKNOWN;
  case LLVMStore:
    return chg_ir_is_plain_access(instruction) ? EFFECT_WRITES : EFFECT_UNKNOWN;
  case LLVMAtomicRMW:
    if (LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingMonotonic)
      return EFFECT_UNKNOWN;
    return LLVMGetFirstUse(instruction) ? EFFECT_UPDATES : EFFECT_PER_THREAD;
  case LLVMCall:
    return effect_of_call(instruction);
  case LLVMAlloca:
  case LLVMAtomicCmpXchg:
  case LLVMFence:
  case LLVMVAArg:
    return EFFECT_UNKNOWN;
  default:
    return EFFECT_NONE;
  }
}

bool chg_can_interleave(const graph_t *graph) {
  for (const node_t *node = graph->nodes; node < graph->nodes + graph->count; node++) {
    EACH_IN_BLOCK(instruction, node->block) {
      bool may_repeat = node->depth || (LLVMIsACallInst(instruction) && !node->is_doomed);
      if (uses_context_slot(instruction) ||
          (may_repeat && chg_effect_of(instruction) >= EFFECT_UPDATES))
        return false;
    }
  }
  return true;
}

bool chg_is_hint(LLVMValueRef instruction) {
  return chg_ir_is_intrinsic_call(instruction, "llvm.lifetime.") ||
         chg_ir_is_intrinsic_call(instruction, "llvm.experimental.noalias.") ||
         chg_ir_is_intrinsic_call(instruction, "llvm.dbg.") ||
         chg_ir_calls(instruction, "llvm.assume");
}

bool chg_is_division(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

bool chg_is_min_or_max(LLVMValueRef instruction) {
  return chg_calls_intrinsic(instruction, "smin smax umin umax");
}

/* ---- Hoisting ---- */

int chg_fixed_place(LLVMValueRef load, uint64_t *offset) {
  LLVMValueRef function = chg_ir_function_of(load), address = LLVMGetOperand(load, 0);
  LLVMModuleRef ir = LLVMGetGlobalParent(function);
  *offset = 0;
  if (LLVMIsAGetElementPtrInst(address)) {
    if (LLVMGetGEPSourceElementType(address) != chg_ir_integer(ir, 8) ||
        LLVMGetNumOperands(address) != 2 || !LLVMIsAConstantInt(LLVMGetOperand(address, 1)))
      return -1;
    *offset = LLVMConstIntGetZExtValue(LLVMGetOperand(address, 1));
    address = LLVMGetOperand(address, 0);
  }
  int param = address == LLVMGetParam(function, PARAM_SELF) ? PARAM_SELF : PARAM_BUFFER;
  if (address != LLVMGetParam(function, (unsigned)param) || !chg_ir_is_plain_access(load))
    return -1;
  uint64_t size =
      LLVMGetEnumAttributeValue(chg_ir_attribute(function, param + 1, "dereferenceable"));
  return *offset <= size && chg_ir_size(ir, LLVMTypeOf(load)) <= size - *offset ? param : -1;
}

bool chg_reads_fixed_memory(LLVMValueRef load) {
  return chg_fixed_place(load, &(uint64_t){0}) >= 0;
}

/* Such an instruction gives the same value wherever it is, and at worst that is poison. */
static bool can_move(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return chg_reads_fixed_memory(instruction);
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
  if (kind != LLVMIntegerTypeKind && kind != LLVMPointerTypeKind)
    return false;
  if (chg_is_division(instruction)) {
    LLVMValueRef divisor = LLVMIsAConstantInt(LLVMGetOperand(instruction, 1));
    return divisor && LLVMGetIntTypeWidth(LLVMTypeOf(divisor)) <= 64 &&
           LLVMConstIntGetSExtValue(divisor) > 0;
  }
  return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
         LLVMIsAICmpInst(instruction) || LLVMIsASelectInst(instruction) ||
         LLVMIsAGetElementPtrInst(instruction) || chg_is_min_or_max(instruction);
}

static bool is_there(LLVMValueRef value, LLVMBasicBlockRef block) {
  return !LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) == block;
}

static bool fits(LLVMValueRef value, LLVMBasicBlockRef block, int *budget) {
  if (is_there(value, block))
    return true;
  if (--*budget < 0 || !can_move(value))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (!fits(LLVMGetOperand(value, (unsigned)i), block, budget))
      return false;
  return true;
}

static void move(LLVMValueRef value, LLVMBasicBlockRef block) {
  if (is_there(value, block))
    return;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    move(LLVMGetOperand(value, (unsigned)i), block);
  LLVMBuilderRef builder = chg_ir_before(LLVMGetBasicBlockTerminator(block));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMInstructionRemoveFromParent(value);
  LLVMInsertIntoBuilder(builder, value);
  LLVMSetMetadata(value, chg_ir_metadata_kind(value, "noundef"), NULL);
  LLVMDisposeBuilder(builder);
}

bool chg_hoist(LLVMValueRef value, LLVMBasicBlockRef block) {
  enum { MOST_INSTRUCTIONS = 40 };
  if (!fits(value, block, &(int){MOST_INSTRUCTIONS}))
    return false;
  move(value, block);
  return true;
}
