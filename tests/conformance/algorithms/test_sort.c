/* Sorts. On a GPU, up to 5,120 keys take one way, and more take another. */
#include <math.h>

#include "tests/conformance/algorithms/plain.h"

typedef struct {
  const void *input;
  void *in, *out;
} column_t;

static column_t new_column(const void *input, size_t size, size_t offset) {
  void *in = guarded_array(input, size, offset);
  return (column_t){input, in, random_below(2) ? in : guarded_array(input, size, 0)};
}

static void check_column(column_t column, const size_t *order, size_t item_size, size_t n,
                         const char *what) {
  assert_guarded_equal(column.out, in_order(order, column.input, item_size, n), n * item_size,
                       what);
  if (column.in != column.out)
    assert_guarded_equal(column.in, column.input, n * item_size, "a sort's input");
}

static void check_random_sort(chpl_gpu_type_t type, input_t input, size_t n, size_t value_size) {
  size_t width = width_of(type);
  column_t keys = new_column(draw_input(type, input, n), n * width, random_below(2) * width);
  column_t values = new_column(random_bytes(n * value_size), n * value_size, 0);
  assert_ok(value_size ? chpl_gpu_sort_pairs(type, keys.out, keys.in, value_size, values.out,
                                             values.in, n, HERE)
                       : chpl_gpu_sort(type, keys.out, keys.in, n, HERE));
  const size_t *order = plain_order(type, keys.input, n);
  check_column(keys, order, width, n, describe_case("a sort", type, n));
  check_column(values, order, value_size, n, describe_case("the values of a sort", type, n));
  release_scratch();
}

TEST(sorts_of_every_type_agree_with_a_plain_sort) {
  const size_t sizes[] = {0, 1, 31, 33, 65, 300};
  for (chpl_gpu_type_t type = 0; type < (int)TYPES; type++)
    for (size_t k = 0; k < COUNT(sizes); k++)
      check_random_sort(type, (input_t)((k + type) % INPUTS), sizes[k], 4 * random_below(3));
}

TEST(sorts_by_passes_agree_with_a_plain_sort) {
  for (chpl_gpu_type_t type = 0; type < (int)TYPES; type++)
    check_random_sort(type, type >= CHPL_GPU_TYPE_FLOAT ? INPUT_ANY_BITS : (input_t)(type % 5),
                      5121 + random_below(400), 4 * (size_t)(type % 3));
  check_random_sort(CHPL_GPU_TYPE_FLOAT, INPUT_EXTREMES, 5121, 4);
}

TEST(sorts_over_many_blocks_agree_with_a_plain_sort) {
  size_t scale = on_gpu_hardware() ? 40 : 1;
  check_random_sort(CHPL_GPU_TYPE_INT8, INPUT_ANY_BITS, scale * 66000, 4);
  check_random_sort(CHPL_GPU_TYPE_UINT32, INPUT_ANY_BITS, scale * 17000, 0);
  check_random_sort(CHPL_GPU_TYPE_FLOAT, INPUT_TIES, scale * 10000, 4);
  check_random_sort(CHPL_GPU_TYPE_DOUBLE, INPUT_NOT_FINITE, scale * 9000, 8);
  check_random_sort(CHPL_GPU_TYPE_UINT16, INPUT_TIES, 5120, 4);
}

TEST(values_of_any_size_follow_their_keys) {
  const size_t sizes[] = {1, 2, 3, 12, 16, 1001};
  for (size_t k = 0; k < COUNT(sizes); k++)
    check_random_sort(CHPL_GPU_TYPE_INT32, INPUT_TIES, 100, sizes[k]);
  check_random_sort(CHPL_GPU_TYPE_UINT8, INPUT_ANY_BITS, 5200, 6);
  check_random_sort(CHPL_GPU_TYPE_INT16, INPUT_ANY_BITS, 5200, 24);
}

TEST(reals_sort_in_the_documented_order) {
  const float input[] = {-NAN, 0.0F, INFINITY, NAN, -0.0F, 1, -INFINITY, -1};
  const float wanted[] = {-INFINITY, -1, -0.0F, 0.0F, 1, INFINITY, NAN, -NAN};
  float *array = array_of(input, sizeof input);
  assert_ok(chpl_gpu_sort(CHPL_GPU_TYPE_FLOAT, array, array, COUNT(input), HERE));
  assert_memory_equal(fetch(array, sizeof wanted), wanted, sizeof wanted);
}

TEST(sorts_take_memory_of_every_kind_device_and_alignment) {
  enum { N = 50, SIZE = N * 8 };
  const void *input = random_bytes(SIZE), *attached = random_bytes(SIZE);
  const size_t *order = plain_order(CHPL_GPU_TYPE_INT64, input, N);
  for (size_t k = 0; k < 2 * COUNT(every_kind); k++) {
    char *keys = memory_of_kind(every_kind[k / 2], 0, SIZE + 1);
    char *values =
        memory_of_kind(every_kind[k % COUNT(every_kind)], chpl_gpu_num_devices - 1, SIZE + 1);
    store(keys += k % 2, input, SIZE);
    store(values += k % 3 == 0, attached, SIZE);
    assert_ok(chpl_gpu_sort_pairs(CHPL_GPU_TYPE_INT64, keys, keys, 8, values, values, N, HERE));
    assert_memory_equal(fetch(keys, SIZE), in_order(order, input, 8, N), SIZE);
    assert_memory_equal(fetch(values, SIZE), in_order(order, attached, 8, N), SIZE);
  }
}

TEST(scans_and_sorts_do_not_wait_unless_the_task_is_sync) {
  int32_t *array = array_of((int32_t[]){3, -1, 2}, 3 * sizeof *array);
  int32_t *other = zeroed_array(3 * sizeof *other);
  gate_t *gate = new_gate();
  chpl_gpu_set_task_sync(false);
  for (int round = 0; round < 2; round++) { /* the first loads the kernels, which may wait */
    if (round == 1)
      launch_gated(gate);
    assert_ok(chpl_gpu_sort(CHPL_GPU_TYPE_INT32, other, array, 3, HERE));
    assert_ok(chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_INT32, array, other, 3, HERE));
  }
  open_gate(gate);
  assert_memory_equal(fetch(array, 3 * sizeof *array), ((int32_t[]){-1, 0, 4}), 3 * sizeof *array);
  assert_true(gate->passed);
}

/* Bytes that are sorted in place are copied first, and so are keys that are not aligned. */
TEST(a_sort_of_ordinary_memory_follows_the_kernel_that_writes_it) {
  skip_unless(ATTRIBUTE(PAGEABLE_MEMORY_ACCESS), "needs kernels that reach ordinary host memory");
  uint8_t *bytes = host_memory(12);
  int *cell = (int *)bytes + 1;
  chpl_gpu_set_task_sync(false);
  store_slowly(cell, 0x01020304);
  assert_ok(chpl_gpu_sort(CHPL_GPU_TYPE_UINT8, cell, cell, 4, HERE));
  assert_memory_equal(cell, ((uint8_t[]){1, 2, 3, 4}), 4);
  store_slowly(cell, 0x07070707);
  assert_ok(chpl_gpu_sort(CHPL_GPU_TYPE_UINT16, bytes + 8, bytes + 5, 1, HERE));
  assert_memory_equal(bytes + 8, ((uint8_t[]){7, 7}), 2);
}

TEST(a_bad_sort_is_refused) {
  const chpl_gpu_type_t int32 = CHPL_GPU_TYPE_INT32;
  int32_t *a = zeroed_array(40), *b = zeroed_array(40), *c = zeroed_array(40);
  assert_raises_at_site(chpl_gpu_sort(int32, a + 1, a, 9, SITE), INVALID, "overlaps");
  assert_raises(chpl_gpu_sort_pairs(int32, b, a, 4, b, c, 10, HERE), INVALID, "overlaps");
  assert_raises(chpl_gpu_sort_pairs(int32, b, a, 4, a, c, 10, HERE), INVALID, "overlaps");
  assert_raises(chpl_gpu_sort_pairs(int32, b, a, 5, c, c, 10, HERE), BAD_POINTER, "values", "50");
  assert_raises(chpl_gpu_sort_pairs(int32, b, a, 4, c, NULL, 10, HERE), BAD_POINTER, "NULL");
  assert_raises(chpl_gpu_sort_keys_int32_t(a, b, -1), INVALID, "-1");
  assert_ok(chpl_gpu_sort_pairs(int32, b, a, 4, c, a, 10, HERE));
}

TEST(a_descending_sort_is_stable_and_ends_with_the_nans) {
  const size_t lengths[] = {1, 100, 6000};
  for (chpl_gpu_type_t type = 0; type < (int)TYPES; type++) {
    size_t n = lengths[type % COUNT(lengths)], width = width_of(type);
    const char *keys = draw_input(type, type % 2 ? INPUT_TIES : INPUT_EXTREMES, n);
    const size_t *rising = plain_order(type, keys, n);
    size_t *falling = host_memory(n * sizeof *falling), *places = host_memory(n * sizeof *places),
           count = 0;
    for (size_t end = n, start; end; end = start) {
      for (start = end - 1;
           start && !memcmp(keys + rising[start - 1] * width, keys + rising[start] * width, width);)
        start--;
      for (size_t i = start; i < end; i++, count++) {
        falling[count] = rising[i];
        places[count] = count;
      }
    }
    char *out = guarded_array(keys, n * width, 0);
    assert_ok(
        chpl_gpu_sort_pairs_descending(type, out, out, sizeof *places, places, places, n, HERE));
    assert_guarded_equal(out, in_order(falling, keys, width, n), n * width,
                         describe_case("a descending sort", type, n));
    assert_memory_equal(places, falling, n * sizeof *places);
  }
  double x[] = {NAN, 1, -NAN, -INFINITY, 2};
  assert_ok(chpl_gpu_sort_descending(CHPL_GPU_TYPE_DOUBLE, x, x, COUNT(x), HERE));
  assert_true(x[0] == 2 && x[1] == 1 && x[2] == -INFINITY && isnan(x[3]) && isnan(x[4]));
}
