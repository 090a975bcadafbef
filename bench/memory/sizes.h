/* The sizes of the pool's benchmarks. */
#ifndef BENCH_SIZES_H
#define BENCH_SIZES_H

#include <math.h>

#include "bench/harness.h"

enum { LARGEST_BLOCK = 64 << 20 };

/* Each doubling is as likely as any other. */
static inline size_t random_size(size_t smallest, size_t largest) {
  return (size_t)((double)smallest *
                  pow((double)largest / (double)smallest, bench_random_real() - 1));
}

#endif
