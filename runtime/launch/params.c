/* From a config's arguments to the kernel's parameters. */
#include <string.h>

#include "runtime/launch/config.h"

/* chpl-gpu-cc says so; of other code we can only tell that the sizes would do. */
static bool takes_site(const binding_t *binding) {
  if (binding->module->code->ours)
    return binding->flags & KERNEL_TAKES_SITE;
  if (binding->info.param_count < 2)
    return false;
  const code_param_t *ln = &binding->info.params[binding->info.param_count - 2], *fn = ln + 1;
  return (ln->size == sizeof(int32_t) || ln->size == sizeof(int64_t)) &&
         fn->size == sizeof(int32_t);
}

static bool is_pointer(const argument_t *argument) {
  return argument->kind != ARGUMENT_PASS && argument->kind != ARGUMENT_VALUE;
}

status_t chg_params_check(const config_t *config) {
  const binding_t *binding = config->launch.binding;
  size_t given = config->arguments.count, declared = binding->info.param_count;
  size_t calls = given - config->reduced_count;
  REQUIRE(config->promised_arguments < 0 || (size_t)config->promised_arguments == calls,
          "the config of kernel '%s' has n_params %d, but was given %zu arguments", binding->name,
          config->promised_arguments, calls);
  if (!binding->info.params_known)
    return CHPL_GPU_OK;
  bool with_site = takes_site(binding);
  if (given != declared && !(with_site && given + 2 == declared)) {
    REQUIRE(!with_site, "kernel '%s' takes %zu arguments (%zu with ln and fn), but was given %zu",
            binding->name, declared - 2, declared, given);
    FAIL(CHPL_GPU_ERR_INVALID, "kernel '%s' takes %zu arguments, but was given %zu", binding->name,
         declared, given);
  }
  for (size_t i = 0; i < given; i++)
    REQUIRE(!is_pointer(&config->arguments.items[i]) ||
                binding->info.params[i].size == sizeof(void *),
            "argument %zu of kernel '%s' is a pointer of %zu bytes, but its parameter has %u",
            i + 1, binding->name, sizeof(void *), binding->info.params[i].size);
  return CHPL_GPU_OK;
}

/* ln and fn come after the arguments. They are little-endian, so 4 or 8 bytes may be read. */
static void *value_of(config_t *config, size_t index) {
  if (index >= config->arguments.count)
    return &config->site_values[index - config->arguments.count];
  argument_t *argument = &config->arguments.items[index];
  if (is_pointer(argument))
    return (void *)&argument->pointer;
  return argument->kind == ARGUMENT_PASS ? argument->source
                                         : config->values.items + argument->offset;
}

status_t chg_params_pack(config_t *config) {
  launch_t *launch = &config->launch;
  const gpu_function_info_t *info = &launch->binding->info;
  config->site_values[0] = launch->site.line;
  config->site_values[1] = launch->site.file;
  if (!info->params_known) {
    size_t count = config->arguments.count + COUNT_OF(config->site_values);
    TRY(ARRAY_RESERVE(config->param_pointers, count));
    for (size_t i = 0; i < count; i++)
      config->param_pointers.items[i] = value_of(config, i);
    launch->param_pointers = config->param_pointers.items;
    return CHPL_GPU_OK;
  }
  TRY(ARRAY_RESERVE(config->params, launch->binding->param_bytes));
  launch->params = config->params.items;
  for (uint32_t i = 0; i < info->param_count; i++) {
    code_param_t param = info->params[i];
    if (param.size == sizeof(uint64_t)) /* most are, and a known size needs no call */
      memcpy(launch->params + param.offset, value_of(config, i), sizeof(uint64_t));
    else
      memcpy(launch->params + param.offset, value_of(config, i), param.size);
  }
  return CHPL_GPU_OK;
}
