/* Checking a config's arguments against the kernel's parameters. */
#include "runtime/ops/launch/config.h"

/* chpl-gpu-cc marks such kernels. For other code we can only tell that the sizes would fit. */
bool chg_params_take_site(const binding_t *binding) {
  if (binding->is_ours)
    return binding->flags & KERNEL_TAKES_SITE;
  if (binding->info.param_count < 2)
    return false;
  const code_param_t *ln = &binding->info.params[binding->info.param_count - 2], *fn = ln + 1;
  return (ln->size == sizeof(int32_t) || ln->size == sizeof(int64_t)) &&
         fn->size == sizeof(int32_t);
}

status_t chg_params_check(const config_t *config) {
  const binding_t *binding = chg_config_launch(config)->binding;
  int promised = config->plan->request.promised_arguments;
  size_t given = config->arguments.count, declared = binding->info.param_count;
  size_t calls = given - config->reduced_count;
  REQUIRE(promised < 0 || (size_t)promised == calls,
          "the config of kernel '%s' has n_params %d, but was given %zu arguments", binding->name,
          promised, calls);
  if (!binding->info.params_known)
    return CHPL_GPU_OK;
  bool with_site = chg_params_take_site(binding);
  if (given != declared && !(with_site && given + 2 == declared)) {
    REQUIRE(!with_site, "kernel '%s' takes %zu arguments (%zu with ln and fn), but was given %zu",
            binding->name, declared - 2, declared, given);
    FAIL(CHPL_GPU_ERR_INVALID, "kernel '%s' takes %zu arguments, but was given %zu", binding->name,
         declared, given);
  }
  for (size_t i = 0; i < given; i++)
    REQUIRE(config->arguments.items[i].kind < ARGUMENT_OFFLOAD ||
                binding->info.params[i].size == sizeof(void *),
            "argument %zu of kernel '%s' is a pointer of %zu bytes, but its parameter has %u",
            i + 1, binding->name, sizeof(void *), binding->info.params[i].size);
  return CHPL_GPU_OK;
}
