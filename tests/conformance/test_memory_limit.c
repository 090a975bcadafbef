/* Running out of memory, by way of CHPL_GPU_MEM_LIMIT. */
#include "tests/conformance/host.h"

enum { OVER_HALF = HOST_MEM_LIMIT / 8 * 5 };

HOSTED_TEST(a_request_past_the_limit_is_refused_until_memory_is_freed) {
  const chpl_gpu_ptr_kind_t counted[] = {CHPL_GPU_PTR_DEVICE, CHPL_GPU_PTR_UNIFIED};
  size_t kinds = has_unified_memory() ? 2 : 1;
  int *first = chpl_gpu_mem_array_alloc(OVER_HALF, 0, HERE);
  store(first, INT(3), sizeof *first);
  for (size_t k = 0; k < kinds; k++) {
    void *second = first;
    assert_raises_at_site(second = chpl_gpu_alloc(counted[k], 0, OVER_HALF, 0, SITE), OUT_OF_MEMORY,
                          "41943040|40 MiB|40.0 MiB", "CHPL_GPU_MEM_LIMIT");
    assert_null(second);
  }
  assert_int_equal(load_int(first), 3);
  chpl_gpu_mem_free(first, HERE);
  chpl_gpu_mem_free(chpl_gpu_mem_array_alloc(OVER_HALF, 0, HERE), HERE);
}

HOSTED_TEST(a_recordings_scratch_memory_counts_until_it_is_freed) {
  size_t count = OVER_HALF / sizeof(uint64_t);
  uint64_t *keys = chpl_gpu_mem_array_alloc(OVER_HALF, 0, HERE);
  uint64_t before = chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE);
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_raises(chpl_gpu_sort(CHPL_GPU_TYPE_UINT64, keys, keys, count, HERE), OUT_OF_MEMORY, "");
  assert_ok(chpl_gpu_sort(CHPL_GPU_TYPE_UINT64, keys, keys, count / 8, HERE));
  void *recording = chpl_gpu_record_end(HERE);
  assert_true(chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE) >= before + OVER_HALF / 8);
  chpl_gpu_record_free(recording);
  assert_int_equal(chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE), before);
  chpl_gpu_mem_free(keys, HERE);
}

static void *record_sort(uint64_t *keys, size_t count) {
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_ok(chpl_gpu_sort(CHPL_GPU_TYPE_UINT64, keys, keys, count, HERE));
  return chpl_gpu_record_end(HERE);
}

HOSTED_TEST(a_recording_does_not_depend_on_the_block_after_its_scratch_memory) {
  enum { COUNT = 20000, PAIRS = 4 };
  uint64_t *keys = zeroed_array(COUNT * sizeof *keys);
  uint64_t before = chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE);
  void *recording = record_sort(keys, COUNT), *blocks[2 * PAIRS];
  size_t scratch = chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE) - before;
  chpl_gpu_record_free(recording);
  for (int k = 0; k < 2 * PAIRS; k++)
    blocks[k] = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, scratch, 0, HERE);
  for (int k = 0; k < 2 * PAIRS; k += 2)
    chpl_gpu_mem_free(blocks[k], HERE);
  recording = release_later(record_sort(keys, COUNT), chpl_gpu_record_free);
  for (int k = 1; k < 2 * PAIRS; k += 2)
    chpl_gpu_mem_free(blocks[k], HERE);
  assert_ok(chpl_gpu_replay(recording, HERE));
}

HOSTED_TEST(a_refused_realloc_keeps_the_block) {
  int *block = array_of(INT(4), sizeof *block);
  void *grown = block;
  assert_raises_at_site(grown = chpl_gpu_mem_realloc(block, HOST_MEM_LIMIT + 1, 0, SITE),
                        OUT_OF_MEMORY, "");
  assert_null(grown);
  assert_int_equal(chpl_gpu_get_alloc_size(block), sizeof *block);
  assert_int_equal(load_int(block), 4);
}

HOSTED_TEST(memory_freed_under_a_running_kernel_can_be_had_again) {
  (void)chpl_gpu_set_task_sync(false);
  for (int round = 0; round < 3; round++) {
    int *block = chpl_gpu_mem_array_alloc(OVER_HALF, 0, HERE);
    assert_non_null(block);
    store_slowly(block, round);
    chpl_gpu_mem_free(block, HERE);
  }
}

HOSTED_TEST(the_limit_is_for_each_device) {
  need_two_devices();
  for (int device = 0; device < 2; device++)
    assert_int_equal(chpl_gpu_ptr_device(memory_of_kind(CHPL_GPU_PTR_DEVICE, device, OVER_HALF)),
                     device);
}
