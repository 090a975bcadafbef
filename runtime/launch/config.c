/* Making a config, adding to it, and ending it. */
#include "runtime/launch/config.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/check/check.h"
#include "runtime/core/hooks.h"
#include "runtime/memory/block.h"

enum {
  MAX_ARGUMENTS = 32768,
  MAX_PID = 1 << 24,
  PAYLOAD_ALIGNMENT = 64,
  LARGEST_KEPT_PAYLOAD = 1 << 20,
};

static handle_kind_t configs = {.noun = "launch config",
                                .ended_by = "given to deinit_kernel_cfg",
                                .size = sizeof(config_t),
                                .lock = PTHREAD_MUTEX_INITIALIZER};

status_t chg_config_make(task_t *task, const request_t *request, config_t **made) {
  device_t *device;
  TRY(chg_task_device(task, &device));
  TRY(chg_kernel_check(request->kernel));
  launch_t launch = {.kernel = request->kernel->name, .site = task->site};
  bool is_empty;
  TRY(chg_kernel_bind(request->kernel, device, &launch.binding));
  TRY(chg_geometry_plan(request, &launch, &is_empty));
  REQUIRE(launch.binding->param_bytes <= device->info.max_param_bytes,
          "kernel '%s' has %zu bytes of parameters, and the device's limit is %u", launch.kernel,
          launch.binding->param_bytes, device->info.max_param_bytes);
  config_t *config = (config_t *)task->spare_config;
  task->spare_config = NULL;
  if (config)
    chg_handle_revive(&configs, &config->handle);
  else if (!(config = chg_handle_take(&configs)))
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  config->generation = task->generation;
  config->kernel = request->kernel;
  config->launch = launch;
  config->is_empty = is_empty;
  config->promised_arguments = request->promised_arguments;
  config->has_host_arguments = false;
  config->arguments.count = config->objects.count = config->reduced_count = 0;
  config->values.count = config->payload.count = 0;
  *made = config;
  return CHPL_GPU_OK;
}

static status_t configure(task_t *task, request_t *request, const int64_t *threads,
                          config_t **config) {
  REQUIRE(threads, "the launch's extent is NULL");
  memcpy(request->extent, threads, sizeof request->extent);
  return chg_config_make(task, request, config);
}

void *chpl_gpu_kernel_cfg(chpl_gpu_kernel_t *kernel, const int64_t threads[3], const int block[3],
                          size_t shared_bytes, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  request_t request = {
      .kernel = kernel, .block = block, .shared_bytes = shared_bytes, .promised_arguments = -1};
  config_t *config = NULL;
  chg_leave(task, configure(task, &request, threads, &config));
  return config;
}

status_t chg_config_check(const task_t *task, const config_t *config) {
  TRY(chg_require_running(task));
  TRY(chg_handle_check(&configs, config));
  REQUIRE(config->generation == task->generation,
          "the config of kernel '%s' was made before chpl_gpu_finalize", config->launch.kernel);
  return chg_kernel_check(config->kernel);
}

task_t *chg_config_enter(const config_t *config) {
  site_t site = chg_handle_is_live(&configs, config) ? config->launch.site : (site_t){0};
  return chg_enter(site.line, site.file);
}

static status_t check_readable(const config_t *config, const void *bytes, size_t size) {
  if (!bytes && size)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "argument %zu of kernel '%s' is at NULL",
         config->arguments.count + 1, config->launch.kernel);
  return CHPL_GPU_OK;
}

/* Of the next argument. */
static status_t check_size(const task_t *task, const config_t *config, size_t size) {
  TRY(chg_config_check(task, config));
  const binding_t *binding = config->launch.binding;
  size_t index = config->arguments.count;
  uint32_t limit = binding->module->device->info.max_param_bytes;
  REQUIRE(size <= limit, "argument %zu of kernel '%s' has %zu bytes, and the device's limit is %u",
          index + 1, config->launch.kernel, size, limit);
  if (binding->info.params_known && index < binding->info.param_count)
    REQUIRE(size == binding->info.params[index].size,
            "argument %zu of kernel '%s' has %zu bytes, but its parameter has %u", index + 1,
            config->launch.kernel, size, binding->info.params[index].size);
  return CHPL_GPU_OK;
}

static status_t keep_value(const task_t *task, config_t *config, argument_t *argument) {
  size_t size = argument->size;
  TRY(check_size(task, config, size));
  argument->offset = config->values.count;
  TRY(ARRAY_RESERVE(config->values, argument->offset + size + 1));
  if (size)
    memcpy(config->values.items + argument->offset, argument->source, size);
  config->values.count += size;
  return CHPL_GPU_OK;
}

status_t chg_payload_reserve(config_t *config, size_t size, size_t *offset) {
  *offset = round_up(config->payload.count, PAYLOAD_ALIGNMENT);
  if (size > (size_t)PTRDIFF_MAX - *offset)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "%zu bytes cannot be offloaded", size);
  TRY(ARRAY_RESERVE(config->payload, *offset + size + 1));
  memset(config->payload.items + config->payload.count, 0, *offset - config->payload.count);
  return CHPL_GPU_OK;
}

static status_t keep_payload(config_t *config, const void *bytes, size_t size, size_t *offset) {
  region_t region;
  /* Asking the driver about memory that is not ours would add a tenth to a launch. */
  if (size && (chg_checking || chg_block_find(bytes, &region)))
    TRY(chg_region_require_host(bytes, size, "the memory to offload"));
  TRY(chg_payload_reserve(config, size, offset));
  if (size)
    memcpy(config->payload.items + *offset, bytes, size);
  config->payload.count = *offset + MAX(size, 1); /* so that no two share an address */
  return CHPL_GPU_OK;
}

static status_t add_argument(task_t *task, config_t *config, argument_t argument) {
  TRY(chg_handle_check(&configs, config));
  REQUIRE(config->arguments.count < MAX_ARGUMENTS, "a launch can have at most %d arguments",
          MAX_ARGUMENTS);
  TRY(check_readable(config, argument.source, argument.kind == ARGUMENT_PASS ? 1 : argument.size));
  TRY(ARRAY_RESERVE(config->arguments, config->arguments.count + 1));
  if (argument.kind == ARGUMENT_VALUE)
    TRY(keep_value(task, config, &argument));
  if (argument.kind == ARGUMENT_OFFLOAD && !config->is_empty)
    TRY(keep_payload(config, argument.source, argument.size, &argument.offset));
  config->has_host_arguments |= argument.kind == ARGUMENT_HOST;
  config->arguments.items[config->arguments.count++] = argument;
  return CHPL_GPU_OK;
}

static status_t add(config_t *config, argument_kind_t kind, const void *source, size_t size) {
  if (!config)
    return CHPL_GPU_ERR_INVALID; /* its own failure was raised */
  task_t *task = chg_config_enter(config);
  argument_t argument = {.kind = kind, .source = (char *)source, .size = size};
  return chg_leave(task, add_argument(task, config, argument));
}

void chpl_gpu_arg_pass(void *cfg, void *arg) {
  config_t *config = cfg;
  /* The commonest call of all. With room at hand, its checks can wait for the launch. */
  if (arg && chg_handle_is_live(&configs, config) &&
      config->arguments.count < config->arguments.capacity)
    config->arguments.items[config->arguments.count++] =
        (argument_t){.kind = ARGUMENT_PASS, .source = arg};
  else
    add(config, ARGUMENT_PASS, arg, 0);
}

chpl_gpu_status_t chpl_gpu_arg_value(void *cfg, const void *value, size_t size) {
  return add(cfg, ARGUMENT_VALUE, value, size);
}

void chpl_gpu_arg_offload(void *cfg, void *arg, size_t size) {
  add(cfg, ARGUMENT_OFFLOAD, arg, size);
}

void chpl_gpu_arg_host_register(void *cfg, void *arg, size_t size) {
  add(cfg, ARGUMENT_HOST, arg, size);
}

static status_t add_reduced(task_t *task, config_t *config, argument_t buffer) {
  TRY(check_size(task, config, buffer.size));
  REQUIRE(buffer.size && buffer.wrapper,
          "a reduced argument of kernel '%s' needs an element size and a wrapper",
          config->launch.kernel);
  TRY(add_argument(task, config, (argument_t){.kind = ARGUMENT_PASS, .source = buffer.source}));
  status_t status = add_argument(task, config, buffer);
  if (status == CHPL_GPU_OK)
    config->reduced_count++;
  else
    config->arguments.count--;
  return status;
}

void chpl_gpu_arg_reduce(void *cfg, void *arg, size_t elem_size, reduce_wrapper_fn_t wrapper) {
  if (!cfg)
    return;
  task_t *task = chg_config_enter(cfg);
  argument_t buffer = {
      .kind = ARGUMENT_REDUCED, .source = arg, .size = elem_size, .wrapper = wrapper};
  chg_leave(task, add_reduced(task, cfg, buffer));
}

static status_t add_object(task_t *task, config_t *config, int64_t pid, size_t size) {
  TRY(chg_config_check(task, config));
  if (pid < 0 || config->is_empty)
    return CHPL_GPU_OK;
  REQUIRE(pid < MAX_PID, "the pid is %" PRId64 ", but must be below %d", pid, MAX_PID);
  REQUIRE(chg_hooks.privatized_object,
          "pid %" PRId64 " cannot be offloaded without the privatized_object hook", pid);
  const void *object = chg_hooks.privatized_object(pid);
  REQUIRE(object, "the privatized_object hook has no object for pid %" PRId64, pid);
  private_object_t entry = {.pid = pid};
  TRY(ARRAY_RESERVE(config->objects, config->objects.count + 1));
  TRY(keep_payload(config, object, size, &entry.offset));
  config->objects.items[config->objects.count++] = entry;
  return CHPL_GPU_OK;
}

void chpl_gpu_pid_offload(void *cfg, int64_t pid, size_t size) {
  if (!cfg)
    return;
  task_t *task = chg_config_enter(cfg);
  chg_leave(task, add_object(task, cfg, pid, size));
}

void chg_config_drop_spare(task_t *task) {
  if (task->spare_config)
    chg_handle_give_back(&configs, task->spare_config);
  task->spare_config = NULL;
}

static status_t end_config(task_t *task, config_t *config) {
  TRY(chg_handle_check(&configs, config));
  if (config->payload.capacity > LARGEST_KEPT_PAYLOAD) {
    free(config->payload.items);
    config->payload.items = NULL;
    config->payload.capacity = 0;
  }
  chg_config_drop_spare(task);
  chg_handle_revoke(&config->handle);
  task->spare_config = &config->handle;
  return CHPL_GPU_OK;
}

void chpl_gpu_deinit_kernel_cfg(void *cfg) {
  if (!cfg || chg_runtime.phase == PHASE_FORKED)
    return;
  task_t *task = chg_config_enter(cfg);
  chg_leave(task, end_config(task, cfg));
}
