/* The runtime's own kernels. Their launches are not counted. */
#ifndef CHG_BUILTIN_H
#define CHG_BUILTIN_H

#include "runtime/launch/launch.h"

typedef struct {
  image_t *const *image; /* the handle that its object defines */
  const char *name;      /* starts with chg_ */
  _Atomic(kernel_t *) kernel;
} builtin_t;

typedef struct {
  launch_t launch;
  _Alignas(16) char params[1024];
} builtin_launch_t;

status_t chg_builtin_bind(builtin_t *builtin, device_t *device, binding_t **binding);
/* At least `threads` threads, in one dimension. Each argument points to a value. */
void chg_builtin_describe(binding_t *binding, uint64_t threads, const void *const *arguments,
                          builtin_launch_t *described);
/* All three steps. */
status_t chg_builtin_launch(lane_t *lane, builtin_t *builtin, uint64_t threads,
                            const void *const *arguments);

#endif
