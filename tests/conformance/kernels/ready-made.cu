/* Device code as Chapel's compiler would leave it: built by nvcc, with Chapel's three globals and
 * no others. */
#include <stdint.h>

extern "C" {

__device__ int32_t chpl_nodeID;
__device__ int chpl_haltFlag;
__device__ void **chpl_privateObjects;

__global__ void ready_read_node(int *out) {
  *out = chpl_nodeID;
}

__global__ void ready_read_object(int64_t *out, int64_t pid, int halt, int64_t ticks) {
  if (halt)
    *(volatile int *)&chpl_haltFlag = 1;
  for (long long start = clock64(); clock64() - start < ticks;)
    ;
  void **objects = *(void **volatile *)&chpl_privateObjects;
  *out = ((int64_t *)objects[pid])[1];
}

__global__ void ready_meet_and_read(volatile int *mine, const volatile int *others, int64_t *seen,
                                    int64_t ticks) {
  *mine = 1;
  __threadfence_system();
  for (long long start = clock64(); !*others && clock64() - start < ticks;)
    ;
  void **objects = *(void **volatile *)&chpl_privateObjects;
  *seen = *others ? ((int64_t *)objects[4])[1] : -1;
}

/* Keeps so many values in registers that a block cannot have 1,024 threads. Stores rounds + 1. */
__global__ void ready_hoard(int *out, int rounds) {
  enum { VALUES = 100 };
  int values[VALUES];
#pragma unroll
  for (int i = 0; i < VALUES; i++)
    values[i] = ((volatile int *)out)[0] + 1;
#pragma unroll 1
  for (int round = 0; round < rounds; round++)
#pragma unroll
    for (int i = 0; i < VALUES; i++)
      values[i] = max(values[i], values[(i + 1) % VALUES] - 1) + 1;
  out[1] = values[0];
}

/* Takes the launch site, with a line of 64 bits. */
__global__ void ready_scale(double *cells, int64_t n, const double *by, int64_t *line, int64_t ln,
                            int32_t fn) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  if (cells[i] < 0)
    chpl_haltFlag = 1;
  cells[i] *= *by;
  if (i == 0 && fn != 0)
    *line = ln;
}
}
