/* Launching code that another compiler made. It has no launch state, so its halt flag and its table
 * of privatized objects are globals, which one launch at a time may use. */
#include <string.h>

#include "runtime/queue/builtin.h"
#include "runtime/queue/staging.h"

typedef struct {
  command_t command;
  bool puts_table;    /* chpl_privateObjects gets its value from a kernel */
  char *staged_table; /* or else from this pinned memory, if it gets one */
} ready_launch_t;

static status_t choose_instance(task_queue_t *queue, module_t *module, size_t *chosen) {
  for (*chosen = 0; *chosen < module->instance_count; ++*chosen)
    if (module->instances[*chosen].last_use.stream == queue->stream)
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
  return chg_queue_follow(queue, module->instances[*chosen].last_use);
}

static status_t use_instance(task_queue_t *queue, ready_launch_t *ready, size_t index) {
  launch_t *launch = &ready->command.launch;
  binding_t *binding = launch->binding;
  instance_t *instance = &binding->module->instances[index];
  if (!binding->functions[index])
    TRY(chg_runtime.backend->module_function(
        instance->loaded, binding->name, &binding->functions[index], &(gpu_function_info_t){0}));
  if (ready->puts_table) {
    TRY(chg_builtin_put(queue, launch, instance->private_objects,
                        (const void *)&launch->private_objects, sizeof(void *)));
  } else if (ready->staged_table) {
    gpu_place_t global = chg_device_place(queue, instance->private_objects);
    TRY(chg_queue_copy(queue, global, chg_pinned_place(queue, ready->staged_table),
                       sizeof(void *)));
  }
  launch->function = binding->functions[index];
  /* A kernel of ours reports and clears the flag, which is quicker than two copies. */
  return chg_send_with_finish(queue, ready->command, instance->halt_flag);
}

status_t chg_submit_ready_made(task_queue_t *queue, const command_t *command) {
  const launch_t *launch = &command->launch;
  module_t *module = launch->binding->module;
  ready_launch_t ready = {.command = *command};
  if (launch->binding->driver_may_print)
    queue->reports.driver_may_print = true;
  bool has_flag = module->instances[0].halt_flag != NULL;
  if (has_flag)
    TRY(chg_builtin_bind_finish(queue));
  bool has_table = module->instances[0].private_objects && launch->private_objects;
  ready.puts_table = has_table && chg_can_put(queue, sizeof(void *));
  if (has_table && !ready.puts_table) {
    TRY(chg_ring_take(queue, sizeof(void *), &ready.staged_table));
    memcpy(ready.staged_table, (const void *)&launch->private_objects, sizeof(void *));
  }
  if (!has_flag && !has_table)
    return chg_send_with_finish(queue, ready.command, NULL);
  pthread_mutex_lock(&module->lock);
  size_t index;
  status_t status = choose_instance(queue, module, &index);
  if (status == CHPL_GPU_OK) {
    status = use_instance(queue, &ready, index);
    module->instances[index].last_use = chg_queue_last(queue);
  }
  pthread_mutex_unlock(&module->lock);
  return status;
}
