/* More elements than 32 bits can count. */
#include "tests/conformance/algorithms/plain.h"

#define HUGE_COUNT ((UINT64_C(1) << 32) + 1001)

static uint8_t *huge_array_of(uint8_t value) {
  skip_unless(on_gpu_hardware(), "four billion elements take too long without a GPU");
  skip_unless(chpl_gpu_mem_stat(0, CHPL_GPU_MEM_DEVICE_FREE) > 2 * HUGE_COUNT,
              "needs 12 GiB of device memory");
  return chpl_gpu_memset(memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, HUGE_COUNT), value, HUGE_COUNT);
}

static void assert_extreme(chpl_gpu_op_t op, const uint8_t *data, uint64_t n, uint8_t wanted,
                           uint64_t first) {
  uint8_t value;
  int64_t index;
  assert_ok(chpl_gpu_reduce(op, CHPL_GPU_TYPE_UINT8, data, n, &value, &index, HERE));
  assert_int_equal(value, wanted);
  assert_int_equal(index, first);
}

TEST(a_reduction_reaches_past_32_bits) {
  uint8_t *data = huge_array_of(3), sum;
  store(data + HUGE_COUNT - 7, &(uint8_t){9}, 1);
  store(data + (UINT64_C(1) << 31) + 5, &(uint8_t){1}, 1);
  assert_ok(
      chpl_gpu_reduce(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_UINT8, data, HUGE_COUNT, &sum, NULL, HERE));
  assert_int_equal(sum, (uint8_t)(3 * HUGE_COUNT + 6 - 2));
  assert_extreme(CHPL_GPU_OP_MAX, data, HUGE_COUNT, 9, HUGE_COUNT - 7);
  assert_extreme(CHPL_GPU_OP_MIN, data, HUGE_COUNT, 1, (UINT64_C(1) << 31) + 5);
}

/* One bit comes in at each level of the tree of totals. */
TEST(a_scan_reaches_past_32_bits) {
  uint8_t *data = huge_array_of(0), sum = 0;
  const uint64_t places[] = {0, 1 << 15, 1 << 20, 1 << 25, 1 << 30, UINT32_MAX, HUGE_COUNT - 2};
  for (size_t k = 0; k < COUNT(places); k++)
    store(data + places[k], &(uint8_t){1 << k}, 1);
  assert_ok(
      chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_UINT8, data, data, HUGE_COUNT, HERE));
  for (size_t k = 0; k < COUNT(places); k++) {
    uint64_t length = (k + 1 < COUNT(places) ? places[k + 1] : HUGE_COUNT) - places[k];
    sum |= (uint8_t)(1 << k);
    assert_extreme(CHPL_GPU_OP_MIN, data + places[k], length, sum, 0);
    assert_extreme(CHPL_GPU_OP_MAX, data + places[k], length, sum, 0);
  }
}

TEST(a_sort_reaches_past_32_bits) {
  uint8_t *in = huge_array_of(0), *out = huge_array_of(0);
  const uint8_t pattern[] = {200, 7, 90};
  uint64_t each = HUGE_COUNT / sizeof pattern;
  assert_ok(chpl_gpu_fill(in, pattern, sizeof pattern, each, HERE));
  assert_ok(chpl_gpu_sort(CHPL_GPU_TYPE_UINT8, out, in, each * sizeof pattern, HERE));
  for (size_t k = 0; k < sizeof pattern; k++) {
    assert_extreme(CHPL_GPU_OP_MIN, out + k * each, each, pattern[(k + 1) % sizeof pattern], 0);
    assert_extreme(CHPL_GPU_OP_MAX, out + k * each, each, pattern[(k + 1) % sizeof pattern], 0);
  }
}
