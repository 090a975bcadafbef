/* Prepares kernels for programmatic dependent launch, which GPUs have from sm_90. A kernel that
 * itself waits for the one before it can be started while that one is still being retired. In any
 * other launch the wait does nothing. */
#include "compiler/lower/nvidia.h"
#include "gpu/kernel_abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Which kernels may start early ----
 * ptxas takes what is read through the read-only caches for constant, and may move such a load
 * ahead of the wait. That is harmless only for the module's own constants. */

static bool names_cached_read(const char *text) {
  static const char *const signs[] = {".nc", "ldg.", "ldu.", "tex.", "tld4.", "suld.", "ld.const"};
  for (size_t i = 0; i < COUNT_OF(signs); i++)
    if (strstr(text, signs[i]))
      return true;
  return false;
}

static LLVMValueRef mark_of(LLVMValueRef load, const char *kind) {
  return LLVMGetMetadata(load, chg_ir_metadata_kind(load, kind));
}

/* A type tag has three operands, and then a last one of 1 if it says that the memory is constant.
 */
static bool is_invariant(LLVMValueRef load) {
  LLVMValueRef tag = mark_of(load, "tbaa");
  unsigned count = tag ? LLVMGetMDNodeNumOperands(tag) : 0;
  LLVMValueRef last = count > 3 ? LLVMGetOperand(tag, count - 1) : NULL;
  return mark_of(load, "invariant.load") || (last && !LLVMIsNull(last));
}

static bool reads_early(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return is_invariant(instruction);
  LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
  if (!callee || !LLVMIsAInlineAsm(callee))
    return chg_ir_is_intrinsic_call(instruction, "llvm.nvvm.") &&
           names_cached_read(chg_ir_name(callee));
  size_t length;
  return names_cached_read(LLVMGetInlineAsmAsmString(callee, &length));
}

/* The code generator reads through such a parameter by those caches. */
static bool has_cached_parameter(LLVMValueRef entry) {
  LLVMTypeRef constant =
      LLVMPointerTypeInContext(LLVMGetTypeContext(LLVMTypeOf(entry)), CONSTANT_SPACE);
  for (unsigned i = 0; i < LLVMCountParams(entry); i++)
    if (chg_ir_attribute(entry, (int)i + 1, "noalias") ||
        LLVMTypeOf(LLVMGetParam(entry, i)) == constant)
      return true;
  return false;
}

void chg_nvidia_flag_awaiting_kernels(const lower_module_t *module, LLVMModuleRef ir) {
  value_map_t early = {0};
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      if (!chg_map_get(&early, function) && reads_early(instruction)) {
        chg_ir_add_users(ir, function, &early);
        chg_map_put(&early, function, function);
      }
    }
  }
  for (size_t i = 0; i < module->table.kernel_count; i++) {
    code_kernel_t *kernel = (code_kernel_t *)&module->table.kernels[i];
    LLVMValueRef entry = LLVMGetNamedFunction(ir, kernel->symbol ? kernel->symbol : kernel->name);
    if (!chg_map_get(&early, entry) && !has_cached_parameter(entry))
      kernel->flags |= KERNEL_AWAITS_PRIOR;
  }
  chg_map_clear(&early);
}

/* ---- The wait ---- */

bytes_t chg_nvidia_await_prior(const code_t *ptx) {
  char *copy = chg_allocated(strdup(ptx->bytes)), *rest = copy, *text = NULL;
  size_t size = 0;
  FILE *out = chg_allocated(open_memstream(&text, &size));
  bool is_in_heading = false;
  for (const char *line; (line = strsep(&rest, "\n"));) {
    if (chg_starts_with(line, ".target sm_"))
      fprintf(out, ".target sm_90%s\n", line + strcspn(line, ","));
    else
      fprintf(out, "%s\n", chg_starts_with(line, ".version 7.") ? ".version 7.8" : line);
    if (is_in_heading && strcmp(line, "{") == 0) {
      fputs("\tgriddepcontrol.wait;\n", out);
      is_in_heading = false;
    }
    is_in_heading |= chg_starts_with(line, ".visible .entry ");
  }
  if (ferror(out) || fclose(out) != 0)
    chg_die("out of memory");
  free(copy);
  return (bytes_t){text, size};
}
