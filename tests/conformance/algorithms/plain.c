#include "tests/conformance/algorithms/plain.h"

#include <float.h>
#include <math.h>

typedef union {
  uint64_t u64;
  int64_t i64;
  int32_t i32;
  int16_t i16;
  int8_t i8;
  float f32;
  double f64;
} value_t;

size_t width_of(chpl_gpu_type_t type) {
  static const size_t widths[TYPES] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
  return widths[type];
}

static bool is_real(chpl_gpu_type_t type) {
  return type >= CHPL_GPU_TYPE_FLOAT;
}

static bool is_signed_integer(chpl_gpu_type_t type) {
  return type >= CHPL_GPU_TYPE_INT8 && type <= CHPL_GPU_TYPE_INT64;
}

static value_t get(chpl_gpu_type_t type, const void *array, size_t i) {
  value_t value = {0};
  memcpy(&value, (const char *)array + i * width_of(type), width_of(type));
  return value;
}

static void put(chpl_gpu_type_t type, void *array, size_t i, value_t value) {
  memcpy((char *)array + i * width_of(type), &value, width_of(type));
}

static double as_real(chpl_gpu_type_t type, value_t value) {
  return type == CHPL_GPU_TYPE_FLOAT ? value.f32 : value.f64;
}

static value_t from_real(chpl_gpu_type_t type, double real) {
  value_t value = {0};
  if (type == CHPL_GPU_TYPE_FLOAT)
    value.f32 = (float)real;
  else
    value.f64 = real;
  return value;
}

static int64_t as_signed(chpl_gpu_type_t type, value_t value) {
  size_t width = width_of(type);
  return width == 1 ? value.i8 : width == 2 ? value.i16 : width == 4 ? value.i32 : value.i64;
}

static bool is_nan(chpl_gpu_type_t type, value_t value) {
  return is_real(type) && isnan(as_real(type, value));
}

/* For values that are not NaN. */
static bool is_less(chpl_gpu_type_t type, value_t a, value_t b) {
  if (!is_real(type))
    return is_signed_integer(type) ? as_signed(type, a) < as_signed(type, b) : a.u64 < b.u64;
  double left = as_real(type, a), right = as_real(type, b);
  return left < right || (left == right && signbit(left) && !signbit(right));
}

static value_t limit_of(chpl_gpu_type_t type, bool greatest) {
  uint64_t all_ones = UINT64_MAX >> (64 - 8 * width_of(type));
  if (is_real(type))
    return from_real(type, greatest ? INFINITY : -INFINITY);
  if (is_signed_integer(type))
    return (value_t){all_ones / 2 + !greatest};
  return (value_t){!greatest ? 0 : type == CHPL_GPU_TYPE_BOOL ? 1 : all_ones};
}

/* ---- Inputs ---- */

static value_t draw_real(chpl_gpu_type_t type, input_t input, size_t n) {
  bool is_float = type == CHPL_GPU_TYPE_FLOAT;
  double sign = random_below(2) ? 1 : -1;
  const double extremes[] = {0, is_float ? FLT_TRUE_MIN : DBL_TRUE_MIN,
                             is_float ? FLT_MAX : DBL_MAX, INFINITY};
  if (input == INPUT_ZEROS)
    return from_real(type, copysign(0, random_below(n + 1) ? -1 : 1));
  if (input == INPUT_EXTREMES)
    return from_real(type, sign * extremes[random_below(COUNT(extremes))]);
  if (input == INPUT_TIES || random_below(n + 1) >= 3)
    return from_real(type, sign * (double)random_below(3));
  value_t value = from_real(type, sign * INFINITY);
  if (random_below(2)) /* a NaN, signalling or quiet */
    value.u64 |= UINT64_C(1) << random_below(is_float ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 1);
  return value;
}

static value_t draw(chpl_gpu_type_t type, input_t input, size_t n) {
  if (type == CHPL_GPU_TYPE_BOOL)
    return (value_t){(random_below(input == INPUT_TIES ? 2 : n + 1) == 0) != (input % 2 == 0)};
  if (is_real(type))
    return draw_real(type, input, n);
  if (input == INPUT_ZEROS)
    return (value_t){random_below(n + 1) == 0};
  if (input == INPUT_EXTREMES)
    return (value_t){limit_of(type, random_below(2)).u64 ^ random_below(2)};
  return (value_t){random_below(5) - 2};
}

void *draw_input(chpl_gpu_type_t type, input_t input, size_t n) {
  if (input == INPUT_ANY_BITS && type != CHPL_GPU_TYPE_BOOL)
    return random_bytes(n * width_of(type));
  void *array = host_memory(n * width_of(type));
  for (size_t i = 0; i < n; i++)
    put(type, array, i, draw(type, input, n));
  return array;
}

void *draw_input_for(chpl_gpu_op_t op, chpl_gpu_type_t type, size_t n) {
  size_t choices = op == CHPL_GPU_OP_SUM && is_real(type) ? INPUT_EXTREMES : INPUTS;
  return draw_input(type, (input_t)random_below(choices), n);
}

/* ---- Outcomes ---- */

static value_t add(chpl_gpu_type_t type, value_t a, value_t b) {
  if (is_real(type))
    return from_real(type, as_real(type, a) + as_real(type, b));
  return (value_t){type == CHPL_GPU_TYPE_BOOL ? a.u64 | b.u64 : a.u64 + b.u64};
}

static bool beats(chpl_gpu_op_t op, chpl_gpu_type_t type, value_t value, value_t best) {
  if (is_nan(type, best) || is_nan(type, value))
    return !is_nan(type, best);
  return op == CHPL_GPU_OP_MIN ? is_less(type, value, best) : is_less(type, best, value);
}

void *plain_prefixes(chpl_gpu_op_t op, chpl_gpu_type_t type, const void *in, size_t n,
                     int64_t *index) {
  void *prefixes = host_memory((n + 1) * width_of(type));
  value_t running = op == CHPL_GPU_OP_SUM ? (value_t){0} : limit_of(type, op == CHPL_GPU_OP_MIN);
  put(type, prefixes, 0, running);
  *index = -1;
  for (size_t i = 0; i < n; i++) {
    value_t value = get(type, in, i);
    if (op == CHPL_GPU_OP_SUM) {
      running = add(type, running, value);
    } else if (i == 0 || beats(op, type, value, running)) {
      running = value;
      *index = (int64_t)i;
    }
    put(type, prefixes, i + 1, is_nan(type, running) ? from_real(type, NAN) : running);
  }
  return prefixes;
}

typedef struct {
  chpl_gpu_type_t type;
  const void *keys;
} keys_t;

static bool sorts_before(chpl_gpu_type_t type, value_t a, value_t b) {
  if (!is_nan(type, a) || !is_nan(type, b))
    return is_nan(type, b) || (!is_nan(type, a) && is_less(type, a, b));
  bool both_negative = signbit(as_real(type, a)) && signbit(as_real(type, b));
  return both_negative ? a.u64 > b.u64 : a.u64 < b.u64;
}

static int compare_places(const void *left, const void *right, void *context) {
  const keys_t *keys = context;
  size_t i = *(const size_t *)left, k = *(const size_t *)right;
  value_t a = get(keys->type, keys->keys, i), b = get(keys->type, keys->keys, k);
  if (a.u64 == b.u64)
    return (i > k) - (i < k);
  return sorts_before(keys->type, a, b) ? -1 : 1;
}

size_t *plain_order(chpl_gpu_type_t type, const void *keys, size_t n) {
  size_t *order = host_memory(n * sizeof *order);
  for (size_t i = 0; i < n; i++)
    order[i] = i;
  qsort_r(order, n, sizeof *order, compare_places, &(keys_t){type, keys});
  return order;
}

void *in_order(const size_t *order, const void *items, size_t item_size, size_t n) {
  char *ordered = host_memory(n * item_size);
  for (size_t i = 0; i < n; i++)
    memcpy(ordered + i * item_size, (const char *)items + order[i] * item_size, item_size);
  return ordered;
}

/* ---- Arrays ---- */

enum { GUARD_BYTES = 32, GUARD = 0xa5 };

static char *between_guards(const void *contents, size_t size, size_t offset) {
  char *whole =
      memset(host_memory(offset + size + 2 * GUARD_BYTES), GUARD, offset + size + 2 * GUARD_BYTES);
  memcpy(whole + offset + GUARD_BYTES, contents, size);
  return whole;
}

void *guarded_array(const void *contents, size_t size, size_t offset) {
  char *array = array_of(between_guards(contents, size, offset), offset + size + 2 * GUARD_BYTES);
  return array + offset + GUARD_BYTES;
}

void assert_guarded_equal(const void *array, const void *wanted, size_t size, const char *what) {
  const char *found = fetch((const char *)array - GUARD_BYTES, size + 2 * GUARD_BYTES);
  const char *expected = between_guards(wanted, size, 0);
  if (memcmp(found, expected, size + 2 * GUARD_BYTES) == 0)
    return;
  ptrdiff_t at = 0;
  while (found[at] == expected[at])
    at++;
  fail_msg("%s is wrong at byte %td", what, at - GUARD_BYTES);
}

const char *describe_case(const char *job, chpl_gpu_type_t type, size_t n) {
  char *text;
  assert_true(asprintf(&text, "%s of %zu elements of type %d", job, n, (int)type) > 0);
  return release_later(text, free);
}
