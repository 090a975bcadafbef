/* The functions of <math.h> that come from each target's own library. The rest are single
 * instructions, which gpu/shim/libc.c supplies. */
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

enum { LONGEST_NAME = 16 };

bool chg_is_library_maths(const char *name) {
  char stem[LONGEST_NAME];
  int length = snprintf(stem, sizeof stem, "%s", name);
  if (length < 1 || length >= LONGEST_NAME)
    return false;
  if (chg_is_among(stem, LIBRARY_MATHS))
    return true;
  stem[length - 1] = '\0';
  return name[length - 1] == 'f' && chg_is_among(stem, LIBRARY_MATHS);
}

static void call_instead(LLVMValueRef instruction, const char *stem, unsigned count) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind)
    return;
  char name[LONGEST_NAME + 1];
  snprintf(name, sizeof name, "%s%s", stem, kind == LLVMFloatTypeKind ? "f" : "");
  LLVMValueRef arguments[] = {LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)};
  LLVMBuilderRef builder = chg_ir_before(instruction);
  chg_ir_replace(instruction, chg_ir_call(builder, name, type, arguments, count));
  LLVMDisposeBuilder(builder);
}

void chg_call_maths_by_name(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      LLVMValueRef callee = chg_ir_callee(instruction);
      char stem[LONGEST_NAME];
      if (LLVMGetInstructionOpcode(instruction) == LLVMFRem)
        call_instead(instruction, "fmod", 2);
      else if (callee && sscanf(chg_ir_name(callee), "llvm.%15[^.]", stem) == 1 &&
               chg_is_among(stem, INTRINSIC_MATHS))
        call_instead(instruction, stem, LLVMGetNumArgOperands(instruction));
    }
  }
}
