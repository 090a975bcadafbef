/* Allocating, resizing and freeing. */
#include "tests/conformance/suite.h"

static bool unified(void) {
  return strcmp(chpl_gpu_mem_strategy_name(), "unified_memory") == 0;
}

static void check_and_free(void *block, chpl_gpu_ptr_kind_t kind, size_t size, size_t alignment) {
  assert_int_equal(chpl_gpu_ptr_kind(block), kind);
  assert_int_equal(chpl_gpu_get_alloc_size(block), size);
  assert_int_equal((uintptr_t)block % alignment, 0);
  const void *bytes = random_bytes(size);
  store(block, bytes, size);
  assert_memory_equal(fetch(block, size), bytes, size);
  chpl_gpu_mem_free(block, HERE);
}

TEST(the_strategy_picks_the_kind_of_a_block) {
  chpl_gpu_ptr_kind_t array = unified() ? CHPL_GPU_PTR_UNIFIED : CHPL_GPU_PTR_DEVICE;
  chpl_gpu_ptr_kind_t other = unified() ? CHPL_GPU_PTR_UNIFIED : CHPL_GPU_PTR_PINNED;
  check_and_free(chpl_gpu_mem_array_alloc(1001, 7, HERE), array, 1001, 256);
  check_and_free(chpl_gpu_mem_alloc(1, -1, HERE), other, 1, 16);
  check_and_free(chpl_gpu_mem_calloc(7, 9, 0, HERE), other, 63, 16);
  check_and_free(chpl_gpu_mem_realloc(NULL, 33, 0, HERE), other, 33, 16);
  for (size_t boundary = 1; boundary <= 2 * MIB; boundary *= 8)
    check_and_free(chpl_gpu_mem_memalign(boundary, 100, 0, HERE), other, 100,
                   boundary < 16 ? 16 : boundary);
}

TEST(alloc_gives_any_kind_whatever_the_strategy) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    check_and_free(chpl_gpu_alloc(kind, 0, 77, 0, HERE), kind, 77, 16);
    check_and_free(chpl_gpu_alloc(kind, 0, 77, 65536, HERE), kind, 77, 65536);
  }
}

TEST(calloc_clears_memory_that_was_used) {
  enum { SIZE = 5000 };
  for (int round = 0; round < 4; round++) {
    void *block = chpl_gpu_mem_calloc(SIZE / 8, 8, 0, HERE);
    assert_memory_equal(block, host_memory(SIZE), SIZE);
    memset(block, 0xEE, SIZE);
    chpl_gpu_mem_free(block, HERE);
  }
}

TEST(zero_bytes_are_no_error) {
  assert_null(chpl_gpu_mem_array_alloc(0, 0, HERE));
  assert_null(chpl_gpu_mem_alloc(0, 0, HERE));
  assert_null(chpl_gpu_mem_calloc(0, SIZE_MAX, 0, HERE));
  assert_null(chpl_gpu_mem_calloc(SIZE_MAX, 0, 0, HERE));
  assert_null(chpl_gpu_mem_memalign(64, 0, 0, HERE));
  assert_null(chpl_gpu_mem_realloc(NULL, 0, 0, HERE));
  assert_null(chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, 0, 0, HERE));
  assert_int_equal(chpl_gpu_get_alloc_size(NULL), 0);
  chpl_gpu_mem_free(NULL, HERE);
  chpl_gpu_hostmem_register(NULL, 0);
  assert_null(chpl_gpu_memset(NULL, 1, 0));
  chpl_gpu_memcpy(0, NULL, HOST, NULL, 0, 0, HERE);
  chpl_gpu_copy_host_to_device(0, NULL, NULL, 0, 0, HERE);
  chpl_gpu_copy_device_to_host(NULL, 0, NULL, 0, 0, HERE);
  chpl_gpu_copy_device_to_device(0, NULL, 0, NULL, 0, 0, HERE);
  chpl_gpu_comm_put(0, 0, NULL, HOST, NULL, 0, 0, HERE);
  chpl_gpu_comm_get(HOST, NULL, 0, 0, NULL, 0, 0, HERE);
  chpl_gpu_comm_wait(chpl_gpu_comm_async(NULL, NULL, 0));
  assert_int_equal(chpl_gpu_last_error(), CHPL_GPU_OK);
}

TEST(realloc_keeps_kind_device_and_contents) {
  const size_t sizes[] = {100, 101, 300000, 4000, 50};
  const uint8_t *bytes = random_bytes(300000);
  int device = chpl_gpu_num_devices - 1;
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    void *block = chpl_gpu_alloc(kind, device, sizes[0], 0, HERE);
    for (size_t i = 1; i < COUNT(sizes); i++) {
      store(block, bytes, sizes[i - 1]);
      block = chpl_gpu_mem_realloc(block, sizes[i], 0, HERE);
      size_t kept = sizes[i] < sizes[i - 1] ? sizes[i] : sizes[i - 1];
      assert_int_equal(chpl_gpu_ptr_kind(block), kind);
      assert_int_equal(chpl_gpu_ptr_device(block), device);
      assert_int_equal(chpl_gpu_get_alloc_size(block), sizes[i]);
      assert_memory_equal(fetch(block, kept), bytes, kept);
    }
    assert_null(chpl_gpu_mem_realloc(block, 0, 0, HERE));
    assert_raises_at_site(chpl_gpu_mem_free(block, SITE), BAD_POINTER, "");
  }
}

TEST(realloc_keeps_what_a_queued_kernel_writes) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    int *block = chpl_gpu_alloc(kind, 0, sizeof *block, 0, HERE);
    store(block, INT(0), sizeof *block);
    store_slowly(block, 8);
    block = chpl_gpu_mem_realloc(block, MIB, 0, HERE);
    assert_int_equal(load_int(block), 8);
    chpl_gpu_mem_free(block, HERE);
  }
}

TEST(only_the_start_of_a_live_block_can_be_freed) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    int *block = chpl_gpu_alloc(kind, 0, 1024, 0, HERE);
    store(block, INT(6), sizeof *block);
    assert_raises_at_site(chpl_gpu_mem_free(block + 64, SITE), BAD_POINTER, "");
    assert_raises_at_site(chpl_gpu_mem_realloc(block + 1, 9, 0, SITE), BAD_POINTER, "");
    assert_int_equal(load_int(block), 6);
    store_slowly(block, 7); /* so that the driver may still hold the block below */
    chpl_gpu_mem_free(block, HERE);
    assert_raises_at_site(chpl_gpu_mem_free(block, SITE), BAD_POINTER, "");
    assert_raises_at_site(chpl_gpu_mem_realloc(block, 9, 0, SITE), BAD_POINTER, "");
  }
}

TEST(host_memory_stays_its_owners) {
  const chpl_gpu_ptr_kind_t kinds[] = {CHPL_GPU_PTR_HOST, CHPL_GPU_PTR_REGISTERED};
  for (size_t k = 0; k < COUNT(kinds); k++) {
    void *memory = memory_of_kind(kinds[k], 0, 64);
    assert_raises_at_site(chpl_gpu_mem_free(memory, SITE), BAD_POINTER, "");
    assert_raises_at_site(chpl_gpu_mem_realloc(memory, 128, 0, SITE), BAD_POINTER, "");
    assert_int_equal(chpl_gpu_ptr_kind(memory), kinds[k]);
  }
}

TEST(bad_allocation_requests_are_refused) {
  const chpl_gpu_ptr_kind_t device = CHPL_GPU_PTR_DEVICE;
  assert_raises_at_site(chpl_gpu_mem_memalign(48, 8, 0, SITE), INVALID, "48");
  assert_raises_at_site(chpl_gpu_alloc(device, 0, 8, 1000, SITE), INVALID, "1000");
  assert_raises_at_site(chpl_gpu_alloc(device, 99, 8, 0, SITE), INVALID, "99");
  assert_raises_at_site(chpl_gpu_alloc(CHPL_GPU_PTR_NONE, 0, 8, 0, SITE), INVALID, "");
  assert_raises_at_site(chpl_gpu_alloc(CHPL_GPU_PTR_REGISTERED, 0, 8, 0, SITE), INVALID, "");
}

TEST(sizes_that_overflow_are_refused) {
  assert_raises_at_site(chpl_gpu_mem_calloc(SIZE_MAX / 2 + 2, 2, 0, SITE), TOO_LARGE, "");
  assert_raises_at_site(chpl_gpu_mem_array_alloc(SIZE_MAX, 0, SITE), TOO_LARGE, "");
  assert_raises_at_site(chpl_gpu_mem_alloc(SIZE_MAX - 8, 0, SITE), TOO_LARGE, "");
  assert_raises_at_site(chpl_gpu_mem_memalign(MIB, SIZE_MAX - 4096, 0, SITE), TOO_LARGE, "");
  assert_launches_work();
}

/* Task A frees a block that its kernel has yet to write. */
static void free_under_a_slow_kernel(chpl_gpu_ptr_kind_t kind, size_t size) {
  (void)chpl_gpu_set_task_sync(false);
  int *block = chpl_gpu_alloc(kind, 0, size, 0, HERE);
  store_slowly(block, -1);
  chpl_gpu_mem_free(block, HERE);
}

enum { REUSED_SIZE = 4096, REUSERS = 4 };

static void allocate_and_fill(void *context, int k) {
  int **blocks = context;
  blocks[k] = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, REUSED_SIZE, 0, HERE);
  store(blocks[k], &k, sizeof k);
}

TEST(another_tasks_data_survives_an_early_free) {
  int *blocks[REUSERS];
  free_under_a_slow_kernel(CHPL_GPU_PTR_DEVICE, REUSED_SIZE);
  run_threads(REUSERS, allocate_and_fill, blocks);
  chpl_gpu_task_fence();
  for (int k = 0; k < REUSERS; k++) {
    assert_int_equal(load_int(blocks[k]), k);
    chpl_gpu_mem_free(blocks[k], HERE);
  }
}

TEST(a_host_fill_survives_an_early_free) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_PINNED; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    free_under_a_slow_kernel(kind, REUSED_SIZE);
    int *block = memory_of_kind(kind, 0, REUSED_SIZE);
    *block = 5;
    chpl_gpu_task_fence();
    assert_int_equal(*block, 5);
  }
}
