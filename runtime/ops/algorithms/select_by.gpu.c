/* Selection by a program's predicate. */
#include "runtime/ops/algorithms/operator.h"

#define HAS_FLAGS false
#define MAY_HALT true
#include "runtime/ops/algorithms/select.h"

SPECIALISED bool may_run_on(bool is_host) {
  return is_host == chg_is_for_host();
}

SPECIALISED bool is_chosen(const job_t *job, const void *elements, const uint8_t *flags,
                           uint64_t i) {
  (void)flags;
  value_t value = value_at(elements, i, chg_element_size());
  return chg_keep(value.words, &job->context);
}

TILE_KERNEL void chg_scan_by_tiles(job_t job) {
  if (may_run_on(false))
    select_tiles(&job, chg_element_size());
}
