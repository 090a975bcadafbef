/* A program, in C or C++, that knows only the installed headers and libraries. It prints what the
 * kernel `k` leaves in element 99. */
#include <stdio.h>
#include <string.h>

#include <chpl-gpu.h>

#ifdef HANDLE
extern chpl_gpu_image_t *HANDLE;
#else
#define HANDLE NULL
#endif

int main(void) {
  if (strcmp(chpl_gpu_version(), CHPL_GPU_VERSION) != 0) {
    fprintf(stderr, "the library is %s, the header %s\n", chpl_gpu_version(), CHPL_GPU_VERSION);
    return 1;
  }
  chpl_gpu_init();
  int64_t threads[3] = {100, 1, 1}, last;
  int64_t *cells = (int64_t *)chpl_gpu_mem_array_alloc(100 * sizeof *cells, 0, 0, 0);
  void *launch = chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(HANDLE, "k"), threads, NULL, 0, 0, 0);
  chpl_gpu_arg_pass(launch, (void *)&cells);
  chpl_gpu_arg_pass(launch, threads);
  chpl_gpu_launch_kernel(launch);
  chpl_gpu_deinit_kernel_cfg(launch);
  chpl_gpu_copy(&last, cells + 99, sizeof last, 0, 0);
  chpl_gpu_mem_free(cells, 0, 0);
  chpl_gpu_finalize();
  printf("%d\n", (int)last);
  return 0;
}
