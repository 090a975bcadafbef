/* NVVM IR on every back end. On NVIDIA's hardware the intrinsics are the real ones, so these also
 * check what the others are held to. */
#include <math.h>

#include "tests/conformance/ir/cuda.h"
#include "tests/conformance/ir/ir.h"

enum { THREADS = 96, WARP = 32 };

static chpl_gpu_image_t *cuda_image(void) {
  return image_of(&cuda_ir, "cuda_indices");
}

static chpl_gpu_image_t *nvvm_image(void) {
  return image_of(&nvvm_ir, "nvvm_spaces");
}

static int *counting_array(void) {
  int values[THREADS];
  for (int i = 0; i < THREADS; i++)
    values[i] = i;
  return array_of(values, sizeof values);
}

static void launch_grid(chpl_gpu_image_t *image, const char *name, const int64_t threads[3],
                        const int block[3], void *array) {
  finish_launch(chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(image, name), threads, block, 0, HERE),
                ARGUMENTS(&array));
}

TEST(ir_nvvm_has_indices) {
  enum { N = 8 * 3 * 6 };
  int *places = zeroed_array(N * sizeof *places);
  launch_grid(cuda_image(), "cuda_indices", (int64_t[]){8, 3, 6}, (int[]){4, 3, 2}, places);
  const int *result = fetch(places, N * sizeof *places);
  for (int i = 0; i < N; i++)
    assert_int_equal(result[i], i % 4 + 10 * (i / 4 % 3) + 100 * (i / 12 % 2) +
                                    1000 * (i / 24 % 2) + 10000 * (i / 48));
}

TEST(ir_nvvm_sees_the_whole_of_a_split_grid) {
  enum { ROWS = 66000 };
  int *rows = zeroed_array(ROWS * sizeof *rows);
  launch_grid(nvvm_image(), "nvvm_rows", (int64_t[]){1, ROWS, 1}, (int[]){1, 1, 1}, rows);
  const int *result = fetch(rows, ROWS * sizeof *rows);
  for (int y = 0; y < ROWS; y++)
    assert_int_equal(result[y], ROWS - y);
}

TEST(ir_nvvm_has_address_spaces) {
  chpl_gpu_image_t *image = nvvm_image();
  store(chpl_gpu_get_global(image, "nvvm_weights", NULL), (int[]){0, 7}, 2 * sizeof(int));
  int *array = counting_array();
  LAUNCH_IN(image, "nvvm_spaces", 64, 64, 64 * sizeof(int), &array);
  const int *result = fetch(array, 64 * sizeof *array);
  for (int t = 0; t < 64; t++)
    assert_int_equal(result[t], (63 - t) * 7);
}

TEST(ir_nvvm_has_barriers_that_reduce) {
  int *in = counting_array();
  block_results_t *out = zeroed_array(THREADS * sizeof *out);
  LAUNCH_IN(cuda_image(), "cuda_blocks", THREADS, THREADS, THREADS * sizeof(int), &in, &out);
  const block_results_t *result = fetch(out, THREADS * sizeof *out);
  for (int t = 0; t < THREADS; t++) {
    block_results_t expected = {THREADS / 3, 1, 1, THREADS * (THREADS - 1) / 2, THREADS - 1 - t};
    assert_memory_equal(&result[t], &expected, sizeof expected);
  }
}

/* From the CUDA programming guide's words on shuffles of a width. */
static warp_results_t expected_of(int t, int width, int step) {
  int lane = t % WARP, first = t - lane, in_segment = t % width;
  warp_results_t expected = {
      .lane = lane + 100 * WARP,
      .lower = (1U << lane) - 1,
      .index = t - in_segment + step % width,
      .up = in_segment >= step ? t - step : t,
      .down = in_segment + step < width ? t + step : t,
      .across = (t ^ step) / width <= t / width ? t ^ step : t,
      .votes = first == WARP ? 1 : 2 + 4,
      .masked = first == WARP ? first + 2 : 8 * first + 28,
  };
  for (int k = 0; k < WARP; k++)
    expected.ballot |= (unsigned)((first + k) % 5 == 0) << k;
  return expected;
}

TEST(ir_nvvm_warps_have_32_lanes_whatever_the_device_has) {
  chpl_gpu_image_t *image = cuda_image();
  warp_results_t *out = zeroed_array(THREADS * sizeof *out);
  for (int round = 0; round < 24; round++) {
    int width = 1 << round % 6, step = (int)random_below(round < 12 ? (size_t)width : WARP);
    LAUNCH_IN(image, "cuda_warps", THREADS, THREADS, 0, &out, &width, &step);
    const warp_results_t *result = fetch(out, THREADS * sizeof *out);
    for (int t = 0; t < THREADS; t++) {
      warp_results_t expected = expected_of(t, width, step);
      assert_memory_equal(&result[t], &expected, sizeof expected);
    }
  }
}

TEST(ir_nvvm_shuffles_say_whether_the_lane_was_in_range) {
  int *array = counting_array();
  LAUNCH_IN(nvvm_image(), "nvvm_pairs", THREADS, THREADS, 0, &array);
  const int *result = fetch(array, THREADS * sizeof *array);
  for (int t = 0; t < THREADS; t++)
    assert_int_equal(result[t], t % WARP + 3 < WARP ? t + 3 : -1);
}

TEST(ir_nvvm_has_atomics) {
  atomic_results_t *out = zeroed_array(sizeof *out);
  LAUNCH_IN(cuda_image(), "cuda_atomics", 10 * THREADS, THREADS, 0, &out);
  atomic_results_t expected = {5 * THREADS, THREADS - 1, 1, 1, 10 * THREADS % 7};
  assert_memory_equal(fetch(out, sizeof *out), &expected, sizeof expected);
}

TEST(ir_nvvm_has_libdevice) {
  double x = 2.5;
  const double near[] = {sin(x), x * x * x, 2, exp(x), 1 / sqrt(x), log(x)};
  const double exact[] = {8, 12, 0xfe, nextafterf(1, 0), -nextafterf(1, 0)};
  double *out = zeroed_array(sizeof near + sizeof exact);
  LAUNCH_IN(cuda_image(), "cuda_maths", 1, 1, 0, &out, &x, INT(0xff000));
  const double *result = fetch(out, sizeof near + sizeof exact);
  for (size_t i = 0; i < COUNT(near); i++)
    assert_true(fabs(result[i] / near[i] - 1) < (i < 3 ? 1e-14 : 1e-6));
  assert_memory_equal(result + COUNT(near), exact, sizeof exact);
}

TEST(ir_nvvm_prints) {
  assert_string_equal(printed_by(cuda_image(), "cuda_print", INT(6)),
                      "-6 1099511627776 text   2.5 q ffffffff%");
}

TEST(ir_nvvm_prints_more_arguments_than_cuda_does) {
  assert_string_equal(printed_by(cuda_image(), "cuda_print_many", INT(6)),
                      "7 1099511627776 1.5 -1 text   1 b -1 -1|"
                      "8 2199023255552 2.5 -2 text   2 c -2 -1|"
                      "9 3298534883328 3.5 -3 text   3 d -3 -1|"
                      "10 4398046511104 4.5 -4 text   4 e -4 -1|");
}

TEST(ir_nvvm_traps_and_assertions_are_halts) {
  chpl_gpu_image_t *image = cuda_image();
  assert_raises(AND_WAIT(LAUNCH_IN(image, "cuda_fail", 64, 64, 0, INT(0))), HALT, "trapped");
  const chpl_gpu_error_t *error =
      assert_raises(AND_WAIT(LAUNCH_IN(image, "cuda_fail", 1, 1, 0, INT(1))), HALT, "how == 0");
  assert_string_equal(error->file, "model.cu");
  assert_raises(AND_WAIT(LAUNCH_IN(nvvm_image(), "nvvm_flag", 1, 1, 0, NULL)), HALT, "");
  assert_launches_work();
}

/* `call` gives an i32, which the kernel stores. */
static void assert_only_nvidia_runs(const char *call, const char *named, int expected) {
  char *text = host_memory(KIB);
  (void)snprintf(text, KIB,
                 "declare i32 @llvm.nvvm.read.ptx.sreg.tid.w()\n"
                 "define ptx_kernel void @native(ptr %%out, i32 %%x) {\n"
                 "  %%y = call i32 %s\n  store i32 %%y, ptr %%out\n  ret void\n}",
                 call);
  chpl_gpu_image_t *image = image_of_text(text);
  if (!backend_is("nvidia")) {
    assert_raises(chpl_gpu_get_kernel(image, "native"), BAD_IMAGE, named, "'native'", "NVIDIA");
    return;
  }
  assert_non_null(chpl_gpu_get_kernel(image, "native"));
  if (!runs_compiled_ir())
    return;
  int *out = zeroed_array(sizeof *out);
  LAUNCH_IN(image, "native", 1, 1, 0, &out, INT(0x01020304));
  assert_int_equal(load_int(out), expected);
}

TEST(ir_nvvm_passes_through_on_nvidia_what_others_refuse_by_name) {
  need_compiler();
  assert_only_nvidia_runs("asm \"prmt.b32.rc8 $0, $1, 0, 1;\", \"=r,r\"(i32 %x)",
                          "inline PTX (prmt.b32.rc8", 0x03030303);
  assert_only_nvidia_runs("@llvm.nvvm.read.ptx.sreg.tid.w()", "llvm.nvvm.read.ptx.sreg.tid.w", 0);
}
