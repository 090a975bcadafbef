#include "runtime/launch/builtin.h"

#include <string.h>

enum { BLOCK_THREADS = 256 };

status_t chg_builtin_bind(builtin_t *builtin, device_t *device, binding_t **binding) {
  kernel_t *kernel = builtin->kernel;
  if (!kernel) {
    TRY(chg_kernel_in_image(chg_task_current(), *builtin->image, builtin->name, &kernel));
    builtin->kernel = kernel;
  }
  return chg_kernel_bind(kernel, device, binding);
}

void chg_builtin_describe(binding_t *binding, uint64_t threads, const void *const *arguments,
                          builtin_launch_t *described) {
  uint32_t block = (uint32_t)MIN(threads, BLOCK_THREADS);
  described->launch = (launch_t){.binding = binding,
                                 .kernel = binding->name,
                                 .grid = {(uint32_t)divide_up(threads, block), 1, 1},
                                 .block = {block, 1, 1},
                                 .params = described->params};
  for (uint32_t i = 0; i < binding->info.param_count; i++)
    memcpy(described->params + binding->info.params[i].offset, arguments[i],
           binding->info.params[i].size);
}

status_t chg_builtin_launch(lane_t *lane, builtin_t *builtin, uint64_t threads,
                            const void *const *arguments) {
  REQUIRE(threads / BLOCK_THREADS < UINT32_MAX, "%s cannot cover %llu elements at once",
          builtin->name, (unsigned long long)threads);
  binding_t *binding;
  TRY(chg_builtin_bind(builtin, lane->device, &binding));
  builtin_launch_t described;
  chg_builtin_describe(binding, threads, arguments, &described);
  described.launch.site = chg_task_current()->site;
  bool signals;
  return chg_launch_queue(lane, &described.launch, &signals);
}
