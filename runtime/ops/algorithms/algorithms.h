/* The host's side of reductions, scans and sorts: what the three have in common. */
#ifndef CHG_ALGORITHMS_H
#define CHG_ALGORITHMS_H

#include "runtime/ops/algorithms/fold.h"
#include "runtime/ops/copy/route.h"
#include "runtime/queue/builtin.h"

/* ---- Types (types.c) ---- */

status_t chg_element_of(chpl_gpu_type_t type, element_t *element);
status_t chg_fold_of(chpl_gpu_op_t op, chpl_gpu_type_t type, fold_t *fold);

/* ---- One call's arrays and launches (call.c) ---- */

/* A sort may stage two arrays, copy three, and need places and spare arrays. */
enum { MOST_OPERANDS = 4, MOST_SCRATCH = 7 };

typedef enum {
  OPERAND_INPUT,
  /* These two outputs may be the operand before them. */
  OPERAND_OUTPUT,
  OPERAND_PARTLY_WRITTEN,
  /* These overlap nothing. */
  OPERAND_APART,
  OPERAND_COUNTERS, /* kernels use atomics on it */
  OPERAND_RESULT,   /* the call waits for it, unless it is in device memory */
} operand_kind_t;

/* One with no elements is left out. */
typedef struct {
  const char *role; /* as in "the scan's input" */
  const void *address;
  size_t count, element_size, alignment;
  operand_kind_t kind;
} operand_t;

typedef struct {
  task_t *task;
  task_queue_t *queue;
  size_t operand_count;
  operand_t operands[MOST_OPERANDS];
  /* Where kernels find each operand: in place, or in scratch memory. */
  char *reached[MOST_OPERANDS];
  size_t staged_bytes[MOST_OPERANDS];
  bool uses_pageable; /* an operand is ordinary host memory, and kernels can reach that */
  bool feeds_host;    /* the host can read a result */
  size_t scratch_count;
  void *scratch[MOST_SCRATCH];
  builtin_t *operator_kernels; /* taken for a program's operator, or NULL */
  timing_t *timing;
} call_t;

/* Checks the operands, picks the device and stages what it cannot reach. */
status_t chg_call_open(call_t *call, const char *name);
/* Gives device memory, which lasts until the call is closed, or as long as the task's recording. */
status_t chg_call_scratch(call_t *call, size_t size, char **bytes);
/* For a kernel that cannot write what it reads: if `in` is `out`, it becomes a copy. */
status_t chg_call_keep_apart(call_t *call, const void **in, const void *out, size_t size);
/* Gives room for the posts of some blocks, zeroed if the host is to watch them arrive. */
status_t chg_call_posts(call_t *call, size_t count, bool for_host, post_t **posts);
/* Call once the last kernel is queued. chg_call_deliver does this too. */
void chg_call_end_timing(call_t *call, status_t status);
/* Copies staged outputs back, and waits if the task is sync. */
status_t chg_call_deliver(call_t *call);
/* Frees the scratch memory, also after a failure, and gives the status back. */
status_t chg_call_close(call_t *call, status_t status);

typedef struct {
  uint64_t blocks;
  uint32_t threads, shared_bytes;
} geometry_t;

/* Launches a kernel whose one parameter is the job. */
status_t chg_call_launch(call_t *call, builtin_t *kernel, geometry_t geometry, const void *job);

/* On the host's cores a block is one thread with a chunk of elements. This gives its length. */
uint64_t chg_chunk_length(uint64_t n, uint32_t width, uint64_t most_chunks);

/* ---- Reductions (reduce.c) ---- */

/* Where an index goes, or NULL, and the size of the signed integer there. */
typedef struct {
  void *address;
  size_t size;
} index_place_t;

status_t chg_reduce(task_t *task, chpl_gpu_op_t op, chpl_gpu_type_t type, const void *data,
                    size_t n, void *value, index_place_t index);
/* For a kernel of reduce.h, which has work for so many threads. */
status_t chg_reduction_geometry(call_t *call, builtin_t *kernel, uint64_t threads,
                                geometry_t *geometry);
/* Queues the reduction of each chunk, on the host's cores. */
status_t chg_queue_chunk_folds(call_t *call, const reduce_job_t *job);

/* ---- Scans (scan.c) ---- */

/* Launches a kernel of look_back.h, whose terms have so many words. `look_back` is in the job. */
status_t chg_launch_looking_back(call_t *call, builtin_t *kernel, geometry_t geometry,
                                 uint32_t words, look_back_t *look_back, const void *job);

#endif
