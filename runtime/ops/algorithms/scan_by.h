/* Scans on the host's cores, whose terms come from a function and go to one. The includer defines
 * what look_back.h asks for, and the four functions that are declared here. */
#ifndef CHG_SCAN_BY_H
#define CHG_SCAN_BY_H

#include "runtime/ops/algorithms/chunk.h"
#include "runtime/ops/algorithms/operator_jobs.h"

typedef scan_by_job_t job_t;
#include "runtime/ops/algorithms/look_back.h"

/* False spares the compiler the kernels of the other kind of device. */
SPECIALISED bool may_run_on(bool is_host);
SPECIALISED term_t fetch(const job_t *job, uint64_t i);
/* Gets the folds of the terms before term `i`, and through it. */
SPECIALISED void emit(const job_t *job, uint64_t i, term_t before, term_t through);
SPECIALISED void emit_total(const job_t *job, term_t total);

CHPL_GPU_KERNEL void chg_fold_by_chunks(job_t job) {
  if (!may_run_on(true))
    return;
  range_t range = my_chunk(job.n, job.chunk);
  term_t total = identity_of(&job);
  store_term(job.chunk_totals, MOST_CHUNKS, chpl_gpu_getBlockIdxX(), total); /* in case of a halt */
  for (uint64_t i = range.first; i < range.end; i++)
    total = joined(&job, total, fetch(&job, i));
  store_term(job.chunk_totals, MOST_CHUNKS, chpl_gpu_getBlockIdxX(), total);
}

/* A scan follows the folds of all chunks but its last. A reduction follows those of all chunks, and
 * has one block. */
CHPL_GPU_KERNEL void chg_scan_by_chunks(job_t job) {
  if (!may_run_on(true))
    return;
  uint32_t block = chpl_gpu_getBlockIdxX();
  uint32_t earlier = job.out ? block : (uint32_t)((job.n + job.chunk - 1) / job.chunk);
  term_t running = identity_of(&job);
  for (uint32_t k = 0; k < earlier; k++)
    running = joined(&job, running, load_term(job.chunk_totals, MOST_CHUNKS, k));
  range_t range = job.out ? my_chunk(job.n, job.chunk) : (range_t){0, 0};
  for (uint64_t i = range.first; i < range.end; i++) {
    term_t through = joined(&job, running, fetch(&job, i));
    emit(&job, i, running, through);
    running = through;
  }
  if (job.total && block + 1 == chpl_gpu_getGridDimX())
    emit_total(&job, running);
}

#endif
