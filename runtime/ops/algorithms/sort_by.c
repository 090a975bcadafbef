/* chpl_gpu_sort_by: one launch that sorts tiles, and one for each round of merging. */
#include "runtime/ops/algorithms/operators.h"

enum { MOST_SEARCHING_TILES = 32 /* for each multiprocessor; with more, one launch searches */ };

/* The launches write the spare array and the output in turn, and end with the output. */
static status_t queue_rounds(call_t *call, uint32_t size, merge_job_t *job) {
  builtin_t *kernels = call->operator_kernels;
  bool on_host = chg_runtime.backend->runs_on_host;
  uint32_t tile = merged_per_block(size, on_host);
  uint64_t tiles = divide_up(job->n, tile);
  geometry_t geometry = on_host ? (geometry_t){tiles, 1, 2 * HOST_TILE_BYTES}
                                : (geometry_t){tiles, MERGE_THREADS, (tile + 1) * size};
  unsigned merges = 0;
  while (tiles > UINT64_C(1) << merges)
    merges++;
  char *arrays[] = {call->reached[1], NULL}, *splits = NULL;
  if (merges)
    TRY(chg_call_scratch(call, job->n * size, &arrays[1]));
  if (!on_host && tiles > MOST_SEARCHING_TILES * call->queue->device->info.multiprocessors)
    TRY(chg_call_scratch(call, tiles * sizeof *job->splits, &splits));
  job->splits = (void *)splits;
  job->in = call->reached[0];
  for (unsigned round = 0; round <= merges && job->n; round++) {
    job->out = arrays[(merges - round) % 2];
    if (round && splits)
      TRY(chg_builtin_launch(call->queue, &kernels[FIND_SPLITS], tiles, (const void *[]){job},
                             false));
    TRY(chg_call_launch(call, &kernels[round ? MERGE_TILES : SORT_TILES], geometry, job));
    job->in = job->out;
    job->run_tiles = UINT64_C(1) << round;
  }
  return CHPL_GPU_OK;
}

static status_t run(call_t *call, const chpl_gpu_operator_t *op, merge_job_t *job) {
  TRY(chg_call_open(call, "sort"));
  TRY(chg_operator_take(call, op, FOR_SORT));
  TRY(queue_rounds(call, (uint32_t)op->size, job));
  return chg_call_deliver(call);
}

static status_t sort(task_t *task, const chpl_gpu_operator_t *op, void *out, const void *in,
                     size_t n) {
  merge_job_t job = {.n = n};
  TRY(chg_operator_check(task, op, FOR_SORT, &job.context));
  size_t size = op->size, unit = unit_of(size);
  call_t call = {task, .operand_count = 2,
                 .operands = {{"the sort's input", in, n, size, unit, OPERAND_INPUT},
                              {"the sort's output", out, n, size, unit, OPERAND_OUTPUT}}};
  return chg_operator_close(&call, run(&call, op, &job));
}

chpl_gpu_status_t chpl_gpu_sort_by(const chpl_gpu_operator_t *op, void *out, const void *in,
                                   size_t n, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, sort(task, op, out, in, n));
}
