/* Whether a region can run in lock step, and whether that is likely to be quicker. */
#include "compiler/lower/arithmetic.h"
#include "compiler/lower/split/split.h"

bool chg_has_vector_form(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == 1) ||
         (chg_ir_is_usual_scalar(type) && kind != LLVMHalfTypeKind && kind != LLVMBFloatTypeKind);
}

bool chg_is_lane_wise(LLVMValueRef call) {
  return chg_calls_intrinsic(
      call, "fma fmuladd sqrt fabs copysign minnum maxnum minimum maximum floor ceil trunc rint "
            "nearbyint roundeven round sin cos tan smin smax umin umax abs ctpop ctlz cttz bswap "
            "bitreverse fshl fshr sadd.sat uadd.sat ssub.sat usub.sat");
}

static bool is_access(LLVMValueRef instruction) {
  return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
}

static LLVMValueRef accessed_value(LLVMValueRef access) {
  return LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
}

/* A thread that spins would keep the one that it waits for from going on. */
static bool can_widen(const flow_t *flow, const node_t *node, LLVMValueRef instruction) {
  effect_t effect = chg_effect_of(instruction);
  if (effect == EFFECT_UNKNOWN || (effect == EFFECT_UPDATES && node->depth))
    return false;
  if (is_uniform(chg_shape_of(flow, instruction)) || LLVMIsATerminatorInst(instruction))
    return true;
  if (is_access(instruction))
    return chg_has_vector_form(LLVMTypeOf(accessed_value(instruction))) &&
           chg_ir_is_usual_scalar(LLVMTypeOf(accessed_value(instruction)));
  LLVMTypeRef type = LLVMTypeOf(instruction);
  return chg_has_vector_form(type) || LLVMGetTypeKind(type) == LLVMVoidTypeKind;
}

static bool has_vector_slots(const split_t *split, const region_t *region) {
  for (unsigned i = 0; i < region->slot_count; i++) {
    const slot_t *slot = &split->slots[region->slots[i]];
    if (slot->shape.kind > SHAPE_EXACT && !chg_has_vector_form(slot->type))
      return false;
  }
  return true;
}

static bool can_run_in_lock_step(const split_t *split, const region_t *region) {
  const graph_t *graph = &region->graph;
  for (const node_t *node = graph->nodes; node < graph->nodes + graph->count; node++) {
    EACH_IN_BLOCK(instruction, node->block) {
      if (!node->is_doomed && (!can_widen(&region->flows[FLOW_MASKED], node, instruction) ||
                               !can_widen(&region->flows[FLOW_FULL], node, instruction)))
        return false;
    }
  }
  for (unsigned to = 0; to < split->region_count; to++)
    if (region->exits[to] && !has_vector_slots(split, &split->regions[to]))
      return false;
  return !graph->nodes[0].is_doomed && has_vector_slots(split, region);
}

/* ---- Costs, in about the time of one addition ---- */

static double scalar_cost(LLVMValueRef instruction) {
  if (LLVMIsAPHINode(instruction) || LLVMIsAGetElementPtrInst(instruction) ||
      LLVMIsAZExtInst(instruction) || LLVMIsASExtInst(instruction) || LLVMIsATruncInst(instruction))
    return 0;
  if (chg_is_division(instruction) || LLVMGetInstructionOpcode(instruction) == LLVMFDiv ||
      chg_ir_is_intrinsic_call(instruction, "llvm.sqrt."))
    return 8;
  bool is_call = LLVMIsACallInst(instruction) && !chg_ir_calls(instruction, EXIT_MARKER);
  return LLVMIsAAtomicRMWInst(instruction) || (is_call && !chg_is_lane_wise(instruction)) ? 8 : 1;
}

/* In a loop, a thread that ran alone would probably find its elements side by side. */
static double access_cost(const flow_t *flow, int node, LLVMValueRef access) {
  LLVMModuleRef ir = LLVMGetGlobalParent(flow->graph->function);
  shape_t address = chg_shape_of(flow, LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL));
  int64_t size = (int64_t)chg_ir_size(ir, LLVMTypeOf(accessed_value(access)));
  if (chg_is_run(address, size))
    return size > 4 ? 3 : 2;
  double each = (address.kind == SHAPE_EXACT ? 2 : 3) + (chg_first_pending(flow, node) != NO_NODE);
  return each * flow->lanes * (flow->graph->nodes[node].depth ? 2 : 1);
}

static double vector_cost(const flow_t *flow, int node, LLVMValueRef instruction) {
  if (chg_shape_of(flow, instruction).kind != SHAPE_VARYING ||
      chg_ir_calls(instruction, EXIT_MARKER))
    return scalar_cost(instruction);
  if (is_access(instruction))
    return access_cost(flow, node, instruction);
  if (chg_is_division(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
      (LLVMIsACallInst(instruction) && !chg_is_lane_wise(instruction)))
    return (scalar_cost(instruction) + 2) * flow->lanes;
  LLVMTypeRef type = LLVMTypeOf(instruction);
  bool is_wide = chg_ir_size(LLVMGetGlobalParent(flow->graph->function), type) > 4;
  return (LLVMIsAPHINode(instruction) ? flow->is_joined[node] : scalar_cost(instruction)) *
         (1 + is_wide);
}

static bool follows_counter(LLVMValueRef value, LLVMBasicBlockRef loop) {
  if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != loop)
    return false;
  if (LLVMIsAGetElementPtrInst(value) || LLVMIsACastInst(value) ||
      LLVMGetInstructionOpcode(value) == LLVMAdd) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
      if (follows_counter(LLVMGetOperand(value, i), loop))
        return true;
  }
  return LLVMIsAPHINode(value) != NULL;
}

/* Whether LLVM is likely to vectorise a thread's own loop along an array that a gang would gather
 * from. It may not reorder a sum of reals. */
static bool is_better_alone(const flow_t *flow, int n) {
  const node_t *node = &flow->graph->nodes[n];
  if (node->next[0] != n && node->next[1] != n)
    return false;
  bool gathers = false;
  EACH_IN_BLOCK(instruction, node->block) {
    if (LLVMIsAPHINode(instruction) &&
        LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMIntegerTypeKind)
      return false;
    if (!is_access(instruction))
      continue;
    LLVMValueRef address = LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) != NULL);
    if (!follows_counter(address, node->block))
      return false;
    shape_t shape = chg_shape_of(flow, address);
    gathers |= shape.kind == SHAPE_VARYING || shape.stride > (int64_t)sizeof(double);
  }
  return gathers;
}

/* How many times as quick a gang is as its threads would be, one by one. */
static double gain_from_vectors(const flow_t *flow, bool may_stay_whole) {
  enum { USUAL_TURNS = 16, DEEPEST = 4, THREAD_COST = 3, BRANCH_COST = 4, OWN_LANES = 4 };
  const graph_t *graph = flow->graph;
  double scalar = THREAD_COST, vector = 0;
  for (int n = 0; n < graph->count; n++) {
    const node_t *node = &graph->nodes[n];
    if (node->is_doomed)
      continue;
    double turns = 1;
    for (unsigned depth = 0; depth < node->depth && depth < DEEPEST; depth++)
      turns *= USUAL_TURNS;
    /* A gang stays in a loop until its last thread leaves. */
    double gang_turns = node->depth && flow->may_be_empty[node->loop] ? 1.5 * turns : turns;
    if (may_stay_whole && is_better_alone(flow, n))
      turns /= OWN_LANES;
    vector += gang_turns * BRANCH_COST * chg_diverges(flow, n);
    EACH_IN_BLOCK(instruction, node->block) {
      if (!node->depth && is_uniform(chg_shape_of(flow, instruction)) &&
          chg_has_uniform_operands(flow, instruction))
        continue;
      scalar += turns * scalar_cost(instruction);
      vector += gang_turns * vector_cost(flow, n, instruction);
    }
  }
  return scalar * flow->lanes / (vector + 1e-3);
}

/* Masked code is the slowest to compile, and a long region that gains little does without. */
void chg_choose_versions(const split_t *split, region_t *region) {
  enum { LONG_REGION = 100, GOOD_GAIN = 2 };
  bool may_stay_whole = split->region_count == 1 && !(split->kernel->flags & KERNEL_COOPERATES);
  double gain = can_run_in_lock_step(split, region)
                    ? gain_from_vectors(&region->flows[FLOW_FULL], may_stay_whole)
                    : 0;
  region->is_scalar |= gain <= 1;
  region->lacks_masks |= gain <= 1 || (gain < GOOD_GAIN && region->graph.value_count > LONG_REGION);
}
