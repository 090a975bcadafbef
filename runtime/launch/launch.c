#include "runtime/launch/launch.h"

#include <string.h>

#include "runtime/check/check.h"
#include "runtime/core/wait.h"
#include "runtime/diag/ranges.h"
#include "runtime/launch/reports.h"
#include "runtime/record/recording.h"

/* Each block of a signalling launch pays for an atomic, and past this the driver's wait wins. */
enum { MOST_SIGNALLING_BLOCKS = 128 };

gpu_launch_t chg_launch_for_backend(const launch_t *launch, gpu_function_t *function) {
  gpu_launch_t part = {.function = function,
                       .dynamic_shared = launch->dynamic_shared,
                       .params = launch->params,
                       .param_bytes = launch->binding->param_bytes,
                       .param_pointers = launch->param_pointers};
  memcpy(part.grid, launch->grid, sizeof part.grid);
  memcpy(part.block, launch->block, sizeof part.block);
  return part;
}

status_t chg_launch_part(gpu_stream_t *queue, const launch_t *launch, const gpu_launch_t *part) {
  chg_range_push(launch->binding->name, launch->site);
  status_t status = chg_runtime.backend->launch(queue, part);
  chg_range_pop();
  return status;
}

static uint32_t signal_blocks(const launch_t *launch) {
  if (!launch->will_wait || !(launch->binding->flags & KERNEL_CAN_SIGNAL) ||
      chg_runtime.backend->waits_well)
    return 0;
  uint64_t blocks = 1;
  for (int d = 0; d < 3; d++)
    if ((blocks *= launch->grid[d]) > MOST_SIGNALLING_BLOCKS)
      return 0;
  return (uint32_t)blocks;
}

static inline status_t queue_part(lane_t *lane, const launch_t *launch, launch_state_t *state,
                                  const gpu_launch_t *part) {
  gpu_stream_t *queue = chg_lane_begin(lane);
  state->ticket = lane->last;
  memcpy(launch->params, state, sizeof *state);
  return chg_lane_end(lane, chg_launch_part(queue, launch, part));
}

__attribute__((cold)) static status_t queue_parts(lane_t *lane, const launch_t *launch,
                                                  launch_state_t *state, gpu_launch_t *part) {
  for (int carried = 0; carried < 3;) {
    for (int d = 0; d < 3; d++)
      part->grid[d] = MIN(launch->grid[d] - state->block_offset[d],
                          chg_grid_limit(&lane->device->info, d, launch->block[d]));
    TRY(queue_part(lane, launch, state, part));
    for (carried = 0; carried < 3; carried++) {
      state->block_offset[carried] += part->grid[carried];
      if (state->block_offset[carried] < launch->grid[carried])
        break;
      state->block_offset[carried] = 0;
    }
  }
  return CHPL_GPU_OK;
}

static inline bool fits(const gpu_device_info_t *info, const launch_t *launch, int d) {
  return launch->grid[d] <= info->max_grid[d] &&
         (uint64_t)launch->grid[d] * launch->block[d] <= info->max_grid_threads;
}

status_t chg_launch_queue_ours(lane_t *lane, const launch_t *launch, bool *signals) {
  const reports_t *reports = &lane->reports;
  launch_state_t state = {.control = reports->control,
                          .mailbox = reports->mailbox,
                          .print_buffer = reports->print_buffer,
                          .private_objects = launch->private_objects,
                          .kernel = (uintptr_t)launch->kernel,
                          .launch_line = launch->site.line,
                          .launch_file = launch->site.file,
                          .signal_blocks = signal_blocks(launch),
                          .grid = {launch->grid[0], launch->grid[1], launch->grid[2]}};
  *signals = state.signal_blocks != 0;
  const gpu_device_info_t *info = &lane->device->info;
  gpu_launch_t whole = chg_launch_for_backend(launch, launch->binding->functions[0]);
  return fits(info, launch, 0) && fits(info, launch, 1) && fits(info, launch, 2)
             ? queue_part(lane, launch, &state, &whole)
             : queue_parts(lane, launch, &state, &whole);
}

status_t chg_launch_queue(lane_t *lane, const launch_t *launch, bool *signals) {
  *signals = false;
  if (lane->recording)
    return chg_record_launch(lane->recording, launch);
  if (launch->is_checked)
    return chg_check_launch(lane, launch, signals);
  TRY(chg_reports_prepare(lane, launch->binding->flags & KERNEL_PRINTS));
  TRY(launch->binding->module->code->ours ? chg_launch_queue_ours(lane, launch, signals)
                                          : chg_launch_queue_ready_made(lane, launch, signals));
  chg_reports_note_launches(lane, launch->kernel, launch->site, 1);
  return CHPL_GPU_OK;
}
