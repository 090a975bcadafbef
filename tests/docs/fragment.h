/* What the manual's fragments take for granted. */
#include <chpl-gpu.h>
#include <stdio.h>
#include <stdlib.h>

#define HERE __LINE__, chpl_gpu_register_filename(__FILE__)

static inline void fill_squares(void *cells, int64_t n, int32_t ln, int32_t fn) {
  void *cfg = chpl_gpu_init_kernel_cfg("fill_squares", n, 64, 2, 0, 0, 0, ln, fn);
  chpl_gpu_arg_pass(cfg, &cells);
  chpl_gpu_arg_pass(cfg, &n);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}
