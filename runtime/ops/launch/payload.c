/* The payload: a launch's offloaded arguments and privatized objects, which go to the device
 * together. */
#include <string.h>

#include "runtime/guard/check.h"
#include "runtime/memory/block.h"
#include "runtime/ops/copy/copy.h"
#include "runtime/ops/copy/pipeline.h"
#include "runtime/ops/launch/config.h"
#include "runtime/queue/builtin.h"
#include "runtime/queue/record.h"

enum { PAYLOAD_ALIGNMENT = 64, DENSE_PIDS = 256 };

/* Makes room for `size` more bytes, which are not counted yet. */
static status_t reserve(config_t *config, size_t size, size_t *offset) {
  *offset = round_up(config->payload.count, PAYLOAD_ALIGNMENT);
  if (size > (size_t)PTRDIFF_MAX - *offset)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "%zu bytes cannot be offloaded", size);
  TRY(ARRAY_RESERVE(config->payload, *offset + size + 1));
  memset(config->payload.items + config->payload.count, 0, *offset - config->payload.count);
  return CHPL_GPU_OK;
}

/* A compiler offloads any record that it holds by reference, an element of a device array too. */
static status_t fetch(char *copy, const void *bytes, size_t size) {
  task_t *task = chg_task_current();
  TRY(chg_require_not_recording(task, "offload device memory"));
  TRY(chg_copy_uncounted(task, copy, bytes, size));
  return chg_task_wait_in_order(task);
}

status_t chg_payload_add(config_t *config, const void *bytes, size_t size, size_t *offset) {
  region_t region;
  region.kind = CHPL_GPU_PTR_HOST;
  /* Asking the driver about memory that is not ours would add a tenth to a launch. */
  if (size && (chg_checking || chg_block_find(bytes, &region)))
    TRY(chg_region_of_range(bytes, size, "the memory to offload", &region));
  TRY(reserve(config, size, offset));
  if (region.kind == CHPL_GPU_PTR_DEVICE)
    TRY(fetch(config->payload.items + *offset, bytes, size));
  else if (size)
    memcpy(config->payload.items + *offset, bytes, size);
  config->payload.count = *offset + MAX(size, 1); /* so that no two share an address */
  return CHPL_GPU_OK;
}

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
  return reserve(config, table->count * sizeof(void *), &table->offset);
}

static void fill_table(config_t *config, const table_t *table, char *on_device) {
  void **entries = (void **)(config->payload.items + table->offset);
  memset((void *)entries, 0, table->count * sizeof *entries);
  for (size_t i = 0; i < config->objects.count; i++)
    entries[config->objects.items[i].pid - table->first] =
        on_device + config->objects.items[i].offset;
  chg_config_launch(config)->private_objects =
      (void **)((uintptr_t)on_device + table->offset - (uintptr_t)table->first * sizeof *entries);
}

static status_t find_room(task_queue_t *queue, size_t size, char **on_device) {
  if (queue->recording)
    return chg_record_reserve(queue->recording, size, on_device);
  TRY(chg_queue_reserve(queue, &queue->offloaded, GPU_MEMORY_DEVICE, size));
  *on_device = queue->offloaded.bytes;
  return CHPL_GPU_OK;
}

status_t chg_payload_send(config_t *config, task_queue_t *queue, size_t extra, char **room) {
  table_t table = {0};
  size_t size = config->payload.count;
  if (config->objects.count) {
    TRY(plan_table(config, &table));
    size = table.offset + table.count * sizeof(void *);
  }
  if (!size && !extra)
    return CHPL_GPU_OK;
  size_t padded = extra ? round_up(size, config->range_alignment) : size;
  char *on_device;
  TRY(ARRAY_RESERVE(config->payload, padded + extra));
  TRY(find_room(queue, padded + extra, &on_device));
  if (extra) {
    memset(config->payload.items + size, 0, padded + extra - size);
    chg_host_ranges_gather(config, config->payload.items + padded);
    *room = on_device + padded;
    size = padded + extra;
  }
  if (table.count)
    fill_table(config, &table, on_device);
  for (size_t i = 0; i < config->arguments.count; i++)
    if (config->arguments.items[i].kind == ARGUMENT_OFFLOAD)
      config->arguments.items[i].pointer = on_device + config->arguments.items[i].offset;
  chg_config_launch(config)->offloaded = config->payload.items;
  chg_config_launch(config)->offloaded_bytes = config->payload.count;
  if (queue->recording)
    return chg_record_payload(queue->recording, &chg_config_launch(config)->offloaded, size);
  if (chg_can_put(queue, size))
    return chg_builtin_put(queue, chg_config_launch(config), on_device, config->payload.items,
                           size);
  return chg_upload(queue, chg_device_place(queue, on_device), config->payload.items, size);
}
