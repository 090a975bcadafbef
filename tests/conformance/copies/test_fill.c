/* Fills, against a plain loop, and prefetches. */
#include "tests/conformance/mirror.h"

static void fill_both(const mirror_t *mirror, size_t start, size_t element_size, size_t count) {
  uint8_t *element = random_bytes(element_size);
  if (random_below(8) == 0)
    memset(element, element[0], element_size);
  for (size_t i = 0; i < count; i++)
    memcpy(mirror->model + start + i * element_size, element, element_size);
  assert_ok(chpl_gpu_fill(mirror->memory + start, element, element_size, count, HERE));
  memset(element, 0, element_size); /* the call has consumed it */
  assert_mirrored(mirror);
}

TEST(fills_of_any_size_and_alignment_match_a_loop) {
  enum { SIZE = 40000 };
  const mirror_t *mirrors = new_mirrors(SIZE);
  for (size_t round = 0; round < 16 * (size_t)MIRRORS; round++) {
    size_t element_size = 1 + random_below((size_t)2048 >> random_below(10));
    size_t count = random_below(SIZE / element_size + 1);
    size_t start = random_below(SIZE - count * element_size + 1);
    fill_both(&mirrors[round % MIRRORS], start, element_size, count);
  }
}

TEST(long_fills_and_large_elements_end_in_the_right_place) {
  const size_t size = MIB + 40;
  mirror_t mirror = {memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, size), random_bytes(size), size, 0};
  store(mirror.memory, mirror.model, size);
  const size_t element_sizes[] = {2, 3, 8, 24, 4096, 20001};
  for (size_t i = 0; i < COUNT(element_sizes); i++)
    fill_both(&mirror, random_below(32), element_sizes[i], MIB / element_sizes[i]);
  mirror = (mirror_t){host_memory(size), host_memory(size), size, HOST};
  fill_both(&mirror, 1, 24, MIB / 24);
  fill_both(&mirror, 3, MIB, 1);
}

TEST(a_fill_follows_the_tasks_kernels) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    int *cell = memory_of_kind(kind, 0, sizeof *cell);
    store_slowly(cell, 1);
    assert_ok(chpl_gpu_fill(cell, INT(2), sizeof *cell, 1, HERE));
    assert_int_equal(load_int(cell), 2);
  }
}

TEST(a_bad_fill_changes_nothing) {
  mirror_t block = {memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 1000), random_bytes(1000), 1000, 0};
  uint8_t *dst = block.memory;
  store(dst, block.model, 1000);
  assert_raises_at_site(chpl_gpu_fill(dst + 1, INT(1), 4, 250, SITE), BAD_POINTER, "1000");
  assert_raises_at_site(chpl_gpu_fill(dst, INT(1), 4, SIZE_MAX / 4 + 2, SITE), INVALID, "overflow");
  assert_raises_at_site(chpl_gpu_fill(dst, INT(1), MIB + 1, 1, SITE), INVALID, "1048576");
  assert_raises_at_site(chpl_gpu_fill(dst, NULL, 4, 1, SITE), BAD_POINTER, "element", "NULL");
  assert_raises_at_site(chpl_gpu_fill(NULL, INT(1), 4, 1, SITE), BAD_POINTER, "NULL");
  assert_raises_at_site(chpl_gpu_fill(dst, dst + 8, 4, 1, SITE), BAD_POINTER, "element", "host");
  assert_mirrored(&block);
}

TEST(zero_bytes_may_be_copied_filled_mapped_and_prefetched) {
  assert_ok(chpl_gpu_copy(NULL, NULL, 0, HERE));
  assert_ok(chpl_gpu_fill(NULL, NULL, 0, 5, HERE));
  assert_ok(chpl_gpu_fill(NULL, NULL, 5, 0, HERE));
  assert_ok(chpl_gpu_prefetch(NULL, 0, 0, HERE));
  assert_ok(chpl_gpu_unmap(chpl_gpu_map(NULL, 0, CHPL_GPU_MAP_READ, HERE), HERE));
  assert_ok(chpl_gpu_unmap(chpl_gpu_map(zeroed_array(8), 0, CHPL_GPU_MAP_WRITE, HERE), HERE));
}

TEST(a_prefetch_takes_any_memory_and_changes_none) {
  const mirror_t *mirrors = new_mirrors(5000);
  for (size_t i = 0; i < MIRRORS; i++) {
    for (c_sublocid_t where = -2; where < chpl_gpu_num_devices; where++)
      assert_ok(chpl_gpu_prefetch(mirrors[i].memory + 1, 4999, where, HERE));
    assert_mirrored(&mirrors[i]);
  }
  char *block = memory_of_kind(CHPL_GPU_PTR_UNIFIED, 0, 1000);
  assert_raises_at_site(chpl_gpu_prefetch(block, 1001, 0, SITE), BAD_POINTER, "1001", "1000");
  assert_raises_at_site(chpl_gpu_prefetch(block, 1000, 99, SITE), INVALID, "99");
}
