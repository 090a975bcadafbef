/* One file of neutral IR, on every back end. */
#include <math.h>

#include "tests/conformance/ir/ir.h"

static void assert_ramps(chpl_gpu_image_t *image, int64_t offset) {
  enum { N = 1000 };
  int64_t *array = zeroed_array((N + 1) * sizeof *array);
  LAUNCH_IN(image, "ir_ramp", N, 128, 0, &array, INT64(3), INT64(N));
  const int64_t *result = fetch(array, (N + 1) * sizeof *array);
  for (int64_t i = 0; i <= N; i++)
    assert_int_equal(result[i], i < N ? 3 * i + offset : 0);
}

TEST(ir_text_runs_and_has_globals) {
  chpl_gpu_image_t *image = image_of(&neutral_ir, "ir_ramp");
  assert_ramps(image, 5);
  size_t size = 0;
  void *offset = chpl_gpu_get_global(image, "ir_offset", &size);
  assert_int_equal(size, sizeof(int64_t));
  store(offset, INT64(-9), size);
  assert_ramps(image, -9);
  store(offset, INT64(5), size);
}

TEST(ir_built_by_the_kernel_compiler_runs) {
  assert_ramps(*neutral_ir.ready, 5);
}

TEST(ir_text_may_have_a_byte_order_mark_crlf_and_a_final_nul) {
  char *text = host_memory(2 * (size_t)(neutral_ir.end - neutral_ir.start));
  char *end = stpcpy(text, "\xEF\xBB\xBF\r\n");
  for (const char *c = neutral_ir.start; c < neutral_ir.end; *end++ = *c++)
    if (*c == '\n')
      *end++ = '\r';
  assert_ramps(image_of(&(ir_file_t){text, end + 1, neutral_ir.ready}, "ir_ramp"), 5);
}

TEST(ir_has_barriers_shared_memory_shuffles_and_atomics) {
  enum { BLOCK = 96, N = 3 * BLOCK };
  int values[N];
  for (int i = 0; i < N; i++)
    values[i] = i;
  int *array = array_of(values, sizeof values), *total = zeroed_array(sizeof *total);
  LAUNCH_IN(image_of(&neutral_ir, "ir_cooperate"), "ir_cooperate", N, BLOCK, BLOCK * sizeof(int),
            &array, &total);
  const int *result = fetch(array, sizeof values);
  for (int i = 0; i < N; i++) {
    int opposite = i / BLOCK * BLOCK + BLOCK - 1 - i % BLOCK;
    assert_int_equal(result[i], opposite + 1000 * (opposite ^ 1));
  }
  assert_int_equal(load_int(total), N * (N - 1) / 2);
}

TEST(ir_has_maths_and_lays_parameters_out_as_c_does) {
  struct {
    char tag;
    double x;
  } pair = {1, 1.5};
  double *result = zeroed_array(sizeof *result);
  LAUNCH_IN(image_of(&neutral_ir, "ir_exponential"), "ir_exponential", 1, 1, 0, &result, &pair);
  assert_true(fabs(*(double *)fetch(result, sizeof *result) - exp(1.5)) < 1e-14);
}

TEST(ir_halts_and_prints) {
  chpl_gpu_image_t *image = image_of(&neutral_ir, "ir_halt");
  const chpl_gpu_error_t *error = assert_raises(
      AND_WAIT(LAUNCH_IN(image, "ir_halt", 1, 1, 0, INT(41))), HALT, "41 is out of bounds");
  assert_string_equal(error->file, "prog.src");
  assert_int_equal(error->line, 12);
  assert_string_equal(printed_by(image, "ir_print", NULL), "IR -7 2.50");
}
