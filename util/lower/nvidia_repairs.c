/* Steers round what LLVM and ptxas get wrong on NVIDIA GPUs. */
#include "util/lower/nvidia.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  value_map_t seen;
  LLVMValueRef *referrers; /* each after those that it refers to */
  size_t count;
} ordering_t;

/* True if the constant is a variable, or holds the address of one. */
static bool visit(ordering_t *ordering, LLVMValueRef constant) {
  bool is_variable = LLVMIsAGlobalVariable(constant), refers = false;
  if (LLVMIsAFunction(constant) || chg_map_get(&ordering->seen, constant))
    return is_variable;
  if (is_variable)
    chg_map_put(&ordering->seen, constant, constant);
  for (int i = 0; i < LLVMGetNumOperands(constant); i++) /* a variable's is its initialiser */
    refers |= visit(ordering, LLVMGetOperand(constant, (unsigned)i));
  if (is_variable && refers) {
    ordering->referrers =
        chg_allocated(reallocarray(ordering->referrers, ordering->count + 1, sizeof(LLVMValueRef)));
    ordering->referrers[ordering->count++] = constant;
  }
  return is_variable || refers;
}

/* PTX defines a variable before its use. Left to see to that, LLVM goes by their addresses in its
 * own memory, which differ from run to run. */
void chg_nvidia_order_variables(LLVMModuleRef ir) {
  ordering_t ordering = {0};
  EACH_GLOBAL(global, ir) {
    visit(&ordering, global);
  }
  for (size_t i = 0; i < ordering.count; i++) {
    LLVMValueRef variable = ordering.referrers[i];
    chg_ir_move_variable(variable, LLVMGetPointerAddressSpace(LLVMTypeOf(variable)));
  }
  free(ordering.referrers);
  chg_map_clear(&ordering.seen);
}

/* LLVM 21 asks whether `x & 1` is not 0, where 19 asks whether it is 1. With all of a byte's bits
 * tested so, as in a radix sort, CUDA 13's ptxas runs out of predicates on sm_90 and fails. */
void chg_nvidia_respell_bit_tests(char *ptx) {
  for (char *at = ptx; (at = strstr(at, "\tand.b")); at++) {
    char lines[128], masked[16], tested[16];
    int relation = 0, zero = 0, end = 0;
    snprintf(lines, sizeof lines, "%.127s", at); /* sscanf would measure all the rest */
    if (sscanf(lines,
               " and.b%*[0-9] %15[^,], %*[^,], 1; setp.%nne.b%*[0-9] %*[^,], %15[^,], %n0;%n",
               masked, &relation, tested, &zero, &end) != 2 ||
        !end || strcmp(masked, tested) != 0)
      continue;
    at[relation] = 'e';
    at[relation + 1] = 'q';
    at[zero] = '1';
  }
}
