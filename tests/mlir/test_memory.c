/* Allocations, fills, copies and registered memory. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/mlir/calls.h"

enum { MAX_RANK = 3 };

typedef struct {
  void *allocated, *data;
  int64_t offset, shape[2 * MAX_RANK];
} memref_t;

static void *map_pages(void *at, size_t size) {
  void *pages = mmap(at, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
  assert_ptr_not_equal(pages, MAP_FAILED);
  return pages;
}

TEST(host_shared_memory_is_unified) {
  void *shared = mgpuMemAlloc(64, NULL, true), *plain = mgpuMemAlloc(64, NULL, false);
  assert_int_equal(chpl_gpu_ptr_kind(shared), CHPL_GPU_PTR_UNIFIED);
  assert_int_equal(chpl_gpu_ptr_kind(plain), CHPL_GPU_PTR_DEVICE);
  EXPECT_ERROR(CHPL_GPU_ERR_BAD_POINTER, "mgpuMemcpy: ", mgpuMemcpy(plain, shared, 65, NULL));
  mgpuMemFree(shared, NULL);
  mgpuMemFree(plain, NULL);
  EXPECT_ERROR(CHPL_GPU_ERR_BAD_POINTER, "mgpuMemFree: ", mgpuMemFree(plain, NULL));
  assert_null(mgpuMemAlloc(0, NULL, false));
}

TEST(fills_count_elements) {
  uint16_t found[8];
  void *stream = mgpuStreamCreate(), *block = mgpuMemAlloc(sizeof found, stream, false);
  mgpuMemset32(block, 0x00020001, 4, stream);
  mgpuMemset16(block, 0x0304, 3, stream);
  mgpuMemcpy(found, block, sizeof found, stream);
  mgpuMemFree(block, stream);
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
  assert_memory_equal(found, ((uint16_t[]){0x304, 0x304, 0x304, 2, 1, 2, 1, 2}), sizeof found);
}

/* New pages take the place of registered ones, as after free and malloc. */
TEST(copies_and_fills_reach_the_pages_that_are_there_now) {
  const size_t count = (4 << 20) + 1024, size = count * sizeof(uint32_t); /* two pieces */
  uint32_t *host = map_pages(NULL, size);
  void *stream = mgpuStreamCreate(), *block = mgpuMemAlloc(size, stream, false);
  mgpuMemHostRegister(host, size);
  map_pages(host, size);
  for (uint32_t i = 0; i < count; i++)
    host[i] = i;
  mgpuMemcpy(block, host, size, stream);
  mgpuMemset32(host, 7, count, stream);
  mgpuStreamSynchronize(stream);
  assert_int_equal(host[count - 1], 7);
  mgpuMemcpy(host, block, size, stream);
  mgpuMemFree(block, stream);
  mgpuStreamSynchronize(stream);
  size_t right = 0;
  for (uint32_t i = 0; i < count; i++)
    right += host[i] == i;
  assert_int_equal(right, count);
  mgpuStreamDestroy(stream);
  mgpuMemHostUnregister(host);
  munmap(host, size);
}

TEST(a_copy_from_registered_memory_follows_the_kernel_that_writes_it) {
  int32_t *host = map_pages(NULL, sizeof *host), *cell = new_cell(), copied = 0;
  void *stream = mgpuStreamCreate();
  mgpuMemHostRegister(host, sizeof *host);
  launch("add_slowly", 1, stream, host, &(int32_t){4});
  mgpuMemcpy(cell, host, sizeof *host, stream);
  launch("add_slowly", 1, stream, host, &(int32_t){4});
  mgpuMemcpy(&copied, host, sizeof *host, stream);
  assert_int_equal(take_cell(cell, stream), 4);
  assert_int_equal(copied, 8);
  mgpuStreamDestroy(stream);
  mgpuMemHostUnregister(host);
  munmap(host, sizeof *host);
}

/* As in generated code, the kernel gets the memref's base, and adds the offset itself. */
TEST(kernels_reach_a_registered_memref_by_the_hosts_address) {
  enum { ELEMENTS = 8192 };
  int32_t *host = map_pages(NULL, ELEMENTS * sizeof *host);
  for (int64_t offset = 0; offset < ELEMENTS; offset += ELEMENTS / 2) {
    memref_t memref = {.data = host, .offset = offset, .shape = {4, 1}};
    mgpuMemHostRegisterMemRef(1, (void *)&memref, sizeof *host);
    launch("mark", 1, NULL, host, &offset);
    launch("add", 1, NULL, host + offset, &(int32_t){4});
    launch("add", 1, NULL, chpl_gpu_device_address(host + offset), &(int32_t){2});
    mgpuStreamSynchronize(NULL);
    assert_int_equal(host[offset], 7);
    mgpuMemHostUnregisterMemRef(1, (void *)&memref, sizeof *host);
  }
  munmap(host, ELEMENTS * sizeof *host);
}

static bool is_registered(const void *address) {
  return chpl_gpu_ptr_kind(address) == CHPL_GPU_PTR_REGISTERED;
}

/* Visits every element, to find the lowest and the highest. Gives their number. */
static int64_t walk(const memref_t *memref, int rank, int64_t *low, int64_t *high) {
  int64_t count = 1;
  for (int d = 0; d < rank; d++)
    count *= memref->shape[d];
  for (int64_t element = 0; element < count; element++) {
    int64_t at = memref->offset;
    for (int64_t d = 0, rest = element; d < rank; rest /= memref->shape[d++])
      at += rest % memref->shape[d] * memref->shape[rank + d];
    *low = element && *low < at ? *low : at;
    *high = element && *high > at ? *high : at;
  }
  return count;
}

TEST(a_memref_is_registered_from_its_lowest_element_to_its_highest) {
  enum { ELEMENTS = 1024, CASES = 40 };
  unsigned short seed[3] = {1, 2, 3};
  int32_t *host = map_pages(NULL, ELEMENTS * sizeof *host);
  for (int i = 0; i < CASES; i++) {
    int rank = i % (MAX_RANK + 1);
    memref_t memref = {.data = host, .offset = ELEMENTS / 2};
    for (int d = 0; d < rank; d++) {
      memref.shape[d] = nrand48(seed) % 6;
      memref.shape[rank + d] = nrand48(seed) % 61 - 30;
    }
    int64_t low = memref.offset, high = low;
    bool has_elements = walk(&memref, rank, &low, &high) > 0;
    mgpuMemHostRegisterMemRef(rank, (void *)&memref, sizeof *host);
    assert_int_equal(is_registered(&host[low]), has_elements);
    assert_int_equal(is_registered((char *)&host[high + 1] - 1), has_elements);
    if (has_elements && chpl_gpu_device_address(&host[low]) == &host[low])
      assert_int_equal(chpl_gpu_get_alloc_size(&host[low]),
                       (size_t)(high + 1 - low) * sizeof *host);
    mgpuMemHostUnregisterMemRef(rank, (void *)&memref, sizeof *host);
    assert_false(is_registered(&host[low]));
  }
  memref_t huge = {.data = host, .shape = {INT64_MAX, 4}};
  EXPECT_ERROR(CHPL_GPU_ERR_INVALID, "past the end of memory",
               mgpuMemHostRegisterMemRef(1, (void *)&huge, sizeof *host));
  munmap(host, ELEMENTS * sizeof *host);
}

int test_memory(void) {
  const struct CMUnitTest memory[] = {
      cmocka_unit_test(host_shared_memory_is_unified),
      cmocka_unit_test(fills_count_elements),
      cmocka_unit_test(copies_and_fills_reach_the_pages_that_are_there_now),
      cmocka_unit_test(a_copy_from_registered_memory_follows_the_kernel_that_writes_it),
      cmocka_unit_test(kernels_reach_a_registered_memref_by_the_hosts_address),
      cmocka_unit_test(a_memref_is_registered_from_its_lowest_element_to_its_highest),
  };
  return cmocka_run_group_tests(memory, NULL, NULL);
}
