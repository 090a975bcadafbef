/* Describes a neutral module's kernels. The description holds for every target. */
#include "compiler/lower/module.h"
#include "gpu/kernel_abi.h"

#include <ctype.h>
#include <stdlib.h>

/* What every driver takes. Past that alignment, they lay parameters out in different ways. */
enum { MOST_PARAMETER_BYTES = 4096, MOST_PARAMETER_ALIGNMENT = 16 };

parameter_t chg_parameter(LLVMValueRef kernel, unsigned index) {
  LLVMModuleRef ir = LLVMGetGlobalParent(kernel);
  LLVMAttributeRef by_value = chg_ir_attribute(kernel, (int)index + 1, "byval");
  LLVMAttributeRef aligned = chg_ir_attribute(kernel, (int)index + 1, "align");
  LLVMTypeRef type =
      by_value ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(LLVMGetParam(kernel, index));
  unsigned alignment = LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(ir), type);
  /* A packed struct may claim less than its IR type has, but GPU back ends go by the type. */
  if (by_value && aligned && LLVMGetEnumAttributeValue(aligned) > alignment)
    alignment = (unsigned)LLVMGetEnumAttributeValue(aligned);
  if (!by_value &&
      LLVMGetTypeKind(type) == LLVMIntegerTypeKind) /* PTX has no parameter of 1 or 24 bits */
    type = chg_ir_integer(ir, 8 * (unsigned)LLVMABISizeOfType(LLVMGetModuleDataLayout(ir), type));
  bool is_short_real = LLVMGetTypeKind(type) != LLVMIntegerTypeKind && chg_ir_size(ir, type) < 4;
  return (parameter_t){type, alignment, by_value != NULL,
                       by_value || is_short_real || !chg_ir_is_usual_scalar(type)};
}

static bool lay_out_parameters(LLVMValueRef function, code_kernel_t *kernel, lower_error_t *error) {
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
  kernel->params_known = true;
  kernel->param_count = LLVMCountParams(function);
  code_param_t *params = chg_new_array(kernel->param_count, sizeof *params);
  kernel->params = params;
  unsigned long long end = sizeof(launch_state_t);
  for (unsigned i = 0; i < kernel->param_count; i++) {
    parameter_t parameter = chg_parameter(function, i);
    unsigned long long size = LLVMABISizeOfType(layout, parameter.type);
    unsigned space = LLVMGetTypeKind(parameter.type) == LLVMPointerTypeKind
                         ? LLVMGetPointerAddressSpace(parameter.type)
                         : 0;
    if (space == SHARED_SPACE || space == PRIVATE_SPACE)
      return chg_refuse(error,
                        "parameter %u of kernel '%s' points to shared or private memory, which the "
                        "host has no address for",
                        i + 1, kernel->name);
    if (size == 0) { /* a GPU's entry leaves it out */
      params[i].offset = (uint32_t)end;
      continue;
    }
    if (parameter.alignment > MOST_PARAMETER_ALIGNMENT)
      return chg_refuse(error,
                        "parameter %u of kernel '%s' is aligned to %u bytes; the limit is %d",
                        i + 1, kernel->name, parameter.alignment, MOST_PARAMETER_ALIGNMENT);
    end = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
    params[i] = (code_param_t){(uint32_t)end, (uint32_t)size};
    end += size;
  }
  return end <= MOST_PARAMETER_BYTES ||
         chg_refuse(error, "kernel '%s' has %llu bytes of parameters; the limit is %zu",
                    kernel->name, end - sizeof(launch_state_t),
                    MOST_PARAMETER_BYTES - sizeof(launch_state_t));
}

/* Letter case and underscores do not count. */
static bool is_integer_named(LLVMValueRef parameter, bool may_be_wide, const char *names) {
  LLVMTypeRef type = LLVMTypeOf(parameter);
  unsigned bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
  char plain[32] = "";
  size_t length = 0;
  for (const char *c = chg_ir_name(parameter); *c && length + 1 < sizeof plain; c++)
    if (*c != '_')
      plain[length++] = (char)tolower((unsigned char)*c);
  return (bits == 32 || (bits == 64 && may_be_wide)) && chg_is_among(plain, names);
}

static bool takes_site(LLVMValueRef function) {
  unsigned count = LLVMCountParams(function);
  return count >= 2 &&
         is_integer_named(LLVMGetParam(function, count - 2), true,
                          "ln line lineno linenum linenumber") &&
         is_integer_named(LLVMGetParam(function, count - 1), false,
                          "fn file fileno fileid fileidx fileindex filename filenameidx "
                          "filenameindex");
}

static bool describe_kernel(const lower_module_t *module, LLVMValueRef function,
                            code_kernel_t *kernel, lower_error_t *error) {
  kernel->name = chg_ir_name(function);
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  if (!*kernel->name)
    return chg_refuse(error, "a kernel must have a name");
  if (LLVMGetTypeKind(LLVMGetReturnType(type)) != LLVMVoidTypeKind)
    return chg_refuse(error, "kernel '%s' must return void", kernel->name);
  if (LLVMIsFunctionVarArg(type))
    return chg_refuse(error, "kernel '%s' cannot take variable arguments", kernel->name);
  char *is_twin = chg_ir_text_attribute(function, BY_VALUE_ATTRIBUTE);
  kernel->flags =
      (takes_site(function) ? KERNEL_TAKES_SITE : 0) | (is_twin ? KERNEL_IS_BY_VALUE : 0);
  free(is_twin);
  return chg_describe_bounds(module, function, &kernel->bounds, error) &&
         lay_out_parameters(function, kernel, error);
}

void chg_add_waiters(LLVMModuleRef ir, value_map_t *waiters) {
  static const char *const waits[] = {"chpl_gpu_force_sync",
                                      "chpl_gpu_force_warp_sync",
                                      "chpl_gpu_ballot",
                                      "chg_shim_shuffle_32",
                                      "chg_shim_shuffle_64",
                                      "chg_shim_nvidia_chpl_gpu_shuffle_32",
                                      "chg_shim_nvidia_chpl_gpu_shuffle_64"};
  for (size_t i = 0; i < COUNT_OF(waits); i++)
    chg_ir_add_users(ir, LLVMGetNamedFunction(ir, waits[i]), waiters);
}

/* What is passed through to NVIDIA may do anything. */
static void add_flags(const lower_module_t *module, code_kernel_t *kernels, size_t count) {
  LLVMModuleRef ir = module->ir;
  value_map_t cooperate = {0}, print = {0}, grow = {0};
  chg_add_stack_growers(ir, &grow);
  chg_add_waiters(ir, &cooperate);
  chg_ir_add_users(ir, LLVMGetNamedFunction(ir, "chg_shim_append_record"), &print);
  for (size_t i = 0; i < count; i++) {
    LLVMValueRef function = LLVMGetNamedFunction(ir, kernels[i].name);
    bool cooperates = module->needs_nvidia.text[0] || chg_map_get(&cooperate, function);
    kernels[i].flags |= cooperates ? KERNEL_COOPERATES : KERNEL_CAN_SIGNAL;
    kernels[i].flags |= chg_map_get(&print, function) ? KERNEL_PRINTS : 0;
    kernels[i].flags |= chg_map_get(&grow, function) ? KERNEL_GROWS_STACK : 0;
  }
  chg_map_clear(&cooperate);
  chg_map_clear(&print);
  chg_map_clear(&grow);
}

static bool is_kernel(LLVMValueRef function) {
  return chg_ir_in_section(function, KERNEL_SECTION) && !LLVMIsDeclaration(function);
}

bool chg_describe(lower_module_t *module, lower_error_t *error) {
  chg_add_by_value_twins(module);
  module->kernels = chg_new_array(module->export_count, sizeof *module->kernels);
  EACH_FUNCTION(function, module->ir) {
    if (is_kernel(function) &&
        !describe_kernel(module, function, &module->kernels[module->kernel_count++], error))
      return false;
  }
  add_flags(module, module->kernels, module->kernel_count);
  chg_flag_atomic_targets(module->ir, module->kernels, module->kernel_count);
  if (!chg_lay_out_shared(module, module->kernels, error))
    return false;
  /* Until here, errors have given the source's own names. */
  chg_give_plain_symbols(module->ir);
  code_kernel_t *kernel = module->kernels;
  EACH_FUNCTION(function, module->ir) {
    if (is_kernel(function))
      kernel++->name = chg_ir_name(function);
  }
  chg_list_exports(module);
  return true;
}
