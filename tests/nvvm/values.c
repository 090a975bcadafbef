/* Holds libdevice's functions and inline PTX to the host's answers, on any back end. On NVIDIA's
 * they are the real ones, which checks what the others are held to. An argument gives another seed.
 */
#include "tests/cc/arithmetic_rows.h"
#include "tests/nvvm/models.h"
#include "tests/nvvm/ptx_cases.h"

#include <chpl-gpu.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* ---- Operands ---- */

static operands_t rows[OPERAND_ROWS];

/* Where most functions do their work: in -1 to 1, 0 to 2, -8 to 8, -30 to 30, or near 1. */
static double ordinary(int kind) {
  static const double starts[] = {-1, 0, -8, -30}, lengths[] = {2, 2, 16, 60};
  return kind < 4 ? starts[kind] + lengths[kind] * drand48() : 1 - exp2(-50 * drand48());
}

/* Half of the reals are at the edges of their types. In some rows a fused sum nearly cancels. */
static void fill_operands(unsigned seed) {
  static row_t edges[ROWS];
  fill_rows(edges, seed);
  srand48(seed);
  for (int i = 0; i < OPERAND_ROWS; i++) {
    const row_t *e = &edges[i];
    operands_t *r = &rows[i];
    *r = (operands_t){{e->x, e->y, e->z, e->w},
                      {e->a, e->b, e->c, e->d},
                      {e->halves[0], e->halves[1], e->halves[2], e->halves[i % 3]},
                      {e->bfloats[0], e->bfloats[1], e->bfloats[2], e->bfloats[i % 3]},
                      .n = (uint64_t)e->n,
                      .m = (uint64_t)e->m,
                      .i = i % 2 ? (uint32_t)mrand48() : (uint32_t)e->n,
                      .j = i % 2 ? (uint32_t)mrand48() : (uint32_t)e->m,
                      .k = (uint32_t)mrand48(),
                      .exponent = e->k,
                      .small = (uint32_t)lrand48() % 80,
                      .order = (uint32_t)lrand48() % 40,
                      .u = (float)(0.125 + 2.875 * drand48()),
                      .v = (float)(0.125 + 2.875 * drand48())};
    for (int k = 0; k < 4 && i % 2; k++)
      r->floats[k] = (float)(r->doubles[k] = ordinary(i % 5));
    if (i % 7 == 0) {
      r->doubles[2] = -r->doubles[0] * r->doubles[1];
      r->floats[2] = -r->floats[0] * r->floats[1];
    }
  }
}

/* ---- Comparing ---- */

#define ABSOLUTE(error) (-(error))
#define ANY INFINITY
#define ANY_ZERO 0.25 /* Only an exact case minds the sign of a zero. */

/* An error in last places counts from the correctly rounded result, as CUDA's guide has it.
 * Infinity lies one place past the largest number. */
static bool real_agrees(format_t format, uint64_t bits, long double exact, double error) {
  long double got = model_real(format, bits), best = model_converted(format, FE_TONEAREST, exact);
  long double allowed =
      error < 0 ? -error : error * model_last_place(format, isfinite(best) ? best : 0);
  if (error >= 1 && isinf(got) && isfinite(best) && got * best > 0 &&
      isinf(model_converted(format, FE_TONEAREST, fabsl(best) + allowed)))
    return true;
  if (error == ANY || (isnan(got) && isnan(best)) ||
      (got == best ? error != 0 || !signbit(got) == !signbit(best) : fabsl(got - best) <= allowed))
    return true;
  print_error("%a, not %a", (double)got, (double)best);
  return false;
}

static bool integer_agrees(size_t size, uint64_t got, uint64_t expected) {
  if (memcmp(&got, &expected, size) == 0)
    return true;
  print_error("%#" PRIx64 ", not %#" PRIx64, model_bits(&got, size), model_bits(&expected, size));
  return false;
}

#define AGREES_half(...) real_agrees(half_FORMAT, __VA_ARGS__)
#define AGREES_bfloat(...) real_agrees(bfloat_FORMAT, __VA_ARGS__)
#define AGREES_float(...) real_agrees(float_FORMAT, __VA_ARGS__)
#define AGREES_double(...) real_agrees(double_FORMAT, __VA_ARGS__)
#define AGREES_int32_t(got, expected, error) integer_agrees(4, got, (uint64_t)(expected))
#define AGREES_uint32_t AGREES_int32_t
#define AGREES_int64_t(got, expected, error)                                                       \
  ((error) == ANY || integer_agrees(8, got, (uint64_t)(expected)))
#define AGREES_uint64_t AGREES_int64_t

static void describe(const char *expression, operands_t r) {
  print_error(": %s\n  doubles: %a %a %a %a\n  floats: %a %a %a %a; u and v: %a %a\n", expression,
              r.doubles[0], r.doubles[1], r.doubles[2], r.doubles[3], r.floats[0], r.floats[1],
              r.floats[2], r.floats[3], r.u, r.v);
  print_error("  halves: %#x %#x %#x; bfloats: %#x %#x %#x\n", r.halves[0], r.halves[1],
              r.halves[2], r.bfloats[0], r.bfloats[1], r.bfloats[2]);
  print_error("  n and m: %#" PRIx64 " %#" PRIx64
              "; i to k: %#x %#x %#x; exponent: %d; small: %u; order: %u\n",
              r.n, r.m, r.i, r.j, r.k, r.exponent, r.small, r.order);
}

/* A SIMD instruction on r.i, r.j and r.k, where `lane` is an expression of a and b. */
typedef enum { WRAP, SATURATE, ACCUMULATE } ending_t;
#define LANES(width, is_signed, lane, ending)                                                      \
  __extension__({                                                                                  \
    uint32_t all = (ending) == ACCUMULATE ? r.k : 0;                                               \
    for (unsigned at = 0; at < 32; at += (width)) {                                                \
      long a = (long)model_field(r.i, 32, at, width, is_signed);                                   \
      long b = (long)model_field(r.j, 32, at, width, is_signed);                                   \
      uint64_t one =                                                                               \
          (ending) == SATURATE ? model_integer(lane, width, is_signed, false) : (uint64_t)(lane);  \
      all += (uint32_t)((ending) == ACCUMULATE ? one : one % (1U << (width)) << at);               \
    }                                                                                              \
    all;                                                                                           \
  })

/* ---- Running ---- */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CASE(T, expression, expected, error) +1
enum { LIBDEVICE_COUNT = 0 LIBDEVICE_CASES, PTX_COUNT = 0 PTX_CASES };
#undef CASE

static uint64_t results[LIBDEVICE_COUNT + PTX_COUNT][OPERAND_ROWS];

static void run(const char *name, int64_t cases) {
  void *in = chpl_gpu_mem_array_alloc(sizeof rows, 0, 0, 0);
  void *out = chpl_gpu_mem_array_alloc(sizeof results, 0, 0, 0);
  chpl_gpu_copy(in, rows, sizeof rows, 0, 0);
  void *launch =
      chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(NULL, name), (int64_t[]){OPERAND_ROWS, cases, 1},
                          (int[]){128, 1, 1}, 0, 0, 0);
  chpl_gpu_arg_pass(launch, (void *)&in);
  chpl_gpu_arg_pass(launch, (void *)&out);
  chpl_gpu_launch_kernel(launch);
  chpl_gpu_deinit_kernel_cfg(launch);
  chpl_gpu_copy(results, out, (size_t)cases * sizeof *results, 0, 0);
  chpl_gpu_mem_free(in, 0, 0);
  chpl_gpu_mem_free(out, 0, 0);
}

/* Reports the first row that each case gets wrong. */
#define CASE(T, expression, expected, error)                                                       \
  for (int row = 0; row < OPERAND_ROWS; row++) {                                                   \
    const operands_t r = rows[row];                                                                \
    if (!AGREES_##T(results[number][row], expected, error)) {                                      \
      describe(#expression, r);                                                                    \
      wrong++;                                                                                     \
      break;                                                                                       \
    }                                                                                              \
  }                                                                                                \
  number++;

/* NOLINTBEGIN(performance-type-promotion-in-math-fn, readability-function-size) */
static void libdevice(void **state) {
  (void)state;
  int number = 0, wrong = 0, second_int;
  float second_float;
  double second_double;
  run("libdevice", LIBDEVICE_COUNT);
  LIBDEVICE_CASES
  assert_int_equal(wrong, 0);
}

static void inline_ptx(void **state) {
  (void)state;
  int number = 0, wrong = 0;
  run("inline_ptx", PTX_COUNT);
  PTX_CASES
  assert_int_equal(wrong, 0);
}
/* NOLINTEND(performance-type-promotion-in-math-fn, readability-function-size) */

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(libdevice), cmocka_unit_test(inline_ptx)};
  fill_operands(argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1);
  chpl_gpu_init();
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  chpl_gpu_finalize();
  return failures != 0;
}
