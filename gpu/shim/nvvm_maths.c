/* libdevice and NVVM's arithmetic, for other targets, from their own <math.h>. An approximate
 * function becomes the exact one, and nothing is flushed to zero. */
#include "gpu/shim/nvvm.h"

#include <math.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): R, T and U are types */
#define OF_1(KIND, name, R, T, value)                                                              \
  KIND(name, R, T x) {                                                                             \
    return (R)(value);                                                                             \
  }
#define OF_2(KIND, name, R, T, U, value)                                                           \
  KIND(name, R, T x, U y) {                                                                        \
    return (R)(value);                                                                             \
  }
#define OF_3(KIND, name, T, U, value)                                                              \
  KIND(name, T, T x, T y, U z) {                                                                   \
    return (T)(value);                                                                             \
  }
#define BITS(T, U, x)                                                                              \
  ((union {                                                                                        \
     T from;                                                                                       \
     U to;                                                                                         \
   }){x}                                                                                           \
       .to)

/* ---- As in C ---- */

#define UNARY(name, T, f) OF_1(LIBDEVICE, #name #f, T, T, name##f(x))
#define BINARY(name, T, f) OF_2(LIBDEVICE, #name #f, T, T, T, name##f(x, y))
/* clang-format off */
#define EACH_UNARY(M, T, f)                                                                        \
  M(acos, T, f) M(acosh, T, f) M(asin, T, f) M(asinh, T, f) M(atan, T, f) M(atanh, T, f)           \
  M(cbrt, T, f) M(ceil, T, f) M(cos, T, f) M(cosh, T, f) M(erf, T, f) M(erfc, T, f) M(exp, T, f)   \
  M(exp10, T, f) M(exp2, T, f) M(expm1, T, f) M(fabs, T, f) M(floor, T, f) M(lgamma, T, f)         \
  M(log, T, f) M(log10, T, f) M(log1p, T, f) M(log2, T, f) M(logb, T, f) M(nearbyint, T, f)        \
  M(rint, T, f) M(round, T, f) M(sin, T, f) M(sinh, T, f) M(sqrt, T, f) M(tan, T, f)               \
  M(tanh, T, f) M(tgamma, T, f) M(trunc, T, f)
#define EACH_BINARY(M, T, f)                                                                       \
  M(atan2, T, f) M(copysign, T, f) M(fdim, T, f) M(fmax, T, f) M(fmin, T, f) M(fmod, T, f)         \
  M(hypot, T, f) M(nextafter, T, f) M(pow, T, f) M(remainder, T, f)
/* clang-format on */

#define DEFINE_LIBRARY(T, f, letter)                                                               \
  EACH_UNARY(UNARY, T, f)                                                                          \
  EACH_BINARY(BINARY, T, f)                                                                        \
  OF_1(LIBDEVICE, "ilogb" #f, int, T, ilogb##f(x))                                                 \
  OF_1(LIBDEVICE, "llrint" #f, long long, T, llrint##f(x))                                         \
  OF_1(LIBDEVICE, "llround" #f, long long, T, llround##f(x))                                       \
  OF_1(LIBDEVICE, "rsqrt" #f, T, T, 1 / sqrt##f(x))                                                \
  OF_1(LIBDEVICE, "rcbrt" #f, T, T, 1 / cbrt##f(x))                                                \
  OF_1(LIBDEVICE, "isnan" letter, int, T, isnan(x) != 0)                                           \
  OF_1(LIBDEVICE, "isinf" letter, int, T, isinf(x) != 0)                                           \
  OF_1(LIBDEVICE, "signbit" letter, int, T, signbit(x) != 0)                                       \
  OF_2(LIBDEVICE, "ldexp" #f, T, T, int, ldexp##f(x, y))                                           \
  OF_2(LIBDEVICE, "scalbn" #f, T, T, int, scalbn##f(x, y))                                         \
  OF_2(LIBDEVICE, "powi" #f, T, T, int, pow(x, y))                                                 \
  OF_2(LIBDEVICE, "frexp" #f, T, T, int *, frexp##f(x, y))                                         \
  OF_2(LIBDEVICE, "modf" #f, T, T, T *, modf##f(x, y))                                             \
  OF_3(LIBDEVICE, "fma" #f, T, T, fma##f(x, y, z))                                                 \
  OF_3(LIBDEVICE, "remquo" #f, T, int *, remquo##f(x, y, z))                                       \
  LIBDEVICE("sincos" #f, void, T x, T *sine, T *cosine) {                                          \
    sincos##f(x, sine, cosine);                                                                    \
  }

DEFINE_LIBRARY(double, , "d")
DEFINE_LIBRARY(float, f, "f")
OF_1(LIBDEVICE, "isfinited", int, double, isfinite(x) != 0)
OF_1(LIBDEVICE, "finitef", int, float, isfinite(x) != 0)

#define FAST(name) OF_1(LIBDEVICE, "fast_" #name, float, float, name(x))
FAST(cosf)
FAST(exp10f)
FAST(expf)
FAST(log10f)
FAST(log2f)
FAST(logf)
FAST(sinf)
FAST(tanf)
OF_2(LIBDEVICE, "fast_powf", float, float, float, powf(x, y))
OF_2(LIBDEVICE, "fast_fdividef", float, float, float, x / y)
OF_1(LIBDEVICE, "saturatef", float, float, fminf(fmaxf(x, 0), 1))

/* ---- Integers and bits ---- */

#define DEFINE_EXTREMES(prefix, T)                                                                 \
  OF_2(LIBDEVICE, prefix "min", T, T, T, x < y ? x : y)                                            \
  OF_2(LIBDEVICE, prefix "max", T, T, T, x > y ? x : y)
#define DEFINE_BIT_COUNTS(ll, T, bits)                                                             \
  OF_1(LIBDEVICE, "clz" #ll, int, T, x ? __builtin_clz##ll(x) : bits)                              \
  OF_1(LIBDEVICE, "ffs" #ll, int, T, x ? __builtin_ctz##ll(x) + 1 : 0)                             \
  OF_1(LIBDEVICE, "popc" #ll, int, T, __builtin_popcount##ll(x))                                   \
  OF_1(LIBDEVICE, "brev" #ll, T, T, __builtin_bitreverse##bits(x))
#define DEFINE_HIGH_PRODUCT(name, suffix, T, Wide)                                                 \
  OF_2(LIBDEVICE, name, T, T, T, (Wide)x *y >> 8 * sizeof(T))                                      \
  OF_2(INTRINSIC, "mulhi." suffix, T, T, T, (Wide)x *y >> 8 * sizeof(T))

DEFINE_EXTREMES("", int32_t)
DEFINE_EXTREMES("u", uint32_t)
DEFINE_EXTREMES("ll", int64_t)
DEFINE_EXTREMES("ull", uint64_t)
DEFINE_BIT_COUNTS(, uint32_t, 32)
DEFINE_BIT_COUNTS(ll, uint64_t, 64)
DEFINE_HIGH_PRODUCT("mulhi", "i", int32_t, int64_t)
DEFINE_HIGH_PRODUCT("umulhi", "ui", uint32_t, uint64_t)
DEFINE_HIGH_PRODUCT("mul64hi", "ll", int64_t, __int128_t)
DEFINE_HIGH_PRODUCT("umul64hi", "ull", uint64_t, __uint128_t)
OF_1(LIBDEVICE, "abs", uint32_t, uint32_t, (int32_t)x < 0 ? -x : x)
OF_1(LIBDEVICE, "llabs", uint64_t, uint64_t, (int64_t)x < 0 ? -x : x)
OF_1(LIBDEVICE, "float_as_int", uint32_t, float, BITS(float, uint32_t, x))
OF_1(LIBDEVICE, "float_as_uint", uint32_t, float, BITS(float, uint32_t, x))
OF_1(LIBDEVICE, "int_as_float", float, uint32_t, BITS(uint32_t, float, x))
OF_1(LIBDEVICE, "uint_as_float", float, uint32_t, BITS(uint32_t, float, x))
OF_1(LIBDEVICE, "double_as_longlong", uint64_t, double, BITS(double, uint64_t, x))
OF_1(LIBDEVICE, "longlong_as_double", double, uint64_t, BITS(uint64_t, double, x))

#define DEFINE_HALVES(KIND, low, high)                                                             \
  OF_1(KIND, low, uint32_t, double, BITS(double, uint64_t, x))                                     \
  OF_1(KIND, high, uint32_t, double, BITS(double, uint64_t, x) >> 32)
DEFINE_HALVES(LIBDEVICE, "double2loint", "double2hiint")
DEFINE_HALVES(INTRINSIC, "d2i.lo", "d2i.hi")
OF_2(LIBDEVICE, "hiloint2double", double, uint32_t, uint32_t,
     BITS(uint64_t, double, (uint64_t)x << 32 | y))

/* ---- The intrinsics that are left where a producer has inlined libdevice ---- */

OF_2(INTRINSIC, "lohi.i2d", double, uint32_t, uint32_t,
     BITS(uint64_t, double, (uint64_t)y << 32 | x))

/* Conversions saturate, and make 0 of a NaN. */
#define SATURATED(value)                                                                           \
  (isnan(x) ? 0 : x >= 0x1p31 - 0.5 ? INT32_MAX : x <= -0x1p31 ? INT32_MIN : (int32_t)(value))

#define DEFINE_ARITHMETIC(T, f, type)                                                              \
  OF_1(INTRINSIC, "fabs" type, T, T, fabs##f(x))                                                   \
  OF_1(INTRINSIC, "floor" type, T, T, floor##f(x))                                                 \
  OF_1(INTRINSIC, "ceil" type, T, T, ceil##f(x))                                                   \
  OF_1(INTRINSIC, "trunc" type, T, T, trunc##f(x))                                                 \
  OF_1(INTRINSIC, "round" type, T, T, rint##f(x))                                                  \
  OF_1(INTRINSIC, "saturate" type, T, T, fmin##f(fmax##f(x, 0), 1))                                \
  OF_1(INTRINSIC, "sqrt.rn" type, T, T, sqrt##f(x))                                                \
  OF_1(INTRINSIC, "rcp.rn" type, T, T, 1 / x)                                                      \
  OF_1(INTRINSIC, "rsqrt.approx" type, T, T, 1 / sqrt##f(x))                                       \
  OF_1(INTRINSIC, "ex2.approx" type, T, T, exp2##f(x))                                             \
  OF_1(INTRINSIC, "lg2.approx" type, T, T, log2##f(x))                                             \
  OF_2(INTRINSIC, "fmin" type, T, T, T, fmin##f(x, y))                                             \
  OF_2(INTRINSIC, "fmax" type, T, T, T, fmax##f(x, y))                                             \
  OF_2(INTRINSIC, "add.rn" type, T, T, T, x + y)                                                   \
  OF_2(INTRINSIC, "mul.rn" type, T, T, T, x *y)                                                    \
  OF_2(INTRINSIC, "div.rn" type, T, T, T, x / y)                                                   \
  OF_3(INTRINSIC, "fma.rn" type, T, T, fma##f(x, y, z))

/* x * y + z, rounded in the direction of `towards`. The product is exact as a double, and what
 * the sum loses is found again. */
static float fma_towards(float x, float y, float z, float towards) {
  double product = (double)x * y, sum = product + z, part = sum - product;
  double lost = (product - (sum - part)) + (z - part);
  float nearest = (float)sum;
  double excess = (nearest - sum) - lost;
  return (excess > 0 && towards < nearest) || (excess < 0 && towards > nearest)
             ? nextafterf(nearest, towards)
             : nearest;
}

#define DEFINE_DIRECTED(mode, towards)                                                             \
  OF_2(INTRINSIC, "add." mode, float, float, float, fma_towards(x, 1, y, towards))                 \
  OF_3(INTRINSIC, "fma." mode, float, float, fma_towards(x, y, z, towards))

#define DEFINE_SINGLE(ftz)                                                                         \
  DEFINE_ARITHMETIC(float, f, ftz ".f")                                                            \
  DEFINE_DIRECTED("rz" ftz ".f", 0)                                                                \
  DEFINE_DIRECTED("rm" ftz ".f", -INFINITY)                                                        \
  DEFINE_DIRECTED("rp" ftz ".f", INFINITY)                                                         \
  OF_1(INTRINSIC, "sqrt.approx" ftz ".f", float, float, sqrtf(x))                                  \
  OF_1(INTRINSIC, "sin.approx" ftz ".f", float, float, sinf(x))                                    \
  OF_1(INTRINSIC, "cos.approx" ftz ".f", float, float, cosf(x))                                    \
  OF_1(INTRINSIC, "f2i.rn" ftz, int32_t, float, SATURATED(rintf(x)))                               \
  OF_1(INTRINSIC, "f2i.rz" ftz, int32_t, float, SATURATED(x))                                      \
  OF_2(INTRINSIC, "div.approx" ftz ".f", float, float, float, x / y)
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ARITHMETIC(double, , ".d")
DEFINE_SINGLE("")
DEFINE_SINGLE(".ftz")
OF_1(INTRINSIC, "sqrt.f", float, float, sqrtf(x))
OF_1(INTRINSIC, "rcp.approx.ftz.f", float, float, 1 / x)
OF_1(INTRINSIC, "rcp.approx.ftz.d", double, double, 1 / x)
OF_1(INTRINSIC, "d2i.rn", int32_t, double, SATURATED(rint(x)))
OF_1(INTRINSIC, "d2i.rz", int32_t, double, SATURATED(x))

/* What LLVM 21 and 22 call some of those. */
OF_1(INTRINSIC, "fabs.f64", double, double, fabs(x))
OF_1(INTRINSIC, "fabs.f32", float, float, fabsf(x))
OF_1(INTRINSIC, "fabs.ftz.f32", float, float, fabsf(x))
OF_1(INTRINSIC, "ex2.approx.f64", double, double, exp2(x))
OF_1(INTRINSIC, "ex2.approx.f32", float, float, exp2f(x))
OF_1(INTRINSIC, "ex2.approx.ftz.f32", float, float, exp2f(x))

/* No question about the target is answered with yes. */
OF_1(PORTABLE, "__nvvm_reflect", int, const char *, ((void)x, 0))
OF_1(INTRINSIC, "reflect", int, const char *, ((void)x, 0))
