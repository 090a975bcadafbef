/* chpl_nodeID, chpl_haltFlag and chpl_privateObjects, in our own images and in ready-made ones. */
#include <stdatomic.h>

#include "tests/conformance/host.h"
#include "tests/conformance/ready_made.h"

enum { TASKS = 6, ROUNDS = 20 };

typedef struct {
  const char *read_object;
  int64_t *cells; /* one for each task */
  atomic_int mistakes;
} trial_t;

/* Offloads three objects, one with a negative pid, and reads object `pid`. */
static void read_object(const trial_t *trial, int64_t *out, int64_t pid, int halt) {
  void *cfg = chpl_gpu_init_kernel_cfg(trial->read_object, 1, 1, 4, 3, 0, 0, SITE);
  chpl_gpu_pid_offload(cfg, -1, sizeof *host_objects);
  chpl_gpu_pid_offload(cfg, pid, sizeof *host_objects);
  chpl_gpu_pid_offload(cfg, (pid + 7) % HOST_PIDS, sizeof *host_objects);
  finish_launch(cfg, ARGUMENTS(&out, &pid, &halt, INT64(ticks_in(1) / 20)));
}

static void check_queued_launches(const trial_t *trial) {
  int64_t *out = zeroed_array(HOST_PIDS * sizeof *out);
  for (int64_t pid = 0; pid < HOST_PIDS; pid++) {
    host_objects[pid][1] = 100 + pid;
    read_object(trial, &out[pid], pid, false);
    host_objects[pid][1] = -1;
  }
  const int64_t *seen = fetch(out, HOST_PIDS * sizeof *out);
  for (int pid = 0; pid < HOST_PIDS; pid++)
    assert_int_equal(seen[pid], 100 + pid);
}

static void check_halt(const trial_t *trial) {
  const chpl_gpu_error_t *error =
      assert_raises_at_site(AND_WAIT(read_object(trial, trial->cells, 0, true)), HALT, "");
  assert_string_equal(error->message, "halt reached in GPU kernel");
  assert_string_equal(error->kernel, trial->read_object);
  AND_WAIT(read_object(trial, trial->cells, 0, false));
}

/* Every task has its own object under one pid, and some launches of some tasks halt. */
static void launch_beside_others(void *context, int k) {
  trial_t *trial = context;
  chpl_gpu_push_error_handler(NULL, NULL);
  for (int round = 0; round < ROUNDS; round++) {
    bool halts = k % 2 && round % 2;
    host_objects[2][1] = 1000 * k + round;
    AND_WAIT(read_object(trial, &trial->cells[k], 2, halts));
    trial->mistakes += chpl_gpu_last_error() != (halts ? CHPL_GPU_ERR_HALT : CHPL_GPU_OK);
    trial->mistakes += !halts && trial->cells[k] != host_objects[2][1];
  }
  chpl_gpu_pop_error_handler();
  chpl_gpu_task_end();
}

enum { LAUNCHES_IN_A_TRIAL = HOST_PIDS + 2 + TASKS * ROUNDS };

static void run_trial(const char *read_node, const char *read_object) {
  trial_t trial = {read_object, pinned_memory(TASKS * sizeof(int64_t)), 0};
  int *node = zeroed_array(sizeof *node);
  LAUNCH(read_node, 1, 1, &node);
  assert_int_equal(load_int(node), HOST_NODE);
  check_queued_launches(&trial);
  check_halt(&trial);
  run_threads(TASKS, launch_beside_others, &trial);
  assert_int_equal(trial.mistakes, 0);
}

HOSTED_TEST(chapels_globals_work_in_our_own_image) {
  run_trial("read_node", "read_object");
}

HOSTED_TEST(chapels_globals_work_in_ptx_that_has_one_set_of_its_own) {
  need_nvidia_hardware();
  chpl_gpu_image_t *image = scratch_image(written_ptx().bytes, written_ptx().size);
  run_trial("ptx_read_node", "ptx_read_object");
  assert_int_equal(load_int(chpl_gpu_get_global(image, "ptx_launches", NULL)),
                   7 + LAUNCHES_IN_A_TRIAL);
}

static void run_trial_from(bytes_t code) {
  (void)scratch_image(code.bytes, code.size);
  run_trial("ready_read_node", "ready_read_object");
}

HOSTED_TEST(chapels_globals_work_in_a_cubin) {
  need_nvidia_hardware();
  skip_unless(ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) == 9, "needs compute capability 9");
  run_trial_from(nvcc_cubin());
}

HOSTED_TEST(chapels_globals_work_in_a_fatbin) {
  need_nvidia_hardware();
  run_trial_from(nvcc_fatbin());
}

static void offload_one(int64_t pid) {
  void *cfg = chpl_gpu_init_kernel_cfg("read_object", 1, 1, 4, 1, 0, 0, SITE);
  chpl_gpu_pid_offload(cfg, pid, 16);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

HOSTED_TEST(a_pid_without_an_object_is_refused) {
  assert_raises_at_site(offload_one(HOST_PIDS + 5), INVALID, number(HOST_PIDS + 5));
}

TEST(a_pid_needs_the_hosts_hook) {
  assert_raises_at_site(offload_one(0), INVALID, "hook");
  offload_one(-1);
}

TEST(the_node_is_0_without_a_hook) {
  int *node = array_of(INT(-1), sizeof *node);
  LAUNCH("read_node", 1, 1, &node);
  assert_int_equal(load_int(node), 0);
}
