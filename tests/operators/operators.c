/* Each algorithm that takes an operator, against a plain loop on seeded inputs. An argument picks
 * tests by a pattern, and OPERATORS_SEED gives other inputs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <chpl-gpu.h>
#include <math.h>
#include <sys/param.h>

#include "tests/operators/functions.h"
#include "tests/operators/start.h"

#define HERE __LINE__, 0
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define assert_ok(call) assert_int_equal(call, CHPL_GPU_OK)

enum { SEGMENT_ROOM = 1 << 14, MANY_BYTES = 400000, RECORD_SIZE = 24 };

static const uint8_t zeros[CHPL_GPU_MAX_ELEMENT_SIZE];
static size_t most_records;
static uint8_t *input, *wanted, *found;
static bool *heads;
static uint8_t *in, *out; /* on the device */

static size_t below(size_t bound) {
  return (size_t)lrand48() % bound;
}

/* None, one, about a warp, about a tile, and several tiles. Records have one length more. */
enum { LONG = 4, LENGTHS };
static size_t draw_input(size_t size, int length) {
  const size_t lengths[] = {0,
                            1,
                            30 + below(40),
                            200 + below(5000),
                            (MANY_BYTES + below(9999)) / (size < 8 ? 8 : size),
                            most_records - below(999)};
  size_t n = lengths[length];
  uint32_t bits = (uint32_t)lrand48();
  for (size_t i = 0; i < n * size; i++)
    input[i] = (uint8_t)((bits = bits * 69069 + 1) >> 24);
  chpl_gpu_copy(in, input, n * size, HERE);
  return n;
}

static void assert_holds(const void *array, size_t bytes) {
  chpl_gpu_copy(found, array, bytes, HERE);
  if (memcmp(found, wanted, bytes) != 0) /* which is far quicker */
    assert_memory_equal(found, wanted, bytes);
}

#define OPERATOR(bytes) {"compose_" #bytes, bytes, .identity = zeros},
static const chpl_gpu_operator_t operators[] = {FOR_EACH_SIZE(OPERATOR)};
#define EACH_CASE                                                                                  \
  for (const chpl_gpu_operator_t *op = operators; op < operators + COUNT(operators); op++)         \
    for (int length = 0; length < LENGTHS + (op->size == RECORD_SIZE); length++)

/* Leaves the scan in `wanted`, and the total after it. */
static void plain_scan(size_t size, size_t n, const bool *starts, bool is_exclusive) {
  uint8_t running[CHPL_GPU_MAX_ELEMENT_SIZE] = {0};
  for (size_t i = 0; i < n; i++) {
    if (starts && starts[i])
      memset(running, 0, size);
    memcpy(&wanted[i * size], running, size);
    compose(running, &input[i * size], size);
    if (!is_exclusive)
      memcpy(&wanted[i * size], running, size);
  }
  memcpy(&wanted[n * size], running, size);
}

static void reductions_and_scans_keep_the_order(void **state) {
  (void)state;
  EACH_CASE {
    size_t n = draw_input(op->size, length);
    bool is_exclusive = below(2);
    plain_scan(op->size, n, NULL, is_exclusive);
    uint8_t value[CHPL_GPU_MAX_ELEMENT_SIZE];
    assert_ok(chpl_gpu_reduce_by(op, below(2) ? in : input, n, value, HERE));
    assert_memory_equal(value, &wanted[n * op->size], op->size);
    uint8_t *to = below(2) ? in : out + below(2);
    assert_ok((is_exclusive ? chpl_gpu_exclusive_scan_by
                            : chpl_gpu_inclusive_scan_by)(op, to, in, NULL, n, HERE));
    assert_holds(to, n * op->size);
  }
}

static void segments_start_afresh(void **state) {
  (void)state;
  static int64_t offsets[SEGMENT_ROOM];
  EACH_CASE {
    size_t n = draw_input(op->size, length), longest = 1 + below(length >= LONG ? 30000 : 40);
    size_t segments = 0, size = op->size;
    memset(heads, 0, n + 1);
    for (offsets[0] = (int64_t)below(n < 2 ? 1 : 2); segments + 1 < COUNT(offsets); segments++) {
      heads[offsets[segments]] = true;
      if ((size_t)(offsets[segments + 1] = offsets[segments] + (int64_t)below(longest + 1)) > n)
        break;
    }
    bool is_exclusive = below(2);
    plain_scan(size, n, heads, is_exclusive);
    assert_ok((is_exclusive ? chpl_gpu_exclusive_scan_by
                            : chpl_gpu_inclusive_scan_by)(op, out, in, heads, n, HERE));
    assert_holds(out, n * size);

    memset(wanted, 0, segments * size);
    for (size_t k = 0; k < segments; k++)
      for (size_t i = (size_t)offsets[k]; i < (size_t)offsets[k + 1]; i++)
        compose(&wanted[k * size], &input[i * size], size);
    assert_ok(chpl_gpu_segmented_reduce_by(op, out, in, n, offsets, segments, HERE));
    assert_holds(out, segments * size);
  }
}

static void sorts_are_stable(void **state) {
  (void)state;
  EACH_CASE {
    uint8_t mask = (uint8_t)(length > LONG ? 3 : below(256));
    size_t size = op->size, n = draw_input(size, length), count = 0;
    for (int key = 0; key <= mask; key++)
      for (size_t i = 0; (key & mask) == key && i < n; i++)
        if (key_of(&input[i * size], &mask) == key)
          memcpy(&wanted[count++ * size], &input[i * size], size);
    uint8_t *to = below(2) ? in : out;
    chpl_gpu_operator_t less = {"has_lesser_key", size, .context = &mask, sizeof mask};
    assert_ok(chpl_gpu_sort_by(&less, to, in, n, HERE));
    assert_holds(to, n * size);
  }
}

static void selections_keep_the_order_and_the_rest_of_the_output(void **state) {
  (void)state;
  for (size_t size = 3; size <= 24; size *= 8) {
    for (int length = 0; length < LENGTHS + (size == RECORD_SIZE); length++) {
      uint8_t mask = (uint8_t)below(8);
      size_t n = draw_input(size, length), kept = 0;
      memcpy(wanted, input, n * size);
      for (size_t i = 0; i < n; i++)
        if (key_of(&input[i * size], &mask))
          memcpy(&wanted[kept++ * size], &input[i * size], size);
      chpl_gpu_operator_t keep = {"has_key", size, .context = &mask, sizeof mask};
      int64_t count = -1;
      uint8_t *array = length % 2 ? in : input;
      assert_ok(chpl_gpu_select_by(&keep, array, array, n, &count, HERE));
      assert_int_equal(count, kept);
      assert_holds(array, n * size);
    }
  }
}

static const double zero;

static double dot(const double *x, const double *y, size_t n) {
  vectors_t vectors = {x, y};
  chpl_gpu_operator_t op = {"add",        sizeof zero,         &zero,
                            "product_at", .context = &vectors, sizeof vectors};
  double value = NAN;
  assert_ok(chpl_gpu_reduce_by(&op, NULL, n, &value, HERE));
  return value;
}

static void a_mapped_sum_has_the_same_bits_wherever_it_is(void **state) {
  (void)state;
  enum { N = 70001 };
  static double x[N + 1];
  long double exact = 0;
  for (size_t i = 0; i <= N; i++)
    x[i] = drand48();
  for (size_t i = 0; i < N; i++)
    exact += (long double)x[i] * x[i + 1];
  double *here = (double *)in, *there = (double *)out + 1;
  chpl_gpu_copy(here, x, sizeof x, HERE);
  chpl_gpu_copy(there, x, sizeof x, HERE);
  double value = dot(here, here + 1, N);
  assert_true(fabsl(value - exact) < 1e-12L * exact);
  for (int round = 0; round < 3; round++)
    assert_true(dot(there, there + 1, N) == value);
}

static void a_recording_sorts_scans_and_reduces_at_each_replay(void **state) {
  (void)state;
  const chpl_gpu_operator_t *op = &operators[3];
  enum { N = 9000 };
  uint8_t mask = 0;
  chpl_gpu_operator_t all_tie = {"has_lesser_key", op->size, .context = &mask, sizeof mask};
  chpl_gpu_record_begin(HERE);
  assert_ok(chpl_gpu_sort_by(&all_tie, out, in, N, HERE));
  assert_ok(chpl_gpu_reduce_by(op, out, N, out + N * op->size, HERE));
  assert_ok(chpl_gpu_inclusive_scan_by(op, out, out, NULL, N, HERE));
  void *recording = chpl_gpu_record_end(HERE);
  for (int round = 0; round < 3; round++) {
    draw_input(op->size, LONG);
    plain_scan(op->size, N, NULL, false);
    assert_ok(chpl_gpu_replay(recording, HERE));
    assert_holds(out, (N + 1) * op->size);
  }
  chpl_gpu_record_free(recording);
}

/* ---- Mistakes ---- */

static void expect_error(chpl_gpu_status_t status, chpl_gpu_status_t code, const char *part) {
  assert_int_equal(status, code);
  assert_int_equal(chpl_gpu_last_error(), code);
  const chpl_gpu_error_t *error = chpl_gpu_last_error_info();
  if (!strstr(error->message, part))
    fail_msg("\"%s\" is not in \"%s\"", part, error->message);
}

static void expect_refused(chpl_gpu_operator_t op, chpl_gpu_status_t code, const char *part) {
  expect_error(chpl_gpu_inclusive_scan_by(&op, out, op.map ? NULL : in, NULL, 9, 77, 0), code,
               part);
  assert_int_equal(chpl_gpu_last_error_info()->line, 77);
  assert_holds(out, 100);
}

static void a_wrong_operator_is_an_error_that_changes_nothing(void **state) {
  (void)state;
  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_copy(wanted, out, 100, HERE);
  const chpl_gpu_status_t invalid = CHPL_GPU_ERR_INVALID, bad = CHPL_GPU_ERR_BAD_IMAGE;
  expect_refused((chpl_gpu_operator_t){NULL, 8, .identity = zeros}, invalid, "no function");
  expect_refused((chpl_gpu_operator_t){"add", 0, .identity = zeros}, invalid, "0 bytes");
  expect_refused((chpl_gpu_operator_t){"add", 129, .identity = zeros}, invalid, "to 128");
  expect_refused((chpl_gpu_operator_t){"add", .size = 8}, CHPL_GPU_ERR_BAD_POINTER, "identity");
  expect_refused((chpl_gpu_operator_t){"add", 8, zeros, .context = input, 257}, invalid, "256");
  expect_refused((chpl_gpu_operator_t){"add", 8, zeros, .context = input}, invalid, "context_size");
  expect_refused((chpl_gpu_operator_t){"add", 8, zeros, .map = "is_less"}, bad,
                 "the algorithm declares 'is_less'");
  expect_refused((chpl_gpu_operator_t){"ad", 8, .identity = zeros}, bad, "'ad'");
  expect_refused((chpl_gpu_operator_t){"add", 8, zeros, .map = "absent"}, bad,
                 "'absent': no registered");
  expect_refused((chpl_gpu_operator_t){"add_by_value", 8, .identity = zeros}, bad, "add_by_value");
  expect_refused((chpl_gpu_operator_t){"is_less", 8, .identity = zeros}, bad, "is_less");
  expect_error(
      chpl_gpu_segmented_reduce_by(&operators[0], out, in, 9, (int64_t[]){0, 5, 4}, 2, HERE),
      CHPL_GPU_ERR_HALT, "from 5 to 4");
  chpl_gpu_pop_error_handler();
}

/* The output has other memory after it, and the scratch memory starts with junk in it. */
static void a_function_that_halts_neither_hangs_nor_writes_elsewhere(void **state) {
  (void)state;
  enum { N = 40000, BYTES = N * sizeof(int64_t) };
  static int64_t numbers[N];
  for (int64_t i = 0; i < N; i++)
    numbers[i] = i;
  memset(wanted, 0x11, BYTES);
  chpl_gpu_copy(out + BYTES, wanted, BYTES, HERE);
  chpl_gpu_push_error_handler(NULL, NULL);
  for (int64_t bad = 0, count; bad < N; bad += N / 2 + 1) {
    void *junk = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, 2048, 0, HERE);
    chpl_gpu_memset(junk, 0x11, 2048);
    chpl_gpu_mem_free(junk, HERE);
    chpl_gpu_copy(in, numbers, BYTES, HERE);
    chpl_gpu_operator_t op = {"is_checked", sizeof bad, &zero, .context = &bad, sizeof bad};
    expect_error(chpl_gpu_select_by(&op, out, in, N, &count, HERE), CHPL_GPU_ERR_HALT, "is bad");
    op.function = "is_checked_less";
    expect_error(chpl_gpu_sort_by(&op, out, in, N, HERE), CHPL_GPU_ERR_HALT, "is bad");
    op.function = "add", op.map = "checked_at";
    expect_error(chpl_gpu_inclusive_scan_by(&op, out, NULL, NULL, N, HERE), CHPL_GPU_ERR_HALT,
                 "is bad");
    assert_holds(out + BYTES, BYTES);
    double sum = 0;
    expect_error(chpl_gpu_reduce_by(&op, NULL, (size_t)bad + 1, &sum, HERE), CHPL_GPU_ERR_HALT,
                 "is bad");
    op.context = &(int64_t){-1};
    assert_ok(chpl_gpu_reduce_by(&op, NULL, N, &sum, HERE));
    assert_true(sum == N);
  }
  chpl_gpu_pop_error_handler();
}

static int by_bits(const void *a, const void *b) {
  return memcmp(a, b, sizeof(double));
}

/* NaNs make `<` contradict itself. */
static void a_bad_comparison_halts_or_loses_no_element(void **state) {
  (void)state;
  enum { N = 20000, BYTES = N * sizeof(double) };
  static double x[N];
  for (size_t i = 0; i < N; i++)
    x[i] = below(3) ? drand48() : NAN;
  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_status_t status =
      chpl_gpu_sort_by(&(chpl_gpu_operator_t){"is_less", .size = 8}, out, x, N, HERE);
  chpl_gpu_pop_error_handler();
  if (status != CHPL_GPU_OK) {
    expect_error(status, CHPL_GPU_ERR_HALT, "strict weak order");
    return;
  }
  chpl_gpu_copy(found, out, BYTES, HERE);
  qsort(found, N, sizeof *x, by_bits);
  qsort(x, N, sizeof *x, by_bits);
  assert_memory_equal(found, x, BYTES);
}

static void a_name_follows_the_image_that_has_it_now(void **state) {
  (void)state;
  static const char *const instructions[] = {"add", "xor"};
  for (size_t i = 0; i < COUNT(instructions); i++) {
    char text[300];
    int length = snprintf(text, sizeof text,
                          "define void @step(ptr %%l, ptr %%r, ptr %%c) {\n%%a = load i8, ptr %%l\n"
                          "%%b = load i8, ptr %%r\n%%x = %s i8 %%a, %%b\nstore i8 %%x, ptr %%l\n"
                          "ret void\n}\n",
                          instructions[i]);
    chpl_gpu_image_t *image = chpl_gpu_register_image(text, (size_t)length);
    uint8_t value = 0;
    assert_ok(chpl_gpu_reduce_by(&(chpl_gpu_operator_t){"step", 1, .identity = zeros},
                                 (uint8_t[]){3, 5}, 2, &value, HERE));
    assert_int_equal(value, i ? 3 ^ 5 : 3 + 5);
    assert_ok(chpl_gpu_unregister_image(image));
  }
}

int main(int argc, char **argv) {
  /* The probe is invalid, so that a warm cache cannot answer for the compiler. */
  static const char probe[] = "define void @probe";
  start_runtime();
  chpl_gpu_push_error_handler(NULL, NULL);
  (void)chpl_gpu_get_kernel(chpl_gpu_register_image(probe, sizeof probe - 1), "probe");
  const char *failure = chpl_gpu_last_error() ? chpl_gpu_last_error_info()->message : "";
  if (strstr(failure, "cannot run") || strstr(failure, "error while loading shared libraries")) {
    printf("SKIP: operators: %s\n", failure);
    return 77;
  }
  chpl_gpu_pop_error_handler();
  chpl_gpu_set_task_sync(true);
  const char *seed = getenv("OPERATORS_SEED");
  srand48(seed ? strtol(seed, NULL, 10) : 1);
  /* Enough for several levels of looking back, for a reduction's warps to loop, and for a sort to
   * search in a launch of its own. */
  most_records =
      26000 * (size_t)MAX(3, chpl_gpu_query_attribute(0, CHPL_GPU_ATTRIBUTE__MULTIPROCESSOR_COUNT));
  size_t room = (most_records + 2) * RECORD_SIZE;
  input = malloc(room), wanted = malloc(room), found = malloc(room), heads = malloc(room);
  in = chpl_gpu_mem_array_alloc(room, 0, HERE);
  out = chpl_gpu_mem_array_alloc(room, 0, HERE);
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reductions_and_scans_keep_the_order),
      cmocka_unit_test(segments_start_afresh),
      cmocka_unit_test(sorts_are_stable),
      cmocka_unit_test(selections_keep_the_order_and_the_rest_of_the_output),
      cmocka_unit_test(a_mapped_sum_has_the_same_bits_wherever_it_is),
      cmocka_unit_test(a_recording_sorts_scans_and_reduces_at_each_replay),
      cmocka_unit_test(a_wrong_operator_is_an_error_that_changes_nothing),
      cmocka_unit_test(a_function_that_halts_neither_hangs_nor_writes_elsewhere),
      cmocka_unit_test(a_bad_comparison_halts_or_loses_no_element),
      cmocka_unit_test(a_name_follows_the_image_that_has_it_now),
  };
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  chpl_gpu_finalize();
  return failed != 0;
}
