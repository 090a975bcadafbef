/* The shared library that cpu_modules.c loads. */
#include "gpu/kernel_abi.h"

int total = 100, unlisted;

void add_block_size(const void *parameters, cpu_thread_t *self) {
  (void)parameters;
  total += (int)self->block_dim[0];
}

void add_warp_votes(const void *parameters, cpu_thread_t *self) {
  (void)parameters;
  int votes = __builtin_popcountll(self->services->ballot(self, UINT64_MAX, 1));
  total += votes;
}
