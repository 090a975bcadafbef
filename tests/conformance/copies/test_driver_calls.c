/* What copies ask of NVIDIA's driver. */
#include <dlfcn.h>

#include "tests/conformance/suite.h"

static uint64_t calls(const char *prefix) {
  need_nvidia_driver();
  uint64_t (*count)(const char *) = NULL;
  *(void **)&count = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "gpu_double_calls");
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
