/* Modules and their functions, as gpu/backend.h describes them. */
#ifndef CHG_CPU_MODULE_H
#define CHG_CPU_MODULE_H

#include "gpu/cpu/pool.h"

struct gpu_function {
  cpu_entry_t entry;
  uint32_t static_shared, warp_size;
  const uint32_t *joined_width; /* what CPU_ROWS_SUFFIX names, or NULL */
  bool cooperates;              /* its threads wait for each other, as fibers */
  unit_cost_t block_cost;
};

static inline uint32_t most_joined_blocks(const launch_t *launch) {
  const uint32_t *width = launch->function->joined_width, *block = launch->block;
  if (!width || (*width && *width != block[0]) || launch->grid[0] == 1)
    return 1;
  return CPU_MOST_JOINED_THREADS / (block[0] * block[1] * block[2]);
}

/* The caller copies the parameters, and says where. */
static inline grid_t grid_of_launch(const launch_t *launch) {
  const gpu_function_t *function = launch->function;
  return (grid_t){.entry = function->entry,
                  .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
                  .block = {launch->block[0], launch->block[1], launch->block[2]},
                  .static_shared = function->static_shared,
                  .dynamic_shared = launch->dynamic_shared,
                  .warp_size = function->warp_size,
                  .most_joined = most_joined_blocks(launch),
                  .cooperates = function->cooperates};
}

status_t chg_cpu_module_load(int device, const code_t *code, gpu_module_t **module);
void chg_cpu_module_unload(gpu_module_t *module);
status_t chg_cpu_module_function(gpu_module_t *module, const char *name, gpu_function_t **function,
                                 gpu_function_info_t *info);
status_t chg_cpu_module_global(gpu_module_t *module, const char *name, void **address,
                               size_t *size);

#endif
