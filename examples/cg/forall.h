/* What a compiler emits for a parallel loop and for a new array. */
#ifndef CG_FORALL_H
#define CG_FORALL_H

#include <chpl-gpu.h>

#include "layout.h"

/* The `ln` and `fn` of this place, for errors and profiles. */
#define HERE __LINE__, this_file(__FILE__)

/* A parallel loop at this line. The arguments are the addresses of the kernel's. */
#define FORALL(kernel, threads, ...)                                                               \
  launch(kernel, threads, (void *[]){__VA_ARGS__},                                                 \
         (int)(sizeof((void *[]){__VA_ARGS__}) / sizeof(void *)), HERE)

#define NEW_ARRAY(type, count) chpl_gpu_mem_array_alloc((size_t)(count) * sizeof(type), 0, HERE)

/* Each source file has its own copy of this function, and so of the index. */
static inline int32_t this_file(const char *name) {
  static int32_t index;
  if (!index)
    index = chpl_gpu_register_filename(name);
  return index;
}

static inline void launch(const char *kernel, int64_t threads, void **args, int arg_count,
                          int32_t line, int32_t file) {
  void *cfg =
      chpl_gpu_init_kernel_cfg(kernel, threads, CG_BLOCK_SIZE, arg_count, 0, 0, 0, line, file);
  for (int i = 0; i < arg_count; i++)
    chpl_gpu_arg_pass(cfg, args[i]);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

static inline int64_t divide_up(int64_t n, int64_t by) {
  return (n + by - 1) / by;
}

#endif
