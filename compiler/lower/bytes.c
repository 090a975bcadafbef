/* Spells out the bytes of unusual types: vectors, and integers of other widths than C's usual ones.
 * The code generators of GPUs print and access these in ways of their own. */
#include "compiler/lower/module.h"

#include <stdlib.h>

static bool is_vector(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static unsigned bits_in(LLVMModuleRef ir, LLVMTypeRef type) {
  return (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir), type);
}

/* ---- Initialisers ---- */

/* An initialiser on its way to becoming a packed struct, of rows of bytes and of the addresses
 * between them, which only a loader can turn into bytes. */
typedef struct {
  LLVMModuleRef ir;
  LLVMBuilderRef folder; /* it is only given constants */
  unsigned char *bytes;
  uint64_t listed; /* how many bytes the members cover */
  LLVMValueRef *members;
  unsigned count;
} spelling_t;

static void add_member(spelling_t *spelling, LLVMValueRef member) {
  if ((spelling->count & (spelling->count - 1)) == 0)
    spelling->members = chg_allocated(
        reallocarray(spelling->members, 2 * (size_t)spelling->count + 1, sizeof(LLVMValueRef)));
  spelling->members[spelling->count++] = member;
  spelling->listed += chg_ir_size(spelling->ir, LLVMTypeOf(member));
}

static void add_bytes_up_to(spelling_t *spelling, uint64_t end) {
  if (end > spelling->listed)
    add_member(spelling, LLVMConstStringInContext2(LLVMGetModuleContext(spelling->ir),
                                                   (char *)spelling->bytes + spelling->listed,
                                                   end - spelling->listed, true));
}

static void put_number(spelling_t *spelling, LLVMValueRef number, uint64_t first_bit) {
  unsigned width = bits_in(spelling->ir, LLVMTypeOf(number));
  LLVMTypeRef type = chg_ir_integer(spelling->ir, width);
  number = LLVMBuildBitCast(spelling->folder, number, type, "");
  for (unsigned low = 0; low < width; low += 64) {
    LLVMValueRef part = LLVMBuildLShr(spelling->folder, number, LLVMConstInt(type, low, false), "");
    part = LLVMBuildIntCast2(spelling->folder, part,
                             width > 64 ? chg_ir_integer(spelling->ir, 64) : type, false, "");
    for (uint64_t word = LLVMConstIntGetZExtValue(part); word; word &= word - 1) {
      uint64_t bit = first_bit + low + (unsigned)__builtin_ctzll(word);
      spelling->bytes[bit / 8] |= (unsigned char)(1U << bit % 8);
    }
  }
}

static void put(spelling_t *spelling, LLVMValueRef constant, uint64_t first_bit) {
  LLVMTypeRef type = LLVMTypeOf(constant);
  if (LLVMIsNull(constant) || LLVMIsUndef(constant))
    return;
  if (is_vector(type) && LLVMGetAggregateElement(constant, 0)) {
    uint64_t step = bits_in(spelling->ir, LLVMGetElementType(type));
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++)
      put(spelling, LLVMGetAggregateElement(constant, i), first_bit + i * step);
  } else if (chg_ir_is_aggregate(type)) {
    for (unsigned i = 0; i < chg_ir_member_count(type); i++)
      put(spelling, LLVMGetAggregateElement(constant, i),
          first_bit + 8 * chg_ir_member_offset(spelling->ir, type, i));
  } else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) {
    put_number(spelling, constant, first_bit);
  } else {
    add_bytes_up_to(spelling, first_bit / 8);
    add_member(spelling, constant);
  }
}

static LLVMValueRef as_bytes(LLVMModuleRef ir, LLVMValueRef constant) {
  LLVMContextRef context = LLVMGetModuleContext(ir);
  uint64_t size = chg_ir_size(ir, LLVMTypeOf(constant));
  LLVMTypeRef row = LLVMArrayType2(chg_ir_integer(ir, 8), size);
  if (LLVMIsUndef(constant) || LLVMIsNull(constant))
    return LLVMIsUndef(constant) ? LLVMGetUndef(row) : LLVMConstNull(row);
  spelling_t spelling = {
      .ir = ir, .folder = LLVMCreateBuilderInContext(context), .bytes = chg_new_array(size, 1)};
  put(&spelling, constant, 0);
  add_bytes_up_to(&spelling, size);
  constant = LLVMConstStructInContext(context, spelling.members, spelling.count, true);
  LLVMDisposeBuilder(spelling.folder);
  free(spelling.bytes);
  free(spelling.members);
  return constant;
}

void chg_spell_as_bytes(LLVMValueRef global) {
  if (!LLVMIsDeclaration(global))
    chg_ir_remake_variable(global,
                           as_bytes(LLVMGetGlobalParent(global), LLVMGetInitializer(global)),
                           LLVMGetPointerAddressSpace(LLVMTypeOf(global)));
}

static bool is_made_of_usual_types(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return is_made_of_usual_types(LLVMGetElementType(type));
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
    return chg_ir_is_usual_scalar(type);
  for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
    if (!is_made_of_usual_types(LLVMStructGetTypeAtIndex(type, i)))
      return false;
  return true;
}

/* ---- Vectors of unusual integers, which lie in memory as one long integer ---- */

static bool has_unusual_elements(LLVMTypeRef type) {
  return is_vector(type) && LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMIntegerTypeKind &&
         !chg_ir_is_usual_scalar(LLVMGetElementType(type));
}

static bool holds_unusual_elements(LLVMTypeRef type) {
  bool holds = has_unusual_elements(type);
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return holds_unusual_elements(LLVMGetElementType(type));
  for (unsigned i = 0; chg_ir_is_aggregate(type) && i < chg_ir_member_count(type); i++)
    holds |= holds_unusual_elements(chg_ir_member_type(type, i));
  return holds;
}

static LLVMValueRef pack(LLVMBuilderRef builder, LLVMModuleRef ir, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value), whole = chg_ir_integer(ir, bits_in(ir, type));
  if (!has_unusual_elements(type))
    return LLVMBuildBitCast(builder, value, whole, "");
  LLVMValueRef packed = LLVMConstNull(whole);
  uint64_t step = bits_in(ir, LLVMGetElementType(type));
  for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
    LLVMValueRef element =
        LLVMBuildExtractElement(builder, value, LLVMConstInt(chg_ir_integer(ir, 32), i, false), "");
    /* One element's poison must not spread to the others. */
    element = LLVMBuildZExtOrBitCast(builder, LLVMBuildFreeze(builder, element, ""), whole, "");
    element = LLVMBuildShl(builder, element, LLVMConstInt(whole, i * step, false), "");
    packed = LLVMBuildOr(builder, packed, element, "");
  }
  return packed;
}

static LLVMValueRef unpack(LLVMBuilderRef builder, LLVMModuleRef ir, LLVMValueRef packed,
                           LLVMTypeRef type) {
  if (!has_unusual_elements(type))
    return LLVMBuildBitCast(builder, packed, type, "");
  LLVMValueRef vector = LLVMGetPoison(type);
  uint64_t step = bits_in(ir, LLVMGetElementType(type));
  for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
    LLVMValueRef element =
        LLVMBuildLShr(builder, packed, LLVMConstInt(LLVMTypeOf(packed), i * step, false), "");
    element = LLVMBuildTruncOrBitCast(builder, element, LLVMGetElementType(type), "");
    vector = LLVMBuildInsertElement(builder, vector, element,
                                    LLVMConstInt(chg_ir_integer(ir, 32), i, false), "");
  }
  return vector;
}

/* ---- Loads and stores ---- */

LLVMValueRef chg_access_in_parts(const access_t *access, LLVMTypeRef type, uint64_t offset,
                                 LLVMValueRef stored) {
  LLVMBuilderRef builder = access->builder;
  LLVMModuleRef ir = LLVMGetGlobalParent(chg_ir_function_of(access->original));
  if (chg_ir_is_aggregate(type)) {
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < chg_ir_member_count(type); i++) {
      LLVMValueRef part = chg_access_in_parts(
          access, chg_ir_member_type(type, i), offset + chg_ir_member_offset(ir, type, i),
          stored ? LLVMBuildExtractValue(builder, stored, i, "") : NULL);
      whole = stored ? whole : LLVMBuildInsertValue(builder, whole, part, i, "");
    }
    return whole;
  }
  bool packs = has_unusual_elements(type);
  LLVMValueRef address =
      chg_ir_offset(builder, LLVMGetOperand(access->original, stored ? 1 : 0), offset);
  LLVMValueRef part =
      stored ? LLVMBuildStore(builder, packs ? pack(builder, ir, stored) : stored, address)
             : LLVMBuildLoad2(builder, packs ? chg_ir_integer(ir, bits_in(ir, type)) : type,
                              address, "");
  uint64_t aligned = offset | LLVMGetAlignment(access->original);
  LLVMSetAlignment(part, (unsigned)(aligned & -aligned));
  LLVMSetVolatile(part, LLVMGetVolatile(access->original));
  return packs && !stored ? unpack(builder, ir, part, type) : part;
}

/* NULL if the instruction can stay. */
static LLVMValueRef replacement(LLVMBuilderRef builder, LLVMValueRef instruction, void *ir) {
  LLVMValueRef stored = LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
  LLVMTypeRef type = LLVMTypeOf(stored ? stored : instruction);
  if ((stored || LLVMIsALoadInst(instruction)) && holds_unusual_elements(type))
    return chg_access_in_parts(&(access_t){builder, instruction}, type, 0, stored);
  if (LLVMIsABitCastInst(instruction) &&
      (has_unusual_elements(type) ||
       has_unusual_elements(LLVMTypeOf(LLVMGetOperand(instruction, 0)))))
    return unpack(builder, ir, pack(builder, ir, LLVMGetOperand(instruction, 0)), type);
  return NULL;
}

void chg_spell_out_unusual_types(LLVMModuleRef ir) {
  chg_pass_unusual_values_in_memory(ir);
  EACH_GLOBAL(global, ir) {
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    /* In PTX, LLVM writes a lone real of 16 bits as a double, of which ptxas takes the low bits. */
    if (!is_made_of_usual_types(type) || LLVMGetTypeKind(type) == LLVMHalfTypeKind ||
        LLVMGetTypeKind(type) == LLVMBFloatTypeKind)
      chg_spell_as_bytes(global);
  }
  EACH_FUNCTION(function, ir) {
    chg_ir_replace_each(function, replacement, ir);
  }
}
