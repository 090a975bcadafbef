#include "bench/algorithms/cub-peers.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <err.h>

namespace {

constexpr int kBlocks = 1024, kThreads = 256;

void check(cudaError_t error) {
  if (error != cudaSuccess)
    errx(EXIT_FAILURE, "CUB or a check beside it failed: %s", cudaGetErrorString(error));
}

__device__ uint64_t scramble(uint64_t bits) {
  for (int round = 0; round < 3; round++) {
    bits *= 0x9e3779b97f4a7c15;
    bits ^= bits >> 29;
  }
  return bits;
}

__global__ void draw(arrays_t a, uint64_t seed) {
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < a.n; i += kBlocks * kThreads) {
    if (a.kind == JOB_SORT_PAIRS) {
      static_cast<uint32_t *>(a.in)[i] = uint32_t(scramble(seed + i));
      static_cast<uint32_t *>(a.in)[a.n + i] = i;
    } else {
      static_cast<uint64_t *>(a.in)[i] = scramble(seed + i);
    }
    static_cast<uint64_t *>(a.out)[i] = 0;
  }
}

struct Tally {
  unsigned long long sum, faults;
};
__device__ Tally tally;

/* The sum is 0 if the output has the input's keys, and almost surely not otherwise. */
template <typename Key> __device__ Tally audit_key(const arrays_t &a, int i) {
  const Key *in = static_cast<Key *>(a.in), *out = static_cast<Key *>(a.out);
  return {scramble(in[i]) - scramble(out[i]), i > 0 && out[i - 1] > out[i]};
}

__device__ Tally audit_pair(const arrays_t &a, int i) {
  const uint32_t *in = static_cast<uint32_t *>(a.in), *out = static_cast<uint32_t *>(a.out);
  const uint32_t *from = out + a.n;
  bool follows = i == 0 || out[i - 1] < out[i] || (out[i - 1] == out[i] && from[i - 1] < from[i]);
  return {0, !follows || from[i] >= uint32_t(a.n) || in[from[i]] != out[i]};
}

__global__ void audit(arrays_t a) {
  const uint64_t *in = static_cast<uint64_t *>(a.in), *out = static_cast<uint64_t *>(a.out);
  Tally mine = {};
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < a.n; i += kBlocks * kThreads) {
    Tally one = a.kind == JOB_SUM       ? Tally{in[i], 0}
                : a.kind == JOB_SCAN    ? Tally{0, out[i] != (i ? out[i - 1] : 0) + in[i]}
                : a.kind == JOB_SORT_32 ? audit_key<uint32_t>(a, i)
                : a.kind == JOB_SORT_64 ? audit_key<uint64_t>(a, i)
                                        : audit_pair(a, i);
    mine = {mine.sum + one.sum, mine.faults + one.faults};
  }
  atomicAdd(&tally.sum, mine.sum);
  atomicAdd(&tally.faults, mine.faults);
}

cudaError_t queue(arrays_t &a, cudaStream_t stream) {
  auto *in = static_cast<const uint64_t *>(a.in);
  auto *out = static_cast<uint64_t *>(a.out);
  auto *in32 = static_cast<const uint32_t *>(a.in);
  auto *out32 = static_cast<uint32_t *>(a.out);
  using Sort = cub::DeviceRadixSort;
  switch (a.kind) {
  case JOB_SUM:
    if (!a.sum_is_copied)
      return cub::DeviceReduce::Sum(a.storage, a.storage_bytes, in, a.sum, a.n, stream);
    check(cub::DeviceReduce::Sum(a.storage, a.storage_bytes, in, out, a.n, stream));
    return cudaMemcpyAsync(a.sum, out, sizeof *out, cudaMemcpyDeviceToHost, stream);
  case JOB_SCAN:
    return cub::DeviceScan::InclusiveSum(a.storage, a.storage_bytes, in, out, a.n, stream);
  case JOB_SORT_32:
    /* CUB tunes itself by the count's type, and this is its quicker choice at each size. */
    if (a.n > 1 << 20)
      return Sort::SortKeys(a.storage, a.storage_bytes, in32, out32, size_t(a.n), 0, 32, stream);
    return Sort::SortKeys(a.storage, a.storage_bytes, in32, out32, a.n, 0, 32, stream);
  case JOB_SORT_64:
    return Sort::SortKeys(a.storage, a.storage_bytes, in, out, a.n, 0, 64, stream);
  default:
    return Sort::SortPairs(a.storage, a.storage_bytes, in32, out32, in32 + a.n, out32 + a.n, a.n, 0,
                           32, stream);
  }
}

} // namespace

void cub_run(arrays_t *arrays) {
  static cudaStream_t stream;
  if (!stream)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(queue(*arrays, stream));
  check(cudaStreamSynchronize(stream));
}

void draw_and_spoil(const arrays_t *arrays, uint64_t seed) {
  draw<<<kBlocks, kThreads>>>(*arrays, seed);
  check(cudaDeviceSynchronize());
  *arrays->sum = 0;
}

bool outcome_is_right(const arrays_t *arrays) {
  Tally found = {};
  check(cudaMemcpyToSymbol(tally, &found, sizeof found));
  audit<<<kBlocks, kThreads>>>(*arrays);
  check(cudaMemcpyFromSymbol(&found, tally, sizeof found));
  return found.faults == 0 && found.sum == *arrays->sum;
}
