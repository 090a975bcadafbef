#include "runtime/launch/builtin.h"

#include <string.h>

enum { BLOCK_THREADS = 256 };

extern image_t *chg_builtin_image;

static const char *const names[BUILTIN_COUNT] = {
    [BUILTIN_CHECK_HALT] = "chpl_gpu_check_halt",
    [BUILTIN_COPY_STRIDED] = "chpl_gpu_copy_strided",
};

bool chg_is_builtin_image(const image_t *image) {
  return image == chg_builtin_image;
}

status_t chg_builtin_bind(builtin_t builtin, device_t *device, binding_t **binding) {
  static _Atomic(kernel_t *) kernels[BUILTIN_COUNT];
  kernel_t *kernel = kernels[builtin];
  if (!kernel) {
    TRY(chg_kernel_in_image(chg_task_current(), chg_builtin_image, names[builtin], &kernel));
    kernels[builtin] = kernel;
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

status_t chg_builtin_launch(lane_t *lane, builtin_t builtin, uint64_t threads,
                            const void *const *arguments) {
  REQUIRE(threads / BLOCK_THREADS < UINT32_MAX, "%s cannot cover %llu elements at once",
          names[builtin], (unsigned long long)threads);
  binding_t *binding;
  TRY(chg_builtin_bind(builtin, lane->device, &binding));
  builtin_launch_t described;
  chg_builtin_describe(binding, threads, arguments, &described);
  bool signals;
  return chg_launch_queue_ours(lane, &described.launch, &signals);
}
