/* A region's values as a gang has them: in parts, as vectors, or for one lane. */
#include "compiler/lower/split/gang.h"

enum { DEEPEST_RECOMPUTATION = 4 };

LLVMBasicBlockRef chg_new_block(const entry_t *entry) {
  return LLVMAppendBasicBlockInContext(entry->split->unit->module->context, entry->function, "");
}

void chg_branch_unless(const entry_t *entry, LLVMValueRef condition, LLVMBasicBlockRef otherwise) {
  LLVMBasicBlockRef next = chg_new_block(entry);
  LLVMBuildCondBr(entry->builder, condition, next, otherwise);
  LLVMPositionBuilderAtEnd(entry->builder, next);
}

static void branch_with_odds(const entry_t *entry, LLVMValueRef condition,
                             LLVMBasicBlockRef otherwise, unsigned odds) {
  static const char kind[] = "branch_weights";
  LLVMContextRef context = entry->split->unit->module->context;
  LLVMBasicBlockRef block = LLVMGetInsertBlock(entry->builder);
  chg_branch_unless(entry, condition, otherwise);
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(context, kind, sizeof kind - 1),
                               LLVMValueAsMetadata(chg_integer(entry, 32, odds)),
                               LLVMValueAsMetadata(chg_integer(entry, 32, 1))};
  LLVMSetMetadata(
      LLVMGetBasicBlockTerminator(block), chg_ir_metadata_kind(condition, "prof"),
      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, weights, COUNT_OF(weights))));
}

void chg_expect(const entry_t *entry, LLVMValueRef condition, LLVMBasicBlockRef otherwise) {
  branch_with_odds(entry, condition, otherwise, 50);
}

void chg_expect_surely(const entry_t *entry, LLVMValueRef condition, LLVMBasicBlockRef otherwise) {
  branch_with_odds(entry, condition, otherwise, 2000);
}

LLVMValueRef chg_get(const entry_t *entry, LLVMValueRef variable) {
  return LLVMBuildLoad2(entry->builder, LLVMGetAllocatedType(variable), variable, "");
}

LLVMValueRef chg_integer(const entry_t *entry, unsigned bits, uint64_t value) {
  return LLVMConstInt(chg_ir_integer(entry->split->unit->ir, bits), value, false);
}

static void store_before(LLVMValueRef instruction, LLVMValueRef value, LLVMValueRef variable) {
  LLVMBuilderRef builder = chg_ir_before(instruction);
  LLVMBuildStore(builder, value, variable);
  LLVMDisposeBuilder(builder);
}

LLVMValueRef chg_new_variable(gang_t *gang, int loop, LLVMValueRef start) {
  LLVMValueRef variable = chg_ir_add_local(gang->entry->function, LLVMTypeOf(start));
  store_before(LLVMGetFirstInstruction(loop == NO_NODE ? gang->first : gang->nodes[loop].head),
               start, variable);
  return variable;
}

void chg_go_to(gang_t *gang, LLVMBasicBlockRef block) {
  LLVMPositionBuilderAtEnd(gang->builder, block);
  gang->epoch++;
}

LLVMTypeRef chg_part_type(const gang_t *gang, LLVMTypeRef type, part_t part) {
  return part == PART_BASE    ? type
         : part == PART_HOLDS ? chg_ir_integer(gang->entry->split->unit->ir, 1)
                              : LLVMVectorType(type, gang->entry->lanes);
}

built_value_t *chg_built(const gang_t *gang, LLVMValueRef value) {
  int number = chg_value_number(gang->flow->graph, value);
  return number < 0 ? NULL : &gang->values[number];
}

LLVMValueRef chg_part_of(gang_t *gang, LLVMValueRef value, part_t part) {
  if (part == PART_HOLDS && !is_checked(chg_shape_of(gang->flow, value)))
    return chg_integer(gang->entry, 1, true);
  built_value_t *built = chg_built(gang, value);
  if (!built)
    return value;
  int node = LLVMIsAInstruction(value) ? chg_node_of(gang->flow->graph, value) : 0;
  if (node == 0 || node == gang->node)
    return built->parts[part];
  if (!built->variables[part]) {
    built->variables[part] = chg_new_variable(gang, gang->flow->graph->nodes[node].loop,
                                              LLVMGetPoison(LLVMTypeOf(built->parts[part])));
    store_before(LLVMGetBasicBlockTerminator(gang->nodes[node].body_end), built->parts[part],
                 built->variables[part]);
  }
  return chg_get(gang->entry, built->variables[part]);
}

LLVMValueRef chg_broadcast(const gang_t *gang, LLVMValueRef scalar) {
  LLVMValueRef zero = chg_integer(gang->entry, 32, 0);
  LLVMValueRef none = LLVMGetPoison(chg_part_type(gang, LLVMTypeOf(scalar), PART_LANES));
  return LLVMBuildShuffleVector(
      gang->builder, LLVMBuildInsertElement(gang->builder, none, scalar, zero, ""), none,
      LLVMConstNull(chg_part_type(gang, LLVMTypeOf(zero), PART_LANES)), "");
}

static bool is_pointer(LLVMValueRef value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static LLVMValueRef step_of(const gang_t *gang, LLVMValueRef base, int64_t stride) {
  unsigned bits = is_pointer(base) ? 64 : LLVMGetIntTypeWidth(LLVMTypeOf(base));
  return chg_integer(gang->entry, bits, (uint64_t)stride & (UINT64_MAX >> (64 - bits)));
}

static LLVMValueRef add_bytes(const gang_t *gang, LLVMValueRef pointer, LLVMValueRef bytes) {
  return LLVMBuildGEP2(gang->builder, chg_ir_integer(gang->entry->split->unit->ir, 8), pointer,
                       &bytes, 1, "");
}

LLVMValueRef chg_advance(const gang_t *gang, LLVMValueRef base, int64_t stride, LLVMValueRef lane) {
  if (!stride)
    return base;
  LLVMValueRef step = step_of(gang, base, stride);
  step = LLVMBuildMul(
      gang->builder, LLVMBuildIntCast2(gang->builder, lane, LLVMTypeOf(step), false, ""), step, "");
  return is_pointer(base) ? add_bytes(gang, base, step)
                          : LLVMBuildAdd(gang->builder, base, step, "");
}

static LLVMValueRef spread(gang_t *gang, LLVMValueRef value) {
  LLVMValueRef base = chg_part_of(gang, value, PART_BASE), steps[MOST_LANES];
  int64_t stride = chg_shape_of(gang->flow, value).stride;
  if (!stride)
    return chg_broadcast(gang, base);
  for (unsigned lane = 0; lane < gang->entry->lanes; lane++)
    steps[lane] = step_of(gang, base, stride * (int64_t)lane);
  LLVMValueRef all = LLVMConstVector(steps, gang->entry->lanes);
  return is_pointer(base) ? add_bytes(gang, base, all)
                          : LLVMBuildAdd(gang->builder, chg_broadcast(gang, base), all, "");
}

static bool keeps_lanes(LLVMValueRef value) {
  return LLVMIsAArgument(value) || LLVMIsAPHINode(value);
}

static LLVMValueRef divide_unless_it_holds(gang_t *gang, LLVMValueRef division) {
  LLVMValueRef affine = spread(gang, division);
  LLVMValueRef result = chg_ir_add_local(gang->entry->function, LLVMTypeOf(affine));
  LLVMBuildStore(gang->builder, affine, result);
  LLVMBasicBlockRef after = chg_new_block(gang->entry);
  chg_branch_unless(
      gang->entry, LLVMBuildNot(gang->builder, chg_part_of(gang, division, PART_HOLDS), ""), after);
  LLVMBuildStore(gang->builder, chg_widen(gang, division), result);
  LLVMBuildBr(gang->builder, after);
  chg_go_to(gang, after);
  return chg_get(gang->entry, result);
}

/* A checked value's lanes are computed where they are needed, which is mostly off the usual path.
 */
LLVMValueRef chg_vector_of(gang_t *gang, LLVMValueRef value) {
  shape_t shape = chg_shape_of(gang->flow, value);
  if (shape.kind == SHAPE_VARYING)
    return chg_part_of(gang, value, PART_LANES);
  if (shape.kind == SHAPE_EXACT)
    return spread(gang, value);
  if (keeps_lanes(value)) {
    LLVMValueRef holds = chg_part_of(gang, value, PART_HOLDS), affine = spread(gang, value);
    return LLVMBuildSelect(gang->builder, holds, affine, chg_part_of(gang, value, PART_LANES), "");
  }
  built_value_t *built = chg_built(gang, value);
  if (!built->vector || built->epoch != gang->epoch) {
    built->vector =
        chg_is_division(value) ? divide_unless_it_holds(gang, value) : chg_widen(gang, value);
    built->epoch = gang->epoch;
  }
  return built->vector;
}

static LLVMValueRef lane_of(gang_t *gang, LLVMValueRef value, LLVMValueRef lane, int depth);

static LLVMValueRef clone(gang_t *gang, LLVMValueRef instruction, LLVMValueRef lane, int depth) {
  LLVMValueRef copy = LLVMInstructionClone(instruction);
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++)
    LLVMSetOperand(copy, i, lane_of(gang, LLVMGetOperand(copy, i), lane, depth));
  LLVMInsertIntoBuilder(gang->builder, copy);
  return copy;
}

/* An address is cheaper to compute again than to take out of a vector. */
static LLVMValueRef lane_of(gang_t *gang, LLVMValueRef value, LLVMValueRef lane, int depth) {
  shape_t shape = chg_shape_of(gang->flow, value);
  if (shape.kind == SHAPE_EXACT)
    return chg_advance(gang, chg_part_of(gang, value, PART_BASE), shape.stride, lane);
  if (depth > 0 &&
      (LLVMIsAGetElementPtrInst(value) || LLVMIsAZExtInst(value) || LLVMIsASExtInst(value)))
    return clone(gang, value, lane, depth - 1);
  return LLVMBuildExtractElement(gang->builder, chg_vector_of(gang, value), lane, "");
}

LLVMValueRef chg_lane_of(gang_t *gang, LLVMValueRef value, LLVMValueRef lane) {
  return lane_of(gang, value, lane, DEEPEST_RECOMPUTATION);
}

LLVMValueRef chg_clone_for_lane(gang_t *gang, LLVMValueRef instruction, LLVMValueRef lane) {
  return clone(gang, instruction, lane, DEEPEST_RECOMPUTATION);
}

LLVMValueRef chg_bits_of(const gang_t *gang, LLVMValueRef mask) {
  LLVMValueRef all = chg_integer(gang->entry, 32, (1U << gang->entry->lanes) - 1);
  if (!mask)
    return all;
  LLVMTypeRef bits = chg_ir_integer(gang->entry->split->unit->ir, gang->entry->lanes);
  return LLVMBuildZExt(gang->builder, LLVMBuildBitCast(gang->builder, mask, bits, ""),
                       LLVMTypeOf(all), "");
}

LLVMValueRef chg_count_zeros(const entry_t *entry, const char *intrinsic, LLVMValueRef bits) {
  LLVMValueRef arguments[] = {bits, chg_integer(entry, 1, false)};
  return chg_ir_intrinsic(entry->builder, intrinsic, LLVMTypeOf(bits), arguments,
                          COUNT_OF(arguments));
}
