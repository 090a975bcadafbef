/* Runs the kernel k(int64_t *a, int64_t n) on 100 elements of the heap, and prints the last. */
#include <chpl-gpu.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int64_t n = 100;
  int64_t *a = calloc((size_t)n, sizeof *a);
  if (!a)
    return 1;
  chpl_gpu_init();
  void *launch = chpl_gpu_init_kernel_cfg("k", n, 64, 2, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(launch, (void *)&a);
  chpl_gpu_arg_pass(launch, &n);
  chpl_gpu_launch_kernel(launch);
  chpl_gpu_deinit_kernel_cfg(launch);
  chpl_gpu_finalize();
  printf("%" PRId64 "\n", a[n - 1]);
  free(a);
  return 0;
}
