/* A program that knows only the installed headers and libraries. */
#include <stdio.h>
#include <string.h>

#include <chpl-gpu.h>

enum { COUNT = 1000 };

int main(void) {
  if (strcmp(chpl_gpu_version(), CHPL_GPU_VERSION) != 0) {
    fprintf(stderr, "the library is %s, the header %s\n", chpl_gpu_version(), CHPL_GPU_VERSION);
    return 1;
  }
  chpl_gpu_init();
  int64_t n = COUNT, squares[COUNT];
  int64_t *on_device = chpl_gpu_mem_array_alloc(sizeof squares, 0, 0, 0);
  void *launch = chpl_gpu_init_kernel_cfg("square", n, 64, 2, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(launch, &on_device);
  chpl_gpu_arg_pass(launch, &n);
  chpl_gpu_launch_kernel(launch);
  chpl_gpu_deinit_kernel_cfg(launch);
  chpl_gpu_copy_device_to_host(squares, 0, on_device, sizeof squares, 0, 0, 0);
  chpl_gpu_mem_free(on_device, 0, 0);
  chpl_gpu_finalize();

  for (int64_t i = 0; i < COUNT; i++) {
    if (squares[i] != i * i) {
      fprintf(stderr, "element %d is wrong\n", (int)i);
      return 1;
    }
  }
  return 0;
}
