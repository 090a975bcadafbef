/* Kernels that print and halt. */
#include <chpl-gpu-device.h>

#include "tests/conformance/kernels/prints.h"

#define BITS(value) ((void *)(intptr_t)(value))

CHPL_GPU_KERNEL void print_formats(int n, const char *text) {
  print_samples(n, text);
}

CHPL_GPU_KERNEL void print_as_chapel_does(void) {
  chpl_gpu_write("write %d\n");
  chpl_gpu_printf0("0\n");
  chpl_gpu_printf1("%s\n", "one");
  chpl_gpu_printf2("%d %g\n", BITS(-1), BITS(0x4004000000000000));
  chpl_gpu_printf3("%d%d%d\n", BITS(1), BITS(2), BITS(3));
  chpl_gpu_printf4("%d%d%d%d\n", BITS(1), BITS(2), BITS(3), BITS(4));
  chpl_gpu_printf5("%d%d%d%d%d\n", BITS(1), BITS(2), BITS(3), BITS(4), BITS(5));
  chpl_gpu_printf6("%d%d%d%d%d%d\n", BITS(1), BITS(2), BITS(3), BITS(4), BITS(5), BITS(6));
  chpl_gpu_printf7("%d%d%d%d%d%d%d\n", BITS(1), BITS(2), BITS(3), BITS(4), BITS(5), BITS(6),
                   BITS(7));
  chpl_gpu_printf8("%d%d%d%d%d%d%d%ld\n", BITS(1), BITS(2), BITS(3), BITS(4), BITS(5), BITS(6),
                   BITS(7), BITS(80000000000));
  chpl_gpu_printTimeDelta("ticks ", ~0U - 1, 40);
}

CHPL_GPU_KERNEL void print_thread_number(int64_t offset) {
  printf("thread %ld says hello\n", (long)(offset + chpl_gpu_global_id()));
}

CHPL_GPU_KERNEL void print_text(const char *text) {
  printf("%s%s%s%s", text, text, text, text);
}

CHPL_GPU_KERNEL void halt_and_go_on(int *flag, int32_t line, int32_t file) {
  chpl_gpu_halt(line, file);
  *flag = 1;
}

CHPL_GPU_KERNEL void halt_with_text(const char *text) {
  CHPL_GPU_HALT("text: %s", text);
}

CHPL_GPU_KERNEL void halt_everywhere(void) {
  int64_t i = chpl_gpu_global_id();
  CHPL_GPU_HALT_CODE(i, "thread %ld of all", (long)i);
}

CHPL_GPU_KERNEL void halt_between_barriers(int64_t culprit) {
  chpl_gpu_force_sync();
  if (chpl_gpu_global_id() == culprit)
    CHPL_GPU_HALT("thread %ld gives up", (long)culprit);
  (void)chpl_gpu_ballot(true);
  for (int i = 0; i < 3; i++)
    chpl_gpu_force_sync();
}

/* From here on, places are those of the program that a compiler would have translated. */
__attribute__((noinline)) static int checked(const int *cells, int64_t i, int64_t n) {
  if (i >= n)
#line 77 "model.chpl"
    CHPL_GPU_HALT("index %ld is past %ld", (long)i, (long)n);
  return cells[i];
}

__attribute__((noinline)) static int sum_up_to(const int *cells, int64_t i, int64_t n, int depth) {
  return depth == 0 ? 0 : checked(cells, i, n) + 2 * sum_up_to(cells, i + 1, n, depth - 1);
}

CHPL_GPU_KERNEL void read_three_cells(const int *cells, int64_t n, int *sums) {
  int64_t i = chpl_gpu_global_id();
  sums[i] = sum_up_to(cells, i, n, 3);
}

CHPL_GPU_KERNEL void halt_with_code(int64_t code) {
#line 500 "codes.chpl"
  CHPL_GPU_HALT_CODE(code, "stopped with %.1f%% left", 2.5);
}

CHPL_GPU_KERNEL void print_and_halt(void) {
  printf("last words\n");
#line 9 "farewell.chpl"
  CHPL_GPU_HALT("that is all");
}
