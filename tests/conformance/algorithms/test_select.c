/* Selections by flags, and histograms. */
#include <math.h>

#include "tests/conformance/algorithms/plain.h"

TEST(selections_of_any_size_agree_with_a_plain_loop) {
  const size_t sizes[] = {1, 4, 6, 8, 200}, lengths[] = {0, 1, 65, 4865, 20000};
  for (size_t k = 0; k < COUNT(sizes) * COUNT(lengths); k++) {
    size_t size = sizes[k % COUNT(sizes)], n = lengths[k / COUNT(sizes)] / (size > 8 ? 4 : 1);
    size_t kept = 0, one_in = 1 + random_below(4);
    const char *input = random_bytes(n * size);
    char *wanted = random_bytes(n * size), *out = guarded_array(wanted, n * size, random_below(2));
    bool *flags = host_memory(n);
    for (size_t i = 0; i < n; i++)
      if ((flags[i] = random_below(one_in) == 0))
        memcpy(wanted + kept++ * size, input + i * size, size);
    int64_t count = -1;
    assert_ok(
        chpl_gpu_select(size, out, guarded_array(input, n * size, 0), flags, n, &count, HERE));
    assert_int_equal(count, kept);
    assert_guarded_equal(out, wanted, n * size, "a selection");
    release_scratch();
  }
}

static void check_histogram(chpl_gpu_type_t type, const void *in, size_t n, double low, double high,
                            const uint64_t *wanted, size_t bins) {
  size_t bytes = bins * sizeof *wanted;
  uint64_t *counts = guarded_array(random_bytes(bytes), bytes, 0);
  assert_ok(chpl_gpu_histogram(type, counts, bins, low, high,
                               guarded_array(in, n * width_of(type), 0), n, HERE));
  assert_guarded_equal(counts, wanted, bytes, describe_case("a histogram", type, n));
}

TEST(histograms_of_integers_have_exact_edges) {
  for (chpl_gpu_type_t type = CHPL_GPU_TYPE_INT8; type <= CHPL_GPU_TYPE_UINT64; type++) {
    size_t n = random_below(type % 3 ? 500 : 40000), width = width_of(type);
    size_t bins = type == CHPL_GPU_TYPE_INT32 ? 9000 : 1 + random_below(50);
    int64_t least = type <= CHPL_GPU_TYPE_INT64 ? -128 : 0, low = least + (int64_t)random_below(9);
    int64_t range = type % 2 ? 49 * (int64_t)bins : 1 + (int64_t)random_below(250);
    char *in = host_memory(n * width);
    uint64_t *wanted = host_memory(bins * sizeof *wanted);
    for (size_t i = 0; i < n; i++) {
      int64_t x = least + (int64_t)random_below(width == 1 ? 256 : (size_t)range + 20);
      memcpy(in + i * width, &x, width);
      if (x >= low && x < low + range)
        wanted[(x - low) * (int64_t)bins / range]++;
    }
    check_histogram(type, in, n, (double)low, (double)(low + range), wanted, bins);
  }
}

/* Doubles hold neither these elements nor their products with the number of bins. */
TEST(large_integers_beside_an_edge_fall_on_their_own_side) {
  __extension__ typedef __int128 wide_t;
  for (int round = 0; round < 24; round++) {
    bool is_signed = round % 2;
    size_t bins = 1 + random_below(40), n = 0;
    /* Multiples of 2^11 are doubles. */
    wide_t range = (wide_t)(1 + random_below(round % 3 ? 99 : 1 << 30)) << (round % 3 ? 11 : 32);
    wide_t low =
        ((wide_t)(1 + random_below(1 << 30)) << 32) + (is_signed ? INT64_MIN : INT64_MAX / 2 + 1);
    uint64_t x[3 * 41], wanted[40] = {0};
    for (size_t k = 0; k <= bins; k++)
      for (int step = -1; step <= 1; step++) {
        wide_t past = range * (wide_t)k / (wide_t)bins + step;
        x[n++] = (uint64_t)(low + past);
        if (past >= 0 && past < range)
          wanted[past * (wide_t)bins / range]++;
      }
    check_histogram(is_signed ? CHPL_GPU_TYPE_INT64 : CHPL_GPU_TYPE_UINT64, x, n, (double)low,
                    (double)(low + range), wanted, bins);
  }
  check_histogram(CHPL_GPU_TYPE_UINT64, (uint64_t[]){UINT64_MAX, INT64_MAX}, 2, 0, 0x1p64,
                  (uint64_t[]){1, 1}, 2);
  /* Both bounds are a little more than their decimals, so the middle edge is just above 1. */
  check_histogram(CHPL_GPU_TYPE_INT8, (int8_t[]){1}, 1, 0.1, nextafter(1.9, 2), (uint64_t[]){1, 0},
                  2);
}

TEST(a_histogram_leaves_out_what_is_outside_its_range) {
  const double x[] = {-1, -0.0, 0.25, nextafter(1, 0), 1, NAN, INFINITY, nextafter(0.25, 0)};
  check_histogram(CHPL_GPU_TYPE_DOUBLE, x, COUNT(x), 0, 1, (uint64_t[]){2, 1, 0, 1}, 4);
  check_histogram(CHPL_GPU_TYPE_FLOAT, (float[]){-1.5F, 1.5F, NAN}, 3, -2, 2, (uint64_t[]){1, 1},
                  2);
  check_histogram(CHPL_GPU_TYPE_UINT64, (uint64_t[]){UINT64_MAX / 4 * 3, 1}, 2, 0, 0x1p64,
                  (uint64_t[]){1, 1}, 2);
  check_histogram(CHPL_GPU_TYPE_BOOL, x, 0, 0, 2, (uint64_t[]){0, 0}, 2);
  uint64_t counts[2];
  assert_raises(chpl_gpu_histogram(CHPL_GPU_TYPE_DOUBLE, counts, 0, 0, 1, x, 1, HERE), INVALID,
                "bins");
  assert_raises(chpl_gpu_histogram(CHPL_GPU_TYPE_DOUBLE, counts, 2, 1, 1, x, 1, HERE), INVALID,
                "range");
  assert_raises(chpl_gpu_histogram(CHPL_GPU_TYPE_DOUBLE, counts, 2, 0, INFINITY, x, 1, HERE),
                INVALID, "range");
}

/* Each edge is a multiple of a power of two, and so has neighbours on both sides. */
TEST(reals_beside_an_edge_fall_on_their_own_side) {
  for (int round = 0; round < 20; round++) {
    size_t bins = 1 + random_below(40);
    double width = ldexp(1 + (double)random_below(99), (int)random_below(200) - 100);
    double low = -width * (double)random_below(2 * bins), x[3 * 40];
    uint64_t wanted[40];
    for (size_t k = 0; k < bins; k++) {
      double edge = low + width * (double)k, next = edge + width;
      x[3 * k] = edge;
      x[3 * k + 1] = nextafter(edge, next);
      x[3 * k + 2] = nextafter(next, edge);
      wanted[k] = 3;
    }
    check_histogram(CHPL_GPU_TYPE_DOUBLE, x, 3 * bins, low, low + width * (double)bins, wanted,
                    bins);
  }
}
