/* What copies ask of NVIDIA's driver. */
#include <dlfcn.h>

#include "tests/conformance/suite.h"

static void *probe(const char *name) {
  return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
}

static uint64_t calls(const char *prefix) {
  need_nvidia_driver();
  uint64_t (*count)(const char *) = probe("gpu_double_calls");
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

PROGRAM(unmap_with_copies_refused) {
  chpl_gpu_init();
  void (*refuse)(const char *) = probe("gpu_double_refuse");
  int *cell = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, sizeof *cell, 0, HERE);
  int *view = chpl_gpu_map(cell, sizeof *cell, CHPL_GPU_MAP_WRITE, HERE), old;
  *view = 1;
  chpl_gpu_push_error_handler(NULL, NULL);
  refuse("cuMemcpyAsync");
  assert_int_equal(chpl_gpu_unmap(view, HERE), CHPL_GPU_ERR_DEVICE_LOST);
  refuse("");
  assert_int_equal(chpl_gpu_copy(&old, cell, sizeof old, HERE), CHPL_GPU_ERR_DEVICE_LOST);
  chpl_gpu_pop_error_handler();
  chpl_gpu_mem_free(cell, HERE);
}

/* tests/sweep has the failures that pass. */
TEST(nobody_reads_old_bytes_after_a_write_back_that_keeps_failing) {
  (void)calls("");
  assert_string_equal(run_cleanly("unmap_with_copies_refused", NULL), "");
}
