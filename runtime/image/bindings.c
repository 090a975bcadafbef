/* Binding a kernel to a device: its function there, and the layout of its parameters. */
#include <stdlib.h>
#include <string.h>

#include "runtime/jit/image_ir.h"

static binding_t *binding_on(const kernel_t *kernel, const device_t *device) {
  binding_t *binding = kernel->bindings;
  while (binding && binding->module->device != device)
    binding = binding->next;
  return binding;
}

static status_t describe(kernel_t *kernel, device_t *device, binding_t *binding) {
  TRY(chg_module_of(kernel->image, device, &binding->module));
  const code_t *code = binding->module->code;
  gpu_function_info_t *info = &binding->info;
  TRY(chg_device_result(
      device, chg_runtime.backend->module_function(binding->module->instances[0].loaded,
                                                   kernel->name, &binding->functions[0], info)));
  const code_kernel_t *listed = chg_symbols_kernel(code->symbols, kernel->name);
  if (!binding->functions[0] || (code->ours && !listed))
    FAIL(CHPL_GPU_ERR_NO_KERNEL, "the image's code for %s has no kernel '%s'", code->target,
         kernel->name);
  if (code->ours || (listed && listed->params_known && !info->params_known)) {
    info->params_known = true;
    info->param_count = listed->param_count;
    info->params = listed->params;
    binding->flags = listed->flags;
  }
  binding->param_bytes = code->ours ? sizeof(launch_state_t) : 0;
  for (uint32_t i = 0; info->params_known && i < info->param_count; i++)
    binding->param_bytes =
        MAX(binding->param_bytes, (size_t)info->params[i].offset + info->params[i].size);
  return CHPL_GPU_OK;
}

static status_t add_binding(kernel_t *kernel, device_t *device, binding_t **binding) {
  TRY(chg_kernel_check(kernel));
  if ((*binding = binding_on(kernel, device)))
    return CHPL_GPU_OK;
  binding_t described = {.next = kernel->bindings, .kernel = kernel, .name = kernel->name};
  TRY(describe(kernel, device, &described));
  if (!(*binding = malloc(sizeof described)))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for kernel '%s'", kernel->name);
  memcpy(*binding, &described, sizeof described);
  kernel->bindings = *binding;
  return CHPL_GPU_OK;
}

status_t chg_kernel_bind(kernel_t *kernel, device_t *device, binding_t **binding) {
  if ((*binding = binding_on(kernel, device)))
    return CHPL_GPU_OK;
  status_t status;
  WITH_IMAGES(status, add_binding(kernel, device, binding));
  return status;
}
