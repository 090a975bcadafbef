/* Registered images, their kernels, and what they become on a device. */
#ifndef CHG_IMAGE_H
#define CHG_IMAGE_H

#include <sys/queue.h>

#include "runtime/core/names.h"
#include "runtime/core/task.h"
#include "runtime/image/reader.h"

enum { MAX_INSTANCES = 8 };

/* One load of an image's code. Ready-made code has a single chpl_haltFlag and chpl_privateObjects,
 * so launches that run at once need an instance each. */
typedef struct {
  gpu_module_t *loaded;
  void *halt_flag, *private_objects; /* NULL if the code lacks them, or is ours */
  moment_t last_use;
} instance_t;

/* An image on one device. */
typedef struct {
  device_t *device;
  const code_t *code;
  bool driver_may_print; /* ready-made code that may call the vendor's printf */
  pthread_mutex_t lock;  /* guards the instances */
  size_t instance_count, instance_limit, next_turn;
  instance_t instances[MAX_INSTANCES];
  void **globals; /* those that the registry knows */
  size_t global_count, global_capacity;
} module_t;

/* A kernel on one device. */
typedef struct binding {
  _Atomic(struct binding *) next;
  struct chpl_gpu_kernel *kernel;
  const char *name; /* interned */
  module_t *module;
  gpu_function_t *functions[MAX_INSTANCES]; /* past the first, under the module's lock */
  gpu_function_info_t info;                 /* with our own parameter table, where we have one */
  uint32_t flags;
  size_t param_bytes;
} binding_t;

/* Images and kernels are never freed, so that their handles stay safe to pass. */
typedef struct chpl_gpu_kernel {
  handle_t handle;
  struct chpl_gpu_kernel *next;
  struct chpl_gpu_image *image;
  const char *name;              /* interned */
  _Atomic uint64_t unique_since; /* the chg_images_version at which no other image had the name */
  _Atomic(binding_t *) bindings;
} kernel_t;

typedef struct chpl_gpu_image {
  handle_t handle;
  LIST_ENTRY(chpl_gpu_image) among_images;
  image_contents_t contents;
  struct listing *listings;         /* its entries in the directory */
  module_t **modules;               /* by device */
  struct compilation *compilations; /* of its IR, one for each target */
  kernel_t *kernels;
  void *kernels_by_name;
} image_t;

/* Guards the list and all that hangs from it. A launch in steady state does not take it. */
extern pthread_mutex_t chg_images_lock;
extern LIST_HEAD(image_list, chpl_gpu_image) chg_images;
extern _Atomic uint64_t chg_images_version; /* changes whenever a name may mean something else */
extern handle_kind_t chg_image_handles;

status_t chg_images_add_program_binary(void);
void chg_images_unload_all(void);
/* Sets chpl_nodeID again in all that is loaded. */
status_t chg_images_renumber(void);

/* With the lock held, which for this one must have been taken by WITH_IMAGES. */
status_t chg_module_of(image_t *image, device_t *device, module_t **found);
/* How well an image suits a device, from worst to best. */
typedef enum { FIT_NONE, FIT_BY_SPARE_IR, FIT_AS_INTENDED } fit_t;
fit_t chg_image_fit(const image_t *image, const device_t *device);
/* Also drops the kernels' bindings. The devices are idle. */
void chg_image_unload(image_t *image);

/* With the module's lock held. */
status_t chg_module_add_instance(module_t *module);

status_t chg_kernel_by_name(task_t *task, const char *name, kernel_t **kernel);
status_t chg_kernel_in_image(task_t *task, image_t *image, const char *name, kernel_t **kernel);
/* Refuses a handle that is no kernel, or whose image is unregistered. */
status_t chg_kernel_check(const kernel_t *kernel);
status_t chg_kernel_bind(kernel_t *kernel, device_t *device, binding_t **binding);

#endif
