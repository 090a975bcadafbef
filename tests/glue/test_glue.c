/* The glue for Chapel's runtime, against a stand-in for that runtime. */
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "chplrt.h"

#define CHPL_GPU_HOST_DEFINES_TYPES
#include <chpl-gpu.h>

void chpl_gpu_use_chapel_runtime(void);

static int64_t object[2] = {0, 77};
c_nodeid_t chpl_nodeID = 5;
chpl_privateObject_t *chpl_privateObjects = (chpl_privateObject_t[]){{NULL}, {object}};

static chpl_task_infoRuntime_t task;
static int yields;
static char reported[256];

chpl_task_infoRuntime_t *chpl_task_getInfoRuntime(void) {
  return &task;
}

c_sublocid_t chpl_task_getRequestedSubloc(void) {
  return 1;
}

void chpl_task_yield(void) {
  yields++;
  sched_yield();
}

const char *chpl_lookupFilename(int32_t index) {
  return index == 2 ? "main.chpl" : "other.chpl";
}

void chpl_error_explicit(const char *message, int32_t line, const char *file) {
  snprintf(reported, sizeof reported, "%s:%d: %s", file, line, message);
}

static void launch(int64_t *out, int halt, int64_t ticks) {
  int64_t pid = 1;
  void *cfg = chpl_gpu_init_kernel_cfg("read_object", 1, 1, 4, 1, 0, 0, 12, 2);
  chpl_gpu_pid_offload(cfg, pid, sizeof object);
  chpl_gpu_arg_pass(cfg, (void *)&out);
  chpl_gpu_arg_pass(cfg, &pid);
  chpl_gpu_arg_pass(cfg, &halt);
  chpl_gpu_arg_pass(cfg, &ticks);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  chpl_gpu_task_fence();
}

static void every_hook_reaches_chapels_runtime(void **state) {
  (void)state;
  chpl_gpu_use_chapel_runtime();
  chpl_gpu_init();
  int64_t *out = chpl_gpu_mem_alloc(sizeof *out, 0, 0, 0);
  assert_int_equal(chpl_gpu_ptr_device(out), 1);
  assert_non_null(task.gpu_data.streams);

  launch(out, false, 20 * (int64_t)chpl_gpu_device_clock_rate(1)); /* 20 ms */
  assert_int_equal(*out, 77);
  assert_int_not_equal(yields, 0);
  chpl_gpu_comm_put(chpl_nodeID, 1, out, -1, object, sizeof *out, 0, 0, 0);
  assert_int_equal(*out, 0);
  assert_string_equal(reported, "");

  launch(out, true, 0);
  assert_string_equal(reported, "main.chpl:12: halt reached in GPU kernel");
  chpl_gpu_task_end();
  assert_null(task.gpu_data.streams);
}

int main(void) {
  setenv("CHPL_GPU", "cpu", 1);
  setenv("CHPL_RT_NUM_GPUS_PER_LOCALE", "2", 1);
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_hook_reaches_chapels_runtime)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
