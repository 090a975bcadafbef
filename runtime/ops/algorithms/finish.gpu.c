/* The kernels before and after the scan of a segmented reduction. */
#include <chpl-gpu-device.h>

#include "runtime/ops/algorithms/operator_jobs.h"

static bool is_segment(const segments_job_t *job, uint64_t i) {
  return (uint64_t)job->offsets[i] <= (uint64_t)job->offsets[i + 1] &&
         (uint64_t)job->offsets[i + 1] <= job->n;
}

CHPL_GPU_KERNEL void chg_mark_heads(segments_job_t job) {
  uint64_t i = (uint64_t)chpl_gpu_global_id();
  if (i >= job.segments)
    return;
  if (!is_segment(&job, i))
    CHPL_GPU_HALT("segment %lu runs from %ld to %ld, but offsets must rise from 0 to at most %lu",
                  i, job.offsets[i], job.offsets[i + 1], job.n);
  if (job.offsets[i] < job.offsets[i + 1])
    job.heads[job.offsets[i]] = 1;
}

CHPL_GPU_KERNEL void chg_take_segment_ends(segments_job_t job) {
  uint64_t i = (uint64_t)chpl_gpu_global_id();
  if (i >= job.segments || !is_segment(&job, i))
    return;
  if (job.offsets[i] < job.offsets[i + 1])
    copy_element(job.out, i, job.scanned, (uint64_t)job.offsets[i + 1] - 1, job.size);
  else
    copy_element(job.out, i, job.identity, 0, job.size);
}
