/* The CPU back end's reduction against OpenMP's, and its sort against qsort, on the same arrays. */
#include <chpl-gpu.h>
#include <stdlib.h>

#include "bench/harness.h"

enum { N = 1 << 24, SUMS_PER_ROUND = 20 };

typedef struct {
  uint64_t *numbers;
  uint64_t sum, wanted;
} data_t;

/* Does not depend on the numbers' order, and changes if any of them does. */
static uint64_t fingerprint(const uint64_t *numbers) {
  uint64_t sum = 0;
  for (size_t i = 0; i < N; i++)
    sum += numbers[i] * (numbers[i] >> 32 | 1);
  return sum;
}

static void draw_terms(void *state) {
  data_t *data = state;
  data->sum = data->wanted = 0;
  for (size_t i = 0; i < N; i++)
    data->wanted += SUMS_PER_ROUND * (data->numbers[i] = bench_random());
  bench_wait_until_threads_sleep();
}

static void sum_with_runtime(void *state) {
  data_t *data = state;
  for (int round = 0; round < SUMS_PER_ROUND; round++) {
    uint64_t sum = 0;
    chpl_gpu_reduce(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_UINT64, data->numbers, N, &sum, NULL, 0, 0);
    data->sum += sum;
  }
}

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
sum_with_openmp(void *state) {
  data_t *data = state;
  const uint64_t *numbers = data->numbers;
  for (int round = 0; round < SUMS_PER_ROUND; round++) {
    uint64_t sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
    for (size_t i = 0; i < N; i++)
      sum += numbers[i];
    data->sum += sum;
  }
}

static bool sums_are_right(void *state) {
  const data_t *data = state;
  return data->sum == data->wanted;
}

static void draw_keys(void *state) {
  data_t *data = state;
  draw_terms(data);
  data->wanted = fingerprint(data->numbers);
}

static void sort_with_runtime(void *state) {
  data_t *data = state;
  chpl_gpu_sort(CHPL_GPU_TYPE_UINT64, data->numbers, data->numbers, N, 0, 0);
}

static int compare_keys(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static void sort_with_qsort(void *state) {
  data_t *data = state;
  qsort(data->numbers, N, sizeof *data->numbers, compare_keys);
}

static bool is_sorted(void *state) {
  const data_t *data = state;
  for (size_t i = 1; i < N; i++)
    if (data->numbers[i - 1] > data->numbers[i])
      return false;
  return fingerprint(data->numbers) == data->wanted;
}

int main(int argc, char **argv) {
  bench_start(argc, argv, "cpu");
  data_t data = {.numbers = chpl_gpu_alloc(CHPL_GPU_PTR_UNIFIED, 0, N * sizeof(uint64_t), 0, 0, 0)};
  bench_compare(&(bench_job_t){
      .name = "reduce u64 2^24 cpu",
      .measure = BENCH_BYTES,
      .work = (double)SUMS_PER_ROUND * N * sizeof(uint64_t),
      .target = 0.8,
      .ours = {NULL, draw_terms, sum_with_runtime, sums_are_right, &data},
      .peer = {"an OpenMP reduction", draw_terms, sum_with_openmp, sums_are_right, &data}});
  bench_compare(&(bench_job_t){.name = "sort u64 2^24 cpu",
                               .measure = BENCH_SPEEDUP,
                               .work = 1,
                               .target = 4,
                               .ours = {NULL, draw_keys, sort_with_runtime, is_sorted, &data},
                               .peer = {"qsort", draw_keys, sort_with_qsort, is_sorted, &data}});
  chpl_gpu_mem_free(data.numbers, 0, 0);
  return bench_finish();
}
