/* What copies ask of NVIDIA's driver, and blocks that came from it. */
#include <dlfcn.h>

#include "tests/conformance/suite.h"

static void *driver_symbol(const char *name) {
  need_nvidia_driver();
  return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
}

static uint64_t calls(const char *prefix) {
  uint64_t (*count)(const char *) = (uint64_t (*)(const char *))driver_symbol("gpu_double_calls");
  skip_unless(count != NULL, "needs a driver double, which counts calls");
  return count ? count(prefix) : 0;
}

TEST(a_short_view_is_one_transfer_and_no_allocation) {
  int *array = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 4000);
  store(array, host_memory(4000), 4000);
  uint64_t transfers = calls("cuMemcpy");
  uint64_t allocations = calls("cuMemAlloc") + calls("cuMemHost");
  assert_ok(chpl_gpu_unmap(chpl_gpu_map(array, 4000, CHPL_GPU_MAP_READ, HERE), HERE));
  assert_int_equal(calls("cuMemcpy"), transfers + 1);
  assert_int_equal(calls("cuMemAlloc") + calls("cuMemHost"), allocations);
}

TEST(only_managed_memory_is_prefetched) {
  uint64_t before = calls("cuMemPrefetch");
  bool managed = strcmp(chpl_gpu_get_option("CHPL_GPU_UNIFIED_BACKING"), "mapped") != 0 &&
                 ATTRIBUTE(CONCURRENT_MANAGED_ACCESS);
  for (size_t i = 0; i < COUNT(every_kind); i++) {
    void *memory = memory_of_kind(every_kind[i], 0, 100);
    assert_ok(chpl_gpu_prefetch(memory, 100, 0, HERE));
    assert_ok(chpl_gpu_prefetch(memory, 100, HOST, HERE));
  }
  assert_int_equal(calls("cuMemPrefetch") - before, managed ? 2 : 0);
}

/* Handles and device addresses are pointer-sized, and 0 is success. */
#define DRIVER(name, type, ...)                                                                    \
  assert_int_equal(((int(*) type)driver_symbol(#name))(__VA_ARGS__), 0)

TEST(a_vendors_block_may_be_filled_and_mapped) {
  void *context = NULL;
  int *block = NULL;
  DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
  DRIVER(cuCtxSetCurrent, (void *), context);
  DRIVER(cuMemAlloc_v2, (int **, size_t), &block, 4 * sizeof *block);
  assert_ok(chpl_gpu_fill(block, INT(7), sizeof *block, 4, HERE));
  int *view = chpl_gpu_map(block + 1, 2 * sizeof *view, CHPL_GPU_MAP_READ_WRITE, HERE);
  view[1] += view[0];
  assert_ok(chpl_gpu_unmap(view, HERE));
  assert_memory_equal(fetch(block, 4 * sizeof *block), ((int[]){7, 7, 14, 7}), 4 * sizeof *block);

  view = chpl_gpu_map(block, sizeof *view, CHPL_GPU_MAP_WRITE, HERE);
  DRIVER(cuMemFree_v2, (int *), block);
  assert_raises_at_site(chpl_gpu_unmap(view, SITE), BAD_POINTER, "freed");
  DRIVER(cuDevicePrimaryCtxRelease_v2, (int), 0);
}
