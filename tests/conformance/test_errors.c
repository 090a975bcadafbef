/* How errors reach the caller: handlers, the last error and file names. */
#include "tests/conformance/suite.h"

static void fail_at(int32_t ln, int32_t fn) {
  (void)chpl_gpu_init_kernel_cfg("no_such_kernel", 1, 1, 0, 0, 0, 0, ln, fn);
}

static void count_error(const chpl_gpu_error_t *error, void *count) {
  *(int *)count += error->code != CHPL_GPU_OK;
}

TEST(a_null_task_handler_records_and_returns) {
  chpl_gpu_push_error_handler(NULL, NULL);
  fail_at(SITE);
  chpl_gpu_pop_error_handler();
  assert_launches_work();
  assert_int_equal(chpl_gpu_last_error(), CHPL_GPU_ERR_NO_KERNEL);
  assert_int_equal(chpl_gpu_last_error(), CHPL_GPU_OK);
  const chpl_gpu_error_t *error = chpl_gpu_last_error_info();
  assert_int_equal(error->code, CHPL_GPU_ERR_NO_KERNEL);
  assert_string_equal(error->file, SITE_FILE);
  assert_int_equal(error->line, SITE_LINE);
  assert_mentions(error->message, STRINGS("no_such_kernel"));
}

TEST(task_handlers_nest) {
  enum { DEPTH = 20 };
  int counts[DEPTH] = {0};
  for (int i = 0; i < DEPTH; i++)
    chpl_gpu_push_error_handler(count_error, &counts[i]);
  for (int i = 0; i < DEPTH; i++) {
    fail_at(HERE);
    chpl_gpu_pop_error_handler();
  }
  for (int i = 0; i < DEPTH; i++)
    assert_int_equal(counts[i], 1);
  assert_raises_at_site(fail_at(SITE), NO_KERNEL, "");
}

static void fail_once(void *clean_at_first, int k) {
  (void)k;
  *(bool *)clean_at_first = chpl_gpu_last_error() == CHPL_GPU_OK && !chpl_gpu_last_error_info();
  (void)chpl_gpu_set_device(-7);
}

TEST(errors_and_task_handlers_belong_to_one_task) {
  int mine = 0;
  int everyones = 0;
  bool clean_at_first = false;
  chpl_gpu_set_error_handler(count_error, &everyones);
  chpl_gpu_push_error_handler(count_error, &mine);
  fail_at(HERE);
  run_threads(1, fail_once, &clean_at_first);
  chpl_gpu_pop_error_handler();
  watch_for_errors();
  assert_true(clean_at_first);
  assert_int_equal(mine, 1);
  assert_int_equal(everyones, 1);
  assert_int_equal(chpl_gpu_last_error(), CHPL_GPU_ERR_NO_KERNEL);
}

static void jump_out(const chpl_gpu_error_t *error, void *target) {
  longjmp(*(jmp_buf *)target, (int)error->code);
}

static bool jumps_out_of(void (*call)(void)) {
  static jmp_buf target;
  volatile bool jumped = true;
  chpl_gpu_push_error_handler(jump_out, &target);
  if (setjmp(target) == 0) {
    call();
    jumped = false;
  }
  chpl_gpu_pop_error_handler();
  return jumped;
}

static void miss_a_kernel(void) {
  fail_at(HERE);
}

static void free_a_stranger(void) {
  int local = 0;
  chpl_gpu_mem_free(&local, HERE);
}

static void copy_too_much(void) {
  store(zeroed_array(64), host_memory(4096), 4096);
}

static void halt_a_kernel(void) {
  static void *cfg; /* the jump may pass its release by */
  chpl_gpu_deinit_kernel_cfg(cfg);
  cfg = chpl_gpu_init_kernel_cfg("halt_with_code", 1, 1, 1, 0, 0, 0, HERE);
  chpl_gpu_arg_pass(cfg, INT64(1));
  AND_WAIT(chpl_gpu_launch_kernel(cfg));
}

static void add_from_thread(void *array, int k) {
  (void)k;
  LAUNCH("add_to_each", 1, 1, &array, INT(1), INT64(1));
  chpl_gpu_mem_free(chpl_gpu_mem_array_alloc(64, 0, HERE), HERE);
  chpl_gpu_task_end();
}

TEST(a_handler_may_longjmp) {
  void (*const calls[])(void) = {miss_a_kernel, free_a_stranger, copy_too_much, halt_a_kernel};
  int *array = zeroed_array(sizeof *array);
  for (int round = 0; round < 12; round++) {
    assert_true(jumps_out_of(calls[round % 4]));
    run_threads(1, add_from_thread, array); /* which a lock left held would stop */
    assert_int_equal(load_int(array), round + 1);
  }
}

static void use_the_runtime(const chpl_gpu_error_t *error, void *array) {
  (void)error;
  AND_WAIT(LAUNCH("add_to_each", 1, 1, &array, INT(1), INT64(1)));
  run_threads(1, add_from_thread, array);
}

TEST(a_handler_may_use_the_runtime) {
  int *array = zeroed_array(sizeof *array);
  chpl_gpu_push_error_handler(use_the_runtime, array);
  miss_a_kernel();
  free_a_stranger();
  AND_WAIT(LAUNCH("halt_with_code", 1, 1, INT64(1)));
  chpl_gpu_pop_error_handler();
  assert_int_equal(load_int(array), 6);
}

TEST(an_error_without_a_place_has_no_file) {
  const chpl_gpu_error_t *error = assert_raises(chpl_gpu_mem_free(INT(0), 0, 0), BAD_POINTER, "");
  assert_null(error->file);
  assert_int_equal(error->line, 0);
  assert_null(error->kernel);
  assert_null(error->launch_file);
}

TEST(an_unknown_file_index_keeps_the_line) {
  assert_int_equal(assert_raises(fail_at(12, INT32_MAX), NO_KERNEL, "")->line, 12);
  assert_int_equal(assert_raises(fail_at(13, -1), NO_KERNEL, "")->line, 13);
}

TEST(file_names_are_copied_and_keep_their_index) {
  enum { NAMES = 3000 };
  int32_t *indices = host_memory(NAMES * sizeof *indices);
  char name[64];
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < NAMES; i++) {
      (void)snprintf(name, sizeof name, "d\303\251j\303\240 vu/100%%s \"%d\".chpl", i);
      int32_t index = chpl_gpu_register_filename(name);
      assert_int_not_equal(index, 0);
      assert_true(pass == 0 || index == indices[i]);
      indices[i] = index;
    }
  assert_string_equal(assert_raises(fail_at(1, indices[17]), NO_KERNEL, "")->file,
                      "d\303\251j\303\240 vu/100%s \"17\".chpl");
}

PROGRAM(fail_with_the_default_handler) {
  chpl_gpu_init();
  watch_for_errors();
  chpl_gpu_set_error_handler(NULL, NULL);
  printf("before");
  fail_at(SITE);
  printf("after");
}

TEST(the_default_handler_prints_and_exits) {
  outcome_t outcome = run_program("fail_with_the_default_handler", STRINGS(ON_CPU));
  const char start[] = SITE_FILE ":4242: error: ";
  assert_int_equal(outcome.status, 1);
  assert_string_equal(outcome.out, "before");
  assert_int_equal(strncmp(outcome.err, start, strlen(start)), 0);
  assert_mentions(outcome.err, STRINGS("no_such_kernel"));
  assert_string_equal(strchr(outcome.err, '\n'), "\n");
}
