/* The CPU's targets: a shared library with a cpu_entry_t for each kernel.
 *
 * A kernel first becomes a function that runs one thread, and is simplified alone. What is left
 * decides which of the shim's loops its entry is made from. */
#include "gpu/kernel_abi.h"
#include "util/lower/module.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

#define RUN_INDEPENDENT_THREADS "chg_shim_run_independent_threads"

typedef struct {
  const lower_module_t *module;
  LLVMModuleRef ir;
  LLVMDIBuilderRef debug;
} unit_t;

/* The C API can only add functions to a new compile unit, and a second one confuses gdb. */
static void share_compile_unit(LLVMContextRef context, LLVMMetadataRef from, LLVMMetadataRef to) {
  LLVMValueRef source = LLVMMetadataAsValue(context, from);
  for (unsigned i = 0; i < LLVMGetMDNodeNumOperands(source); i++) {
    LLVMValueRef operand = LLVMGetOperand(source, i);
    if (operand &&
        LLVMGetMetadataKind(LLVMValueAsMetadata(operand)) == LLVMDICompileUnitMetadataKind)
      LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(context, to), i,
                                   LLVMValueAsMetadata(operand));
  }
}

/* Inlined code keeps its lines only inside a function that has some of its own. */
static LLVMBuilderRef begin_wrapper(unit_t *unit, LLVMValueRef wrapper, LLVMValueRef wrapped) {
  LLVMBuilderRef builder = chg_ir_begin(wrapper);
  LLVMMetadataRef inner = LLVMGetSubprogram(wrapped);
  if (!inner)
    return builder;
  LLVMMetadataRef file = LLVMDIScopeGetFile(inner);
  const char *name = chg_ir_name(wrapper);
  unsigned line = LLVMDISubprogramGetLine(inner);
  LLVMMetadataRef type =
      LLVMDIBuilderCreateSubroutineType(unit->debug, file, NULL, 0, LLVMDIFlagZero);
  LLVMMetadataRef outer =
      LLVMDIBuilderCreateFunction(unit->debug, file, name, strlen(name), "", 0, file, line, type,
                                  false, true, line, LLVMDIFlagArtificial, true);
  share_compile_unit(unit->module->context, inner, outer);
  LLVMSetSubprogram(wrapper, outer);
  LLVMDIBuilderFinalizeSubprogram(unit->debug, outer);
  LLVMSetCurrentDebugLocation2(
      builder, LLVMDIBuilderCreateDebugLocation(unit->module->context, line, 0, outer, NULL));
  return builder;
}

/* The parameter buffer does not change during a launch. */
static void mark_constant(LLVMValueRef function, int index, const code_kernel_t *kernel) {
  const code_param_t *last = kernel->param_count ? &kernel->params[kernel->param_count - 1] : NULL;
  chg_ir_add_attribute(function, index, "noalias", 0);
  chg_ir_add_attribute(function, index, "readonly", 0);
  chg_ir_add_attribute(function, index, "align", 128);
  chg_ir_add_attribute(function, index, "dereferenceable",
                       last ? last->offset + last->size : sizeof(launch_state_t));
}

/* The thread_t of gpu/shim/cpu.c. */
static LLVMValueRef add_thread(unit_t *unit, const code_kernel_t *kernel) {
  LLVMModuleRef ir = unit->ir;
  LLVMValueRef body = chg_take_body(ir, kernel->name);
  LLVMTypeRef types[] = {chg_ir_pointer(ir), chg_ir_pointer(ir), chg_ir_integer(ir, 1)};
  LLVMValueRef thread = LLVMAddFunction(
      ir, kernel->name, LLVMFunctionType(chg_ir_void(ir), types, COUNT_OF(types), false));
  chg_ir_rename(thread, "", ".thread");
  mark_constant(thread, 2, kernel);
  LLVMBuilderRef builder = begin_wrapper(unit, thread, body);
  chg_keep_context(builder, LLVMGetParam(thread, 0));
  LLVMValueRef *arguments = chg_new_array(kernel->param_count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < kernel->param_count; i++) {
    parameter_t parameter = chg_parameter(body, i);
    arguments[i] = chg_ir_offset(builder, LLVMGetParam(thread, 1), kernel->params[i].offset);
    if (!parameter.by_address)
      arguments[i] = LLVMBuildLoad2(builder, parameter.type, arguments[i], "");
  }
  chg_call_body(builder, body, arguments);
  free(arguments);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  return thread;
}

/* Whether threads can run in lock step. They may not race on memory, except by the accesses that
 * are ruled out here; and in a loop they would share the stack. */
static bool is_independent(LLVMValueRef thread) {
  EACH_INSTRUCTION(instruction, thread) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
    case LLVMFence:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
      return false;
    case LLVMLoad:
    case LLVMStore:
      if (!chg_ir_is_plain_access(instruction))
        return false;
      break;
    case LLVMCall:
      if (!chg_ir_is_intrinsic_call(instruction, "llvm."))
        return false;
      break;
    default:
      break;
    }
  }
  return true;
}

static void add_entry(unit_t *unit, const code_kernel_t *kernel, LLVMValueRef thread) {
  LLVMModuleRef ir = unit->ir;
  bool loops = !(kernel->flags & KERNEL_COOPERATES);
  bool optimise = unit->module->options->optimise_cpu;
  const char *runner = !loops                   ? "chg_shim_run_thread"
                       : is_independent(thread) ? RUN_INDEPENDENT_THREADS
                                                : "chg_shim_run_block";
  LLVMValueRef guards = chg_split_guards(thread, loops && optimise);
  LLVMSetLinkage(thread, LLVMInternalLinkage);
  chg_ir_add_attribute(thread, LLVMAttributeFunctionIndex, "alwaysinline", 0);

  LLVMTypeRef types[] = {chg_ir_pointer(ir), chg_ir_pointer(ir)};
  LLVMValueRef entry = LLVMAddFunction(
      ir, kernel->name, LLVMFunctionType(chg_ir_void(ir), types, COUNT_OF(types), false));
  mark_constant(entry, 1, kernel);
  if (loops) { /* then no service looks at `self` and returns */
    chg_ir_add_attribute(entry, 2, "noalias", 0);
    chg_ir_add_attribute(entry, 2, "dereferenceable", sizeof(cpu_thread_t));
    chg_ir_add_attribute(entry, 2, "align", _Alignof(cpu_thread_t));
  }
  LLVMBuilderRef builder = begin_wrapper(unit, entry, thread);
  LLVMValueRef arguments[] = {LLVMGetParam(entry, 0), LLVMGetParam(entry, 1), thread, guards};
  LLVMValueRef call = chg_ir_call(builder, runner, chg_ir_void(ir), arguments, COUNT_OF(arguments));
  LLVMAddCallSiteAttribute(
      call, (unsigned)LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(unit->module->context, chg_ir_attribute_kind("alwaysinline"), 0));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

/* The pragma that tells the vectoriser of independence also orders it to vectorise at any cost.
 * Overwrite that part with a copy of another. */
static void make_vectorising_optional(LLVMValueRef function) {
  static const char loop_kind[] = "llvm.loop", order[] = "llvm.loop.vectorize.enable";
  unsigned kind = LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(function)), loop_kind,
                                           sizeof loop_kind - 1);
  EACH_INSTRUCTION(branch, function) {
    LLVMValueRef loop = LLVMGetMetadata(branch, kind);
    for (unsigned i = 2; loop && i < LLVMGetMDNodeNumOperands(loop); i++) {
      unsigned length;
      const char *name = LLVMGetMDString(LLVMGetOperand(LLVMGetOperand(loop, i), 0), &length);
      if (length == sizeof order - 1 && memcmp(name, order, length) == 0)
        LLVMReplaceMDNodeOperandWith(loop, i, LLVMValueAsMetadata(LLVMGetOperand(loop, 1)));
    }
  }
}

static void suit_host(const unit_t *unit) {
  enum { ASYNCHRONOUS_UNWIND_TABLES = 2 };
  const lower_options_t *options = unit->module->options;
  EACH_FUNCTION(function, unit->ir) {
    if (LLVMGetIntrinsicID(function))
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

static void lower(const lower_module_t *module, LLVMModuleRef ir, LLVMTargetMachineRef machine) {
  const code_symbols_t *symbols = &module->symbols;
  bool optimise = module->options->optimise_cpu;
  unit_t unit = {module, ir, LLVMCreateDIBuilder(ir)};
  chg_ir_retarget(ir, machine);
  chg_shared_to_offsets(module, ir);
  chg_nvvm_heed_masks(ir);
  LLVMValueRef *threads = chg_new_array(symbols->kernel_count, sizeof(LLVMValueRef));
  for (size_t i = 0; i < symbols->kernel_count; i++)
    threads[i] = add_thread(&unit, &symbols->kernels[i]);
  chg_bind_contexts(ir, chg_shim_cpu, optimise);
  LLVMValueRef slot = LLVMGetNamedGlobal(ir, "chg_shim_context_slot");
  if (slot)
    LLVMSetThreadLocal(slot, true);
  suit_host(&unit);
  if (optimise)
    chg_ir_run_passes(ir, machine, "thinlto-pre-link<O2>");

  for (size_t i = 0; i < symbols->kernel_count; i++)
    add_entry(&unit, &symbols->kernels[i], threads[i]);
  free(threads);
  LLVMDisposeDIBuilder(unit.debug);
  chg_link_shim(ir, chg_shim_cpu, NULL);
  LLVMValueRef independent = LLVMGetNamedFunction(ir, RUN_INDEPENDENT_THREADS);
  if (independent)
    make_vectorising_optional(independent);
  suit_host(&unit);
  chg_ir_run_passes(ir, machine,
                    optimise ? "function(sroa),always-inline,always-inline,default<O3>"
                             : "function(lower-expect),globaldce");
  chg_make_exports_writable(ir);
  if (module->options->sanitize_address)
    add_address_checks(ir, machine);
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

static bool is_x86(const lower_module_t *module) {
  return chg_starts_with(module->options->host_triple, "x86_64");
}

static bool knows(const char *target) {
  return chg_is_among(target, "x86-64 x86-64-v3 x86-64-v4 aarch64");
}

static bool build(lower_module_t *module, const char *target, lower_error_t *error) {
  const lower_options_t *options = module->options;
  if (is_x86(module) != chg_starts_with(target, "x86-64"))
    return chg_refuse(error, "the object is for %s; --target changes that", options->host_triple);
  LLVMTargetMachineRef machine = chg_ir_machine(
      options->host_triple, is_x86(module) ? target : "generic", "", options->optimise_cpu, error);
  if (!machine)
    return false;
  LLVMModuleRef ir = LLVMCloneModule(module->ir);
  lower(module, ir, machine);
  bytes_t object = {0}, library;
  bool built = chg_ir_emit(ir, machine, LLVMObjectFile, &object, error) &&
               link_library(options, object, &library, error);
  if (built)
    chg_lower_add_code(module, CODE_HOST_LIBRARY, target, library);
  free(object.data);
  LLVMDisposeModule(ir);
  LLVMDisposeTargetMachine(machine);
  return built;
}

static bool build_usual(lower_module_t *module, lower_error_t *error) {
  if (!is_x86(module))
    return chg_lower_build(module, "aarch64", error);
  return chg_lower_build(module, "x86-64", error) && chg_lower_build(module, "x86-64-v3", error);
}

const lower_family_t chg_cpu_family = {"cpu", knows, build, build_usual};
