/* The two ends of a copy, checked, and the queue that carries it. */
#ifndef CHG_ROUTE_H
#define CHG_ROUTE_H

#include "runtime/memory/region.h"
#include "runtime/queue/timing.h"

typedef struct {
  char *address;
  size_t extent;
  region_t region;
  bool direct;    /* the device can move all of it */
  bool on_device; /* the host cannot touch it, or should not: device or managed memory */
} end_t;

typedef struct {
  end_t dst, src;
  task_queue_t *queue; /* NULL if neither end is on a device */
  bool borrows;        /* the device uses pageable memory in place, so the call must wait */
} route_t;

status_t chg_end_find(const void *address, size_t extent, const char *role, end_t *end);
/* Also waits, if the host is about to read or write what the task's queued work may be using, and
 * refuses what a recording cannot keep. */
status_t chg_route_plan(task_t *task, void *dst, size_t dst_extent, const void *src,
                        size_t src_extent, route_t *route);
/* Starts timing a copy. Call it just before the bytes are moved. */
timing_t *chg_route_open_timing(task_t *task, const route_t *route, size_t size);
/* Whether a copy that a caller asked for will wait for the queue. */
bool chg_route_waits(const task_t *task, const route_t *route);
/* Counts a copy now or, if the task is recording, at each replay. */
void chg_count_copy(task_t *task, const region_t *dst, const region_t *src, size_t size,
                    int32_t comm_id);
/* Ends a copy that a caller asked for: counts it, and waits if the rules say so. */
status_t chg_route_finish(task_t *task, const route_t *route, size_t size, int32_t comm_id);

static inline gpu_place_t chg_end_place(const end_t *end) {
  return (gpu_place_t){end->address, end->region.memory, end->region.device};
}

/* The address at which kernels reach an end that needs no staging. */
static inline char *chg_end_device_address(const end_t *end) {
  return chg_region_device_address(&end->region, end->address);
}

#endif
