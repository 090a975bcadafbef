/* Runs of small launches through Chapel's calls, and the check of their results. */
#include "bench/launches.h"

#include <chpl-gpu.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

BENCH_EMBED(fold_fatbin, "bench/fold.cu.fatbin");

launches_t *launches_create(void) {
  chpl_gpu_register_image(fold_fatbin, BENCH_EMBEDDED_SIZE(fold_fatbin));
  launches_t *launches = bench_alloc(sizeof *launches);
  launches->file = chpl_gpu_register_filename(__FILE__);
  launches->cells =
      chpl_gpu_mem_array_alloc(sizeof launches->expected, 0, __LINE__, launches->file);
  return launches;
}

void launches_destroy(launches_t *launches) {
  chpl_gpu_mem_free(launches->cells, __LINE__, launches->file);
  free(launches);
}

static void draw_input(launch_input_t *input) {
  input->value = 0;
  for (int k = 0; k < FOLD_RECORD_WORDS; k++) {
    input->left.word[k] = bench_random();
    input->right.word[k] = bench_random();
    input->value += input->left.word[k] + input->right.word[k];
  }
}

static void prepare(void *state) {
  launches_t *launches = state;
  launches->stale_totals = 0;
  for (int i = 0; i < FOLD_THREADS; i++)
    launches->expected[i] = bench_random();
  chpl_gpu_copy_host_to_device(0, launches->cells, launches->expected, sizeof launches->expected, 0,
                               __LINE__, launches->file);
  for (int k = 0; k < LAUNCHES_PER_RUN; k++) {
    draw_input(&launches->inputs[k]);
    for (int i = 0; i < FOLD_THREADS; i++)
      launches->expected[i] = FOLD(launches->expected[i], launches->inputs[k].value);
  }
}

static bool verify(void *state) {
  launches_t *launches = state;
  uint64_t cells[FOLD_THREADS];
  chpl_gpu_copy_device_to_host(cells, 0, launches->cells, sizeof cells, 0, __LINE__,
                               launches->file);
  return launches->stale_totals == 0 && memcmp(cells, launches->expected, sizeof cells) == 0;
}

bench_side_t launches_side(launches_t *launches, const char *name, void (*run)(void *)) {
  return (bench_side_t){name, prepare, run, verify, launches};
}

/* Every kernel takes the cells first and their number last. */
static void *begin_launch(launches_t *launches, const char *kernel, int params, int registered) {
  void *cfg = chpl_gpu_init_kernel_cfg(kernel, FOLD_THREADS, FOLD_THREADS, params, 0, 0, registered,
                                       __LINE__, launches->file);
  chpl_gpu_arg_pass(cfg, (void *)&launches->cells);
  return cfg;
}

static void end_launch(void *cfg) {
  int64_t n = FOLD_THREADS;
  chpl_gpu_arg_pass(cfg, &n);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

static void launch_values(launches_t *launches, const char *kernel) {
  for (int k = 0; k < LAUNCHES_PER_RUN; k++) {
    void *cfg = begin_launch(launches, kernel, 3, 0);
    chpl_gpu_arg_pass(cfg, &launches->inputs[k].value);
    end_launch(cfg);
  }
}

void launch_plain(void *state) {
  launch_values(state, "fold_value");
}

void launch_ready_made(void *state) {
  launch_values(state, "nvcc_fold_value");
}

void launch_queued(void *state) {
  bool was_sync = chpl_gpu_set_task_sync(false);
  launch_plain(state);
  chpl_gpu_task_fence();
  chpl_gpu_set_task_sync(was_sync);
}

void launch_offloaded(void *state) {
  launches_t *launches = state;
  for (int k = 0; k < LAUNCHES_PER_RUN; k++) {
    /* The same variables each time, as in a loop of compiled code, with new contents. */
    launch_input_t input = launches->inputs[k];
    void *cfg = begin_launch(launches, "fold_records", 4, 0);
    chpl_gpu_arg_offload(cfg, &input.left, sizeof input.left);
    chpl_gpu_arg_offload(cfg, &input.right, sizeof input.right);
    end_launch(cfg);
  }
}

void launch_host_registered(void *state) {
  launches_t *launches = state;
  for (int k = 0; k < LAUNCHES_PER_RUN; k++) {
    launch_input_t *input = &launches->inputs[k];
    uint64_t total = input->left.word[0];
    void *cfg = begin_launch(launches, "fold_and_add", 4, 1);
    chpl_gpu_arg_pass(cfg, &input->value);
    chpl_gpu_arg_host_register(cfg, &total, sizeof total);
    end_launch(cfg);
    launches->stale_totals += total != input->left.word[0] + input->value;
  }
}

void launches_expect_halt(launches_t *launches, const char *name, void (*run)(void *)) {
  prepare(launches);
  launches->inputs[LAUNCHES_PER_RUN / 2] =
      (launch_input_t){.left = {{FOLD_HALTING_VALUE}}, .value = FOLD_HALTING_VALUE};
  chpl_gpu_push_error_handler(NULL, NULL);
  run(launches);
  chpl_gpu_status_t status = chpl_gpu_last_error();
  chpl_gpu_pop_error_handler();
  if (status != CHPL_GPU_ERR_HALT)
    errx(EXIT_FAILURE, "%s: expected a halt, but got %s", name,
         status == CHPL_GPU_OK ? "no error" : chpl_gpu_last_error_info()->message);
}
