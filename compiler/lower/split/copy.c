/* Copies a kernel, or the part of it that can be reached from a wait. A value that leaves its block
 * goes through a variable, so a copy may start anywhere. */
#include "compiler/lower/split/split.h"

#include <stdlib.h>

typedef struct {
  const split_t *split;
  LLVMValueRef function;
  LLVMBuilderRef builder;
  LLVMBasicBlockRef block; /* the original of the one that is being made */
  value_map_t fixed;       /* copies that every block can use */
  value_map_t copies, variables, incoming;
  LLVMBasicBlockRef *queue;
  size_t queued;
  const LLVMValueRef *slot_values;
} copier_t;

static LLVMValueRef variable_of(copier_t *copier, value_map_t *variables, LLVMValueRef value) {
  LLVMValueRef variable = chg_map_get(variables, value);
  if (!variable) {
    variable = chg_ir_add_local(copier->function, LLVMTypeOf(value));
    chg_map_put(variables, value, variable);
  }
  return variable;
}

static LLVMValueRef copy_of(copier_t *copier, LLVMValueRef value) {
  if (!LLVMIsAInstruction(value) && !LLVMIsAArgument(value))
    return value;
  LLVMValueRef fixed = chg_map_get(&copier->fixed, value);
  if (fixed)
    return fixed;
  if (LLVMGetInstructionParent(value) == copier->block)
    return chg_map_get(&copier->copies, value);
  return LLVMBuildLoad2(copier->builder, LLVMTypeOf(value),
                        variable_of(copier, &copier->variables, value), "");
}

static LLVMBasicBlockRef copy_of_block(copier_t *copier, LLVMBasicBlockRef block) {
  LLVMBasicBlockRef copy = chg_map_get(&copier->copies, LLVMBasicBlockAsValue(block));
  if (!copy) {
    copy =
        LLVMAppendBasicBlockInContext(copier->split->unit->module->context, copier->function, "");
    chg_map_put(&copier->copies, LLVMBasicBlockAsValue(block), copy);
    copier->queue[copier->queued++] = block;
  }
  return copy;
}

static LLVMValueRef clone(copier_t *copier, LLVMValueRef instruction) {
  static const char *const dropped[] = {"alias.scope", "noalias",    "invariant.load",
                                        "llvm.loop",   "DIAssignID", "llvm.access.group"};
  LLVMValueRef copy = LLVMInstructionClone(instruction);
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++) {
    LLVMValueRef operand = LLVMGetOperand(copy, i);
    LLVMSetOperand(copy, i,
                   LLVMValueIsBasicBlock(operand) ? LLVMBasicBlockAsValue(copy_of_block(
                                                        copier, LLVMValueAsBasicBlock(operand)))
                                                  : copy_of(copier, operand));
  }
  for (size_t i = 0; i < COUNT_OF(dropped); i++)
    LLVMSetMetadata(copy, chg_ir_metadata_kind(copy, dropped[i]), NULL);
  LLVMInsertIntoBuilder(copier->builder, copy);
  return copy;
}

static bool leaves_block(LLVMValueRef instruction) {
  for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
    if (LLVMIsAPHINode(LLVMGetUser(use)) ||
        LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(instruction))
      return true;
  return false;
}

static void copy_terminator(copier_t *copier) {
  LLVMValueRef last = LLVMGetBasicBlockTerminator(copier->block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
    for (LLVMValueRef phi = LLVMGetFirstInstruction(LLVMGetSuccessor(last, i)); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
      LLVMBuildStore(copier->builder, copy_of(copier, chg_incoming_value(phi, copier->block)),
                     variable_of(copier, &copier->incoming, phi));
  }
  clone(copier, last);
}

static void add_exit(copier_t *copier) {
  const split_t *split = copier->split;
  LLVMModuleRef ir = split->unit->ir;
  unsigned number = 1;
  while (split->regions[number].start !=
         LLVMGetSuccessor(LLVMGetBasicBlockTerminator(copier->block), 0))
    number++;
  const region_t *next = &split->regions[number];
  LLVMValueRef *arguments = chg_new_array(next->slot_count + 1, sizeof(LLVMValueRef));
  arguments[0] = LLVMConstInt(chg_ir_integer(ir, 32), number, false);
  for (unsigned i = 0; i < next->slot_count; i++)
    arguments[i + 1] = copy_of(copier, copier->slot_values[next->slots[i]]);
  chg_ir_call(copier->builder, EXIT_MARKER, chg_ir_void(ir), arguments, next->slot_count + 1);
  LLVMBuildRetVoid(copier->builder);
  free(arguments);
}

static void copy_block(copier_t *copier) {
  EACH_IN_BLOCK(instruction, copier->block) {
    if (chg_ir_calls(instruction, WAIT_MARKER)) {
      add_exit(copier);
      return;
    }
    if (LLVMIsATerminatorInst(instruction) || chg_is_hint(instruction))
      continue;
    LLVMValueRef copy =
        LLVMIsAPHINode(instruction)
            ? LLVMBuildLoad2(copier->builder, LLVMTypeOf(instruction),
                             variable_of(copier, &copier->incoming, instruction), "")
            : clone(copier, instruction);
    chg_map_put(&copier->copies, instruction, copy);
    if (leaves_block(instruction))
      LLVMBuildStore(copier->builder, copy, variable_of(copier, &copier->variables, instruction));
  }
  copy_terminator(copier);
}

/* Makes the function, and copies the first block but for its terminator. */
static copier_t begin(const split_t *split, LLVMValueRef from, const region_t *region) {
  LLVMModuleRef ir = split->unit->ir;
  unsigned count = FIXED_PARAMS + (region ? region->slot_count : 0);
  LLVMTypeRef *types = chg_new_array(count, sizeof(LLVMTypeRef));
  LLVMGetParamTypes(LLVMGlobalGetValueType(from), types);
  types[PARAM_RANK] = chg_ir_integer(ir, 64);
  types[PARAM_LOCALS] = types[PARAM_MEETING] = chg_ir_pointer(ir);
  for (unsigned i = FIXED_PARAMS; i < count; i++)
    types[i] = split->slots[region->slots[i - FIXED_PARAMS]].type;
  copier_t copier = {.split = split,
                     .function = LLVMAddFunction(
                         ir, "chg part", LLVMFunctionType(chg_ir_void(ir), types, count, false)),
                     .block = LLVMGetEntryBasicBlock(from),
                     .queue = chg_new_array(LLVMCountBasicBlocks(from), sizeof(LLVMBasicBlockRef))};
  free(types);
  chg_cpu_mark_fixed(copier.function, split->kernel);
  copier.builder = chg_ir_begin(copier.function);
  LLVMBuildAlloca(copier.builder, chg_ir_pointer(ir), ""); /* for chg_ir_add_local to go before */
  for (unsigned i = 0; i < LLVMCountParams(from); i++)
    chg_map_put(&copier.fixed, LLVMGetParam(from, i), LLVMGetParam(copier.function, i));
  EACH_IN_BLOCK(instruction, copier.block) {
    if (!LLVMIsATerminatorInst(instruction) && !chg_is_hint(instruction))
      chg_map_put(&copier.fixed, instruction, clone(&copier, instruction));
  }
  return copier;
}

static LLVMValueRef finish(copier_t *copier) {
  for (size_t i = 0; i < copier->queued; i++) {
    copier->block = copier->queue[i];
    LLVMPositionBuilderAtEnd(copier->builder, copy_of_block(copier, copier->block));
    copy_block(copier);
  }
  value_map_t *maps[] = {&copier->fixed, &copier->copies, &copier->variables, &copier->incoming};
  for (size_t i = 0; i < COUNT_OF(maps); i++)
    chg_map_clear(maps[i]);
  free(copier->queue);
  LLVMDisposeBuilder(copier->builder);
  return copier->function;
}

void chg_copy_thread(split_t *split) {
  copier_t copier = begin(split, split->thread, NULL);
  copy_terminator(&copier);
  split->whole = finish(&copier);
}

void chg_copy_region(const split_t *split, region_t *region, const LLVMValueRef *values) {
  copier_t copier = begin(split, split->whole, region);
  copier.slot_values = values;
  for (unsigned i = 0; i < region->slot_count; i++)
    LLVMBuildStore(copier.builder, LLVMGetParam(copier.function, FIXED_PARAMS + i),
                   variable_of(&copier, &copier.variables, values[region->slots[i]]));
  LLVMBuildBr(copier.builder, copy_of_block(&copier, region->start));
  region->function = finish(&copier);
}
