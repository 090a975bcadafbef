/* NVVM IR's ways to mark kernels and to place variables, turned into those of neutral IR.
 *
 * Pointers keep their address spaces. AMD numbers them as NVIDIA does, and a CPU ignores them. */
#include "util/lower/module.h"

#include <stdlib.h>
#include <string.h>

#define ANNOTATIONS "nvvm.annotations"
/* An attribute that carries an annotation from a kernel to its entry. */
#define BOUND_PREFIX "chpl-gpu-"

enum { SHARED_SPACE = 3, DYNAMIC_SHARED_ALIGNMENT = 16 };

static const char *const bounds[] = {BOUND_PREFIX "maxntidx", BOUND_PREFIX "maxntidy",
                                     BOUND_PREFIX "maxntidz", BOUND_PREFIX "minctasm",
                                     BOUND_PREFIX "maxnreg"};

/* From LLVM 21 they are attributes, which its readers make of the annotations. */
static const char *const bound_attributes[] = {"nvvm.maxntid", "nvvm.minctasm", "nvvm.maxnreg"};

/* ---- Kernels ---- */

static bool is_text(LLVMValueRef metadata, const char *text) {
  unsigned length;
  const char *own = metadata ? LLVMGetMDString(metadata, &length) : NULL;
  return own && length == strlen(text) && memcmp(own, text, length) == 0;
}

static void take_property(LLVMValueRef function, LLVMValueRef key, unsigned long long value) {
  if (is_text(key, "kernel") && value)
    LLVMSetSection(function, KERNEL_SECTION);
  for (size_t i = 0; i < COUNT_OF(bounds); i++) {
    if (!is_text(key, bounds[i] + strlen(BOUND_PREFIX)))
      continue;
    char *number = chg_format("%llu", value);
    chg_ir_add_text_attribute(function, bounds[i], number);
    free(number);
  }
}

/* An annotation is a function and pairs of a key and a number. The C API cannot delete one, so it
 * is made to be about nothing. */
static void take_annotation(LLVMModuleRef ir, LLVMValueRef node) {
  unsigned count = LLVMGetMDNodeNumOperands(node);
  LLVMValueRef *items = chg_new_array(count, sizeof(LLVMValueRef));
  LLVMGetMDNodeOperands(node, items);
  if (LLVMIsAFunction(items[0])) {
    for (unsigned i = 1; i + 1 < count; i += 2)
      if (LLVMIsAConstantInt(items[i + 1]))
        take_property(items[0], items[i], LLVMConstIntGetZExtValue(items[i + 1]));
    LLVMReplaceMDNodeOperandWith(node, 0, LLVMValueAsMetadata(LLVMConstNull(chg_ir_pointer(ir))));
  }
  free(items);
}

/* True if there were any. */
static bool take_annotations(LLVMModuleRef ir) {
  unsigned count = LLVMGetNamedMetadataNumOperands(ir, ANNOTATIONS);
  LLVMValueRef *nodes = chg_new_array(count, sizeof(LLVMValueRef));
  LLVMGetNamedMetadataOperands(ir, ANNOTATIONS, nodes);
  for (unsigned i = 0; i < count; i++)
    take_annotation(ir, nodes[i]);
  free(nodes);
  return count > 0;
}

static bool is_ptx_convention(unsigned convention) {
  return convention == LLVMPTXKernelCallConv || convention == LLVMPTXDeviceCallConv;
}

/* True if any function had one of PTX's. */
static bool take_conventions(LLVMModuleRef ir) {
  bool found = false;
  EACH_FUNCTION(function, ir) {
    if (LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv)
      LLVMSetSection(function, KERNEL_SECTION);
    if (is_ptx_convention(LLVMGetFunctionCallConv(function))) {
      LLVMSetFunctionCallConv(function, LLVMCCallConv);
      found = true;
    }
    EACH_INSTRUCTION(call, function) {
      if (LLVMIsACallInst(call) && is_ptx_convention(LLVMGetInstructionCallConv(call)))
        LLVMSetInstructionCallConv(call, LLVMCCallConv);
    }
  }
  return found;
}

static void annotate(LLVMModuleRef ir, LLVMValueRef entry, const char *key,
                     LLVMAttributeRef bound) {
  unsigned length;
  const char *number = LLVMGetStringAttributeValue(bound, &length);
  LLVMContextRef context = LLVMGetModuleContext(ir);
  LLVMMetadataRef items[] = {
      LLVMValueAsMetadata(entry), LLVMMDStringInContext2(context, key, strlen(key)),
      LLVMValueAsMetadata(LLVMConstIntOfStringAndSize(chg_ir_integer(ir, 32), number, length, 10))};
  LLVMAddNamedMetadataOperand(
      ir, ANNOTATIONS,
      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, items, COUNT_OF(items))));
}

static LLVMAttributeRef text_attribute(LLVMValueRef function, const char *name) {
  return LLVMGetStringAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, name,
                                       (unsigned)strlen(name));
}

void chg_nvvm_restore_bounds(const lower_module_t *module, LLVMModuleRef ir) {
  for (size_t k = 0; k < module->symbols.kernel_count; k++) {
    const char *name = module->symbols.kernels[k].name;
    LLVMValueRef kernel = LLVMGetNamedFunction(module->ir, name),
                 entry = LLVMGetNamedFunction(ir, name);
    LLVMAttributeRef bound;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
      if ((bound = text_attribute(kernel, bounds[i])))
        annotate(ir, entry, bounds[i] + strlen(BOUND_PREFIX), bound);
    for (size_t i = 0; i < COUNT_OF(bound_attributes); i++)
      if ((bound = text_attribute(kernel, bound_attributes[i])))
        LLVMAddAttributeAtIndex(entry, (unsigned)LLVMAttributeFunctionIndex, bound);
  }
}

/* ---- Variables ---- */

static LLVMValueRef move_to_generic_space(LLVMModuleRef ir, LLVMValueRef global) {
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  LLVMValueRef moved = LLVMAddGlobal(ir, type, "");
  LLVMSetAlignment(moved, LLVMGetAlignment(global));
  LLVMSetInitializer(moved, LLVMConstNull(type));
  chg_ir_take_place(moved, global);
  return moved;
}

static bool take_shared(LLVMModuleRef ir, LLVMValueRef global, lower_error_t *error) {
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  bool dynamic =
      LLVMIsDeclaration(global) || LLVMABISizeOfType(LLVMGetModuleDataLayout(ir), type) == 0;
  if (dynamic && LLVMGetAlignment(global) > DYNAMIC_SHARED_ALIGNMENT)
    return chg_refuse(error, "dynamic shared variable '%s' is aligned to %u bytes; the limit is %d",
                      chg_ir_name(global), LLVMGetAlignment(global), DYNAMIC_SHARED_ALIGNMENT);
  LLVMValueRef moved = move_to_generic_space(ir, global);
  LLVMSetInitializer(moved, LLVMGetUndef(type));
  LLVMSetLinkage(moved, LLVMInternalLinkage);
  LLVMSetSection(moved, dynamic ? DYNAMIC_SHARED_SECTION : SHARED_SECTION);
  return true;
}

/* chg_make_neutral wants these read and written by name, with no cast between. */
static void take_launch_variable(LLVMModuleRef ir, LLVMValueRef global) {
  LLVMTypeRef pointer = LLVMTypeOf(global);
  LLVMValueRef moved = move_to_generic_space(ir, global);
  LLVMValueRef cast = LLVMConstAddrSpaceCast(moved, pointer);
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      unsigned address = LLVMIsAStoreInst(instruction) ? 1 : 0;
      if (LLVMIsAAddrSpaceCastInst(instruction) && LLVMGetOperand(instruction, 0) == cast &&
          LLVMTypeOf(instruction) == LLVMTypeOf(moved))
        chg_ir_replace(instruction, moved);
      else if ((address || LLVMIsALoadInst(instruction)) &&
               LLVMGetOperand(instruction, address) == cast)
        LLVMSetOperand(instruction, address, moved);
    }
  }
}

static bool take_variables(LLVMModuleRef ir, lower_error_t *error) {
  EACH_GLOBAL(global, ir) {
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(global));
    if (space == SHARED_SPACE) {
      if (!take_shared(ir, global, error))
        return false;
    } else if (space && chg_is_among(chg_ir_name(global), "chpl_haltFlag chpl_privateObjects")) {
      take_launch_variable(ir, global);
    }
  }
  chg_dynamic_shared_to_calls(ir);
  return true;
}

/* LLVM's NVPTX takes every alloca for a generic one, whatever its address space. */
static void take_locals(LLVMModuleRef ir, LLVMValueRef function) {
  EACH_INSTRUCTION(local, function) {
    if (LLVMIsAAllocaInst(local) && LLVMTypeOf(local) != chg_ir_pointer(ir))
      chg_ir_move_local(local);
  }
}

bool chg_nvvm_adopt(lower_module_t *module, lower_error_t *error) {
  bool annotated = take_annotations(module->ir), marked = take_conventions(module->ir);
  module->is_nvvm = annotated || marked || strstr(LLVMGetTarget(module->ir), "nvidia");
  EACH_FUNCTION(function, module->ir) {
    take_locals(module->ir, function);
  }
  return take_variables(module->ir, error);
}
