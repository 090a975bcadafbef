/* Several tasks launching and waiting at once, against as many raw threads with a stream each. */
#include <chpl-gpu.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "bench/driver.h"
#include "bench/launches.h"

enum { TASKS = 8 };

static launches_t *launches[TASKS];
static bench_side_t checks; /* the preparing and verifying of one task's launches */
static CUcontext context;
static CUfunction fold_value;
static CUstream streams[TASKS];

static void prepare(void *state) {
  (void)state;
  for (int k = 0; k < TASKS; k++)
    checks.prepare(launches[k]);
}

static bool verify(void *state) {
  (void)state;
  bool right = true;
  for (int k = 0; k < TASKS; k++)
    right &= checks.verify(launches[k]);
  return right;
}

static void *our_task(void *number) {
  launch_plain(launches[(intptr_t)number]);
  chpl_gpu_task_end();
  return NULL;
}

static void *raw_thread(void *number) {
  launches_t *mine = launches[(intptr_t)number];
  CUstream stream = streams[(intptr_t)number];
  int64_t n = FOLD_THREADS;
  CU(cuCtxSetCurrent, context);
  for (int k = 0; k < LAUNCHES_PER_RUN; k++) {
    CU(cuLaunchKernel, fold_value, 1, 1, 1, FOLD_THREADS, 1, 1, 0, stream,
       (void *[]){(void *)&mine->cells, &mine->inputs[k].value, &n}, NULL);
    CU(cuStreamSynchronize, stream);
  }
  return NULL;
}

static void run_all(void *state) {
  void *(*body)(void *) = state ? raw_thread : our_task;
  pthread_t threads[TASKS];
  for (intptr_t k = 0; k < TASKS; k++)
    if (pthread_create(&threads[k], NULL, body, (void *)k))
      errx(EXIT_FAILURE, "cannot start a thread");
  for (int k = 0; k < TASKS; k++)
    pthread_join(threads[k], NULL);
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  checks = launches_side(NULL, NULL, NULL);
  CUmodule module;
  driver_open();
  CU(cuCtxGetCurrent, &context);
  CU(cuModuleLoadData, &module, fold_fatbin);
  CU(cuModuleGetFunction, &fold_value, module, "nvcc_fold_value");
  for (int k = 0; k < TASKS; k++) {
    launches[k] = launches_create();
    CU(cuStreamCreate, &streams[k], CU_STREAM_NON_BLOCKING);
  }

  bench_compare(&(bench_job_t){.name = "8 tasks",
                               .measure = BENCH_SPEEDUP,
                               .work = TASKS * LAUNCHES_PER_RUN,
                               .target = 0.9,
                               .ours = {NULL, prepare, run_all, verify, NULL},
                               .peer = {"8 raw threads", prepare, run_all, verify, streams}});

  for (int k = 0; k < TASKS; k++) {
    CU(cuStreamDestroy, streams[k]);
    launches_destroy(launches[k]);
  }
  CU(cuModuleUnload, module);
  driver_close();
  return bench_finish();
}
