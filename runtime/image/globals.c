/* Handing an image's globals to the program, as device memory that pointer queries know. */
#include "runtime/jit/image_ir.h"
#include "runtime/memory/block.h"

static status_t refuse_global(const code_symbols_t *symbols, const char *name) {
  nearest_t nearest = {.wanted = name};
  for (size_t i = 0; i < symbols->global_count; i++)
    chg_nearest_consider(&nearest, symbols->globals[i].name);
  if (!nearest.best)
    FAIL(CHPL_GPU_ERR_INVALID, "the image has no global '%s'", name);
  FAIL(CHPL_GPU_ERR_INVALID, "the image has no global '%s'; the nearest is '%s'", name,
       nearest.best);
}

static status_t publish_global(image_t *image, device_t *device, const char *name, void **address,
                               size_t *size) {
  module_t *module;
  TRY(chg_handle_check(&chg_image_handles, image));
  TRY(chg_module_of(image, device, &module));
  TRY(chg_device_result(device, chg_runtime.backend->module_global(module->instances[0].loaded,
                                                                   name, address, size)));
  if (!*address)
    return refuse_global(module->code->symbols, name);
  if (!*size || chg_block_find(*address, &(region_t){0}))
    return CHPL_GPU_OK;
  TRY(chg_array_reserve((void *)&module->globals, &module->global_capacity,
                        module->global_count + 1, sizeof(void *)));
  TRY(chg_block_add_global(device, *address, *size));
  module->globals[module->global_count++] = *address;
  return CHPL_GPU_OK;
}

static status_t get_global(task_t *task, image_t *image, const char *name, void **address,
                           size_t *size) {
  device_t *device;
  TRY(chg_task_device(task, &device));
  REQUIRE(name, "the global's name is NULL");
  status_t status;
  WITH_IMAGES(status, publish_global(image, device, name, address, size));
  return status;
}

void *chpl_gpu_get_global(chpl_gpu_image_t *image, const char *name, size_t *size) {
  task_t *task = chg_enter(0, 0);
  void *address = NULL;
  size_t found_size = 0;
  if (chg_leave(task, get_global(task, image, name, &address, &found_size)) != CHPL_GPU_OK)
    return NULL;
  if (size)
    *size = found_size;
  return address;
}
