/* On a device without host_atomics, an atomic update of host memory does nothing and tells nobody.
 * The compiler has listed the parameters that a kernel's updates go through, and those must lead to
 * device memory. Where that proves nothing, the program must have no host memory that kernels can
 * reach. */
#include "runtime/ops/launch/atomics.h"

#include <string.h>

#include "runtime/memory/registration.h"
#include "runtime/memory/usage.h"

#define LOSES_ATOMICS "device %d (%s) has no PCIe atomics, so it would lose "

static bool program_has_host_memory(void) {
  bool has = chg_registration_touches(NULL, SIZE_MAX);
  for (int index = 0; index < chg_runtime.device_count && !has; index++)
    has = chg_usage_has_host_blocks(chg_device_at(index));
  return has;
}

/* A base that is shifted by an array's lower bound may lie outside all memory, and proves nothing.
 */
static status_t check_param(const launch_t *launch, uint32_t index, bool *is_proved) {
  const device_t *device = launch->binding->module->device;
  const code_param_t *param = &launch->binding->info.params[index];
  bool has_device_memory = false, has_other = false;
  for (size_t at = 0; at + sizeof(void *) <= param->size; at += sizeof(void *)) {
    void *address;
    region_t region;
    memcpy((void *)&address, (const char *)launch->params + param->offset + at, sizeof address);
    if (!address)
      continue;
    chg_region_find(address, &region);
    has_device_memory |= region.memory == GPU_MEMORY_DEVICE;
    has_other |= region.memory != GPU_MEMORY_DEVICE;
    bool is_host = region.memory == GPU_MEMORY_PAGEABLE
                       ? device->info.pageable_access && param->size == sizeof address
                       : region.memory != GPU_MEMORY_DEVICE;
    if (is_host)
      FAIL(CHPL_GPU_ERR_UNSUPPORTED,
           LOSES_ATOMICS "those of kernel '%s' on argument %u, which points into %s; give it "
                         "device memory, or use chpl_gpu_arg_host_register",
           device->index, device->info.name, launch->kernel, index + 1,
           chg_region_describe(&region).text);
  }
  *is_proved &= has_device_memory || !has_other;
  return CHPL_GPU_OK;
}

status_t chg_require_atomics_slowly(const launch_t *launch) {
  const device_t *device = launch->binding->module->device;
  uint32_t flags = launch->binding->flags;
  bool is_proved = !(flags & KERNEL_UPDATES_ANYTHING);
  for (uint32_t i = 0; i < MIN(launch->binding->info.param_count, TRACED_PARAMS); i++)
    if (flags & (uint32_t)KERNEL_UPDATES_PARAM << i)
      TRY(check_param(launch, i, &is_proved));
  if (!is_proved && program_has_host_memory())
    FAIL(CHPL_GPU_ERR_UNSUPPORTED,
         LOSES_ATOMICS "any of kernel '%s' on the program's pinned or registered memory; pass the "
                       "address that they update as one of its first %d arguments",
         device->index, device->info.name, launch->kernel, TRACED_PARAMS);
  return CHPL_GPU_OK;
}
