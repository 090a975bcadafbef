/* Asks for memory that later gangs will use. Kernels are written for a GPU's order of accesses,
 * which jumps about more than a processor's prefetchers can follow. A wrong guess only costs time.
 */
#include "compiler/lower/split/gang.h"

#include <stdlib.h>

enum { DEEPEST = 8, FEWEST_STRIPES = 4, LONGEST_STRIPE = 4096, MOST_UNDER_MASKS = 8 };

/* ---- Stripes ----
 * A thread often has several elements, a fixed distance apart, and its neighbours' fill the gaps.
 * The gangs that share such a tile then ask for the next tile in the order of its addresses. */

/* An address as a sum of a constant and of other terms, of which it keeps only a hash. */
typedef struct {
  uint64_t constant, terms;
} sum_t;

static void add_terms(sum_t *sum, LLVMValueRef value, uint64_t factor, int depth) {
  LLVMOpcode opcode =
      depth && LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMPHI;
  if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64) {
    sum->constant += factor * (uint64_t)LLVMConstIntGetSExtValue(value);
  } else if (opcode == LLVMZExt || opcode == LLVMSExt) {
    add_terms(sum, LLVMGetOperand(value, 0), factor, depth - 1);
  } else if (opcode == LLVMAdd || opcode == LLVMOr) {
    add_terms(sum, LLVMGetOperand(value, 0), factor, depth - 1);
    add_terms(sum, LLVMGetOperand(value, 1), factor, depth - 1);
  } else if (opcode == LLVMGetElementPtr && LLVMGetNumOperands(value) == 2) {
    LLVMModuleRef ir = LLVMGetGlobalParent(chg_ir_function_of(value));
    add_terms(sum, LLVMGetOperand(value, 0), factor, depth - 1);
    add_terms(sum, LLVMGetOperand(value, 1), chg_ir_size(ir, LLVMGetGEPSourceElementType(value)),
              depth - 1);
  } else {
    uint64_t mixed = (uintptr_t)value * UINT64_C(0x9e3779b97f4a7c15);
    sum->terms += factor * (mixed ^ mixed >> 29);
  }
}

static sum_t sum_of(LLVMValueRef address) {
  sum_t sum = {0};
  add_terms(&sum, address, 1, DEEPEST);
  return sum;
}

/* The region's addresses that differ from one of them by a constant. */
typedef struct {
  uint64_t below, above; /* how far they reach */
  uint64_t distance;     /* the greatest power of 2 that divides each difference */
  uint64_t count;
} stripes_t;

static stripes_t find_stripes(const gang_t *gang, LLVMValueRef address) {
  stripes_t stripes = {0};
  sum_t own = sum_of(address);
  EACH_INSTRUCTION(access, gang->region->function) {
    if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access))
      continue;
    sum_t other = sum_of(LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL));
    if (other.terms != own.terms)
      continue;
    uint64_t difference = other.constant - own.constant;
    uint64_t *reach = (int64_t)difference < 0 ? &stripes.below : &stripes.above;
    difference = (int64_t)difference < 0 ? -difference : difference;
    *reach = difference > *reach ? difference : *reach;
    stripes.distance |= difference;
    stripes.count++;
  }
  stripes.distance &= -stripes.distance;
  return stripes;
}

static LLVMValueRef place_in_next_tile(gang_t *gang, LLVMValueRef address) {
  const entry_t *entry = gang->entry;
  stripes_t stripes = find_stripes(gang, address);
  uint64_t run = (uint64_t)chg_shape_of(gang->flow, address).stride * entry->lanes;
  if (stripes.distance <= run || stripes.distance > LONGEST_STRIPE)
    return NULL;
  uint64_t count = (stripes.below + stripes.above) / stripes.distance + 1;
  if (count < FEWEST_STRIPES || count > stripes.count)
    return NULL;
  LLVMValueRef first = chg_advance(gang, chg_part_of(gang, address, PART_BASE), -1,
                                   chg_integer(entry, 64, stripes.below));
  LLVMValueRef phase = LLVMBuildAnd(
      gang->builder,
      LLVMBuildPtrToInt(gang->builder, first, chg_ir_integer(entry->split->unit->ir, 64), ""),
      chg_integer(entry, 64, stripes.distance - 1), "");
  return chg_advance(
      gang, chg_advance(gang, first, (int64_t)count - 1, phase), 1,
      chg_integer(entry, 64, count * stripes.distance + stripes.below / stripes.distance * run));
}

/* ---- The next block ----
 * The same core usually runs it, and its threads do what these would with an x greater by the
 * width. */

static LLVMValueRef base_in_next_block(gang_t *gang, LLVMValueRef value, int depth) {
  shape_t shape = chg_shape_of(&gang->region->flows[FLOW_MASKED], value);
  if (shape.kind == SHAPE_VARYING || chg_shape_of(gang->flow, value).kind == SHAPE_VARYING ||
      !depth)
    return NULL;
  if (shape.kind == SHAPE_EXACT || LLVMIsAArgument(value) || LLVMIsAPHINode(value))
    return chg_advance(gang, chg_part_of(gang, value, PART_BASE), shape.stride, gang->entry->width);
  unsigned count = (unsigned)LLVMGetNumOperands(value), known = 0;
  LLVMValueRef *bases = chg_new_array(count, sizeof(LLVMValueRef));
  while (known < count &&
         (bases[known] = base_in_next_block(gang, LLVMGetOperand(value, known), depth - 1)))
    known++;
  LLVMValueRef base = known == count ? chg_build_base(gang, value, bases) : NULL;
  free(bases);
  return base;
}

static bool is_in_block_memory(LLVMValueRef address) {
  while (LLVMIsAGetElementPtrInst(address))
    address = LLVMGetOperand(address, 0);
  LLVMValueRef function = LLVMIsAArgument(address) ? LLVMGetParamParent(address) : NULL;
  return function ? address == LLVMGetParam(function, PARAM_LOCALS) ||
                        address == LLVMGetParam(function, PARAM_MEETING)
                  : chg_cpu_is_shared(address) ||
                        (LLVMIsALoadInst(address) &&
                         chg_fixed_place(address, &(uint64_t){0}) == PARAM_SELF);
}

static void ask_for(const gang_t *gang, LLVMValueRef address) {
  enum { READS = 0, LEVEL_2 = 2, DATA = 1 };
  const entry_t *entry = gang->entry;
  LLVMValueRef arguments[] = {address, chg_integer(entry, 32, READS),
                              chg_integer(entry, 32, LEVEL_2), chg_integer(entry, 32, DATA)};
  chg_ir_intrinsic(gang->builder, "llvm.prefetch", LLVMTypeOf(address), arguments,
                   COUNT_OF(arguments));
}

void chg_prefetch(gang_t *gang, LLVMValueRef address) {
  if (gang->flow->graph->nodes[gang->node].depth ||
      (gang->mask && gang->prefetches++ >= MOST_UNDER_MASKS) || is_in_block_memory(address))
    return;
  const entry_t *entry = gang->entry;
  LLVMValueRef place = gang->flow->mode == FLOW_FULL ? place_in_next_tile(gang, address) : NULL;
  if (!place && entry->split->joins_rows) /* the processor follows a long row better by itself */
    return;
  LLVMValueRef first = place ? place : base_in_next_block(gang, address, DEEPEST);
  if (first)
    ask_for(gang, first);
  /* The later half of a wide gang is often in another cache line. */
  if (first && !place && entry->lanes == MOST_LANES)
    ask_for(gang, chg_advance(gang, first, chg_shape_of(gang->flow, address).stride,
                              chg_integer(entry, 32, MOST_LANES / 2)));
  if (place) /* else the code generator leaves them all to the end, where they hold each other up */
    LLVMBuildFence(gang->builder, LLVMAtomicOrderingRelease, true, "");
}
