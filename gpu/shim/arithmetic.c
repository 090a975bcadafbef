/* Arithmetic that compilers leave to a library of their own, which GPUs lack. */
#include "gpu/shim/shim.h"

#include <math.h>

/* ---- For util/lower/maths.c ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_HELPERS(T, f)                                                                       \
  T chg_shim_powi##f(T x, int32_t n) {                                                             \
    T power = 1;                                                                                   \
    for (int32_t rest = n; rest; rest /= 2) {                                                      \
      power = rest % 2 ? power * x : power;                                                        \
      x *= x;                                                                                      \
    }                                                                                              \
    return n < 0 ? 1 / power : power;                                                              \
  }                                                                                                \
  /* The first 64 bits round as the whole does, if the last of them stands for all the rest. */    \
  T chg_shim_from_u128##f(__uint128_t x) {                                                         \
    uint64_t high = (uint64_t)(x >> 64);                                                           \
    if (!high)                                                                                     \
      return (T)(uint64_t)x;                                                                       \
    int zeros = __builtin_clzll(high);                                                             \
    x <<= zeros;                                                                                   \
    return (T)((uint64_t)(x >> 64) | ((uint64_t)x != 0)) * (T)(UINT64_C(1) << (63 - zeros)) * 2;   \
  }                                                                                                \
  T chg_shim_from_i128##f(__int128_t x) {                                                          \
    T size = chg_shim_from_u128##f(x < 0 ? -(__uint128_t)x : (__uint128_t)x);                      \
    return x < 0 ? -size : size;                                                                   \
  }                                                                                                \
  /* Signed or not. */                                                                             \
  __uint128_t chg_shim_to_128##f(T x) {                                                            \
    uint64_t high = (uint64_t)(fabs##f(x) * (T)0x1p-64);                                           \
    __uint128_t size = (__uint128_t)high << 64 | (uint64_t)(fabs##f(x) - (T)high * (T)0x1p64);     \
    return x < 0 ? -size : size;                                                                   \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_HELPERS(double, )
DEFINE_HELPERS(float, f)

/* ---- For clang: (a + bi) times or over (c + di) ----
 * By C's rules, a number with one infinite part is infinite even if the other is a NaN. */

static double _Complex complex_of(double real, double imaginary) {
  return __builtin_complex(real, imaginary);
}

/* Leaves an infinite number only its direction, and makes 0 of a NaN. True if it was infinite. */
static bool tame(double *real, double *imaginary) {
  bool infinite = isinf(*real) || isinf(*imaginary);
  if (infinite || isnan(*real))
    *real = copysign(isinf(*real) != 0, *real);
  if (infinite || isnan(*imaginary))
    *imaginary = copysign(isinf(*imaginary) != 0, *imaginary);
  return infinite;
}

double _Complex chg_shim_libc___muldc3(double a, double b, double c, double d) {
  double x = a * c - b * d, y = a * d + b * c;
  if (!isnan(x) || !isnan(y))
    return complex_of(x, y);
  bool left = tame(&a, &b), right = tame(&c, &d);
  return left || right ? complex_of(HUGE_VAL * (a * c - b * d), HUGE_VAL * (a * d + b * c))
                       : complex_of(x, y);
}

/* Smith's method, which does not overflow where c * c + d * d would. */
double _Complex chg_shim_libc___divdc3(double a, double b, double c, double d) {
  bool steep = fabs(d) > fabs(c);
  double slope = steep ? c / d : d / c, size = steep ? c * slope + d : d * slope + c;
  double x = (steep ? a * slope + b : b * slope + a) / size;
  double y = (steep ? b * slope - a : b - a * slope) / size;
  if (!isnan(x) || !isnan(y))
    return complex_of(x, y);
  if (c == 0 && d == 0)
    return complex_of(a / c, b / c);
  bool finite_left = isfinite(a) && isfinite(b), finite_right = isfinite(c) && isfinite(d);
  if (!(finite_right && tame(&a, &b)) && !(finite_left && tame(&c, &d)))
    return complex_of(x, y);
  double scale = finite_right ? HUGE_VAL : 0;
  return complex_of(scale * (a * c + b * d), scale * (b * c - a * d));
}

float _Complex chg_shim_libc___mulsc3(float a, float b, float c, float d) {
  return (float _Complex)chg_shim_libc___muldc3(a, b, c, d);
}

float _Complex chg_shim_libc___divsc3(float a, float b, float c, float d) {
  return (float _Complex)chg_shim_libc___divdc3(a, b, c, d);
}
