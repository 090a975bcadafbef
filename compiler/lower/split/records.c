/* Finds the kernels whose plain loops should load and store small records as whole vectors.
 *
 * To do that, LLVM moves some of a thread's loads up and some of its stores down. It checks at run
 * time that different arrays do not overlap, but within one array it can miss a dependence. So no
 * store may be followed by an access to its array, unless their bytes are surely apart. */
#include "compiler/lower/split/split.h"

enum { MOST_ACCESSES = 128, MOST_WORK_PER_MEMBER = 8, DEEPEST = 8 };

typedef struct {
  LLVMValueRef address;
  uint64_t size, array; /* the last is the place of its pointer among the parameters */
  bool stores;
} touch_t;

static bool has_opcode(LLVMValueRef value, LLVMOpcode opcode) {
  return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode;
}

/* What a sum's second operand is multiplied by, or 0 if the value is no sum. */
static uint32_t factor_of(LLVMValueRef value) {
  if (has_opcode(value, LLVMGetElementPtr) && LLVMGetNumOperands(value) == 2)
    return (uint32_t)chg_ir_size(LLVMGetGlobalParent(chg_ir_function_of(value)),
                                 LLVMGetGEPSourceElementType(value));
  return has_opcode(value, LLVMAdd) || (has_opcode(value, LLVMOr) && LLVMGetIsDisjoint(value));
}

static bool is_wide(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return chg_ir_is_usual_scalar(type) &&
         (LLVMGetTypeKind(type) == LLVMPointerTypeKind || LLVMGetIntTypeWidth(type) >= 32);
}

/* Takes constants and extensions off an integer or an address. Modulo 2^32, that changes it only by
 * what is added to `constant`. */
static LLVMValueRef peel(LLVMValueRef value, uint32_t *constant) {
  for (;; value = LLVMGetOperand(value, 0)) {
    bool is_extended = has_opcode(value, LLVMSExt) || has_opcode(value, LLVMZExt);
    LLVMValueRef term = factor_of(value) ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : NULL;
    if (term && is_wide(term))
      *constant += factor_of(value) * (uint32_t)LLVMConstIntGetZExtValue(term);
    else if (!is_extended || !is_wide(LLVMGetOperand(value, 0)))
      return value;
  }
}

/* Whether `a` less `b` is a constant, modulo 2^32. */
static bool find_distance(LLVMValueRef a, LLVMValueRef b, uint32_t *distance, int depth) {
  uint32_t constants[2] = {0}, first = 0, second = 0;
  a = peel(a, &constants[0]);
  b = peel(b, &constants[1]);
  if (a != b && !(depth && factor_of(a) && factor_of(a) == factor_of(b) &&
                  is_wide(LLVMGetOperand(a, 1)) && is_wide(LLVMGetOperand(b, 1)) &&
                  find_distance(LLVMGetOperand(a, 0), LLVMGetOperand(b, 0), &first, depth - 1) &&
                  find_distance(LLVMGetOperand(a, 1), LLVMGetOperand(b, 1), &second, depth - 1)))
    return false;
  *distance = constants[0] - constants[1] + first + factor_of(a) * second;
  return true;
}

static bool may_overtake(const touch_t *later, const touch_t *earlier) {
  uint32_t distance;
  return !earlier->stores || later->array != earlier->array ||
         (find_distance(later->address, earlier->address, &distance, DEEPEST) &&
          distance >= earlier->size && -distance >= later->size);
}

/* False if the array is not a parameter. */
static bool describe(LLVMValueRef access, touch_t *touch) {
  touch->stores = LLVMIsAStoreInst(access) != NULL;
  LLVMValueRef base = touch->address = LLVMGetOperand(access, touch->stores);
  touch->size = chg_ir_size(LLVMGetGlobalParent(chg_ir_function_of(access)),
                            LLVMTypeOf(touch->stores ? LLVMGetOperand(access, 0) : access));
  while (LLVMIsAGetElementPtrInst(base))
    base = LLVMGetOperand(base, 0);
  return touch->size && LLVMIsALoadInst(base) &&
         chg_fixed_place(base, &touch->array) == PARAM_BUFFER;
}

/* LLVM cannot check a gather. If arrays overlap, the threads run one by one, and a kernel with much
 * arithmetic would lose by that. */
bool chg_moves_records(const region_t *region) {
  const flow_t *flow = &region->flows[FLOW_FULL];
  touch_t touches[MOST_ACCESSES];
  unsigned count = 0, members = 0, work = 0;
  for (int n = 0; n < region->graph.count; n++) {
    EACH_IN_BLOCK(instruction, region->graph.nodes[n].block) {
      work += chg_shape_of(flow, instruction).kind == SHAPE_VARYING;
      if (LLVMIsALoadInst(instruction) ? chg_reads_fixed_memory(instruction)
                                       : !LLVMIsAStoreInst(instruction))
        continue;
      touch_t *touch = &touches[count];
      if (count == MOST_ACCESSES || !describe(instruction, touch))
        return false;
      for (unsigned i = 0; i < count; i++)
        if (!may_overtake(touch, &touches[i]))
          return false;
      count++;
      shape_t shape = chg_shape_of(flow, touch->address);
      if (shape.kind == SHAPE_USUAL)
        shape.kind = SHAPE_EXACT;
      if (chg_is_member(shape, (int64_t)touch->size))
        members++;
      else if (!chg_is_run(shape, (int64_t)touch->size))
        return false;
    }
  }
  return members && work <= MOST_WORK_PER_MEMBER * members;
}
