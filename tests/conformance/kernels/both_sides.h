/* Plain C that is compiled for the host and as device code, so that the results can be compared. */
#ifndef CONFORMANCE_BOTH_SIDES_H
#define CONFORMANCE_BOTH_SIDES_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* clang-format off */
/* For x in (0, 1) and y in (1, 3). */
#define FOR_EACH_FUNCTION(X) \
  X(acos, x) X(asin, x) X(atan, y) X(atan2, x, -y) X(cos, y) X(sin, y) X(tan, x) \
  X(acosh, y) X(asinh, y) X(atanh, x) X(cosh, y) X(sinh, y) X(tanh, y) \
  X(exp, y) X(exp2, y) X(expm1, x) X(log, x) X(log10, x) X(log1p, x) X(log2, x) X(logb, x) \
  X(cbrt, -y) X(fabs, -y) X(hypot, x, y) X(pow, y, x) X(sqrt, y) \
  X(erf, x) X(erfc, y) X(lgamma, x) X(tgamma, y) \
  X(ceil, -y) X(floor, -y) X(nearbyint, y) X(rint, y) X(round, -y) X(trunc, -y) \
  X(lrint, y) X(llrint, y) X(lround, y) X(llround, -y) X(ilogb, x) \
  X(fmod, y, x) X(remainder, y, x) X(copysign, x, -y) X(nextafter, x, y) \
  X(fdim, y, x) X(fmax, x, y) X(fmin, x, y) X(fma, x, y, x) X(ldexp, x, 5) X(scalbn, y, -3) \
  X(frexp, x, &whole) X(modf, y, &part) X(remquo, y, x, &whole)
/* clang-format on */

#define NAME_OF(function, ...) FUNCTION_##function,
enum { FOR_EACH_FUNCTION(NAME_OF) FUNCTIONS };

static inline void evaluate_doubles(double x, double y, double *out) {
  int whole;
  double part;
#define CALL_DOUBLE(function, ...) *out++ = (double)function(__VA_ARGS__);
  FOR_EACH_FUNCTION(CALL_DOUBLE)
}

static inline void evaluate_floats(float x, float y, double *out) {
  int whole;
  float part;
#define CALL_FLOAT(function, ...) *out++ = (double)function##f(__VA_ARGS__);
  FOR_EACH_FUNCTION(CALL_FLOAT)
}

/* What IEEE 754 defines to the last bit. */
enum { EXACT_RESULTS = 8 };
static inline void evaluate_exactly(double x, double y, double *out) {
  *out++ = x / y;
  *out++ = (float)x / (float)y;
  *out++ = sqrt(fabs(x));
  *out++ = sqrtf(fabsf((float)x));
  *out++ = fma(x, y, 1.0);
  *out++ = (float)x * (float)y;
  *out++ = (isnan(x) != 0) + 2 * (isinf(x) != 0) + 4 * (isfinite(x) != 0) + 8 * (signbit(x) != 0);
  *out = (x < y) + 2 * (x == y) + 4 * (x != y);
}

typedef struct {
  uint64_t words[9];
  uint8_t bytes[13];
} parcel_t;

__attribute__((noinline, unused)) static parcel_t rotated(parcel_t parcel, unsigned by) {
  uint64_t first = parcel.words[by % 9];
  memmove(parcel.words, parcel.words + 1, (1 + by % 8) * sizeof *parcel.words);
  parcel.words[8] = first;
  memset(parcel.bytes, (int)by, by % sizeof parcel.bytes);
  return parcel;
}

__attribute__((unused)) static uint64_t fibonacci(unsigned n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__attribute__((unused)) static uint64_t doubled(uint64_t value) {
  return 2 * value;
}

__attribute__((unused)) static uint64_t flipped(uint64_t value) {
  return ~value;
}

enum { LANGUAGE_RESULTS = 7 };
static inline void use_the_language(uint64_t seed, uint64_t *out) {
  static const char *const words[] = {"alpha", "beta", "gamma"};
  static const uint16_t primes[] = {2, 3, 5, 7, 11, 13, 65521};
  uint64_t (*const steps[])(uint64_t) = {doubled, flipped};
  parcel_t parcel = {0};
  for (unsigned i = 0; i < 9; i++)
    parcel.words[i] = seed * (i + 1);
  parcel_t turned = rotated(parcel, (unsigned)(seed % 1000));
  *out++ = turned.words[seed % 9] + turned.bytes[seed % 13];
  *out++ = parcel.words[0] + parcel.bytes[0]; /* the callee had a copy */
  *out++ = fibonacci((unsigned)(seed % 7));
  *out++ = steps[seed % 2](seed);
  *out++ = (uint64_t)words[seed % 3][seed % 4] + primes[seed % 7];
  *out++ = (uint64_t)((int64_t)seed / ((int64_t)(seed >> 40) + 1)) + seed % (seed >> 20 | 1);
  *out = (uint64_t)__builtin_popcountll(seed) + (uint64_t)__builtin_clzll(seed | 1);
}

#endif
