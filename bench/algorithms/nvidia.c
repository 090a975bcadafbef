/* Reductions, scans and sorts against CUB, on the same arrays. */
#include <chpl-gpu.h>
#include <stdio.h>
#include <sys/param.h>

#include "bench/algorithms/cub-peers.h"
#include "bench/harness.h"

enum { MOST_CALLS = 100, ELEMENTS_PER_ROUND = 1 << 27 };

typedef struct {
  arrays_t arrays;
  int calls;
} round_t;

static void prepare(void *state) {
  const round_t *round = state;
  draw_and_spoil(&round->arrays, bench_random());
}

static void call_runtime(const arrays_t *a) {
  size_t n = (size_t)a->n;
  if (a->kind == JOB_SUM)
    chpl_gpu_reduce(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_UINT64, a->in, n, a->sum, NULL, 0, 0);
  else if (a->kind == JOB_SCAN)
    chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_UINT64, a->out, a->in, n, 0, 0);
  else if (a->kind == JOB_SORT_PAIRS)
    chpl_gpu_sort_pairs(CHPL_GPU_TYPE_UINT32, a->out, a->in, sizeof(uint32_t),
                        (uint32_t *)a->out + n, (uint32_t *)a->in + n, n, 0, 0);
  else
    chpl_gpu_sort(a->kind == JOB_SORT_32 ? CHPL_GPU_TYPE_UINT32 : CHPL_GPU_TYPE_UINT64, a->out,
                  a->in, n, 0, 0);
}

static void run_ours(void *state) {
  const round_t *round = state;
  for (int call = 0; call < round->calls; call++)
    call_runtime(&round->arrays);
}

static void run_peer(void *state) {
  round_t *round = state;
  for (int call = 0; call < round->calls; call++)
    cub_run(&round->arrays);
}

static bool verify(void *state) {
  const round_t *round = state;
  return outcome_is_right(&round->arrays);
}

static void *new_block(chpl_gpu_ptr_kind_t kind, size_t size) {
  return chpl_gpu_alloc(kind, 0, size, 0, 0, 0);
}

static void compare(job_kind_t kind, const char *job, int power, double target,
                    bool sum_is_copied) {
  char name[64];
  (void)snprintf(name, sizeof name, "%s 2^%d", job, power);
  if (!bench_wants(name))
    return;
  size_t bytes = sizeof(uint64_t) << power;
  round_t round = {{kind, 1 << power, new_block(CHPL_GPU_PTR_DEVICE, bytes),
                    new_block(CHPL_GPU_PTR_DEVICE, bytes),
                    .sum = new_block(CHPL_GPU_PTR_PINNED, sizeof(uint64_t)),
                    .sum_is_copied = sum_is_copied},
                   MIN(MOST_CALLS, ELEMENTS_PER_ROUND >> power)};
  arrays_t *arrays = &round.arrays;
  cub_run(arrays);
  arrays->storage = new_block(CHPL_GPU_PTR_DEVICE, arrays->storage_bytes);
  bench_compare(&(bench_job_t){
      .name = name,
      .measure = BENCH_SPEEDUP,
      .work = round.calls,
      .target = target,
      .ours = {NULL, prepare, run_ours, verify, &round},
      .peer = {sum_is_copied ? "CUB and a copy" : "CUB", prepare, run_peer, verify, &round}});
  void *blocks[] = {arrays->in, arrays->out, arrays->sum, arrays->storage};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    chpl_gpu_mem_free(blocks[i], 0, 0);
}

int main(int argc, char **argv) {
  static const int powers[] = {10, 12, 14, 17, 20, 24, 27};
  static const struct {
    job_kind_t kind;
    const char *name;
    double target;
  } jobs[] = {{JOB_SCAN, "scan u64", 1},
              {JOB_SORT_32, "sort u32", 0.85},
              {JOB_SORT_64, "sort u64", 0.85},
              {JOB_SORT_PAIRS, "sort pairs", 1}};
  bench_start(argc, argv, "nvidia");
  for (const int *power = (int[]){10, 20, 27, 0}; *power; power++) {
    compare(JOB_SUM, "reduce u64", *power, *power < 27 ? 1.5 : 0.98, true);
    compare(JOB_SUM, "reduce u64 direct", *power, 0.98, false);
  }
  for (size_t job = 0; job < sizeof jobs / sizeof *jobs; job++)
    for (size_t k = 0; k < sizeof powers / sizeof *powers; k++)
      compare(jobs[job].kind, jobs[job].name, powers[k], jobs[job].target, false);
  return bench_finish();
}
