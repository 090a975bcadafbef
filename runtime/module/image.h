/* Registered images, their kernels, and what they become on a device. */
#ifndef CHG_IMAGE_H
#define CHG_IMAGE_H

#include <string.h>
#include <sys/queue.h>

#include "gpu/kernel_abi.h"
#include "runtime/base/backoff.h"
#include "runtime/base/names.h"
#include "runtime/device/stream.h"
#include "runtime/formats/reader.h"

enum { MAX_INSTANCES = 8 };

/* One load of an image's code. Ready-made code has a single chpl_haltFlag and chpl_privateObjects,
 * so launches that run at once need an instance each. */
typedef struct {
  gpu_module_t *loaded;
  void *node_id;                     /* NULL if the code lacks it */
  void *halt_flag, *private_objects; /* NULL if the code lacks them, or is ours */
  sync_point_t last_use;
} instance_t;

/* An image on one device. */
typedef struct module {
  struct module *next;
  device_t *device;
  const code_t *code;
  bool driver_may_print;                 /* ready-made code that may call the vendor's printf */
  const struct compilation *compilation; /* that the code is from, or NULL */
  atomic_bool lacks_imports;             /* it cannot run until chg_module_import has succeeded */
  ARRAY_OF(struct module *) providers;   /* of its imports; chg_images_lock guards these three */
  bool is_provider;
  uint64_t mark;
  pthread_mutex_t lock; /* guards the rest */
  size_t instance_count, instance_limit, next_turn, stored_imports;
  instance_t instances[MAX_INSTANCES];
  ARRAY_OF(void *) globals; /* those that pointer queries know */
} module_t;

/* A kernel on one device. */
typedef struct binding {
  _Atomic(struct binding *) next;
  const void *kernel_handle;
  const char *name; /* interned */
  module_t *module;
  bool is_ours;          /* as the module's code is */
  bool driver_may_print; /* as the module has it, unless this kernel is known not to */
  gpu_function_t *functions[MAX_INSTANCES]; /* past the first, under the module's lock */
  gpu_function_info_t info;                 /* with our own parameter table, where we have one */
  uint32_t flags, stack_bytes;
  const uint32_t *required_block; /* NULL if any will do */
  size_t param_bytes;
  atomic_bool has_launched; /* on a stream that uses graphs */
  unsigned lone_launches; /* in a row, that shared no host-registered variable; under their lock */
  struct binding *by_value; /* the twin of KERNEL_IS_BY_VALUE, or NULL */
} binding_t;

typedef struct kernel {
  handle_t handle;
  struct kernel *next;
  struct image *image;
  const char *name;          /* interned */
  _Atomic uint64_t found_at; /* the version and the device for which its name alone led here */
  _Atomic(binding_t *) bindings;
} kernel_t;

typedef struct image {
  handle_t handle;
  LIST_ENTRY(image) among_images;
  image_contents_t contents;
  atomic_size_t pins;        /* one for being registered, and one for each call that is using it */
  atomic_size_t paused;      /* how many of those calls are in chg_image_pause */
  uint64_t loading_until_ns; /* until then, other threads leave its loading to the one that began */
  struct listing *listings;  /* its entries in the directory */
  module_t *modules;
  struct compilation *compilations; /* of its IR */
  void *links;                      /* by name, for what its IR leaves open */
  bool is_private;                  /* the runtime's own IR, in which no name is ever looked for */
  bool has_fixed_links;             /* some code has been compiled with them */
  uint32_t place;                   /* in the last link_plan_t that had it */
  kernel_t *kernels;
  void *kernels_by_name;
} image_t;

/* Guards the list and all that hangs from it. Libraries register and unregister their images with
 * the dynamic loader's lock held, so nothing under this one may call the loader or a driver. Such
 * work pins the image instead. A repeated launch does neither. */
extern pthread_mutex_t chg_images_lock;
extern LIST_HEAD(image_list, image) chg_images;
extern _Atomic uint64_t chg_images_version; /* changes whenever a name may mean something else */
extern handle_kind_t chg_image_handles, chg_kernel_handles;

/* ---- Images (images.c) ---- */

status_t chg_images_add_program_binary(void);
status_t chg_image_add_private(const void *bytes, size_t size, chpl_gpu_image_t **added);
status_t chg_image_remove(const chpl_gpu_image_t *handle);
/* Unloads every image, and leaves it registered. Call it once the devices are idle. */
void chg_images_unload_all(void);
/* Finds a live image, and keeps it whole until it is unpinned. */
status_t chg_image_pin(const chpl_gpu_image_t *handle, image_t **image);
void chg_image_unpin(image_t *image);
/* Lets other tasks run, and fails if one of them unregisters the pinned image. */
status_t chg_image_pause(image_t *image, backoff_t *backoff);

/* ---- Modules (module.c). The image is pinned, and the lock is not held. ---- */

/* Loads the image on the device if it is not there yet. May wait, and so yield. */
status_t chg_module_of(image_t *image, device_t *device, module_t **found);
/* As that, but the module may still lack its imports. */
status_t chg_module_load(image_t *image, device_t *device, module_t **found);
/* Writes a few bytes of a module's variable, and waits. */
status_t chg_store_in_variable(const device_t *device, char *global, const void *value,
                               size_t size);
/* Call with the module's lock held. */
status_t chg_module_add_instance(module_t *module);
void chg_module_unload(module_t *module);

/* Loads the program's images before a device's first launch, if a later load would have to wait
 * for the kernels that are running by then. */
void chg_images_preload(device_t *device);

/* How well an image suits a device, from worst to best. */
typedef enum { FIT_NONE, FIT_BY_SPARE_IR, FIT_AS_INTENDED } fit_t;
fit_t chg_image_fit(const image_t *image, const device_t *device);

/* Sets chpl_nodeID again in all that is loaded. */
status_t chg_images_renumber(void);

/* ---- Variables that images share (imports.c) ---- */

/* Loads the images whose variables the module reaches, and stores their addresses. May yield. */
status_t chg_module_import(image_t *image, module_t *module);
/* Takes a list of modules whose images have let them go. Gives those, and earlier ones, whose
 * variables no registered image reaches; the others stay loaded. Needs the lock. */
module_t *chg_modules_unreachable(module_t *taken);

/* ---- IR (ir.c) ---- */

/* Gives NULL if the image has no IR. */
const code_t *chg_image_ir(const image_t *image);
/* Gives false only if the IR certainly has no symbol of that name. */
bool chg_ir_may_name(const code_t *ir, const char *name);
/* What a pinned image's IR becomes for the device, once linked. It yields while the compiler runs.
 */
status_t chg_image_compiled(image_t *image, const device_t *device,
                            const struct compilation **compiled);
/* The contents of the IR if that has been compiled, and otherwise the image's. Needs the lock. */
const image_contents_t *chg_image_known_contents(const image_t *image);
/* Fails unless some image has code for a device of a back end that has started, or the IR of
 * `probe` compiles for it. */
status_t chg_images_require_code(const gpu_backend_t *backend, int device,
                                 const chpl_gpu_image_t *probe);

/* ---- Kernels (kernels.c, bindings.c) ---- */

static inline bool chg_is_internal_name(const char *kernel) {
  return strncmp(kernel, "chg_", strlen("chg_")) == 0;
}

/* Finds the one image with this kernel that suits the task's device best. */
status_t chg_kernel_by_name(task_t *task, const char *name, kernel_t **kernel);
status_t chg_kernel_in_image(task_t *task, const chpl_gpu_image_t *image, const char *name,
                             kernel_t **kernel);
/* Refuses a handle that is no kernel's, or whose image was unregistered. `name` is the kernel's,
 * for the message, or NULL. */
status_t chg_kernel_require(const void *handle, const char *name);
status_t chg_kernel_bind(kernel_t *kernel, device_t *device, binding_t **binding);

#endif
