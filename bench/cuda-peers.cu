/* The triad and the solver as a CUDA programmer would write them. */
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cub/device/device_reduce.cuh>
#include <err.h>
#include <numeric>
#include <thrust/iterator/counting_iterator.h>

#include "bench/cuda-peers.h"
#include "examples/cg/layout.h"

namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess)
    errx(EXIT_FAILURE, "a peer in CUDA C failed: %s", cudaGetErrorString(error));
}

cudaStream_t stream() {
  static cudaStream_t stream;
  if (!stream)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

template <int BlockSize, typename Kernel, typename... Args>
void launch(Kernel kernel, int64_t threads, Args... args) {
  kernel<<<unsigned((threads + BlockSize - 1) / BlockSize), BlockSize, 0, stream()>>>(args...);
  check(cudaGetLastError());
}

__device__ int64_t global_id() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

using In = const double *__restrict__;
using Out = double *__restrict__;

__global__ void triad(Out a, In b, In c, double scale, int64_t n) {
  if (int64_t i = global_id(); i < n)
    a[i] = b[i] + scale * c[i];
}

__global__ void start(Out x, Out r, Out p, In b, int64_t n) {
  if (int64_t i = global_id(); i < n) {
    x[i] = 0;
    r[i] = p[i] = b[i];
  }
}

__global__ void multiply(Out ap, In values, const int32_t *__restrict__ columns, In p, int64_t n) {
  if (int64_t i = global_id(); i < n) {
    int64_t entry = i / CG_SLICE_ROWS * CG_SLICE_ENTRIES + i % CG_SLICE_ROWS;
    double sum = 0;
#pragma unroll
    for (int k = 0; k < CG_ROW_ENTRIES; k++, entry += CG_SLICE_ROWS)
      sum += values[entry] * p[columns[entry]];
    ap[i] = sum;
  }
}

__device__ double warp_sum(double term) {
  for (int distance = 16; distance > 0; distance /= 2)
    term += __shfl_down_sync(~0U, term, distance);
  return term;
}

__global__ void sum_tiles(Out tile_sums, In u, In v, int64_t n) {
  constexpr int warps = CG_BLOCK_SIZE / 32;
  __shared__ double warp_sums[warps];
  int64_t i = int64_t{blockIdx.x} * CG_DOT_TILE + threadIdx.x;
  double sum = 0;
#pragma unroll
  for (int k = 0; k < CG_DOT_ELEMENTS; k++, i += CG_BLOCK_SIZE)
    if (i < n)
      sum += u[i] * v[i];

  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0)
    warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < warps; warp++)
      sum += warp_sums[warp];
    tile_sums[blockIdx.x] = sum;
  }
}

__global__ void step(Out x, Out r, In p, In ap, double alpha, int64_t n) {
  if (int64_t i = global_id(); i < n) {
    x[i] += alpha * p[i];
    r[i] -= alpha * ap[i];
  }
}

__global__ void turn(Out p, In r, double beta, int64_t n) {
  if (int64_t i = global_id(); i < n)
    p[i] = r[i] + beta * p[i];
}

double dot_by_tiles(const cg_problem_t &cg, const double *u, const double *v) {
  launch<CG_BLOCK_SIZE>(sum_tiles, cg.tiles * CG_BLOCK_SIZE, cg.tile_sums, u, v, cg.rows);
  check(cudaStreamSynchronize(stream()));
  return std::accumulate(cg.tile_sums, cg.tile_sums + cg.tiles, 0.0);
}

struct Product {
  const double *u, *v;
  __device__ double operator()(int i) const { return u[i] * v[i]; }
};

/* Its scratch memory is allocated once, and CUB writes the sum straight to page-locked memory. */
double dot_by_cub(const cg_problem_t &cg, const double *u, const double *v) {
  static void *scratch;
  size_t scratch_bytes = 1 << 20;
  if (!scratch)
    check(cudaMalloc(&scratch, scratch_bytes));
  check(cub::DeviceReduce::TransformReduce(
      scratch, scratch_bytes, thrust::counting_iterator<int>(0), cg.tile_sums, int(cg.rows),
      cuda::std::plus<>(), Product{u, v}, 0.0, stream()));
  check(cudaStreamSynchronize(stream()));
  return *cg.tile_sums;
}

template <typename Dot> cg_progress_t solve(const cg_problem_t &cg, int max_iterations, Dot dot) {
  int64_t n = cg.rows;
  launch<CG_BLOCK_SIZE>(start, n, cg.x, cg.r, cg.p, cg.b, n);
  const double first_rr = dot(cg, cg.r, cg.r);
  double rr = first_rr;
  int done = 0;
  for (; done < max_iterations && std::sqrt(rr / first_rr) > CG_TOLERANCE; done++) {
    launch<CG_BLOCK_SIZE>(multiply, n, cg.ap, cg.values, cg.columns, cg.p, n);
    double old_rr = rr;
    double alpha = rr / dot(cg, cg.p, cg.ap);
    launch<CG_BLOCK_SIZE>(step, n, cg.x, cg.r, cg.p, cg.ap, alpha, n);
    rr = dot(cg, cg.r, cg.r);
    launch<CG_BLOCK_SIZE>(turn, n, cg.p, cg.r, rr / old_rr, n);
  }
  check(cudaStreamSynchronize(stream()));
  return {done, std::sqrt(rr / first_rr)};
}

} // namespace

void cuda_triad(void *state) {
  const triad_t &t = *static_cast<triad_t *>(state);
  int64_t n = TRIAD_LENGTH;
  for (int pass = 0; pass < t.passes; pass++)
    launch<TRIAD_BLOCK_SIZE>(triad, n, t.a, t.b, t.c, t.scale, n);
  check(cudaStreamSynchronize(stream()));
}

cg_progress_t cuda_cg_solve(cg_problem_t *problem, int max_iterations) {
  return solve(*problem, max_iterations, dot_by_tiles);
}

cg_progress_t cuda_cg_solve_with_cub(cg_problem_t *problem, int max_iterations) {
  return solve(*problem, max_iterations, dot_by_cub);
}
