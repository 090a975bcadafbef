/* Selection by flags. */
#define HAS_FLAGS true
#define MAY_HALT false
#include "runtime/ops/algorithms/select.h"

SPECIALISED bool may_run_on(bool is_host) {
  (void)is_host;
  return true;
}

SPECIALISED bool is_chosen(const job_t *job, const void *elements, const uint8_t *flags,
                           uint64_t i) {
  (void)job, (void)elements;
  return flags[i] != 0;
}

TILE_KERNEL void chg_scan_by_tiles(job_t job) {
  if (job.size == sizeof(uint32_t))
    select_tiles(&job, sizeof(uint32_t));
  else if (job.size == sizeof(uint64_t))
    select_tiles(&job, sizeof(uint64_t));
  else
    select_tiles(&job, job.size);
}
