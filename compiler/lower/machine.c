/* Running LLVM: contexts, target machines, passes and code generation. */
#include "compiler/lower/ir.h"
#include "gpu/kernel_abi.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

static void die_of(const char *reason) {
  chg_die("LLVM: %s", reason);
}

/* Disposes of the message. */
static bool fail_with(lower_error_t *error, const char *what, char *message) {
  chg_refuse(error, "%s: %s", what, message);
  LLVMDisposeMessage(message);
  return false;
}

static void keep_first_error(LLVMDiagnosticInfoRef diagnostic, void *first_error) {
  lower_error_t *error = first_error;
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError && !error->text[0])
    fail_with(error, "LLVM", LLVMGetDiagInfoDescription(diagnostic));
}

static void set_options(void) {
  static bool are_set;
  if (are_set)
    return;
  are_set = true;
  char *stack =
      chg_format("-amdgpu-assume-external-call-stack-size=%d", AMD_STACK_BYTES + SPARE_STACK_BYTES);
  /* Grouping strided accesses is the one way in which the vectoriser reorders a thread's own. It
   * looks for no dependences in a loop that is marked parallel, and misses some in others. */
  const char *options[] = {"chpl-gpu", "-enable-interleaved-mem-accesses=false", stack};
  bool has_amd = LLVMGetTargetFromName("amdgcn") != NULL;
  LLVMParseCommandLineOptions((int)COUNT_OF(options) - !has_amd, options, "");
  free(stack);
}

void chg_ir_set_flag(const char *name, bool value) {
  char *option = chg_format("-%s=%d", name, value);
  LLVMParseCommandLineOptions(2, (const char *[]){"chpl-gpu", option}, "");
  free(option);
}

LLVMContextRef chg_ir_context(lower_error_t *first_error) {
  LLVMResetFatalErrorHandler();
  LLVMInstallFatalErrorHandler(die_of);
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
  LLVMInitializeAllAsmParsers();
  set_options();
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, keep_first_error, first_error);
  return context;
}

static LLVMTargetMachineRef new_machine(const char *triple, const char *processor,
                                        const char *features, bool optimise, lower_error_t *error) {
  char *normal = LLVMNormalizeTargetTriple(triple), *message;
  LLVMTargetRef target;
  LLVMTargetMachineRef machine = NULL;
  /* With a small model, the optimiser makes tables of relative addresses, which GPUs lack. */
  LLVMCodeModel model = chg_starts_with(triple, "nvptx") || chg_starts_with(triple, "amdgcn")
                            ? LLVMCodeModelLarge
                            : LLVMCodeModelDefault;
  if (LLVMGetTargetFromTriple(normal, &target, &message))
    fail_with(error, triple, message);
  else
    machine = LLVMCreateTargetMachine(target, normal, processor, features,
                                      optimise ? LLVMCodeGenLevelAggressive : LLVMCodeGenLevelNone,
                                      LLVMRelocPIC, model);
  LLVMDisposeMessage(normal);
  return machine;
}

/* A machine works out its tables at its first use, which a later small kernel should not repeat. */
LLVMTargetMachineRef chg_ir_machine(const char *triple, const char *processor, const char *features,
                                    bool optimise, lower_error_t *error) {
  typedef struct kept {
    struct kept *next;
    char *key;
    LLVMTargetMachineRef machine;
  } kept_t;
  static kept_t *machines;
  char *key = chg_format("%s %s %s %d", triple, processor, features, optimise);
  kept_t *kept = machines;
  while (kept && strcmp(kept->key, key) != 0)
    kept = kept->next;
  if (!kept) {
    kept = chg_new_array(1, sizeof *kept);
    kept->next = machines;
    machines = kept;
  }
  chg_assign(&kept->key, key);
  if (!kept->machine)
    kept->machine = new_machine(triple, processor, features, optimise, error);
  return kept->machine;
}

void chg_ir_retarget(LLVMModuleRef ir, LLVMTargetMachineRef machine) {
  char *triple = LLVMGetTargetMachineTriple(machine);
  LLVMSetTarget(ir, triple);
  LLVMDisposeMessage(triple);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
  LLVMSetModuleDataLayout(ir, layout);
  LLVMDisposeTargetData(layout);
}

void chg_ir_run_passes(LLVMModuleRef ir, LLVMTargetMachineRef machine, const char *passes) {
  chg_ir_optimise(ir, machine, passes, true);
}

void chg_ir_optimise(LLVMModuleRef ir, LLVMTargetMachineRef machine, const char *passes,
                     bool unrolls) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetSLPVectorization(options, true);
  LLVMPassBuilderOptionsSetLoopUnrolling(options, unrolls);
  LLVMErrorRef error = LLVMRunPasses(ir, passes, machine, options);
  if (error)
    die_of(LLVMGetErrorMessage(error));
  LLVMDisposePassBuilderOptions(options);
}

bool chg_ir_verify(LLVMModuleRef ir, lower_error_t *error) {
  char *message;
  if (LLVMVerifyModule(ir, LLVMReturnStatusAction, &message))
    return fail_with(error, "invalid IR", message);
  LLVMDisposeMessage(message);
  return true;
}

bytes_t chg_ir_take_bytes(LLVMMemoryBufferRef buffer) {
  size_t size = LLVMGetBufferSize(buffer);
  bytes_t bytes = {memcpy(chg_new_array(size + 1, 1), LLVMGetBufferStart(buffer), size), size};
  LLVMDisposeMemoryBuffer(buffer);
  return bytes;
}

bool chg_ir_take_error(LLVMContextRef context, lower_error_t *error) {
  lower_error_t *reported = LLVMContextGetDiagnosticContext(context);
  if (!reported->text[0])
    return false;
  *error = *reported;
  reported->text[0] = '\0';
  return true;
}

typedef struct {
  LLVMModuleRef ir;
  LLVMTargetMachineRef machine;
  LLVMCodeGenFileType type;
} emission_t;

static bytes_t generate_code(void *argument) {
  const emission_t *emission = argument;
  char *message;
  LLVMMemoryBufferRef buffer;
  if (LLVMTargetMachineEmitToMemoryBuffer(emission->machine, emission->ir, emission->type, &message,
                                          &buffer))
    die_of(message);
  lower_error_t error;
  if (chg_ir_take_error(LLVMGetModuleContext(emission->ir), &error))
    chg_die("%s", error.text);
  return chg_ir_take_bytes(buffer);
}

bool chg_ir_emit(LLVMModuleRef ir, LLVMTargetMachineRef machine, LLVMCodeGenFileType type,
                 bool apart, bytes_t *bytes, lower_error_t *error) {
  if (chg_ir_take_error(LLVMGetModuleContext(ir), error) || !chg_ir_verify(ir, error))
    return false;
  emission_t emission = {ir, machine, type};
  if (apart) {
    child_t child = chg_start_apart("LLVM's code generator", generate_code, &emission);
    return chg_finish_apart(&child, bytes, error);
  }
  *bytes = generate_code(&emission);
  return true;
}
