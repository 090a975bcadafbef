/* A first program: what a compiler emits for one parallel loop over a device array.
 * No call needs checking, since by default an error prints its file and line, and exits. */
#include <chpl-gpu.h>
#include <inttypes.h>
#include <stdio.h>

enum { COUNT = 1000, BLOCK_SIZE = 256 };

int main(void) {
  chpl_gpu_init();
  int32_t file = chpl_gpu_register_filename(__FILE__);

  int64_t n = COUNT;
  int64_t on_host[COUNT];
  int64_t *squares = chpl_gpu_mem_array_alloc(sizeof on_host, 0, __LINE__, file);

  void *cfg = chpl_gpu_init_kernel_cfg("fill_squares", n, BLOCK_SIZE, 2, 0, 0, 0, __LINE__, file);
  chpl_gpu_arg_pass(cfg, (void *)&squares);
  chpl_gpu_arg_pass(cfg, &n);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);

  chpl_gpu_copy_device_to_host(on_host, 0, squares, sizeof on_host, 0, __LINE__, file);
  chpl_gpu_mem_free(squares, __LINE__, file);

  int64_t sum = 0;
  for (int i = 0; i < COUNT; i++)
    sum += on_host[i];
  printf("%s: the first %d squares add up to %" PRId64 "\n", chpl_gpu_backend_name(), COUNT, sum);
  chpl_gpu_finalize();
  return 0;
}
