/* A kernel that only reads a small record through a pointer gets a twin, which takes that record by
 * value. When the record is an offloaded argument, the runtime launches the twin and copies
 * nothing.
 */
#include "compiler/lower/module.h"
#include "gpu/kernel_abi.h"

#include <stdlib.h>
#include <string.h>

enum {
  RECORD_UNIT = 64, /* so that a record's parameter never has the size of a pointer */
  LARGEST_RECORD = 256,
  RECORD_ALIGNMENT = 16,
  MOST_TWIN_PARAM_BYTES = 2048,
  /* In unoptimised instructions. A larger kernel outlasts a copy, and is slow to compile twice. */
  LARGEST_TWINNED = 1500,
  DEEPEST_USE = 16,
};

/* ---- The proof ---- */

static bool is_only_read(LLVMValueRef pointer, unsigned depth, unsigned *budget);

static unsigned operand_index(LLVMUseRef use) {
  unsigned index = 0;
  while (LLVMGetOperandUse(LLVMGetUser(use), index) != use)
    index++;
  return index;
}

static bool is_alignment_met(LLVMAttributeRef aligned) {
  return !aligned || LLVMGetEnumAttributeValue(aligned) <= RECORD_ALIGNMENT;
}

static bool only_reads_parameter(LLVMValueRef function, unsigned index, unsigned depth,
                                 unsigned *budget) {
  return is_alignment_met(chg_ir_attribute(function, (int)index + 1, "align")) &&
         is_only_read(LLVMGetParam(function, index), depth, budget);
}

static bool call_only_reads(LLVMValueRef call, unsigned index, unsigned depth, unsigned *budget) {
  LLVMValueRef callee = chg_ir_callee(call);
  if (!is_alignment_met(
          LLVMGetCallSiteEnumAttribute(call, index + 1, chg_ir_attribute_kind("align"))))
    return false;
  if (chg_ir_is_intrinsic_call(call, "llvm.memcpy."))
    return index == 1 && LLVMIsNull(LLVMGetOperand(call, 3));
  return callee && !LLVMIsDeclaration(callee) &&
         LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee) &&
         index < LLVMCountParams(callee) && only_reads_parameter(callee, index, depth + 1, budget);
}

/* Whether the memory is never written, and its address never kept, compared or converted. */
static bool is_only_read(LLVMValueRef pointer, unsigned depth, unsigned *budget) {
  bool holds = depth < DEEPEST_USE;
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use && holds; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!*budget)
      return false;
    --*budget;
    if (LLVMIsALoadInst(user))
      holds = chg_ir_is_plain_access(user) && LLVMGetAlignment(user) <= RECORD_ALIGNMENT;
    else if (LLVMIsAGetElementPtrInst(user))
      holds = is_only_read(user, depth + 1, budget);
    else
      holds = LLVMIsACallInst(user) && call_only_reads(user, operand_index(use), depth, budget);
  }
  return holds;
}

bool chg_is_only_read(LLVMValueRef pointer) {
  return is_only_read(pointer, 0, &(unsigned){LARGEST_TWINNED});
}

/* How far the uses of a pointer that is only read seem to reach, or more than any record if they
 * index an array. This is a guess: the runtime checks that the whole argument fits. */
static uint64_t reach(LLVMModuleRef ir, LLVMValueRef pointer) {
  uint64_t most = 0;
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use), callee = chg_ir_callee(user);
    uint64_t bytes = LARGEST_RECORD + 1;
    if (LLVMIsALoadInst(user)) {
      bytes = chg_ir_size(ir, LLVMTypeOf(user));
    } else if (callee && LLVMIsDeclaration(callee)) { /* memcpy */
      if (LLVMIsAConstantInt(LLVMGetOperand(user, 2)))
        bytes = LLVMConstIntGetZExtValue(LLVMGetOperand(user, 2));
    } else if (callee) {
      bytes = reach(ir, LLVMGetParam(callee, operand_index(use)));
    } else if (LLVMGetNumOperands(user) > 1 && LLVMIsAConstantInt(LLVMGetOperand(user, 1)) &&
               LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)) < LARGEST_RECORD) {
      uint64_t size = chg_ir_size(ir, LLVMGetGEPSourceElementType(user));
      bytes = size * LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)) +
              (LLVMGetNumOperands(user) > 2 ? size : reach(ir, user));
    }
    most = bytes > most ? bytes : most;
  }
  return most;
}

/* The room that the twin has for a parameter's record, or 0 if it takes the parameter as it is. */
static unsigned room_for(LLVMValueRef kernel, unsigned index) {
  LLVMModuleRef ir = LLVMGetGlobalParent(kernel);
  LLVMValueRef parameter = LLVMGetParam(kernel, index);
  if (LLVMTypeOf(parameter) != chg_ir_pointer(ir) || chg_ir_is_by_value(parameter) ||
      !only_reads_parameter(kernel, index, 0, &(unsigned){LARGEST_TWINNED}))
    return 0;
  uint64_t bytes = reach(ir, parameter);
  return bytes > LARGEST_RECORD ? 0
                                : (unsigned)(bytes + RECORD_UNIT - 1) / RECORD_UNIT * RECORD_UNIT;
}

/* ---- The twin ---- */

/* Counts the instructions of a function and of the program's that it alone calls, to the limit.
 * With `inlines` it also has those inlined, which the optimiser would not do for two callers. */
static unsigned visit_own_code(LLVMValueRef function, unsigned count, bool inlines) {
  EACH_INSTRUCTION(instruction, function) {
    if (++count > LARGEST_TWINNED)
      break;
    LLVMValueRef callee = chg_ir_callee(instruction);
    if (!callee || LLVMIsDeclaration(callee) || !chg_ir_is_local(callee) ||
        LLVMGetNextUse(LLVMGetFirstUse(callee)) || chg_starts_with(chg_ir_name(callee), "chg_") ||
        chg_starts_with(chg_ir_name(callee), "chpl_gpu_") ||
        chg_ir_attribute(callee, LLVMAttributeFunctionIndex, "noinline"))
      continue;
    if (inlines)
      chg_ir_add_attribute(callee, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    count = visit_own_code(callee, count, inlines);
  }
  return count;
}

static void copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index) {
  unsigned count = LLVMGetAttributeCountAtIndex(from, index);
  LLVMAttributeRef *attributes = chg_new_array(count, sizeof(LLVMAttributeRef));
  LLVMGetAttributesAtIndex(from, index, attributes);
  for (unsigned i = 0; i < count; i++)
    LLVMAddAttributeAtIndex(to, index, attributes[i]);
  free((void *)attributes);
}

static LLVMValueRef add_twin(LLVMModuleRef ir, LLVMValueRef kernel, const unsigned *rooms) {
  LLVMContextRef context = LLVMGetModuleContext(ir);
  char *name = chg_format("%s_by_value", chg_ir_name(kernel));
  LLVMValueRef twin = LLVMAddFunction(ir, name, LLVMGlobalGetValueType(kernel));
  free(name);
  LLVMSetSection(twin, KERNEL_SECTION);
  copy_attributes(twin, kernel, (LLVMAttributeIndex)LLVMAttributeFunctionIndex);
  chg_ir_add_text_attribute(twin, BY_VALUE_ATTRIBUTE, "");
  unsigned count = LLVMCountParams(kernel);
  LLVMValueRef *arguments = chg_new_array(count, sizeof(LLVMValueRef));
  LLVMGetParams(twin, arguments);
  for (unsigned i = 0; i < count; i++) {
    LLVMSetValueName(arguments[i], chg_ir_name(LLVMGetParam(kernel, i)));
    if (!rooms[i]) {
      copy_attributes(twin, kernel, i + 1);
      continue;
    }
    LLVMTypeRef words = LLVMArrayType2(chg_ir_integer(ir, 64), rooms[i] / sizeof(uint64_t));
    LLVMAddAttributeAtIndex(
        twin, i + 1, LLVMCreateTypeAttribute(context, chg_ir_attribute_kind("byval"), words));
    chg_ir_add_attribute(twin, (int)i + 1, "align", RECORD_ALIGNMENT);
  }
  LLVMBuilderRef builder = chg_ir_begin(twin);
  chg_call_body(builder, kernel, arguments);
  LLVMAddCallSiteAttribute(
      LLVMGetLastInstruction(LLVMGetInsertBlock(builder)),
      (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(context, chg_ir_attribute_kind("alwaysinline"), 0));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  free((void *)arguments);
  return twin;
}

static bool may_have_twin(const export_t *export) {
  LLVMValueRef kernel = export->object;
  if (!LLVMIsAFunction(kernel) || chg_starts_with(export->name, "chg_") ||
      LLVMGetFirstUse(kernel) || chg_ir_attribute(kernel, LLVMAttributeFunctionIndex, "noinline") ||
      LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(kernel))) != LLVMVoidTypeKind)
    return false;
  return visit_own_code(kernel, 0, false) <= LARGEST_TWINNED;
}

/* `plain` is the kernel with its locals in registers, where the uses of a parameter can be seen. */
static LLVMValueRef twin_for(LLVMModuleRef ir, LLVMValueRef kernel, LLVMValueRef plain) {
  unsigned count = LLVMCountParams(kernel), *rooms = chg_new_array(count, sizeof *rooms);
  uint64_t bytes = 0;
  bool has_record = false;
  for (unsigned i = 0; i < count; i++) {
    rooms[i] = room_for(plain, i);
    has_record |= rooms[i] != 0;
    bytes += rooms[i] + chg_ir_size(ir, chg_parameter(kernel, i).type) + RECORD_ALIGNMENT;
  }
  LLVMValueRef twin = NULL;
  if (has_record && bytes <= MOST_TWIN_PARAM_BYTES) {
    visit_own_code(kernel, 0, true);
    twin = add_twin(ir, kernel, rooms);
  }
  free(rooms);
  return twin;
}

/* A kernel that something calls is compiled less well, so each goes into its twin now. Later steps
 * find other functions by name, and those must stay. */
static void inline_kernels(LLVMModuleRef ir) {
  value_map_t forced = {0};
  EACH_FUNCTION(function, ir) {
    if (chg_ir_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline"))
      chg_map_put(&forced, function, function);
    chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
  }
  chg_ir_run_passes(ir, NULL, "always-inline");
  EACH_FUNCTION(function, ir) {
    if (chg_map_get(&forced, function))
      chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  }
  chg_map_clear(&forced);
}

void chg_add_by_value_twins(lower_module_t *module) {
  LLVMModuleRef ir = module->ir, plain = NULL;
  size_t count = module->export_count;
  bool is_wanted = module->options->optimise_cpu;
  for (size_t i = 0; i < count; i++)
    is_wanted &= !strstr(module->exports[i].name, BY_VALUE_SUFFIX);
  for (size_t i = 0; i < count && is_wanted; i++) {
    if (!may_have_twin(&module->exports[i]))
      continue;
    if (!plain)
      chg_ir_run_passes(plain = LLVMCloneModule(ir), NULL, "function(sroa)");
    LLVMValueRef kernel = module->exports[i].object;
    LLVMValueRef seen = LLVMGetNamedFunction(plain, chg_ir_name(kernel));
    LLVMValueRef twin = seen ? twin_for(ir, kernel, seen) : NULL;
    char *name = chg_format("%s" BY_VALUE_SUFFIX, module->exports[i].name);
    if (twin)
      chg_add_export(module, name, (export_t){.object = twin});
    free(name);
  }
  if (plain)
    LLVMDisposeModule(plain);
  if (module->export_count > count)
    inline_kernels(ir);
}
