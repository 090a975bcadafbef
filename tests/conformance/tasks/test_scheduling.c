/* Many light tasks over few threads, and how they wait. */
#include <time.h>

#include "tests/conformance/checked/checked.h"
#include "tests/conformance/ready_made.h"
#include "tests/conformance/tasks/scheduler.h"

enum { CELLS = 10000 }; /* too many for a lane's own staging */

typedef struct {
  int number;
  int *cells;
  bool right;
} job_t;

/* A bit of everything that can wait, with a yield between any two calls. */
static void do_job(void *context) {
  job_t *job = context;
  size_t bytes = CELLS * sizeof(int);
  chpl_gpu_push_error_handler(NULL, NULL);
  (void)chpl_gpu_set_task_sync(job->number % 2);
  int *array = chpl_gpu_mem_array_alloc(bytes, 0, HERE);
  yield_task();
  (void)chpl_gpu_copy(array, job->cells, bytes, HERE);
  yield_task();
  LAUNCH("add_to_each", CELLS, 256, &array, &job->number, INT64(CELLS));
  job->right = chpl_gpu_last_error() == CHPL_GPU_OK;
  if (job->number % 5 == 0) {
    AND_WAIT(LAUNCH("halt_with_code", 1, 1, INT64(job->number)));
    job->right &= chpl_gpu_last_error() == CHPL_GPU_ERR_HALT &&
                  chpl_gpu_last_error_info()->halt_code == job->number;
  }
  yield_task();
  (void)chpl_gpu_copy(job->cells, array, bytes, HERE);
  yield_task();
  chpl_gpu_mem_free(array, HERE);
  job->right &= chpl_gpu_last_error() == CHPL_GPU_OK && job->cells[0] == job->number &&
                job->cells[CELLS - 1] == job->number;
  chpl_gpu_pop_error_handler();
}

static size_t run_jobs(int count, int threads) {
  job_t *jobs = host_memory((size_t)count * sizeof *jobs);
  task_t **tasks = (task_t **)host_memory((size_t)count * sizeof(task_t *));
  for (int k = 0; k < count; k++) {
    jobs[k] = (job_t){.number = k, .cells = host_memory(CELLS * sizeof(int))};
    tasks[k] = new_task(k % chpl_gpu_num_devices, do_job, &jobs[k]);
  }
  size_t moves = schedule(tasks, (size_t)count, threads);
  for (int k = 0; k < count; k++)
    assert_true(jobs[k].right);
  return moves;
}

HOSTED_TEST(more_tasks_than_streams_move_between_threads) {
  assert_int_not_equal(run_jobs(270, 3), 0);
}

/* If a wait yielded with a lock held, the next task to want it would stop the only thread. */
HOSTED_TEST(one_thread_runs_many_waiting_tasks) {
  (void)run_jobs(24, 1);
}

typedef struct {
  const char *kernel;
  int *flags;
  int64_t *seen;
  int64_t ticks;
} meeting_t;

static void meet(void *context, int k) {
  meeting_t *meeting = context;
  int *mine = &meeting->flags[k], *others = &meeting->flags[1 - k];
  int64_t *seen = &meeting->seen[k];
  host_objects[4][1] = 10 + k;
  void *cfg = chpl_gpu_init_kernel_cfg(meeting->kernel, 1, 1, 4, 1, 0, 0, HERE);
  chpl_gpu_pid_offload(cfg, 4, sizeof host_objects[4]);
  finish_launch(cfg, ARGUMENTS(&mine, &others, &seen, &meeting->ticks));
  chpl_gpu_task_end();
}

/* Each kernel waits for the other before it reads its own object. */
static void check_meeting(const char *kernel) {
  meeting_t meeting = {kernel, pinned_memory(2 * sizeof(int)), pinned_memory(2 * sizeof(int64_t)),
                       ticks_in(100)};
  /* Loading can wait for a running kernel, so the first meeting may fail. */
  run_threads(2, meet, &meeting);
  memset(meeting.flags, 0, 2 * sizeof(int));
  meeting.ticks = ticks_in(PATIENCE_MS);
  run_threads(2, meet, &meeting);
  assert_int_equal(meeting.seen[0], 10);
  assert_int_equal(meeting.seen[1], 11);
}

HOSTED_TEST(launches_with_privatized_objects_overlap) {
  check_meeting("meet_and_read");
}

HOSTED_TEST(ready_made_launches_with_privatized_objects_overlap) {
  need_nvidia_hardware();
  (void)scratch_image(nvcc_fatbin().bytes, nvcc_fatbin().size);
  check_meeting("ready_meet_and_read");
}

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

TEST(without_hooks_a_long_wait_leaves_the_core_free) {
  need_kernels_to_start_unasked();
  int *flags = pinned_memory(3 * sizeof *flags);
  int *never = &flags[1], *seen = &flags[2];
  (void)chpl_gpu_set_task_sync(false);
  LAUNCH("shake_hands", 1, 1, &flags, &never, &seen, INT64(ticks_in(150)));
  /* On the CPU, a thread that waits for a kernel that has not started would run it itself. */
  while (!__atomic_load_n(flags, __ATOMIC_ACQUIRE))
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  double busy = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  chpl_gpu_task_fence();
  assert_true(seconds_on(CLOCK_THREAD_CPUTIME_ID) - busy < 0.075);
}
