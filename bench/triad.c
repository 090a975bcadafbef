/* The triad's data, its launches through Chapel's calls, and the check of its result. */
#include "bench/triad.h"

#include <chpl-gpu.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

static double *new_input(const triad_t *triad, double *on_host) {
  for (int64_t i = 0; i < TRIAD_LENGTH; i++)
    on_host[i] = bench_random_real();
  double *array = chpl_gpu_mem_array_alloc(TRIAD_ARRAY_BYTES, 0, __LINE__, triad->file);
  chpl_gpu_copy_host_to_device(0, array, on_host, TRIAD_ARRAY_BYTES, 0, __LINE__, triad->file);
  return array;
}

triad_t triad_create(int passes) {
  triad_t triad = {.file = chpl_gpu_register_filename(__FILE__),
                   .passes = passes,
                   .host_a = bench_alloc(TRIAD_ARRAY_BYTES),
                   .host_b = bench_alloc(TRIAD_ARRAY_BYTES),
                   .host_c = bench_alloc(TRIAD_ARRAY_BYTES)};
  triad.a = chpl_gpu_mem_array_alloc(TRIAD_ARRAY_BYTES, 0, __LINE__, triad.file);
  triad.b = new_input(&triad, triad.host_b);
  triad.c = new_input(&triad, triad.host_c);
  return triad;
}

void triad_destroy(triad_t *triad) {
  chpl_gpu_mem_free(triad->a, __LINE__, triad->file);
  chpl_gpu_mem_free(triad->b, __LINE__, triad->file);
  chpl_gpu_mem_free(triad->c, __LINE__, triad->file);
  free(triad->host_a);
  free(triad->host_b);
  free(triad->host_c);
}

bool triad_is_right(const triad_t *triad, const double *a) {
  for (int64_t i = 0; i < TRIAD_LENGTH; i++) {
    /* A fused multiply-add rounds once, not twice. */
    double expected = triad->host_b[i] + triad->scale * triad->host_c[i];
    if (!(fabs(a[i] - expected) <= 2 * DBL_EPSILON * expected))
      return false;
  }
  return true;
}

static void prepare(void *state) {
  triad_t *triad = state;
  triad->scale = bench_random_real();
  chpl_gpu_memset(triad->a, UINT8_MAX, TRIAD_ARRAY_BYTES);
}

static void run(void *state) {
  triad_t *triad = state;
  int64_t n = TRIAD_LENGTH;
  bool was_sync = chpl_gpu_set_task_sync(false);
  for (int pass = 0; pass < triad->passes; pass++) {
    void *cfg =
        chpl_gpu_init_kernel_cfg("triad", n, TRIAD_BLOCK_SIZE, 5, 0, 0, 0, __LINE__, triad->file);
    chpl_gpu_arg_pass(cfg, (void *)&triad->a);
    chpl_gpu_arg_pass(cfg, (void *)&triad->b);
    chpl_gpu_arg_pass(cfg, (void *)&triad->c);
    chpl_gpu_arg_pass(cfg, &triad->scale);
    chpl_gpu_arg_pass(cfg, &n);
    chpl_gpu_launch_kernel(cfg);
    chpl_gpu_deinit_kernel_cfg(cfg);
  }
  chpl_gpu_task_fence();
  chpl_gpu_set_task_sync(was_sync);
}

static bool verify(void *state) {
  triad_t *triad = state;
  chpl_gpu_copy_device_to_host(triad->host_a, 0, triad->a, TRIAD_ARRAY_BYTES, 0, __LINE__,
                               triad->file);
  return triad_is_right(triad, triad->host_a);
}

bench_job_t triad_job(triad_t *triad, const char *name, double target) {
  return (bench_job_t){.name = name,
                       .measure = BENCH_BYTES,
                       .work = 3.0 * TRIAD_ARRAY_BYTES * triad->passes,
                       .target = target,
                       .ours = {NULL, prepare, run, verify, triad}};
}
