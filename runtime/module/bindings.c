/* Binding a kernel to a device: its function there, and the layout of its parameters. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/module/image.h"

static binding_t *binding_on(const kernel_t *kernel, const device_t *device) {
  binding_t *binding = kernel->bindings;
  while (binding && binding->module->device != device)
    binding = binding->next;
  return binding;
}

/* Applies what our compiler recorded of the kernel's blocks and of its stack. */
static status_t meet_needs(const code_kernel_t *listed, binding_t *binding) {
  const code_bounds_t *bounds = &listed->bounds;
  if (bounds->max_threads)
    binding->info.max_block_threads = MIN(binding->info.max_block_threads, bounds->max_threads);
  binding->required_block = bounds->required_block[0] ? bounds->required_block : NULL;
  if (!(listed->flags & KERNEL_GROWS_STACK))
    return CHPL_GPU_OK;
  module_t *module = binding->module;
  return chg_device_result(module->device, chg_runtime.backend->reserve_stack(
                                               module->instances[0].loaded, binding->functions[0],
                                               chg_runtime.settings[SETTING_STACK_SIZE].number,
                                               &binding->stack_bytes));
}

/* `name` is the one that the module's code has for it. */
static status_t describe(const char *name, binding_t *binding) {
  device_t *device = binding->module->device;
  const code_t *code = binding->module->code;
  gpu_function_info_t *info = &binding->info;
  binding->is_ours = code->ours;
  TRY(chg_device_result(device,
                        chg_runtime.backend->module_function(binding->module->instances[0].loaded,
                                                             name, &binding->functions[0], info)));
  const code_kernel_t *listed = chg_symbols_kernel(code->symbols, name);
  if (!binding->functions[0] || (code->ours && !listed))
    FAIL(CHPL_GPU_ERR_NO_KERNEL, "the image's code for %s has no kernel '%s'", code->target, name);
  if (code->ours || (listed && listed->params_known && !info->params_known)) {
    info->params_known = true;
    info->param_count = listed->param_count;
    info->params = listed->params;
    /* Only a device that can lose atomics has its launches checked for them. */
    binding->flags = listed->flags & ~(uint32_t)(device->info.host_atomics ? KERNEL_UPDATES : 0);
  }
  binding->driver_may_print =
      binding->module->driver_may_print && !(listed && listed->never_prints);
  binding->param_bytes = code->ours ? sizeof(launch_state_t) : 0;
  for (uint32_t i = 0; info->params_known && i < info->param_count; i++)
    binding->param_bytes =
        MAX(binding->param_bytes, (size_t)info->params[i].offset + info->params[i].size);
  return code->ours ? meet_needs(listed, binding) : CHPL_GPU_OK;
}

/* The twin is loaded now, since a later load might wait for running kernels. */
static status_t describe_twin(binding_t *binding) {
  char *name;
  if (asprintf(&name, "%s" BY_VALUE_SUFFIX, binding->name) < 0)
    return chg_fail_no_host_memory(strlen(binding->name));
  const code_kernel_t *listed = chg_symbols_kernel(binding->module->code->symbols, name);
  free(name);
  if (!listed || !(listed->flags & KERNEL_IS_BY_VALUE) ||
      listed->param_count != binding->info.param_count)
    return CHPL_GPU_OK;
  binding_t twin = {.kernel_handle = binding->kernel_handle, binding->name, binding->module};
  TRY(describe(listed->name, &twin));
  if (!(binding->by_value = malloc(sizeof twin)))
    return chg_fail_no_host_memory(sizeof twin);
  memcpy(binding->by_value, &twin, sizeof twin);
  return CHPL_GPU_OK;
}

/* Of threads that bind at once, the first to finish is kept. */
static status_t add_binding(kernel_t *kernel, device_t *device, binding_t **binding) {
  binding_t described = {.kernel_handle = chg_handle_of(kernel), .name = kernel->name};
  TRY(chg_module_of(kernel->image, device, &described.module));
  TRY(describe(kernel->name, &described));
  TRY(describe_twin(&described));
  pthread_mutex_lock(&chg_images_lock);
  described.next = kernel->bindings;
  if (!(*binding = binding_on(kernel, device)) && (*binding = malloc(sizeof described)))
    kernel->bindings = memcpy(*binding, &described, sizeof described);
  pthread_mutex_unlock(&chg_images_lock);
  if (!*binding || (*binding)->by_value != described.by_value)
    free(described.by_value);
  if (!*binding)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for kernel '%s'", kernel->name);
  return CHPL_GPU_OK;
}

status_t chg_kernel_bind(kernel_t *kernel, device_t *device, binding_t **binding) {
  if ((*binding = binding_on(kernel, device)))
    return CHPL_GPU_OK;
  image_t *image;
  const void *handle = chg_handle_of(kernel->image);
  chg_images_preload(device);
  TRY(chg_image_pin(handle, &image));
  status_t status = add_binding(kernel, device, binding);
  chg_image_unpin(image);
  return status;
}
