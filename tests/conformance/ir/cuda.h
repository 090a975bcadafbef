/* What each thread of cuda.cu's kernels reports. */
#ifndef CONFORMANCE_IR_CUDA_H
#define CONFORMANCE_IR_CUDA_H

typedef struct {
  int count, any, all, sum, opposite;
} block_results_t;

typedef struct {
  int lane, index, up, down, across, votes, masked;
  unsigned lower, ballot;
} warp_results_t;

typedef struct {
  double real;
  int greatest, claimed, winners;
  unsigned wrapped;
} atomic_results_t;

#endif
