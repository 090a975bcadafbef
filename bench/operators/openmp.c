#include <omp.h>
#include <sys/param.h>

#include "bench/harness.h"
#include "bench/operators/checks.h"

enum { MOST_THREADS = 1024 };

#pragma omp declare reduction(summary:summary_t : omp_out = summarised(omp_out, omp_in))           \
    initializer(omp_priv = (summary_t)NO_SUMMARY)

#ifdef __x86_64__
#define WIDEST __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST
#endif

static part_t my_part(const job_t *job) {
  size_t me = (size_t)omp_get_thread_num(), all = (size_t)omp_get_num_threads();
  return (part_t){job->n * me / all, job->n * (me + 1) / all, 1};
}

WIDEST static void reduce(const job_t *job) {
  const summary_t *in = job->in;
  summary_t all = NO_SUMMARY;
#pragma omp parallel for schedule(static) reduction(summary : all)
  for (size_t i = 0; i < job->n; i++)
    all = summarised(all, in[i]);
  *(summary_t *)job->result = all;
}

/* OpenMP's own `scan` directive is slower than these two passes. */
WIDEST static void scan(const job_t *job) {
  static summary_t totals[MOST_THREADS];
  const summary_t *in = job->in;
  summary_t *out = job->out;
#pragma omp parallel num_threads(MIN(omp_get_max_threads(), MOST_THREADS))
  {
    size_t me = (size_t)omp_get_thread_num(), first = my_part(job).first, end = my_part(job).end;
    summary_t running = NO_SUMMARY;
    for (size_t i = first; i < end && end < job->n; i++)
      running = summarised(running, in[i]);
    totals[me] = running;
#pragma omp barrier
    running = (summary_t)NO_SUMMARY;
    for (size_t k = 0; k < me; k++)
      running = summarised(running, totals[k]);
    for (size_t i = first; i < end; i++)
      out[i] = running = summarised(running, in[i]);
  }
}

WIDEST static void sum_products(const job_t *job) {
  const uint64_t *x = job->in, *y = x + job->n;
  uint64_t sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
  for (size_t i = 0; i < job->n; i++)
    sum += x[i] * y[i];
  *(uint64_t *)job->result = sum;
}

static void run(const job_t *job) {
  (job->kind == REDUCE_RECORDS ? reduce : job->kind == SCAN_RECORDS ? scan : sum_products)(job);
}

static void draw(const job_t *job, uint64_t seed) {
#pragma omp parallel
  draw_part(job, my_part(job), seed);
  bench_wait_until_threads_sleep();
}

static findings_t check(const job_t *job) {
  findings_t all = {NO_SUMMARY, 0};
#pragma omp parallel
  {
    findings_t mine = check_part(job, my_part(job), 0);
#pragma omp critical
    all = pooled(all, mine);
  }
  return all;
}

const peer_t peer = {"OpenMP", "cpu", SORT, {24}, 0.8, 0, run, draw, check};
