/* Pointer queries give the same answers on every back end. */
#include "tests/conformance/suite.h"

static void check_answers(const void *address, chpl_gpu_ptr_kind_t kind) {
  bool ours = kind != CHPL_GPU_PTR_NONE && kind != CHPL_GPU_PTR_HOST;
  bool for_host = kind != CHPL_GPU_PTR_NONE && kind != CHPL_GPU_PTR_DEVICE;
  bool for_device = ours || (kind == CHPL_GPU_PTR_HOST && ATTRIBUTE(PAGEABLE_MEMORY_ACCESS));
  assert_int_equal(chpl_gpu_ptr_kind(address), kind);
  assert_int_equal(chpl_gpu_is_device_ptr(address), ours);
  assert_int_equal(chpl_gpu_is_host_ptr(address), for_host);
  assert_int_equal(chpl_gpu_is_ptr_host_accessible(address), for_host);
  assert_int_equal(chpl_gpu_is_ptr_device_accessible(address), for_device);
  assert_int_equal(chpl_gpu_device_address(address) != NULL, for_device);
  assert_int_equal(chpl_gpu_ptr_device(address) >= 0, ours);
}

TEST(each_kind_of_memory_answers_as_the_table_says) {
  enum { SIZE = 10000 };
  for (size_t k = 0; k < COUNT(every_kind); k++) {
    const char *memory = memory_of_kind(every_kind[k], 0, SIZE);
    check_answers(memory, every_kind[k]);
    check_answers(memory + 4099, every_kind[k]);
    check_answers(memory + SIZE - 1, every_kind[k]);
  }
}

TEST(ordinary_addresses_are_host_memory) {
  static int in_data;
  int on_stack = 0;
  check_answers(&in_data, CHPL_GPU_PTR_HOST);
  check_answers(&on_stack, CHPL_GPU_PTR_HOST);
  check_answers("a literal", CHPL_GPU_PTR_HOST);
  check_answers(NULL, CHPL_GPU_PTR_NONE);
  assert_int_equal(chpl_gpu_ptr_device(&on_stack), -1);
  assert_int_equal(chpl_gpu_last_error(), CHPL_GPU_OK);
}

TEST(kernels_reach_whatever_has_a_device_address) {
  for (size_t k = 0; k < COUNT(every_kind); k++) {
    int *memory = memory_of_kind(every_kind[k], 0, 64 * sizeof *memory);
    int *address = chpl_gpu_device_address(&memory[33]);
    /* A GPU reaches pageable memory by the machinery of managed memory, which is left alone. */
    if (!address || (every_kind[k] == CHPL_GPU_PTR_HOST && on_gpu_hardware()))
      continue;
    store(&memory[33], INT(1), sizeof *memory);
    LAUNCH("add_to_each", 1, 1, &address, INT(2), INT64(1));
    assert_int_equal(load_int(&memory[33]), 3);
  }
}

typedef struct {
  uint8_t *start;
  size_t size;
  chpl_gpu_ptr_kind_t kind;
  int device;
  uint8_t fill;
} model_t;

static void check_against_model(const model_t *block) {
  uint8_t *inside = block->start + random_below(block->size);
  assert_int_equal(chpl_gpu_ptr_kind(inside), block->kind);
  assert_int_equal(chpl_gpu_ptr_device(inside), block->device);
  assert_int_equal(chpl_gpu_get_alloc_size(inside), block->size);
  assert_int_equal(*(uint8_t *)fetch(inside, 1), block->fill);
}

static void renew(model_t *block) {
  block->size = 1 + random_below((size_t)1 << random_below(19));
  if (block->start) {
    block->start = chpl_gpu_mem_realloc(block->start, block->size, 0, HERE);
    assert_int_equal(*(uint8_t *)fetch(block->start, 1), block->fill);
  } else {
    size_t alignment = (size_t)16 << random_below(10);
    block->kind = (chpl_gpu_ptr_kind_t)(CHPL_GPU_PTR_DEVICE + random_below(3));
    block->device = (int)random_below((size_t)chpl_gpu_num_devices);
    block->start = chpl_gpu_alloc(block->kind, block->device, block->size, alignment, HERE);
    assert_int_equal((uintptr_t)block->start % alignment, 0);
  }
  block->fill = (uint8_t)random_below(256);
  (void)chpl_gpu_memset(block->start, block->fill, block->size);
}

TEST(random_allocations_and_queries_agree_with_a_model) {
  model_t blocks[48] = {0};
  for (int step = 0; step < 1000; step++) {
    model_t *block = &blocks[random_below(COUNT(blocks))];
    if (block->start)
      check_against_model(block);
    size_t action = block->start ? random_below(4) : 0;
    if (action == 0) {
      renew(block);
    } else if (action == 1) {
      chpl_gpu_mem_free(block->start, HERE);
      block->start = NULL;
    }
  }
  for (size_t i = 0; i < COUNT(blocks); i++)
    chpl_gpu_mem_free(blocks[i].start, HERE);
}
