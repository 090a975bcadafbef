/* Launching code that another compiler made. It has no launch state, so its halt flag and its table
 * of privatized objects are globals, which one launch at a time may use. */
#include <string.h>

#include "runtime/copy/staging.h"
#include "runtime/launch/builtin.h"
#include "runtime/launch/launch.h"

extern image_t *chg_halt_flag_image;
static builtin_t check_halt = {.image = &chg_halt_flag_image, .name = "chg_check_halt"};

typedef struct {
  const launch_t *launch;
  binding_t *halt_check;
  char *staged_table; /* the value for chpl_privateObjects, in pinned memory */
} turn_t;

static status_t choose_instance(lane_t *lane, module_t *module, size_t *chosen) {
  for (*chosen = 0; *chosen < module->instance_count; ++*chosen)
    if (module->instances[*chosen].last_use.stream == lane->stream)
      return CHPL_GPU_OK;
  for (*chosen = 0; *chosen < module->instance_count; ++*chosen) {
    bool done;
    TRY(chg_poll(module->instances[*chosen].last_use, &done));
    if (done)
      return CHPL_GPU_OK;
  }
  if (module->instance_count < module->instance_limit)
    return chg_module_add_instance(module);
  *chosen = module->next_turn;
  module->next_turn = *chosen + 1 < module->instance_count ? *chosen + 1 : 0;
  return chg_lane_follow(lane, module->instances[*chosen].last_use);
}

static status_t queue_kernel(lane_t *lane, const launch_t *launch, gpu_function_t *function) {
  gpu_launch_t whole = chg_launch_for_backend(launch, function);
  lane->reports.driver_may_print |= launch->binding->module->driver_may_print;
  return chg_lane_end(lane, chg_launch_part(chg_lane_begin(lane), launch, &whole));
}

static status_t use_instance(lane_t *lane, const turn_t *turn, size_t index, bool *signals) {
  binding_t *binding = turn->launch->binding;
  instance_t *instance = &binding->module->instances[index];
  if (!binding->functions[index])
    TRY(chg_runtime.backend->module_function(
        instance->loaded, binding->name, &binding->functions[index], &(gpu_function_info_t){0}));
  if (turn->staged_table) {
    gpu_place_t global = {instance->private_objects, GPU_MEMORY_DEVICE, lane->device->index};
    TRY(chg_lane_copy(lane, global, chg_pinned_place(lane, turn->staged_table), sizeof(void *)));
  }
  TRY(queue_kernel(lane, turn->launch, binding->functions[index]));
  if (!turn->halt_check)
    return CHPL_GPU_OK;
  /* A kernel of ours reports and clears the flag, which is quicker than two copies. */
  builtin_launch_t check;
  chg_builtin_describe(turn->halt_check, 1, (const void *[]){(void *)&instance->halt_flag}, &check);
  check.launch.kernel = turn->launch->kernel;
  check.launch.site = turn->launch->site;
  check.launch.will_wait = turn->launch->will_wait;
  return chg_launch_queue_ours(lane, &check.launch, signals);
}

static status_t take_turn(lane_t *lane, const turn_t *turn, bool *signals) {
  module_t *module = turn->launch->binding->module;
  size_t index;
  TRY(choose_instance(lane, module, &index));
  status_t status = use_instance(lane, turn, index, signals);
  module->instances[index].last_use = chg_lane_moment(lane);
  return status;
}

status_t chg_launch_queue_ready_made(lane_t *lane, const launch_t *launch, bool *signals) {
  module_t *module = launch->binding->module;
  turn_t turn = {.launch = launch};
  if (module->instances[0].halt_flag)
    TRY(chg_builtin_bind(&check_halt, lane->device, &turn.halt_check));
  if (module->instances[0].private_objects && launch->private_objects) {
    TRY(chg_ring_take(lane, sizeof(void *), &turn.staged_table));
    memcpy(turn.staged_table, (const void *)&launch->private_objects, sizeof(void *));
  }
  if (!turn.halt_check && !turn.staged_table)
    return queue_kernel(lane, launch, launch->binding->functions[0]);
  pthread_mutex_lock(&module->lock);
  status_t status = take_turn(lane, &turn, signals);
  pthread_mutex_unlock(&module->lock);
  return status;
}
