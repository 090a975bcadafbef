/* What the pool holds: statistics, the reserve, the limit, and resizing in place. */
#include "tests/conformance/memory/pool.h"

HOSTED_TEST(the_statistics_follow_device_and_unified_blocks) {
  chpl_gpu_mem_trim();
  assert_int_equal(STAT(IN_USE), 0);
  assert_int_equal(STAT(RESERVED), 0);
  void **blocks = block_list(3);
  blocks[0] = NEW(DEVICE, 1001);
  blocks[1] = NEW(UNIFIED, 3 * MIB);
  blocks[2] = NEW(PINNED, 5000);
  assert_int_equal(STAT(IN_USE), 3 * MIB + 1001);
  assert_in_range(STAT(RESERVED), STAT(IN_USE), 5 * MIB);
  free_and_forget(&blocks[1]);
  assert_int_equal(STAT(IN_USE), 1001);
  assert_true(STAT(PEAK) >= 3 * MIB + 1001);
  assert_in_range(STAT(DEVICE_FREE), 1, STAT(DEVICE_TOTAL));
  assert_raises(chpl_gpu_mem_stat(99, CHPL_GPU_MEM_PEAK), INVALID, "99");
  assert_raises(chpl_gpu_mem_stat(0, (chpl_gpu_mem_stat_t)77), INVALID, "77");
}

HOSTED_TEST(freed_memory_is_cached_until_it_is_trimmed) {
  start_with_empty_pool();
  int *block = NEW(DEVICE, 8 * MIB);
  (void)chpl_gpu_set_task_sync(false);
  store_slowly(block, 1);
  chpl_gpu_mem_free(block, HERE);
  assert_int_equal(STAT(RESERVED), 8 * MIB);
  chpl_gpu_mem_trim();
  assert_int_equal(STAT(RESERVED), 0);
}

HOSTED_TEST(a_reserve_serves_arrays_of_all_sizes) {
  start_with_empty_pool();
  assert_ok(chpl_gpu_mem_reserve(0, 0));
  for (int again = 0; again < 2; again++)
    assert_ok(chpl_gpu_mem_reserve(0, 24 * MIB));
  void **blocks = block_list(100);
  for (size_t i = 0; i < 100; i++)
    blocks[i] = chpl_gpu_mem_array_alloc(i % 10 ? 4 * KIB : 2 * MIB, 0, HERE);
  assert_int_equal(STAT(RESERVED), 24 * MIB);
  assert_raises(chpl_gpu_mem_reserve(0, HOST_MEM_LIMIT), OUT_OF_MEMORY, "CHPL_GPU_MEM_LIMIT");
  assert_raises(chpl_gpu_mem_reserve(0, SIZE_MAX), OUT_OF_MEMORY, "");
  assert_raises(chpl_gpu_mem_reserve(99, 1), INVALID, "99");
}

HOSTED_TEST(cached_slabs_are_given_back_for_a_request_that_needs_the_room) {
  start_with_empty_pool();
  void **blocks = block_list(40);
  assert_ok(chpl_gpu_mem_reserve(0, 8 * MIB));
  for (size_t i = 0; i < 40; i++)
    blocks[i] = i % 2 ? NEW(DEVICE, MIB) : NEW(UNIFIED, MIB / 2);
  (void)chpl_gpu_set_task_sync(false);
  store_slowly(blocks[0], 1);
  for (size_t i = 0; i < 40; i++)
    free_and_forget(&blocks[i]);
  assert_non_null(blocks[0] = NEW(DEVICE, HOST_MEM_LIMIT));
  assert_int_equal(STAT(RESERVED), HOST_MEM_LIMIT);
}

HOSTED_TEST(a_small_block_does_not_keep_a_large_empty_slab) {
  start_with_empty_pool();
  void **blocks = block_list(2);
  chpl_gpu_mem_free(NEW(DEVICE, HOST_MEM_LIMIT), HERE);
  assert_non_null(blocks[0] = NEW(DEVICE, 1));
  assert_non_null(blocks[1] = NEW(UNIFIED, HOST_MEM_LIMIT / 2));
}

HOSTED_TEST(equal_blocks_fill_the_limit) {
  const size_t sizes[] = {256 * KIB, 3 * MIB, 16 * MIB};
  for (size_t k = 0; k < COUNT(sizes); k++) {
    size_t count = HOST_MEM_LIMIT / sizes[k];
    void **blocks = block_list(count);
    chpl_gpu_mem_trim();
    for (size_t i = 0; i < count; i++)
      blocks[i] = NEW(DEVICE, sizes[k]);
    assert_raises(NEW(DEVICE, sizes[k]), OUT_OF_MEMORY, "CHPL_GPU_MEM_LIMIT");
    assert_true(STAT(RESERVED) <= HOST_MEM_LIMIT);
    release_scratch();
  }
}

HOSTED_TEST(realloc_shrinks_and_grows_in_place) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    start_with_empty_pool();
    void **blocks = block_list(2);
    char *block = blocks[0] = chpl_gpu_alloc(kind, 0, 8 * MIB, 0, HERE);
    mark(block, 100, 7);
    chpl_gpu_task_fence();
    const size_t sizes[] = {100, 101, 8 * MIB, 2 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
      assert_ptr_equal(blocks[0] = chpl_gpu_mem_realloc(block, sizes[i], 0, HERE), block);
      assert_int_equal(chpl_gpu_get_alloc_size(block + sizes[i] - 1), sizes[i]);
      assert_int_equal(STAT(IN_USE), kind == CHPL_GPU_PTR_PINNED ? 0 : sizes[i]);
    }
    assert_ptr_equal(blocks[1] = chpl_gpu_alloc(kind, 0, MIB, 0, HERE), block + 2 * MIB);
    assert_ptr_not_equal(blocks[0] = chpl_gpu_mem_realloc(block, 3 * MIB, 0, HERE), block);
    assert_true(has_mark(blocks[0], 100, 7));
    release_scratch();
  }
}

TEST(every_alignment_holds_through_a_move) {
  void **blocks = block_list(2);
  for (size_t alignment = 1; alignment <= 2 * MIB; alignment *= 2) {
    blocks[0] = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, 300, alignment, HERE);
    assert_int_equal((uintptr_t)blocks[0] % alignment, 0);
    blocks[0] = chpl_gpu_mem_realloc(blocks[0], 5 * MIB, 0, HERE);
    assert_int_equal((uintptr_t)blocks[0] % alignment, 0);
    free_and_forget(&blocks[0]);
  }
}

PROGRAM(show_what_is_held) {
  unsetenv("CHPL_GPU_CHECK"); /* which would turn the pool off */
  chpl_gpu_init();
  size_t at_first = STAT(RESERVED);
  void *block = chpl_gpu_mem_array_alloc(1000, 0, HERE);
  size_t with_block = STAT(RESERVED);
  chpl_gpu_mem_free(block, HERE);
  printf("%zu %zu %zu", at_first, with_block, (size_t)STAT(RESERVED));
}

TEST(the_pools_settings_decide_what_is_held) {
  assert_string_equal(run_cleanly("show_what_is_held",
                                  STRINGS(ON_CPU, "CHPL_GPU_POOL=on", "CHPL_GPU_POOL_RESERVE=3M")),
                      "3145728 3145728 3145728");
  assert_string_equal(run_cleanly("show_what_is_held",
                                  STRINGS(ON_CPU, "CHPL_GPU_POOL=off", "CHPL_GPU_POOL_RESERVE=3M")),
                      "0 1000 0");
  outcome_t outcome = run_program(
      "show_what_is_held",
      STRINGS(ON_CPU, "CHPL_GPU_POOL=on", "CHPL_GPU_POOL_RESERVE=3M", "CHPL_GPU_MEM_LIMIT=2M"));
  assert_int_equal(outcome.status, 1);
  assert_mentions(outcome.err, STRINGS("CHPL_GPU_POOL_RESERVE", "CHPL_GPU_MEM_LIMIT"));
}

PROGRAM(ask_for_too_much_managed_memory) {
  chpl_gpu_init();
  watch_for_errors();
  size_t total = STAT(DEVICE_TOTAL);
  assert_raises(NEW(UNIFIED, total + 1), OUT_OF_MEMORY, "managed memory must fit");
  assert_non_null(NEW(UNIFIED, MIB));
}

TEST(managed_memory_must_fit_on_the_device) {
  skip_unless(!on_gpu_hardware() && ATTRIBUTE(MANAGED_MEMORY) && has_unified_memory(),
              "needs harmless managed memory");
  (void)run_cleanly("ask_for_too_much_managed_memory",
                    STRINGS("CHPL_GPU_UNIFIED_BACKING=managed", "CHPL_GPU_MEM_LIMIT"));
}

TEST(the_pools_calls_are_refused_while_recording) {
  void **blocks = block_list(1);
  blocks[0] = NEW(DEVICE, 64);
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_raises(NEW(DEVICE, 64), INVALID, "while recording");
  assert_raises(chpl_gpu_mem_free(blocks[0], HERE), INVALID, "while recording");
  assert_raises(chpl_gpu_mem_realloc(blocks[0], 32, 0, HERE), INVALID, "while recording");
  assert_raises(chpl_gpu_mem_defrag(blocks, 1, HERE), INVALID, "while recording");
  assert_raises(chpl_gpu_mem_reserve(0, 64), INVALID, "while recording");
  assert_raises(chpl_gpu_mem_trim(), INVALID, "while recording");
  chpl_gpu_record_free(chpl_gpu_record_end(HERE));
}

TEST(a_recording_knows_a_reissued_address_from_its_block) {
  start_with_empty_pool();
  void **blocks = block_list(1);
  void *first = NEW(DEVICE, 4 * MIB);
  assert_ok(chpl_gpu_record_begin(HERE));
  (void)chpl_gpu_memset(first, 1, 64);
  void *recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  chpl_gpu_mem_free(first, HERE);
  assert_ptr_equal(blocks[0] = NEW(DEVICE, 4 * MIB), first);
  assert_raises(chpl_gpu_replay(recording, HERE), BAD_POINTER, "freed");
}

TEST(a_block_that_grows_in_small_steps_seldom_moves) {
  enum { STEP = 512 * KIB, LAST_SIZE = 64 * MIB };
  start_with_empty_pool();
  void **block = block_list(1);
  *block = NEW(DEVICE, STEP);
  mark(*block, STEP, 7);
  size_t copied = 0;
  for (size_t size = STEP; size < LAST_SIZE; size += STEP) {
    void *old = *block;
    *block = chpl_gpu_mem_realloc(old, size + STEP, 0, HERE);
    copied += *block == old ? 0 : size;
  }
  assert_true(has_mark(*block, STEP, 7));
  assert_in_range(copied, 1, 6 * LAST_SIZE);
}
