/* Kernels for tests/cc/lowering.c. */
#include "tests/cc/guard_cases.h"

#include <chpl-gpu-device.h>
#include <math.h>
#include <string.h>

#define DEFINE_KERNEL(name, condition)                                                             \
  CHPL_GPU_KERNEL void name(uint8_t *passed, uint64_t offset, uint64_t low, uint64_t high) {       \
    uint64_t id = (uint64_t)chpl_gpu_global_id();                                                  \
    uint32_t chapel_id =                                                                           \
        chpl_gpu_getBlockIdxX() * chpl_gpu_getBlockDimX() + chpl_gpu_getThreadIdxX();              \
    (void)chapel_id, (void)low, (void)high;                                                        \
    if (condition)                                                                                 \
      passed[id] = 1;                                                                              \
  }
EACH_GUARD(DEFINE_KERNEL)

/* The rest set every element to 1 if they work. */

static CHPL_GPU_SHARED uint32_t common[128];

/* Recursion keeps this out of line, so it finds its thread through the slot after each barrier. */
static uint32_t sum_of_neighbours(uint32_t count) {
  if (count == 0)
    return 0;
  uint32_t rest = sum_of_neighbours(count - 1);
  chpl_gpu_force_sync();
  common[chpl_gpu_getThreadIdxX()] = chpl_gpu_getThreadIdxX() * count;
  chpl_gpu_force_sync();
  return rest + common[chpl_gpu_getThreadIdxX() ^ 1];
}

CHPL_GPU_KERNEL void recursive_barriers(uint8_t *passed) {
  passed[chpl_gpu_global_id()] = sum_of_neighbours(4) == 10 * (chpl_gpu_getThreadIdxX() ^ 1);
}

CHPL_GPU_KERNEL void shared_addresses(uint8_t *passed) {
  static CHPL_GPU_SHARED uint32_t own[129];
  uint32_t *buffers[] = {common, own + 1};
  uint32_t x = chpl_gpu_getThreadIdxX();
  buffers[x & 1][x] = x;
  buffers[~x & 1][x] = 1000;
  chpl_gpu_force_sync();
  passed[chpl_gpu_global_id()] = common[x ^ 1] + own[(x ^ 1) + 1] == (x ^ 1) + 1000;
}

CHPL_GPU_KERNEL void restrict_at_barriers(uint8_t *restrict passed) {
  int64_t i = chpl_gpu_global_id();
  passed[i] = 2;
  chpl_gpu_force_sync();
  passed[i ^ 1] = 3;
  chpl_gpu_force_sync();
  passed[i] = passed[i] == 3;
}

/* In a vector loop, threads would share this array. */
CHPL_GPU_KERNEL void private_arrays(uint8_t *passed) {
  uint32_t x = chpl_gpu_getThreadIdxX(), own[4] = {0};
  int64_t i = chpl_gpu_global_id();
  own[passed[i]] = x;
  passed[i] = own[passed[i] * 2] == x;
}

typedef struct __attribute__((packed)) {
  uint64_t value;
} packed_t;

CHPL_GPU_KERNEL void packed_parameter(uint8_t *passed, char one, packed_t two, char three) {
  passed[chpl_gpu_global_id()] = one == 1 && two.value == 2 && three == 3;
}

/* The compiler can see how the operands start, but not those that are read from `opaque`. */
#define SAME_BOTH_WAYS(T, dividend, divisor)                                                       \
  __extension__({                                                                                  \
    volatile T opaque[] = {(T)(dividend), (T)(divisor)};                                           \
    (T)(dividend) / (T)(divisor) == opaque[0] / opaque[1] &&                                       \
        (T)(dividend) % (T)(divisor) == opaque[0] % opaque[1];                                     \
  })

CHPL_GPU_KERNEL void divisions_of_leading_ones(uint8_t *passed) {
  int64_t id = chpl_gpu_global_id();
  int8_t small = (int8_t)(id | 1);
  int32_t medium = (int32_t)((uint32_t)id * 0x9E3779B9U | 1);
  passed[id] =
      SAME_BOTH_WAYS(uint64_t, UINT64_MAX, (uint32_t)medium) &&
      SAME_BOTH_WAYS(uint64_t, medium, small) && SAME_BOTH_WAYS(uint64_t, medium, 10) &&
      SAME_BOTH_WAYS(uint32_t, UINT32_MAX, (uint8_t)small) &&
      SAME_BOTH_WAYS(uint32_t, (int16_t)medium, small) && SAME_BOTH_WAYS(uint32_t, small, 10) &&
      SAME_BOTH_WAYS(uint16_t, small, small / 4 | 1) && SAME_BOTH_WAYS(int64_t, INT32_MIN, small) &&
      SAME_BOTH_WAYS(int64_t, medium, small) && SAME_BOTH_WAYS(int32_t, -(1 << 23), small) &&
      SAME_BOTH_WAYS(int32_t, medium >> 8, small);
}

/* LLVM would take minutes over this, if it were returned as a value. */
typedef struct {
  uint8_t tag;
  struct {
    uint8_t bytes[1001];
  } inner;
  int64_t last;
} bulk_t;

static __attribute__((noinline)) bulk_t stepped(bulk_t bulk, uint32_t at) {
  bulk.inner.bytes[at]++;
  bulk.last += chpl_gpu_global_id();
  return bulk;
}

bulk_t (*step)(bulk_t, uint32_t) = stepped;

CHPL_GPU_KERNEL void large_results(uint8_t *passed) {
  uint32_t at = chpl_gpu_getThreadIdxX() * 7;
  bulk_t first = {.tag = 9, .last = 1}, second = stepped(first, at);
  for (int i = 0; i < 2; i++)
    second = step(stepped(second, at + 1), at);
  passed[chpl_gpu_global_id()] = first.inner.bytes[at] == 0 && second.tag == 9 &&
                                 second.inner.bytes[at] == 3 && second.inner.bytes[at + 1] == 2 &&
                                 stepped(second, 0).last == 1 + 6 * chpl_gpu_global_id();
}

typedef union {
  struct {
    int small : 3;
    unsigned long wide : 40;
    bool flag : 1;
  };
  char bytes[11];
} fields_t;

static __attribute__((noinline)) fields_t flipped(fields_t fields) {
  fields.small = -fields.small;
  fields.flag = !fields.flag;
  return fields;
}

CHPL_GPU_KERNEL void fields_and_odd_copies(uint8_t *passed) {
  uint32_t x = chpl_gpu_getThreadIdxX(), size = x % 23;
  fields_t fields = flipped((fields_t){.small = 3, .wide = (unsigned long)x << 32});
  uint8_t bytes[37];
  memset(bytes, 1, sizeof bytes);
  memset(bytes + 3, 2, size);
  memmove(bytes + 5, bytes + 2, size + 2);
  passed[chpl_gpu_global_id()] = fields.small == -3 && fields.wide >> 32 == x && fields.flag &&
                                 bytes[5] == 1 && bytes[5 + size] == (size ? 2 : 1) &&
                                 bytes[6 + size] == 1;
}

/* Each thread tries one power of two, 2^k, and the ties above it. */
#define CONVERTS_WIDE_INTEGERS(T, digits, k)                                                       \
  __extension__({                                                                                  \
    __uint128_t power = (__uint128_t)1 << (k), half = power >> (digits);                           \
    T real = (T)ldexp(1, k), next = real + (T)ldexp(1, (k) + 1 - (digits));                        \
    (T) power == real && (__uint128_t)real == power &&                                             \
        (__uint128_t)next == power + (power >> ((digits) - 1)) &&                                  \
        (!half || ((T)(power + half) == real && (T)(power + half + 1) == next)) &&                 \
        ((k) == 127 ||                                                                             \
         ((T) - (__int128_t)power == -real && (__int128_t) - real == -(__int128_t)power));         \
  })

CHPL_GPU_KERNEL void wide_integers_and_reals(uint8_t *passed) {
  int k = (int)chpl_gpu_getThreadIdxX();
  bool doubles = CONVERTS_WIDE_INTEGERS(double, 53, k);
  passed[chpl_gpu_global_id()] = doubles && CONVERTS_WIDE_INTEGERS(float, 24, k);
}

CHPL_GPU_KERNEL void complex_numbers(uint8_t *passed) {
  double x = chpl_gpu_getThreadIdxX() + 1, huge = x * 0x1p1000, zero = passed[chpl_gpu_global_id()];
  double _Complex a = __builtin_complex(x, 3.0), wide = __builtin_complex(2.0, 1.0 + zero),
                  tall = __builtin_complex(1.0, 4.0 + zero);
  double _Complex endless = __builtin_complex(HUGE_VAL + x, (double)NAN);
  float _Complex b = (float _Complex)a, c = (float _Complex)tall;
  passed[chpl_gpu_global_id()] =
      a * wide == __builtin_complex(2 * x - 3, x + 6) && a * wide / wide == a &&
      a * tall / tall == a && b * c / c == b &&
      __builtin_complex(huge, huge) / __builtin_complex(0x1p1000, 0x1p1000 + zero) == x &&
      isinf(__real__(endless * a)) && isinf(__real__(endless / a)) && a / endless == 0 &&
      isinf(__imag__(a / __builtin_complex(zero, zero)));
}

typedef struct {
  double x, y;
} point_t;

typedef struct {
  double x, y;
} other_point_t;

/* LLVM would load both members of `p` at once, before the store to the second. */
CHPL_GPU_KERNEL void reloads_member(point_t *p, other_point_t *q) {
  uint64_t i = (uint64_t)chpl_gpu_global_id();
  p[i].y = p[i].x / 2;
  q[i].y = (int16_t)i;
  q[i].x = p[i].y;
  p[i].y = q[i].y;
  q[i].y = p[i].y;
  p[i].x = (int16_t)i;
}
