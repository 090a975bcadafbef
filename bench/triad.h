/* The triad a = b + scale * c through the runtime, for the benchmarks of each back end. */
#ifndef BENCH_TRIAD_H
#define BENCH_TRIAD_H

#include "bench/harness.h"

enum { TRIAD_LENGTH = 32 << 20, TRIAD_BLOCK_SIZE = 256 };
#define TRIAD_ARRAY_BYTES (TRIAD_LENGTH * sizeof(double))

typedef struct {
  int32_t file;
  int passes; /* in one run */
  double scale;
  double *a, *b, *c; /* device memory */
  double *host_a, *host_b, *host_c;
} triad_t;

/* b and c hold random numbers. */
triad_t triad_create(int passes);
void triad_destroy(triad_t *triad);

/* A job whose peer is still to be filled in. Each round draws a new scale. */
bench_job_t triad_job(triad_t *triad, const char *name, double target);

/* Whether `a`, in host memory, is the result for the present scale. */
bool triad_is_right(const triad_t *triad, const double *a);

#endif
