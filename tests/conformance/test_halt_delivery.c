/* Who is told of a halt: the task that launched, every explicit wait that covers the launch, and
 * the process's exit if nobody else was. */
#include "tests/conformance/suite.h"

typedef struct {
  chpl_gpu_status_t (*wait)(void *what);
  void *what;
  chpl_gpu_status_t status;
} waiter_t;

static chpl_gpu_status_t for_event(void *event) {
  return chpl_gpu_event_synchronize(event);
}

static chpl_gpu_status_t for_stream(void *stream) {
  return chpl_gpu_stream_synchronize(stream);
}

static chpl_gpu_status_t for_device(void *unused) {
  (void)unused;
  return chpl_gpu_device_synchronize();
}

static chpl_gpu_status_t for_own_work(void *cell) {
  LAUNCH("count_threads", 1, 1, (void *)&cell);
  chpl_gpu_task_fence();
  return chpl_gpu_last_error();
}

static void wait_and_end(void *context, int k) {
  (void)k;
  waiter_t *waiter = context;
  chpl_gpu_push_error_handler(NULL, NULL);
  waiter->status = waiter->wait(waiter->what);
  chpl_gpu_pop_error_handler();
  chpl_gpu_task_end();
}

static chpl_gpu_status_t another_task_waits(chpl_gpu_status_t (*wait)(void *), void *what) {
  waiter_t waiter = {.wait = wait, .what = what};
  run_threads(1, wait_and_end, &waiter);
  return waiter.status;
}

static void halt_unawaited(int64_t code) {
  (void)chpl_gpu_set_task_sync(false);
  LAUNCH("halt_with_code", 1, 1, &code);
}

static void destroy_event(void *event) {
  chpl_gpu_event_destroy(event);
}

static chpl_gpu_event_t *scratch_event(void) {
  return release_later(chpl_gpu_event_record(), destroy_event);
}

TEST(another_tasks_own_fence_does_not_see_a_halt) {
  int *cell = zeroed_array(sizeof *cell);
  halt_unawaited(1);
  assert_ok(another_task_waits(for_own_work, cell));
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

TEST(another_tasks_wait_for_the_device_fails_and_the_launcher_is_still_told) {
  halt_unawaited(1);
  assert_int_equal(another_task_waits(for_device, NULL), CHPL_GPU_ERR_HALT);
  assert_raises(chpl_gpu_task_fence(), HALT, "");
  assert_ok(another_task_waits(for_device, NULL));
}

TEST(an_event_covers_only_the_halts_before_it) {
  assert_launches_work();
  chpl_gpu_event_t *before = scratch_event();
  halt_unawaited(1);
  chpl_gpu_event_t *after = scratch_event();
  assert_int_equal(another_task_waits(for_event, after), CHPL_GPU_ERR_HALT);
  assert_ok(another_task_waits(for_event, before));
  assert_raises(chpl_gpu_task_fence(), HALT, "");
  assert_int_equal(another_task_waits(for_event, after), CHPL_GPU_ERR_HALT);
  assert_ok(another_task_waits(for_event, scratch_event()));
}

TEST(a_stream_covers_its_own_halts_and_those_that_it_follows) {
  chpl_gpu_stream_t *first = scratch_stream(), *second = scratch_stream();
  chpl_gpu_stream_t *unrelated = scratch_stream();
  (void)chpl_gpu_set_stream(first);
  halt_unawaited(1);
  chpl_gpu_event_t *event = scratch_event();
  (void)chpl_gpu_set_stream(second);
  assert_ok(chpl_gpu_event_wait(event));
  (void)chpl_gpu_set_stream(NULL);
  assert_int_equal(another_task_waits(for_stream, first), CHPL_GPU_ERR_HALT);
  assert_int_equal(another_task_waits(for_stream, second), CHPL_GPU_ERR_HALT);
  assert_ok(another_task_waits(for_stream, unrelated));
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

TEST(a_stream_that_joins_many_others_covers_them_all) {
  enum { STREAMS = 100 };
  chpl_gpu_stream_t *joiner = scratch_stream(), *first = NULL;
  int *cell = zeroed_array(sizeof *cell);
  (void)chpl_gpu_set_task_sync(false);
  for (int k = 0; k < STREAMS; k++) {
    chpl_gpu_stream_t *stream = k ? chpl_gpu_stream_create() : (first = scratch_stream());
    (void)chpl_gpu_set_stream(stream);
    if (stream == first)
      halt_unawaited(1);
    else
      LAUNCH("count_threads", 1, 1, (void *)&cell);
    chpl_gpu_event_t *event = chpl_gpu_event_record();
    (void)chpl_gpu_set_stream(joiner);
    assert_ok(chpl_gpu_event_wait(event));
    chpl_gpu_event_destroy(event);
    if (stream != first)
      assert_ok(chpl_gpu_stream_destroy(stream));
  }
  (void)chpl_gpu_set_stream(NULL);
  assert_int_equal(another_task_waits(for_stream, joiner), CHPL_GPU_ERR_HALT);
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

TEST(an_event_on_another_device_covers_the_chosen_stream) {
  need_two_devices();
  (void)chpl_gpu_set_stream(scratch_stream());
  halt_unawaited(1);
  assert_ok(chpl_gpu_set_device(1));
  assert_int_equal(another_task_waits(for_event, scratch_event()), CHPL_GPU_ERR_HALT);
  (void)chpl_gpu_set_stream(NULL);
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

static chpl_gpu_status_t for_device_after(void *event) {
  if (chpl_gpu_set_device(1) != CHPL_GPU_OK || chpl_gpu_event_wait(event) != CHPL_GPU_OK)
    return CHPL_GPU_ERR_INVALID;
  return chpl_gpu_device_synchronize();
}

TEST(a_wait_for_a_device_covers_what_its_streams_follow_on_another) {
  need_two_devices();
  chpl_gpu_event_t *before = scratch_event();
  halt_unawaited(1);
  assert_ok(another_task_waits(for_device_after, before));
  assert_int_equal(another_task_waits(for_device_after, scratch_event()), CHPL_GPU_ERR_HALT);
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

TEST(a_wait_for_a_device_covers_a_destroyed_stream_past_what_another_followed) {
  chpl_gpu_stream_t *destroyed = chpl_gpu_stream_create();
  (void)chpl_gpu_set_stream(destroyed);
  chpl_gpu_event_t *before = scratch_event();
  (void)chpl_gpu_set_stream(scratch_stream());
  assert_ok(chpl_gpu_event_wait(before));
  (void)chpl_gpu_set_stream(destroyed);
  halt_unawaited(1);
  assert_ok(chpl_gpu_stream_destroy(destroyed));
  assert_int_equal(another_task_waits(for_device, NULL), CHPL_GPU_ERR_HALT);
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

enum { ITEMS = 6 };

typedef struct {
  chpl_gpu_event_t *events[ITEMS];
  int order[ITEMS];
  bool has_failed[ITEMS];
} items_t;

static chpl_gpu_status_t for_each_item(void *context) {
  items_t *items = context;
  for (const int *k = items->order; k < items->order + ITEMS; k++)
    items->has_failed[*k] = chpl_gpu_event_synchronize(items->events[*k]) == CHPL_GPU_ERR_HALT;
  return CHPL_GPU_OK;
}

TEST(every_event_behind_a_halt_fails_in_whatever_order_they_are_awaited) {
  int *cell = zeroed_array(sizeof *cell);
  (void)chpl_gpu_set_task_sync(false);
  for (int first = 0; first < ITEMS; first++) {
    items_t items;
    for (int k = 0; k < ITEMS; k++) {
      if (k == first || (k > first && random_below(2)))
        halt_unawaited(k);
      else
        LAUNCH("count_threads", 1, 1, (void *)&cell);
      items.events[k] = scratch_event();
      size_t other = random_below((size_t)k + 1);
      items.order[k] = k;
      items.order[k] = items.order[other];
      items.order[other] = k;
    }
    assert_ok(another_task_waits(for_each_item, &items));
    for (int k = 0; k < ITEMS; k++)
      assert_int_equal(items.has_failed[k], k >= first);
    assert_raises(chpl_gpu_task_fence(), HALT, "");
  }
}

/* The waiter is told of the first halt, and waits only then for the stream with the second. */
static chpl_gpu_status_t for_event_and_then_stream(void *handles) {
  if (for_event(((void **)handles)[0]) != CHPL_GPU_ERR_HALT ||
      for_stream(((void **)handles)[1]) != CHPL_GPU_ERR_HALT)
    return CHPL_GPU_ERR_INVALID;
  return for_stream(((void **)handles)[1]);
}

TEST(a_halt_does_not_hide_the_next_from_another_task) {
  void *handles[] = {NULL, scratch_stream()};
  (void)chpl_gpu_set_stream(handles[1]);
  halt_unawaited(1);
  handles[0] = scratch_event();
  halt_unawaited(2);
  assert_ok(another_task_waits(for_event_and_then_stream, (void *)handles));
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

TEST(an_event_keeps_its_halt_however_many_follow) {
  halt_unawaited(1);
  chpl_gpu_event_t *event = scratch_event();
  for (int k = 0; k < 100; k++) {
    assert_raises(chpl_gpu_task_fence(), HALT, "");
    halt_unawaited(2);
  }
  assert_raises(chpl_gpu_task_fence(), HALT, "");
  assert_int_equal(another_task_waits(for_event, event), CHPL_GPU_ERR_HALT);
}

TEST(halts_on_two_streams_each_reach_their_streams_wait) {
  chpl_gpu_stream_t *streams[] = {scratch_stream(), scratch_stream()};
  for (int k = 0; k < 2; k++) {
    (void)chpl_gpu_set_stream(streams[k]);
    halt_unawaited(k);
  }
  (void)chpl_gpu_set_stream(NULL);
  for (int k = 1; k >= 0; k--)
    assert_int_equal(assert_raises(chpl_gpu_stream_synchronize(streams[k]), HALT, "")->halt_code,
                     k);
}

TEST(an_event_covers_a_halt_in_a_replay) {
  assert_ok(chpl_gpu_record_begin(HERE));
  halt_unawaited(1);
  void *recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  assert_ok(chpl_gpu_replay(recording, HERE));
  assert_int_equal(another_task_waits(for_event, scratch_event()), CHPL_GPU_ERR_HALT);
  assert_raises(chpl_gpu_task_fence(), HALT, "");
}

static void *record_count_and_halt(int *cell, bool halts) {
  assert_ok(chpl_gpu_record_begin(HERE));
  for (int i = 0; i < 2; i++)
    LAUNCH("count_threads", 1, 1, (void *)&cell);
  if (halts)
    halt_unawaited(1);
  return release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
}

/* The last event is waited for first, so that the halt has happened before the others are asked. */
TEST(an_event_between_replays_covers_only_those_before_it) {
  enum { REPLAYS = 5 };
  int *cell = zeroed_array(sizeof *cell);
  void *recordings[] = {record_count_and_halt(cell, false), record_count_and_halt(cell, true)};
  (void)chpl_gpu_set_task_sync(false);
  for (int culprit = 0; culprit < REPLAYS; culprit++) {
    chpl_gpu_event_t *events[REPLAYS];
    for (int k = 0; k < REPLAYS; k++) {
      if (random_below(2))
        assert_ok(chpl_gpu_replay(recordings[0], HERE));
      assert_ok(chpl_gpu_replay(recordings[k == culprit], HERE));
      events[k] = scratch_event();
    }
    for (int k = REPLAYS - 1; k >= 0; k--)
      assert_int_equal(another_task_waits(for_event, events[k]),
                       k < culprit ? CHPL_GPU_OK : CHPL_GPU_ERR_HALT);
    assert_raises(chpl_gpu_task_fence(), HALT, "");
  }
}

static void print_and_halt_unawaited(void *context, int k) {
  (void)context, (void)k;
  (void)chpl_gpu_set_task_sync(false);
  finish_launch(cfg_for(NULL, "print_and_halt", 1, 1, 0), NULL);
}

PROGRAM(return_over_a_halt) {
  chpl_gpu_init();
  print_and_halt_unawaited(NULL, 0);
}

PROGRAM(return_over_an_ended_threads_halt) {
  chpl_gpu_init();
  run_threads(1, print_and_halt_unawaited, NULL);
}

PROGRAM(finalize_over_an_ended_threads_halt) {
  return_over_an_ended_threads_halt();
  chpl_gpu_finalize();
}

static bool are_tasks_gone;

static void **slot_while_tasks_last(void) {
  static void *slot;
  if (are_tasks_gone)
    abort();
  return &slot;
}

PROGRAM(stop_the_tasks_over_a_halt) {
  chpl_gpu_set_hooks(
      &(chpl_gpu_hooks_t){sizeof(chpl_gpu_hooks_t), .task_slot = slot_while_tasks_last});
  return_over_a_halt();
  are_tasks_gone = true;
}

TEST(a_halt_that_nobody_waited_for_is_reported_at_the_end) {
  for (const char *const *name =
           STRINGS("return_over_a_halt", "return_over_an_ended_threads_halt",
                   "stop_the_tasks_over_a_halt", "finalize_over_an_ended_threads_halt");
       *name; name++) {
    outcome_t outcome = run_program(*name, NULL);
    assert_mentions(outcome.err, STRINGS("farewell.chpl:9", "that is all"));
    assert_string_equal(outcome.out, "last words\n");
    assert_int_equal(outcome.status, 1);
  }
}

static void halt_while_exiting(void) {
  print_and_halt_unawaited(NULL, 0);
}

PROGRAM(halt_in_an_exit_handler) {
  if (atexit(halt_while_exiting) != 0)
    abort();
  chpl_gpu_init();
  assert_launches_work();
}

/* A vendor's driver may have shut down before such a handler runs. */
TEST(a_halt_in_the_programs_own_exit_handler_is_reported) {
  outcome_t outcome = run_program("halt_in_an_exit_handler", STRINGS(ON_CPU));
  assert_mentions(outcome.err, STRINGS("farewell.chpl:9", "that is all"));
  assert_string_equal(outcome.out, "last words\n");
  assert_int_equal(outcome.status, 1);
}
