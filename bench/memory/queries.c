/* Questions about addresses inside blocks, against the driver's answers about blocks of its own. */
#include <stdlib.h>

#include "bench/driver.h"
#include "bench/memory/rows.h"
#include "bench/memory/sizes.h"
#include "chpl-gpu.h"

enum { BLOCKS = 256, QUERIES = 16384 };

typedef struct {
  char *starts[BLOCKS];
  size_t sizes[BLOCKS];
  char *addresses[QUERIES];
  size_t total_size, sum, devices;
} queries_t;

static void draw(void *state) {
  queries_t *queries = state;
  queries->total_size = queries->sum = queries->devices = 0;
  for (size_t i = 0; i < QUERIES; i++) {
    size_t block = bench_random() % BLOCKS;
    queries->addresses[i] = queries->starts[block] + bench_random() % queries->sizes[block];
    queries->total_size += queries->sizes[block];
  }
}

static void our_kinds(void *state) {
  queries_t *queries = state;
  for (size_t i = 0; i < QUERIES; i++)
    queries->devices += chpl_gpu_ptr_kind(queries->addresses[i]) == CHPL_GPU_PTR_DEVICE;
}

static void our_sizes(void *state) {
  queries_t *queries = state;
  for (size_t i = 0; i < QUERIES; i++)
    queries->sum += chpl_gpu_get_alloc_size(queries->addresses[i]);
}

static void drivers_kinds(void *state) {
  queries_t *queries = state;
  for (size_t i = 0; i < QUERIES; i++) {
    unsigned type = 0;
    CU(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
       (uintptr_t)queries->addresses[i]);
    queries->devices += type == CU_MEMORYTYPE_DEVICE;
  }
}

static void drivers_sizes(void *state) {
  queries_t *queries = state;
  for (size_t i = 0; i < QUERIES; i++) {
    size_t size = 0;
    CU(cuPointerGetAttribute, &size, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
       (uintptr_t)queries->addresses[i]);
    queries->sum += size;
  }
}

static bool kinds_are_right(void *state) {
  return ((const queries_t *)state)->devices == QUERIES;
}

static bool sizes_are_right(void *state) {
  const queries_t *queries = state;
  return queries->sum == queries->total_size;
}

void compare_queries(void) {
  queries_t *ours = bench_alloc(sizeof *ours), *drivers = bench_alloc(sizeof *drivers);
  for (size_t i = 0; i < BLOCKS; i++) {
    size_t size = ours->sizes[i] = drivers->sizes[i] = random_size(4096, LARGEST_BLOCK);
    ours->starts[i] = chpl_gpu_mem_array_alloc(size, 0, 0, 0);
    CUdeviceptr block = 0;
    CU(cuMemAlloc, &block, size);
    drivers->starts[i] = (char *)(uintptr_t)block;
  }
  const char *peer = "cuPointerGetAttribute";
  bench_compare(&(bench_job_t){"query the kind",
                               BENCH_SPEEDUP,
                               QUERIES,
                               3,
                               {NULL, draw, our_kinds, kinds_are_right, ours},
                               {peer, draw, drivers_kinds, kinds_are_right, drivers}});
  bench_compare(&(bench_job_t){"query the size",
                               BENCH_SPEEDUP,
                               QUERIES,
                               3,
                               {NULL, draw, our_sizes, sizes_are_right, ours},
                               {peer, draw, drivers_sizes, sizes_are_right, drivers}});
  for (size_t i = 0; i < BLOCKS; i++) {
    chpl_gpu_mem_free(ours->starts[i], 0, 0);
    CU(cuMemFree, (uintptr_t)drivers->starts[i]);
  }
  free(ours);
  free(drivers);
}
