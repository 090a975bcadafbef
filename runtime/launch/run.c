/* chpl_gpu_launch_kernel: from a config to work on the task's stream. */
#include <string.h>

#include "runtime/check/check.h"
#include "runtime/copy/pipeline.h"
#include "runtime/diag/counters.h"
#include "runtime/diag/spans.h"
#include "runtime/launch/config.h"
#include "runtime/launch/reports.h"
#include "runtime/record/recording.h"

enum { DENSE_PIDS = 256, DEVICE_ALIGNMENT = 256 };

/* The part of chpl_privateObjects that exists. Pids only grow in a long run, so a table of large
 * ones starts at the lowest, and the kernel gets a pointer to before it. */
typedef struct {
  int64_t first;
  size_t count, offset;
} table_t;

static status_t plan_table(config_t *config, table_t *table) {
  int64_t first = INT64_MAX, last = 0;
  for (size_t i = 0; i < config->objects.count; i++) {
    first = MIN(first, config->objects.items[i].pid);
    last = MAX(last, config->objects.items[i].pid);
  }
  table->first = first < DENSE_PIDS ? 0 : first;
  table->count = (size_t)(last - table->first) + 1;
  return chg_payload_reserve(config, table->count * sizeof(void *), &table->offset);
}

static void fill_table(config_t *config, const table_t *table, char *on_device) {
  void **entries = (void **)(config->payload.items + table->offset);
  memset((void *)entries, 0, table->count * sizeof *entries);
  for (size_t i = 0; i < config->objects.count; i++)
    entries[config->objects.items[i].pid - table->first] =
        on_device + config->objects.items[i].offset;
  config->launch.private_objects =
      (void **)((uintptr_t)on_device + table->offset - (uintptr_t)table->first * sizeof *entries);
}

static status_t find_room(lane_t *lane, size_t size, char **on_device) {
  if (lane->recording)
    return chg_record_reserve(lane->recording, size, on_device);
  TRY(chg_lane_reserve(lane, &lane->offloaded, GPU_MEMORY_DEVICE, size));
  *on_device = lane->offloaded.bytes;
  return CHPL_GPU_OK;
}

/* Sends offloaded arguments, privatized objects and their table in one copy. Also finds `extra`
 * bytes of device memory behind them, if that is not 0. */
static status_t send_payload(config_t *config, lane_t *lane, size_t extra, char **room) {
  table_t table = {0};
  size_t size = config->payload.count;
  if (config->objects.count) {
    TRY(plan_table(config, &table));
    size = table.offset + table.count * sizeof(void *);
  }
  if (!size && !extra)
    return CHPL_GPU_OK;
  size_t padded = round_up(size, DEVICE_ALIGNMENT);
  char *on_device;
  TRY(find_room(lane, padded + extra, &on_device));
  if (extra)
    *room = on_device + padded;
  if (!size)
    return CHPL_GPU_OK;
  if (table.count)
    fill_table(config, &table, on_device);
  for (size_t i = 0; i < config->arguments.count; i++)
    if (config->arguments.items[i].kind == ARGUMENT_OFFLOAD)
      config->arguments.items[i].pointer = on_device + config->arguments.items[i].offset;
  config->launch.offloaded = config->payload.items;
  config->launch.offloaded_bytes = config->payload.count;
  if (lane->recording)
    return chg_record_payload(lane->recording, &config->launch.offloaded, size);
  gpu_place_t place = {on_device, GPU_MEMORY_DEVICE, lane->device->index};
  return chg_upload(lane, place, config->payload.items, size);
}

static status_t queue_timed(task_t *task, lane_t *lane, const launch_t *launch, bool *signals) {
  if (!lane->recording) /* or a task's first kernel would be charged for its mailbox */
    TRY(chg_reports_prepare(lane, launch->binding->flags & KERNEL_PRINTS));
  work_t work = {.kind = WORK_KERNEL, .name = launch->kernel, .site = launch->site};
  memcpy(work.grid, launch->grid, sizeof work.grid);
  memcpy(work.block, launch->block, sizeof work.block);
  span_t *span = chg_span_open(task, lane, &work);
  return chg_span_close(span, chg_launch_queue(lane, launch, signals));
}

static status_t queue_and_wait(task_t *task, config_t *config) {
  launch_t *launch = &config->launch;
  device_t *device = launch->binding->module->device;
  lane_t *lane;
  size_t exchanged = 0;
  char *exchange_on_device = NULL;
  if (config->has_host_arguments)
    TRY(chg_exchange_plan(config, device, &exchanged));
  TRY(chg_task_lane(task, device, &lane));
  TRY(send_payload(config, lane, device->info.host_atomics ? 0 : exchanged, &exchange_on_device));
  if (exchanged)
    TRY(chg_exchange_send(config, lane, exchanged, exchange_on_device));
  TRY(chg_params_pack(config));

  bool signals;
  TRY(chg_timing ? queue_timed(task, lane, launch, &signals)
                 : chg_launch_queue(lane, launch, &signals));
  if (lane->recording || chg_counting())
    chg_count_launch(launch->site, device->index, launch->block);
  if (!launch->will_wait)
    return CHPL_GPU_OK;
  if (exchange_on_device)
    TRY(chg_exchange_fetch(lane, exchanged, exchange_on_device));
  TRY(signals && !exchange_on_device ? chg_lane_wait_for_signal(lane) : chg_lane_wait(lane));
  if (exchanged)
    chg_exchange_write_back(config, lane, exchanged);
  return chg_reports_collect(task);
}

static status_t run(task_t *task, config_t *config) {
  TRY(chg_config_check(task, config));
  if (config->is_empty)
    return CHPL_GPU_OK;
  TRY(chg_params_check(config));
  TRY(chg_device_require_alive(config->launch.binding->module->device));
  bool feeds_host = config->has_host_arguments || config->reduced_count;
  if (feeds_host)
    TRY(chg_require_not_recording(task, "launch with a host-registered or reduced argument"));
  config->launch.will_wait = feeds_host || chg_task_is_sync(task);
  config->launch.is_checked = chg_checking;
  if (!config->reduced_count)
    return queue_and_wait(task, config);
  status_t status = chg_reduced_allocate(task, config);
  if (status == CHPL_GPU_OK)
    status = queue_and_wait(task, config);
  if (status == CHPL_GPU_OK)
    status = chg_reduced_fold(task, config);
  chg_reduced_release(task, config);
  return status;
}

void chpl_gpu_launch_kernel(void *cfg) {
  if (!cfg)
    return;
  task_t *task = chg_config_enter(cfg);
  chg_leave(task, run(task, cfg));
}
