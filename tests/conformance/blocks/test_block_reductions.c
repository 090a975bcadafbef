/* Block reductions, against plain loops. */
#include "tests/conformance/suite.h"

#include <math.h>

typedef struct {
  int grid[3], block[3];
} shape_t;

typedef struct {
  const void *sums, *least, *most;
} results_t;

static size_t volume(const int sides[3]) {
  return (size_t)sides[0] * (size_t)sides[1] * (size_t)sides[2];
}

static results_t reduce_blocks(const char *kernel, shape_t shape, const void *values, size_t size) {
  const int *grid = shape.grid, *block = shape.block;
  size_t bytes = volume(grid) * size;
  void *in = array_of(values, bytes * volume(block));
  char *sums = array_of(random_bytes(3 * bytes), 3 * bytes);
  char *least = sums + bytes, *most = least + bytes;
  finish_launch(chpl_gpu_init_kernel_cfg_3d(kernel, grid[0], grid[1], grid[2], block[0], block[1],
                                            block[2], 4, 0, 0, 0, HERE),
                ARGUMENTS(&in, &sums, &least, &most));
  const char *seen = fetch(sums, 3 * bytes);
  return (results_t){seen, seen + bytes, seen + 2 * bytes};
}

/* `Sum` holds a block's sum exactly, or wraps as T does. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_CHECK(name, T, Sum, from_bits)                                                      \
  static void check_##name(shape_t shape) {                                                        \
    size_t blocks = volume(shape.grid), threads = volume(shape.block);                             \
    const uint64_t *noise = random_bytes(blocks * threads * sizeof *noise);                        \
    T *values = host_memory(blocks * threads * sizeof(T));                                         \
    for (size_t i = 0; i < blocks * threads; i++) {                                                \
      uint64_t bits = noise[i];                                                                    \
      values[i] = (T)(from_bits);                                                                  \
    }                                                                                              \
    results_t seen = reduce_blocks("reduce_blocks_" #name, shape, values, sizeof(T));              \
    for (size_t b = 0; b < blocks; b++, values += threads) {                                       \
      Sum sum = 0;                                                                                 \
      T least = values[0], most = values[0];                                                       \
      for (size_t t = 0; t < threads; t++) {                                                       \
        sum += (Sum)values[t];                                                                     \
        least = values[t] < least ? values[t] : least;                                             \
        most = values[t] > most ? values[t] : most;                                                \
      }                                                                                            \
      assert_true(((const T *)seen.sums)[b] == (T)sum);                                            \
      assert_true(((const T *)seen.least)[b] == least);                                            \
      assert_true(((const T *)seen.most)[b] == most);                                              \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_CHECK(chpl_bool, bool, uint64_t, (bits % threads == 0) != (i / threads % 2))
DEFINE_CHECK(int8_t, int8_t, uint64_t, bits)
DEFINE_CHECK(int16_t, int16_t, uint64_t, bits)
DEFINE_CHECK(int32_t, int32_t, uint64_t, bits)
DEFINE_CHECK(int64_t, int64_t, uint64_t, bits)
DEFINE_CHECK(uint8_t, uint8_t, uint64_t, bits)
DEFINE_CHECK(uint16_t, uint16_t, uint64_t, bits)
DEFINE_CHECK(uint32_t, uint32_t, uint64_t, bits)
DEFINE_CHECK(uint64_t, uint64_t, uint64_t, bits)
DEFINE_CHECK(_real32, float, double, (int16_t)bits >> 2)
DEFINE_CHECK(_real64, double, double, (int32_t)bits / 8.0)

TEST(block_reductions_of_every_type_match_a_loop) {
  void (*const checks[])(shape_t) = {check_chpl_bool, check_int8_t,  check_int16_t,  check_int32_t,
                                     check_int64_t,   check_uint8_t, check_uint16_t, check_uint32_t,
                                     check_uint64_t,  check__real32, check__real64};
  for (size_t c = 0; c < COUNT(checks); c++) {
    checks[c]((shape_t){{4, 1, 1}, {1 + (int)random_below(1024), 1, 1}});
    checks[c]((shape_t){{2, 3, 2}, {1 + (int)random_below(9), 1 + (int)random_below(7), 3}});
  }
}

TEST(block_reductions_take_blocks_of_any_size) {
  const int sizes[] = {1, 2, 31, 32, 33, 63, 64, 65, 96, 129, 993, 1023, 1024};
  for (size_t s = 0; s < COUNT(sizes); s++) {
    check_int32_t((shape_t){{3, 1, 1}, {sizes[s], 1, 1}});
    check_uint64_t((shape_t){{1, 1, 3}, {1, sizes[s], 1}});
  }
}

/* Block k has `odd` in thread k, and `usual` in the others. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_ODD_ONE_OUT(name, T)                                                                \
  static void odd_one_out##name(T usual, T odd, T sum, T least, T most) {                          \
    enum { N = 67 };                                                                               \
    T *values = host_memory(sizeof(T) * N * N);                                                    \
    for (int i = 0; i < N * N; i++)                                                                \
      values[i] = i / N == i % N ? odd : usual;                                                    \
    results_t seen =                                                                               \
        reduce_blocks("reduce_blocks_" #name, (shape_t){{N, 1, 1}, {N, 1, 1}}, values, sizeof(T)); \
    for (int k = 0; k < N; k++) {                                                                  \
      assert_true(is_same(((const T *)seen.sums)[k], sum));                                        \
      assert_true(is_same(((const T *)seen.least)[k], least));                                     \
      assert_true(is_same(((const T *)seen.most)[k], most));                                       \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_same(double a, double b) {
  return (isnan(a) ? isnan(b) : a == b) && !signbit(a) == !signbit(b);
}

DEFINE_ODD_ONE_OUT(_real32, float)
DEFINE_ODD_ONE_OUT(_real64, double)

TEST(block_reductions_treat_nans_and_zeros_alike_in_every_thread) {
  const float cases[][5] = {{1, NAN, NAN, NAN, NAN},
                            {-INFINITY, -NAN, NAN, NAN, NAN},
                            {0.0F, -0.0F, 0.0F, -0.0F, 0.0F},
                            {-0.0F, 0.0F, 0.0F, -0.0F, 0.0F},
                            {-0.0F, -0.0F, 0.0F, -0.0F, -0.0F},
                            {INFINITY, -INFINITY, NAN, -INFINITY, INFINITY}};
  for (size_t c = 0; c < COUNT(cases); c++) {
    const float *row = cases[c];
    odd_one_out_real32(row[0], row[1], row[2], row[3], row[4]);
    odd_one_out_real64(row[0], row[1], row[2], row[3], row[4]);
  }
}

TEST(a_block_sum_has_the_same_bits_in_every_block_and_run) {
  enum { BLOCKS = 8, THREADS = 777 };
  float *values = host_memory(sizeof(float) * BLOCKS * THREADS);
  for (int i = 0; i < BLOCKS * THREADS; i++)
    values[i] = i < THREADS ? 1e4F / ((float)random_below(9999) - 4999.5F) : values[i - THREADS];
  shape_t shape = {{BLOCKS, 1, 1}, {THREADS, 1, 1}};
  const float *first = reduce_blocks("reduce_blocks__real32", shape, values, sizeof(float)).sums;
  const float *again = reduce_blocks("reduce_blocks__real32", shape, values, sizeof(float)).sums;
  for (int b = 0; b < BLOCKS; b++)
    assert_true(first[b] == first[0] && again[b] == first[0]);
}

TEST(a_block_reads_its_reduction_after_a_barrier_and_reduces_again) {
  enum { BLOCKS = 5, THREADS = 192, ROUNDS = 5 };
  double *sums = zeroed_array(BLOCKS * sizeof *sums), expected = 0;
  LAUNCH("reduce_blocks_in_rounds", (int64_t)BLOCKS * THREADS, THREADS, &sums, INT(ROUNDS));
  for (int round = 0; round < ROUNDS; round++)
    expected = expected * THREADS + THREADS * (THREADS - 1) / 2.0;
  const double *seen = fetch(sums, BLOCKS * sizeof *sums);
  for (int b = 0; b < BLOCKS; b++)
    assert_true(seen[b] == expected);
}

TEST(threads_that_halted_hold_up_no_block_reduction) {
  const int halting[][2] = {{0, 0}, {70, 75}, {0, 63}, {100, 199}};
  float *sums = zeroed_array(2 * sizeof *sums);
  for (size_t h = 0; h < COUNT(halting); h++)
    assert_raises(AND_WAIT(LAUNCH("reduce_blocks_after_halts", 400, 200, &sums, INT(halting[h][0]),
                                  INT(halting[h][1]))),
                  HALT, "before the sum");
  LAUNCH("reduce_blocks_after_halts", 400, 200, &sums, INT(1), INT(0));
  assert_true(((const float *)fetch(sums, 2 * sizeof *sums))[1] == 200);
}
