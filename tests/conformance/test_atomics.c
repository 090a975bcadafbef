/* Atomics, with many threads on each cell. */
#include "tests/conformance/suite.h"

enum { THREADS = 512, FIRST = 1000 };

/* The tests work on values as signed 64-bit numbers, which the types below store. */
typedef struct {
  const char *kernel;
  size_t size;
  bool is_real, is_signed;
} type_t;

static void put(const type_t *type, void *array, size_t i, int64_t value) {
  if (type->is_real && type->size == 4)
    ((float *)array)[i] = (float)value;
  else if (type->is_real)
    ((double *)array)[i] = (double)value;
  else if (type->size == 4)
    ((int32_t *)array)[i] = (int32_t)value;
  else
    ((int64_t *)array)[i] = value;
}

static int64_t get(const type_t *type, const void *array, size_t i) {
  if (type->is_real)
    return (int64_t)(type->size == 4 ? ((const float *)array)[i] : ((const double *)array)[i]);
  return type->size == 4 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

static int64_t apply(const type_t *type, size_t op, int64_t old, int64_t value) {
  bool lower = type->is_signed ? value < old : (uint64_t)value < (uint64_t)old;
  const int64_t results[OPS] = {[OP_ADD] = old + value,
                                [OP_SUB] = old - value,
                                [OP_EXCH] = value,
                                [OP_MIN] = lower ? value : old,
                                [OP_MAX] = lower ? old : value,
                                [OP_CAS] = old == FIRST ? value : old,
                                [OP_CAS_MISS] = old,
                                [OP_AND] = old & value,
                                [OP_OR] = old | value,
                                [OP_XOR] = old ^ value};
  return results[op];
}

static int compare(const void *a, const void *b) {
  int64_t left = *(const int64_t *)a;
  int64_t right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

/* In whatever order the threads came, each value stored was read by one thread or was the last. */
static void check_history(const type_t *type, size_t op, const void *values, const void *olds,
                          int64_t last) {
  int64_t stored[THREADS + 1] = {[THREADS] = FIRST};
  int64_t read[THREADS + 1] = {[THREADS] = last};
  for (size_t i = 0; i < THREADS; i++) {
    read[i] = get(type, olds, i * OPS + op);
    stored[i] = apply(type, op, read[i], get(type, values, i));
  }
  qsort(stored, COUNT(stored), sizeof *stored, compare);
  qsort(read, COUNT(read), sizeof *read, compare);
  if (memcmp(stored, read, sizeof read) != 0)
    fail_msg("operation %zu of %s", op, type->kernel);
}

static void check_atomics(const type_t *type) {
  void *first = host_memory(OPS * type->size);
  void *values = host_memory(THREADS * type->size);
  size_t range = type->size == 4 ? 20000 : (size_t)1 << 40; /* sums stay exact */
  for (size_t op = 0; op < OPS; op++)
    put(type, first, op, FIRST);
  for (size_t i = 0; i < THREADS; i++)
    put(type, values, i, (int64_t)random_below(range) - (int64_t)range / 2);

  void *cells = array_of(first, OPS * type->size);
  void *operands = array_of(values, THREADS * type->size);
  void *olds = zeroed_array(THREADS * OPS * type->size);
  LAUNCH(type->kernel, THREADS, 32, &cells, &operands, &olds, first);
  const void *lasts = fetch(cells, OPS * type->size);
  const void *seen = fetch(olds, THREADS * OPS * type->size);
  for (size_t op = 0; op < (type->is_real ? OP_AND : OPS); op++)
    check_history(type, op, values, seen, get(type, lasts, op));
}

TEST(atomics_on_integers_are_indivisible) {
  check_atomics(&(type_t){"apply_atomics_int", 4, false, true});
  check_atomics(&(type_t){"apply_atomics_uint", 4, false, false});
  check_atomics(&(type_t){"apply_atomics_longlong", 8, false, true});
  check_atomics(&(type_t){"apply_atomics_ulonglong", 8, false, false});
}

TEST(atomics_on_reals_are_indivisible) {
  check_atomics(&(type_t){"apply_atomics_float", 4, true, true});
  check_atomics(&(type_t){"apply_atomics_double", 8, true, true});
}

TEST(inc_and_dec_wrap_at_their_limit) {
  enum { LIMIT = 6, PAST = 100 };
  unsigned *cells = array_of((unsigned[]){PAST, PAST}, 2 * sizeof *cells);
  unsigned *olds = zeroed_array(2 * THREADS * sizeof *olds);
  LAUNCH("count_round", THREADS, 64, &cells, INT(LIMIT), &olds);
  const unsigned *seen = fetch(olds, 2 * THREADS * sizeof *olds);
  unsigned wanted[2] = {PAST, PAST};
  int surplus[2][PAST + 1] = {0};
  for (size_t i = 0; i < THREADS; i++) {
    for (size_t k = 0; k < 2; k++) {
      assert_in_range(seen[2 * i + k], 0, PAST);
      surplus[k][seen[2 * i + k]]++;
      surplus[k][wanted[k]]--;
    }
    wanted[0] = wanted[0] >= LIMIT ? 0 : wanted[0] + 1;
    wanted[1] = wanted[1] == 0 || wanted[1] > LIMIT ? LIMIT : wanted[1] - 1;
  }
  assert_memory_equal(surplus, host_memory(sizeof surplus), sizeof surplus);
  assert_memory_equal(fetch(cells, sizeof wanted), wanted, sizeof wanted);
}

TEST(atomics_work_on_shared_and_unified_memory) {
  enum { BINS = 5, N = BINS * 128 * 50 };
  double *bins =
      memset(memory_of_kind(CHPL_GPU_PTR_UNIFIED, 0, BINS * sizeof *bins), 0, BINS * sizeof *bins);
  AND_WAIT(LAUNCH("bin_thread_numbers", N, 128, &bins, INT(BINS)));
  for (int i = 0; i < BINS; i++)
    assert_true(bins[i] * BINS == N);
}
