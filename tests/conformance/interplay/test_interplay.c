/* Where two features meet: views of views, streams in a recording, and one task's end or wait while
 * another goes on. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/conformance/host.h"

TEST(mapping_a_view_leaves_its_block_mapped) {
  int *block = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, sizeof *block);
  int *view = chpl_gpu_map(block, sizeof *block, CHPL_GPU_MAP_WRITE, HERE);
  int *inner = chpl_gpu_map(view, sizeof *view, CHPL_GPU_MAP_WRITE, HERE);
  *inner = 7;
  assert_ok(chpl_gpu_unmap(inner, HERE));
  assert_raises_at_site(chpl_gpu_mem_free(block, SITE), INVALID, "mapped");
  assert_ok(chpl_gpu_unmap(view, HERE));
  assert_int_equal(load_int(block), 7);
}

TEST(offloaded_bytes_may_not_run_past_their_block) {
  void *cfg = cfg_for(NULL, "count_threads", 1, 1, 0);
  assert_raises_at_site(chpl_gpu_arg_offload(cfg, pinned_memory(64), 65), BAD_POINTER, "65", "64");
  chpl_gpu_deinit_kernel_cfg(cfg);
}

TEST(a_stream_set_while_recording_follows_the_last_user_of_a_reused_block) {
  enum { BYTES = 3 * KIB };
  chpl_gpu_stream_t *stream = scratch_stream();
  gate_t *gate = new_gate();
  int *old = chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, 0, BYTES, 0, HERE);
  store_slowly(old, 1);
  chpl_gpu_set_task_sync(false);
  launch_gated(gate);
  store_slowly(old, -1);
  chpl_gpu_mem_free(old, HERE);
  int *cell = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, BYTES);

  assert_ok(chpl_gpu_record_begin(HERE));
  chpl_gpu_set_stream(stream);
  chpl_gpu_memset(cell, 0, BYTES);
  void *recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  open_gate(gate);
  assert_ok(chpl_gpu_replay(recording, HERE));
  chpl_gpu_task_fence();
  assert_int_equal(load_int(cell), 0);
}

TEST(the_first_halt_wins_across_devices_whichever_is_read) {
  need_two_devices();
  chpl_gpu_set_task_sync(false);
  for (int read = 0; read < 2; read++) {
    int *cell = memory_of_kind(CHPL_GPU_PTR_DEVICE, read, sizeof *cell);
    for (int device = 0; device < 2; device++) {
      assert_ok(chpl_gpu_set_device(device));
      LAUNCH("halt_with_code", 1, 1, INT64(10 + device));
    }
    assert_int_equal(assert_raises(load_int(cell), HALT, "")->halt_code, 10);
    chpl_gpu_task_fence();
  }
}

PROGRAM(print_on_each_device) {
  chpl_gpu_init();
  chpl_gpu_set_task_sync(false);
  for (int device = 0; device < chpl_gpu_num_devices; device++) {
    (void)chpl_gpu_set_device(device);
    LAUNCH("print_thread_number", 1, 1, INT64(device));
  }
  chpl_gpu_task_fence();
}

TEST(text_from_several_devices_comes_in_launch_order) {
  assert_string_equal(
      run_cleanly("print_on_each_device", STRINGS(ON_CPU, "CHPL_RT_NUM_GPUS_PER_LOCALE=3")),
      "thread 0 says hello\nthread 1 says hello\nthread 2 says hello\n");
}

PROGRAM(ask_for_the_device_after_finalize) {
  chpl_gpu_init();
  (void)chpl_gpu_set_device(1);
  chpl_gpu_finalize();
  printf("%d %d", chpl_gpu_get_device(), chpl_gpu_running_on_gpu_locale());
}

TEST(the_last_finalize_ends_a_tasks_choice_of_device) {
  assert_string_equal(run_cleanly("ask_for_the_device_after_finalize",
                                  STRINGS(ON_CPU, "CHPL_RT_NUM_GPUS_PER_LOCALE=2")),
                      "0 0");
}

static atomic_bool has_launched;

static void launch_without_waiting(void *gate) {
  chpl_gpu_set_task_sync(false);
  launch_gated(gate);
  has_launched = true;
}

static void *launch_and_end(void *gate) {
  launch_without_waiting(gate);
  return NULL;
}

static void share_the_runtime(void *unused, int k) {
  (void)unused, (void)k;
  chpl_gpu_init();
  chpl_gpu_finalize();
}

TEST(a_thread_that_ends_before_its_kernel_holds_up_no_other) {
  gate_t *gate = new_gate();
  pthread_t launcher;
  has_launched = false;
  assert_int_equal(pthread_create(&launcher, NULL, launch_and_end, gate), 0);
  do
    usleep(10000); /* for it to reach its end, which nothing shows */
  while (!has_launched);
  run_threads(1, share_the_runtime, NULL);
  open_gate(gate);
  pthread_join(launcher, NULL);
  assert_int_equal(gate->passed, 1);
}

static void synchronize(void *unused) {
  (void)unused;
  (void)chpl_gpu_device_synchronize();
}

static void defragment(void *unused) {
  (void)unused;
  (void)chpl_gpu_mem_defrag((void *[]){NULL}, 1, HERE);
}

HOSTED_TEST(a_wait_for_other_tasks_work_yields) {
  void (*const waits[])(void *) = {synchronize, defragment};
  for (size_t i = 0; i < COUNT(waits); i++) {
    gate_t *gate = new_gate();
    task_t *launcher = new_task(0, launch_without_waiting, gate);
    task_t *waiter = new_task(0, waits[i], NULL);
    for (has_launched = false; !has_launched;)
      (void)step_task(launcher);
    bool kept_the_thread = step_task(waiter);
    open_gate(gate);
    while (!step_task(waiter) || !step_task(launcher))
      ;
    assert_false(kept_the_thread);
    assert_int_equal(gate->passed, 1);
  }
}
