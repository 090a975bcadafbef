/* Modules and their functions, as gpu/backend.h describes them. */
#ifndef CHG_CPU_MODULE_H
#define CHG_CPU_MODULE_H

#include "gpu/cpu/pool.h"

struct gpu_function {
  cpu_entry_t entry;
  uint32_t static_shared, warp_size;
  bool cooperates;
  unit_cost_t block_cost;
};

status_t chg_cpu_module_load(int device, const code_t *code, gpu_module_t **module);
void chg_cpu_module_unload(gpu_module_t *module);
status_t chg_cpu_module_function(gpu_module_t *module, const char *name, gpu_function_t **function,
                                 gpu_function_info_t *info);
status_t chg_cpu_module_global(gpu_module_t *module, const char *name, void **address,
                               size_t *size);

#endif
