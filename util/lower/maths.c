/* Maths that some target's code generator lacks. It becomes calls of each target's own library, or
 * of gpu/shim/arithmetic.c. The rest of <math.h> is single instructions: see gpu/shim/libc.c. */
#include "util/lower/module.h"

#include <stdio.h>
#include <string.h>

#define LIBRARY_MATHS                                                                              \
  "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim fmod "  \
  "frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow remainder remquo "  \
  "scalbn sin sincos sinh tan tanh tgamma"
/* Those whose intrinsic has the same parameters and result. */
#define INTRINSIC_MATHS                                                                            \
  "acos asin atan atan2 cos cosh exp exp10 exp2 ldexp log log10 log2 pow sin sinh tan tanh"
/* What else a CPU's code generator may call. */
#define GENERATED_CALLS                                                                            \
  "ceil floor fma fmax fmin nearbyint rint round roundeven sqrt trunc memcpy memmove memset"

enum { LONGEST_NAME = 24, MOST_ARGUMENTS = 2 };

/* The version for floats counts too. */
static bool is_version_of(const char *name, const char *functions) {
  char stem[LONGEST_NAME];
  int length = snprintf(stem, sizeof stem, "%s", name);
  if (length < 1 || length >= LONGEST_NAME)
    return false;
  if (chg_is_among(stem, functions))
    return true;
  stem[length - 1] = '\0';
  return name[length - 1] == 'f' && chg_is_among(stem, functions);
}

bool chg_is_library_maths(const char *name) {
  return is_version_of(name, LIBRARY_MATHS);
}

static bool is_vector(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static LLVMTypeRef element_of(LLVMTypeRef type) {
  return is_vector(type) ? LLVMGetElementType(type) : type;
}

static bool is_integer(LLVMTypeRef type, unsigned bits) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == bits;
}

/* Half precision is worked out in single. */
static LLVMTypeRef widened(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind
             ? LLVMFloatTypeInContext(LLVMGetTypeContext(type))
             : type;
}

/* The nearest int. */
static LLVMValueRef as_exponent(LLVMBuilderRef builder, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value), i32 = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
  LLVMValueRef cast = LLVMBuildIntCast2(builder, value, i32, true, "");
  if (LLVMGetIntTypeWidth(type) <= 32)
    return cast;
  LLVMValueRef fits =
      LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildSExt(builder, cast, type, ""), value, "");
  LLVMValueRef negative = LLVMBuildICmp(builder, LLVMIntSLT, value, LLVMConstNull(type), "");
  LLVMValueRef bound = LLVMBuildSelect(builder, negative, LLVMConstInt(i32, 1U << 31, false),
                                       LLVMConstInt(i32, INT32_MAX, false), "");
  return LLVMBuildSelect(builder, fits, cast, bound, "");
}

static LLVMValueRef call_for_element(LLVMBuilderRef builder, const char *stem, LLVMTypeRef result,
                                     LLVMValueRef *arguments, unsigned count) {
  bool is_double = LLVMGetTypeKind(result) == LLVMDoubleTypeKind;
  for (unsigned i = 0; i < count; i++) {
    LLVMTypeRef type = LLVMTypeOf(arguments[i]);
    is_double |= LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
    if (widened(type) != type)
      arguments[i] = LLVMBuildFPExt(builder, arguments[i], widened(type), "");
    else if (i > 0 && LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
      arguments[i] = as_exponent(builder, arguments[i]);
  }
  char name[LONGEST_NAME + 1];
  snprintf(name, sizeof name, "%s%s", stem, is_double ? "" : "f");
  LLVMValueRef value = chg_ir_call(builder, name, widened(result), arguments, count);
  return widened(result) == result ? value : LLVMBuildFPTrunc(builder, value, result, "");
}

/* Gives what a call of `stem` with the first operands does, for each element if they are vectors.
 */
static LLVMValueRef call_instead(LLVMBuilderRef builder, LLVMValueRef instruction, const char *stem,
                                 unsigned count) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  LLVMValueRef whole = LLVMGetPoison(type), arguments[MOST_ARGUMENTS];
  for (unsigned lane = 0; lane < (is_vector(type) ? LLVMGetVectorSize(type) : 1); lane++) {
    LLVMValueRef index =
        LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(type)), lane, false);
    for (unsigned i = 0; i < count; i++) {
      arguments[i] = LLVMGetOperand(instruction, i);
      if (is_vector(LLVMTypeOf(arguments[i])))
        arguments[i] = LLVMBuildExtractElement(builder, arguments[i], index, "");
    }
    LLVMValueRef value = call_for_element(builder, stem, element_of(type), arguments, count);
    whole = is_vector(type) ? LLVMBuildInsertElement(builder, whole, value, index, "") : value;
  }
  return whole;
}

static LLVMValueRef round_to_integer(LLVMBuilderRef builder, LLVMValueRef call, const char *how) {
  LLVMValueRef x = LLVMGetOperand(call, 0);
  LLVMTypeRef type = LLVMTypeOf(x);
  LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
      LLVMGetGlobalParent(chg_ir_callee(call)), LLVMLookupIntrinsicID(how, strlen(how)), &type, 1);
  x = LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic), intrinsic, &x, 1, "");
  /* Out of range, the result is some number, and not poison. */
  return LLVMBuildFreeze(builder, LLVMBuildFPToSI(builder, x, LLVMTypeOf(call), ""), "");
}

static LLVMValueRef for_intrinsic(LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMValueRef callee = chg_ir_callee(call);
  char stem[16];
  if (!callee || !LLVMGetIntrinsicID(callee) ||
      sscanf(chg_ir_name(callee), "llvm.%15[^.]", stem) != 1)
    return NULL;
  if (chg_is_among(stem, INTRINSIC_MATHS))
    return call_instead(builder, call, stem, LLVMGetNumArgOperands(call));
  if (strcmp(stem, "powi") == 0 && !LLVMIsAConstantInt(LLVMGetOperand(call, 1)))
    return call_instead(builder, call, "chg_shim_powi", 2);
  if (chg_is_among(stem, "lrint llrint"))
    return round_to_integer(builder, call, "llvm.rint");
  return chg_is_among(stem, "lround llround") ? round_to_integer(builder, call, "llvm.round")
                                              : NULL;
}

/* NULL if the instruction can stay. */
static LLVMValueRef replacement(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (opcode == LLVMFRem)
    return call_instead(builder, instruction, "fmod", 2);
  if ((opcode == LLVMFPToSI || opcode == LLVMFPToUI) &&
      is_integer(element_of(LLVMTypeOf(instruction)), 128))
    return call_instead(builder, instruction, "chg_shim_to_128", 1);
  if ((opcode == LLVMSIToFP || opcode == LLVMUIToFP) &&
      is_integer(element_of(LLVMTypeOf(LLVMGetOperand(instruction, 0))), 128))
    return call_instead(builder, instruction,
                        opcode == LLVMSIToFP ? "chg_shim_from_i128" : "chg_shim_from_u128", 1);
  return for_intrinsic(builder, instruction);
}

/* A file's own `sin` may be made of llvm.sin, which must not come back to it. */
static void free_name(LLVMValueRef global) {
  if (chg_ir_is_local(global) &&
      is_version_of(chg_ir_name(global), LIBRARY_MATHS " " GENERATED_CALLS))
    chg_ir_rename(global, "", ".own");
}

void chg_call_maths_by_name(LLVMModuleRef ir) {
  EACH_GLOBAL(global, ir) {
    free_name(global);
  }
  EACH_FUNCTION(function, ir) {
    free_name(function);
  }
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      LLVMPositionBuilderBefore(builder, instruction);
      LLVMValueRef value = replacement(builder, instruction);
      if (value)
        chg_ir_replace(instruction, value);
    }
  }
  LLVMDisposeBuilder(builder);
}
