/* chpl_gpu_histogram. */
#include "runtime/ops/algorithms/histogram.h"

#include "runtime/ops/algorithms/algorithms.h"

enum {
  MOST_BINS = 1 << 30,
  MOST_SHARED_BINS = 8192,
  THREADS = 512,
  BLOCKS_PER_MULTIPROCESSOR = 4,
  SHORTEST_GPU_CHUNK = 8 * THREADS,
  LONGEST_CHUNK = 1 << 30, /* a block counts in 32 bits */
};

/* Within these, no product with the number of bins overflows or loses bits. */
#define NARROWEST_RANGE 1e-270
#define WIDEST_RANGE 1e298

extern chpl_gpu_image_t *chg_histogram_image;
static builtin_t count_bins = {.image = &chg_histogram_image, .name = "chg_histogram"};

static status_t run(call_t *call, histogram_job_t *job) {
  TRY(chg_call_open(call, "histogram"));
  job->in = call->reached[0];
  job->counts = (void *)call->reached[1];
  bool on_host = chg_runtime.backend->runs_on_host;
  uint64_t blocks = BLOCKS_PER_MULTIPROCESSOR * call->queue->device->info.multiprocessors;
  job->chunk = on_host ? chg_chunk_length(job->n, job->element.width, blocks)
                       : round_up(divide_up(job->n, blocks), SHORTEST_GPU_CHUNK);
  job->chunk = MIN(job->chunk, LONGEST_CHUNK);
  job->counts_in_shared = job->bins <= MOST_SHARED_BINS;
  TRY(chg_submit(call->queue, SET_COMMAND(job->counts, 0, job->bins * sizeof *job->counts)));
  if (job->n)
    TRY(chg_call_launch(
        call, &count_bins,
        (geometry_t){divide_up(job->n, job->chunk), on_host ? 1 : THREADS,
                     job->counts_in_shared * job->bins * (uint32_t)sizeof(unsigned)},
        job));
  return chg_call_deliver(call);
}

static bool is_small_integer(double x) {
  return x > -0x1p53 && x < 0x1p53 && x == (double)(int64_t)x;
}

static status_t histogram(task_t *task, chpl_gpu_type_t type, uint64_t *counts, size_t bins,
                          histogram_job_t job) {
  TRY(chg_require_running(task));
  TRY(chg_element_of(type, &job.element));
  REQUIRE(bins >= 1 && bins <= MOST_BINS, "a histogram has from 1 to %d bins, not %zu", MOST_BINS,
          bins);
  job.bins = (uint32_t)bins;
  job.bins_per_unit = job.bins / (job.high - job.low);
  REQUIRE(job.low < job.high, "the range of a histogram, from %g to %g, is empty", job.low,
          job.high);
  REQUIRE(job.high - job.low >= NARROWEST_RANGE && job.high - job.low <= WIDEST_RANGE,
          "the range of a histogram is from %g to %g, but its width must be from %g to %g", job.low,
          job.high, NARROWEST_RANGE, WIDEST_RANGE);
  job.may_round = job.element.infinity || !is_small_integer(job.low) ||
                  !is_small_integer(job.high) || !is_small_integer((job.high - job.low) * job.bins);
  uint32_t width = job.element.width;
  call_t call = {task, .operand_count = 2,
                 .operands = {{"the histogram's input", job.in, job.n, width, width, OPERAND_INPUT},
                              {"the histogram's counts", counts, bins, sizeof *counts,
                               sizeof *counts, OPERAND_COUNTERS}}};
  return chg_call_close(&call, run(&call, &job));
}

chpl_gpu_status_t chpl_gpu_histogram(chpl_gpu_type_t type, uint64_t *counts, size_t bins,
                                     double low, double high, const void *in, size_t n, int32_t ln,
                                     int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  histogram_job_t job = {.in = in, .n = n, .low = low, .high = high};
  return chg_leave(task, histogram(task, type, counts, bins, job));
}
