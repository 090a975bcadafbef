/* The host object that carries containers and registers them. */
#include "compiler/lower/ir.h"

#include <stdlib.h>
#include <string.h>

#define REGISTER "chpl_gpu_register_image"
#define UNREGISTER "chpl_gpu_unregister_image"

/* The priority, 101, is the first that programs may use: their own constructors can launch. */
static LLVMBuilderRef begin_hook(LLVMModuleRef ir, const char *name, const char *section) {
  LLVMValueRef function =
      LLVMAddFunction(ir, name, LLVMFunctionType(chg_ir_void(ir), NULL, 0, false));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  chg_ir_add_hook(function, section);
  return chg_ir_begin(function);
}

static void end_hook(LLVMBuilderRef builder) {
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

static void add_container(LLVMModuleRef ir, bytes_t container, const char *handle_name) {
  LLVMContextRef context = LLVMGetModuleContext(ir);
  LLVMValueRef contents = LLVMConstStringInContext2(context, container.data, container.size, true);
  LLVMValueRef bytes = LLVMAddGlobal(ir, LLVMTypeOf(contents), "chpl_gpu.container");
  LLVMSetInitializer(bytes, contents);
  LLVMSetGlobalConstant(bytes, true);
  LLVMSetLinkage(bytes, LLVMInternalLinkage);
  LLVMSetAlignment(bytes, 64);

  LLVMTypeRef pointer = chg_ir_pointer(ir);
  LLVMValueRef handle = LLVMAddGlobal(ir, pointer, handle_name ? handle_name : "chpl_gpu.image");
  LLVMSetInitializer(handle, LLVMConstNull(pointer));
  if (handle_name)
    LLVMSetVisibility(handle, LLVMHiddenVisibility);
  else
    LLVMSetLinkage(handle, LLVMInternalLinkage);

  LLVMBuilderRef builder = begin_hook(ir, "chpl_gpu.load", ".init_array.00101");
  LLVMValueRef arguments[] = {bytes, LLVMConstInt(chg_ir_integer(ir, 64), container.size, false)};
  LLVMBuildStore(builder, chg_ir_call(builder, REGISTER, pointer, arguments, 2), handle);
  end_hook(builder);

  builder = begin_hook(ir, "chpl_gpu.unload", ".fini_array.00101");
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
  LLVMBasicBlockRef registered = LLVMAppendBasicBlockInContext(context, function, "");
  LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(context, function, "");
  LLVMValueRef image = LLVMBuildLoad2(builder, pointer, handle, "");
  LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, image, ""), registered, done);
  LLVMPositionBuilderAtEnd(builder, registered);
  chg_ir_call(builder, UNREGISTER, chg_ir_integer(ir, 32), &image, 1);
  LLVMBuildBr(builder, done);
  LLVMPositionBuilderAtEnd(builder, done);
  end_hook(builder);
}

bool chg_lower_embed(const bytes_t *containers, size_t count, const char *handle,
                     const char *host_triple, bytes_t *object, lower_error_t *error) {
  if (handle && chg_is_among(handle, REGISTER " " UNREGISTER))
    return chg_refuse(error, "the handle cannot be named '%s'", handle);
  lower_error_t llvm_error = {""};
  LLVMContextRef context = chg_ir_context(&llvm_error);
  LLVMTargetMachineRef machine = chg_ir_machine(host_triple, "", "", false, error);
  bool emitted = false;
  if (machine) {
    LLVMModuleRef ir = LLVMModuleCreateWithNameInContext("chpl-gpu-images", context);
    chg_ir_retarget(ir, machine);
    for (size_t i = 0; i < count; i++)
      add_container(ir, containers[i], i == 0 ? handle : NULL);
    emitted = chg_ir_emit(ir, machine, LLVMObjectFile, false, object, error);
  }
  LLVMContextDispose(context);
  return emitted;
}
