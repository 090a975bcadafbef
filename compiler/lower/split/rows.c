/* Finds the kernels whose blocks can be joined along x, so that a row runs on through several.
 *
 * Such a kernel uses its thread's x and its block's only in the sum block * width + x. A thread
 * whose x lies one width further then does what a thread of the next block would. To prove that,
 * each value gets a drift: how many widths it gains when x gains one and the block's number
 * loses 1. Only sums and multiples may take a value that drifts, so the drifts must cancel. */
#include "compiler/lower/split/split.h"
#include "gpu/kernel_abi.h"

#include <stdlib.h>

typedef struct {
  LLVMValueRef thread;
  value_map_t drifts;
  uint64_t width; /* the constant that the kernel takes for its blocks' width, or 0 */
  bool fails;
} proof_t;

static uint64_t drift_of(const proof_t *proof, LLVMValueRef value) {
  return (uintptr_t)chg_map_get(&proof->drifts, value);
}

static bool is_load_at(LLVMValueRef value, int param, uint64_t offset) {
  uint64_t found;
  return LLVMIsALoadInst(value) && chg_fixed_place(value, &found) == param && found == offset &&
         LLVMTypeOf(value) == LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)));
}

static LLVMValueRef unextended(LLVMValueRef value) {
  return LLVMIsAZExtInst(value) ? LLVMGetOperand(value, 0) : value;
}

/* The sum with the launch's offset is a block's number too, so it does not wrap. */
static bool is_block_number(LLVMValueRef value) {
  value = unextended(value);
  if (LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == LLVMAdd) {
    for (unsigned i = 0; i < 2; i++)
      if (is_load_at(LLVMGetOperand(value, i), PARAM_BUFFER,
                     offsetof(launch_state_t, block_offset)))
        return is_load_at(LLVMGetOperand(value, !i), PARAM_SELF, offsetof(cpu_thread_t, block));
  }
  return is_load_at(value, PARAM_SELF, offsetof(cpu_thread_t, block));
}

static bool is_width(proof_t *proof, LLVMValueRef factor, bool is_shift) {
  if (!LLVMIsAConstantInt(factor))
    return !is_shift &&
           is_load_at(unextended(factor), PARAM_SELF, offsetof(cpu_thread_t, block_dim));
  uint64_t width = LLVMConstIntGetZExtValue(factor);
  width = is_shift ? UINT64_C(1) << width % 64 : width;
  proof->width = proof->width ? proof->width : width;
  return width == proof->width && width > 0 && width <= UINT16_MAX;
}

/* Shared memory and the services belong to one block. */
static bool uses_self_rightly(const proof_t *proof, LLVMValueRef instruction, unsigned index) {
  LLVMValueRef operand = LLVMGetOperand(instruction, index);
  LLVMValueRef self = LLVMGetParam(proof->thread, PARAM_SELF);
  if (operand == self)
    return LLVMIsAGetElementPtrInst(instruction);
  if (!LLVMIsAGetElementPtrInst(operand) || LLVMGetOperand(operand, 0) != self)
    return true;
  for (size_t axis = 0; axis < 3; axis++)
    if (is_load_at(instruction, PARAM_SELF, offsetof(cpu_thread_t, block) + 4 * axis) ||
        is_load_at(instruction, PARAM_SELF, offsetof(cpu_thread_t, block_dim) + 4 * axis))
      return true;
  return is_load_at(instruction, PARAM_SELF, offsetof(cpu_thread_t, warp_size));
}

/* For an instruction with an operand that drifts, or is a block's number. */
static bool find_drift(proof_t *proof, LLVMValueRef instruction, uint64_t *drift) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  LLVMTypeRef type = LLVMTypeOf(instruction);
  if (!chg_ir_is_usual_scalar(type) || LLVMGetNumOperands(instruction) > 2)
    return false;
  LLVMValueRef left = LLVMGetOperand(instruction, 0);
  *drift = drift_of(proof, left);
  if (opcode == LLVMZExt || opcode == LLVMSExt)
    return left == LLVMGetParam(proof->thread, PARAM_X);
  if (LLVMGetNumOperands(instruction) == 1)
    return opcode == LLVMTrunc && !is_block_number(left);
  LLVMValueRef right = LLVMGetOperand(instruction, 1);
  if (is_block_number(left) || is_block_number(right)) {
    *drift = UINT64_MAX;
    return opcode == LLVMShl
               ? is_block_number(left) && is_width(proof, right, true)
               : opcode == LLVMMul && is_width(proof, is_block_number(left) ? right : left, false);
  }
  LLVMModuleRef ir = LLVMGetGlobalParent(proof->thread);
  switch (opcode) {
  case LLVMAdd:
    *drift += drift_of(proof, right);
    return true;
  case LLVMSub:
    *drift -= drift_of(proof, right);
    return true;
  case LLVMGetElementPtr:
    *drift += drift_of(proof, right) * chg_ir_size(ir, LLVMGetGEPSourceElementType(instruction));
    return LLVMTypeOf(right) == chg_ir_integer(ir, 64) || !drift_of(proof, right);
  default:
    return false;
  }
}

static bool takes_drift(const proof_t *proof, LLVMValueRef instruction) {
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
    if (drift_of(proof, LLVMGetOperand(instruction, i)) ||
        is_block_number(LLVMGetOperand(instruction, i)))
      return !is_block_number(instruction);
  return false;
}

/* Threads of different blocks will take turns, so none may wait for another. */
static bool may_wait(LLVMValueRef instruction) {
  return chg_effect_of(instruction) >= EFFECT_UPDATES && !LLVMIsAAllocaInst(instruction) &&
         !chg_is_hint(instruction);
}

/* Gives whether any drift changed. */
static bool follow_drifts(proof_t *proof) {
  bool changed = false;
  EACH_INSTRUCTION(instruction, proof->thread) {
    uint64_t drift = 0;
    proof->fails |= may_wait(instruction) ||
                    (takes_drift(proof, instruction) && !find_drift(proof, instruction, &drift));
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
      proof->fails |= !uses_self_rightly(proof, instruction, i);
    if (drift != drift_of(proof, instruction)) {
      chg_map_put(&proof->drifts, instruction, (void *)(uintptr_t)drift);
      changed = true;
    }
  }
  return changed;
}

/* A sum of other parts may overflow where the thread's own did not. */
static void drop_promises(const proof_t *proof) {
  EACH_INSTRUCTION(instruction, proof->thread) {
    if (!takes_drift(proof, instruction) || LLVMIsAZExtInst(instruction) ||
        LLVMIsASExtInst(instruction))
      continue;
    if (LLVMIsAGetElementPtrInst(instruction)) {
      LLVMGEPSetNoWrapFlags(instruction, 0);
    } else {
      LLVMSetNSW(instruction, false);
      LLVMSetNUW(instruction, false);
    }
  }
}

/* ---- Whether it is quicker ---- */

typedef enum { PACE_NONE, PACE_NEAR, PACE_FAR } pace_t;

/* How far a value seems to move from one thread of a row to the next. */
static pace_t pace_of(LLVMValueRef value, LLVMValueRef x, int depth) {
  enum { FAR = 64, FAR_SHIFT = 6 };
  if (!depth ||
      !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value)))
    return value == x ? PACE_NEAR : PACE_NONE;
  pace_t most = PACE_NONE;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
    pace_t own = pace_of(LLVMGetOperand(value, i), x, depth - 1);
    most = own > most ? own : most;
  }
  LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  if (most != PACE_NEAR || (opcode != LLVMMul && opcode != LLVMShl))
    return most;
  LLVMValueRef factor = LLVMGetOperand(value, 1);
  return LLVMIsAConstantInt(factor) && chg_ir_is_usual_scalar(LLVMTypeOf(factor)) &&
                 LLVMConstIntGetZExtValue(factor) < (opcode == LLVMMul ? FAR : FAR_SHIFT)
             ? PACE_NEAR
             : PACE_FAR;
}

/* Where x mostly goes down the columns of arrays, a block's rows share their cache lines. */
static bool prefers_tiles(LLVMValueRef thread) {
  enum { DEEPEST = 10 };
  unsigned counts[PACE_FAR + 1] = {0};
  if (!LLVMGetFirstUse(LLVMGetParam(thread, PARAM_Y)))
    return false;
  EACH_INSTRUCTION(access, thread) {
    if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access))
      counts[pace_of(LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL),
                     LLVMGetParam(thread, PARAM_X), DEEPEST)]++;
  }
  return counts[PACE_FAR] > counts[PACE_NEAR];
}

/* ---- The mark ---- */

static char *name_of_mark(const code_kernel_t *kernel) {
  return chg_format("%s" CPU_ROWS_SUFFIX, kernel->name);
}

void chg_cpu_try_to_join_rows(const cpu_unit_t *unit, const code_kernel_t *kernel,
                              LLVMValueRef thread) {
  proof_t proof = {.thread = thread, .fails = (kernel->flags & KERNEL_COOPERATES) != 0};
  chg_map_put(&proof.drifts, LLVMGetParam(thread, PARAM_X), (void *)1);
  follow_drifts(&proof);
  /* A value may be listed after one that uses it, and then the first pass was wrong. */
  if (!proof.fails && !follow_drifts(&proof) && !proof.fails && !prefers_tiles(thread)) {
    drop_promises(&proof);
    char *name = name_of_mark(kernel);
    LLVMValueRef width = LLVMConstInt(chg_ir_integer(unit->ir, 32), proof.width, false);
    LLVMValueRef mark = LLVMAddGlobal(unit->ir, LLVMTypeOf(width), name);
    LLVMSetInitializer(mark, width);
    LLVMSetGlobalConstant(mark, true);
    LLVMSetSection(mark, MARKS_SECTION);
    free(name);
  }
  chg_map_clear(&proof.drifts);
}

bool chg_joins_rows(const cpu_unit_t *unit, const code_kernel_t *kernel) {
  char *name = name_of_mark(kernel);
  bool joins = LLVMGetNamedGlobal(unit->ir, name) != NULL;
  free(name);
  return joins;
}
