/* Packing blocks. */
#include "tests/conformance/memory/pool.h"

/* Fills the limit, and frees one block in every `period`. */
static void pack_at_the_limit(chpl_gpu_ptr_kind_t kind, size_t size, size_t period) {
  size_t count = HOST_MEM_LIMIT / size, freed = count / period * size;
  void **blocks = block_list(count + 1);
  for (size_t i = 0; i < count; i++)
    mark(blocks[i] = chpl_gpu_alloc(kind, 0, size, 0, HERE), size, (uint8_t)i);
  for (size_t i = 0; i < count; i += period)
    free_and_forget(&blocks[i]);
  assert_raises(chpl_gpu_alloc(kind, 0, freed, 0, HERE), OUT_OF_MEMORY, "");
  assert_ok(chpl_gpu_mem_defrag(blocks, count, HERE));
  assert_non_null(blocks[count] = chpl_gpu_alloc(kind, 0, freed, 0, HERE));
  mark(blocks[count], freed, 255);
  for (size_t i = 0; i < count; i++)
    assert_true(i % period ? has_mark(blocks[i], size, (uint8_t)i) : !blocks[i]);
  release_scratch();
}

HOSTED_TEST(a_request_that_failed_succeeds_after_defrag) {
  start_with_empty_pool();
  pack_at_the_limit(CHPL_GPU_PTR_DEVICE, 256 * KIB, 2);
  chpl_gpu_mem_trim();
  pack_at_the_limit(CHPL_GPU_PTR_UNIFIED, 512 * KIB, 4);
  chpl_gpu_mem_trim();
  assert_ok(chpl_gpu_mem_reserve(0, HOST_MEM_LIMIT));
  bool unified = strcmp(chpl_gpu_mem_strategy_name(), "unified_memory") == 0;
  pack_at_the_limit(unified ? CHPL_GPU_PTR_UNIFIED : CHPL_GPU_PTR_DEVICE, 4 * MIB, 4);
}

HOSTED_TEST(a_block_slides_into_a_gap_smaller_than_itself) {
  enum { SIZE = 3 * MIB + 5 };
  const size_t gaps[] = {256, MIB + 256};
  const void *bytes = random_bytes(SIZE);
  for (size_t k = 0; k < COUNT(gaps); k++) {
    start_with_empty_pool();
    assert_ok(chpl_gpu_mem_reserve(0, HOST_MEM_LIMIT));
    void **blocks = block_list(1);
    void *front = chpl_gpu_mem_array_alloc(gaps[k], 0, HERE);
    store(blocks[0] = chpl_gpu_mem_array_alloc(SIZE, 0, HERE), bytes, SIZE);
    chpl_gpu_mem_free(front, HERE);
    assert_ok(chpl_gpu_mem_defrag(blocks, 1, HERE));
    assert_ptr_equal(blocks[0], front);
    assert_true(memcmp(fetch(blocks[0], SIZE), bytes, SIZE) == 0);
    free_and_forget(blocks);
  }
}

HOSTED_TEST(defrag_checks_its_whole_list_first) {
  void **blocks = block_list(2);
  blocks[0] = NEW(DEVICE, 4096);
  char *kept = blocks[1] = NEW(DEVICE, 4096);
  void *freed = NEW(DEVICE, 4096);
  chpl_gpu_mem_free(freed, HERE);
  free_and_forget(&blocks[0]);
  void *const bad[] = {kept + 1, freed, host_memory(8), kept};
  for (size_t k = 0; k < COUNT(bad); k++) {
    void *list[] = {kept, NULL, bad[k]};
    assert_raises_at_site(chpl_gpu_mem_defrag(list, 3, SITE), BAD_ARGUMENT, "cannot move");
    assert_ptr_equal(list[0], kept);
    assert_int_equal(chpl_gpu_get_alloc_size(kept), 4096);
  }
  void **inside = memory_of_kind(CHPL_GPU_PTR_PINNED, 0, sizeof *inside);
  *inside = (void *)inside;
  assert_raises(chpl_gpu_mem_defrag(inside, 1, HERE), INVALID, "list");
  assert_raises(chpl_gpu_mem_defrag(inside, 2, HERE), BAD_POINTER, "list", "past the end");
  assert_raises(chpl_gpu_mem_defrag((void **)kept, 1, HERE), BAD_POINTER, "list", "host");
  assert_raises(chpl_gpu_mem_defrag(NULL, 1, HERE), INVALID, "NULL");
  assert_ok(chpl_gpu_mem_defrag(NULL, 0, HERE));
}

static void store_and_yield(void *block) {
  (void)chpl_gpu_set_task_sync(false);
  store_slowly(block, 6);
  yield_task();
}

HOSTED_TEST(defrag_waits_for_every_tasks_work) {
  start_with_empty_pool();
  void **blocks = block_list(2);
  blocks[0] = NEW(DEVICE, 4096);
  void *old = blocks[1] = NEW(DEVICE, 4096);
  store(old, INT(0), sizeof(int));
  free_and_forget(&blocks[0]);
  task_t *task = new_task(0, store_and_yield, blocks[1]);
  assert_false(step_task(task));
  assert_ok(chpl_gpu_mem_defrag(blocks, 2, HERE));
  while (!step_task(task))
    ;
  assert_ptr_not_equal(blocks[1], old);
  assert_int_equal(load_int(blocks[1]), 6);
}
