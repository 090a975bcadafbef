/* A program's operators, each linked into our kernels and compiled at its first use. */
#ifndef CHG_OPERATORS_H
#define CHG_OPERATORS_H

#include "runtime/ops/algorithms/algorithms.h"
#include "runtime/ops/algorithms/operator_jobs.h"

typedef enum { FOR_FOLD, FOR_SEGMENTED_FOLD, FOR_SELECT, FOR_SORT } operator_use_t;

/* What `operator_kernels` has for a fold or a selection, and for a sort. */
enum { SCAN_TILES, FOLD_CHUNKS, SCAN_CHUNKS, REDUCE_BLOCKS, MOST_KERNELS };
enum { SORT_TILES, MERGE_TILES, FIND_SPLITS };

/* Checks what the host can of an operator, and copies its context. */
status_t chg_operator_check(const task_t *task, const chpl_gpu_operator_t *op, operator_use_t use,
                            context_t *context);
/* Sets an open call's `operator_kernels`. */
status_t chg_operator_take(call_t *call, const chpl_gpu_operator_t *op, operator_use_t use);
/* chg_call_close for a call that may have taken them. */
status_t chg_operator_close(call_t *call, status_t status);

#endif
