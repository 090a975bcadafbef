/* What the suite's kernels and the host agree on. This file is C, CUDA C and OpenCL C. */
#ifndef BENCH_KERNELS_SIZES_H
#define BENCH_KERNELS_SIZES_H

enum {
  BLOCK = 256, /* threads, in one dimension or as TILE by TILE */
  TILE = 16,
  BINS = 256,
  MAX_ESCAPE_STEPS = 128,
  HISTOGRAM_SHARE = 16, /* the elements of each thread of a histogram in shared memory */
};

#define TRIAD_SCALE 1.25
#define SOFTENING 0.01F
#define INTEREST 0.02F
#define VOLATILITY 0.3F

/* An array as a language's compiler passes it. The peer in OpenCL C has 64-bit longs too, but
 * PoCL 5 allows no pointer in a parameter. */
#ifndef GLOBAL
#define GLOBAL
#endif
typedef struct {
#ifdef __OPENCL_VERSION__
  long data;
#else
  double *data;
#endif
  long low, high, stride;
} descriptor_t;

#endif
