/* A small program on the public interface, for either vendor's scenarios. */
#ifndef DOUBLE_PROGRAM_H
#define DOUBLE_PROGRAM_H

#include <chpl-gpu.h>

#include "tests/doubles/isolated.h"

enum { N = 1000, BYTES = N * sizeof(int) };

#define UNIFIED "CHPL_GPU_MEM_STRATEGY=unified_memory CHPL_GPU_UNIFIED_BACKING=auto "

/* How often the double's functions that start with `prefix` were called. */
uint64_t calls(const char *prefix);

/* To N cells. */
void launch_add(int *cells, int amount);
/* These fill, launch, copy back and check. */
void compute_in(int *cells);
void compute(void);

void keep_errors(void);
/* Checks the last error's code, and gives its message. */
const char *take_error(chpl_gpu_status_t code);

/* Asking for the back end is an error, and `auto` warns and computes on the CPU; both say why. */
void check_fallback(const char *backend, const char *reason);
void check_the_host_may_write_while_kernels_run(void);

#endif
