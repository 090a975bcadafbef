/* Finds the CPU build that chpl-gpu-cc stored beside a piece of GPU code. */
#ifndef DOUBLE_CONTAINER_H
#define DOUBLE_CONTAINER_H

#include "gpu/code.h"

typedef struct {
  code_t code;
  code_symbols_t symbols;
  char *container; /* our copy, which the rest points into */
} dbl_cpu_build_t;

/* NULL unless `gpu_code` lies in a container that has one. */
dbl_cpu_build_t *dbl_cpu_build_find(const void *gpu_code);
void dbl_cpu_build_free(dbl_cpu_build_t *build);

#endif
