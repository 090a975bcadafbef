/* Streams, events, and work that really overlaps. */
#include "tests/conformance/suite.h"

/* Two kernels each raise a flag and wait for the other's, so both succeed only if they overlap. */
typedef struct {
  int raised[2], saw_other[2];
} meeting_t;

static void attend(void *context, int side) {
  meeting_t *meeting = context;
  int *mine = &meeting->raised[side];
  int *others = &meeting->raised[!side];
  int *saw = &meeting->saw_other[side];
  LAUNCH("shake_hands", 1, 1, &mine, &others, &saw, INT64(ticks_in(PATIENCE_MS)));
}

static void attend_and_end(void *meeting, int side) {
  attend(meeting, side);
  chpl_gpu_task_end();
}

static meeting_t *new_meeting(void) {
  meeting_t *meeting = pinned_memory(sizeof *meeting);
  meeting->raised[1] = 1;
  AND_WAIT(attend(meeting, 0)); /* loading the kernel could wait for a running one */
  *meeting = (meeting_t){0};
  return meeting;
}

TEST(the_kernels_of_two_tasks_overlap) {
  meeting_t *meeting = new_meeting();
  run_threads(2, attend_and_end, meeting);
  assert_true(meeting->saw_other[0] && meeting->saw_other[1]);
}

TEST(the_kernels_of_two_streams_overlap) {
  meeting_t *meeting = new_meeting();
  chpl_gpu_stream_t *streams[] = {scratch_stream(), scratch_stream()};
  (void)chpl_gpu_set_task_sync(false);
  for (int side = 0; side < 2; side++) {
    (void)chpl_gpu_set_stream(streams[side]);
    attend(meeting, side);
  }
  (void)chpl_gpu_set_stream(NULL);
  assert_ok(chpl_gpu_device_synchronize());
  assert_true(meeting->saw_other[0] && meeting->saw_other[1]);
}

static void note_stream(void *native, int k) {
  (void)k;
  *(void **)native = chpl_gpu_native_stream();
}

TEST(tasks_share_a_stream_only_on_request) {
  void *anothers = NULL;
  void *mine = chpl_gpu_native_stream();
  run_threads(1, note_stream, (void *)&anothers);
  assert_ptr_not_equal(mine, anothers);
  assert_ptr_equal(mine, chpl_gpu_native_stream());
  chpl_gpu_task_end();
  chpl_gpu_use_stream_per_task = false;
  mine = chpl_gpu_native_stream();
  run_threads(1, note_stream, (void *)&anothers);
  assert_ptr_equal(mine, anothers);
  assert_launches_work();
}

TEST(set_stream_gives_the_old_one) {
  void *own = chpl_gpu_native_stream();
  chpl_gpu_stream_t *first = scratch_stream();
  chpl_gpu_stream_t *second = scratch_stream();
  assert_null(chpl_gpu_set_stream(first));
  assert_ptr_not_equal(chpl_gpu_native_stream(), own);
  assert_launches_work();
  assert_ptr_equal(chpl_gpu_set_stream(second), first);
  assert_ptr_equal(chpl_gpu_set_stream(NULL), second);
  assert_ptr_equal(chpl_gpu_native_stream(), own);
}

TEST(an_event_is_done_once_the_work_before_it_is) {
  gate_t *gate = new_gate();
  (void)chpl_gpu_set_task_sync(false);
  launch_gated(gate);
  chpl_gpu_event_t *event = chpl_gpu_event_record();
  bool done_early = chpl_gpu_event_done(event);
  open_gate(gate);
  assert_false(done_early);
  assert_ok(chpl_gpu_event_synchronize(event));
  assert_true(gate->passed);
  assert_true(chpl_gpu_event_done(event));
  chpl_gpu_event_destroy(event);
}

TEST(an_event_does_not_wait_for_later_work) {
  gate_t *gate = new_gate();
  int *flag = pinned_memory(sizeof *flag);
  (void)chpl_gpu_set_task_sync(false);
  store_slowly(flag, 1);
  chpl_gpu_event_t *event = chpl_gpu_event_record();
  launch_gated(gate);
  assert_ok(chpl_gpu_event_synchronize(event));
  int seen = *flag;
  AND_WAIT(open_gate(gate));
  assert_true(seen && gate->passed);
  chpl_gpu_event_destroy(event);
}

TEST(event_wait_orders_two_streams_without_holding_the_host) {
  gate_t *gate = new_gate();
  int *cell = zeroed_array(sizeof *cell);
  AND_WAIT(store_slowly(cell, 0));
  AND_WAIT(LAUNCH("add_to_each", 1, 1, &cell, INT(0), INT64(1)));
  (void)chpl_gpu_set_task_sync(false);
  (void)chpl_gpu_set_stream(scratch_stream());
  launch_gated(gate);
  store_slowly(cell, 10);
  chpl_gpu_event_t *event = chpl_gpu_event_record();
  (void)chpl_gpu_set_stream(NULL);
  assert_ok(chpl_gpu_event_wait(event));
  chpl_gpu_event_destroy(event); /* while it is pending and followed */
  LAUNCH("add_to_each", 1, 1, &cell, INT(1), INT64(1));
  open_gate(gate);
  assert_int_equal(load_int(cell), 11);
  assert_true(gate->passed);
}

TEST(a_fence_covers_an_event_that_the_stream_waits_for) {
  int *flag = pinned_memory(sizeof *flag);
  (void)chpl_gpu_set_task_sync(false);
  (void)chpl_gpu_set_stream(scratch_stream());
  store_slowly(flag, 1);
  chpl_gpu_event_t *event = chpl_gpu_event_record();
  (void)chpl_gpu_set_stream(NULL);
  AND_WAIT((void)chpl_gpu_event_wait(event));
  assert_int_equal(*flag, 1);
  chpl_gpu_event_destroy(event);
}

TEST(destroying_a_stream_waits_and_its_events_live_on) {
  int *flag = pinned_memory(sizeof *flag);
  chpl_gpu_stream_t *stream = chpl_gpu_stream_create();
  (void)chpl_gpu_set_task_sync(false);
  (void)chpl_gpu_set_stream(stream);
  store_slowly(flag, 1);
  chpl_gpu_event_t *event = chpl_gpu_event_record();
  (void)chpl_gpu_set_stream(NULL);
  assert_ok(chpl_gpu_stream_destroy(stream));
  assert_int_equal(*flag, 1);
  assert_true(chpl_gpu_event_done(event));
  assert_ok(chpl_gpu_event_wait(event));
  assert_ok(chpl_gpu_event_synchronize(event));
  chpl_gpu_event_destroy(event);
}

TEST(an_adopted_stream_shares_its_owners_order_and_stays_its_owners) {
  int *cell = zeroed_array(sizeof *cell);
  (void)chpl_gpu_set_task_sync(false);
  chpl_gpu_stream_t *owner = scratch_stream();
  (void)chpl_gpu_set_stream(owner);
  void *native = chpl_gpu_native_stream();
  chpl_gpu_stream_t *adopted = chpl_gpu_stream_adopt(native);
  store_slowly(cell, 10);
  (void)chpl_gpu_set_stream(adopted);
  assert_ptr_equal(chpl_gpu_native_stream(), native);
  LAUNCH("add_to_each", 1, 1, &cell, INT(1), INT64(1));
  (void)chpl_gpu_set_stream(owner);
  assert_ok(chpl_gpu_stream_destroy(adopted));
  LAUNCH("add_to_each", 1, 1, &cell, INT(1), INT64(1));
  assert_int_equal(load_int(cell), 12);
  (void)chpl_gpu_set_stream(NULL);
}

TEST(stale_streams_and_events_are_refused) {
  chpl_gpu_stream_t *stream = chpl_gpu_stream_create();
  chpl_gpu_event_t *event = chpl_gpu_event_record();
  assert_ok(chpl_gpu_stream_destroy(stream));
  chpl_gpu_event_destroy(event);
  assert_raises(chpl_gpu_set_stream(stream), INVALID, "stream");
  assert_raises(chpl_gpu_stream_destroy(stream), INVALID, "stream");
  assert_raises(chpl_gpu_event_done(event), INVALID, "event");
  assert_raises(chpl_gpu_event_wait(event), INVALID, "event");
  assert_raises(chpl_gpu_event_synchronize(event), INVALID, "event");
  assert_raises(chpl_gpu_event_destroy(event), INVALID, "event");
  assert_null(chpl_gpu_set_stream(NULL));
  assert_launches_work();
}
