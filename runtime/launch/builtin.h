/* The runtime's own kernels. They are not counted, and no bare name finds them. */
#ifndef CHG_BUILTIN_H
#define CHG_BUILTIN_H

#include "runtime/launch/launch.h"

typedef enum { BUILTIN_CHECK_HALT, BUILTIN_COPY_STRIDED, BUILTIN_COUNT } builtin_t;

typedef struct {
  launch_t launch;
  _Alignas(16) char params[1024];
} builtin_launch_t;

bool chg_is_builtin_image(const image_t *image);
status_t chg_builtin_bind(builtin_t builtin, device_t *device, binding_t **binding);
/* At least `threads` threads, in one dimension. Each argument points to a value. */
void chg_builtin_describe(binding_t *binding, uint64_t threads, const void *const *arguments,
                          builtin_launch_t *described);
/* All three steps. */
status_t chg_builtin_launch(lane_t *lane, builtin_t builtin, uint64_t threads,
                            const void *const *arguments);

#endif
