/* Which way launches take to the driver, by the double's count of its calls. */
#include <string.h>
#include <unistd.h>

#include "build-config.h"
#include "tests/doubles/common/probe.h"
#include "tests/doubles/cuda/tests/foreign.h"
#include "tests/doubles/program.h"

enum { WARM = 600, SLOW_US = 2000, PATIENT_ROUNDS = 200 };

#define DOUBLE "GPU_DOUBLE_DEVICES=1 "
#define GRAPHS DOUBLE "CHPL_GPU_LAUNCH=graphs "

static int *cells;
static int total;

static void start(void) {
  need_gpu();
  setenv("CHPL_GPU", "nvidia", 1);
  chpl_gpu_init();
  cells = chpl_gpu_mem_array_alloc(BYTES, 0, 0, 0);
  chpl_gpu_memset(cells, 0, BYTES);
}

static void launch_many(int count) {
  for (int i = 0; i < count; i++) {
    launch_add(cells, i);
    total += i;
  }
}

static void check_and_stop(void) {
  int last = 0;
  chpl_gpu_copy(&last, cells + N - 1, sizeof last, 0, 0);
  assert_int_equal(last, total);
  chpl_gpu_finalize();
  assert_int_equal(DRIVER(gpu_double_objects)("graph"), 0);
}

static void expect_no_graph(int launches) {
  launch_many(launches);
  check_and_stop();
  assert_int_equal(calls("cuGraph"), 0);
}

static void a_kernel_that_is_seldom_launched_gets_no_graph(void) {
  start();
  expect_no_graph(200);
}

static void a_kernel_that_is_launched_once_gets_none_when_they_are_asked_for(void) {
  start();
  expect_no_graph(1);
}

static void launches_are_plain_by_the_setting(void) {
  start();
  expect_no_graph(WARM);
}

static void launches_are_plain_under_the_profile(void) {
  start();
  expect_no_graph(WARM);
}

static void launches_are_plain_on_a_stream_that_another_library_has(void) {
  start();
  chpl_gpu_set_task_sync(false);
  assert_non_null(chpl_gpu_native_stream());
  expect_no_graph(WARM);
}

/* Each call of `slow` takes far longer than the rest of a launch. */
static void expect_launches_by(const char *quick, const char *slow) {
  start();
  DRIVER(gpu_double_delay)(slow, SLOW_US);
  launch_many(WARM / 2);
  uint64_t by_quick = calls(quick), by_slow = calls(slow);
  assert_int_not_equal(by_slow, 0);
  launch_many(100);
  assert_int_equal(calls(quick) - by_quick, 100);
  assert_int_equal(calls(slow), by_slow);
  check_and_stop();
}

static void a_graph_is_used_where_it_is_quicker(void) {
  expect_launches_by("cuGraphLaunch", "cuLaunchKernel");
}

static void a_graph_is_not_used_where_it_is_slower(void) {
  expect_launches_by("cuLaunchKernel", "cuGraphLaunch");
}

static uint64_t launches_sent(void) {
  return calls("cuLaunchKernel") + calls("cuGraphExecKernelNodeSetParams");
}

/* Launches are held only while the runtime's thread wakes on time. Gives with some held. */
static void launch_until_held(void) {
  chpl_gpu_set_task_sync(false);
  for (int round = 0; round < PATIENT_ROUNDS; round++) {
    chpl_gpu_task_fence(); /* nothing is held behind a long backlog */
    for (uint64_t launched = launches_sent(), end = launched + 100; launched < end;) {
      launch_many(2);
      if ((launched += 2) > launches_sent())
        return;
    }
  }
  chpl_gpu_finalize();
  skip_because("this machine's timers are too late for launches to be held back");
}

static void a_long_run_of_launches_goes_in_batches(void) {
  start();
  /* Each launch of a graph follows an update of each of its nodes. */
  for (int i = 0;
       i < PATIENT_ROUNDS && calls("cuGraphExecKernelNodeSetParams") < calls("cuGraphLaunch") + 32;
       i++) {
    launch_until_held();
    launch_many(50);
  }
  assert_true(calls("cuGraphExecKernelNodeSetParams") > calls("cuGraphLaunch"));
  check_and_stop();
}

static void another_library_finds_held_launches_on_the_native_stream(void) {
  start();
  launch_until_held();
  CUstream stream = chpl_gpu_native_stream();
  int last = 0;
  enter_primary();
  MUST(cuStreamSynchronize, stream);
  MUST(cuMemcpyAsync, (uintptr_t)&last, (uintptr_t)(cells + N - 1), sizeof last, stream);
  MUST(cuStreamSynchronize, stream);
  leave_primary();
  assert_int_equal(last, total);
  check_and_stop();
}

static void nothing_is_held_beside_the_default_stream(void) {
  start();
  chpl_gpu_set_task_sync(false);
  for (uint64_t i = 1; i <= WARM; i++) {
    launch_many(1);
    assert_int_equal(launches_sent(), i);
  }
  check_and_stop();
}

/* Whether the failing launch was held depends on timing, but some call must tell of it. */
static void a_refused_launch_is_never_passed_over(void) {
  start();
  launch_until_held();
  keep_errors();
  DRIVER(gpu_double_refuse)("cuGraphLaunch|cuLaunchKernel");
  launch_many(1);
  chpl_gpu_status_t at_launch = chpl_gpu_last_error();
  chpl_gpu_task_fence();
  if (at_launch == CHPL_GPU_OK)
    assert_contains(take_error(CHPL_GPU_ERR_DEVICE_LOST), "a queued launch was refused");
  chpl_gpu_finalize();
}

static void launch_with_record(const char *kernel) {
  int amount[4] = {5};
  void *cfg = chpl_gpu_init_kernel_cfg(kernel, N, 128, 3, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&cells);
  chpl_gpu_arg_offload(cfg, amount, sizeof amount);
  chpl_gpu_arg_pass(cfg, &(int64_t){N});
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  total += amount[0];
}

static void a_kernel_that_the_driver_never_takes_does_not_lose_the_device(void) {
  start();
  launch_until_held();
  keep_errors();
  chpl_gpu_task_fence();
  DRIVER(gpu_double_refuse)("cuGraphLaunch|cuLaunchKernel");
  for (int i = 0, before = total; i < 50; i++, total = before) {
    launch_with_record("add_read");
    assert_contains(take_error(CHPL_GPU_ERR_DEVICE), "cannot launch");
  }
  DRIVER(gpu_double_refuse)("");
  check_and_stop();
}

static void launches_go_plainly_if_no_graph_can_be_had(void) {
  start();
  DRIVER(gpu_double_refuse)("cuGraphInstantiateWithFlags");
  launch_many(10);
  DRIVER(gpu_double_refuse)("cuGraphExecKernelNodeSetParams_v1");
  launch_many(10);
  assert_int_equal(calls("cuLaunchKernel"), 20);
  check_and_stop();
}

static void trimming_gives_the_graphs_back(void) {
  start();
  launch_many(3);
  assert_int_not_equal(DRIVER(gpu_double_objects)("graph"), 0);
  chpl_gpu_mem_trim();
  assert_int_equal(DRIVER(gpu_double_objects)("graph"), 0);
  check_and_stop();
}

static void a_record_that_is_only_read_costs_no_other_call(void) {
  start();
  launch_with_record("add_read");
  assert_int_equal(calls("cuMemcpy") + launches_sent(), 1);
  check_and_stop();
}

static void any_other_record_shares_its_launchs_graph(void) {
  start();
  for (int i = 0; i < 4; i++)
    launch_with_record("add_and_write");
  uint64_t others = calls("cuMemcpy") + calls("cuLaunchKernel"), graphs = calls("cuGraphLaunch");
  launch_with_record("add_and_write");
  assert_int_equal(calls("cuMemcpy") + calls("cuLaunchKernel"), others);
  assert_int_equal(calls("cuGraphLaunch"), graphs + 1);
  check_and_stop();
}

static void the_stream_signals_the_end_of_a_launch_that_is_waited_for(void) {
  start();
  launch_many(3);
  assert_int_equal(calls("cuStreamWriteValue64"), 3);
  chpl_gpu_set_task_sync(false);
  launch_many(3);
  assert_int_equal(calls("cuStreamWriteValue64"), 3);
  check_and_stop();
}

static void a_launch_succeeds_though_its_signal_is_refused(void) {
  start();
  DRIVER(gpu_double_refuse)("cuStreamWriteValue64_v2");
  launch_many(3);
  assert_int_equal(calls("cuStreamWriteValue64"), 3);
  check_and_stop();
}

/* Gives how many kernels start early in a recording of two launches, then `last`. */
static uint64_t count_early_starts(const char *last, void *second_argument) {
  uint64_t before = calls("cuGraphAddDependencies");
  chpl_gpu_record_begin(0, 0);
  launch_many(2);
  void *cfg = chpl_gpu_init_kernel_cfg(last, N, 128, 3, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&cells);
  chpl_gpu_arg_pass(cfg, (void *)&second_argument);
  chpl_gpu_arg_pass(cfg, &(int64_t){N});
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  chpl_gpu_replay(chpl_gpu_record_end(0, 0), 0, 0);
  return calls("cuGraphAddDependencies") - before;
}

static void expect_early_starts(uint64_t plain, uint64_t cached) {
  start();
  int *zeros = chpl_gpu_mem_array_alloc(BYTES, 0, 0, 0);
  chpl_gpu_memset(zeros, 0, BYTES);
  assert_int_equal(count_early_starts("add_read", zeros), plain);
  assert_int_equal(count_early_starts("add_cached", zeros), cached);
  check_and_stop();
}

static void only_a_kernel_that_reads_no_cached_memory_starts_early(void) {
  if (access(CHG_BUILD_PTXAS, X_OK) != 0)
    skip_because("without ptxas the kernels have no cubin");
  expect_early_starts(2, 1);
}

static void no_kernel_starts_early(void) {
  expect_early_starts(0, 0);
}

int main(int argc, char **argv) {
  (void)argc;
  static const isolated_t tests[] = {
      ISOLATED(a_kernel_that_is_seldom_launched_gets_no_graph, .settings = DOUBLE),
      ISOLATED(a_kernel_that_is_launched_once_gets_none_when_they_are_asked_for,
               .settings = GRAPHS),
      ISOLATED(launches_are_plain_by_the_setting, .settings = DOUBLE "CHPL_GPU_LAUNCH=plain"),
      ISOLATED(launches_are_plain_under_the_profile, .settings = GRAPHS "CHPL_GPU_TRACE=/dev/null"),
      ISOLATED(launches_are_plain_on_a_stream_that_another_library_has, .settings = GRAPHS),
      ISOLATED(a_graph_is_used_where_it_is_quicker, .settings = DOUBLE),
      ISOLATED(a_graph_is_not_used_where_it_is_slower, .settings = DOUBLE),
      ISOLATED(a_long_run_of_launches_goes_in_batches, .settings = GRAPHS),
      ISOLATED(another_library_finds_held_launches_on_the_native_stream, .settings = GRAPHS),
      ISOLATED(nothing_is_held_beside_the_default_stream,
               .settings = GRAPHS "CHPL_GPU_INTEROP=on GPU_DOUBLE_BLOCKING_STREAMS=1"),
      ISOLATED(a_refused_launch_is_never_passed_over, .settings = GRAPHS),
      ISOLATED(a_kernel_that_the_driver_never_takes_does_not_lose_the_device, .settings = GRAPHS),
      ISOLATED(launches_go_plainly_if_no_graph_can_be_had, .settings = GRAPHS),
      ISOLATED(trimming_gives_the_graphs_back, .settings = GRAPHS),
      ISOLATED(a_record_that_is_only_read_costs_no_other_call, .settings = DOUBLE),
      ISOLATED(any_other_record_shares_its_launchs_graph, .settings = GRAPHS),
      ISOLATED(the_stream_signals_the_end_of_a_launch_that_is_waited_for, .settings = DOUBLE),
      ISOLATED(a_launch_succeeds_though_its_signal_is_refused, .settings = DOUBLE),
      ISOLATED(only_a_kernel_that_reads_no_cached_memory_starts_early, .settings = DOUBLE),
      ISOLATED(no_kernel_starts_early, .settings = DOUBLE "GPU_DOUBLE_CAPABILITY=80"),
  };
  return RUN_ON_CUDA(tests, argv);
}
