/* The CPU's targets: a shared library with a cpu_entry_t for each kernel. */
#include "compiler/lower/cpu.h"
#include "compiler/lower/atomics.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

bool chg_cpu_is_wait(LLVMValueRef function) {
  return function &&
         chg_is_among(chg_ir_name(function), BARRIER_MARKER " " BALLOT_MARKER " " SHUFFLE_MARKER);
}

bool chg_cpu_is_marked(LLVMValueRef function, const char *attribute) {
  return LLVMGetStringAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, attribute,
                                       (unsigned)strlen(attribute));
}

/* Waits stay convergent, since a kernel cannot be split once LLVM has copied one into two branches.
 */
static void suit_host(const cpu_unit_t *unit) {
  enum { ASYNCHRONOUS_UNWIND_TABLES = 2 };
  const lower_options_t *options = unit->module->options;
  EACH_FUNCTION(function, unit->ir) {
    if (LLVMGetIntrinsicID(function) || chg_cpu_is_wait(function))
      continue;
    chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, "convergent");
    chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, "uwtable",
                         ASYNCHRONOUS_UNWIND_TABLES);
    chg_ir_add_text_attribute(function, "probe-stack",
                              "inline-asm"); /* threads have small stacks */
    if (options->sanitize_address)
      chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, "sanitize_address", 0);
    if (options->sanitize_address || !options->optimise_cpu)
      chg_ir_add_text_attribute(function, "frame-pointer", "all");
    EACH_INSTRUCTION(call, function) {
      if (LLVMIsACallInst(call))
        LLVMRemoveCallSiteEnumAttribute(call, (unsigned)LLVMAttributeFunctionIndex,
                                        chg_ir_attribute_kind("convergent"));
    }
  }
}

static void move_to_hook(LLVMModuleRef ir, const char *list_name, const char *function_name,
                         const char *section) {
  LLVMValueRef list = LLVMGetNamedGlobal(ir, list_name);
  if (!list)
    return;
  LLVMDeleteGlobal(list);
  chg_ir_add_hook(LLVMGetNamedFunction(ir, function_name), section);
}

static void add_address_checks(LLVMModuleRef ir, LLVMTargetMachineRef machine) {
  chg_ir_run_passes(ir, machine, "asan");
  move_to_hook(ir, "llvm.global_ctors", "asan.module_ctor", ".init_array");
  move_to_hook(ir, "llvm.global_dtors", "asan.module_dtor", ".fini_array");
}

/* Only a kernel's own waits can be split at. */
static void let_waiters_be_inlined(LLVMModuleRef ir) {
  value_map_t waiters = {0};
  chg_add_waiters(ir, &waiters);
  EACH_FUNCTION(function, ir) {
    if (chg_map_get(&waiters, function) && !chg_allocates_in_loop(function) &&
        !chg_ir_attribute(function, LLVMAttributeFunctionIndex, "optnone"))
      chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
  }
  chg_map_clear(&waiters);
}

static void leave_waits_to_fibers(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    if (!chg_cpu_is_wait(function))
      continue;
    char *name = chg_format("%s", chg_ir_name(function));
    LLVMSetValueName2(function, name, strlen(name) - strlen("_marker"));
    free(name);
  }
}

/* Under a debugger or AddressSanitizer, each thread keeps its own frames and variables. */
static bool splits(const cpu_unit_t *unit) {
  const lower_options_t *options = unit->module->options;
  return unit->vectors.lanes && options->optimise_cpu && !options->sanitize_address;
}

static void add_entries(const cpu_unit_t *unit, LLVMValueRef *threads) {
  const lower_module_t *module = unit->module;
  for (size_t i = 0; i < module->kernel_count; i++) {
    chg_cpu_mark_owned_atomics(threads[i]);
    if (splits(unit))
      chg_cpu_try_to_join_rows(unit, &module->kernels[i], threads[i]);
  }
  if (splits(unit))
    chg_cpu_split(unit, threads);
  for (size_t i = 0; i < module->kernel_count; i++)
    if (threads[i])
      chg_cpu_add_entry(unit, &module->kernels[i], threads[i]);
  chg_cpu_lower_owned_atomics(unit->ir);
  leave_waits_to_fibers(unit->ir);
}

/* Plain x86-64 is only for processors without AVX2, and does not repay the time to split for it. */
static cpu_vectors_t vectors_of(const char *target) {
  if (strcmp(target, "x86-64-v4") == 0)
    return (cpu_vectors_t){.lanes = 16, .has_masked_access = true, .has_scatters = true};
  if (strcmp(target, "x86-64-v3") == 0)
    return (cpu_vectors_t){.lanes = 8, .has_masked_access = true};
  return (cpu_vectors_t){.lanes = strcmp(target, "aarch64") == 0 ? 8 : 0};
}

/* Gives whether the module was a short one. */
static bool lower(const lower_module_t *module, const char *target, LLVMModuleRef ir,
                  LLVMTargetMachineRef machine) {
  bool optimise = module->options->optimise_cpu;
  cpu_unit_t unit = {module, ir, machine, vectors_of(target), LLVMCreateDIBuilder(ir)};
  chg_ir_retarget(ir, machine);
  chg_widen_scopes(ir);
  chg_shared_to_offsets(module, ir);
  if (splits(&unit))
    let_waiters_be_inlined(ir);
  chg_nvvm_heed_masks(ir);
  LLVMValueRef *threads = chg_new_array(module->kernel_count, sizeof(LLVMValueRef));
  for (size_t i = 0; i < module->kernel_count; i++)
    threads[i] = chg_cpu_add_thread(&unit, &module->kernels[i]);
  chg_bind_contexts(ir, chg_shim_cpu, optimise);
  LLVMValueRef slot = LLVMGetNamedGlobal(ir, "chg_shim_context_slot");
  if (slot)
    LLVMSetThreadLocal(slot, true);
  suit_host(&unit);
  if (optimise)
    chg_ir_run_passes(ir, machine, "thinlto-pre-link<O2>");
  if (splits(&unit))
    chg_cpu_flatten(&unit, threads);
  chg_cpu_use_own_maths(ir, machine, optimise);

  bool is_short = splits(&unit) && chg_cpu_is_short(&unit);
  add_entries(&unit, threads);
  is_short &= !chg_cpu_any_groups_records(ir);
  free(threads);
  LLVMDisposeDIBuilder(unit.debug);
  chg_link_shim(ir, chg_shim_cpu, NULL);
  chg_cpu_add_maths(ir);
  chg_cpu_make_vectorising_optional(ir);
  suit_host(&unit);
  if (optimise) {
    if (is_short)
      chg_cpu_optimise_short(&unit);
    else
      chg_cpu_optimise_the_rest(&unit, "function(sroa),always-inline,always-inline,default<O3>");
    chg_cpu_tidy_split_kernels(&unit);
  } else {
    chg_ir_run_passes(ir, machine, "function(lower-expect),globaldce");
  }
  chg_cpu_guard_large_angles(ir);
  chg_cpu_hide_bfloat_bits(ir);
  if (strcmp(target, "x86-64-v4") == 0)
    chg_pass_lone_bits_in_memory(ir);
  chg_finish_stack_checks(module, ir, chg_saved_stack_pointer);
  chg_make_exports_writable(ir);
  if (module->options->sanitize_address)
    add_address_checks(ir, machine);
  return is_short;
}

static bool link_library(const lower_options_t *options, bytes_t object, bytes_t *library,
                         lower_error_t *error) {
  char *linker = chg_format("--ld-path=%s", options->lld);
  /* The program supplies the sanitizer's functions. */
  const char *undefined = options->sanitize_address ? "-Wl,-z,undefs" : "-Wl,-z,defs";
  const char *command[] = {options->clang,
                           "-target",
                           options->host_triple,
                           linker,
                           "-shared",
                           "-nostartfiles",
                           "-Wl,-Bsymbolic,--as-needed,-z,now,-z,noexecstack",
                           undefined,
                           TOOL_INPUT,
                           "-lm",
                           "-o",
                           "-",
                           NULL};
  bool linked = chg_run_tool(command, object, library, NULL, error);
  free(linker);
  return linked;
}

static bool is_x86(const lower_options_t *options) {
  return chg_starts_with(options->host_triple, "x86_64");
}

static bool knows(const char *target) {
  return chg_is_among(target, "x86-64 x86-64-v3 x86-64-v4 aarch64");
}

static bool build(lower_module_t *module, const char *target, lower_error_t *error) {
  const lower_options_t *options = module->options;
  if (is_x86(options) != chg_starts_with(target, "x86-64"))
    return chg_refuse(error, "the object is for %s; --target changes that", options->host_triple);
  LLVMTargetMachineRef machine = chg_ir_machine(
      options->host_triple, is_x86(options) ? target : "generic", "", options->optimise_cpu, error);
  if (!machine)
    return false;
  LLVMModuleRef ir = LLVMCloneModule(module->ir);
  bool is_short = lower(module, target, ir, machine);
  if (is_short) /* x86's addresses hold a base and an index, which is all that such a loop needs */
    chg_ir_set_flag("disable-lsr", true);
  bool built =
      chg_lower_add_library(module, ir, machine, link_library, CODE_HOST_LIBRARY, target, error);
  if (is_short)
    chg_ir_set_flag("disable-lsr", false);
  return built;
}

const char *const *chg_cpu_usual_targets(const lower_options_t *options) {
  static const char *const x86[] = {"x86-64", "x86-64-v3", "x86-64-v4", NULL};
  static const char *const arm[] = {"aarch64", NULL};
  return options->cpu_targets ? options->cpu_targets : is_x86(options) ? x86 : arm;
}

/* AVX-512 only adds speed, so LLVM's failure there does not cost the file, unless it was named. */
static bool build_usual(lower_module_t *module, lower_error_t *error) {
  for (const char *const *target = chg_cpu_usual_targets(module->options); *target; target++)
    if (!chg_lower_build(module, *target, error) &&
        (module->options->cpu_targets || strcmp(*target, "x86-64-v4") != 0))
      return false;
  return true;
}

const lower_family_t chg_cpu_family = {"cpu", knows, build, build_usual};
