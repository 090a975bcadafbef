/* Calls HIP as another library in the process would. */
#ifndef DOUBLE_HIP_FOREIGN_H
#define DOUBLE_HIP_FOREIGN_H

#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/code.h"
#include "tests/doubles/isolated.h"

#define RUN_ON_HIP(tests, argv)                                                                    \
  run_isolated(hip_library(), tests, sizeof(tests) / sizeof *(tests), argv)
const char *hip_library(void);

void need_gpu(void);
/* 10 * major + minor. */
int rocm_release(void);
int current_device(void);
bool hip_knows(const void *address);

/* sample.cl for gfx90a:xnack-, as a code object of that version, `offset` bytes off alignment. It
 * lasts until the next call. */
code_t sample_code(int version, size_t offset);

#endif
