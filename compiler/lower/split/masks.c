/* Keeps masks in lanes of 32 bits, for processors without registers for them. Between blocks, LLVM
 * would pack a vector of booleans into narrower lanes, and unpack it for each use. Only the sign of
 * a wide lane counts. This runs last, since LLVM's optimiser would undo it. */
#include "compiler/lower/split/split.h"

#include <stdlib.h>

typedef struct {
  LLVMBuilderRef builder;
  LLVMTypeRef narrow, wide;
  value_map_t widened;
} widening_t;

static bool combines_masks(const widening_t *widening, LLVMValueRef value) {
  if (!LLVMIsAInstruction(value) || LLVMTypeOf(value) != widening->narrow)
    return false;
  LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMFreeze ||
         opcode == LLVMSelect || opcode == LLVMPHI;
}

static LLVMValueRef spread_bits(const widening_t *widening, LLVMValueRef bits) {
  LLVMBuilderRef builder = widening->builder;
  LLVMTypeRef word = LLVMGetElementType(widening->wide);
  LLVMValueRef shifts[MOST_LANES], none = LLVMGetPoison(widening->wide);
  unsigned lanes = LLVMGetVectorSize(widening->wide);
  for (unsigned lane = 0; lane < lanes; lane++)
    shifts[lane] = LLVMConstInt(word, 31 - lane, false);
  LLVMValueRef first = LLVMBuildInsertElement(builder, none, LLVMBuildZExt(builder, bits, word, ""),
                                              LLVMConstNull(word), "");
  return LLVMBuildShl(
      builder, LLVMBuildShuffleVector(builder, first, none, LLVMConstNull(widening->wide), ""),
      LLVMConstVector(shifts, lanes), "");
}

static LLVMValueRef narrow(const widening_t *widening, LLVMValueRef wide) {
  return LLVMBuildICmp(widening->builder, LLVMIntSLT, wide, LLVMConstNull(widening->wide), "");
}

static LLVMValueRef wide_of(widening_t *widening, LLVMValueRef mask);

static LLVMValueRef widen_phi(widening_t *widening, LLVMValueRef phi) {
  LLVMPositionBuilderBefore(widening->builder, phi);
  LLVMValueRef wide = LLVMBuildPhi(widening->builder, widening->wide, "");
  chg_map_put(&widening->widened, phi, wide);
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMValueRef value = wide_of(widening, LLVMGetIncomingValue(phi, i));
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
    LLVMAddIncoming(wide, &value, &block, 1);
  }
  return wide;
}

static LLVMValueRef wide_of(widening_t *widening, LLVMValueRef mask) {
  LLVMBuilderRef builder = widening->builder;
  LLVMValueRef wide = chg_map_get(&widening->widened, mask);
  if (wide || LLVMIsAPHINode(mask))
    return wide ? wide : widen_phi(widening, mask);
  if (LLVMIsAConstant(mask))
    return LLVMBuildSExt(builder, mask, widening->wide, "");
  LLVMValueRef operands[3] = {NULL};
  for (int i = 0; combines_masks(widening, mask) && i < LLVMGetNumOperands(mask); i++) {
    operands[i] = LLVMGetOperand(mask, (unsigned)i);
    if (LLVMTypeOf(operands[i]) == widening->narrow)
      operands[i] = wide_of(widening, operands[i]);
  }
  if ((wide = chg_map_get(&widening->widened, mask))) /* a phi has led back here */
    return wide;
  LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(mask));
  if (operands[2])
    wide = LLVMBuildSelect(builder,
                           LLVMTypeOf(operands[0]) == widening->wide ? narrow(widening, operands[0])
                                                                     : operands[0],
                           operands[1], operands[2], "");
  else if (operands[1])
    wide = LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(mask), operands[0], operands[1], "");
  else if (operands[0])
    wide = LLVMBuildFreeze(builder, operands[0], "");
  else if (LLVMIsABitCastInst(mask) &&
           LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(mask, 0))) == LLVMIntegerTypeKind)
    wide = spread_bits(widening, LLVMGetOperand(mask, 0));
  else
    wide = LLVMBuildSExt(builder, mask, widening->wide, "");
  chg_map_put(&widening->widened, mask, wide);
  return wide;
}

static bool is_better_wide(const widening_t *widening, LLVMValueRef mask, LLVMValueRef user) {
  return LLVMIsAInstruction(mask) && LLVMTypeOf(mask) == widening->narrow &&
         chg_map_get(&widening->widened, mask) != user &&
         (combines_masks(widening, mask) || LLVMIsABitCastInst(mask) ||
          LLVMGetInstructionParent(mask) != LLVMGetInstructionParent(user));
}

void chg_cpu_widen_masks(const cpu_unit_t *unit, LLVMValueRef entry) {
  char *text = chg_ir_text_attribute(entry, GANGS_ATTRIBUTE);
  unsigned lanes = (unsigned)strtoul(text, NULL, 10);
  free(text);
  widening_t widening = {LLVMCreateBuilderInContext(unit->module->context),
                         LLVMVectorType(chg_ir_integer(unit->ir, 1), lanes),
                         LLVMVectorType(chg_ir_integer(unit->ir, 32), lanes),
                         {0}};
  EACH_INSTRUCTION(user, entry) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user) && !combines_masks(&widening, user);
         i++) {
      LLVMValueRef mask = LLVMGetOperand(user, i);
      if (!is_better_wide(&widening, mask, user))
        continue;
      LLVMValueRef wide = wide_of(&widening, mask);
      LLVMPositionBuilderBefore(widening.builder, user);
      LLVMSetOperand(user, i, narrow(&widening, wide));
    }
  }
  chg_map_clear(&widening.widened);
  LLVMDisposeBuilder(widening.builder);
}
