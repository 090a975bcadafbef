/* The runtime's own kernels. Their launches are not counted. */
#ifndef CHG_BUILTIN_H
#define CHG_BUILTIN_H

#include "runtime/queue/parts.h"
#include "runtime/queue/submit.h"

typedef struct {
  chpl_gpu_image_t *const *image; /* the handle that its object defines */
  const char *name;               /* starts with chg_ */
  _Atomic(kernel_t *) kernel;
} builtin_t;

typedef struct {
  command_t command;
  _Alignas(16) char params[1024];
} builtin_launch_t;

extern chpl_gpu_image_t *chg_parts_image;

status_t chg_builtin_bind(builtin_t *builtin, device_t *device, binding_t **binding);
/* Describes a launch of `blocks` blocks in one dimension. Each argument points to a value. */
launch_t *chg_builtin_describe(binding_t *binding, uint32_t blocks, uint32_t block_threads,
                               const void *const *arguments, builtin_launch_t *described);
/* Submits a described launch that prepares for another or reports on it, under that one's name. */
status_t chg_builtin_submit_part(task_queue_t *queue, builtin_launch_t *part,
                                 const launch_t *whole);
/* Binds, describes and submits at least `threads` threads. With `wait`, it also waits for them. */
status_t chg_builtin_launch(task_queue_t *queue, builtin_t *builtin, uint64_t threads,
                            const void *const *arguments, bool wait);

/* A few bytes for the next launch can go as a parameter of a kernel of ours, which shares a graph
 * with that launch as a copy cannot. It and the finishing kernel are loaded at a queue's first
 * launch, since a later load might wait for running kernels. */
void chg_builtin_bind_parts(task_queue_t *queue);

static inline bool chg_can_put(const task_queue_t *queue, size_t size) {
  return queue->put && queue->stream->uses_graphs && size <= sizeof(put_words_t);
}

/* Writes whole words at `to`, which is device memory aligned to 8. */
status_t chg_builtin_put(task_queue_t *queue, const launch_t *next, void *to, const void *bytes,
                         size_t size);

status_t chg_builtin_bind_finish(task_queue_t *queue);
/* Follows a launch with the kernel that does its `fetch`, reads the halt flag unless that is NULL,
 * and signals. */
status_t chg_builtin_finish(task_queue_t *queue, const launch_t *launch, void *halt_flag);

/* Fails unless some registered code, or else the runtime's own once it is compiled, fits a device
 * of a back end that has started. */
status_t chg_builtins_require_code(const gpu_backend_t *backend, int device);

#endif
