#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <err.h>
#include <thrust/iterator/counting_iterator.h>

#include "bench/operators/checks.h"

namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess)
    errx(EXIT_FAILURE, "CUB failed: %s", cudaGetErrorString(error));
}

struct Summarise {
  __device__ summary_t operator()(summary_t a, summary_t b) const { return summarised(a, b); }
};
struct Add {
  __device__ uint64_t operator()(uint64_t a, uint64_t b) const { return a + b; }
};
struct Product {
  vectors_t vectors;
  __device__ uint64_t operator()(int i) const { return vectors.x[i] * vectors.y[i]; }
};
struct Ahead {
  __device__ bool operator()(uint64_t a, uint64_t b) const { return is_ahead(a, b); }
};
struct Wanted {
  __device__ bool operator()(uint64_t number) const { return is_wanted(number); }
};

cudaError_t queue(const job_t &job, void *room, size_t &bytes, cudaStream_t stream) {
  auto *records = static_cast<const summary_t *>(job.in);
  auto *in = static_cast<const uint64_t *>(job.in);
  auto *out = static_cast<uint64_t *>(job.out);
  int n = int(job.n);
  switch (job.kind) {
  case REDUCE_RECORDS:
    return cub::DeviceReduce::Reduce(room, bytes, records, static_cast<summary_t *>(job.result), n,
                                     Summarise{}, summary_t NO_SUMMARY, stream);
  case SCAN_RECORDS:
    return cub::DeviceScan::InclusiveScan(room, bytes, records, static_cast<summary_t *>(job.out),
                                          Summarise{}, n, stream);
  case MAPPED_SUM:
    return cub::DeviceReduce::TransformReduce(room, bytes, thrust::counting_iterator<int>(0),
                                              static_cast<uint64_t *>(job.result), n, Add{},
                                              Product{{in, in + n}}, uint64_t{0}, stream);
  case SORT:
    return cub::DeviceMergeSort::StableSortKeysCopy(room, bytes, in, out, n, Ahead{}, stream);
  case SELECT:
    return cub::DeviceSelect::If(room, bytes, in, out, static_cast<int64_t *>(job.result), n,
                                 Wanted{}, stream);
  case SEGMENTED_SCAN:
    return cub::DeviceScan::InclusiveScanByKey(room, bytes, static_cast<const uint32_t *>(job.keys),
                                               in, out, Add{}, n, ::cuda::std::equal_to<>{},
                                               stream);
  default:
    return cub::DeviceHistogram::HistogramEven(room, bytes, static_cast<const uint32_t *>(job.in),
                                               static_cast<uint32_t *>(job.out), BINS + 1,
                                               uint32_t{0}, uint32_t{1} << 31, n, stream);
  }
}

/* CUB's temporary storage is kept from call to call. */
void run(const job_t *job) {
  static cudaStream_t stream;
  static void *room;
  static size_t room_bytes;
  static job_t sized_for;
  if (!stream)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  if (sized_for.kind != job->kind || sized_for.n != job->n) {
    check(cudaFree(room));
    check(queue(sized_for = *job, nullptr, room_bytes, stream));
    check(cudaMalloc(&room, room_bytes));
  }
  check(queue(*job, room, room_bytes, stream));
  check(cudaStreamSynchronize(stream));
}

constexpr int kBlocks = 1024, kThreads = 256;

__device__ part_t my_part(const job_t &job) {
  return {blockIdx.x * kThreads + threadIdx.x, job.n, kBlocks * kThreads};
}

__global__ void draw_parts(job_t job, uint64_t seed) {
  draw_part(&job, my_part(job), seed);
}

void draw(const job_t *job, uint64_t seed) {
  draw_parts<<<kBlocks, kThreads>>>(*job, seed);
  check(cudaDeviceSynchronize());
}

__device__ findings_t of_blocks[kBlocks];

__global__ void check_parts(job_t job, uint64_t count) {
  __shared__ findings_t of_threads[kThreads];
  of_threads[threadIdx.x] = check_part(&job, my_part(job), count);
  __syncthreads();
  for (int k = 1; threadIdx.x == 0 && k < kThreads; k++)
    of_threads[0] = pooled(of_threads[0], of_threads[k]);
  if (threadIdx.x == 0)
    of_blocks[blockIdx.x] = of_threads[0];
}

findings_t check_job(const job_t *job) {
  static findings_t found[kBlocks];
  check_parts<<<kBlocks, kThreads>>>(*job, *static_cast<const uint64_t *>(job->result));
  check(cudaMemcpyFromSymbol(found, of_blocks, sizeof found));
  for (int k = 1; k < kBlocks; k++)
    found[0] = pooled(found[0], found[k]);
  return found[0];
}

} // namespace

const peer_t peer = {"CUB", "nvidia", JOB_KINDS, {10, 14, 17, 20, 24, 27}, 0.95, 0.9,
                     run,   draw,     check_job};
