/* Plain C and <math.h> give in a kernel what they give on the host. */
#include <float.h>

#include "tests/conformance/kernels/both_sides.h"
#include "tests/conformance/suite.h"

enum { N = 64 };

static void check_functions(bool as_floats, double tolerance) {
#define TEXT_OF(function, ...) #function,
  const char *const names[] = {FOR_EACH_FUNCTION(TEXT_OF)};
  double pairs[N][2];
  for (int i = 0; i < N; i++) {
    pairs[i][0] = (double)(1 + random_below(1022)) / 1024;
    pairs[i][1] = 1 + (double)(1 + random_below(1022)) / 512;
  }
  double *inputs = array_of(pairs, sizeof pairs);
  double *out = zeroed_array(N * FUNCTIONS * sizeof *out);
  LAUNCH("call_functions", N, 32, &inputs, &out, &as_floats);
  const double *seen = fetch(out, N * FUNCTIONS * sizeof *out);
  for (int i = 0; i < N; i++) {
    double wanted[FUNCTIONS];
    if (as_floats)
      evaluate_floats((float)pairs[i][0], (float)pairs[i][1], wanted);
    else
      evaluate_doubles(pairs[i][0], pairs[i][1], wanted);
    for (int f = 0; f < FUNCTIONS; f++, seen++)
      if (!(fabs(*seen - wanted[f]) <= tolerance * fabs(wanted[f])))
        fail_msg("%s, with x = %g and y = %g, is %.17g and not %.17g", names[f], pairs[i][0],
                 pairs[i][1], *seen, wanted[f]);
  }
}

TEST(maths_on_doubles_agrees_with_libm) {
  check_functions(false, 32 * DBL_EPSILON);
}

TEST(maths_on_floats_agrees_with_libm) {
  check_functions(true, 32 * FLT_EPSILON);
}

TEST(arithmetic_follows_ieee_754_even_at_the_edges) {
  const double values[] = {0, -0.0, 1, -3, 0.1, 7e9, 1e-40, DBL_TRUE_MIN, INFINITY, -INFINITY, NAN};
  const size_t n = COUNT(values);
  double *inputs = array_of(values, sizeof values);
  double *out = zeroed_array(n * n * EXACT_RESULTS * sizeof *out);
  LAUNCH("compute_exactly", (int64_t)(n * n), (int)n, &inputs, &out);
  const double *seen = fetch(out, n * n * EXACT_RESULTS * sizeof *out);
  for (size_t i = 0; i < n * n; i++) {
    double wanted[EXACT_RESULTS];
    evaluate_exactly(values[i / n], values[i % n], wanted);
    for (int r = 0; r < EXACT_RESULTS; r++, seen++)
      if (isnan(*seen) ? !isnan(wanted[r])
                       : *seen != wanted[r] || !signbit(*seen) != !signbit(wanted[r]))
        fail_msg("result %d of %g and %g is %a and not %a", r, values[i / n], values[i % n], *seen,
                 wanted[r]);
  }
}

TEST(helpers_structs_tables_and_recursion_work) {
  const uint64_t *seeds = random_bytes(N * sizeof *seeds);
  uint64_t *inputs = array_of(seeds, N * sizeof *seeds);
  uint64_t *out = zeroed_array(N * LANGUAGE_RESULTS * sizeof *out);
  LAUNCH("run_plain_c", N, 32, &inputs, &out);
  const uint64_t *seen = fetch(out, N * LANGUAGE_RESULTS * sizeof *out);
  for (int i = 0; i < N; i++) {
    uint64_t wanted[LANGUAGE_RESULTS];
    use_the_language(seeds[i], wanted);
    assert_memory_equal(&seen[i * LANGUAGE_RESULTS], wanted, sizeof wanted);
  }
}
