/* Proves that a kernel's regions can take turns, and finds how little of each slot must be kept.
 *
 * The entry remembers one wait for each level. So the threads that stand at waits of one level must
 * all be at the same one; if that cannot be shown, the kernel is left to the fibers. A slot is kept
 * once for the block, or once for a gang, only if all who hold it wrote it at the same exit in the
 * same run of a region, or wrote the same value. */
#include "compiler/lower/split/split.h"

#include <stdlib.h>

/* The CPU's loops have 8 MiB of stack. */
enum { MOST_BLOCK_BYTES = 7 << 20, FRAME_ALIGNMENT = 64 };

static const shape_t uniform = {.kind = SHAPE_EXACT}, varying = {.kind = SHAPE_VARYING};

static int index_of_slot(const region_t *region, unsigned slot) {
  for (unsigned i = 0; i < region->slot_count; i++)
    if (region->slots[i] == slot)
      return (int)i;
  return -1;
}

LLVMValueRef chg_written_value(const split_t *split, const region_t *from, unsigned to,
                               unsigned index) {
  LLVMValueRef value = LLVMGetOperand(from->exits[to], index + 1);
  int own = index_of_slot(from, split->regions[to].slots[index]);
  return own >= 0 && value == LLVMGetParam(from->function, FIXED_PARAMS + (unsigned)own) ? NULL
                                                                                         : value;
}

static int target_of(LLVMBasicBlockRef block) {
  LLVMValueRef call = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block));
  return call && chg_ir_calls(call, EXIT_MARKER)
             ? (int)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0))
             : -1;
}

/* A full gang can start again only before its first effect, so its checks move up to there. */
static void hoist_checks(const graph_t *graph) {
  for (const node_t *node = graph->nodes + 1; node < graph->nodes + graph->count; node++) {
    EACH_IN_BLOCK(check, node->block) {
      if (!node->is_doomed && (LLVMIsAICmpInst(check) || LLVMIsAGetElementPtrInst(check)))
        chg_hoist(check, graph->nodes[0].block);
    }
  }
}

static bool prepare(const split_t *split, region_t *region) {
  region->exits = chg_new_array(split->region_count, sizeof(LLVMValueRef));
  if (!chg_graph_make(&region->graph, region->function))
    return false;
  hoist_checks(&region->graph);
  for (int n = 0; n < region->graph.count; n++) {
    LLVMBasicBlockRef block = region->graph.nodes[n].block;
    if (target_of(block) >= 0)
      region->exits[target_of(block)] =
          LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block));
  }
  chg_flow_make(&region->flows[FLOW_SCALAR], &region->graph, FLOW_SCALAR, 1, NULL);
  return true;
}

typedef struct {
  split_t *split;
  bool changed, fails;
} planner_t;

static void weaken(planner_t *planner, unsigned number, shape_t shape, bool is_common,
                   bool is_agreed) {
  slot_t *slot = &planner->split->slots[number];
  shape = chg_meet_shapes(slot->shape, shape);
  is_common &= slot->is_common && is_uniform(shape);
  is_agreed &= slot->is_agreed;
  planner->changed |= shape.kind != slot->shape.kind || is_common != slot->is_common ||
                      is_agreed != slot->is_agreed;
  slot->shape = shape;
  slot->is_common = is_common;
  slot->is_agreed = is_agreed;
}

static void analyse(const split_t *split, region_t *region) {
  shape_t *shapes = chg_new_array(region->slot_count, sizeof *shapes);
  for (flow_mode_t mode = FLOW_COMMON; mode <= FLOW_FULL; mode++) {
    for (unsigned i = 0; i < region->slot_count; i++) {
      const slot_t *slot = &split->slots[region->slots[i]];
      bool is_same = mode == FLOW_BLOCK ? slot->is_agreed : slot->is_common;
      shapes[i] = is_same ? uniform : mode <= FLOW_BLOCK ? varying : slot->shape;
    }
    chg_flow_free(&region->flows[mode]);
    chg_flow_make(&region->flows[mode], &region->graph, mode, split->lanes, shapes);
  }
  free(shapes);
  chg_choose_versions(split, region);
}

/* One thread at a time cannot tell a base, since its own value may be poison, or may have been read
 * after another thread's store. */
static void follow_writes(planner_t *planner, const region_t *region, unsigned to) {
  const region_t *next = &planner->split->regions[to];
  for (unsigned i = 0; i < next->slot_count; i++) {
    LLVMValueRef value = chg_written_value(planner->split, region, to, i);
    if (!value)
      continue;
    shape_t shape = chg_meet_shapes(chg_shape_of(&region->flows[FLOW_MASKED], value),
                                    chg_shape_of(&region->flows[FLOW_FULL], value));
    bool is_common = is_uniform(chg_shape_of(&region->flows[FLOW_COMMON], value));
    weaken(planner, next->slots[i], region->lacks_masks && !is_common ? varying : shape, is_common,
           is_uniform(chg_shape_of(&region->flows[FLOW_BLOCK], value)));
  }
}

/* ---- Threads that part ---- */

static void let_coexist(planner_t *planner, unsigned a, unsigned b) {
  split_t *split = planner->split;
  if (a == b || *coexistence(split, a, b))
    return;
  *coexistence(split, a, b) = *coexistence(split, b, a) = planner->changed = true;
  planner->fails |= split->regions[a].level == split->regions[b].level;
}

/* Some of a region's threads go to `a`, and others to `b`. */
static void part(planner_t *planner, region_t *region, unsigned a, unsigned b) {
  const region_t *first = &planner->split->regions[a], *second = &planner->split->regions[b];
  let_coexist(planner, a, b);
  region->shares_gangs = true;
  for (unsigned i = 0; i < first->slot_count; i++) {
    int k = index_of_slot(second, first->slots[i]);
    if (k >= 0 && LLVMGetOperand(region->exits[a], i + 1) !=
                      LLVMGetOperand(region->exits[b], (unsigned)k + 1))
      weaken(planner, first->slots[i], varying, false, false);
  }
}

static void mark_reached(const graph_t *graph, int node, bool *is_reached) {
  if (node == NO_NODE || node == graph->count || is_reached[node])
    return;
  is_reached[node] = true;
  mark_reached(graph, graph->nodes[node].next[0], is_reached);
  mark_reached(graph, graph->nodes[node].next[1], is_reached);
}

/* If two exits both get threads, those of the later are pending somewhere while the earlier runs.
 */
static void find_partings(planner_t *planner, region_t *region, unsigned to) {
  const graph_t *graph = &region->graph;
  const flow_t *flow = &region->flows[FLOW_BLOCK];
  int exit = chg_node_of(graph, region->exits[to]);
  if (chg_first_pending(flow, exit) == NO_NODE)
    return;
  planner->split->keeps_everyone = false;
  bool *is_reached = chg_new_array((size_t)graph->count, sizeof(bool));
  for (int n = 0; n < graph->count; n++)
    if (chg_is_pending(flow, exit, n))
      mark_reached(graph, n, is_reached);
  for (int n = 0; n < graph->count; n++)
    if (is_reached[n] && target_of(graph->nodes[n].block) >= 0)
      part(planner, region, to, (unsigned)target_of(graph->nodes[n].block));
  free(is_reached);
}

/* The region may run while threads stand at a wait of a higher level, and hold that one's slots. */
static void run_beside(planner_t *planner, region_t *region, unsigned to, unsigned parked) {
  split_t *split = planner->split;
  let_coexist(planner, to, parked);
  region->shares_gangs = true;
  for (unsigned i = 0; i < split->regions[to].slot_count; i++) {
    unsigned slot = split->regions[to].slots[i];
    if (chg_written_value(split, region, to, i) &&
        index_of_slot(&split->regions[parked], slot) >= 0)
      weaken(planner, slot, varying, false, false);
  }
}

static void follow_region(planner_t *planner, unsigned number) {
  split_t *split = planner->split;
  region_t *region = &split->regions[number];
  analyse(split, region);
  for (unsigned to = 0; to < split->region_count; to++) {
    if (!region->exits[to])
      continue;
    follow_writes(planner, region, to);
    find_partings(planner, region, to);
    for (unsigned other = 0; other < split->region_count; other++)
      if (*coexistence(split, number, other) && split->regions[other].level > region->level)
        run_beside(planner, region, to, other);
  }
}

/* ---- Frames ---- */

static uint64_t take_room(uint64_t *frame_bytes, uint64_t size) {
  uint64_t alignment = size & -size;
  uint64_t offset = chg_round_up(
      *frame_bytes, alignment && alignment < FRAME_ALIGNMENT ? alignment : FRAME_ALIGNMENT);
  *frame_bytes = offset + size;
  return offset;
}

static bool lay_out_frame(split_t *split) {
  unsigned lanes = split->lanes;
  slot_t *end = split->slots + split->slot_count;
  for (slot_t *slot = split->slots; slot < end; slot++)
    if (slot->shape.kind > SHAPE_EXACT)
      slot->lanes = take_room(&split->frame_bytes[chg_frame_of_lanes(slot)],
                              lanes * chg_ir_size(split->unit->ir, slot->type));
  uint64_t *usual = &split->frame_bytes[FRAME_USUAL];
  uint64_t alignment = *usual ? 4 * lanes : 8;
  for (slot_t *slot = split->slots; slot < end; slot++)
    if (!slot->is_common && slot->shape.kind != SHAPE_VARYING)
      slot->base = take_room(usual, chg_ir_size(split->unit->ir, slot->type));
  for (slot_t *slot = split->slots; slot < end; slot++)
    if (is_checked(slot->shape))
      slot->holds = take_room(usual, 1);
  *usual = chg_round_up(*usual, alignment);
  uint64_t most = split->joins_rows ? CPU_MOST_JOINED_THREADS : MOST_THREADS;
  uint64_t threads = split->region_count > 1 ? most + lanes : lanes;
  return chg_most_gangs(split) * (*usual + split->frame_bytes[FRAME_SPARE]) +
             threads * split->local_bytes <=
         MOST_BLOCK_BYTES;
}

bool chg_plan(split_t *split) {
  for (unsigned i = 0; i < split->region_count; i++)
    if (!prepare(split, &split->regions[i]))
      return false;
  split->may_coexist =
      chg_new_array((size_t)split->region_count * split->region_count, sizeof(bool));
  split->keeps_everyone = true;
  planner_t planner = {split, true, false};
  while (planner.changed && !planner.fails) {
    planner.changed = false;
    for (unsigned i = 0; i < split->region_count; i++)
      follow_region(&planner, i);
  }
  for (unsigned i = 0; i < split->region_count && split->keeps_everyone; i++)
    chg_find_guards(split, &split->regions[i]);
  return !planner.fails && lay_out_frame(split);
}
