/* chpl_gpu_reduce. Its blocks post their parts to the host, which folds them sooner than a last
 * block could, unless the value is to stay on the device. */
#include <string.h>

#include "runtime/memory/block.h"
#include "runtime/ops/algorithms/algorithms.h"
#include "runtime/queue/reports.h"
#include "runtime/queue/staging.h"

enum {
  MOST_BLOCKS = RING_LARGEST / (PARTIAL_WORDS * sizeof(post_t)),
  FEWEST_THREADS = 256,
};
_Static_assert(MOST_BLOCKS < 1 << PART_LEVELS, "parts_t has a level for each bit of the count");

extern chpl_gpu_image_t *chg_reduce_image, *chg_fold_chunks_image;
static builtin_t finish = {.image = &chg_fold_chunks_image, .name = "chg_finish_chunks"};
static builtin_t reduce_blocks = {.image = &chg_reduce_image, .name = "chg_reduce_blocks"};
static builtin_t reduce_chunks = {.image = &chg_fold_chunks_image, .name = "chg_reduce_chunks"};

typedef struct {
  reduce_job_t job;
  void *value;
  index_place_t index;
  bool is_queued;
  uint64_t blocks;
  parts_t parts;
} reduction_t;

static status_t take_posts(call_t *call, reduction_t *reduction) {
  look_back_t *look_back = &reduction->job.look_back;
  look_back->tag = PARTIAL_TAG;
  return chg_call_posts(call, reduction->blocks * PARTIAL_WORDS, !reduction->is_queued,
                        &look_back->posts);
}

status_t chg_queue_chunk_folds(call_t *call, const reduce_job_t *job) {
  uint64_t chunks = divide_up(job->n, job->chunk);
  return chg_call_launch(call, &reduce_chunks, (geometry_t){chunks, 1, 0}, job);
}

static status_t queue_on_host(call_t *call, reduction_t *reduction) {
  reduce_job_t *job = &reduction->job;
  job->chunk = chg_chunk_length(MAX(job->n, 1), job->fold.element.width, MOST_BLOCKS);
  reduction->blocks = divide_up(job->n, job->chunk);
  TRY(take_posts(call, reduction));
  if (job->n)
    TRY(chg_queue_chunk_folds(call, job));
  return reduction->is_queued ? chg_call_launch(call, &finish, (geometry_t){1, 1, 0}, job)
                              : CHPL_GPU_OK;
}

/* Small blocks end sooner, and large ones leave fewer posts. */
status_t chg_reduction_geometry(call_t *call, builtin_t *kernel, uint64_t threads,
                                geometry_t *geometry) {
  binding_t *binding;
  TRY(chg_builtin_bind(kernel, call->queue->device, &binding));
  uint32_t multiprocessors = call->queue->device->info.multiprocessors, block = FEWEST_THREADS;
  while (2 * block <= MIN(MOST_REDUCE_THREADS, binding->info.max_block_threads) &&
         threads > (uint64_t)block * multiprocessors)
    block *= 2;
  uint64_t most = MIN(multiprocessors, MIN(block, MOST_BLOCKS));
  *geometry = (geometry_t){MIN(divide_up(MAX(threads, 1), block), most), block, 0};
  return CHPL_GPU_OK;
}

static status_t queue_on_gpu(call_t *call, reduction_t *reduction) {
  reduce_job_t *job = &reduction->job;
  uint64_t threads = divide_up(job->n * job->fold.element.width, REDUCE_VECTORS * VECTOR_BYTES);
  geometry_t geometry;
  TRY(chg_reduction_geometry(call, &reduce_blocks, threads, &geometry));
  if (reduction->is_queued)
    return chg_launch_looking_back(call, &reduce_blocks, geometry, PARTIAL_WORDS, &job->look_back,
                                   job);
  job->follows_work =
      call->queue->stream->is_exposed || !chg_known_done(chg_queue_last(call->queue));
  reduction->blocks = geometry.blocks;
  TRY(take_posts(call, reduction));
  return chg_call_launch(call, &reduce_blocks, geometry, job);
}

static status_t open_and_queue(call_t *call, reduction_t *reduction) {
  TRY(chg_call_open(call, "reduce"));
  reduction->job.data = call->reached[0];
  reduction->job.value = call->reached[1];
  reduction->job.index = call->reached[2];
  return (chg_runtime.backend->runs_on_host ? queue_on_host : queue_on_gpu)(call, reduction);
}

static bool fold_arrivals(void *context) {
  reduction_t *reduction = context;
  const reduce_job_t *job = &reduction->job;
  if (!take_parts(job->fold, job->look_back.posts, reduction->blocks, &reduction->parts))
    return false;
  /* Makes the posts order what follows, as a fence would. */
  (void)__atomic_load_n(&job->look_back.posts->words[0], __ATOMIC_ACQUIRE);
  return true;
}

static status_t check_outputs(const reduction_t *reduction) {
  TRY(chg_region_require_host(reduction->value, reduction->job.fold.element.width,
                              "the place for the reduction's value"));
  index_place_t index = reduction->index;
  return index.address ? chg_region_require_host(index.address, index.size,
                                                 "the place for the reduction's index")
                       : CHPL_GPU_OK;
}

static status_t run(call_t *call, reduction_t *reduction) {
  bool on_host = chg_runtime.backend->runs_on_host;
  TRY(open_and_queue(call, reduction));
  chg_call_end_timing(call, CHPL_GPU_OK);
  /* The driver is slow to answer about a host address, so it is asked while the kernel runs. */
  status_t outputs = check_outputs(reduction);
  TRY(on_host ? chg_queue_wait(call->queue)
              : chg_queue_wait_until(call->queue, fold_arrivals, reduction));
  if (!fold_arrivals(reduction))
    FAIL(CHPL_GPU_ERR_DEVICE, "a reduction on device %d ended without its result",
         call->queue->device->index);
  return outputs;
}

static status_t run_queued(call_t *call, reduction_t *reduction) {
  const reduce_job_t *job = &reduction->job;
  size_t width = job->fold.element.width, index_size = reduction->index.size;
  call->operands[1] =
      (operand_t){"the reduction's value", reduction->value, 1, width, width, OPERAND_RESULT};
  call->operands[2] = (operand_t){
      "the reduction's index", reduction->index.address, 1, index_size, index_size, OPERAND_RESULT};
  call->operand_count = 3;
  TRY(open_and_queue(call, reduction));
  return chg_call_deliver(call);
}

status_t chg_reduce(task_t *task, chpl_gpu_op_t op, chpl_gpu_type_t type, const void *data,
                    size_t n, void *value, index_place_t index) {
  fold_t fold;
  TRY(chg_require_running(task));
  TRY(chg_fold_of(op, type, &fold));
  bool with_place = index.address && (op == CHPL_GPU_OP_MIN || op == CHPL_GPU_OP_MAX);
  /* If nothing is less than the identity, every element equals it, so the first place is right. */
  reduction_t reduction = {
      .job = {.fold = fold, .n = n, .index_size = with_place ? (uint32_t)index.size : 0},
      .value = value,
      .index = with_place ? index : (index_place_t){0}};
  uint32_t width = fold.element.width;
  call_t call = {
      task, .operand_count = 1, {{"the reduction's input", data, n, width, width, OPERAND_INPUT}}};
  region_t region;
  reduction.is_queued =
      task->recording || (chg_block_find(value, &region) && region.kind == CHPL_GPU_PTR_DEVICE);
  if (reduction.is_queued)
    return chg_call_close(&call, run_queued(&call, &reduction));
  if (n) {
    TRY(chg_call_close(&call, run(&call, &reduction)));
  } else {
    TRY(check_outputs(&reduction));
    TRY(chg_task_wait_in_order(task));
  }
  TRY(chg_reports_collect(task));
  partial_t whole = whole_of(fold, &reduction.parts);
  uint64_t bits = outcome_of(fold, whole.term);
  memcpy(value, &bits, width);
  int64_t place = n ? (int64_t)whole.place : -1;
  if (with_place)
    memcpy(index.address, &place, index.size);
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_reduce(chpl_gpu_op_t op, chpl_gpu_type_t type, const void *data,
                                  size_t n, void *value, int64_t *index, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(
      task, chg_reduce(task, op, type, data, n, value, (index_place_t){index, sizeof *index}));
}
