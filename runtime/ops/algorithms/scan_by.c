/* Reductions and scans with a program's operator, and selections. */
#include "runtime/ops/algorithms/operators.h"

enum { IN, OUT, FLAGS, TOTAL };

extern chpl_gpu_image_t *chg_select_image, *chg_finish_image;
static builtin_t select_by_flags[] = {{&chg_select_image, "chg_scan_by_tiles", NULL},
                                      {&chg_select_image, "chg_fold_by_chunks", NULL},
                                      {&chg_select_image, "chg_scan_by_chunks", NULL}};
static builtin_t mark_heads = {.image = &chg_finish_image, .name = "chg_mark_heads"};
static builtin_t take_ends = {.image = &chg_finish_image, .name = "chg_take_segment_ends"};

static status_t queue_on_host(call_t *call, builtin_t *kernels, uint32_t words,
                              scan_by_job_t *job) {
  job->chunk = chg_chunk_length(MAX(job->n, 1), sizeof(uint64_t), MOST_CHUNKS);
  uint64_t chunks = divide_up(job->n, job->chunk), folded = chunks - (job->out && chunks);
  if (folded) {
    char *totals;
    TRY(chg_call_scratch(call, MOST_CHUNKS * sizeof(uint64_t) * words, &totals));
    job->chunk_totals = (void *)totals;
    TRY(chg_call_launch(call, &kernels[FOLD_CHUNKS], (geometry_t){folded, 1, 0}, job));
  }
  return chg_call_launch(call, &kernels[SCAN_CHUNKS], (geometry_t){job->out ? folded + 1 : 1, 1, 0},
                         job);
}

static geometry_t tiles_of(const scan_by_job_t *job, uint32_t size, bool has_flags) {
  uint32_t length = run_length(size, has_flags) * SCAN_THREADS;
  return (geometry_t){MAX(divide_up(job->n, length), 1), SCAN_THREADS, length * (size + has_flags)};
}

static status_t queue_fold(call_t *call, const chpl_gpu_operator_t *op, scan_by_job_t *job) {
  uint32_t words = (uint32_t)divide_up(op->size, sizeof(uint64_t)) + (job->flags != NULL);
  builtin_t *kernels = call->operator_kernels,
            *kernel = &kernels[job->total ? REDUCE_BLOCKS : SCAN_TILES];
  if (!job->n && !job->total)
    return CHPL_GPU_OK;
  if (chg_runtime.backend->runs_on_host)
    return queue_on_host(call, kernels, words, job);
  geometry_t geometry = tiles_of(job, (uint32_t)op->size, job->flags);
  if (job->total)
    TRY(chg_reduction_geometry(call, kernel, divide_up(job->n, reduced_rows(op->size)), &geometry));
  return chg_launch_looking_back(call, kernel, geometry, words, &job->look_back, job);
}

static status_t open_call(call_t *call, const char *name, scan_by_job_t *job) {
  TRY(chg_call_open(call, name));
  job->in = call->reached[IN];
  job->out = call->reached[OUT];
  job->flags = (const uint8_t *)call->reached[FLAGS];
  job->total = call->reached[TOTAL];
  return CHPL_GPU_OK;
}

static operand_t array_of(const char *role, const void *address, size_t n, size_t size,
                          operand_kind_t kind) {
  return (operand_t){role, address, n, size, unit_of(size), kind};
}

/* ---- Reductions and scans ---- */

/* Starts a job and a call whose first operand is the input. */
static status_t begin_fold(task_t *task, const chpl_gpu_operator_t *op, const void *in, size_t n,
                           call_t *call, scan_by_job_t *job) {
  *job = (scan_by_job_t){.n = n};
  TRY(chg_operator_check(task, op, FOR_FOLD, &job->context));
  REQUIRE(!op->map || !in, "operator '%.200s' has a map, so its input must be NULL", op->function);
  memcpy(job->identity, op->identity, op->size);
  *call =
      (call_t){task, .operand_count = TOTAL + 1,
               .operands = {array_of("the input", in, op->map ? 0 : n, op->size, OPERAND_INPUT)}};
  return CHPL_GPU_OK;
}

static status_t run_fold(call_t *call, const char *name, const chpl_gpu_operator_t *op,
                         operator_use_t use, scan_by_job_t *job) {
  TRY(open_call(call, name, job));
  TRY(chg_operator_take(call, op, use));
  TRY(queue_fold(call, op, job));
  return chg_call_deliver(call);
}

static status_t reduce(task_t *task, const chpl_gpu_operator_t *op, const void *in, size_t n,
                       void *value) {
  call_t call;
  scan_by_job_t job;
  TRY(begin_fold(task, op, in, n, &call, &job));
  call.operands[TOTAL] = array_of("the reduction's value", value, 1, op->size, OPERAND_RESULT);
  return chg_operator_close(&call, run_fold(&call, "reduce", op, FOR_FOLD, &job));
}

chpl_gpu_status_t chpl_gpu_reduce_by(const chpl_gpu_operator_t *op, const void *in, size_t n,
                                     void *value, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, reduce(task, op, in, n, value));
}

static status_t scan(task_t *task, const chpl_gpu_operator_t *op, bool is_exclusive, void *out,
                     const void *in, const bool *heads, size_t n) {
  call_t call;
  scan_by_job_t job;
  TRY(begin_fold(task, op, in, n, &call, &job));
  job.is_exclusive = is_exclusive;
  call.operands[OUT] = array_of("the scan's output", out, n, op->size, OPERAND_OUTPUT);
  call.operands[FLAGS] =
      array_of("the heads of the segments", heads, heads ? n : 0, 1, OPERAND_INPUT);
  return chg_operator_close(
      &call, run_fold(&call, "scan", op, heads ? FOR_SEGMENTED_FOLD : FOR_FOLD, &job));
}

chpl_gpu_status_t chpl_gpu_inclusive_scan_by(const chpl_gpu_operator_t *op, void *out,
                                             const void *in, const bool *heads, size_t n,
                                             int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, scan(task, op, false, out, in, heads, n));
}

chpl_gpu_status_t chpl_gpu_exclusive_scan_by(const chpl_gpu_operator_t *op, void *out,
                                             const void *in, const bool *heads, size_t n,
                                             int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, scan(task, op, true, out, in, heads, n));
}

/* ---- Segmented reductions: the last element of each segment of a scan ---- */

static status_t run_segments(call_t *call, const chpl_gpu_operator_t *op, scan_by_job_t *job,
                             uint64_t count) {
  TRY(open_call(call, "segmented reduce", job));
  TRY(chg_operator_take(call, op, FOR_SEGMENTED_FOLD));
  segments_job_t segments = {.offsets = (const void *)call->reached[FLAGS],
                             .out = job->out,
                             .n = job->n,
                             .segments = count,
                             .size = op->size};
  memcpy(segments.identity, job->identity, sizeof job->identity);
  char *heads, *scanned;
  size_t bytes;
  REQUIRE(!__builtin_mul_overflow(job->n + 1, op->size, &bytes) && bytes,
          "%zu elements of %zu bytes overflow a size", (size_t)job->n, op->size);
  TRY(chg_call_scratch(call, job->n + 1, &heads));
  TRY(chg_call_scratch(call, bytes, &scanned));
  job->flags = segments.heads = (uint8_t *)heads;
  segments.scanned = job->out = scanned;
  const void *arguments[] = {&segments};
  TRY(chg_submit(call->queue, SET_COMMAND(heads, 0, job->n + 1)));
  TRY(chg_builtin_launch(call->queue, &mark_heads, MAX(count, 1), arguments, false));
  TRY(queue_fold(call, op, job));
  TRY(chg_builtin_launch(call->queue, &take_ends, MAX(count, 1), arguments, false));
  return chg_call_deliver(call);
}

static status_t reduce_segments(task_t *task, const chpl_gpu_operator_t *op, void *out,
                                const void *in, size_t n, const int64_t *offsets, size_t segments) {
  call_t call;
  scan_by_job_t job;
  TRY(begin_fold(task, op, in, n, &call, &job));
  call.operands[OUT] = array_of("the segments' values", out, segments, op->size, OPERAND_APART);
  call.operands[FLAGS] = array_of("the segments' offsets", offsets, segments + (segments > 0),
                                  sizeof *offsets, OPERAND_INPUT);
  return chg_operator_close(&call, run_segments(&call, op, &job, segments));
}

chpl_gpu_status_t chpl_gpu_segmented_reduce_by(const chpl_gpu_operator_t *op, void *out,
                                               const void *in, size_t n, const int64_t *offsets,
                                               size_t segments, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, reduce_segments(task, op, out, in, n, offsets, segments));
}

/* ---- Selections ---- */

static status_t run_selection(call_t *call, const chpl_gpu_operator_t *op, scan_by_job_t *job) {
  TRY(open_call(call, "select", job));
  if (op)
    TRY(chg_operator_take(call, op, FOR_SELECT));
  TRY(chg_call_keep_apart(call, &job->in, job->out, job->n * job->size));
  builtin_t *kernels = op ? call->operator_kernels : select_by_flags;
  geometry_t geometry = tiles_of(job, size_in_tile(job->size), !op);
  TRY(chg_runtime.backend->runs_on_host
          ? queue_on_host(call, kernels, 1, job)
          : chg_launch_looking_back(call, &kernels[SCAN_TILES], geometry, 1, &job->look_back, job));
  return chg_call_deliver(call);
}

/* Selects by the predicate `op` or, if that is NULL, by the flags. */
static status_t select_with(task_t *task, const chpl_gpu_operator_t *op, const bool *flags,
                            scan_by_job_t *job) {
  call_t call = {
      task, .operand_count = TOTAL + 1,
      .operands = {
          [IN] = array_of("the selection's input", job->in, job->n, job->size, OPERAND_INPUT),
          [OUT] = array_of("the selection's output", job->out, job->n, job->size,
                           OPERAND_PARTLY_WRITTEN),
          [FLAGS] = array_of("the selection's flags", flags, op ? 0 : job->n, 1, OPERAND_INPUT),
          [TOTAL] =
              array_of("the selection's count", job->total, 1, sizeof(int64_t), OPERAND_RESULT)}};
  return chg_operator_close(&call, run_selection(&call, op, job));
}

chpl_gpu_status_t chpl_gpu_select(size_t size, void *out, const void *in, const bool *flags,
                                  size_t n, int64_t *count, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  scan_by_job_t job = {.in = in, .out = out, .total = count, .n = n, .size = size};
  status_t status = chg_require_running(task);
  if (status == CHPL_GPU_OK && !size)
    status = chg_fail(CHPL_GPU_ERR_INVALID, "the selection's elements have 0 bytes");
  return chg_leave(task, status == CHPL_GPU_OK ? select_with(task, NULL, flags, &job) : status);
}

chpl_gpu_status_t chpl_gpu_select_by(const chpl_gpu_operator_t *op, void *out, const void *in,
                                     size_t n, int64_t *count, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  scan_by_job_t job = {.in = in, .out = out, .total = count, .n = n, .size = op ? op->size : 0};
  status_t status = chg_operator_check(task, op, FOR_SELECT, &job.context);
  return chg_leave(task, status == CHPL_GPU_OK ? select_with(task, op, NULL, &job) : status);
}
