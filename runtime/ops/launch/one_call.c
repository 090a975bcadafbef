/* A whole launch in one call. It makes the usual calls, whose errors it raises as its own. */
#include "runtime/base/task.h"

static status_t add_arguments(const task_t *task, void *config, void *const *arguments,
                              const size_t *sizes, size_t count) {
  REQUIRE(arguments || !count, "the array of %zu arguments is NULL", count);
  for (size_t i = 0; i < count && task->inner_status == CHPL_GPU_OK; i++) {
    if (sizes)
      chpl_gpu_arg_value(config, arguments[i], sizes[i]);
    else
      chpl_gpu_arg_pass(config, arguments[i]);
  }
  return task->inner_status;
}

chpl_gpu_status_t chpl_gpu_launch(chpl_gpu_kernel_t *kernel, const int64_t threads[3],
                                  const int block[3], size_t shared_bytes, void *const *arguments,
                                  const size_t *sizes, size_t count, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  status_t earlier = task->inner_status;
  task->inner_status = CHPL_GPU_OK;
  void *config = chpl_gpu_kernel_cfg(kernel, threads, block, shared_bytes, ln, fn);
  status_t status =
      config ? add_arguments(task, config, arguments, sizes, count) : task->inner_status;
  if (status == CHPL_GPU_OK) {
    chpl_gpu_launch_kernel(config);
    status = task->inner_status;
  }
  chpl_gpu_deinit_kernel_cfg(config);
  task->inner_status = earlier;
  return chg_leave(task, status);
}
