/* chpl_gpu_launch_kernel: from a config to a command on the task's queue. */
#include "runtime/ops/launch/atomics.h"
#include "runtime/ops/launch/config.h"
#include "runtime/queue/reports.h"

static inline void *value_of(const config_t *config, const argument_t *argument) {
  if (argument->kind == ARGUMENT_PASS)
    return argument->source;
  return argument->kind == ARGUMENT_VALUE ? config->values.items + argument->offset
                                          : (void *)&argument->pointer;
}

static status_t point_to_values(config_t *config, launch_t *launch) {
  size_t count = config->arguments.count, total = count + COUNT_OF(config->site_values);
  TRY(ARRAY_RESERVE(config->param_pointers, total));
  for (size_t i = 0; i < total; i++)
    config->param_pointers.items[i] =
        i < count ? value_of(config, &config->arguments.items[i]) : &config->site_values[i - count];
  launch->param_pointers = config->param_pointers.items;
  return CHPL_GPU_OK;
}

/* Lays the arguments out as the kernel's parameters, once each has its pointer. ln and fn come
 * after them, and are little-endian, so 4 or 8 bytes of each may be read. */
ALWAYS_INLINE status_t pack(config_t *config, launch_t *launch) {
  const gpu_function_info_t *info = &launch->binding->info;
  config->site_values[0] = launch->site.line;
  config->site_values[1] = launch->site.file;
  if (!info->params_known)
    return point_to_values(config, launch);
  TRY(ARRAY_RESERVE(config->params, launch->param_bytes));
  char *params = launch->params = config->params.items;
  const code_param_t *param = info->params, *end = param + info->param_count;
  const argument_t *argument = config->arguments.items;
  for (size_t left = MIN(config->arguments.count, info->param_count); left; left--, param++)
    chg_copy_value(params + param->offset, value_of(config, argument++), param->size);
  for (const int64_t *value = config->site_values; param < end; param++)
    memcpy(params + param->offset, value++, param->size);
  return chg_require_atomics(launch);
}

static status_t run_on_host_ranges(config_t *config, task_queue_t *queue, size_t size) {
  bool is_on_device;
  char *room = NULL;
  fetch_t fetch;
  command_t command;
  TRY(chg_host_ranges_take(config, queue, &is_on_device));
  TRY(chg_payload_send(config, queue, is_on_device ? size : 0, &room));
  chg_host_ranges_point(config, room);
  TRY(pack(config, chg_config_launch(config)));
  command = config->plan->command;
  if (room && chg_host_ranges_list(config, queue, room, &fetch))
    command.launch.fetch = &fetch;
  TRY(chg_submit(queue, &command));
  if (room && !command.launch.fetch)
    TRY(chg_host_ranges_fetch(config, queue, room));
  return chg_queue_wait(queue);
}

__attribute__((noinline)) static status_t
submit_with_host_ranges(task_t *task, config_t *config, task_queue_t *queue, size_t size) {
  TRY(chg_queue_wait(queue)); /* queued work may still write the variables */
  status_t status = run_on_host_ranges(config, queue, size);
  if (status != CHPL_GPU_OK) /* the next launch to take the copies must find no kernel on them */
    chg_task_block_until_idle(task);
  chg_host_ranges_release(config, status == CHPL_GPU_OK);
  return status;
}

ALWAYS_INLINE status_t submit(task_t *task, config_t *config) {
  plan_t *plan = config->plan;
  size_t host_bytes = 0;
  task_queue_t *queue;
  if (config->has_host_arguments)
    TRY(chg_host_ranges_plan(config, &host_bytes));
  TRY(chg_task_queue(task, plan->device, &queue));
  if (host_bytes) {
    TRY(submit_with_host_ranges(task, config, queue, host_bytes));
  } else {
    if (!config->is_plain)
      TRY(chg_payload_send(config, queue, 0, NULL));
    TRY(pack(config, &plan->command.launch));
    TRY(chg_submit(queue, &plan->command));
    if (!plan->command.launch.will_wait)
      return CHPL_GPU_OK;
    TRY(chg_queue_wait(queue));
  }
  return chg_reports_collect(task);
}

__attribute__((noinline)) static status_t submit_with_pointers(task_t *task, config_t *config) {
  bool is_by_value = false;
  if (chg_config_launch(config)->binding->by_value)
    TRY(chg_by_value_prepare(task, config, &is_by_value));
  if (is_by_value)
    chg_by_value_swap(config);
  status_t status = submit(task, config);
  if (is_by_value)
    chg_by_value_swap(config);
  return status;
}

static inline status_t run(task_t *task, config_t *config, const void *handle) {
  TRY(chg_config_check(task, config, handle));
  plan_t *plan = config->plan;
  if (plan->is_empty)
    return CHPL_GPU_OK;
  if (!config->is_plain || plan->checked_count != config->arguments.count)
    TRY(chg_params_check(config));
  if (config->is_plain)
    plan->checked_count = config->arguments.count;
  TRY(chg_device_require_alive(plan->device));
  bool feeds_host = config->has_host_arguments || config->reduced_count;
  if (feeds_host)
    TRY(chg_require_not_recording(task, "launch with a host-registered or reduced argument"));
  plan->command.launch.will_wait = feeds_host || chg_task_is_sync(task);
  status_t status = config->reduced_count ? chg_reduced_allocate(task, config) : CHPL_GPU_OK;
  if (status == CHPL_GPU_OK)
    status = config->is_plain ? submit(task, config) : submit_with_pointers(task, config);
  if (!config->reduced_count)
    return status;
  if (status == CHPL_GPU_OK)
    status = chg_reduced_fold(task, config);
  chg_reduced_release(task, config);
  return status;
}

void chpl_gpu_launch_kernel(void *cfg) {
  if (!cfg)
    return;
  config_t *config = chg_handle_find(&chg_configs, cfg);
  task_t *task = chg_config_enter(config);
  chg_leave(task, run(task, config, cfg));
}
