/* The one way in for all work. */
#ifndef CHG_SUBMIT_H
#define CHG_SUBMIT_H

#include "runtime/diag/work.h"
#include "runtime/module/image.h"
#include "runtime/queue/queue.h"

/* Queues a command, or adds it to the queue's recording. The parameters of a launch of our own code
 * get their launch state written into them. */
status_t chg_submit(task_queue_t *queue, const command_t *command);

static inline gpu_place_t chg_device_place(const task_queue_t *queue, void *address) {
  return (gpu_place_t){address, GPU_MEMORY_DEVICE, queue->device->index};
}
static inline gpu_place_t chg_pinned_place(const task_queue_t *queue, void *address) {
  return (gpu_place_t){address, GPU_MEMORY_PINNED, queue->device->index};
}
status_t chg_queue_copy(task_queue_t *queue, gpu_place_t dst, gpu_place_t src, size_t size);
/* Records the event after the queue's work so far, and first creates it if it is NULL. */
status_t chg_queue_record_event(task_queue_t *queue, gpu_event_t **event);

/* The most blocks of this size that one launch can have in a dimension. */
static inline uint32_t chg_grid_limit(const gpu_device_info_t *info, int dimension,
                                      uint32_t block) {
  uint32_t blocks = info->max_grid[dimension];
  return (uint64_t)blocks * block <= info->max_grid_threads
             ? blocks
             : (uint32_t)(info->max_grid_threads / block);
}

/* Call once the grid and the block are set. */
static inline void chg_launch_check_split(launch_t *launch) {
  launch->needs_split = false;
  for (int d = 0; d < 3; d++)
    launch->needs_split |= launch->grid[d] > chg_grid_limit(&launch->binding->module->device->info,
                                                            d, launch->block[d]);
}

/* Sets all that a launch takes from the function that it runs. */
static inline void chg_launch_bind(launch_t *launch, binding_t *binding) {
  launch->binding = binding;
  launch->function = binding->functions[0];
  launch->param_bytes = binding->param_bytes;
  launch->awaits_prior = binding->info.awaits_prior;
  launch->needs_own_node = binding->info.needs_own_node;
}

/* A launch of the kernel with no shape or parameters yet. */
static inline command_t chg_launch_command(binding_t *binding, site_t site) {
  command_t command = {COMMAND_LAUNCH, .launch = {.kernel = binding->name, .site = site}};
  chg_launch_bind(&command.launch, binding);
  return command;
}

work_t chg_launch_work(const launch_t *launch);

/* ---- For those who queue launches by other means ---- */

/* Makes sure of the queue's mailbox, control block and, if the launches print, its print buffer. */
status_t chg_queue_prepare(task_queue_t *queue, bool prints);
/* Writes the launch state of a whole grid into the parameters, for a launch on this queue. */
launch_state_t *chg_launch_write_state(const task_queue_t *queue, const launch_t *launch);
/* Notes that the queue's last work is `count` launches, which end with this one. */
void chg_queue_note_launches(task_queue_t *queue, const launch_t *last, uint64_t count);

/* ---- The parts of chg_submit that have files of their own ---- */

/* Hands a launch to the back end, and the finishing kernel after it if it needs that. */
status_t chg_send_with_finish(task_queue_t *queue, command_t command, void *halt_flag);
status_t chg_submit_ready_made(task_queue_t *queue, const command_t *command);
status_t chg_submit_checked(task_queue_t *queue, const command_t *command);
/* Lists in the tracker the blocks that its newest launch names, or refuses that launch. */
status_t chg_arguments_scan(struct tracker *tracker, const launch_t *launch);

#endif
