/* The one launch descriptor, and queueing it. */
#ifndef CHG_LAUNCH_H
#define CHG_LAUNCH_H

#include "runtime/image/image.h"

typedef struct {
  binding_t *binding;
  const char *kernel; /* whom a halt or a fault is put down to */
  site_t site;
  uint32_t grid[3], block[3]; /* the whole grid, which may take several launches */
  uint32_t dynamic_shared;
  char *params;          /* as the kernel wants them; the launch state is filled in when queued */
  void **param_pointers; /* in place of `params`, where nobody knows the layout */
  void **private_objects;
  bool will_wait;  /* the caller waits at once, so a signal is worth its cost */
  bool is_checked; /* the program's, in checked mode, which also looks at its offloaded bytes */
  const char *offloaded;
  size_t offloaded_bytes;
} launch_t;

/* The most blocks of this size that one launch can have in a dimension. */
static inline uint32_t chg_grid_limit(const gpu_device_info_t *info, int dimension,
                                      uint32_t block) {
  uint32_t blocks = info->max_grid[dimension];
  return (uint64_t)blocks * block <= info->max_grid_threads
             ? blocks
             : (uint32_t)(info->max_grid_threads / block);
}

/* `signals` tells whether chg_lane_wait_for_signal may be used next. */
status_t chg_launch_queue(lane_t *lane, const launch_t *launch, bool *signals);

/* The two cases of that. */
status_t chg_launch_queue_ours(lane_t *lane, const launch_t *launch, bool *signals);
status_t chg_launch_queue_ready_made(lane_t *lane, const launch_t *launch, bool *signals);

/* The launch for the back end, with the whole grid. */
gpu_launch_t chg_launch_for_backend(const launch_t *launch, gpu_function_t *function);
/* Hands that, or a part of its grid, to the back end. */
status_t chg_launch_part(gpu_stream_t *queue, const launch_t *launch, const gpu_launch_t *part);

#endif
