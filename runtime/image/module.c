/* Loading an image on a device: the best of its codes, with Chapel's own globals set. */
#include <stdlib.h>
#include <string.h>

#include "runtime/core/hooks.h"
#include "runtime/jit/image_ir.h"
#include "runtime/memory/block.h"

static const char halt_flag[] = "chpl_haltFlag", private_objects[] = "chpl_privateObjects",
                  node_id[] = "chpl_nodeID";

/* Gives NULL if the code has no such global. */
static status_t find_global(const code_t *code, gpu_module_t *loaded, const char *name,
                            size_t least_size, void **address) {
  size_t size = 0;
  *address = NULL;
  if (!code->symbols->listed || chg_symbols_global(code->symbols, name))
    TRY(chg_runtime.backend->module_global(loaded, name, address, &size));
  if (*address && size < least_size)
    FAIL(CHPL_GPU_ERR_BAD_IMAGE, "the image's %s has %zu bytes, but needs %zu", name, size,
         least_size);
  return CHPL_GPU_OK;
}

/* Byte by byte, which needs no pinned memory and no task. */
static status_t store_int(const device_t *device, char *global, int32_t value) {
  if (!global)
    return CHPL_GPU_OK;
  uint8_t bytes[sizeof value];
  memcpy(bytes, &value, sizeof value);
  status_t status = CHPL_GPU_OK;
  for (size_t i = 0; i < sizeof bytes && status == CHPL_GPU_OK; i++)
    status = chg_runtime.backend->set(device->setup_stream, global + i, bytes[i], 1);
  TRY(chg_runtime.backend->stream_wait(device->setup_stream));
  return status;
}

static status_t store_node(const module_t *module, const instance_t *instance) {
  void *node;
  TRY(find_global(module->code, instance->loaded, node_id, sizeof(int32_t), &node));
  return store_int(module->device, node, chg_node());
}

static status_t renumber(module_t *module) {
  status_t status = CHPL_GPU_OK;
  pthread_mutex_lock(&module->lock);
  for (size_t i = 0; i < module->instance_count && status == CHPL_GPU_OK; i++)
    status = store_node(module, &module->instances[i]);
  pthread_mutex_unlock(&module->lock);
  return chg_device_result(module->device, status);
}

status_t chg_images_renumber(void) {
  status_t status = CHPL_GPU_OK;
  pthread_mutex_lock(&chg_images_lock);
  for (image_t *image = LIST_FIRST(&chg_images); image; image = LIST_NEXT(image, among_images))
    for (int i = 0; image->modules && i < chg_runtime.device_count && status == CHPL_GPU_OK; i++)
      if (image->modules[i] && !image->modules[i]->device->lost)
        status = renumber(image->modules[i]);
  pthread_mutex_unlock(&chg_images_lock);
  return status;
}

static status_t prepare(const module_t *module, instance_t *instance) {
  const code_t *code = module->code;
  TRY(store_node(module, instance));
  if (code->ours)
    return CHPL_GPU_OK;
  TRY(find_global(code, instance->loaded, halt_flag, sizeof(int), &instance->halt_flag));
  TRY(store_int(module->device, instance->halt_flag, 0));
  return find_global(code, instance->loaded, private_objects, sizeof(void *),
                     &instance->private_objects);
}

status_t chg_module_add_instance(module_t *module) {
  instance_t instance = {0};
  device_t *device = module->device;
  TRY(chg_device_result(
      device, chg_runtime.backend->module_load(device->index, module->code, &instance.loaded)));
  status_t status = chg_device_result(device, prepare(module, &instance));
  if (status == CHPL_GPU_OK) {
    module->instances[module->instance_count++] = instance;
  } else {
    chg_devices_drain();
    chg_runtime.backend->module_unload(instance.loaded);
  }
  return status;
}

/* A second instance would split the state that the program keeps in globals. */
static bool has_state(const code_symbols_t *symbols) {
  for (size_t i = 0; i < symbols->global_count; i++) {
    const char *name = symbols->globals[i].name;
    if (strcmp(name, halt_flag) != 0 && strcmp(name, private_objects) != 0 &&
        strcmp(name, node_id) != 0)
      return true;
  }
  return !symbols->listed;
}

static bool may_call_vendor_printf(const code_t *code) {
  static const char word[] = "printf";
  return !code->ours &&
         (!code->symbols->listed || memmem(code->bytes, code->size, word, sizeof word - 1));
}

/* The best code that ranks below `*rank`, which it lowers. */
static const code_t *next_code(const image_contents_t *contents, const device_t *device,
                               int *rank) {
  const code_t *best = NULL;
  int ceiling = *rank;
  *rank = 0;
  for (size_t i = 0; i < contents->code_count; i++) {
    int ranked = chg_runtime.backend->rank_code(device->index, &contents->codes[i]);
    if (ranked > *rank && ranked < ceiling) {
      best = &contents->codes[i];
      *rank = ranked;
    }
  }
  return best;
}

static bool has_code_for(const image_contents_t *contents, const device_t *device) {
  return next_code(contents, device, &(int){INT_MAX}) != NULL;
}

fit_t chg_image_fit(const image_t *image, const device_t *device) {
  if (has_code_for(&image->contents, device))
    return FIT_AS_INTENDED;
  if (!chg_image_ir(image))
    return FIT_NONE;
  return image->contents.code_count == 1 ? FIT_AS_INTENDED : FIT_BY_SPARE_IR;
}

static void note_no_target(const image_contents_t *contents, const device_t *device) {
  char targets[MESSAGE_BYTES / 2] = "";
  for (size_t i = 0; i < contents->code_count; i++)
    chg_append(targets, sizeof targets, ", ", "%s", contents->codes[i].target);
  chg_fail(CHPL_GPU_ERR_BAD_IMAGE,
           "the image has no code for device %d of the %s back end (%s, %s); its targets are: %s",
           device->index, chg_runtime.backend->name, device->info.name, device->info.target,
           targets);
}

/* A driver may refuse a cubin from a newer toolkit, and still take the PTX beside it. */
static status_t load_best(const image_contents_t *contents, module_t *module) {
  int rank = INT_MAX;
  module->code = next_code(contents, module->device, &rank);
  if (rank == 0) {
    note_no_target(contents, module->device);
    return CHPL_GPU_ERR_BAD_IMAGE;
  }
  status_t status;
  do
    status = chg_module_add_instance(module);
  while (status == CHPL_GPU_ERR_BAD_IMAGE &&
         (module->code = next_code(contents, module->device, &rank)));
  return status;
}

/* IR is the last resort. If that fails too, the reason for needing it is worth as much. */
static status_t load_or_compile(image_t *image, module_t *module) {
  status_t status = load_best(&image->contents, module);
  if (status != CHPL_GPU_ERR_BAD_IMAGE || !chg_image_ir(image))
    return status;
  char earlier[MESSAGE_BYTES / 2] = "";
  if (image->contents.code_count > 1)
    chg_append(earlier, sizeof earlier, "", "%.900s; and ", chg_failure_text());
  const image_contents_t *compiled;
  status = chg_image_compiled(image, module->device, &compiled);
  if (status == CHPL_GPU_OK)
    status = load_best(compiled, module);
  if (status != CHPL_GPU_OK)
    FAIL(status, "%s%s", earlier, chg_failure_text());
  return CHPL_GPU_OK;
}

status_t chg_module_of(image_t *image, device_t *device, module_t **found) {
  size_t count = (size_t)chg_runtime.device_count;
  if (!image->modules && !(image->modules = (module_t **)calloc(count, sizeof(module_t *))))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory to load an image");
  if ((*found = image->modules[device->index]))
    return CHPL_GPU_OK;
  module_t loading = {.device = device};
  TRY(load_or_compile(image, &loading));
  module_t *module = malloc(sizeof *module);
  if (!module) {
    chg_runtime.backend->module_unload(loading.instances[0].loaded);
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory to load an image");
  }
  *module = loading;
  module->instance_limit = has_state(module->code->symbols) ? 1 : MAX_INSTANCES;
  module->driver_may_print = may_call_vendor_printf(module->code);
  pthread_mutex_init(&module->lock, NULL);
  chg_debug("loaded code for %s on device %d", module->code->target, device->index);
  *found = image->modules[device->index] = module;
  return CHPL_GPU_OK;
}

static void unload(module_t *module) {
  for (size_t i = 0; i < module->global_count; i++)
    chg_block_free(module->globals[i]);
  for (size_t i = 0; i < module->instance_count; i++)
    chg_runtime.backend->module_unload(module->instances[i].loaded);
  pthread_mutex_destroy(&module->lock);
  free((void *)module->globals);
  free(module);
}

void chg_image_unload(image_t *image) {
  for (kernel_t *kernel = image->kernels; kernel; kernel = kernel->next)
    for (binding_t *binding; (binding = kernel->bindings); free(binding))
      kernel->bindings = binding->next;
  for (int i = 0; image->modules && i < chg_runtime.device_count; i++)
    if (image->modules[i])
      unload(image->modules[i]);
  free((void *)image->modules);
  image->modules = NULL;
  chg_image_forget_compiled(image);
}
