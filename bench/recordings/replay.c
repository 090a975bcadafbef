/* A recording of small launches, against the same launches queued raw and as a raw graph. */
#include <chpl-gpu.h>
#include <string.h>

#include "bench/driver.h"
#include "bench/launches.h"

enum { RECORDED = 500, REPLAYS = 8 };

typedef struct {
  uint64_t *cells;
  uint64_t values[RECORDED], expected[FOLD_THREADS];
  void *recording;
  CUfunction function;
  CUgraphExec graph;
} job_t;

static void prepare(void *state) {
  job_t *job = state;
  for (int i = 0; i < FOLD_THREADS; i++)
    job->expected[i] = bench_random();
  chpl_gpu_copy(job->cells, job->expected, sizeof job->expected, 0, 0);
  for (int k = 0; k < REPLAYS * RECORDED; k++)
    for (int i = 0; i < FOLD_THREADS; i++)
      job->expected[i] = FOLD(job->expected[i], job->values[k % RECORDED]);
}

static bool verify(void *state) {
  job_t *job = state;
  uint64_t cells[FOLD_THREADS];
  chpl_gpu_copy(cells, job->cells, sizeof cells, 0, 0);
  return memcmp(cells, job->expected, sizeof cells) == 0;
}

static void record(job_t *job) {
  int64_t n = FOLD_THREADS;
  chpl_gpu_record_begin(0, 0);
  for (int k = 0; k < RECORDED; k++) {
    void *cfg = chpl_gpu_init_kernel_cfg("fold_value", n, FOLD_THREADS, 3, 0, 0, 0, 0, 0);
    chpl_gpu_arg_pass(cfg, (void *)&job->cells);
    chpl_gpu_arg_pass(cfg, &job->values[k]);
    chpl_gpu_arg_pass(cfg, &n);
    chpl_gpu_launch_kernel(cfg);
    chpl_gpu_deinit_kernel_cfg(cfg);
  }
  job->recording = chpl_gpu_record_end(0, 0);
}

static void queue_raw(job_t *job) {
  int64_t n = FOLD_THREADS;
  for (int k = 0; k < RECORDED; k++)
    CU(cuLaunchKernel, job->function, 1, 1, 1, FOLD_THREADS, 1, 1, 0, driver.stream,
       (void *[]){(void *)&job->cells, &job->values[k], &n}, NULL);
}

static void capture(job_t *job) {
  CUgraph graph;
  CU(cuStreamBeginCapture, driver.stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  queue_raw(job);
  CU(cuStreamEndCapture, driver.stream, &graph);
  CU(cuGraphInstantiateWithFlags, &job->graph, graph, 0);
  CU(cuGraphDestroy, graph);
}

/* Each side waits after every 500 launches. */
static void replay(void *job) {
  for (int k = 0; k < REPLAYS; k++) {
    chpl_gpu_replay(((job_t *)job)->recording, 0, 0);
    chpl_gpu_task_fence();
  }
}

static void raw_launches(void *job) {
  for (int k = 0; k < REPLAYS; k++) {
    queue_raw(job);
    CU(cuStreamSynchronize, driver.stream);
  }
}

static void raw_graph(void *job) {
  for (int k = 0; k < REPLAYS; k++) {
    CU(cuGraphLaunch, ((job_t *)job)->graph, driver.stream);
    CU(cuStreamSynchronize, driver.stream);
  }
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "nvidia");
  static job_t job;
  job.cells = chpl_gpu_mem_array_alloc(sizeof job.expected, 0, 0, 0);
  for (int k = 0; k < RECORDED; k++)
    job.values[k] = bench_random();
  CUmodule module;
  driver_open();
  CU(cuModuleLoadData, &module, fold_fatbin);
  CU(cuModuleGetFunction, &job.function, module, "nvcc_fold_value");
  record(&job);
  capture(&job);

  bench_side_t ours = {NULL, prepare, replay, verify, &job};
  bench_compare(&(bench_job_t){"recording speed-up",
                               BENCH_SPEEDUP,
                               REPLAYS * RECORDED,
                               4,
                               ours,
                               {"raw launches, queued", prepare, raw_launches, verify, &job}});
  bench_compare(&(bench_job_t){"recording",
                               BENCH_TIME,
                               REPLAYS * RECORDED,
                               1.05,
                               ours,
                               {"a raw graph", prepare, raw_graph, verify, &job}});

  CU(cuGraphExecDestroy, job.graph);
  CU(cuModuleUnload, module);
  driver_close();
  return bench_finish();
}
