/* The algorithms that take an operator, against a peer with the same operator on the same arrays.
 */
#include <chpl-gpu.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "bench/harness.h"
#include "bench/operators/checks.h"

enum { MOST_CALLS = 100, ELEMENTS_PER_ROUND = 1 << 26 };

typedef struct {
  job_t job;
  size_t calls;
} round_t;

static const summary_t no_summary = NO_SUMMARY;
static const uint64_t zero;

static void call_runtime(const job_t *job) {
  static const chpl_gpu_operator_t summarise = {"summarise", sizeof no_summary,
                                                .identity = &no_summary};
  vectors_t vectors = {job->in, (const uint64_t *)job->in + job->n};
  chpl_gpu_operator_t op = {"add", sizeof zero, .identity = &zero};
  switch (job->kind) {
  case REDUCE_RECORDS:
    chpl_gpu_reduce_by(&summarise, job->in, job->n, job->result, 0, 0);
    break;
  case SCAN_RECORDS:
    chpl_gpu_inclusive_scan_by(&summarise, job->out, job->in, NULL, job->n, 0, 0);
    break;
  case MAPPED_SUM:
    op.map = "product_at", op.context = &vectors, op.context_size = sizeof vectors;
    chpl_gpu_reduce_by(&op, NULL, job->n, job->result, 0, 0);
    break;
  case SORT:
    op.function = "comes_first";
    chpl_gpu_sort_by(&op, job->out, job->in, job->n, 0, 0);
    break;
  case SELECT:
    op.function = "is_kept";
    chpl_gpu_select_by(&op, job->out, job->in, job->n, job->result, 0, 0);
    break;
  case SEGMENTED_SCAN:
    chpl_gpu_inclusive_scan_by(&op, job->out, job->in, job->heads, job->n, 0, 0);
    break;
  default:
    chpl_gpu_histogram(CHPL_GPU_TYPE_UINT32, job->out, BINS, 0, 0x1p31, job->in, job->n, 0, 0);
  }
}

static void prepare(void *state) {
  const round_t *round = state;
  *(summary_t *)round->job.result = (summary_t){0};
  peer.draw(&round->job, bench_random());
}

static void run_ours(void *state) {
  const round_t *round = state;
  for (size_t call = 0; call < round->calls; call++)
    call_runtime(&round->job);
}

static void run_peer(void *state) {
  const round_t *round = state;
  for (size_t call = 0; call < round->calls; call++)
    peer.run(&round->job);
}

static bool verify(void *state) {
  const job_t *job = &((const round_t *)state)->job;
  findings_t found = peer.check(job);
  return !found.faults &&
         (job->kind == REDUCE_RECORDS ? are_equal(found.result, *(const summary_t *)job->result)
                                      : found.result.sum == *(const uint64_t *)job->result);
}

/* The CPU's peer needs memory that the host may touch. */
static void *new_array(size_t size) {
  bool is_cpu = strcmp(peer.backend, "cpu") == 0;
  return chpl_gpu_alloc(is_cpu ? CHPL_GPU_PTR_UNIFIED : CHPL_GPU_PTR_DEVICE, 0, size, 0, 0, 0);
}

static void compare(const char *name, job_kind_t kind, int power) {
  size_t n = (size_t)1 << power, bytes = words_of(kind) * n * sizeof(uint64_t);
  round_t ours = {{kind, n, new_array(bytes), new_array(bytes), new_array(n),
                   new_array(n * sizeof(uint32_t)),
                   chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, 0, sizeof(summary_t), 0, 0, 0), false},
                  MAX(1, MIN(MOST_CALLS, (size_t)ELEMENTS_PER_ROUND >> power))};
  round_t theirs = ours;
  theirs.job.has_short_counts = true;
  bench_compare(&(bench_job_t){.name = name,
                               .measure = BENCH_SPEEDUP,
                               .work = (double)ours.calls,
                               .target = kind < SORT ? peer.fold_target : peer.other_target,
                               .ours = {NULL, prepare, run_ours, verify, &ours},
                               .peer = {peer.name, prepare, run_peer, verify, &theirs}});
  void *blocks[] = {ours.job.in, ours.job.out, ours.job.heads, ours.job.keys, ours.job.result};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    chpl_gpu_mem_free(blocks[i], 0, 0);
}

int main(int argc, char **argv) {
  static const char *const names[JOB_KINDS] = {
      "reduce records", "scan records",   "mapped sum", "sort by comparison",
      "select",         "segmented scan", "histogram"};
  bench_start(argc, argv, peer.backend);
  for (job_kind_t kind = 0; kind < peer.kinds; kind++) {
    for (const int *power = peer.powers; *power; power++) {
      char name[64];
      (void)snprintf(name, sizeof name, "%s 2^%d %s", names[kind], *power, peer.backend);
      if (bench_wants(name))
        compare(name, kind, *power);
    }
  }
  return bench_finish();
}
