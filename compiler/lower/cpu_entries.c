/* From a kernel to a cpu_entry_t. It first becomes a function that runs one thread, and is
 * simplified alone. What is left decides which of the shim's loops its entry is made from. */
#include "compiler/lower/cpu.h"
#include "gpu/kernel_abi.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

/* The shim's loops, by whether they take turns, and whether they are marked parallel. */
static const char *const runners[2][2] = {
    {"chg_shim_run_block", "chg_shim_run_independent_threads"},
    {"chg_shim_run_turns", "chg_shim_run_independent_turns"}};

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
static LLVMBuilderRef begin_wrapper(const cpu_unit_t *unit, LLVMValueRef wrapper,
                                    LLVMValueRef wrapped) {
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

/* The services write only to the part of their own structure that lies past the cpu_thread_t. */
void chg_cpu_mark_fixed(LLVMValueRef function, const code_kernel_t *kernel) {
  const code_param_t *last = kernel->param_count ? &kernel->params[kernel->param_count - 1] : NULL;
  chg_ir_add_attribute(function, PARAM_BUFFER + 1, "align", 128);
  chg_ir_add_attribute(function, PARAM_BUFFER + 1, "dereferenceable",
                       last ? last->offset + last->size : sizeof(launch_state_t));
  chg_ir_add_attribute(function, PARAM_SELF + 1, "align", _Alignof(cpu_thread_t));
  chg_ir_add_attribute(function, PARAM_SELF + 1, "dereferenceable", sizeof(cpu_thread_t));
  for (int i = PARAM_BUFFER + 1; i <= PARAM_SELF + 1; i++) {
    chg_ir_add_attribute(function, i, "noalias", 0);
    chg_ir_add_attribute(function, i, "readonly", 0);
  }
}

static void add_context(LLVMBuilderRef builder, LLVMValueRef thread) {
  enum { CONTEXT_WORDS = 8 };
  LLVMModuleRef ir = LLVMGetGlobalParent(thread);
  LLVMValueRef arguments[1 + PARAM_GUARDS_HOLD] = {
      LLVMBuildAlloca(builder, LLVMArrayType2(chg_ir_integer(ir, 64), CONTEXT_WORDS), "")};
  for (unsigned i = 0; i < PARAM_GUARDS_HOLD; i++)
    arguments[1 + i] = LLVMGetParam(thread, i);
  chg_ir_call(builder, "chg_shim_fill_context", chg_ir_void(ir), arguments, COUNT_OF(arguments));
  chg_keep_context(builder, arguments[0]);
}

LLVMValueRef chg_cpu_add_thread(const cpu_unit_t *unit, const code_kernel_t *kernel) {
  LLVMModuleRef ir = unit->ir;
  LLVMValueRef body = chg_take_body(ir, kernel->name);
  LLVMTypeRef pointer = chg_ir_pointer(ir), index = chg_ir_integer(ir, 32);
  LLVMTypeRef types[] = {pointer, pointer, index, index, index, chg_ir_integer(ir, 1)};
  LLVMValueRef thread = LLVMAddFunction(
      ir, kernel->name, LLVMFunctionType(chg_ir_void(ir), types, COUNT_OF(types), false));
  chg_ir_rename(thread, "", ".thread");
  chg_cpu_mark_fixed(thread, kernel);
  for (int i = PARAM_X + 1; i <= PARAM_Z + 1; i++)
    chg_ir_add_attribute(thread, i, "noundef", 0);
  LLVMBuilderRef builder = begin_wrapper(unit, thread, body);
  add_context(builder, thread);
  chg_begin_stack(builder, ir, kernel);
  LLVMValueRef *arguments = chg_new_array(kernel->param_count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < kernel->param_count; i++) {
    parameter_t parameter = chg_parameter(body, i);
    arguments[i] =
        chg_ir_offset(builder, LLVMGetParam(thread, PARAM_BUFFER), kernel->params[i].offset);
    if (!parameter.by_address)
      arguments[i] = LLVMBuildLoad2(builder, parameter.type, arguments[i], "");
  }
  chg_call_body(builder, body, arguments);
  free(arguments);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  return thread;
}

/* Whether threads can run in lock step, in which each one's own accesses keep their order. They may
 * not race on memory, except by the accesses that are ruled out here; and in a loop they would
 * share the stack. */
bool chg_cpu_is_independent(LLVMValueRef thread) {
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

LLVMValueRef chg_cpu_declare_entry(const cpu_unit_t *unit, const code_kernel_t *kernel,
                                   bool is_split) {
  LLVMModuleRef ir = unit->ir;
  LLVMTypeRef types[] = {chg_ir_pointer(ir), chg_ir_pointer(ir)};
  LLVMValueRef entry = LLVMAddFunction(
      ir, kernel->name, LLVMFunctionType(chg_ir_void(ir), types, COUNT_OF(types), false));
  if (is_split && kernel->flags & KERNEL_COOPERATES)
    chg_ir_rename(entry, "", CPU_BLOCK_SUFFIX);
  chg_cpu_mark_fixed(entry, kernel);
  return entry;
}

void chg_cpu_add_entry(const cpu_unit_t *unit, const code_kernel_t *kernel, LLVMValueRef thread) {
  LLVMModuleRef ir = unit->ir;
  enum { LONGEST_COPIED = 100, LONGEST_VECTORISED = 1000, LONGEST_IN_256_BITS = 80 };
  bool loops = !(kernel->flags & KERNEL_COOPERATES);
  bool optimise = unit->module->options->optimise_cpu;
  bool groups = chg_cpu_is_marked(thread, RECORDS_ATTRIBUTE);
  const char *runner = loops ? runners[chg_cpu_is_marked(thread, TURNS_ATTRIBUTE)]
                                      [chg_cpu_is_independent(thread) && !groups]
                             : "chg_shim_run_thread";
  /* Guards make two copies of a kernel, and a long one repays that only in wide vectors. */
  size_t longest = unit->vectors.lanes ? LONGEST_VECTORISED : LONGEST_COPIED;
  LLVMValueRef guards =
      chg_split_guards(thread, loops && optimise && chg_length_of(thread) <= longest);
  LLVMSetLinkage(thread, LLVMInternalLinkage);
  chg_ir_add_attribute(thread, LLVMAttributeFunctionIndex, "alwaysinline", 0);

  LLVMValueRef entry = chg_cpu_declare_entry(unit, kernel, false);
  /* LLVM shuns 512 bits unless it is told. They pay only where there is much to compute. */
  if (unit->vectors.has_scatters && chg_length_of(thread) > LONGEST_IN_256_BITS)
    chg_ir_add_text_attribute(entry, "prefer-vector-width", "512");
  if (unit->vectors.has_scatters) /* they are slower than the stores, one by one */
    chg_ir_add_text_attribute(entry, "target-features", "+prefer-no-scatter");
  if (groups)
    chg_ir_add_text_attribute(entry, RECORDS_ATTRIBUTE, "");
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
  static const char order[] = "llvm.loop.vectorize.enable";
  if (!function)
    return;
  unsigned kind = chg_ir_metadata_kind(function, "llvm.loop");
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

void chg_cpu_make_vectorising_optional(LLVMModuleRef ir) {
  for (size_t i = 0; i < COUNT_OF(runners); i++)
    make_vectorising_optional(LLVMGetNamedFunction(ir, runners[i][true]));
}
