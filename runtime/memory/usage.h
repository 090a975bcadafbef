/* Who holds how much: the statistics, the out-of-memory message and the report. */
#ifndef CHG_USAGE_H
#define CHG_USAGE_H

#include "runtime/memory/heap.h"

/* Gives CHPL_GPU_MEM_IN_USE. */
uint64_t chg_usage_now(const device_t *device);
/* Whether the program holds a pinned or unified block of the device's. */
bool chg_usage_has_host_blocks(const device_t *device);
/* Gives CHPL_GPU_MEM_PEAK. */
uint64_t chg_usage_peak(const device_t *device);
void chg_usage_seek_peak(const device_t *device);

/* Call without the lock, after the heap's use has grown. */
static inline void chg_usage_watch(const heap_t *heap) {
  if (heap->is_counted && PEEK(heap->in_use) > PEEK(heap->mark))
    chg_usage_seek_peak(heap->device);
}

/* Turns the noted reason for a refusal into a message that accounts for the memory. */
status_t chg_usage_explain(const heap_t *home, size_t size);
/* Prints the report, if CHPL_GPU_MEM_REPORT asks for it. */
void chg_usage_report(void);
void chg_usage_reset(void);

#endif
