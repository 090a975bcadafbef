/* Counters and verbose lines, for what a caller asked for and not the runtime's own traffic. */
#ifndef CHG_COUNTERS_H
#define CHG_COUNTERS_H

#include "runtime/memory/region.h"

void chg_count_launch(site_t site, int device, const uint32_t block[3]);
void chg_count_copy(site_t site, const region_t *dst, const region_t *src, size_t size,
                    int32_t comm_id);
chpl_gpuDiagnostics chg_counters_read(void);
void chg_counters_reset(void);

#endif
