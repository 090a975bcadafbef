/* The time between events, waits with a limit, and the profile's rows. */
#include <math.h>
#include <time.h>

#include "tests/conformance/host.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void destroy_event(void *event) {
  chpl_gpu_event_destroy(event);
}

static chpl_gpu_event_t *timed_event(void) {
  return release_later(chpl_gpu_event_record_timed(HERE), destroy_event);
}

/* store_slowly counts 15 ms at the clock's stated rate, which a GPU may exceed. */
static const double least_slow_seconds = 0.005;

TEST(timed_events_measure_the_work_between_them) {
  int *cell = zeroed_array(sizeof *cell);
  chpl_gpu_set_task_sync(false);
  double began = now(), forwards, backwards, none;
  chpl_gpu_event_t *start = timed_event();
  store_slowly(cell, 1);
  chpl_gpu_event_t *end = timed_event();
  assert_ok(chpl_gpu_event_elapsed(start, end, &forwards, HERE));
  assert_true(forwards > least_slow_seconds && forwards < 1.01 * (now() - began));
  assert_true(chpl_gpu_event_done(end));
  assert_ok(chpl_gpu_event_elapsed(end, start, &backwards, HERE));
  assert_ok(chpl_gpu_event_elapsed(end, end, &none, HERE));
  assert_true(fabs(forwards + backwards) < 1e-6 && none == 0);
}

TEST(timed_events_outlive_their_stream_and_order_other_streams) {
  int *cell = zeroed_array(sizeof *cell);
  chpl_gpu_task_fence();
  chpl_gpu_set_task_sync(false);
  chpl_gpu_stream_t *stream = chpl_gpu_stream_create();
  chpl_gpu_set_stream(stream);
  chpl_gpu_event_t *start = timed_event();
  store_slowly(cell, 7);
  chpl_gpu_event_t *stored = timed_event();
  chpl_gpu_set_stream(NULL);
  assert_ok(chpl_gpu_event_wait(stored));
  chpl_gpu_event_t *end = timed_event();
  assert_int_equal(load_int(cell), 7);
  assert_ok(chpl_gpu_stream_destroy(stream));
  double seconds;
  assert_ok(chpl_gpu_event_elapsed(start, end, &seconds, HERE));
  assert_true(seconds > least_slow_seconds);
}

TEST(timed_events_alone_have_a_time_and_only_on_one_device) {
  chpl_gpu_event_t *timed = timed_event(), *plain = chpl_gpu_event_record();
  double seconds = 5;
  assert_raises_at_site(chpl_gpu_event_elapsed(timed, plain, &seconds, SITE), INVALID,
                        "second event", "event_record_timed");
  assert_raises_at_site(chpl_gpu_event_elapsed(timed, timed, NULL, SITE), INVALID, "NULL");
  chpl_gpu_event_destroy(plain);
  assert_raises_at_site(chpl_gpu_event_elapsed(plain, timed, &seconds, SITE), INVALID, "destroyed");
  if (chpl_gpu_num_devices > 1) {
    assert_ok(chpl_gpu_set_device(1));
    assert_raises_at_site(chpl_gpu_event_elapsed(timed, timed_event(), &seconds, SITE), INVALID,
                          "devices 0 and 1");
  }
  assert_true(seconds == 5);
}

/* ---- Waits with a limit ---- */

/* With a NULL event it waits for the task's work. */
static bool ends_within(chpl_gpu_event_t *event, double seconds) {
  bool done;
  assert_ok(event ? chpl_gpu_event_synchronize_for(event, seconds, &done, HERE)
                  : chpl_gpu_task_fence_for(seconds, &done, HERE));
  return done;
}

TEST(limited_wait_gives_up_and_leaves_the_work_running) {
  chpl_gpu_set_task_sync(false);
  for (int way = 0; way < 3; way++) {
    chpl_gpu_set_stream(way == 2 ? scratch_stream() : NULL);
    gate_t *gate = new_gate();
    launch_gated(gate);
    chpl_gpu_event_t *event = way == 1 ? timed_event() : NULL;
    chpl_gpu_set_stream(NULL);
    assert_false(ends_within(event, 0));
    double began = now();
    assert_false(ends_within(event, 0.005));
    assert_true(now() - began >= 0.005);
    open_gate(gate);
    assert_true(ends_within(event, way ? INFINITY : 100));
    assert_int_equal(gate->passed, 1);
    assert_true(ends_within(event, 0));
  }
}

TEST(limited_wait_for_an_event_ignores_later_work) {
  gate_t *gate = new_gate();
  chpl_gpu_set_task_sync(false);
  chpl_gpu_event_t *before = timed_event();
  launch_gated(gate);
  assert_true(ends_within(before, 100));
  assert_false(ends_within(NULL, 0));
  open_gate(gate);
  chpl_gpu_task_fence();
  assert_int_equal(gate->passed, 1);
}

TEST(limited_wait_raises_a_halt_and_refuses_a_bad_limit) {
  bool done;
  chpl_gpu_set_task_sync(false);
  LAUNCH("halt_between_barriers", 1, 1, INT64(0));
  assert_raises(chpl_gpu_task_fence_for(100, &done, HERE), HALT, "gives up");
  assert_true(done);
  assert_raises_at_site(chpl_gpu_task_fence_for(-1, &done, SITE), INVALID, "-1");
  assert_raises_at_site(chpl_gpu_task_fence_for(NAN, &done, SITE), INVALID, "nan");
  assert_raises_at_site(chpl_gpu_task_fence_for(1, NULL, SITE), INVALID, "NULL");
  assert_raises_at_site(chpl_gpu_event_synchronize_for(NULL, 1, &done, SITE), INVALID, "NULL");
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_raises_at_site(chpl_gpu_task_fence_for(1, &done, SITE), INVALID, "recording");
  chpl_gpu_record_free(chpl_gpu_record_end(HERE));
}

static void wait_behind(void *gate) {
  chpl_gpu_set_task_sync(false);
  launch_gated(gate);
  chpl_gpu_task_fence_for(INFINITY, &(bool){false}, HERE);
}

HOSTED_TEST(limited_wait_lets_other_tasks_run) {
  gate_t *gate = new_gate();
  task_t *task = new_task(0, wait_behind, gate);
  assert_false(step_task(task));
  open_gate(gate);
  while (!step_task(task))
    ;
  assert_int_equal(gate->passed, 1);
}

/* ---- The profile ---- */

PROGRAM(read_the_profile) {
  chpl_gpu_init();
  watch_for_errors();
  int *cells = zeroed_array(100 * sizeof *cells), host[100];
  gate_t *gate = new_gate();
  assert_ok(chpl_gpu_profile_clear(HERE));
  assert_int_equal(chpl_gpu_profile_rows(NULL, 0, HERE), 0);
  for (int i = 0; i < 2; i++) {
    LAUNCH_AT_SITE("store_later", 1, 1, &cells, &i, INT64(ticks_in(15)));
    assert_ok(chpl_gpu_copy(host, cells, sizeof host, 0, 0));
  }
  chpl_gpu_set_task_sync(false);
  launch_gated(gate);
  chpl_gpu_profile_row_t rows[3] = {[1].line = -5};
  assert_int_equal(chpl_gpu_profile_rows(rows, 1, HERE), 2);
  assert_int_equal(rows[1].line, -5);
  assert_int_equal(chpl_gpu_profile_rows(rows, COUNT(rows), HERE), 2);
  const chpl_gpu_profile_row_t *kernel = &rows[0], *copy = &rows[1];
  assert_string_equal(kernel->name, "store_later");
  assert_string_equal(kernel->file, SITE_FILE);
  assert_true(kernel->kind == CHPL_GPU_PROFILE_KERNEL && kernel->line == SITE_LINE);
  assert_true(kernel->count == 2 && kernel->timed == 2 && kernel->device == 0);
  assert_true(kernel->longest_seconds > least_slow_seconds &&
              kernel->seconds > kernel->longest_seconds + least_slow_seconds);
  assert_true(copy->kind == CHPL_GPU_PROFILE_COPY && !copy->file && copy->bytes == 2 * sizeof host);
  assert_raises_at_site(chpl_gpu_profile_rows(NULL, 1, SITE), INVALID, "NULL");
  assert_ok(chpl_gpu_profile_clear(HERE));
  open_gate(gate);
  chpl_gpu_task_fence();
  assert_int_equal(chpl_gpu_profile_rows(rows, COUNT(rows), HERE), 1);
  assert_string_equal(rows[0].name, "await_flag");
}

/* In place, the selection first copies its input, which is part of its own time. */
PROGRAM(profile_a_recorded_algorithm) {
  chpl_gpu_init();
  int *items = array_of((int[]){5, 6, 7}, 3 * sizeof *items);
  const bool *flags = array_of((bool[]){false, true, true}, 3);
  int64_t *count = zeroed_array(sizeof *count);
  assert_ok(chpl_gpu_record_begin(HERE));
  assert_ok(chpl_gpu_select(sizeof *items, items, items, flags, 3, count, HERE));
  void *recording = chpl_gpu_record_end(HERE);
  chpl_gpu_task_fence();
  assert_ok(chpl_gpu_profile_clear(HERE));
  assert_ok(chpl_gpu_replay(recording, HERE));
  chpl_gpu_task_fence();
  chpl_gpu_profile_row_t row;
  assert_int_equal(chpl_gpu_profile_rows(&row, 1, HERE), 1);
  assert_true(row.kind == CHPL_GPU_PROFILE_ALGORITHM && row.count == 1);
  assert_int_equal(load_int(items), 6);
  chpl_gpu_record_free(recording);
}

TEST(a_recorded_algorithm_has_one_row_in_the_profile) {
  outcome_t outcome =
      run_program("profile_a_recorded_algorithm",
                  STRINGS("CHPL_GPU_PROFILE=on", "CHPL_GPU_MEM_STRATEGY=array_on_device"));
  assert_int_equal(outcome.status, 0);
}

PROGRAM(read_no_profile) {
  chpl_gpu_init();
  watch_for_errors();
  assert_raises_at_site(chpl_gpu_profile_rows(NULL, 0, SITE), INVALID, "CHPL_GPU_PROFILE");
}

TEST(profile_rows_are_there_on_request) {
  outcome_t outcome = run_program(
      "read_the_profile", STRINGS("CHPL_GPU_PROFILE=on", "CHPL_GPU_MEM_STRATEGY=array_on_device"));
  assert_int_equal(outcome.status, 0);
  assert_true(mentions(outcome.err, "await_flag") && !mentions(outcome.err, "store_later"));
  run_cleanly("read_no_profile", STRINGS(ON_CPU, "CHPL_GPU_PROFILE"));
}
