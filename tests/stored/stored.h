/* What the test of stored objects shares between its files. */
#ifndef STORED_H
#define STORED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "chpl-gpu.h"

/* Before init. */
void v1_set_hooks(void);
/* Launches every kernel of v1/kernels.c from this image, and checks what each does. */
void v1_run_kernels(chpl_gpu_image_t *stored);

#endif
