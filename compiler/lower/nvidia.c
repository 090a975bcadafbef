/* NVIDIA's targets: PTX from LLVM, and cubins from that PTX by ptxas. */
#include "compiler/lower/nvidia.h"
#include "compiler/lower/nvvm.h"
#include "gpu/kernel_abi.h"

#include <limits.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BASE_TARGET "compute_70"

enum { MOST_STATIC_SHARED = 48 << 10 };

/* Each with the oldest PTX that it allows, from that of CUDA 11.4, the oldest driver that we take.
 */
static const struct {
  const char *target, *processor, *version;
} ptx_targets[] = {
    {"compute_70", "sm_70", "+ptx74"}, {"compute_72", "sm_72", "+ptx74"},
    {"compute_75", "sm_75", "+ptx74"}, {"compute_80", "sm_80", "+ptx74"},
    {"compute_86", "sm_86", "+ptx74"}, {"compute_87", "sm_87", "+ptx74"},
    {"compute_89", "sm_89", "+ptx78"}, {"compute_90", "sm_90", "+ptx78"},
};

static int find_ptx_target(const char *target) {
  for (size_t i = 0; i < COUNT_OF(ptx_targets); i++)
    if (strcmp(target, ptx_targets[i].target) == 0)
      return (int)i;
  return -1;
}

/* 90 for sm_90, sm_90a and compute_90. */
static long capability(const char *target) {
  return strtol(strchr(target, '_') + 1, NULL, 10);
}

static bool knows(const char *target) {
  if (!chg_starts_with(target, "sm_"))
    return find_ptx_target(target) >= 0;
  const char *suffix = target + 3 + strspn(target + 3, "0123456789");
  return capability(target) >= capability(BASE_TARGET) && (!*suffix || chg_is_among(suffix, "a f"));
}

/* ---- PTX ---- */

static bool check_limits(const code_symbols_t *symbols, lower_error_t *error) {
  for (size_t i = 0; i < symbols->kernel_count; i++) {
    if (symbols->kernels[i].static_shared > MOST_STATIC_SHARED)
      return chg_refuse(error,
                        "kernel '%s' has %u bytes of static shared memory; the limit is %d, "
                        "and dynamic shared memory can be larger",
                        symbols->kernels[i].name, symbols->kernels[i].static_shared,
                        MOST_STATIC_SHARED);
  }
  return true;
}

static bool compile(const lower_module_t *module, LLVMModuleRef ir, LLVMTargetMachineRef machine,
                    bytes_t *ptx, lower_error_t *error) {
  if (!module->options->keep_lines)
    LLVMStripModuleDebugInfo(ir);
  chg_shared_to_address_space(ir);
  chg_keep_host_layout(ir, machine);
  chg_ir_retarget(ir, machine);
  if (module->is_nvvm)
    chg_nvvm_restore_calls(ir, access(module->options->libdevice, F_OK) == 0);
  if (!chg_nvidia_link_maths(module, ir, error))
    return false;
  chg_nvidia_narrow_header_atomics(ir);
  chg_nvidia_allocate_in_loops(ir);
  chg_add_gpu_entries(module, ir, LLVMPTXKernelCallConv);
  chg_copy_in_callees(ir, false);
  chg_restore_nvvm_bounds(module, ir);
  chg_nvidia_use_own_versions(ir);
  chg_bind_contexts(ir, chg_shim_nvidia, true);
  chg_nvidia_optimise(ir, machine);
  if (!module->needs_nvidia.text[0]) /* what is passed through may make any address */
    chg_nvidia_find_global_pointers(ir, machine);
  chg_nvidia_hoist_loads(ir);
  chg_nvidia_spell_atomics(ir);
  chg_spell_out_unusual_types(ir);
  chg_finish_stack_checks(module, ir, chg_nvidia_stack_pointer);
  chg_make_exports_writable(ir);
  chg_expand_odd_rotations(ir);
  chg_nvidia_order_variables(ir);
  chg_nvidia_meet_in_functions(ir);
  chg_nvidia_flag_awaiting_kernels(module, ir);
  if (module->options->keep_lines)
    chg_keep_only_lines(ir);
  if (!chg_ir_emit(ir, machine, LLVMAssemblyFile, module->options->generate_apart, ptx, error))
    return false;
  chg_nvidia_respell_bit_tests(ptx->data);
  chg_nvidia_store_bits(ptx);
  chg_nvidia_mark_constant_parameters(ir, ptx);
  return true;
}

static bool build_ptx(lower_module_t *module, int index, lower_error_t *error) {
  if (!check_limits(&module->table, error))
    return false;
  /* What is passed through may need a later PTX than our own code does. */
  const char *version = module->needs_nvidia.text[0] || module->needs_newer_ptx
                            ? "+ptx80"
                            : ptx_targets[index].version;
  LLVMTargetMachineRef machine =
      chg_ir_machine("nvptx64-nvidia-cuda", ptx_targets[index].processor, version, true, error);
  if (!machine)
    return false;
  LLVMModuleRef ir = LLVMCloneModule(module->ir);
  bytes_t ptx;
  bool built = compile(module, ir, machine, &ptx, error);
  if (built)
    chg_lower_add_code(module, CODE_PTX, ptx_targets[index].target, ptx);
  LLVMDisposeModule(ir);
  return built;
}

/* ---- Cubins ---- */

static const code_t *ptx_for(const lower_module_t *module, const char *target) {
  for (size_t i = 0; i < module->code_count; i++)
    if (module->codes[i].format == CODE_PTX &&
        capability(module->codes[i].target) <= capability(target))
      return &module->codes[i];
  return NULL;
}

/* The PTX to build where none is named. NVVM IR that needs a newer GPU than the base gets that of
 * the GPU it was compiled for, up to `highest`. */
static const char *usual_ptx(const lower_module_t *module, long highest) {
  const char *chosen = BASE_TARGET;
  if (!module->is_nvvm || !chg_nvvm_needs_sm_80(module->ir))
    return chosen;
  long wanted = module->nvvm_capability > 80 ? module->nvvm_capability : 80;
  for (size_t i = 0; i < COUNT_OF(ptx_targets); i++)
    if (capability(ptx_targets[i].target) <= (wanted < highest ? wanted : highest))
      chosen = ptx_targets[i].target;
  return chosen;
}

static bool has_ptxas(const lower_module_t *module) {
  return access(module->options->ptxas, F_OK) == 0;
}

static bool build_cubin(lower_module_t *module, const char *target, lower_error_t *error) {
  if (!has_ptxas(module))
    return chg_refuse(error, "a cubin needs the CUDA toolkit's ptxas, which was not found; name it "
                             "with --ptxas, or use --arch nvidia to let the driver compile PTX");
  if (!ptx_for(module, target) &&
      !chg_lower_build(module, usual_ptx(module, capability(target)), error))
    return false;
  const code_t *ptx = ptx_for(module, target);
  const char *command[] = {module->options->ptxas,
                           "--suppress-stack-size-warning",
                           "-arch",
                           target,
                           "-o",
                           TOOL_OUTPUT,
                           TOOL_INPUT,
                           module->options->keep_lines ? "--generate-line-info" : NULL,
                           NULL};
  bytes_t text = capability(target) >= FIRST_AWAITING_CAPABILITY
                     ? chg_nvidia_await_prior(ptx)
                     : (bytes_t){chg_allocated(strdup(ptx->bytes)), ptx->size};
  bytes_t cubin;
  bool built = chg_run_tool(command, text, &cubin, NULL, error);
  if (built)
    chg_lower_add_code(module, CODE_CUBIN, target, cubin);
  free(text.data);
  return built;
}

static bool build(lower_module_t *module, const char *target, lower_error_t *error) {
  int index = find_ptx_target(target);
  return index >= 0 ? build_ptx(module, index, error) : build_cubin(module, target, error);
}

static bool build_usual(lower_module_t *module, lower_error_t *error) {
  static const char *const cubins[] = {"sm_80", "sm_90"};
  const char *ptx = usual_ptx(module, LONG_MAX);
  bool built = chg_lower_build(module, ptx, error);
  for (size_t i = 0; i < COUNT_OF(cubins) && built && has_ptxas(module); i++)
    built = capability(cubins[i]) < capability(ptx) || chg_lower_build(module, cubins[i], error);
  return built;
}

const lower_family_t chg_nvidia_family = {"nvidia", knows, build, build_usual};
