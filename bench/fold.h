/* The small job that the launch benchmarks' kernels do: each thread folds a value into its cell.
 * A launch that is lost, repeated, reordered or given stale arguments changes the result. */
#ifndef BENCH_FOLD_H
#define BENCH_FOLD_H

#include <stdint.h>

enum { FOLD_THREADS = 32, FOLD_RECORD_WORDS = 8 };

/* A kernel that is given this value halts. */
#define FOLD_HALTING_VALUE 0

#define FOLD(cell, value) ((cell) * 31 + (value))

/* An offloaded argument. The value of two records is the sum of their words. */
typedef struct {
  uint64_t word[FOLD_RECORD_WORDS];
} fold_record_t;

#endif
