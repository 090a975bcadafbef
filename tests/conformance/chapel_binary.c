/* A program as Chapel's compiler would emit it: it defines chpl_gpuBinary, a fatbin made by nvcc,
 * and computes with Chapel's calls alone. */
#include <stdio.h>
#include <stdlib.h>

#include "chpl-gpu.h"

/* const char *chpl_gpuBinary and const uint64_t chpl_gpuBinarySize, from the build folder. */
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "1: .incbin \"tests/conformance/kernels/ready-made.cu.fatbin\"\n"
        "2: .data\n"
        ".balign 8\n"
        ".globl chpl_gpuBinary, chpl_gpuBinarySize\n"
        "chpl_gpuBinary: .quad 1b\n"
        "chpl_gpuBinarySize: .quad 2b - 1b\n"
        ".popsection");

enum { N = 1000, FILE_INDEX = 1 };

static int64_t scale(double *cells, double by, int32_t ln) {
  int64_t n = N;
  int64_t line = 0;
  void *cfg = chpl_gpu_init_kernel_cfg("ready_scale", n, 256, 4, 0, 0, 1, ln, FILE_INDEX);
  chpl_gpu_arg_pass(cfg, &cells);
  chpl_gpu_arg_pass(cfg, &n);
  chpl_gpu_arg_offload(cfg, &by, sizeof by);
  chpl_gpu_arg_host_register(cfg, &line, sizeof line);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  return line;
}

int main(void) {
  chpl_gpu_init();
  chpl_gpu_support_module_finished_initializing();
  static double host[N];
  for (int i = 0; i < N; i++)
    host[i] = i;
  double *cells = chpl_gpu_mem_array_alloc(sizeof host, 0, 10, FILE_INDEX);
  chpl_gpu_memcpy(0, cells, c_sublocid_none, host, sizeof host, 0, 11, FILE_INDEX);
  int64_t line = scale(cells, -2, 12);
  chpl_gpu_memcpy(c_sublocid_none, host, 0, cells, sizeof host, 0, 13, FILE_INDEX);
  double sum = 0;
  for (int i = 0; i < N; i++)
    sum += host[i];
  printf("sum %.0f from line %d\n", sum, (int)line);
  (void)scale(cells, 1, 14); /* the kernel halts on a negative cell */
  return EXIT_SUCCESS;
}
