/* Launching a kernel's twin, which takes by value the small records that the kernel only reads.
 * For that launch the config has other arguments and another plan, and nothing to offload. */
#include "runtime/guard/check.h"
#include "runtime/ops/launch/config.h"

static bool is_record(const binding_t *binding, size_t index) {
  return binding->by_value->info.params[index].size != binding->info.params[index].size;
}

/* The kernel may write a host-registered variable through another of its arguments. */
static bool is_written_beside(const config_t *config, const argument_t *read) {
  for (size_t i = 0; i < config->arguments.count; i++) {
    const argument_t *other = &config->arguments.items[i];
    if (other->kind == ARGUMENT_HOST && !is_record(chg_config_launch(config)->binding, i) &&
        bytes_overlap(read->source, read->size, other->source, other->size))
      return true;
  }
  return false;
}

static bool suits_twin(const config_t *config) {
  const launch_t *launch = chg_config_launch(config);
  const binding_t *binding = launch->binding, *twin = binding->by_value;
  if (config->objects.count ||
      launch->block[0] * launch->block[1] * launch->block[2] > twin->info.max_block_threads)
    return false;
  for (size_t i = 0; i < config->arguments.count; i++) {
    const argument_t *argument = &config->arguments.items[i];
    bool has_bytes = argument->kind == ARGUMENT_OFFLOAD ||
                     (argument->kind == ARGUMENT_HOST && !is_written_beside(config, argument));
    if (is_record(binding, i) ? !has_bytes || argument->size > twin->info.params[i].size
                              : argument->kind == ARGUMENT_OFFLOAD)
      return false;
  }
  return true;
}

/* Makes the twin's arguments, in which each record is a value that is passed. */
static bool read_records(config_t *config, const binding_t *binding) {
  config->by_value.has_host_arguments = false;
  for (size_t i = 0; i < config->arguments.count; i++) {
    argument_t *argument = &config->by_value.arguments.items[i];
    *argument = config->arguments.items[i];
    if (!is_record(binding, i)) {
      config->by_value.has_host_arguments |= argument->kind == ARGUMENT_HOST;
      continue;
    }
    const code_param_t *param = &binding->by_value->info.params[i];
    char *record = memset(config->by_value.records.items + param->offset, 0, param->size);
    if (argument->kind == ARGUMENT_OFFLOAD)
      memcpy(record, config->payload.items + argument->offset, argument->size);
    else if (!chg_host_variable_read(record, argument))
      return false;
    *argument = (argument_t){ARGUMENT_PASS, .source = record};
  }
  return true;
}

#define SWAP(a, b)                                                                                 \
  do {                                                                                             \
    __typeof__(a) swapped = (a);                                                                   \
    (a) = (b);                                                                                     \
    (b) = swapped;                                                                                 \
  } while (0)

void chg_by_value_swap(config_t *config) {
  SWAP(config->plan, config->by_value.plan);
  SWAP(config->arguments, config->by_value.arguments);
  SWAP(config->has_host_arguments, config->by_value.has_host_arguments);
  SWAP(config->payload, config->by_value.payload);
}

status_t chg_by_value_prepare(task_t *task, config_t *config, bool *is_ready) {
  *is_ready = false;
  const binding_t *binding = chg_config_launch(config)->binding;
  /* Checked mode and recordings look for pointers in offloaded bytes by rules of their own. */
  if (chg_checking || task->recording || !suits_twin(config))
    return CHPL_GPU_OK;
  TRY(ARRAY_RESERVE(config->by_value.arguments, config->arguments.count));
  TRY(ARRAY_RESERVE(config->by_value.records, binding->by_value->param_bytes));
  if (config->has_host_arguments)
    TRY(chg_task_wait_in_order(task)); /* queued work may still write the variables */
  if (!read_records(config, binding))
    return CHPL_GPU_OK;
  config->by_value.arguments.count = config->arguments.count;
  plan_t *plan = config->by_value.plan = &config->by_value.own_plan;
  *plan = *config->plan;
  chg_launch_bind(&plan->command.launch, binding->by_value);
  *is_ready = true;
  return CHPL_GPU_OK;
}
