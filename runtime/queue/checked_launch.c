/* A launch in checked mode: the scan of its arguments before it, and the inspection after it. */
#include <string.h>

#include "runtime/guard/faults.h"
#include "runtime/guard/trackers.h"
#include "runtime/memory/block.h"
#include "runtime/queue/builtin.h"

extern chpl_gpu_image_t *chg_zones_image;
static builtin_t inspect_zones = {.image = &chg_zones_image, .name = "chg_inspect_zones"};

static status_t queue_inspection(task_queue_t *queue, const launch_t *launch, binding_t *inspector,
                                 size_t first) {
  const tracker_t *tracker = queue->tracker;
  size_t count = MIN(tracker->named.count - first, BLOCKS_PER_INSPECTION);
  bool is_last = first + count == tracker->named.count;
  inspection_t inspection = {.notice = tracker->notice,
                             .number = tracker->number - !is_last,
                             .launch_site = chg_launch_site_of(launch)};
  memcpy(inspection.blocks, tracker->named.items + first, count * sizeof(bounds_t));
  builtin_launch_t described;
  chg_builtin_describe(inspector, (uint32_t)(2 * count), ZONE_BYTES, (const void *[]){&inspection},
                       &described)
      ->will_wait = launch->will_wait && is_last;
  return chg_builtin_submit_part(queue, &described, launch);
}

static status_t scan_and_submit(task_queue_t *queue, const command_t *command) {
  binding_t *inspector;
  TRY(chg_builtin_bind(&inspect_zones, queue->device, &inspector));
  TRY(chg_arguments_scan(queue->tracker, &command->launch));
  size_t count = queue->tracker->named.count;
  command_t plain = *command;
  plain.launch.origin = LAUNCH_BY_RUNTIME; /* so that it is not checked again */
  plain.launch.will_wait &= count == 0;
  TRY(chg_submit(queue, &plain));
  for (size_t first = 0; first < count; first += BLOCKS_PER_INSPECTION)
    TRY(queue_inspection(queue, &command->launch, inspector, first));
  return CHPL_GPU_OK;
}

static status_t add_tracker(task_queue_t *queue) {
  char *notice;
  TRY(chg_internal_alloc(queue->device, GPU_MEMORY_PINNED, sizeof(notice_t), &notice));
  status_t status = chg_tracker_make(queue->device, notice, &queue->tracker);
  if (status != CHPL_GPU_OK)
    chg_internal_free(notice);
  return status;
}

status_t chg_submit_checked(task_queue_t *queue, const command_t *command) {
  if (!queue->tracker)
    TRY(add_tracker(queue));
  tracker_t *tracker = queue->tracker;
  const task_t *task = chg_task_current();
  chg_handler_keep();
  chg_guard_lock();
  tracker->task = task;
  tracker->number++;
  tracker->named.count = 0;
  chg_guard_unlock();
  status_t status = scan_and_submit(queue, command);
  chg_guard_lock();
  tracker->point = chg_queue_last(queue);
  if (status != CHPL_GPU_OK)
    tracker->written_off = tracker->number;
  chg_guard_unlock();
  return status;
}
