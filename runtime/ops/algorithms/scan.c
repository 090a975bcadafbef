/* The scans: one launch on a GPU, and two on the host's cores. */
#include "runtime/ops/algorithms/algorithms.h"

enum {
  COUNTER_BYTES = 512,          /* keeps the posts on whole cache lines */
  LEAST_STATE_BYTES = 64 << 10, /* enough for any reduction, since growing waits */
};

extern chpl_gpu_image_t *chg_scan_image, *chg_fold_chunks_image;
static builtin_t scan_tiles = {.image = &chg_scan_image, .name = "chg_scan_tiles"};
static builtin_t sum_tiles[2][2] = {[FOLD_ADD] = {{&chg_scan_image, "chg_scan_int32", NULL},
                                                  {&chg_scan_image, "chg_scan_int64", NULL}},
                                    [FOLD_ADD_REAL] = {{&chg_scan_image, "chg_scan_float", NULL},
                                                       {&chg_scan_image, "chg_scan_double", NULL}}};
static builtin_t scan_chunks = {.image = &chg_fold_chunks_image, .name = "chg_scan_chunks"};

static status_t queue_on_host(call_t *call, scan_job_t *job) {
  job->chunk = chg_chunk_length(job->n, job->fold.element.width, MOST_CHUNKS);
  uint64_t chunks = divide_up(job->n, job->chunk);
  if (chunks > 1) {
    TRY(chg_call_posts(call, chunks * PARTIAL_WORDS, !call->task->recording,
                       &job->look_back.posts));
    TRY(chg_queue_chunk_folds(call, &(reduce_job_t){job->fold, job->in, (chunks - 1) * job->chunk,
                                                    job->look_back, .chunk = job->chunk}));
  }
  return chg_call_launch(call, &scan_chunks, (geometry_t){chunks, 1, 0}, job);
}

/* Each scan has a new tag, so the look-back state is cleared only when it grows or the tags run
 * out. */
static status_t take_tag(task_queue_t *queue, size_t size, uint32_t *tag) {
  if (size > queue->look_back.size || queue->look_back_tag == UINT32_MAX)
    queue->look_back_tag = 0;
  TRY(chg_queue_reserve(queue, &queue->look_back, GPU_MEMORY_DEVICE, size));
  if (!queue->look_back_tag)
    TRY(chg_submit(queue, SET_COMMAND(queue->look_back.bytes, 0, queue->look_back.size)));
  *tag = ++queue->look_back_tag;
  return CHPL_GPU_OK;
}

static status_t prepare_look_back(call_t *call, uint64_t tiles, uint32_t words,
                                  look_back_t *look_back) {
  size_t size = COUNTER_BYTES;
  for (uint64_t last = tiles - 1; last; last >>= SCAN_FAN_BITS)
    size += round_up(last + 1, SCAN_FAN) * post_stride(words) * sizeof(post_t);
  char *bytes;
  if (call->task->recording) { /* each replay has the same tag */
    TRY(chg_call_scratch(call, size, &bytes));
    TRY(chg_submit(call->queue, SET_COMMAND(bytes, 0, size)));
    look_back->tag = 1;
  } else {
    TRY(take_tag(call->queue, MAX(size, LEAST_STATE_BYTES), &look_back->tag));
    bytes = call->queue->look_back.bytes;
  }
  look_back->next_tile = (void *)bytes;
  look_back->posts = (void *)(bytes + COUNTER_BYTES);
  return CHPL_GPU_OK;
}

status_t chg_launch_looking_back(call_t *call, builtin_t *kernel, geometry_t geometry,
                                 uint32_t words, look_back_t *look_back, const void *job) {
  if (geometry.blocks > 1)
    TRY(prepare_look_back(call, geometry.blocks, words, look_back));
  status_t status = chg_call_launch(call, kernel, geometry, job);
  if (status != CHPL_GPU_OK) /* part of the grid may have moved the counter */
    call->queue->look_back_tag = 0;
  return status;
}

static status_t queue_on_gpu(call_t *call, scan_job_t *job) {
  const uint32_t bytes = SCAN_THREADS * RUN_BYTES, width = job->fold.element.width;
  bool is_wide_sum = job->fold.kind <= FOLD_ADD_REAL && width >= 4;
  builtin_t *kernel = is_wide_sum ? &sum_tiles[job->fold.kind][width == 8] : &scan_tiles;
  geometry_t geometry = {divide_up(job->n * width, bytes), SCAN_THREADS, bytes};
  return chg_launch_looking_back(call, kernel, geometry, 1, &job->look_back, job);
}

static status_t run(call_t *call, scan_job_t *job) {
  TRY(chg_call_open(call, "scan"));
  job->in = call->reached[0];
  job->out = call->reached[1];
  TRY(chg_runtime.backend->runs_on_host ? queue_on_host(call, job) : queue_on_gpu(call, job));
  return chg_call_deliver(call);
}

static status_t scan(task_t *task, chpl_gpu_op_t op, chpl_gpu_type_t type, scan_job_t job) {
  TRY(chg_require_running(task));
  TRY(chg_fold_of(op, type, &job.fold));
  uint32_t width = job.fold.element.width;
  call_t call = {task, .operand_count = 2,
                 .operands = {{"the scan's input", job.in, job.n, width, width, OPERAND_INPUT},
                              {"the scan's output", job.out, job.n, width, width, OPERAND_OUTPUT}}};
  return job.n ? chg_call_close(&call, run(&call, &job)) : CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_inclusive_scan(chpl_gpu_op_t op, chpl_gpu_type_t type, void *out,
                                          const void *in, size_t n, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, scan(task, op, type, (scan_job_t){.in = in, .out = out, .n = n}));
}

chpl_gpu_status_t chpl_gpu_exclusive_scan(chpl_gpu_op_t op, chpl_gpu_type_t type, void *out,
                                          const void *in, size_t n, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  scan_job_t job = {.in = in, .out = out, .n = n, .is_exclusive = true};
  return chg_leave(task, scan(task, op, type, job));
}
