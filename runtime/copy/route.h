/* The two ends of a copy, checked, and the lane that carries it. */
#ifndef CHG_ROUTE_H
#define CHG_ROUTE_H

#include "runtime/core/task.h"
#include "runtime/diag/spans.h"
#include "runtime/memory/region.h"

typedef struct {
  char *address;
  size_t extent;
  region_t region;
  bool direct;    /* the device can move all of it */
  bool on_device; /* the host cannot touch it, or should not: device or managed memory */
} end_t;

typedef struct {
  end_t dst, src;
  lane_t *lane; /* NULL if neither end is on a device */
  bool borrows; /* an end is pageable and yet direct, so whoever queues work waits for it */
} route_t;

status_t chg_end_find(const void *address, size_t extent, const char *role, end_t *end);
/* Also waits, if the host is about to read or write what the task's queued work may be using, and
 * refuses what a recording cannot keep. */
status_t chg_route_plan(task_t *task, void *dst, size_t dst_extent, const void *src,
                        size_t src_extent, route_t *route);
/* Around the moving of the bytes. */
span_t *chg_route_open_span(task_t *task, const route_t *route, size_t size);
/* Whether a copy that a caller asked for will wait for the lane. */
bool chg_route_waits(const task_t *task, const route_t *route);
/* Ends a copy that a caller asked for: counts it, and waits if the rules say so. */
status_t chg_route_finish(task_t *task, const route_t *route, size_t size, int32_t comm_id);

static inline gpu_place_t chg_end_place(const end_t *end) {
  return (gpu_place_t){end->address, end->region.memory, end->region.device};
}

/* How kernels reach a direct end. */
static inline char *chg_end_device_address(const end_t *end) {
  return chg_region_device_address(&end->region, end->address);
}

#endif
