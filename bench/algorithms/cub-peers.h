/* CUB's algorithms, and kernels that draw inputs and check outputs for both sides. */
#ifndef BENCH_CUB_PEERS_H
#define BENCH_CUB_PEERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { JOB_SUM, JOB_SCAN, JOB_SORT_32, JOB_SORT_64, JOB_SORT_PAIRS } job_kind_t;

/* Pairs have 32-bit keys, and their 32-bit values follow the keys in the same array. */
typedef struct {
  job_kind_t kind;
  int n;
  void *in, *out; /* 8 bytes for each of n, on the device */
  uint64_t *sum;  /* pinned */
  void *storage;  /* CUB's; with NULL, cub_run only sets the size */
  size_t storage_bytes;
  bool sum_is_copied; /* from the device; otherwise CUB's kernel writes `sum` itself */
} arrays_t;

/* Each returns when its work is done, and ends the program on an error. */
void cub_run(arrays_t *arrays);
void draw_and_spoil(const arrays_t *arrays, uint64_t seed);
bool outcome_is_right(const arrays_t *arrays);

#ifdef __cplusplus
}
#endif
#endif
