/* A launch in checked mode: the scan of its arguments before it, and the inspection after it. */
#include <string.h>

#include "runtime/check/arguments.h"
#include "runtime/check/handler.h"
#include "runtime/launch/builtin.h"

extern image_t *chg_zones_image;
static builtin_t inspect_zones = {.image = &chg_zones_image, .name = "chg_inspect_zones"};

static status_t queue_inspection(lane_t *lane, const launch_t *launch, binding_t *inspector,
                                 size_t first, bool *signals) {
  const trail_t *trail = lane->trail;
  size_t count = MIN(trail->named.count - first, BLOCKS_PER_INSPECTION);
  bool is_last = first + count == trail->named.count;
  inspection_t inspection = {.notice = trail->notice,
                             .number = trail->number - !is_last,
                             .culprit = chg_culprit_of(launch)};
  memcpy(inspection.blocks, trail->named.items + first, count * sizeof(bounds_t));
  builtin_launch_t described;
  chg_builtin_describe(inspector, 1, (const void *[]){&inspection}, &described);
  described.launch.grid[0] = (uint32_t)(2 * count);
  described.launch.block[0] = ZONE_BYTES;
  described.launch.kernel = launch->kernel;
  described.launch.site = launch->site;
  described.launch.will_wait = launch->will_wait && is_last;
  return chg_launch_queue_ours(lane, &described.launch, signals);
}

static status_t scan_and_queue(lane_t *lane, const launch_t *launch, bool *signals) {
  binding_t *inspector;
  TRY(chg_builtin_bind(&inspect_zones, lane->device, &inspector));
  TRY(chg_arguments_scan(lane->trail, launch));
  size_t count = lane->trail->named.count;
  launch_t plain = *launch;
  plain.is_checked = false;
  plain.will_wait &= count == 0;
  TRY(chg_launch_queue(lane, &plain, signals));
  for (size_t first = 0; first < count; first += BLOCKS_PER_INSPECTION)
    TRY(queue_inspection(lane, launch, inspector, first, signals));
  return CHPL_GPU_OK;
}

status_t chg_check_launch(lane_t *lane, const launch_t *launch, bool *signals) {
  trail_t *trail;
  TRY(chg_trail_of(lane, &trail));
  const task_t *task = chg_task_current();
  chg_handler_keep();
  chg_plots_lock();
  trail->task = task;
  trail->number++;
  trail->named.count = 0;
  chg_plots_unlock();
  status_t status = scan_and_queue(lane, launch, signals);
  chg_plots_lock();
  trail->moment = chg_lane_moment(lane);
  if (status != CHPL_GPU_OK)
    trail->written_off = trail->number;
  chg_plots_unlock();
  return status;
}
