/* Launches that are refused: each names its cause and its line, and runs nothing. */
#include "tests/conformance/suite.h"

static void launch_3d(int *count, int gx, int gy, int gz, int bx, int by, int bz) {
  finish_launch(
      chpl_gpu_init_kernel_cfg_3d("count_threads", gx, gy, gz, bx, by, bz, 1, 0, 0, 0, SITE),
      ARGUMENTS(&count));
}

static void assert_nothing_ran(const int *count) {
  assert_int_equal(load_int(count), 0);
  assert_launches_work();
}

TEST(a_bad_block_size_names_the_value_and_the_limit) {
  int *count = zeroed_array(sizeof *count);
  const char *limit = number(ATTRIBUTE(MAX_THREADS_PER_BLOCK));
  const int sizes[] = {0, -1, 2048, INT32_MAX, INT32_MIN};
  start_counting();
  for (size_t i = 0; i < COUNT(sizes); i++) {
    const char *size = number(sizes[i]);
    assert_raises_at_site(LAUNCH_AT_SITE("count_threads", 5000, sizes[i], &count), INVALID, size,
                          limit);
    assert_raises_at_site(
        finish_launch(cfg_for(NULL, "count_threads", 5000, sizes[i], 0), ARGUMENTS(&count)),
        INVALID, size, limit);
  }
  assert_raises_at_site(launch_3d(count, 1, 1, 1, 32, 32, 2), INVALID, "2048|32x32x2", limit);
  assert_raises_at_site(launch_3d(count, 1, 1, 1, 1, 1, 2000), INVALID, "2000",
                        number(ATTRIBUTE(MAX_BLOCK_DIM_Z)));
  assert_raises_at_site(launch_3d(count, 1, 1, 1, 65536, 65536, 1), INVALID, "65536");
  assert_int_equal(counters().kernel_launch, 0);
  assert_nothing_ran(count);
}

TEST(a_grid_given_in_blocks_must_fit_the_device) {
  skip_unless(ATTRIBUTE(MAX_GRID_DIM_Y) == 65535, "this device takes any grid");
  int *count = zeroed_array(sizeof *count);
  assert_raises_at_site(launch_3d(count, 1, 65536, 1, 1, 1, 1), INVALID, "65536", "65535");
  assert_raises_at_site(launch_3d(count, 1, 1, 65536, 1, 1, 1), INVALID, "65536", "65535");
  assert_nothing_ran(count);
  launch_3d(count, 1, 65535, 1, 1, 1, 1);
  assert_int_equal(load_int(count), 65535);
}

TEST(an_endless_grid_is_refused_and_never_cut_short) {
  int *count = zeroed_array(sizeof *count);
  assert_raises_at_site(LAUNCH_AT_SITE("count_threads", INT64_MAX, 256, &count), INVALID, "");
  assert_nothing_ran(count);
}

TEST(a_misspelt_kernel_suggests_the_nearest) {
  int *count = zeroed_array(sizeof *count);
  void *cfg = &cfg;
  assert_raises_at_site(cfg = chpl_gpu_init_kernel_cfg("count_thraeds", 1, 1, 1, 0, 0, 0, SITE),
                        NO_KERNEL, "count_thraeds", "count_threads");
  assert_null(cfg);
  assert_raises(cfg = chpl_gpu_get_kernel(NULL, "add_to_eahc"), NO_KERNEL, "add_to_eahc",
                "add_to_each");
  assert_null(cfg);
  assert_raises_at_site(LAUNCH_AT_SITE("%s%n%s", 1, 1, &count), NO_KERNEL, "%s%n%s");
  assert_raises_at_site(LAUNCH_AT_SITE("", 1, 1, &count), NO_KERNEL, "");
  char *long_name = memset(host_memory(MIB), 'k', MIB);
  assert_raises_at_site(LAUNCH_AT_SITE(long_name, 1, 1, &count), NO_KERNEL, "kkkkkkkk");
  assert_nothing_ran(count);
}

TEST(a_wrong_argument_count_gives_both_counts) {
  int *cell = zeroed_array(sizeof *cell);
  assert_raises_at_site(LAUNCH_AT_SITE("add_to_each", 1, 1, &cell, INT(1)), INVALID, "add_to_each",
                        "2", "3");
  assert_raises_at_site(LAUNCH_AT_SITE("add_to_each", 1, 1, &cell, INT(1), INT64(1), INT(1)),
                        INVALID, "add_to_each", "4", "3");
  /* Two short, which must not pass for a kernel that takes the launch site. */
  assert_raises_at_site(LAUNCH_AT_SITE("add_to_each", 1, 1, &cell), INVALID, "1", "3");
  assert_raises_at_site(finish_launch(cfg_for(NULL, "add_to_each", 1, 1, 0), ARGUMENTS(&cell)),
                        INVALID, "1", "3");
  assert_raises_at_site(
      finish_launch(chpl_gpu_init_kernel_cfg("add_to_each", 1, 1, 3, 0, 0, 0, SITE),
                    ARGUMENTS(&cell, INT(1))),
      INVALID, "2", "3");
  assert_raises_at_site(
      finish_launch(chpl_gpu_init_kernel_cfg("add_to_each", 1, 1, -1, 0, 0, 0, SITE), NULL),
      INVALID, "-1");
  assert_nothing_ran(cell);
}

TEST(one_argument_too_many_is_refused) {
  int *cell = zeroed_array(sizeof *cell);
  assert_raises_at_site(finish_launch(cfg_for(NULL, "add_to_each", 1, 1, 0),
                                      ARGUMENTS(&cell, INT(0), INT64(1), INT(1))),
                        INVALID, "3");
  assert_nothing_ran(cell);
}

TEST(a_value_of_the_wrong_size_may_be_given_again) {
  int *cell = zeroed_array(sizeof *cell);
  void *cfg = cfg_for(NULL, "add_to_each", 1, 1, 0);
  assert_ok(chpl_gpu_arg_value(cfg, &cell, sizeof cell));
  chpl_gpu_status_t status = CHPL_GPU_OK;
  assert_raises_at_site(status = chpl_gpu_arg_value(cfg, INT64(5), 8), INVALID, "8", "4");
  assert_int_equal(status, CHPL_GPU_ERR_INVALID);
  assert_raises_at_site(chpl_gpu_arg_value(cfg, host_memory(40000), 40000), INVALID, "40000",
                        "limit");
  finish_launch(cfg, ARGUMENTS(INT(5), INT64(1)));
  assert_int_equal(load_int(cell), 5);
}

TEST(more_shared_memory_than_the_device_has_is_refused) {
  int *count = zeroed_array(sizeof *count);
  const size_t sizes[] = {(size_t)ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) + 1,
                          ((size_t)1 << 32) + 16, SIZE_MAX};
  for (size_t i = 0; i < COUNT(sizes); i++)
    assert_raises_at_site(
        finish_launch(cfg_for(NULL, "count_threads", 1, 1, sizes[i]), ARGUMENTS(&count)), INVALID,
        "shared", "limit", i < 2 ? number((int64_t)sizes[i]) : "");
  assert_nothing_ran(count);
}

TEST(missing_launch_arguments_are_refused) {
  chpl_gpu_kernel_t *kernel = chpl_gpu_get_kernel(NULL, "count_threads");
  assert_raises_at_site(chpl_gpu_init_kernel_cfg(NULL, 1, 1, 1, 0, 0, 0, SITE), INVALID, "");
  assert_raises_at_site(chpl_gpu_kernel_cfg(kernel, NULL, NULL, 0, SITE), INVALID, "");
  assert_raises(chpl_gpu_get_kernel(NULL, NULL), INVALID, "");
  void *cfg = cfg_for(NULL, "count_threads", 1, 1, 0);
  assert_raises_at_site(chpl_gpu_arg_value(cfg, NULL, sizeof(void *)), BAD_ARGUMENT, "");
  chpl_gpu_deinit_kernel_cfg(cfg);
}

TEST(calls_on_a_failed_config_do_nothing) {
  int value = 1;
  start_counting();
  chpl_gpu_pid_offload(NULL, 0, sizeof value);
  (void)chpl_gpu_arg_value(NULL, &value, sizeof value);
  chpl_gpu_arg_offload(NULL, &value, sizeof value);
  chpl_gpu_arg_host_register(NULL, &value, sizeof value);
  finish_launch(NULL, ARGUMENTS(&value));
  assert_int_equal(chpl_gpu_last_error(), CHPL_GPU_OK);
  assert_int_equal(counters().kernel_launch, 0);
}

TEST(a_released_config_is_refused) {
  int *count = zeroed_array(sizeof *count);
  void *cfg = cfg_for(NULL, "count_threads", 1, 1, 0);
  chpl_gpu_arg_pass(cfg, &count);
  chpl_gpu_deinit_kernel_cfg(cfg);
  assert_raises(chpl_gpu_launch_kernel(cfg), INVALID, "");
  assert_raises(chpl_gpu_arg_pass(cfg, &count), INVALID, "");
  assert_raises(chpl_gpu_deinit_kernel_cfg(cfg), INVALID, "");
  assert_nothing_ran(count);
}
