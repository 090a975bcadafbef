/* The host's side for a page that shows only a kernel: `scale`, or KERNEL, which takes just the
 * array. Either must double it. */
#include <chpl-gpu.h>

int main(void) {
  chpl_gpu_init();
  int64_t n = 1;
  double x = 21, *array = chpl_gpu_mem_array_alloc(sizeof x, 0, 0, 0);
  chpl_gpu_copy(array, &x, sizeof x, 0, 0);
#ifdef KERNEL
  void *cfg = chpl_gpu_init_kernel_cfg(KERNEL, n, 1, 1, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&array);
#else
  double by = 2;
  void *cfg = chpl_gpu_init_kernel_cfg("scale", n, 256, 3, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&array);
  chpl_gpu_arg_pass(cfg, &by);
  chpl_gpu_arg_pass(cfg, &n);
#endif
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  chpl_gpu_copy(&x, array, sizeof x, 0, 0);
  return x == 42 ? 0 : 1;
}
