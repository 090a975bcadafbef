/* What the tests of the pool share. */
#ifndef CONFORMANCE_POOL_H
#define CONFORMANCE_POOL_H

#include "tests/conformance/host.h"

#define STAT(name) chpl_gpu_mem_stat(0, CHPL_GPU_MEM_##name)
#define NEW(kind, size) chpl_gpu_alloc(CHPL_GPU_PTR_##kind, 0, size, 0, HERE)

bool pool_is_on(void);
/* Skips the test if the pool is off, and otherwise empties its cache. */
void start_with_empty_pool(void);

/* A list of NULLs. The blocks that it has when the test ends are freed. */
void **block_list(size_t count);
void free_and_forget(void **block);

/* Marks a block's first, middle and last bytes, or looks for that mark. Any thread may. */
void mark(void *block, size_t size, uint8_t value);
bool has_mark(const void *block, size_t size, uint8_t value);

#endif
