/* Loads, stores and other effects of a gang. Only lanes that have a thread touch the kernel's
 * memory, and of several that write one place the last wins, as if the threads had run in order. */
#include "compiler/lower/split/gang.h"

#include <string.h>

static LLVMValueRef new_result(gang_t *gang, LLVMValueRef instruction) {
  if (!LLVMGetFirstUse(instruction))
    return NULL;
  LLVMTypeRef type = chg_part_type(gang, LLVMTypeOf(instruction), PART_LANES);
  LLVMValueRef result = chg_ir_add_local(gang->entry->function, type);
  LLVMBuildStore(gang->builder, LLVMGetPoison(type), result);
  return result;
}

static void put_lane(gang_t *gang, LLVMValueRef result, LLVMValueRef value, LLVMValueRef lane) {
  if (result)
    LLVMBuildStore(
        gang->builder,
        LLVMBuildInsertElement(gang->builder, chg_get(gang->entry, result), value, lane, ""),
        result);
}

/* Nobody can tell that from the threads' adding one just after another. */
static bool add_all_at_once(gang_t *gang, LLVMValueRef update) {
  if (!LLVMIsAAtomicRMWInst(update) || LLVMGetAtomicRMWBinOp(update) != LLVMAtomicRMWBinOpAdd ||
      LLVMGetFirstUse(update) || !chg_has_vector_form(LLVMTypeOf(update)) ||
      !is_uniform(chg_shape_of(gang->flow, LLVMGetOperand(update, 0))))
    return false;
  LLVMValueRef terms = chg_vector_of(gang, LLVMGetOperand(update, 1));
  if (gang->mask)
    terms = LLVMBuildSelect(gang->builder, gang->mask, terms, LLVMConstNull(LLVMTypeOf(terms)), "");
  LLVMValueRef sum =
      chg_ir_intrinsic(gang->builder, "llvm.vector.reduce.add", LLVMTypeOf(terms), &terms, 1);
  LLVMSetOperand(chg_clone_for_lane(gang, update, chg_integer(gang->entry, 32, 0)), 1, sum);
  return true;
}

LLVMValueRef chg_build_in_turn(gang_t *gang, LLVMValueRef instruction, bool is_rare) {
  const entry_t *entry = gang->entry;
  if (add_all_at_once(gang, instruction))
    return NULL;
  LLVMValueRef result = new_result(gang, instruction);
  if (!gang->mask && !is_rare) {
    for (unsigned i = 0; i < entry->lanes; i++) {
      LLVMValueRef lane = chg_integer(entry, 32, i);
      put_lane(gang, result, chg_clone_for_lane(gang, instruction, lane), lane);
    }
  } else {
    lane_loop_t loop = chg_begin_lanes(gang, chg_bits_of(gang, gang->mask));
    put_lane(gang, result, chg_clone_for_lane(gang, instruction, loop.lane), loop.lane);
    chg_end_lanes(gang, loop);
  }
  return result ? chg_get(entry, result) : NULL;
}

lane_loop_t chg_begin_lanes(gang_t *gang, LLVMValueRef bits) {
  lane_loop_t loop = {chg_new_block(gang->entry),
                      chg_ir_add_local(gang->entry->function, LLVMTypeOf(bits)), NULL};
  LLVMBuildStore(gang->builder, bits, loop.left);
  LLVMBuildBr(gang->builder, loop.head);
  LLVMPositionBuilderAtEnd(gang->builder, loop.head);
  loop.lane = chg_count_zeros(gang->entry, "llvm.cttz", chg_get(gang->entry, loop.left));
  return loop;
}

void chg_end_lanes(gang_t *gang, lane_loop_t loop) {
  LLVMBuilderRef builder = gang->builder;
  LLVMValueRef left = chg_get(gang->entry, loop.left);
  left = LLVMBuildAnd(builder, left,
                      LLVMBuildSub(builder, left, chg_integer(gang->entry, 32, 1), ""), "");
  LLVMBuildStore(builder, left, loop.left);
  chg_branch_unless(gang->entry, LLVMBuildIsNull(builder, left, ""), loop.head);
}

/* ---- Loads and stores ---- */

typedef struct {
  gang_t *gang;
  LLVMValueRef original, address, stored; /* in the region; `stored` is NULL for a load */
  LLVMTypeRef type;
  int64_t size;
  unsigned alignment;
  shape_t shape; /* of the address */
} wide_access_t;

/* Stores `value`, or with NULL loads a `type`. */
static LLVMValueRef touch(const wide_access_t *access, LLVMValueRef address, LLVMValueRef value,
                          LLVMTypeRef type) {
  LLVMBuilderRef builder = access->gang->builder;
  LLVMValueRef made =
      value ? LLVMBuildStore(builder, value, address) : LLVMBuildLoad2(builder, type, address, "");
  LLVMSetAlignment(made, access->alignment);
  return made;
}

/* Up to LLVM 21 the alignment is an argument, and since then an attribute that may be left out. */
static LLVMValueRef touch_under_mask(const wide_access_t *access, const char *name,
                                     LLVMValueRef address, LLVMValueRef value, LLVMValueRef mask) {
  gang_t *gang = access->gang;
  LLVMTypeRef types[] = {chg_part_type(gang, access->type, PART_LANES), LLVMTypeOf(address)};
  LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(gang->entry->split->unit->ir,
                                                       LLVMLookupIntrinsicID(name, strlen(name)),
                                                       types, COUNT_OF(types));
  LLVMValueRef arguments[4];
  unsigned count = 0;
  if (value)
    arguments[count++] = value;
  arguments[count++] = address;
  if (LLVMCountParams(intrinsic) == COUNT_OF(arguments))
    arguments[count++] = chg_integer(gang->entry, 32, access->alignment);
  arguments[count++] = mask ? mask : chg_broadcast(gang, chg_integer(gang->entry, 1, true));
  if (!value)
    arguments[count++] = LLVMConstNull(types[0]);
  return LLVMBuildCall2(gang->builder, LLVMGlobalGetValueType(intrinsic), intrinsic, arguments,
                        count, "");
}

/* AVX2's gathers are no quicker than loads, but save a loop over a mask. */
static LLVMValueRef touch_each(const wide_access_t *access, bool is_rare) {
  gang_t *gang = access->gang;
  const cpu_vectors_t *vectors = &gang->entry->split->unit->vectors;
  if (access->size >= 4 && !is_rare &&
      (vectors->has_scatters || (vectors->has_masked_access && gang->mask && !access->stored))) {
    LLVMValueRef addresses = chg_vector_of(gang, access->address);
    return touch_under_mask(access, access->stored ? "llvm.masked.scatter" : "llvm.masked.gather",
                            addresses, access->stored ? chg_vector_of(gang, access->stored) : NULL,
                            gang->mask);
  }
  return chg_build_in_turn(gang, access->original, is_rare);
}

static LLVMValueRef touch_one(const wide_access_t *access) {
  gang_t *gang = access->gang;
  LLVMValueRef address = chg_part_of(gang, access->address, PART_BASE);
  if (!access->stored)
    return chg_broadcast(gang, touch(access, address, NULL, access->type));
  LLVMValueRef above = chg_count_zeros(gang->entry, "llvm.ctlz", chg_bits_of(gang, gang->mask));
  LLVMValueRef last = LLVMBuildSub(gang->builder, chg_integer(gang->entry, 32, 31), above, "");
  return touch(access, address, chg_lane_of(gang, access->stored, last), NULL);
}

static LLVMValueRef in_memory_order(const wide_access_t *access, LLVMValueRef vector) {
  const entry_t *entry = access->gang->entry;
  if (!vector || access->shape.stride > 0)
    return vector;
  LLVMValueRef order[MOST_LANES];
  for (unsigned i = 0; i < entry->lanes; i++)
    order[i] = chg_integer(entry, 32, entry->lanes - 1 - i);
  return LLVMBuildShuffleVector(entry->builder, vector, vector,
                                LLVMConstVector(order, entry->lanes), "");
}

static LLVMValueRef touch_run(const wide_access_t *access, LLVMValueRef mask) {
  gang_t *gang = access->gang;
  int64_t stride = access->shape.stride;
  LLVMValueRef value =
      in_memory_order(access, access->stored ? chg_vector_of(gang, access->stored) : NULL);
  LLVMValueRef address =
      chg_advance(gang, chg_part_of(gang, access->address, PART_BASE), stride < 0 ? stride : 0,
                  chg_integer(gang->entry, 32, gang->entry->lanes - 1));
  LLVMValueRef made =
      mask ? touch_under_mask(access, value ? "llvm.masked.store" : "llvm.masked.load", address,
                              value, in_memory_order(access, mask))
           : touch(access, address, value, chg_part_type(gang, access->type, PART_LANES));
  return value ? NULL : in_memory_order(access, made);
}

/* Loads everything from the first lane's member to the last one's, in vectors, and picks out the
 * members. The bytes between two neighbours are in the page of one or the other, and are not used.
 */
static LLVMValueRef load_members(const wide_access_t *access) {
  gang_t *gang = access->gang;
  const entry_t *entry = gang->entry;
  unsigned lanes = entry->lanes, step = (unsigned)(access->shape.stride / access->size);
  unsigned last_start = (lanes - 1) * step + 1 - lanes;
  LLVMTypeRef type = chg_part_type(gang, access->type, PART_LANES);
  LLVMValueRef base = chg_part_of(gang, access->address, PART_BASE), members = LLVMGetPoison(type);
  for (unsigned next = 0; next < lanes;) {
    unsigned start = next * step < last_start ? next * step : last_start;
    LLVMValueRef order[MOST_LANES];
    for (unsigned lane = 0; lane < lanes; lane++) {
      bool is_here = lane == next && lane * step < start + lanes;
      order[lane] = chg_integer(entry, 32, is_here ? lanes + lane * step - start : lane);
      next += is_here;
    }
    LLVMValueRef address = chg_advance(gang, base, access->size, chg_integer(entry, 32, start));
    members = LLVMBuildShuffleVector(gang->builder, members, touch(access, address, NULL, type),
                                     LLVMConstVector(order, lanes), "");
  }
  return members;
}

static void end_way(gang_t *gang, LLVMValueRef value, LLVMValueRef result,
                    LLVMBasicBlockRef after) {
  if (result)
    LLVMBuildStore(gang->builder, value, result);
  LLVMBuildBr(gang->builder, after);
}

/* For an address that is uniform, or runs through neighbours, at least if its check holds. */
static LLVMValueRef build_ways(const wide_access_t *access) {
  gang_t *gang = access->gang;
  const entry_t *entry = gang->entry;
  const cpu_vectors_t *vectors = &entry->split->unit->vectors;
  bool is_masked = gang->mask && access->shape.stride;
  bool can_mask = vectors->has_scatters || (vectors->has_masked_access && access->size >= 4);
  LLVMValueRef result = new_result(gang, access->original);
  LLVMBasicBlockRef after = chg_new_block(entry);
  LLVMBasicBlockRef apart =
      is_checked(access->shape) || (is_masked && !can_mask) ? chg_new_block(entry) : NULL;
  if (is_checked(access->shape))
    chg_expect(entry, chg_part_of(gang, access->address, PART_HOLDS), apart);
  /* Before AVX-512, some processors take ten times as long for a masked store. */
  if (is_masked && (!can_mask || (access->stored && !vectors->has_scatters))) {
    LLVMBasicBlockRef partial = can_mask ? chg_new_block(entry) : apart;
    chg_branch_unless(entry,
                      LLVMBuildICmp(gang->builder, LLVMIntEQ, chg_bits_of(gang, gang->mask),
                                    chg_bits_of(gang, NULL), ""),
                      partial);
    end_way(gang, touch_run(access, NULL), result, after);
    chg_go_to(gang, partial);
  }
  if (!is_masked || can_mask)
    end_way(gang, access->shape.stride ? touch_run(access, gang->mask) : touch_one(access), result,
            after);
  if (apart) {
    chg_go_to(gang, apart);
    end_way(gang, touch_each(access, access->shape.kind == SHAPE_USUAL), result, after);
  }
  chg_go_to(gang, after);
  return result ? chg_get(entry, result) : NULL;
}

LLVMValueRef chg_build_access(gang_t *gang, LLVMValueRef original) {
  bool stores = LLVMIsAStoreInst(original) != NULL;
  wide_access_t access = {.gang = gang,
                          .original = original,
                          .address = LLVMGetOperand(original, stores),
                          .stored = stores ? LLVMGetOperand(original, 0) : NULL};
  access.type = LLVMTypeOf(stores ? access.stored : original);
  access.size = (int64_t)chg_ir_size(gang->entry->split->unit->ir, access.type);
  access.alignment =
      LLVMGetAlignment(original) < access.size ? LLVMGetAlignment(original) : (unsigned)access.size;
  access.shape = chg_shape_of(gang->flow, access.address);
  if (access.shape.stride == access.size)
    chg_prefetch(gang, access.address);
  if (!stores && !gang->mask && chg_is_member(access.shape, access.size))
    return load_members(&access);
  return chg_is_run(access.shape, access.size) ? build_ways(&access) : touch_each(&access, false);
}
