/* The double's own readers of NVIDIA code. */
#ifndef DOUBLE_CUDA_IMAGE_H
#define DOUBLE_CUDA_IMAGE_H

#include "tests/doubles/cuda/api.h"

typedef struct {
  dbl_contents_t contents;
  char log[256]; /* the compiler's */
} cuda_image_t;

/* Each gives what cuModuleLoadData would, on this device and driver. */
int cuda_read_image(const char *bytes, cuda_image_t *image);
int cuda_read_ptx(const char *text, cuda_image_t *image);

/* `suffix` is 'a', 'f' or anything else. */
bool cuda_can_run(bool machine_code, long built_for, char suffix);

#endif
