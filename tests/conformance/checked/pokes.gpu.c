/* Kernels that write wherever they are told. */
#include <chpl-gpu-device.h>

CHPL_GPU_KERNEL void poke(volatile char *bytes, int64_t offset) {
  bytes[offset] = 1;
}

/* Through the first of several pointers. */
CHPL_GPU_KERNEL void poke_first(char *const *pointers, int64_t offset) {
  pointers[0][offset] = 1;
}

CHPL_GPU_KERNEL void ignore_words(const void *first, int64_t second) {
  (void)first, (void)second;
}

/* As Chapel has an array: the element with index i is shifted[i]. */
CHPL_GPU_KERNEL void poke_shifted(char *const *data_and_shifted, int64_t index) {
  data_and_shifted[1][index] = 1;
}
