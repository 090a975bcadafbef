/* Counters and verbose lines, for what a caller asked for and not the runtime's own traffic. */
#ifndef CHG_COUNTERS_H
#define CHG_COUNTERS_H

#include "runtime/memory/region.h"

typedef enum {
  TALLY_LAUNCH,
  TALLY_TO_DEVICE,
  TALLY_TO_HOST,
  TALLY_BETWEEN_DEVICES,
  TALLY_KINDS
} tally_kind_t;

typedef struct {
  tally_kind_t kind;
  site_t site;
  int device, source_device;
  uint32_t block[3];
  int32_t comm_id;
  size_t size;
} tally_t;

/* Whether chg_count would do anything. */
static inline bool chg_counting(void) {
  return __atomic_load_n(&chpl_gpu_diagnostics, __ATOMIC_RELAXED) ||
         __atomic_load_n(&chpl_verbose_gpu, __ATOMIC_RELAXED);
}

void chg_count(const tally_t *tally);
/* These count now or, if the task is recording, at each replay. */
void chg_count_launch(site_t site, int device, const uint32_t block[3]);
void chg_count_copy(site_t site, const region_t *dst, const region_t *src, size_t size,
                    int32_t comm_id);
chpl_gpuDiagnostics chg_counters_read(void);
void chg_counters_reset(void);

#endif
