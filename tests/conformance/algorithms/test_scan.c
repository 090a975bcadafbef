/* Scans. */
#include <math.h>

#include "tests/conformance/algorithms/plain.h"

static void check_random_scan(chpl_gpu_op_t op, chpl_gpu_type_t type, size_t n, bool is_exclusive) {
  size_t width = width_of(type), size = n * width;
  const void *input = draw_input_for(op, type, n);
  int64_t index;
  const char *prefixes = plain_prefixes(op, type, input, n, &index);
  bool is_in_place = random_below(3) == 0;
  void *in = guarded_array(input, size, random_below(3) / 2 * width);
  void *out = is_in_place ? in : guarded_array(input, size, random_below(3) / 2 * width);
  assert_ok((is_exclusive ? chpl_gpu_exclusive_scan : chpl_gpu_inclusive_scan)(op, type, out, in, n,
                                                                               HERE));
  assert_guarded_equal(out, is_exclusive ? prefixes : prefixes + width, size,
                       describe_case("a scan", type, n));
  if (!is_in_place)
    assert_guarded_equal(in, input, size, "a scan's input");
  release_scratch();
}

TEST(scans_of_every_type_agree_with_a_plain_loop) {
  for (chpl_gpu_type_t type = 0; type < (int)TYPES; type++)
    for (chpl_gpu_op_t op = 0; op < (int)OPERATIONS; op++) {
      const size_t sizes[] = {0, 1, 31, 33, 63, 65, random_below(3000)};
      for (size_t k = 0; k < COUNT(sizes); k++)
        check_random_scan(op, type, sizes[k], (k + op + type) % 2);
    }
}

TEST(scans_over_many_blocks_agree_with_a_plain_loop) {
  for (chpl_gpu_type_t type = 0; type < (int)TYPES; type++)
    check_random_scan((chpl_gpu_op_t)(type % (int)OPERATIONS), type,
                      (64 * KIB + random_below(2) * random_below(8 * KIB)) / width_of(type),
                      random_below(2));
}

/* The totals of a GPU's tiles have a second level from 1.4 MiB, and a third from 44. */
static void check_long_sum(size_t n) {
  uint64_t *numbers = host_memory(n * sizeof *numbers), sum = 0;
  for (size_t i = 0; i < n; i++)
    numbers[i] = i * i;
  void *array = array_of(numbers, n * sizeof *numbers);
  assert_ok(chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_UINT64, array, array, n, HERE));
  load(numbers, array, n * sizeof *numbers);
  for (size_t i = 0; i < n; i++)
    if (numbers[i] != (sum += i * i))
      fail_msg("the sum of the first %zu of %zu squares is wrong", i + 1, n);
}

TEST(long_and_short_scans_can_follow_each_other) {
  const size_t sizes[] = {9000, on_gpu_hardware() ? 9000001 : 270001, 9000, 190000};
  for (size_t k = 0; k < COUNT(sizes); k++)
    check_long_sum(sizes[k]);
}

TEST(a_scan_of_reals_has_the_same_bits_on_every_run) {
  size_t n = on_gpu_hardware() ? 10000001 : 40001;
  float *input = host_memory(n * sizeof *input), *first = NULL;
  double exact = 0;
  for (size_t i = 0; i < n; i++)
    exact += input[i] = ldexpf((float)random_below(1 << 24), -(int)random_below(20));
  for (size_t offset = 0; offset <= 4; offset += 2) {
    void *array = guarded_array(input, n * sizeof *input, offset);
    assert_ok(chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_FLOAT, array, array, n, HERE));
    first = first ? first : fetch(array, n * sizeof *input);
    assert_guarded_equal(array, first, n * sizeof *input, "a repeated scan");
  }
  assert_true(fabs(first[n - 1] - exact) < 1e-4 * exact);
}

TEST(scans_go_between_memory_of_every_kind_and_device) {
  enum { N = 301, SIZE = N * sizeof(int16_t) };
  const void *input = random_bytes(SIZE);
  int64_t index;
  const void *wanted = plain_prefixes(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_INT16, input, N, &index);
  chpl_gpu_set_task_sync(false);
  for (size_t from = 0; from < COUNT(every_kind); from++)
    for (size_t to = 0; to < COUNT(every_kind); to++) {
      void *in = memory_of_kind(every_kind[from], chpl_gpu_num_devices - 1, SIZE);
      void *out = memory_of_kind(every_kind[to], 0, SIZE);
      store(in, input, SIZE);
      assert_ok(chpl_gpu_exclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_INT16, out, in, N, HERE));
      /* Ordinary memory is the caller's again at once. */
      if (every_kind[from] == CHPL_GPU_PTR_HOST)
        memset(in, 0, SIZE);
      assert_memory_equal(every_kind[to] == CHPL_GPU_PTR_HOST ? out : fetch(out, SIZE), wanted,
                          SIZE);
    }
}

TEST(a_bad_scan_is_refused) {
  const chpl_gpu_op_t sum = CHPL_GPU_OP_SUM;
  const chpl_gpu_type_t int32 = CHPL_GPU_TYPE_INT32;
  int32_t *data = zeroed_array(40);
  assert_raises_at_site(chpl_gpu_inclusive_scan(sum, int32, data + 4, data, 5, SITE), INVALID,
                        "overlaps");
  assert_raises(chpl_gpu_exclusive_scan(sum, int32, data, data + 4, 5, HERE), INVALID, "overlaps");
  assert_raises(chpl_gpu_inclusive_scan(sum, int32, data + 6, data, 5, HERE), BAD_POINTER,
                "output");
  assert_raises(chpl_gpu_inclusive_scan(sum, int32, data, NULL, 5, HERE), BAD_POINTER, "input");
  assert_ok(chpl_gpu_inclusive_scan(sum, int32, data + 5, data, 5, HERE));
  assert_ok(chpl_gpu_inclusive_scan(sum, int32, NULL, NULL, 0, HERE));
}

/* Odd integers and reals of ±1 keep a long product from becoming 0 or depending on its order. */
static void check_rare_operation(chpl_gpu_op_t op, chpl_gpu_type_t type, size_t n) {
  size_t width = width_of(type);
  bool is_real = type >= CHPL_GPU_TYPE_FLOAT, is_bool = type == CHPL_GPU_TYPE_BOOL;
  char *input = host_memory(n * width), *wanted = host_memory((n + 1) * width);
  uint64_t running = op == CHPL_GPU_OP_PRODUCT ? 1
                     : op != CHPL_GPU_OP_AND   ? 0
                     : is_bool                 ? 1
                                               : UINT64_MAX;
  for (size_t i = 0; i <= n; i++) {
    uint64_t sparse =
        random_below(n + 1) < 8 ? UINT64_C(1) << random_below(is_bool ? 1 : 8 * width) : 0;
    uint64_t x = is_real                                         ? 1 - 2 * random_below(2)
                 : op == CHPL_GPU_OP_OR || op == CHPL_GPU_OP_XOR ? sparse
                 : is_bool                                       ? !sparse
                 : op == CHPL_GPU_OP_AND                         ? ~sparse
                                                                 : 2 * random_below(UINT32_MAX) + 1;
    uint64_t both[] = {running, x};
    char *places[] = {wanted + i * width, input + i * width};
    for (int k = 0; k < (i < n ? 2 : 1); k++)
      memcpy(places[k],
             !is_real     ? (void *)&both[k]
             : width == 8 ? (void *)&(double){(double)(int64_t)both[k]}
                          : &(float){(float)(int64_t)both[k]},
             width);
    running = op == CHPL_GPU_OP_PRODUCT ? running * x
              : op == CHPL_GPU_OP_AND   ? running & x
              : op == CHPL_GPU_OP_OR    ? running | x
                                        : running ^ x;
  }
  char *data = guarded_array(input, n * width, 0), value[8];
  assert_ok(chpl_gpu_reduce(op, type, data, n, value, NULL, HERE));
  assert_memory_equal(value, wanted + n * width, width);
  assert_ok(chpl_gpu_exclusive_scan(op, type, data, data, n, HERE));
  assert_guarded_equal(data, wanted, n * width, describe_case("a scan", type, n));
}

TEST(products_and_bitwise_operations_agree_with_a_plain_loop) {
  for (chpl_gpu_type_t type = 0; type < (int)TYPES; type++) {
    chpl_gpu_op_t last = type >= CHPL_GPU_TYPE_FLOAT ? CHPL_GPU_OP_PRODUCT : CHPL_GPU_OP_XOR;
    for (chpl_gpu_op_t op = CHPL_GPU_OP_PRODUCT; op <= last; op++)
      check_rare_operation(op, type,
                           random_below(4) ? random_below(300) : 70 * KIB / width_of(type));
    check_rare_operation(last, type, 0);
    release_scratch();
  }
  assert_raises(chpl_gpu_inclusive_scan(CHPL_GPU_OP_OR, CHPL_GPU_TYPE_FLOAT, NULL, NULL, 0, HERE),
                INVALID, "reals");
}
