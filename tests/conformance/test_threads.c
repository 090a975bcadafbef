/* Many threads at once, and many one after another. */
#include <stdatomic.h>

#include "tests/conformance/suite.h"

enum { THREADS = 12, ROUNDS = 40, N = 500 };

typedef struct {
  atomic_int mistakes;
  _Atomic(void *) orphan; /* a block that the next thread frees */
  int32_t file_indices[THREADS];
} crowd_t;

static void work_one_round(crowd_t *crowd, int value) {
  int host[N];
  for (int i = 0; i < N; i++)
    host[i] = i;
  int *array = chpl_gpu_mem_array_alloc(sizeof host, 0, HERE);
  chpl_gpu_copy_host_to_device(chpl_gpu_get_device(), array, host, sizeof host, 0, HERE);
  LAUNCH("add_to_each", N, 64, &array, &value, INT64(N));
  LAUNCH("reverse_each_block", 32, 32, &array, INT64(2));
  void *cfg = chpl_gpu_init_kernel_cfg("add_and_spoil", 1, 1, 2, 0, 0, 1, HERE);
  int total = 1;
  chpl_gpu_arg_host_register(cfg, &total, sizeof total);
  chpl_gpu_arg_offload(cfg, &value, sizeof value);
  finish_launch(cfg, NULL);
  load(host, array, sizeof host);
  crowd->mistakes += total != value + 1;
  for (int i = 0; i < N; i++)
    crowd->mistakes += host[i] != (i < 2 ? 1 - i : i) + value;
  crowd->mistakes += chpl_gpu_get_alloc_size(&array[N - 1]) != sizeof host;
  chpl_gpu_mem_free(atomic_exchange(&crowd->orphan, array), HERE);
}

static void work_in_a_crowd(void *context, int k) {
  crowd_t *crowd = context;
  chpl_gpu_init();
  crowd->file_indices[k] = chpl_gpu_register_filename("crowd.chpl");
  for (int round = 0; round < ROUNDS; round++) {
    (void)chpl_gpu_set_device((k + round) % (chpl_gpu_num_devices > 1 ? 2 : 1));
    work_one_round(crowd, 1000 * k + round);
    if (round % 8 == k % 8)
      chpl_gpu_task_end();
  }
  chpl_gpu_finalize();
}

static void check_a_crowd(void) {
  crowd_t crowd = {0};
  start_counting();
  run_threads(THREADS, work_in_a_crowd, &crowd);
  chpl_gpu_mem_free(crowd.orphan, HERE);
  assert_int_equal(crowd.mistakes, 0);
  assert_int_equal(counters().kernel_launch, 3 * THREADS * ROUNDS);
  for (int k = 0; k < THREADS; k++)
    assert_int_equal(crowd.file_indices[k], chpl_gpu_register_filename("crowd.chpl"));
}

TEST(many_threads_work_at_once) {
  check_a_crowd();
}

TEST(many_threads_share_one_stream) {
  chpl_gpu_use_stream_per_task = false;
  check_a_crowd();
}

static void halt_and_check(void *mistakes, int k) {
  chpl_gpu_push_error_handler(NULL, NULL);
  for (int64_t code = k; code < 10 * THREADS; code += THREADS) {
    AND_WAIT(LAUNCH("halt_with_code", 1, 1, &code));
    *(atomic_int *)mistakes +=
        chpl_gpu_last_error() != CHPL_GPU_ERR_HALT || chpl_gpu_last_error_info()->halt_code != code;
  }
  chpl_gpu_pop_error_handler();
}

TEST(threads_that_halt_at_once_each_get_their_own_error) {
  atomic_int mistakes = 0;
  run_threads(THREADS, halt_and_check, &mistakes);
  assert_int_equal(mistakes, 0);
}

static void launch_and_leave(void *count, int k) {
  (void)k;
  LAUNCH("count_threads", 1, 1, &count);
}

TEST(a_thread_that_never_ends_its_task_loses_no_work) {
  int *count = zeroed_array(sizeof *count);
  for (int round = 0; round < 50; round++)
    run_threads(4, launch_and_leave, count);
  assert_ok(chpl_gpu_device_synchronize());
  assert_int_equal(load_int(count), 200);
}
