/* NVVM IR's ways to mark kernels and to place variables, turned into those of neutral IR.
 *
 * Pointers keep their address spaces. AMD numbers them as NVIDIA does, and a CPU ignores them. */
#include "compiler/lower/module.h"

#include <stdlib.h>
#include <string.h>

enum { DYNAMIC_SHARED_ALIGNMENT = 16 };

/* ---- Kernels ---- */

static void take_property(LLVMValueRef function, LLVMValueRef key, unsigned long long value) {
  unsigned length = 0;
  const char *text = key ? LLVMGetMDString(key, &length) : NULL;
  char *name = chg_format("%.*s", (int)length, text ? text : "");
  if (strcmp(name, "kernel") == 0 && value)
    LLVMSetSection(function, KERNEL_SECTION);
  chg_take_bound(function, name, (uint32_t)value);
  free(name);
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
  unsigned count = LLVMGetNamedMetadataNumOperands(ir, NVVM_ANNOTATIONS);
  LLVMValueRef *nodes = chg_new_array(count, sizeof(LLVMValueRef));
  LLVMGetNamedMetadataOperands(ir, NVVM_ANNOTATIONS, nodes);
  for (unsigned i = 0; i < count; i++)
    take_annotation(ir, nodes[i]);
  free(nodes);
  return count > 0;
}

/* Every target has these three. Any other belongs to one, and becomes C's. */
static unsigned portable(unsigned convention) {
  return convention == LLVMFastCallConv || convention == LLVMColdCallConv ? convention
                                                                          : LLVMCCallConv;
}

/* True if any function had one of PTX's. */
static bool take_conventions(LLVMModuleRef ir) {
  bool found = false;
  EACH_FUNCTION(function, ir) {
    unsigned convention = LLVMGetFunctionCallConv(function);
    found |= convention == LLVMPTXKernelCallConv || convention == LLVMPTXDeviceCallConv;
    if (convention == LLVMPTXKernelCallConv || convention == LLVMSPIRKERNELCallConv ||
        convention == LLVMAMDGPUKERNELCallConv)
      LLVMSetSection(function, KERNEL_SECTION);
    chg_take_opencl_bound(function);
    LLVMSetFunctionCallConv(function, portable(convention));
    EACH_INSTRUCTION(call, function) {
      if (LLVMIsACallInst(call))
        LLVMSetInstructionCallConv(call, portable(LLVMGetInstructionCallConv(call)));
    }
  }
  return found;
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
  LLVMValueRef start = LLVMGetInitializer(global);
  LLVMValueRef moved = move_to_generic_space(ir, global);
  LLVMSetInitializer(moved, start ? start : LLVMGetUndef(type));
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

/* ---- Shared memory by number ----
 * Halide has no variable for its shared memory, but counts from address 0. That is where dynamic
 * shared memory starts only while a kernel has no other, so such addresses are given that start. */

static bool is_shared_number(LLVMValueRef value) {
  LLVMOpcode opcode = LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : 0;
  if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast)
    return is_shared_number(LLVMGetOperand(value, 0));
  return (LLVMIsAConstantPointerNull(value) ||
          (opcode == LLVMIntToPtr && LLVMIsAConstantInt(LLVMGetOperand(value, 0)))) &&
         LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SHARED_SPACE;
}

/* Elsewhere a null pointer only means that there is none. */
static bool counts_from_zero(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      bool stores = LLVMIsAStoreInst(instruction);
      if ((stores || LLVMIsALoadInst(instruction) || LLVMIsAGetElementPtrInst(instruction) ||
           LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) &&
          is_shared_number(LLVMGetOperand(instruction, stores ? 1 : 0)))
        return true;
    }
  }
  return false;
}

static LLVMValueRef rebased(LLVMValueRef address, LLVMValueRef start) {
  if (LLVMIsAConstantPointerNull(address))
    return start;
  LLVMValueRef first = LLVMGetOperand(address, 0);
  if (LLVMGetConstOpcode(address) == LLVMAddrSpaceCast)
    return LLVMConstPointerCast(rebased(first, start), LLVMTypeOf(address));
  if (LLVMGetConstOpcode(address) == LLVMIntToPtr)
    return LLVMConstGEP2(LLVMInt8TypeInContext(LLVMGetTypeContext(LLVMTypeOf(start))), start,
                         &first, 1);
  unsigned count = (unsigned)LLVMGetNumOperands(address) - 1;
  LLVMValueRef *indices = chg_new_array(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++)
    indices[i] = LLVMGetOperand(address, i + 1);
  LLVMValueRef result =
      LLVMConstGEP2(LLVMGetGEPSourceElementType(address), rebased(first, start), indices, count);
  free((void *)indices);
  return result;
}

static void take_shared_numbers(LLVMModuleRef ir) {
  LLVMValueRef start = LLVMAddGlobalInAddressSpace(ir, LLVMArrayType2(chg_ir_integer(ir, 8), 0),
                                                   "chg_shim_shared_start", SHARED_SPACE);
  LLVMSetAlignment(start, DYNAMIC_SHARED_ALIGNMENT);
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
        if (is_shared_number(LLVMGetOperand(instruction, i)))
          LLVMSetOperand(instruction, i, rebased(LLVMGetOperand(instruction, i), start));
    }
  }
}

/* ---- The whole module ---- */

/* LLVM's NVPTX takes every alloca for a generic one, whatever its address space. */
static void take_locals(LLVMModuleRef ir, LLVMValueRef function) {
  EACH_INSTRUCTION(local, function) {
    if (LLVMIsAAllocaInst(local) && LLVMTypeOf(local) != chg_ir_pointer(ir))
      chg_ir_move_local(local);
  }
}

static void take_capability(lower_module_t *module, LLVMValueRef function) {
  char *processor = chg_ir_text_attribute(function, "target-cpu");
  long capability = processor && chg_starts_with(processor, "sm_")
                        ? strtol(processor + strlen("sm_"), NULL, 10)
                        : 0;
  if (capability > module->nvvm_capability)
    module->nvvm_capability = capability;
  free(processor);
}

bool chg_nvvm_adopt(lower_module_t *module, lower_error_t *error) {
  bool annotated = take_annotations(module->ir), marked = take_conventions(module->ir);
  module->is_nvvm =
      !module->is_from_c && (annotated || marked || strstr(LLVMGetTarget(module->ir), "nvidia"));
  EACH_FUNCTION(function, module->ir) {
    take_locals(module->ir, function);
    take_capability(module, function);
  }
  if (module->is_nvvm && counts_from_zero(module->ir))
    take_shared_numbers(module->ir);
  return take_variables(module->ir, error);
}
