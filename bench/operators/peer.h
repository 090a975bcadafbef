/* The jobs, and what a peer supplies. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <stddef.h>

#include "bench/operators/functions.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  REDUCE_RECORDS,
  SCAN_RECORDS,
  MAPPED_SUM, /* of the products of the input's first and second n numbers */
  SORT,
  SELECT,
  SEGMENTED_SCAN,
  HISTOGRAM, /* of the input as 32-bit numbers */
  JOB_KINDS
} job_kind_t;

enum { BINS = 256 };

/* The 8-byte words of input for each element. */
OPERATOR size_t words_of(job_kind_t kind) {
  return kind <= SCAN_RECORDS ? 3 : kind == MAPPED_SUM ? 2 : 1;
}

typedef struct {
  job_kind_t kind;
  size_t n;
  void *in, *out;
  bool *heads;
  uint32_t *keys;        /* the same segments, as runs of equal keys */
  void *result;          /* pinned, for a reduction's value or a selection's count */
  bool has_short_counts; /* CUB's histogram is quicker with counts of 32 bits */
} job_t;

/* A number is in the sum of `result`. */
typedef struct {
  summary_t result;
  uint64_t faults;
} findings_t;

/* Each function returns when its work is done. The last two run those of checks.h. */
typedef struct {
  const char *name, *backend;
  job_kind_t kinds; /* it has those below this one */
  int powers[7];    /* of two, for the sizes; they end with 0 */
  double fold_target, other_target;
  void (*run)(const job_t *job);
  void (*draw)(const job_t *job, uint64_t seed);
  findings_t (*check)(const job_t *job);
} peer_t;

extern const peer_t peer;

#ifdef __cplusplus
}
#endif
#endif
