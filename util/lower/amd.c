/* AMD's targets: a linked code object for each. Processors that are alike share one run of the
 * optimiser, and differ from code generation on. */
#include "util/lower/amd.h"

#include <fnmatch.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRIPLE "amdgcn-amd-amdhsa"

static const char *const usual_targets[] = {"gfx90a", "gfx942", "gfx1030", "gfx1100", NULL};

/* Version 4, the newest that every ROCm 5 loads. */
enum { CODE_OBJECT_VERSION = 400 };
enum { FIRST_WITH_NARROW_WAVES = 10 };

/* ---- Names: gfx, a generation in decimal, two hexadecimal digits, and any features ---- */

typedef struct {
  char processor[sizeof "gfx1100"];
  char sramecc, xnack; /* '+', '-', or 0 for code that suits either */
} target_t;

static bool take_feature(const char **text, const char *name, char *setting) {
  size_t length = strlen(name);
  if (*setting || !chg_starts_with(*text, name) ||
      ((*text)[length] != '+' && (*text)[length] != '-'))
    return false;
  *setting = (*text)[length];
  *text += length + 1;
  return true;
}

static bool parse(const char *name, target_t *target) {
  *target = (target_t){0};
  size_t length = strcspn(name, ":");
  if (length >= sizeof target->processor)
    return false;
  memcpy(target->processor, name, length);
  const char *rest = name + length;
  while (take_feature(&rest, ":sramecc", &target->sramecc) ||
         take_feature(&rest, ":xnack", &target->xnack))
    continue;
  return !*rest && (fnmatch("gfx[89][0-9][0-9a-f]", target->processor, 0) == 0 ||
                    fnmatch("gfx1[0-9][0-9][0-9a-f]", target->processor, 0) == 0);
}

static bool knows(const char *name) {
  return parse(name, &(target_t){0});
}

/* As AMD's libraries number it: 9010 for gfx90a, 10300 for gfx1030. */
static unsigned isa_version(const target_t *target) {
  unsigned digits = (unsigned)strtoul(target->processor + strlen("gfx"), NULL, 16);
  return (digits >> 12) * 10000 + (digits >> 8 & 15) * 1000 + (digits >> 4 & 15) * 100 +
         (digits & 15);
}

static unsigned generation(const target_t *target) {
  return isa_version(target) / 1000;
}

static const char *spelt(char setting, const char *on, const char *off) {
  return setting == '+' ? on : setting ? off : "";
}

static char *name_of(const target_t *target) {
  return chg_format("%s%s%s", target->processor, spelt(target->sramecc, ":sramecc+", ":sramecc-"),
                    spelt(target->xnack, ":xnack+", ":xnack-"));
}

/* The processor that the optimiser works for. */
static target_t model_of(const target_t *target) {
  if (fnmatch("gfx94?", target->processor, 0) == 0)
    return (target_t){.processor = "gfx90a"};
  if (generation(target) == 11)
    return (target_t){.processor = "gfx1030"};
  target_t model = *target;
  model.sramecc = model.xnack = 0;
  return model;
}

static LLVMTargetMachineRef machine_for(const target_t *target, const char *more_features,
                                        lower_error_t *error) {
  char *features =
      chg_format("+wavefrontsize%d%s%s%s", generation(target) < FIRST_WITH_NARROW_WAVES ? 64 : 32,
                 spelt(target->sramecc, ",+sramecc", ",-sramecc"),
                 spelt(target->xnack, ",+xnack", ",-xnack"), more_features);
  LLVMTargetMachineRef machine = chg_ir_machine(TRIPLE, target->processor, features, true, error);
  free(features);
  return machine;
}

/* LLVM's library would only warn of a processor or feature that it lacks, so ask its compiler. */
static bool check_exists(const lower_module_t *module, const char *name, lower_error_t *error) {
  for (const char *const *usual = usual_targets; *usual; usual++)
    if (strcmp(name, *usual) == 0)
      return true;
  char *processor = chg_format("-mcpu=%s", name);
  const char *command[] = {
      module->options->clang, "-target", TRIPLE, processor, "-nogpulib", "-E", "-xc", "-", NULL};
  bool exists = chg_run_tool(command, (bytes_t){0}, NULL, NULL, error);
  free(processor);
  return exists || chg_refuse(error, "%s has no such processor, or none with those features",
                              module->options->clang);
}

/* ---- AMD's maths library ---- */

static bool is_maths(LLVMValueRef function) {
  return LLVMIsDeclaration(function) && chg_is_library_maths(chg_ir_name(function));
}

/* sin is __ocml_sin_f64, and sinf is __ocml_sin_f32. */
static void use_library_name(LLVMValueRef function) {
  const char *name = chg_ir_name(function);
  bool is_float = LLVMCountParams(function) &&
                  LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, 0))) == LLVMFloatTypeKind;
  char *own = chg_format("__ocml_%.*s_f%d", (int)strlen(name) - is_float, name, is_float ? 32 : 64);
  LLVMSetValueName2(function, own, strlen(own));
  free(own);
}

static bool link_ocml(LLVMModuleRef ir, const char *path, lower_error_t *error) {
  chg_link_shim(ir, chg_shim_amd, "chg_shim_libc_");
  EACH_FUNCTION(function, ir) {
    if (is_maths(function))
      use_library_name(function);
  }
  return chg_link_file(ir, path, NULL, error);
}

static bool link_maths(const lower_module_t *module, LLVMModuleRef ir, lower_error_t *error) {
  const char *folder = module->options->rocm_bitcode;
  EACH_FUNCTION(function, ir) {
    if (!is_maths(function))
      continue;
    char *path = chg_format("%s/ocml.bc", folder ? folder : "");
    bool linked = access(path, F_OK) == 0
                      ? link_ocml(ir, path, error)
                      : chg_refuse(error,
                                   "'%s' needs ocml.bc of AMD's device libraries, which was not "
                                   "found; name its folder with --rocm-bitcode",
                                   chg_ir_name(function));
    free(path);
    return linked;
  }
  return true;
}

/* AMD has a file for each value, but a distribution may lack those of newer processors. The ones
 * not named here trade accuracy for speed, and stay off. */
static void define_library_constants(LLVMModuleRef ir, const target_t *model) {
  const struct {
    const char *name;
    unsigned value;
  } constants[] = {{"__oclc_ISA_version", isa_version(model)},
                   {"__oclc_ABI_version", CODE_OBJECT_VERSION},
                   {"__oclc_wavefrontsize64", generation(model) < FIRST_WITH_NARROW_WAVES},
                   {"__oclc_correctly_rounded_sqrt32", true}};
  EACH_GLOBAL(global, ir) {
    if (!LLVMIsDeclaration(global) || !chg_starts_with(chg_ir_name(global), "__oclc_"))
      continue;
    unsigned value = 0;
    for (size_t i = 0; i < COUNT_OF(constants); i++)
      value = strcmp(chg_ir_name(global), constants[i].name) == 0 ? constants[i].value : value;
    LLVMSetInitializer(global, LLVMConstInt(LLVMGlobalGetValueType(global), value, false));
    LLVMSetLinkage(global, LLVMInternalLinkage);
  }
}

/* ---- What alike processors share ---- */

/* LLVM 19 narrows a division whose operands start with a run of ones, even where the result does
 * not fit, and so gets UINT64_MAX / n and (int64_t)INT32_MIN / -1 wrong. */
static bool may_be_narrowed_wrongly(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  LLVMTypeRef type = LLVMTypeOf(instruction);
  bool is_unsigned = opcode == LLVMUDiv || opcode == LLVMURem;
  if ((!is_unsigned && opcode != LLVMSDiv) || LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
    return false;
  bool by_variable = !LLVMIsConstant(LLVMGetOperand(instruction, 1));
  return LLVMGetIntTypeWidth(type) == 64
             ? is_unsigned || by_variable
             : LLVMGetIntTypeWidth(type) == 32 && is_unsigned && by_variable;
}

/* Empty assembly keeps LLVM from knowing how they start. */
static void hide_dividends(LLVMValueRef function) {
  static const char constraints[] = "=v,0";
  EACH_INSTRUCTION(division, function) {
    if (!may_be_narrowed_wrongly(division))
      continue;
    LLVMValueRef dividend = LLVMGetOperand(division, 0);
    LLVMTypeRef type = LLVMTypeOf(dividend), signature = LLVMFunctionType(type, &type, 1, false);
    LLVMValueRef nothing = LLVMGetInlineAsm(signature, "", 0, constraints, sizeof constraints - 1,
                                            false, false, LLVMInlineAsmDialectATT, false);
    LLVMBuilderRef builder = chg_ir_before(division);
    LLVMSetOperand(division, 0, LLVMBuildCall2(builder, signature, nothing, &dividend, 1, ""));
    LLVMDisposeBuilder(builder);
  }
}

static bool optimise(const lower_module_t *module, LLVMModuleRef ir, const target_t *model,
                     LLVMTargetMachineRef machine, lower_error_t *error) {
  static const char version[] = "amdhsa_code_object_version";
  LLVMStripModuleDebugInfo(ir);
  LLVMAddModuleFlag(
      ir, LLVMModuleFlagBehaviorError, version, sizeof version - 1,
      LLVMValueAsMetadata(LLVMConstInt(chg_ir_integer(ir, 32), CODE_OBJECT_VERSION, false)));
  chg_add_gpu_entries(module, ir, LLVMCCallConv);
  if (!chg_amd_retarget(ir, machine, error) || !link_maths(module, ir, error))
    return false;
  chg_bind_contexts(ir, chg_shim_amd, true);
  chg_amd_add_kernels(module, ir);
  define_library_constants(ir, model);
  chg_ir_run_passes(ir, machine, "default<O3>");
  chg_amd_limit_atomics(ir);
  EACH_FUNCTION(function, ir) {
    hide_dividends(function);
  }
  chg_make_exports_writable(ir);
  return true;
}

typedef struct {
  target_t model;
  LLVMModuleRef ir; /* or NULL */
} optimised_t;

static void forget(optimised_t *optimised) {
  if (optimised->ir)
    LLVMDisposeModule(optimised->ir);
  optimised->ir = NULL;
}

static bool optimise_for(const lower_module_t *module, const target_t *target,
                         optimised_t *optimised, lower_error_t *error) {
  target_t model = model_of(target);
  if (optimised->ir && strcmp(model.processor, optimised->model.processor) == 0)
    return true;
  forget(optimised);
  LLVMTargetMachineRef machine = machine_for(&model, "", error);
  if (!machine)
    return false;
  *optimised = (optimised_t){model, LLVMCloneModule(module->ir)};
  if (!optimise(module, optimised->ir, &model, machine, error))
    forget(optimised);
  LLVMDisposeTargetMachine(machine);
  return optimised->ir != NULL;
}

/* ---- One target ---- */

/* On gfx10 and gfx11, LLVM's cycle counter wraps after 20 bits. gfx11 has no longer one, so there
 * its 100 MHz counter stands for a typical clock. */
static void lengthen_clock(LLVMModuleRef ir, const target_t *target) {
  enum { CYCLES_PER_STEADY_TICK = 25 };
  LLVMValueRef counter = LLVMGetNamedFunction(ir, "llvm.readcyclecounter");
  bool is_steady = generation(target) == 11;
  if (!counter || !(is_steady || generation(target) == 10))
    return;
  for (LLVMUseRef use; (use = LLVMGetFirstUse(counter));) {
    LLVMValueRef call = LLVMGetUser(use);
    LLVMBuilderRef builder = chg_ir_before(call);
    LLVMValueRef ticks =
        chg_ir_call(builder, is_steady ? "llvm.readsteadycounter" : "llvm.amdgcn.s.memtime",
                    LLVMTypeOf(call), NULL, 0);
    if (is_steady)
      ticks = LLVMBuildMul(builder, ticks,
                           LLVMConstInt(LLVMTypeOf(call), CYCLES_PER_STEADY_TICK, false), "");
    chg_ir_replace(call, ticks);
    LLVMDisposeBuilder(builder);
  }
}

static bool emit(lower_module_t *module, LLVMModuleRef optimised, const target_t *target,
                 const char *name, lower_error_t *error) {
  /* Left on, this would spend shared memory on local arrays. The optimiser has already put those
   * that fit in registers. */
  LLVMTargetMachineRef machine = machine_for(target, ",-promote-alloca", error);
  if (!machine)
    return false;
  LLVMModuleRef ir = LLVMCloneModule(optimised);
  lengthen_clock(ir, target);
  const char *command[] = {module->options->lld,
                           "-shared",
                           "--no-undefined",
                           "--threads=1",
                           TOOL_INPUT,
                           "-o",
                           "-",
                           NULL};
  bytes_t object = {0}, code;
  bool built = chg_ir_emit(ir, machine, LLVMObjectFile, &object, error) &&
               chg_run_tool(command, object, &code, NULL, error);
  if (built)
    chg_lower_add_code(module, CODE_HSACO, name, code);
  free(object.data);
  LLVMDisposeModule(ir);
  LLVMDisposeTargetMachine(machine);
  return built;
}

static bool build_with(lower_module_t *module, const char *spelling, optimised_t *optimised,
                       lower_error_t *error) {
  target_t target;
  if (!parse(spelling, &target))
    return chg_refuse(error, "that is not an AMD target");
  char *name = name_of(&target);
  bool built = chg_lower_has(module, name) || (check_exists(module, name, error) &&
                                               optimise_for(module, &target, optimised, error) &&
                                               emit(module, optimised->ir, &target, name, error));
  free(name);
  return built;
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
  for (const char *const *name = chosen ? chosen : usual_targets; *name; name++) {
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
