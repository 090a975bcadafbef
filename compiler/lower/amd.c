/* AMD's targets: a linked code object for each. Processors that are alike share one run of the
 * optimiser, and differ from code generation on. */
#include "compiler/lower/amd.h"
#include "compiler/lower/atomics.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

/* ---- What alike processors share ---- */

static bool optimise(const lower_module_t *module, LLVMModuleRef ir, const amd_target_t *model,
                     LLVMTargetMachineRef machine, lower_error_t *error) {
  static const char version[] = "amdhsa_code_object_version";
  if (!module->options->keep_lines)
    LLVMStripModuleDebugInfo(ir);
  LLVMAddModuleFlag(
      ir, LLVMModuleFlagBehaviorError, version, sizeof version - 1,
      LLVMValueAsMetadata(LLVMConstInt(chg_ir_integer(ir, 32), AMD_CODE_OBJECT_VERSION, false)));
  chg_widen_scopes(ir);
  chg_amd_allocate_in_loops(ir);
  chg_add_gpu_entries(module, ir, LLVMCCallConv);
  chg_amd_retarget(ir, machine);
  if (!chg_amd_link_maths(module, ir, error))
    return false;
  chg_bind_contexts(ir, chg_shim_amd, true);
  chg_amd_add_kernels(module, ir);
  chg_amd_define_constants(ir, model);
  chg_ir_run_passes(ir, machine, "default<O3>");
  chg_amd_limit_atomics(ir);
  chg_spell_out_unusual_types(ir);
  chg_finish_stack_checks(module, ir, chg_saved_stack_pointer);
  EACH_FUNCTION(function, ir) {
    chg_amd_hide_dividends(function);
  }
  chg_amd_round_halves(ir);
  chg_expand_odd_rotations(ir);
  chg_make_exports_writable(ir);
  if (module->options->keep_lines)
    chg_keep_only_lines(ir);
  return true;
}

typedef struct {
  amd_target_t model;
  LLVMModuleRef ir; /* or NULL */
} optimised_t;

static void forget(optimised_t *optimised) {
  if (optimised->ir)
    LLVMDisposeModule(optimised->ir);
  optimised->ir = NULL;
}

static bool optimise_for(const lower_module_t *module, const amd_target_t *target,
                         optimised_t *optimised, lower_error_t *error) {
  amd_target_t model = chg_amd_model(target);
  if (optimised->ir && strcmp(model.processor, optimised->model.processor) == 0)
    return true;
  forget(optimised);
  LLVMTargetMachineRef machine = chg_amd_machine(&model, "", error);
  if (!machine)
    return false;
  *optimised = (optimised_t){model, LLVMCloneModule(module->ir)};
  if (!optimise(module, optimised->ir, &model, machine, error))
    forget(optimised);
  return optimised->ir != NULL;
}

/* ---- One target ---- */

static bool link_code_object(const lower_options_t *options, bytes_t object, bytes_t *code,
                             lower_error_t *error) {
  const char *command[] = {
      options->lld, "-shared", "--no-undefined", "--threads=1", TOOL_INPUT, "-o", "-", NULL};
  return chg_run_tool(command, object, code, NULL, error);
}

static bool emit(lower_module_t *module, LLVMModuleRef optimised, const amd_target_t *target,
                 const char *name, lower_error_t *error) {
  /* Left on, this would spend shared memory on local arrays. The optimiser has already put those
   * that fit in registers. */
  LLVMTargetMachineRef machine = chg_amd_machine(target, ",-promote-alloca", error);
  if (!machine)
    return false;
  LLVMModuleRef ir = LLVMCloneModule(optimised);
  chg_amd_lengthen_clock(ir, target);
  chg_amd_complete_releases(ir, target);
  return chg_lower_add_library(module, ir, machine, link_code_object, CODE_HSACO, name, error);
}

static bool build_with(lower_module_t *module, const char *spelling, optimised_t *optimised,
                       lower_error_t *error) {
  amd_target_t target;
  if (!chg_amd_parse(spelling, &target))
    return chg_refuse(error, "that is not an AMD target");
  char *name = chg_amd_name(&target);
  bool built = chg_lower_has(module, name) || (chg_amd_check_exists(module, &target, error) &&
                                               optimise_for(module, &target, optimised, error) &&
                                               emit(module, optimised->ir, &target, name, error));
  free(name);
  return built;
}

static bool knows(const char *name) {
  return chg_amd_parse(name, &(amd_target_t){0});
}

static bool build(lower_module_t *module, const char *name, lower_error_t *error) {
  optimised_t optimised = {0};
  bool built = build_with(module, name, &optimised, error);
  forget(&optimised);
  return built;
}

/* The error names each target that failed, and gives the last one's reason. */
static bool build_usual(lower_module_t *module, lower_error_t *error) {
  const char *const *chosen = module->options->amd_targets;
  optimised_t optimised = {0};
  lower_error_t cause, failed = {""};
  for (const char *const *name = chosen ? chosen : chg_amd_usual_targets; *name; name++) {
    if (!build_with(module, *name, &optimised, &cause)) {
      lower_error_t before = failed;
      chg_refuse(&failed, "%s%s%s", before.text, *before.text ? ", " : "", *name);
      chg_refuse(error, "%s: %s", failed.text, cause.text);
    }
  }
  forget(&optimised);
  return !*failed.text;
}

const lower_family_t chg_amd_family = {"amd", knows, build, build_usual};
