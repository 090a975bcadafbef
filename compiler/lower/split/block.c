/* The entry of a split kernel: for each region a loop over the block's gangs, and then a jump to
 * the region that goes next. */
#include "compiler/device/meeting.h"
#include "compiler/lower/split/gang.h"
#include "gpu/kernel_abi.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

/* A longer region is built only once, for any lanes. */
enum { LONGEST_COPIED_REGION = 1500, FEWEST_LANES = 3, FRAME_ALIGNMENT = 64 };

typedef struct {
  entry_t entry;
  LLVMValueRef size[3], row_gangs, gangs, frames[FRAME_KINDS]; /* the integers have 64 bits */
  LLVMBasicBlockRef *starts;
} block_t;

static LLVMValueRef wide(const block_t *block, uint64_t value) {
  return chg_integer(&block->entry, 64, value);
}

static LLVMValueRef narrow(const block_t *block, LLVMValueRef value) {
  return LLVMBuildTrunc(block->entry.builder, value,
                        chg_ir_integer(block->entry.split->unit->ir, 32), "");
}

static LLVMValueRef add(const block_t *block, LLVMValueRef a, LLVMValueRef b) {
  return LLVMBuildNUWAdd(block->entry.builder, a, b, "");
}

static LLVMValueRef multiply(const block_t *block, LLVMValueRef a, LLVMValueRef b) {
  return LLVMBuildNUWMul(block->entry.builder, a, b, "");
}

static LLVMValueRef new_variable(const block_t *block, LLVMValueRef start) {
  LLVMValueRef variable = chg_ir_add_local(block->entry.function, LLVMTypeOf(start));
  LLVMBuildStore(block->entry.builder, start, variable);
  return variable;
}

static LLVMValueRef new_bytes(const block_t *block, LLVMValueRef size, unsigned alignment) {
  LLVMValueRef bytes = LLVMBuildArrayAlloca(
      block->entry.builder, chg_ir_integer(block->entry.split->unit->ir, 8), size, "");
  LLVMSetAlignment(bytes, alignment);
  return bytes;
}

static LLVMValueRef read_self(const block_t *block, size_t offset, LLVMTypeRef type) {
  LLVMBuilderRef builder = block->entry.builder;
  return LLVMBuildLoad2(builder, type,
                        chg_ir_offset(builder, block->entry.arguments[PARAM_SELF], offset), "");
}

/* ---- One region ---- */

typedef struct {
  LLVMValueRef variable, index;
  LLVMBasicBlockRef head;
} loop_t;

static loop_t begin_loop(const block_t *block) {
  loop_t loop = {.variable = new_variable(block, wide(block, 0)),
                 .head = chg_new_block(&block->entry)};
  LLVMBuildBr(block->entry.builder, loop.head);
  LLVMPositionBuilderAtEnd(block->entry.builder, loop.head);
  loop.index = chg_get(&block->entry, loop.variable);
  return loop;
}

static void end_loop(const block_t *block, loop_t loop, unsigned step, LLVMValueRef end) {
  LLVMValueRef next = add(block, loop.index, wide(block, step));
  LLVMBuildStore(block->entry.builder, next, loop.variable);
  chg_branch_unless(&block->entry, LLVMBuildICmp(block->entry.builder, LLVMIntUGE, next, end, ""),
                    loop.head);
}

static bool follows_rows(const block_t *block, const region_t *region) {
  return region->kind == WAIT_START || block->entry.split->keeps_everyone;
}

static LLVMValueRef lanes_at_wait(const block_t *block, const region_t *region) {
  const entry_t *entry = &block->entry;
  LLVMValueRef bits = LLVMBuildLoad2(entry->builder, chg_ir_integer(entry->split->unit->ir, 16),
                                     chg_mask_place(entry, region->level), "");
  return LLVMBuildZExt(entry->builder, bits, chg_ir_integer(entry->split->unit->ir, 32), "");
}

/* In a loop the mask seldom changes, and a needless store holds up the kernel's own. */
static void update_mask(const block_t *block, const region_t *region, LLVMValueRef before) {
  const entry_t *entry = &block->entry;
  LLVMValueRef after = chg_get(entry, entry->staying);
  LLVMBasicBlockRef done = chg_new_block(entry);
  before = LLVMBuildTrunc(entry->builder, before, LLVMTypeOf(after), "");
  chg_branch_unless(entry, LLVMBuildICmp(entry->builder, LLVMIntNE, before, after, ""), done);
  LLVMBuildStore(entry->builder, after, chg_mask_place(entry, region->level));
  LLVMBuildBr(entry->builder, done);
  LLVMPositionBuilderAtEnd(entry->builder, done);
}

static LLVMValueRef lanes_in_row(const block_t *block, LLVMValueRef x) {
  const entry_t *entry = &block->entry;
  LLVMValueRef counts[] = {LLVMBuildSub(entry->builder, block->size[0], x, ""),
                           wide(block, entry->lanes)};
  LLVMValueRef count =
      chg_ir_intrinsic(entry->builder, "llvm.umin", LLVMTypeOf(x), counts, COUNT_OF(counts));
  LLVMValueRef one = wide(block, 1);
  return narrow(
      block, LLVMBuildSub(entry->builder, LLVMBuildShl(entry->builder, one, count, ""), one, ""));
}

static void build_gang(const block_t *block, const region_t *region, LLVMValueRef x,
                       const LLVMValueRef *common) {
  const entry_t *entry = &block->entry;
  LLVMBuilderRef builder = entry->builder;
  bool is_whole = follows_rows(block, region);
  version_t version = {FLOW_FULL, is_whole ? lanes_in_row(block, x) : lanes_at_wait(block, region),
                       common, NULL, chg_new_block(entry)};
  if (!region->is_scalar &&
      (region->lacks_masks || region->graph.value_count <= LONGEST_COPIED_REGION)) {
    version.retreat = chg_new_block(entry);
    chg_expect(entry,
               is_whole
                   ? LLVMBuildICmp(builder, LLVMIntULE, add(block, x, wide(block, entry->lanes)),
                                   block->size[0], "")
                   : LLVMBuildICmp(builder, LLVMIntEQ, version.bits,
                                   chg_integer(entry, 32, (1U << entry->lanes) - 1), ""),
               version.retreat);
    chg_build_region(entry, region, &version);
    LLVMPositionBuilderAtEnd(builder, version.retreat);
  }
  /* Where nothing is kept in frames, a row of very few threads can do without vectors. */
  if (entry->split->region_count == 1 && !region->lacks_masks) {
    LLVMBasicBlockRef wider = chg_new_block(entry);
    chg_branch_unless(
        entry, LLVMBuildICmp(builder, LLVMIntULT, block->size[0], wide(block, FEWEST_LANES), ""),
        wider);
    version.mode = FLOW_SCALAR;
    chg_build_region(entry, region, &version);
    LLVMPositionBuilderAtEnd(builder, wider);
  }
  if (!is_whole)
    chg_branch_unless(entry, LLVMBuildIsNotNull(builder, version.bits, ""), version.done);
  version.mode = region->lacks_masks ? FLOW_SCALAR : FLOW_MASKED;
  chg_build_region(entry, region, &version);
  LLVMPositionBuilderAtEnd(builder, version.done);
  if (!is_whole)
    update_mask(block, region, version.bits);
}

static void build_loops(block_t *block, const region_t *region, const LLVMValueRef *common) {
  entry_t *entry = &block->entry;
  LLVMBuilderRef builder = entry->builder;
  /* One loop goes through all the rows, since each level of a nest takes LLVM long. */
  LLVMValueRef next_y = new_variable(block, wide(block, 0));
  LLVMValueRef next_z = new_variable(block, wide(block, 0));
  loop_t rows = begin_loop(block);
  LLVMValueRef row = rows.index, y = chg_get(entry, next_y), z = chg_get(entry, next_z);
  LLVMValueRef number = new_variable(block, multiply(block, row, block->row_gangs));
  loop_t x = begin_loop(block);
  entry->arguments[PARAM_X] = narrow(block, x.index);
  LLVMValueRef is_small =
      LLVMBuildICmp(builder, LLVMIntULT, x.index, wide(block, CPU_MOST_JOINED_THREADS), "");
  chg_ir_call(builder, "llvm.assume", chg_ir_void(entry->split->unit->ir), &is_small, 1);
  entry->arguments[PARAM_Y] = narrow(block, y);
  entry->arguments[PARAM_Z] = narrow(block, z);
  /* Without waits, each gang can use the same local variables. */
  entry->arguments[PARAM_RANK] = entry->split->region_count > 1
                                     ? add(block, multiply(block, row, block->size[0]), x.index)
                                     : wide(block, 0);
  entry->number = chg_get(entry, number);
  for (frame_kind_t kind = 0; kind < FRAME_KINDS; kind++) {
    LLVMValueRef offset =
        multiply(block, entry->number, wide(block, entry->split->frame_bytes[kind]));
    entry->frames[kind] = LLVMBuildGEP2(builder, chg_ir_integer(entry->split->unit->ir, 8),
                                        block->frames[kind], &offset, 1, "");
  }
  entry->row_ends = new_variable(block, chg_integer(entry, 1, false));
  entry->staying = new_variable(block, chg_integer(entry, 16, 0));
  build_gang(block, region, x.index, common);

  LLVMBasicBlockRef next_row = chg_new_block(entry);
  chg_branch_unless(entry, LLVMBuildNot(builder, chg_get(entry, entry->row_ends), ""), next_row);
  LLVMBuildStore(builder, add(block, entry->number, wide(block, 1)), number);
  end_loop(block, x, entry->lanes, block->size[0]);
  LLVMBuildBr(builder, next_row);
  LLVMPositionBuilderAtEnd(builder, next_row);
  y = add(block, y, wide(block, 1));
  LLVMValueRef wraps = LLVMBuildICmp(builder, LLVMIntEQ, y, block->size[1], "");
  LLVMBuildStore(builder, LLVMBuildSelect(builder, wraps, wide(block, 0), y, ""), next_y);
  LLVMBuildStore(builder, add(block, z, LLVMBuildZExt(builder, wraps, LLVMTypeOf(z), "")), next_z);
  end_loop(block, rows, 1, multiply(block, block->size[1], block->size[2]));
}

static void hold_meeting(const block_t *block, const region_t *region) {
  static const char *const names[WAIT_BARRIER + 1] = {[WAIT_SHUFFLE_32] = "chg_shim_meet_32",
                                                      [WAIT_SHUFFLE_64] = "chg_shim_meet_64",
                                                      [WAIT_BALLOT] = "chg_shim_meet_to_vote"};
  const entry_t *entry = &block->entry;
  LLVMModuleRef ir = entry->split->unit->ir;
  if (!names[region->kind])
    return;
  LLVMValueRef arguments[] = {entry->arguments[PARAM_MEETING], entry->arguments[PARAM_SELF],
                              follows_rows(block, region) ? LLVMConstNull(chg_ir_pointer(ir))
                                                          : entry->masks[region->level],
                              chg_integer(entry, 32, entry->lanes)};
  chg_ir_call(entry->builder, names[region->kind], chg_ir_void(ir), arguments, COUNT_OF(arguments));
}

/* Threads can stand only where the region has led them, or where they stood beside it. */
static void go_to_next_region(const block_t *block, unsigned from) {
  const entry_t *entry = &block->entry;
  const split_t *split = entry->split;
  for (unsigned level = 0; level < LEVELS; level++) {
    for (unsigned to = 1; to < split->region_count; to++) {
      if (split->regions[to].level != level ||
          (!split->regions[from].exits[to] && !*coexistence(split, from, to)))
        continue;
      chg_branch_unless(entry,
                        LLVMBuildICmp(entry->builder, LLVMIntNE,
                                      chg_get(entry, entry->waits[level]),
                                      chg_integer(entry, 32, to), ""),
                        block->starts[to]);
    }
  }
  LLVMBuildRetVoid(entry->builder);
}

static void build_region(block_t *block, unsigned number) {
  const entry_t *entry = &block->entry;
  const region_t *region = &entry->split->regions[number];
  LLVMPositionBuilderAtEnd(entry->builder, block->starts[number]);
  for (unsigned level = 0; level <= region->level; level++)
    LLVMBuildStore(entry->builder, chg_integer(entry, 32, 0), entry->waits[level]);
  hold_meeting(block, region);
  LLVMValueRef *common = chg_new_array(region->slot_count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < region->slot_count; i++)
    if (entry->common[region->slots[i]])
      common[i] = chg_get(entry, entry->common[region->slots[i]]);
  build_loops(block, region, common);
  free(common);
  go_to_next_region(block, number);
}

/* ---- The block ---- */

static void measure(block_t *block) {
  entry_t *entry = &block->entry;
  LLVMModuleRef ir = entry->split->unit->ir;
  for (size_t axis = 0; axis < 3; axis++) {
    size_t offset = axis ? offsetof(cpu_thread_t, block_dim) + axis * sizeof(uint32_t)
                         : offsetof(cpu_thread_t, row_length);
    LLVMValueRef size = read_self(block, offset, chg_ir_integer(ir, 32));
    block->size[axis] = LLVMBuildZExt(entry->builder, size, chg_ir_integer(ir, 64), "");
  }
  entry->width = block->size[0];
  block->row_gangs =
      LLVMBuildUDiv(entry->builder, add(block, block->size[0], wide(block, entry->lanes - 1)),
                    wide(block, entry->lanes), "");
  block->gangs = multiply(block, block->row_gangs, multiply(block, block->size[1], block->size[2]));
}

static void make_room(block_t *block) {
  entry_t *entry = &block->entry;
  const split_t *split = entry->split;
  LLVMValueRef threads = wide(block, entry->lanes);
  if (split->region_count > 1 && split->local_bytes)
    threads = add(block, threads,
                  multiply(block, block->size[0], multiply(block, block->size[1], block->size[2])));
  entry->arguments[PARAM_LOCALS] = new_bytes(
      block, multiply(block, threads, wide(block, split->local_bytes)), split->local_alignment);
  entry->arguments[PARAM_MEETING] =
      new_bytes(block, wide(block, sizeof(meeting_t)), FRAME_ALIGNMENT);
  for (frame_kind_t kind = 0; kind < FRAME_KINDS; kind++)
    block->frames[kind] =
        new_bytes(block, multiply(block, block->gangs, wide(block, split->frame_bytes[kind])),
                  FRAME_ALIGNMENT);
  for (unsigned level = 0; level < LEVELS; level++) {
    entry->waits[level] = new_variable(block, chg_integer(entry, 32, 0));
    LLVMValueRef size = wide(block, sizeof(uint16_t));
    entry->masks[level] = new_bytes(
        block, multiply(block, size, wide(block, chg_most_gangs(split))), sizeof(uint16_t));
    LLVMBuildMemSet(entry->builder, entry->masks[level], chg_integer(entry, 8, 0),
                    multiply(block, size, block->gangs), sizeof(uint16_t));
  }
  for (unsigned i = 0; i < split->slot_count; i++)
    if (split->slots[i].is_common)
      entry->common[i] = chg_ir_add_local(entry->function, split->slots[i].type);
}

/* The entry takes over the thread's debug information, which the copied lines belong to. */
static LLVMBuilderRef begin(const split_t *split, LLVMValueRef function) {
  LLVMBuilderRef builder = chg_ir_begin(function);
  LLVMMetadataRef subprogram = LLVMGetSubprogram(split->thread);
  if (subprogram) {
    LLVMSetSubprogram(function, subprogram);
    LLVMSetCurrentDebugLocation2(
        builder,
        LLVMDIBuilderCreateDebugLocation(split->unit->module->context,
                                         LLVMDISubprogramGetLine(subprogram), 0, subprogram, NULL));
  }
  return builder;
}

void chg_add_block_entry(const split_t *split) {
  LLVMValueRef function = chg_cpu_declare_entry(split->unit, split->kernel, true);
  char *lanes = chg_format("%u", split->lanes);
  chg_ir_add_text_attribute(function, GANGS_ATTRIBUTE, lanes);
  free(lanes);
  block_t block = {.entry = {.split = split,
                             .function = function,
                             .builder = begin(split, function),
                             .lanes = split->lanes,
                             .common = chg_new_array(split->slot_count, sizeof(LLVMValueRef)),
                             .arguments = {[PARAM_BUFFER] = LLVMGetParam(function, PARAM_BUFFER),
                                           [PARAM_SELF] = LLVMGetParam(function, PARAM_SELF)}},
                   .starts = chg_new_array(split->region_count, sizeof(LLVMBasicBlockRef))};
  measure(&block);
  make_room(&block);
  for (unsigned i = 0; i < split->region_count; i++)
    block.starts[i] = chg_new_block(&block.entry);
  LLVMBuildBr(block.entry.builder, block.starts[0]);
  for (unsigned i = 0; i < split->region_count; i++)
    build_region(&block, i);
  LLVMDisposeBuilder(block.entry.builder);
  free(block.entry.common);
  free(block.starts);
}
