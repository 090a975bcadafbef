/* Who may have a freed block, and when. */
#include "tests/conformance/memory/pool.h"

enum { SIZE = 4 * MIB };

static gate_t *start_with_a_gate(void) {
  gate_t *gate = new_gate();
  AND_WAIT(store_slowly(&gate->passed, 0));
  start_with_empty_pool();
  (void)chpl_gpu_set_task_sync(false);
  return gate;
}

/* The kernel was still running, so nothing has waited for it. */
static void assert_nobody_waited(gate_t *gate) {
  open_gate(gate);
  chpl_gpu_task_fence();
  assert_true(gate->passed);
}

static void *free_behind(gate_t *gate, chpl_gpu_ptr_kind_t kind) {
  void *block = chpl_gpu_alloc(kind, 0, SIZE, 0, HERE);
  launch_gated(gate);
  chpl_gpu_mem_free(block, HERE);
  return block;
}

TEST(a_task_reuses_its_own_device_block_at_once) {
  gate_t *gate = start_with_a_gate();
  char *freed = free_behind(gate, CHPL_GPU_PTR_DEVICE);
  assert_ptr_equal(memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE / 2), freed);
  assert_ptr_equal(memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE / 2), freed + SIZE / 2);
  assert_nobody_waited(gate);
}

TEST(with_sync_on_a_new_block_has_no_work_pending) {
  gate_t *gate = start_with_a_gate();
  void *freed = free_behind(gate, CHPL_GPU_PTR_DEVICE);
  (void)chpl_gpu_set_task_sync(true);
  assert_ptr_not_equal(memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE), freed);
  assert_nobody_waited(gate);
}

static void allocate_device_block(void *block, int k) {
  (void)k;
  *(void **)block = NEW(DEVICE, SIZE);
}

static void *from_another_task(void) {
  void **block = block_list(1);
  run_threads(1, allocate_device_block, (void *)block);
  return *block;
}

TEST(another_task_gets_a_block_only_when_its_work_is_done) {
  gate_t *gate = start_with_a_gate();
  void *freed = free_behind(gate, CHPL_GPU_PTR_DEVICE);
  assert_ptr_not_equal(from_another_task(), freed);
  assert_nobody_waited(gate);
  assert_ptr_equal(from_another_task(), freed);
}

TEST(a_block_that_the_host_can_touch_is_reused_only_when_its_work_is_done) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_PINNED; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    gate_t *gate = start_with_a_gate();
    void *freed = free_behind(gate, kind);
    assert_ptr_not_equal(memory_of_kind(kind, 0, SIZE), freed);
    assert_nobody_waited(gate);
    assert_ptr_equal(memory_of_kind(kind, 0, SIZE), freed);
  }
}

static void free_block(void *block, int k) {
  (void)k;
  chpl_gpu_mem_free(block, HERE);
}

TEST(a_reused_block_that_another_task_frees_still_waits_for_its_first_work) {
  gate_t *gate = start_with_a_gate();
  void *freed = free_behind(gate, CHPL_GPU_PTR_DEVICE);
  assert_ptr_equal(NEW(DEVICE, SIZE), freed);
  run_threads(1, free_block, freed);
  assert_ptr_not_equal(from_another_task(), freed);
  assert_nobody_waited(gate);
}

TEST(the_end_that_realloc_cuts_off_waits_for_the_tasks_work) {
  gate_t *gate = start_with_a_gate();
  char *block = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 2 * SIZE);
  launch_gated(gate);
  assert_ptr_equal(chpl_gpu_mem_realloc(block, SIZE, 0, HERE), block);
  assert_ptr_not_equal(from_another_task(), block + SIZE);
  assert_nobody_waited(gate);
}

TEST(a_reused_block_is_safe_on_another_stream) {
  start_with_empty_pool();
  chpl_gpu_stream_t *other = scratch_stream();
  (void)chpl_gpu_set_task_sync(false);
  int *first = NEW(DEVICE, SIZE);
  store_slowly(first, -1);
  chpl_gpu_mem_free(first, HERE);
  int *second = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE);
  assert_ptr_equal(second, first);
  (void)chpl_gpu_set_stream(other);
  store(second, INT(5), sizeof *second);
  assert_int_equal(load_int(second), 5);
}

TEST(a_free_comes_after_the_tasks_work_on_every_stream) {
  gate_t *gate = start_with_a_gate();
  chpl_gpu_stream_t *other = scratch_stream();
  int *block = NEW(DEVICE, SIZE);
  (void)chpl_gpu_set_stream(other);
  AND_WAIT(store_slowly(block, 1));
  launch_gated(gate);
  (void)chpl_gpu_set_stream(NULL);
  store_slowly(block, 1);
  chpl_gpu_mem_free(block, HERE);
  (void)load_int(memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, sizeof(int))); /* its own stream is done */
  assert_ptr_not_equal(memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE), block);
  assert_nobody_waited(gate);
  assert_ptr_equal(from_another_task(), block);
}

static void churn_pinned_memory(void *context, int k) {
  (void)context, (void)k;
  for (size_t i = 1; i <= 40; i++)
    chpl_gpu_mem_free(memset(NEW(PINNED, i * 128 * KIB), 0, 64), HERE);
}

TEST(pinned_memory_does_not_wait_for_another_tasks_kernel) {
  gate_t *gate = start_with_a_gate();
  launch_gated(gate);
  run_threads(1, churn_pinned_memory, NULL);
  assert_nobody_waited(gate);
}

TEST(a_free_leaves_a_halt_for_the_next_wait) {
  void *block = NEW(DEVICE, 64);
  (void)chpl_gpu_set_task_sync(false);
  LAUNCH("halt_between_barriers", 64, 32, INT64(3));
  chpl_gpu_mem_free(block, HERE);
  chpl_gpu_mem_trim();
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

static void allocate_over_half(void *block) {
  *(void **)block = NEW(DEVICE, HOST_MEM_LIMIT / 4 * 3);
}

HOSTED_TEST(a_task_that_is_short_of_memory_yields_until_a_free_is_done) {
  gate_t *gate = start_with_a_gate();
  void **block = block_list(1);
  allocate_over_half((void *)block);
  launch_gated(gate);
  free_and_forget(block);
  task_t *task = new_task(0, allocate_over_half, (void *)block);
  assert_false(step_task(task));
  assert_nobody_waited(gate);
  while (!step_task_on_new_thread(task))
    ;
  assert_non_null(*block);
}

static void use_a_block(void *context) {
  (void)context;
  chpl_gpu_mem_free(chpl_gpu_mem_array_alloc(64 * KIB, 0, 0, 0), 0, 0);
}

HOSTED_TEST(short_tasks_share_one_slab) {
  start_with_empty_pool();
  for (int k = 0; k < 100000; k++)
    run_short_task(0, use_a_block, NULL);
  assert_in_range(STAT(RESERVED), 1, 2 * MIB);
}

static void free_twice(void *block, int k) {
  (void)k;
  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_mem_free(*(void **)block, SITE);
  bool first_worked = chpl_gpu_last_error() == CHPL_GPU_OK;
  bool has_no_size = chpl_gpu_get_alloc_size(*(void **)block) == 0;
  (void)chpl_gpu_last_error();
  chpl_gpu_mem_free(*(void **)block, SITE);
  if (first_worked && has_no_size && chpl_gpu_last_error() == CHPL_GPU_ERR_BAD_POINTER)
    *(void **)block = NULL;
  chpl_gpu_pop_error_handler();
}

TEST(a_free_by_another_thread_shows_at_once) {
  uint64_t before = chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE);
  void *block = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, 12345, 0, HERE);
  run_threads(1, free_twice, (void *)&block);
  assert_null(block);
  assert_int_equal(chpl_gpu_mem_stat(0, CHPL_GPU_MEM_IN_USE), before);
}

TEST(blocks_that_another_thread_frees_are_reused_before_the_pool_grows) {
  start_with_empty_pool();
  /* Far below this peak, no allocation has to look at the statistics. */
  chpl_gpu_mem_free(NEW(DEVICE, 8 * SIZE), HERE);
  chpl_gpu_mem_trim();
  for (int round = 0; round < 5; round++)
    run_threads(1, free_block, NEW(DEVICE, SIZE));
  assert_int_equal(STAT(RESERVED), SIZE);
}
