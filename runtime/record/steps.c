/* Adding to a recording, and noting what it depends on. */
#include <stdlib.h>
#include <string.h>

#include "runtime/launch/words.h"
#include "runtime/memory/block.h"
#include "runtime/record/recording.h"

enum { PAYLOADS_BYTES = 64 << 10, PAYLOAD_ALIGNMENT = 256 };

status_t chg_record_lane(recording_t *recording, device_t *device, lane_t **lane) {
  const device_t *first = recording->lane.device;
  REQUIRE(!recording->steps.count || first == device,
          "a recording is for one device: this one has work for device %d, not %d", first->index,
          device->index);
  recording->lane.device = device;
  *lane = &recording->lane;
  return CHPL_GPU_OK;
}

static int by_base(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)((const region_t *)a)->base;
  uintptr_t right = (uintptr_t)((const region_t *)b)->base;
  return (left > right) - (left < right);
}

static status_t depend_on(recording_t *recording, const region_t *region) {
  if (region->owner == OWNER_NOBODY || region->owner == OWNER_RUNTIME ||
      region->owner == OWNER_POOL)
    return CHPL_GPU_OK;
  size_t count = recording->regions.count;
  if (count && bsearch(region, recording->regions.items, count, sizeof *region, by_base))
    return CHPL_GPU_OK;
  TRY(ARRAY_RESERVE(recording->regions, count + 1));
  region_t *regions = recording->regions.items;
  for (; count && by_base(&regions[count - 1], region) > 0; count--)
    regions[count] = regions[count - 1];
  regions[count] = *region;
  recording->regions.count++;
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

/* Any word that points into a block counts as a pointer. */
static status_t depend_on_params(recording_t *recording, const char *bytes, size_t size) {
  const char *word;
  for (size_t at = 0; chg_next_address(bytes, size, &at, &word);)
    TRY(depend_on_address(recording, word));
  return CHPL_GPU_OK;
}

static status_t depend_on_payload(recording_t *recording, const char *bytes, size_t size) {
  const char *word;
  for (size_t at = 0, after_start = 0; chg_next_address(bytes, size, &at, &word);) {
    region_t region;
    if (chg_block_find(word, &region) && region.owner != OWNER_POOL &&
        !chg_is_shifted_base(word, region.base, at, &after_start))
      TRY(depend_on(recording, &region));
  }
  return CHPL_GPU_OK;
}

static status_t depend_on_kernel(recording_t *recording, kernel_t *kernel) {
  for (size_t i = 0; i < recording->kernels.count; i++)
    if (recording->kernels.items[i]->image == kernel->image)
      return CHPL_GPU_OK;
  TRY(ARRAY_RESERVE(recording->kernels, recording->kernels.count + 1));
  recording->kernels.items[recording->kernels.count++] = kernel;
  return CHPL_GPU_OK;
}

static status_t add(recording_t *recording, const step_t *step) {
  TRY(ARRAY_RESERVE(recording->tallies, recording->tallies.count + 1));
  TRY(ARRAY_RESERVE(recording->steps, recording->steps.count + 1));
  recording->steps.items[recording->steps.count++] = *step;
  return CHPL_GPU_OK;
}

status_t chg_record_copy(recording_t *recording, gpu_place_t dst, gpu_place_t src, size_t size) {
  TRY(depend_on_address(recording, dst.address));
  TRY(depend_on_address(recording, src.address));
  return add(recording, &(step_t){.kind = STEP_COPY, .dst = dst, .src = src, .size = size});
}

status_t chg_record_set(recording_t *recording, void *address, uint8_t value, size_t size) {
  TRY(depend_on_address(recording, address));
  return add(recording,
             &(step_t){.kind = STEP_SET, .dst.address = address, .size = size, .value = value});
}

status_t chg_record_launch(recording_t *recording, const launch_t *launch) {
  const binding_t *binding = launch->binding;
  if (!binding->info.params_known)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED,
         "kernel '%s' cannot be recorded: neither its image nor the driver tells its parameters",
         binding->name);
  /* Padding is copied as zeros, so that nothing stale in it looks like a pointer. */
  step_t step = {.kind = STEP_LAUNCH, .launch = *launch};
  step.launch.will_wait = false;
  char *params = step.launch.params = calloc(1, binding->param_bytes + 1);
  if (!params)
    return chg_fail_no_host_memory(binding->param_bytes + 1);
  for (const code_param_t *param = binding->info.params;
       param < binding->info.params + binding->info.param_count; param++)
    memcpy(params + param->offset, launch->params + param->offset, param->size);
  status_t status = depend_on_params(recording, params, binding->param_bytes);
  if (status == CHPL_GPU_OK)
    status = depend_on_kernel(recording, binding->kernel);
  if (status == CHPL_GPU_OK)
    status = add(recording, &step);
  if (status != CHPL_GPU_OK) {
    free(params);
    return status;
  }
  const instance_t *instance = &binding->module->instances[0];
  recording->needs_list |= instance->halt_flag || instance->private_objects || launch->is_checked;
  recording->prints |= (binding->flags & KERNEL_PRINTS) != 0;
  return CHPL_GPU_OK;
}

static status_t add_payloads(recording_t *recording, size_t size) {
  TRY(ARRAY_RESERVE(recording->payloads, recording->payloads.count + 1));
  payloads_t more = {.size = MAX(size, PAYLOADS_BYTES)};
  device_t *device = recording->lane.device;
  TRY(chg_internal_alloc(device, GPU_MEMORY_PINNED, more.size, &more.recorded));
  status_t status = chg_internal_alloc(device, GPU_MEMORY_DEVICE, more.size, &more.on_device);
  if (status == CHPL_GPU_OK)
    recording->payloads.items[recording->payloads.count++] = more;
  else
    chg_internal_free(more.recorded);
  return status;
}

static payloads_t *last_payloads(const recording_t *recording) {
  size_t count = recording->payloads.count;
  return count ? &recording->payloads.items[count - 1] : NULL;
}

status_t chg_record_reserve(recording_t *recording, size_t size, char **on_device) {
  size = round_up(size, PAYLOAD_ALIGNMENT);
  const payloads_t *last = last_payloads(recording);
  if (!last || size > last->size - last->used)
    TRY(add_payloads(recording, size));
  last = last_payloads(recording);
  *on_device = last->on_device + last->used;
  return CHPL_GPU_OK;
}

status_t chg_record_payload(recording_t *recording, const char **bytes, size_t size) {
  TRY(depend_on_payload(recording, *bytes, size));
  payloads_t *last = last_payloads(recording);
  *bytes = memcpy(last->recorded + last->used, *bytes, size);
  last->used += round_up(size, PAYLOAD_ALIGNMENT);
  return CHPL_GPU_OK;
}

void chg_record_tally(recording_t *recording, const tally_t *tally) {
  if (recording->tallies.count < recording->tallies.capacity)
    recording->tallies.items[recording->tallies.count++] = *tally;
}

/* A graph would hide how long each piece takes. */
void chg_record_work(recording_t *recording, size_t first_step, const work_t *work) {
  step_t *step = &recording->steps.items[first_step];
  step->work = *work;
  step->work.is_replayed = true;
  step->work_steps = recording->steps.count - first_step;
  recording->needs_list = true;
}
