/* arg_reduce: a buffer with an element for each block, and the caller's wrapper afterwards. */
#include "tests/conformance/suite.h"

static int wrapper_calls, wrapped_count;

static void sum_wrapper(void *data, int n, void *val, int *idx) {
  wrapper_calls++;
  wrapped_count = n;
  assert_null(idx);
  chpl_gpu_sum_reduce_int64_t(data, n, val, idx);
}

static void fold_ids(void *cfg, int64_t halt_at, int64_t *sum, double *largest) {
  wrapper_calls = 0;
  chpl_gpu_arg_reduce(cfg, sum, sizeof *sum, sum_wrapper);
  chpl_gpu_arg_pass(cfg, &halt_at);
  chpl_gpu_arg_reduce(cfg, largest, sizeof *largest, chpl_gpu_max_reduce__real64);
  finish_launch(cfg, NULL);
}

static void *cfg_of(int64_t threads, int block) {
  return chpl_gpu_init_kernel_cfg("fold_ids", threads, block, 3, 0, 2, 0, SITE);
}

TEST(reduced_arguments_hold_their_results_when_the_launch_returns) {
  static const int blocks[] = {1, 7, 64, 100};
  for (size_t k = 0; k < COUNT(blocks); k++) {
    int64_t threads = 5 * blocks[k], sum = 0;
    double largest = -1;
    fold_ids(cfg_of(threads, blocks[k]), -1, &sum, &largest);
    assert_int_equal(wrapped_count, 5);
    assert_int_equal(sum, threads * (threads - 1) / 2);
    assert_true(largest == (double)(threads - 1));
  }
}

TEST(a_kernel_gets_the_identity_of_a_reduced_argument) {
  int64_t sum = 0;
  double largest = 1e9;
  fold_ids(cfg_of(8, 4), -1, &sum, &largest);
  assert_true(largest == 1e9);
}

TEST(a_reduced_argument_has_an_element_for_each_block_of_a_3d_grid) {
  int64_t sum = 0;
  double largest = -1;
  fold_ids(chpl_gpu_init_kernel_cfg_3d("fold_ids", 2, 3, 4, 5, 2, 3, 3, 0, 2, 0, HERE), -1, &sum,
           &largest);
  assert_int_equal(wrapped_count, 24);
  assert_int_equal(sum, 45 * (3 * 2) * (4 * 3)); /* ids 0 to 9 in x, for each y and z */
}

TEST(no_wrapper_runs_after_a_halt_or_an_empty_launch) {
  int64_t sum = 0;
  double largest = -1;
  assert_raises(fold_ids(cfg_of(128, 64), 70, &sum, &largest), HALT, "70");
  assert_int_equal(wrapper_calls, 0);
  fold_ids(cfg_of(0, 64), -1, &sum, &largest);
  assert_int_equal(wrapper_calls, 0);
  assert_true(sum == 0 && largest == -1);
}

static void failing_wrapper(void *data, int n, void *val, int *idx) {
  (void)data;
  chpl_gpu_sum_reduce_int64_t(NULL, n, val, idx);
}

TEST(a_failure_inside_a_wrapper_is_raised_once_by_the_launch) {
  int64_t sum = 0;
  double largest = -1;
  void *cfg = cfg_of(4, 4);
  assert_raises_at_site(chpl_gpu_arg_reduce(cfg, &sum, 4, failing_wrapper), INVALID, "4", "8");
  assert_raises_at_site(chpl_gpu_arg_reduce(cfg, &sum, 8, NULL), INVALID, "wrapper");
  chpl_gpu_arg_reduce(cfg, &sum, sizeof sum, failing_wrapper);
  chpl_gpu_arg_pass(cfg, INT64(-1));
  chpl_gpu_arg_reduce(cfg, &largest, sizeof largest, chpl_gpu_max_reduce_double);
  assert_raises_at_site(finish_launch(cfg, NULL), BAD_ARGUMENT, "NULL");
  assert_true(largest == -1);
}
