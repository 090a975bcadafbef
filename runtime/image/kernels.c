/* Finding kernels by name. */
#include <search.h>
#include <string.h>

#include "runtime/image/directory.h"
#include "runtime/jit/image_ir.h"

static handle_kind_t kernel_handles = {.noun = "kernel",
                                       .ended_by = "overwritten",
                                       .size = sizeof(kernel_t),
                                       .rest = SIZE_MAX,
                                       .lock = PTHREAD_MUTEX_INITIALIZER};

/* Code that we cannot see into has to be loaded to tell. */
static status_t has_kernel(task_t *task, image_t *image, const char *name, bool *has) {
  bool all_listed = true;
  *has = false;
  for (size_t i = 0; i < image->contents.code_count; i++) {
    const code_symbols_t *symbols = image->contents.codes[i].symbols;
    all_listed &= symbols->listed;
    *has |= chg_symbols_kernel(symbols, name) != NULL;
  }
  if (*has || all_listed)
    return CHPL_GPU_OK;
  device_t *device;
  module_t *module;
  gpu_function_t *function;
  gpu_function_info_t info;
  TRY(chg_task_device(task, &device));
  TRY(chg_module_of(image, device, &module));
  TRY(chg_runtime.backend->module_function(module->instances[0].loaded, name, &function, &info));
  *has = function != NULL;
  return CHPL_GPU_OK;
}

static bool is_internal(const char *name) {
  return strncmp(name, "chg_", strlen("chg_")) == 0;
}

static status_t refuse_name(const image_t *only, const char *name) {
  nearest_t nearest = {.wanted = name};
  for (image_t *image = LIST_FIRST(&chg_images); image; image = LIST_NEXT(image, among_images)) {
    const code_symbols_t *symbols = chg_image_known_symbols(image);
    for (size_t i = 0; (!only || image == only) && i < symbols->kernel_count; i++)
      if (!is_internal(symbols->kernels[i].name))
        chg_nearest_consider(&nearest, symbols->kernels[i].name);
  }
  const char *where = only ? "the image has no" : "no registered image has a";
  if (!nearest.best)
    FAIL(CHPL_GPU_ERR_NO_KERNEL, "%s kernel '%.900s'", where, name);
  FAIL(CHPL_GPU_ERR_NO_KERNEL, "%s kernel '%.900s'; the nearest is '%s'", where, name,
       nearest.best);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const kernel_t *)a)->name, ((const kernel_t *)b)->name);
}

static kernel_t *known_handle(image_t *image, const char *name) {
  kernel_t **node =
      (kernel_t **)tfind(&(kernel_t){.name = name}, &image->kernels_by_name, compare_names);
  return node ? *node : NULL;
}

static status_t handle_of(image_t *image, const char *text, kernel_t **found) {
  if ((*found = known_handle(image, text)))
    return CHPL_GPU_OK;
  name_t *name;
  TRY(chg_name_intern(text, &name));
  kernel_t *kernel = chg_handle_take(&kernel_handles);
  if (!kernel)
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  kernel->image = image;
  kernel->name = name->text;
  if (!tsearch(kernel, &image->kernels_by_name, compare_names))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for a kernel's handle");
  kernel->next = image->kernels;
  *found = image->kernels = kernel;
  return CHPL_GPU_OK;
}

static status_t find_in_image(task_t *task, image_t *image, const char *name, kernel_t **kernel) {
  TRY(chg_handle_check(&chg_image_handles, image));
  /* The driver is asked only once: each of its answers is kept until the image is unloaded. */
  if ((*kernel = known_handle(image, name)))
    return CHPL_GPU_OK;
  bool has;
  TRY(has_kernel(task, image, name, &has));
  return has ? handle_of(image, name, kernel) : refuse_name(image, name);
}

status_t chg_kernel_in_image(task_t *task, image_t *image, const char *name, kernel_t **kernel) {
  REQUIRE(name, "the kernel's name is NULL");
  status_t status;
  WITH_IMAGES(status, find_in_image(task, image, name, kernel));
  return status;
}

/* Spares the compilation of IR that cannot have the name. */
static bool may_have_kernel(const image_t *image, const char *name) {
  const code_t *first = image->contents.codes;
  if (image->contents.code_count > 1 || first->format != CODE_IR)
    return true;
  const code_symbols_t *known = chg_image_known_symbols(image);
  return known->listed ? chg_symbols_kernel(known, name) != NULL : chg_ir_may_define(first, name);
}

/* An image that was not built for this device counts only if no better one has the name, so that a
 * program may register the same kernels once for each vendor. */
static status_t find_in_all(task_t *task, const device_t *device, const char *name,
                            kernel_t **kernel) {
  image_t *owner = NULL, *unrunnable = NULL;
  fit_t best = FIT_NONE;
  bool rivalled = false;
  for (const listing_t *listing = NULL; (listing = chg_directory_next(name, listing));) {
    image_t *image = listing->image;
    bool has = false;
    status_t status = may_have_kernel(image, name) ? has_kernel(task, image, name, &has) : 0;
    fit_t fit = has ? chg_image_fit(image, device) : FIT_NONE;
    if (status == CHPL_GPU_ERR_BAD_IMAGE || (has && fit == FIT_NONE)) {
      unrunnable = has || !unrunnable ? image : unrunnable;
      continue;
    }
    TRY(status);
    if (has && fit >= best) {
      rivalled = fit == best;
      owner = image;
      best = fit;
    }
  }
  REQUIRE(!rivalled,
          "more than one registered image has a kernel '%s'; choose with chpl_gpu_get_kernel",
          name);
  if (!owner)
    return unrunnable ? find_in_image(task, unrunnable, name, kernel) : refuse_name(NULL, name);
  TRY(handle_of(owner, name, kernel));
  (*kernel)->unique_since = chg_images_version;
  chg_name_find(name)->kernel = *kernel;
  return CHPL_GPU_OK;
}

status_t chg_kernel_by_name(task_t *task, const char *name, kernel_t **kernel) {
  device_t *device;
  TRY(chg_device_find(task, chg_task_device_index(task), &device));
  REQUIRE(name, "the kernel's name is NULL");
  const name_t *known = chg_name_find(name);
  kernel_t *last = known ? known->kernel : NULL;
  if (last && last->unique_since == chg_images_version) {
    *kernel = last;
    return CHPL_GPU_OK;
  }
  status_t status;
  WITH_IMAGES(status, find_in_all(task, device, name, kernel));
  return status;
}

static status_t get_kernel(task_t *task, image_t *image, const char *name, kernel_t **kernel) {
  if (chg_runtime.phase == PHASE_FORKED)
    return chg_require_running(task);
  return image ? chg_kernel_in_image(task, image, name, kernel)
               : chg_kernel_by_name(task, name, kernel);
}

chpl_gpu_kernel_t *chpl_gpu_get_kernel(chpl_gpu_image_t *image, const char *name) {
  task_t *task = chg_enter(0, 0);
  kernel_t *kernel = NULL;
  chg_leave(task, get_kernel(task, image, name, &kernel));
  return kernel;
}

status_t chg_kernel_check(const kernel_t *kernel) {
  TRY(chg_handle_check(&kernel_handles, kernel));
  if (!chg_handle_is_live(&chg_image_handles, kernel->image))
    FAIL(CHPL_GPU_ERR_NO_KERNEL, "the image of kernel '%s' was unregistered", kernel->name);
  return CHPL_GPU_OK;
}
