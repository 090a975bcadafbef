/* What a gang reads as a region begins, and what it leaves at an exit. */
#include "compiler/lower/split/gang.h"

static bool is_boolean(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == 1;
}

/* A vector of booleans is bits, but a frame has a byte for each. */
static LLVMTypeRef stored_type(const gang_t *gang, const slot_t *slot) {
  return is_boolean(slot->type) ? chg_ir_integer(gang->entry->split->unit->ir, 8) : slot->type;
}

static LLVMValueRef load_at(const gang_t *gang, LLVMValueRef place, LLVMTypeRef type) {
  LLVMValueRef load = LLVMBuildLoad2(gang->builder, type, place, "");
  LLVMSetAlignment(load, 1);
  return load;
}

static void store_at(const gang_t *gang, LLVMValueRef place, LLVMValueRef value) {
  LLVMSetAlignment(LLVMBuildStore(gang->builder, value, place), 1);
}

static LLVMValueRef in_frame(const gang_t *gang, uint64_t offset) {
  return chg_ir_offset(gang->builder, gang->entry->frames[FRAME_USUAL], offset);
}

/* A thread that runs alone has its own lane, and a gang has them all. */
static LLVMValueRef place_of_lanes(const gang_t *gang, const slot_t *slot) {
  int64_t size = (int64_t)chg_ir_size(gang->entry->split->unit->ir, slot->type);
  LLVMValueRef frame = gang->entry->frames[chg_frame_of_lanes(slot)];
  return chg_advance(gang, chg_ir_offset(gang->builder, frame, slot->lanes), gang->lane ? size : 0,
                     gang->lane);
}

static LLVMValueRef load_lanes(const gang_t *gang, const slot_t *slot) {
  part_t part = gang->lane ? PART_BASE : PART_LANES;
  LLVMValueRef lanes =
      load_at(gang, place_of_lanes(gang, slot), chg_part_type(gang, stored_type(gang, slot), part));
  return LLVMBuildTruncOrBitCast(gang->builder, lanes, chg_part_type(gang, slot->type, part), "");
}

static void store_lanes(const gang_t *gang, const slot_t *slot, LLVMValueRef lanes) {
  if (gang->mask && gang->region->shares_gangs)
    lanes = LLVMBuildSelect(gang->builder, gang->mask, lanes, load_lanes(gang, slot), "");
  LLVMTypeRef type =
      chg_part_type(gang, stored_type(gang, slot), gang->lane ? PART_BASE : PART_LANES);
  store_at(gang, place_of_lanes(gang, slot),
           LLVMBuildZExtOrBitCast(gang->builder, lanes, type, ""));
}

static const slot_t *slot_of(const gang_t *gang, const region_t *region, unsigned index) {
  return &gang->entry->split->slots[region->slots[index]];
}

void chg_read_slots(gang_t *gang, const LLVMValueRef *common) {
  for (unsigned i = 0; i < FIXED_PARAMS; i++)
    gang->values[i].parts[PART_BASE] = gang->entry->arguments[i];
  for (unsigned i = 0; i < gang->region->slot_count; i++) {
    const slot_t *slot = slot_of(gang, gang->region, i);
    LLVMValueRef *parts = gang->values[FIXED_PARAMS + i].parts;
    if (slot->shape.kind != SHAPE_VARYING)
      parts[PART_BASE] =
          slot->is_common ? common[i] : load_at(gang, in_frame(gang, slot->base), slot->type);
    if (is_checked(slot->shape))
      parts[PART_HOLDS] =
          load_at(gang, in_frame(gang, slot->holds), chg_part_type(gang, NULL, PART_HOLDS));
    if (slot->shape.kind > SHAPE_EXACT && gang->flow->mode != FLOW_SCALAR)
      parts[PART_LANES] = load_lanes(gang, slot);
  }
}

void chg_narrow_to_lane(gang_t *gang) {
  for (unsigned i = 0; i < FIXED_PARAMS; i++) {
    LLVMValueRef *base = &gang->values[i].parts[PART_BASE];
    *base = chg_advance(gang, *base, i == PARAM_X || i == PARAM_RANK, gang->lane);
  }
  for (unsigned i = 0; i < gang->region->slot_count; i++) {
    const slot_t *slot = slot_of(gang, gang->region, i);
    LLVMValueRef *parts = gang->values[FIXED_PARAMS + i].parts;
    LLVMValueRef own = slot->shape.kind == SHAPE_VARYING
                           ? load_lanes(gang, slot)
                           : chg_advance(gang, parts[PART_BASE], slot->shape.stride, gang->lane);
    parts[PART_BASE] = is_checked(slot->shape) ? LLVMBuildSelect(gang->builder, parts[PART_HOLDS],
                                                                 own, load_lanes(gang, slot), "")
                                               : own;
  }
}

static void write_slot(gang_t *gang, unsigned number, LLVMValueRef value) {
  const slot_t *slot = &gang->entry->split->slots[number];
  if (slot->is_common)
    LLVMBuildStore(gang->builder, chg_part_of(gang, value, PART_BASE), gang->entry->common[number]);
  else if (slot->shape.kind != SHAPE_VARYING)
    store_at(gang, in_frame(gang, slot->base), chg_part_of(gang, value, PART_BASE));
  if (is_checked(slot->shape))
    store_at(gang, in_frame(gang, slot->holds), chg_part_of(gang, value, PART_HOLDS));
  if (slot->shape.kind == SHAPE_VARYING || is_checked(chg_shape_of(gang->flow, value)))
    store_lanes(gang, slot,
                gang->lane ? chg_part_of(gang, value, PART_BASE) : chg_vector_of(gang, value));
}

LLVMValueRef chg_mask_place(const entry_t *entry, unsigned level) {
  LLVMValueRef number = entry->number;
  return LLVMBuildInBoundsGEP2(entry->builder, chg_ir_integer(entry->split->unit->ir, 16),
                               entry->masks[level], &number, 1, "");
}

static void write_slots(gang_t *gang, unsigned to, bool common) {
  const split_t *split = gang->entry->split;
  const region_t *next = &split->regions[to];
  for (unsigned i = 0; i < next->slot_count; i++) {
    LLVMValueRef value = chg_written_value(split, gang->region, to, i);
    if (value && slot_of(gang, next, i)->is_common == common)
      write_slot(gang, next->slots[i], value);
  }
}

/* Leaves what the block has in common at an exit. */
static void announce(gang_t *gang, unsigned to) {
  const entry_t *entry = gang->entry;
  write_slots(gang, to, true);
  LLVMBuildStore(gang->builder, chg_integer(entry, 32, to),
                 entry->waits[entry->split->regions[to].level]);
}

/* The region's own level was cleared as it began. So if that names the next region, an earlier gang
 * has come this way, and left the same values. One store to the stack for each gang would hold up
 * the kernel's own stores, and on a Xeon double the time of a grid-stride loop. */
static void announce_once(gang_t *gang, unsigned to) {
  const entry_t *entry = gang->entry;
  LLVMBasicBlockRef first = chg_new_block(entry), after = chg_new_block(entry);
  LLVMValueRef named = chg_get(entry, entry->waits[gang->region->level]);
  chg_expect_surely(
      entry, LLVMBuildICmp(gang->builder, LLVMIntEQ, named, chg_integer(entry, 32, to), ""), first);
  LLVMBuildBr(gang->builder, after);
  chg_go_to(gang, first);
  announce(gang, to);
  LLVMBuildBr(gang->builder, after);
  chg_go_to(gang, after);
}

void chg_build_exit(gang_t *gang, LLVMValueRef exit) {
  const entry_t *entry = gang->entry;
  LLVMBuilderRef builder = gang->builder;
  unsigned to = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(exit, 0));
  const region_t *next = &entry->split->regions[to];
  bool stays = next->level == gang->region->level && gang->region->kind != WAIT_START;
  write_slots(gang, to, false);
  if (stays && next->kind == WAIT_STEP && !entry->split->keeps_everyone)
    announce_once(gang, to);
  else
    announce(gang, to);
  if (entry->split->keeps_everyone)
    return;
  LLVMTypeRef type = chg_ir_integer(entry->split->unit->ir, 16);
  LLVMValueRef place = stays ? entry->staying : chg_mask_place(entry, next->level);
  LLVMValueRef bits = gang->lane ? LLVMBuildShl(builder, chg_integer(entry, 32, 1), gang->lane, "")
                                 : chg_bits_of(gang, gang->mask);
  bits = LLVMBuildTrunc(builder, bits, type, "");
  LLVMBuildStore(builder, LLVMBuildOr(builder, bits, LLVMBuildLoad2(builder, type, place, ""), ""),
                 place);
}
