/* Adding to a recording, and noting what it depends on. */
#include "runtime/queue/record.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/guard/check.h"
#include "runtime/memory/pool.h"
#include "runtime/queue/timing.h"
#include "runtime/queue/words.h"

/* Most recordings offload little, so their first buffer is small. */
enum { FIRST_PAYLOADS_BYTES = 2 << 10, PAYLOADS_BYTES = 64 << 10, PAYLOAD_ALIGNMENT = 64 };

handle_kind_t chg_recordings = {"recording", "freed or finalized", TAG_RECORDING,
                                .size = sizeof(recording_t)};

status_t chg_record_begin(task_t *task) {
  TRY(chg_require_immediate(task, "begin another recording"));
  recording_t *recording = task->recording = chg_handle_take(&chg_recordings);
  if (!recording)
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  recording->queue = (task_queue_t){.is_observed = true, .recording = recording};
  /* A graph would hide each command from checking and timing. */
  recording->needs_steps = chg_checking || chg_timing;
  return CHPL_GPU_OK;
}

static void free_scratch(void *block) {
  if (chg_block_free_after(block, &(unfinished_t){0}, (site_t){0}) != BLOCK_CHANGED)
    chg_block_free(block); /* which needs no memory of the host's */
}

void chg_record_release(recording_t *recording) {
  for (size_t i = 0; i < recording->graphs.count; i++)
    chg_runtime.backend->graph_destroy(recording->graphs.items[i].graph);
  for (size_t i = 0; i < recording->commands.count; i++)
    if (recording->commands.items[i].kind == COMMAND_LAUNCH)
      free(recording->commands.items[i].launch.params);
  for (size_t i = 0; i < recording->payloads.count; i++) {
    chg_internal_free(recording->payloads.items[i].recorded);
    chg_internal_free(recording->payloads.items[i].on_device);
  }
  for (size_t i = 0; i < recording->scratch.count; i++)
    free_scratch(recording->scratch.items[i].bytes);
  free(recording->scratch.items);
  free(recording->graphs.items);
  free(recording->commands.items);
  free(recording->notes.items);
  free(recording->payloads.items);
  free(recording->regions.items);
  free(recording->kernels.items);
  memset(&recording->queue, 0, sizeof *recording - offsetof(recording_t, queue));
  chg_handle_give_back(&recording->handle);
}

void chg_recordings_release_all(void) {
  for (size_t i = 0; i < chg_recordings.count; i++)
    if (chg_handle_is_live(chg_handle_at(&chg_recordings, i)))
      chg_record_release(chg_handle_at(&chg_recordings, i));
}

status_t chg_record_queue(recording_t *recording, device_t *device, task_queue_t **queue) {
  const device_t *first = recording->queue.device;
  REQUIRE((!recording->commands.count && !recording->scratch.count) || first == device,
          "a recording is for one device: this one has work for device %d, not %d", first->index,
          device->index);
  recording->queue.device = device;
  *queue = &recording->queue;
  return CHPL_GPU_OK;
}

/* ---- What it depends on ---- */

static int by_block(const void *left, const void *right) {
  const region_t *a = left, *b = right;
  return a->base == b->base ? compare_numbers(a->serial, b->serial)
                            : compare_numbers((uintptr_t)a->base, (uintptr_t)b->base);
}

static int by_handle(const void *a, const void *b) {
  return compare_numbers((uintptr_t)((const kernel_use_t *)a)->handle,
                         (uintptr_t)((const kernel_use_t *)b)->handle);
}

/* Sorts an array, and gives how many items differ. Those come first. */
static size_t drop_repeats(void *array, size_t count, size_t size,
                           int (*compare)(const void *, const void *)) {
  char *items = array;
  size_t kept = MIN(count, 1);
  if (count)
    qsort(items, count, size, compare);
  for (size_t i = 1; i < count; i++)
    if (compare(items + (kept - 1) * size, items + i * size) != 0)
      memmove(items + kept++ * size, items + i * size, size);
  return kept;
}

#define DROP_REPEATS(array, compare)                                                               \
  ((array).count = drop_repeats((array).items, (array).count, sizeof *(array).items, compare))
/* Repeats go only when an array is full, and it is then left half empty, so adding stays cheap. */
#define MAKE_ROOM(array, compare)                                                                  \
  if ((array).count == (array).capacity) {                                                         \
    DROP_REPEATS(array, compare);                                                                  \
    TRY(ARRAY_RESERVE(array, 2 * (array).count + 1));                                              \
  }

recording_t *chg_record_end(task_t *task) {
  recording_t *recording = task->recording;
  task->recording = NULL;
  DROP_REPEATS(recording->regions, by_block);
  DROP_REPEATS(recording->kernels, by_handle);
  return recording;
}

static status_t depend_on(recording_t *recording, const region_t *region) {
  if (region->owner == OWNER_NOBODY || region->owner == OWNER_RUNTIME ||
      region->owner == OWNER_POOL)
    return CHPL_GPU_OK;
  MAKE_ROOM(recording->regions, by_block)
  recording->regions.items[recording->regions.count++] = *region;
  return CHPL_GPU_OK;
}

static status_t depend_on_address(recording_t *recording, const void *address) {
  region_t region;
  chg_region_find(address, &region);
  /* Registered memory may have another address on the device, and we know it by the host's. */
  size_t offset = (uintptr_t)address - (uintptr_t)region.device_mapping;
  if (region.mapping != region.device_mapping && offset < region.mapping_size)
    chg_region_find(region.mapping + offset, &region);
  return depend_on(recording, &region);
}

/* Any word of the parameters that points into a block counts as a pointer. */
static status_t depend_on_launch(recording_t *recording, const launch_t *launch) {
  const char *word;
  for (size_t at = 0; chg_next_address(launch->params, launch->param_bytes, &at, &word);)
    TRY(depend_on_address(recording, word));
  MAKE_ROOM(recording->kernels, by_handle)
  recording->kernels.items[recording->kernels.count++] =
      (kernel_use_t){launch->binding->kernel_handle, launch->kernel};
  return CHPL_GPU_OK;
}

/* ---- Adding ---- */

static status_t keep_launch(recording_t *recording, launch_t *launch) {
  const binding_t *binding = launch->binding;
  if (!binding->info.params_known)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED,
         "kernel '%s' cannot be recorded: neither its image nor the driver tells its parameters",
         binding->name);
  /* Padding is copied as zeros, so that nothing stale in it looks like a pointer. */
  char *params = calloc(1, binding->param_bytes + 1);
  if (!params)
    return chg_fail_no_host_memory(binding->param_bytes + 1);
  for (const code_param_t *param = binding->info.params;
       param < binding->info.params + binding->info.param_count; param++)
    memcpy(params + param->offset, (char *)launch->params + param->offset, param->size);
  launch->params = params;
  status_t status = depend_on_launch(recording, launch);
  if (status != CHPL_GPU_OK) {
    free(params);
    return status;
  }
  launch->will_wait = false;
  launch->origin = launch->origin == LAUNCH_BY_PROGRAM ? LAUNCH_BY_REPLAY : launch->origin;
  const instance_t *instance = &binding->module->instances[0];
  recording->needs_steps |= instance->halt_flag || instance->private_objects || launch->needs_split;
  recording->prints |= (binding->flags & KERNEL_PRINTS) != 0;
  recording->driver_may_print |= binding->driver_may_print;
  recording->launch_count++;
  recording->last_launch = recording->commands.count;
  return CHPL_GPU_OK;
}

status_t chg_record(recording_t *recording, const command_t *command) {
  TRY(ARRAY_RESERVE(recording->commands, recording->commands.count + 1));
  command_t *kept = &recording->commands.items[recording->commands.count];
  *kept = *command;
  if (kept->kind != COMMAND_LAUNCH || kept->launch.origin != LAUNCH_BY_PROGRAM)
    TRY(ARRAY_RESERVE(recording->notes, recording->notes.count + 2));
  if (kept->kind == COMMAND_LAUNCH) {
    TRY(keep_launch(recording, &kept->launch));
  } else if (kept->kind == COMMAND_COPY) {
    TRY(depend_on_address(recording, kept->copy.dst.address));
    TRY(depend_on_address(recording, kept->copy.src.address));
  } else {
    TRY(depend_on_address(recording, kept->set.address));
  }
  recording->commands.count++;
  return CHPL_GPU_OK;
}

void chg_record_note(recording_t *recording, const work_t *work, size_t first) {
  if (recording->notes.count == recording->notes.capacity)
    return;
  note_t *note = &recording->notes.items[recording->notes.count++];
  *note = (note_t){*work, first, recording->commands.count};
  note->work.is_replayed = true;
}

status_t chg_record_scratch(recording_t *recording, size_t size, void *const *taken, size_t count,
                            void **block) {
  for (size_t i = 0; i < recording->scratch.count; i++) {
    bool suits = recording->scratch.items[i].size >= size;
    *block = recording->scratch.items[i].bytes;
    for (size_t k = 0; k < count; k++)
      suits &= taken[k] != *block;
    if (suits)
      return CHPL_GPU_OK;
  }
  TRY(ARRAY_RESERVE(recording->scratch, recording->scratch.count + 1));
  /* It counts as the program's, like any scratch memory. No queued work may still be using it. A
   * spare byte keeps a pointer to its end from tying the recording to the next block. */
  block_request_t request = {.device = recording->queue.device,
                             .kind = CHPL_GPU_PTR_DEVICE,
                             .memory = GPU_MEMORY_DEVICE,
                             .owner = OWNER_CALLER,
                             .size = size + 1,
                             .alignment = GRANULE,
                             .site = chg_task_current()->site};
  block_grant_t grant;
  TRY(chg_pool_alloc(&request, &grant));
  buffer_t more = {grant.base, size};
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): room was reserved above */
  recording->scratch.items[recording->scratch.count++] = more;
  *block = more.bytes;
  return CHPL_GPU_OK;
}

static status_t add_payloads(recording_t *recording, size_t size) {
  TRY(ARRAY_RESERVE(recording->payloads, recording->payloads.count + 1));
  TRY(ARRAY_RESERVE(recording->commands, recording->commands.count + 1));
  size = MAX(size, recording->payloads.count ? PAYLOADS_BYTES : FIRST_PAYLOADS_BYTES);
  payloads_t more = {.size = size, .upload = recording->commands.count};
  device_t *device = recording->queue.device;
  TRY(chg_internal_alloc(device, GPU_MEMORY_PINNED, size, &more.recorded));
  status_t status = chg_internal_alloc(device, GPU_MEMORY_DEVICE, size, &more.on_device);
  if (status != CHPL_GPU_OK) {
    chg_internal_free(more.recorded);
    return status;
  }
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): room was reserved above */
  recording->payloads.items[recording->payloads.count++] = more;
  /* No command may be empty, so the first bytes are set aside. */
  recording->commands.items[recording->commands.count++] =
      *COPY_COMMAND(chg_device_place(&recording->queue, more.on_device),
                    chg_pinned_place(&recording->queue, more.recorded), PAYLOAD_ALIGNMENT);
  return CHPL_GPU_OK;
}

static size_t *used_bytes(recording_t *recording, const payloads_t *payloads) {
  return &recording->commands.items[payloads->upload].copy.size;
}

status_t chg_record_reserve(recording_t *recording, size_t size, char **on_device) {
  size = round_up(size, PAYLOAD_ALIGNMENT);
  size_t count = recording->payloads.count;
  const payloads_t *last = count ? &recording->payloads.items[count - 1] : NULL;
  if (!last || size > last->size - *used_bytes(recording, last)) {
    TRY(add_payloads(recording, PAYLOAD_ALIGNMENT + size));
    last = &recording->payloads.items[count];
  }
  *on_device = last->on_device + *used_bytes(recording, last);
  return CHPL_GPU_OK;
}

status_t chg_record_payload(recording_t *recording, const char **bytes, size_t size) {
  const char *word;
  for (size_t at = 0, after_start = 0; chg_next_address(*bytes, size, &at, &word);) {
    region_t region;
    if (chg_block_find(word, &region) && region.owner != OWNER_POOL &&
        !chg_is_shifted_base(word, region.base, at, &after_start))
      TRY(depend_on(recording, &region));
  }
  const payloads_t *last = &recording->payloads.items[recording->payloads.count - 1];
  *bytes = memcpy(last->recorded + *used_bytes(recording, last), *bytes, size);
  *used_bytes(recording, last) += round_up(size, PAYLOAD_ALIGNMENT);
  return CHPL_GPU_OK;
}
