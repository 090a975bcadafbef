/* Makes a block's threads take each turn of a grid-stride loop together.
 *
 * A gang that ran such a loop alone would use part of a cache line and then jump far. A step at the
 * loop's head lets the other gangs use the rest first. It only reorders what different threads do,
 * so which loops get one is a matter of speed alone. */
#include "compiler/lower/split/split.h"

enum { FAR = 64, DEEPEST_SEARCH = 6 };

static bool is_within(const graph_t *graph, LLVMValueRef value, int loop) {
  int node = LLVMIsAInstruction(value) ? chg_node_of(graph, value) : NO_NODE;
  return node != NO_NODE && graph->nodes[node].loop == loop;
}

static bool is_large(const graph_t *graph, LLVMValueRef value, int loop) {
  if (!LLVMIsAConstantInt(value))
    return !is_within(graph, value, loop);
  return LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 && LLVMConstIntGetSExtValue(value) >= FAR;
}

static bool has_large_increment(const graph_t *graph, LLVMValueRef phi, int loop) {
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMValueRef next = LLVMGetIncomingValue(phi, i);
    if (!is_within(graph, next, loop) || LLVMGetNumOperands(next) != 2)
      continue;
    for (unsigned k = 0; k < 2; k++)
      if (is_within(graph, LLVMGetOperand(next, k), loop) &&
          is_large(graph, LLVMGetOperand(next, !k), loop))
        return true;
  }
  return false;
}

/* Whether a value seems to move far from one turn of the loop to the next. */
static bool moves_far(const graph_t *graph, LLVMValueRef value, int loop, int depth) {
  if (!is_within(graph, value, loop) || depth == 0 || LLVMIsALoadInst(value))
    return false;
  if (LLVMIsAPHINode(value))
    return has_large_increment(graph, value, loop);
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
    LLVMValueRef operand = LLVMGetOperand(value, i);
    if ((LLVMGetInstructionOpcode(value) == LLVMMul && is_large(graph, operand, loop)) ||
        moves_far(graph, operand, loop, depth - 1))
      return true;
  }
  return false;
}

static bool streams(const flow_t *flow, LLVMValueRef access, int loop) {
  enum { LARGEST_ELEMENT = 32 };
  if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access))
    return false;
  LLVMValueRef address = LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
  int64_t stride = chg_shape_of(flow, address).stride;
  return stride > 0 && stride <= LARGEST_ELEMENT && !chg_cpu_is_shared(address) &&
         moves_far(flow->graph, address, loop, DEEPEST_SEARCH);
}

/* A loop that waits is in step already, and one that holds others does much for each access. */
static bool wants_step(const flow_t *flow, int loop) {
  const graph_t *graph = flow->graph;
  bool wants = false;
  for (const node_t *node = &graph->nodes[loop]; node < graph->nodes + graph->count; node++) {
    if (node->outer == loop)
      return false;
    if (node->loop != loop)
      continue;
    EACH_IN_BLOCK(instruction, node->block) {
      if (chg_ir_calls(instruction, WAIT_MARKER))
        return false;
      wants |= streams(flow, instruction, loop);
    }
  }
  return wants;
}

/* Makes a counter its start plus what it has gained. The gain is usually common to the block, and
 * the start can be worked out again, so no gang has to store the counter. */
static void count_from_zero(const graph_t *graph, LLVMValueRef phi, int loop, LLVMValueRef first) {
  unsigned back = is_within(graph, LLVMGetIncomingValue(phi, 1), loop);
  LLVMValueRef next = LLVMGetIncomingValue(phi, back), start = LLVMGetIncomingValue(phi, !back);
  if (!is_within(graph, next, loop) || LLVMGetInstructionOpcode(next) != LLVMAdd ||
      LLVMIsAConstant(start))
    return;
  unsigned other = LLVMGetOperand(next, 0) == phi;
  LLVMValueRef step = LLVMGetOperand(next, other);
  if (LLVMGetOperand(next, !other) != phi || is_within(graph, step, loop))
    return;
  LLVMBuilderRef builder = chg_ir_before(first);
  LLVMValueRef counter = LLVMBuildAdd(builder, start, start, "");
  LLVMReplaceAllUsesWith(phi, counter);
  LLVMSetOperand(counter, 1, phi);
  LLVMPositionBuilderBefore(builder, next);
  LLVMSetOperand(phi, back, LLVMBuildAdd(builder, phi, step, ""));
  LLVMSetOperand(phi, !back, LLVMConstNull(LLVMTypeOf(phi)));
  LLVMDisposeBuilder(builder);
}

void chg_add_steps(split_t *split, const graph_t *graph) {
  if (!chg_can_interleave(graph))
    return;
  flow_t flow;
  chg_flow_make(&flow, graph, FLOW_MASKED, split->lanes, NULL);
  for (int n = 0; n < graph->count && split->step_count < MOST_STEPS; n++) {
    if (graph->nodes[n].loop != n || !wants_step(&flow, n))
      continue;
    LLVMValueRef first = LLVMGetFirstInstruction(graph->nodes[n].block);
    while (LLVMIsAPHINode(first))
      first = LLVMGetNextInstruction(first);
    LLVMBuilderRef builder = chg_ir_before(first);
    chg_add_wait(builder, WAIT_STEP);
    LLVMDisposeBuilder(builder);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(graph->nodes[n].block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
      count_from_zero(graph, phi, n, first);
    split->step_count++;
  }
  chg_flow_free(&flow);
}
