/* Finds where the addresses that a kernel updates atomically come from. Some devices lose such an
 * update of host memory, and the runtime refuses those launches by what is found here. */
#include "compiler/lower/atomics.h"
#include "compiler/lower/link.h"
#include "gpu/kernel_abi.h"

#include <stdlib.h>

enum { DEEPEST_TRACE = 200 };

/* The origins of a set of addresses within one function. Bit k of a mask is for parameter k. */
typedef struct {
  uint32_t given; /* they point into the same memory as the parameter */
  uint32_t held;  /* they were read from the memory that the parameter points to */
  bool is_own;    /* a variable of the kernel's, or a block of its heap */
  bool is_unknown;
} origins_t;

typedef struct {
  origins_t updated, returned;
  bool is_begun;
} summary_t;

typedef struct {
  value_map_t summaries; /* of every function */
  value_map_t updaters;  /* the functions that may come to make an update */
} analysis_t;

typedef struct {
  origins_t found;
  value_map_t seen[2]; /* by `is_read` */
  unsigned depth;
  const analysis_t *analysis;
} tracer_t;

static summary_t summary_of(LLVMValueRef function, const analysis_t *analysis);
static void trace(tracer_t *tracer, LLVMValueRef value, bool is_read);

static bool is_update(LLVMValueRef instruction) {
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

/* Halts, text and the heap update only device memory of the runtime's. */
static bool is_runtimes(LLVMValueRef function) {
  const char *name = chg_ir_name(function);
  return chg_starts_with(name, "chg_shim_fill_mailbox") ||
         chg_starts_with(name, "chg_shim_append_record") || chg_starts_with(name, "chg_call_");
}

static void note_own(tracer_t *tracer, bool is_read) {
  tracer->found.is_own = true;
  tracer->found.is_unknown |= is_read;
}

/* Turns a callee's origins into the caller's. */
static void trace_arguments(tracer_t *tracer, LLVMValueRef call, origins_t inner, bool is_read) {
  tracer->found.is_unknown |= inner.is_unknown || (inner.held && is_read);
  if (inner.is_own)
    note_own(tracer, is_read);
  for (unsigned i = 0; i < 32 && i < LLVMGetNumArgOperands(call); i++) {
    if (inner.given >> i & 1)
      trace(tracer, LLVMGetOperand(call, i), is_read);
    if (inner.held >> i & 1)
      trace(tracer, LLVMGetOperand(call, i), true);
  }
}

static void trace_parameter(tracer_t *tracer, LLVMValueRef parameter, bool is_read) {
  unsigned index = 0;
  while (index < 32 && LLVMGetParam(LLVMGetParamParent(parameter), index) != parameter)
    index++;
  if (index == 32)
    tracer->found.is_unknown = true;
  else
    *(is_read ? &tracer->found.held : &tracer->found.given) |= UINT32_C(1) << index;
}

/* An offset from a pointer stays in that pointer's memory, unless it is NULL. */
static void trace_operands(tracer_t *tracer, LLVMValueRef value, bool is_read) {
  LLVMOpcode opcode =
      LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
  bool is_offset =
      opcode == LLVMGetElementPtr && !LLVMIsAConstantPointerNull(LLVMGetOperand(value, 0));
  for (int i = opcode == LLVMSelect ? 1 : 0; i < (is_offset ? 1 : LLVMGetNumOperands(value)); i++)
    trace(tracer, LLVMGetOperand(value, (unsigned)i), is_read);
}

/* IR that is made at run time may have an address written into it. */
static bool is_literal_address(LLVMValueRef value) {
  return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) == 64 &&
         LLVMConstIntGetSExtValue(value) > UINT16_MAX;
}

/* The table of other images' variables holds only addresses of device memory. */
static bool is_table_of_imports(LLVMValueRef address) {
  while (LLVMIsAGetElementPtrInst(address) || LLVMIsAConstantExpr(address))
    address = LLVMGetOperand(address, 0);
  return LLVMIsAGlobalVariable(address) &&
         chg_is_among(chg_ir_name(address), LINKING_PREFIX "imports");
}

/* With `is_read`, the address in question is not `value`, but was read from where that points. */
static void trace(tracer_t *tracer, LLVMValueRef value, bool is_read) {
  if (tracer->found.is_unknown || chg_map_get(&tracer->seen[is_read], value))
    return;
  chg_map_put(&tracer->seen[is_read], value, value);
  tracer->found.is_unknown = ++tracer->depth > DEEPEST_TRACE;
  LLVMValueRef callee = chg_ir_callee(value);
  bool is_load = LLVMIsALoadInst(value);
  if (LLVMIsAArgument(value))
    trace_parameter(tracer, value, is_read);
  else if (is_literal_address(value) || is_update(value) || (is_load && is_read) ||
           (LLVMIsACallInst(value) && !callee))
    tracer->found.is_unknown = true;
  else if (is_load && !is_table_of_imports(LLVMGetOperand(value, 0)))
    trace(tracer, LLVMGetOperand(value, 0), true);
  else if (callee && !LLVMGetIntrinsicID(callee))
    trace_arguments(tracer, value, summary_of(callee, tracer->analysis).returned, is_read);
  else if (LLVMIsAConstantExpr(value) ||
           (LLVMIsAInstruction(value) && !is_load && !LLVMIsAAllocaInst(value)))
    trace_operands(tracer, value, is_read);
  else
    note_own(tracer, is_read);
  tracer->depth--;
}

static origins_t finish(tracer_t *tracer) {
  chg_map_clear(&tracer->seen[0]);
  chg_map_clear(&tracer->seen[1]);
  return tracer->found;
}

/* A target's function that takes nothing gives an index, or shared memory; a shuffle may give any
 * address. A function that recurses may update and return anything. */
static summary_t summary_of(LLVMValueRef function, const analysis_t *analysis) {
  if (is_runtimes(function))
    return (summary_t){.returned.is_own = true};
  if (LLVMIsDeclaration(function))
    return (summary_t){.returned = {.is_own = true, .is_unknown = LLVMCountParams(function) != 0}};
  summary_t *summary = chg_map_get(&analysis->summaries, function);
  if (summary->is_begun)
    return *summary;
  *summary = (summary_t){.updated.is_unknown = chg_map_get(&analysis->updaters, function) != NULL,
                         .returned.is_unknown = true,
                         .is_begun = true};
  tracer_t updated = {.analysis = analysis}, returned = updated;
  EACH_INSTRUCTION(instruction, function) {
    LLVMValueRef callee = chg_ir_callee(instruction);
    if (is_update(instruction))
      trace(&updated, chg_atomic_address(instruction), false);
    else if (callee)
      trace_arguments(&updated, instruction, summary_of(callee, analysis).updated, false);
    else if (LLVMIsAReturnInst(instruction) && LLVMGetNumOperands(instruction))
      trace(&returned, LLVMGetOperand(instruction, 0), false);
  }
  return *summary = (summary_t){finish(&updated), finish(&returned), true};
}

/* The runtime sees the bytes of each parameter, which for a struct are what its pointer leads to.
 */
static uint32_t flags_for(LLVMValueRef kernel, origins_t updated) {
  uint32_t flags = updated.is_unknown ? KERNEL_UPDATES_ANYTHING : 0;
  for (unsigned i = 0; i < 32 && i < LLVMCountParams(kernel); i++) {
    LLVMValueRef parameter = LLVMGetParam(kernel, i);
    bool is_struct = chg_ir_is_by_value(parameter), is_held = updated.held >> i & 1;
    if (is_held && !(is_struct && chg_is_only_read(parameter)))
      flags |= KERNEL_UPDATES_ANYTHING;
    else if (is_struct ? is_held : updated.given >> i & 1)
      flags |= i < TRACED_PARAMS ? (uint32_t)KERNEL_UPDATES_PARAM << i : KERNEL_UPDATES_ANYTHING;
  }
  return flags;
}

static bool has_update(LLVMValueRef function) {
  EACH_INSTRUCTION(instruction, function) {
    if (is_update(instruction))
      return !is_runtimes(function);
  }
  return false;
}

void chg_flag_atomic_targets(LLVMModuleRef ir, code_kernel_t *kernels, size_t count) {
  size_t functions = 0;
  bool has_any = false;
  EACH_FUNCTION(function, ir) {
    has_any = has_any || has_update(function);
    functions++;
  }
  if (!has_any)
    return;
  LLVMModuleRef plain = LLVMCloneModule(ir); /* with its locals in registers */
  chg_ir_run_passes(plain, NULL, "function(sroa)");
  analysis_t analysis = {0};
  summary_t *summaries = chg_new_array(functions, sizeof *summaries), *next = summaries;
  EACH_FUNCTION(function, plain) {
    if (!LLVMIsDeclaration(function))
      chg_map_put(&analysis.summaries, function, next++);
    if (has_update(function)) {
      chg_ir_add_users(plain, function, &analysis.updaters);
      chg_map_put(&analysis.updaters, function, function);
    }
  }
  for (size_t i = 0; i < count; i++) {
    LLVMValueRef kernel = LLVMGetNamedFunction(plain, kernels[i].name);
    kernels[i].flags |= flags_for(kernel, summary_of(kernel, &analysis).updated);
  }
  chg_map_clear(&analysis.summaries);
  chg_map_clear(&analysis.updaters);
  free(summaries);
  LLVMDisposeModule(plain);
}
