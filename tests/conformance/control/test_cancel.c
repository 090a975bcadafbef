/* Cancelling launches on the CPU. */
#include <signal.h>
#include <unistd.h>

#include "tests/conformance/suite.h"

static void need_cancelling(void) {
  skip_unless(backend_is("cpu"), "needs the CPU back end");
#ifdef __SANITIZE_THREAD__
  skip_unless(false, "ThreadSanitizer holds signals back");
#endif
}

static bool has_started(const int *flags) {
  return __atomic_load_n(flags, __ATOMIC_SEQ_CST);
}

static void start_endless(const char *name, int64_t threads) {
  int *flags = pinned_memory(2 * sizeof *flags);
  chpl_gpu_set_task_sync(false);
  LAUNCH_AT_SITE(name, threads, 64, &flags);
  for (bool done; !has_started(flags);) {
    assert_ok(chpl_gpu_task_fence_for(0.001, &done, HERE));
    assert_false(done);
  }
}

static void assert_was_cancelled(const char *name) {
  const chpl_gpu_error_t *error = assert_raises_at_site(chpl_gpu_task_fence(), HALT, "cancelled");
  assert_true(error->halt_code == CHPL_GPU_HALT_CANCELLED);
  assert_string_equal(error->kernel, name);
}

static void cancel_endless(const char *name, int64_t threads) {
  start_endless(name, threads);
  assert_ok(chpl_gpu_stream_cancel(NULL, HERE));
  assert_was_cancelled(name);
}

TEST(cancel_stops_endless_kernels_and_the_device_goes_on) {
  need_cancelling();
  for (const char *const *name =
           STRINGS("endless_loop", "endless_maths", "endless_barriers", "endless_fibers");
       *name; name++) {
    cancel_endless(*name, 1);
    cancel_endless(*name, 1 << 30);
    assert_launches_work();
    assert_raises(AND_WAIT(LAUNCH("halt_between_barriers", 64, 64, INT64(5))), HALT, "5 gives up");
  }
}

TEST(cancel_stops_a_kernel_that_is_nearly_always_in_memcpy) {
  need_cancelling();
#ifdef __SANITIZE_ADDRESS__
  skip_unless(false, "a thread cannot be taken out of AddressSanitizer's memcpy");
#endif
  cancel_endless("endless_copies", 1);
  assert_launches_work();
}

TEST(cancel_drops_queued_launches_but_not_other_work) {
  need_cancelling();
  enum { N = 100 };
  int *cells = zeroed_array(N * sizeof *cells), *others = zeroed_array(sizeof *others);
  chpl_gpu_stream_t *other = scratch_stream(), *own = scratch_stream();
  gate_t *gate = new_gate();
  chpl_gpu_set_stream(own);
  start_endless("endless_loop", 1);
  assert_ok(chpl_gpu_fill(cells, INT(1), sizeof *cells, N, HERE));
  LAUNCH("add_to_each", N, 64, &cells, INT(1000), INT64(N));
  assert_ok(chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_INT32, cells, cells, N, HERE));
  chpl_gpu_set_stream(other);
  launch_gated(gate);
  LAUNCH("add_to_each", 1, 1, &others, INT(3), INT64(1));
  assert_ok(chpl_gpu_stream_cancel(own, HERE));
  chpl_gpu_set_stream(own);
  LAUNCH("add_to_each", N, 64, &cells, INT(5), INT64(N));
  open_gate(gate);
  assert_was_cancelled("endless_loop");
  assert_int_equal(load_int(cells + N - 1), N + 5);
  assert_int_equal(gate->passed, 1);
  assert_int_equal(load_int(others), 3);
}

TEST(cancel_of_work_that_has_ended_changes_nothing) {
  need_cancelling();
  assert_launches_work();
  assert_ok(chpl_gpu_stream_cancel(NULL, HERE));
  chpl_gpu_stream_t *stream = chpl_gpu_stream_create();
  assert_ok(chpl_gpu_stream_cancel(stream, HERE));
  assert_ok(chpl_gpu_stream_destroy(stream));
  assert_raises_at_site(chpl_gpu_stream_cancel(stream, SITE), INVALID, "destroyed");
  assert_launches_work();
}

typedef struct {
  chpl_gpu_stream_t *stream;
  int *flags;
  void *recording;
  chpl_gpu_status_t status;
} watched_t;

static void run_or_watch(void *context, int k) {
  watched_t *watched = context;
  if (k) {
    while (!has_started(watched->flags))
      usleep(100);
    chpl_gpu_stream_cancel(watched->stream, HERE);
    return;
  }
  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_set_task_sync(true);
  chpl_gpu_set_stream(watched->stream);
  if (watched->recording)
    chpl_gpu_replay(watched->recording, HERE);
  else
    LAUNCH("endless_loop", 1, 1, &watched->flags);
  watched->status = chpl_gpu_last_error();
  chpl_gpu_pop_error_handler();
}

TEST(cancel_frees_a_task_that_waits_for_its_launch_or_replay) {
  need_cancelling();
  for (int replays = 0; replays < 2; replays++) {
    watched_t watched = {scratch_stream(), .flags = pinned_memory(2 * sizeof(int))};
    if (replays) {
      assert_ok(chpl_gpu_record_begin(HERE));
      LAUNCH("endless_loop", 1, 1, &watched.flags);
      watched.recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
    }
    run_threads(2, run_or_watch, &watched);
    assert_int_equal(watched.status, CHPL_GPU_ERR_HALT);
  }
}

static volatile sig_atomic_t own_signals;

static void count_signal(int number) {
  own_signals += number == SIGSYS;
}

/* A thread that is stopped inside malloc must hold nobody up. */
PROGRAM(cancel_inside_malloc_beside_a_handler) {
  assert_true(signal(SIGSYS, count_signal) != SIG_ERR);
  chpl_gpu_init();
  watch_for_errors();
  for (int round = 0; round < 20; round++)
    cancel_endless("endless_heap", 256);
  int *failures = zeroed_array(sizeof *failures);
  LAUNCH("heap_churn", 128, 32, INT(12), &failures);
  assert_int_equal(load_int(failures), 0);
  assert_ok(chpl_gpu_kernel_heap_reset(HERE));
  void **whole = zeroed_array(sizeof *whole);
  LAUNCH("heap_probe", 1, 1, &(uint64_t){0}, &(uint64_t){64 * (uint64_t)MIB}, &whole);
  assert_non_null(*(void **)fetch(whole, sizeof *whole));
  assert_int_equal(raise(SIGSYS), 0);
  assert_int_equal(own_signals, 1);
}

TEST(cancel_keeps_the_heap_working_and_the_programs_handler) {
  need_cancelling();
  run_cleanly("cancel_inside_malloc_beside_a_handler", NULL);
}

enum { PRINTING_ROUNDS = 8 };

PROGRAM(cancel_inside_printf) {
  chpl_gpu_init();
  watch_for_errors();
  for (int round = 0; round < PRINTING_ROUNDS; round++) {
    start_endless("endless_printing", 1);
    assert_ok(chpl_gpu_stream_cancel(NULL, HERE));
    LAUNCH("print_thread_number", 1, 1, INT64(0));
    assert_was_cancelled("endless_printing");
  }
}

TEST(cancel_inside_printf_loses_no_text_of_later_launches) {
  need_cancelling();
  assert_int_equal(strlen(run_cleanly("cancel_inside_printf", NULL)),
                   PRINTING_ROUNDS * strlen("thread 0 says hello\n"));
}

TEST(cancel_is_refused_on_a_gpu) {
  skip_unless(!backend_is("cpu"), "needs a GPU's back end");
  assert_raises_at_site(chpl_gpu_stream_cancel(NULL, SITE), UNSUPPORTED, "CPU");
}
