/* Tasks, devices and file names that come from a language runtime. */
#include <malloc.h>

#include "tests/conformance/host.h"

TEST(hooks_are_set_before_init) {
  assert_raises(chpl_gpu_set_hooks(NULL), INVALID, "init|start");
}

static c_nodeid_t node_nine(void) {
  return 9;
}

static int node_with(const chpl_gpu_hooks_t *hooks) {
  assert_ok(chpl_gpu_set_hooks(hooks));
  chpl_gpu_init();
  int *node = zeroed_array(sizeof *node);
  LAUNCH("read_node", 1, 1, &node);
  int seen = load_int(node);
  release_scratch();
  chpl_gpu_finalize();
  return seen;
}

PROGRAM(try_hooks_of_several_sizes) {
  struct {
    chpl_gpu_hooks_t known;
    void *from_a_later_release;
  } hooks = {{.size = sizeof hooks, .node_id = node_nine}, NULL};
  assert_int_equal(node_with(&hooks.known), 9);
  assert_int_equal(node_with(NULL), 0);
  hooks.known.size = offsetof(chpl_gpu_hooks_t, node_id);
  assert_int_equal(node_with(&hooks.known), 0);
}

TEST(hooks_past_the_structs_size_count_as_null) {
  assert_string_equal(run_cleanly("try_hooks_of_several_sizes", STRINGS(ON_CPU)), "");
}

HOSTED_TEST(the_host_names_files_or_leaves_it_to_the_table) {
  assert_string_equal(
      assert_raises(chpl_gpu_mem_free(INT(0), 8, HOST_FILE_INDEX), BAD_POINTER, "")->file,
      HOST_FILE);
  assert_raises_at_site(chpl_gpu_mem_free(INT(0), SITE), BAD_POINTER, "");
}

HOSTED_TEST(copies_know_the_hosts_node) {
  int *array = zeroed_array(sizeof *array);
  chpl_gpu_comm_put(HOST_NODE, 0, array, HOST, INT(5), sizeof(int), 0, HERE);
  assert_raises_at_site(chpl_gpu_comm_put(0, 0, array, HOST, INT(6), sizeof(int), 0, SITE), INVALID,
                        "node");
  assert_int_equal(load_int(array), 5);
}

typedef struct {
  int device, block_device, result;
  bool on_gpu_locale, kept_stream;
  chpl_gpu_status_t error;
} journey_t;

static void travel(void *context) {
  journey_t *journey = context;
  (void)chpl_gpu_set_task_sync(false);
  chpl_gpu_push_error_handler(NULL, NULL);
  int *block = chpl_gpu_mem_array_alloc(sizeof *block, 0, HERE);
  void *stream = chpl_gpu_native_stream();
  store_slowly(block, 40);
  yield_task();
  LAUNCH("add_to_each", 1, 1, &block, INT(2), INT64(1));
  (void)chpl_gpu_set_device(-7); /* the handler and the last error travel too */
  yield_task();
  *journey = (journey_t){chpl_gpu_get_device(),
                         chpl_gpu_ptr_device(block),
                         load_int(block),
                         chpl_gpu_running_on_gpu_locale(),
                         stream == chpl_gpu_native_stream(),
                         chpl_gpu_last_error()};
  yield_task();
  chpl_gpu_mem_free(block, HERE);
  chpl_gpu_pop_error_handler();
}

HOSTED_TEST(a_task_keeps_its_device_and_order_on_any_thread) {
  int device = chpl_gpu_num_devices - 1;
  journey_t journey = {0};
  task_t *task = new_task(device, travel, &journey);
  while (!step_task_on_new_thread(task))
    continue;
  assert_int_equal(journey.device, device);
  assert_int_equal(journey.block_device, device);
  assert_int_equal(journey.result, 42);
  assert_true(journey.on_gpu_locale && journey.kept_stream);
  assert_int_equal(journey.error, CHPL_GPU_ERR_INVALID);
  assert_false(chpl_gpu_running_on_gpu_locale());
}

static void wait_at_the_gate(void *gate) {
  AND_WAIT(launch_gated(gate));
}

static void count_to_twenty(void *cell) {
  for (int i = 0; i < 20; i++) {
    LAUNCH("add_to_each", 1, 1, &cell, INT(1), INT64(1));
    (void)load_int(cell);
  }
}

HOSTED_TEST(one_thread_serves_a_task_while_another_waits) {
  gate_t *gate = new_gate();
  int *cell = zeroed_array(sizeof *cell);
  count_to_twenty(cell); /* takes whatever the task needs */
  task_t *slow = new_task(0, wait_at_the_gate, gate);
  task_t *quick = new_task(0, count_to_twenty, cell);
  do
    (void)step_task(slow);
  while (!step_task(quick));
  open_gate(gate);
  while (!step_task_on_new_thread(slow))
    continue;
  assert_true(gate->passed);
  assert_int_equal(load_int(cell), 40);
}

static void wait_for_finished_work(void *has_finished) {
  int *count = chpl_gpu_mem_array_alloc(sizeof *count, 0, HERE);
  LAUNCH("count_threads", 1, 1, &count);
  chpl_gpu_event_t *event = chpl_gpu_event_record();
  chpl_gpu_task_fence();
  chpl_gpu_mem_free(count, HERE);
  chpl_gpu_task_fence();
  *(bool *)has_finished = true;
  chpl_gpu_task_fence();
  (void)chpl_gpu_event_synchronize(event);
  chpl_gpu_event_destroy(event);
}

/* A yield could put it behind every other task. */
HOSTED_TEST(a_wait_for_finished_work_keeps_the_thread) {
  gate_t *gate = new_gate();
  int *count = zeroed_array(sizeof *count);
  AND_WAIT(LAUNCH("count_threads", 1, 1, &count)); /* loading could wait for the gate */
  bool has_finished = false, has_ended = false;
  task_t *slow = new_task(0, wait_at_the_gate, gate);
  task_t *quick = new_task(0, wait_for_finished_work, &has_finished);
  while (!has_finished) {
    (void)step_task(slow);
    has_ended = step_task(quick);
  }
  open_gate(gate);
  while (!step_task(slow) || !step_task(quick))
    continue;
  assert_true(has_ended);
}

enum { FEW_STREAMS = 64 };

typedef struct {
  int *count;
  int number;
  size_t stream_count;
  void *streams[FEW_STREAMS];
} census_t;

static void be_counted(void *context) {
  census_t *census = context;
  if (census->number % 200 == 0)
    LAUNCH("count_threads", 1, 1, &census->count);
  void *stream = chpl_gpu_native_stream();
  for (size_t i = 0; i < census->stream_count; i++)
    if (census->streams[i] == stream)
      return;
  if (census->stream_count < FEW_STREAMS)
    census->streams[census->stream_count++] = stream;
}

HOSTED_TEST(a_hundred_thousand_tasks_take_few_streams_and_flat_memory) {
  enum { TASKS = 100000 };
  census_t census = {.count = zeroed_array(sizeof(int))};
  size_t early = 0;
  for (; census.number < TASKS; census.number++) {
    if (census.number == TASKS / 10)
      early = mallinfo2().uordblks;
    run_short_task(0, be_counted, &census);
  }
  assert_true(mallinfo2().uordblks < early + 512 * KIB);
  assert_true(census.stream_count < FEW_STREAMS);
  assert_int_equal(load_int(census.count), TASKS / 200);
}
