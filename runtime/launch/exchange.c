/* Host-registered arguments. Locking a page takes many times a launch, so the kernel works on a
 * copy in the lane's pinned buffer. A second copy shows afterwards which bytes it changed. */
#include <stdlib.h>
#include <string.h>

#include "runtime/check/check.h"
#include "runtime/copy/staging.h"
#include "runtime/launch/config.h"
#include "runtime/memory/block.h"
#include "runtime/memory/registration.h"

static int by_start(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)((const window_t *)a)->start;
  uintptr_t right = (uintptr_t)((const window_t *)b)->start;
  return (left > right) - (left < right);
}

static status_t place(config_t *config, const device_t *device, argument_t *argument) {
  argument->pointer = argument->source;
  argument->staged = argument->size != 0;
  region_t region = {0};
  /* Only checked mode asks the driver about memory that is not ours: a copy serves for the host's.
   */
  if (argument->staged && (chg_checking || chg_block_find(argument->source, &region) ||
                           chg_registration_find(argument->source, &region))) {
    TRY(chg_region_of_range(argument->source, argument->size, "a host-registered argument",
                            &region));
    bool atomics_work = device->info.host_atomics || region.memory == GPU_MEMORY_DEVICE ||
                        region.memory == GPU_MEMORY_MANAGED;
    /* Registered memory always goes by copy, since its neighbours in a window may not be. */
    argument->staged = !atomics_work || region.memory == GPU_MEMORY_REGISTERED ||
                       region.memory == GPU_MEMORY_PAGEABLE;
  }
  if (!argument->staged)
    return CHPL_GPU_OK;
  REQUIRE(argument->size <= (size_t)PTRDIFF_MAX / 4 / config->arguments.count,
          "%zu bytes cannot be host-registered", argument->size);
  TRY(ARRAY_RESERVE(config->windows, config->windows.count + 1));
  config->windows.items[config->windows.count++] = (window_t){argument->source, argument->size, 0};
  return CHPL_GPU_OK;
}

static size_t join_windows(config_t *config) {
  window_t *windows = config->windows.items, *last = windows;
  qsort(windows, config->windows.count, sizeof *windows, by_start);
  last->offset = (uintptr_t)last->start % KEPT_ALIGNMENT;
  for (const window_t *next = windows + 1; next < windows + config->windows.count; next++) {
    size_t distance = (uintptr_t)next->start - (uintptr_t)last->start;
    if (distance <= last->size) {
      last->size = MAX(last->size, distance + next->size);
    } else {
      size_t room = round_up(last->offset + last->size, KEPT_ALIGNMENT);
      *++last = (window_t){next->start, next->size, room + (uintptr_t)next->start % KEPT_ALIGNMENT};
    }
  }
  config->windows.count = (size_t)(last - windows) + 1;
  return last->offset + last->size;
}

status_t chg_exchange_plan(config_t *config, const device_t *device, size_t *size) {
  config->windows.count = 0;
  for (size_t i = 0; i < config->arguments.count; i++)
    if (config->arguments.items[i].kind == ARGUMENT_HOST)
      TRY(place(config, device, &config->arguments.items[i]));
  *size = config->windows.count ? join_windows(config) : 0;
  return CHPL_GPU_OK;
}

static int holds(const void *address, const void *candidate) {
  const window_t *window = candidate;
  if ((uintptr_t)address < (uintptr_t)window->start)
    return -1;
  return (uintptr_t)address - (uintptr_t)window->start >= window->size;
}

static gpu_place_t device_place(const lane_t *lane, char *bytes) {
  return (gpu_place_t){bytes, GPU_MEMORY_DEVICE, lane->device->index};
}

status_t chg_exchange_send(config_t *config, lane_t *lane, size_t size, char *on_device) {
  TRY(chg_lane_reserve(lane, &lane->exchange, GPU_MEMORY_PINNED, 2 * size));
  /* Queued work may still write the variables, or, after a failed wait, the buffer. */
  TRY(chg_lane_wait(lane));
  char *copy = lane->exchange.bytes;
  for (size_t i = 0; i < config->windows.count; i++) {
    const window_t *window = &config->windows.items[i];
    memcpy(copy + size + window->offset, window->start, window->size);
    memcpy(copy + window->offset, copy + size + window->offset, window->size);
  }
  for (size_t i = 0; i < config->arguments.count; i++) {
    argument_t *argument = &config->arguments.items[i];
    if (!argument->staged)
      continue;
    const window_t *window = bsearch(argument->source, config->windows.items, config->windows.count,
                                     sizeof *window, holds);
    argument->pointer =
        (on_device ? on_device : copy) + window->offset + (argument->source - window->start);
  }
  if (!on_device)
    return CHPL_GPU_OK;
  return chg_lane_copy(lane, device_place(lane, on_device), chg_pinned_place(lane, copy), size);
}

status_t chg_exchange_fetch(lane_t *lane, size_t size, char *on_device) {
  return chg_lane_copy(lane, chg_pinned_place(lane, lane->exchange.bytes),
                       device_place(lane, on_device), size);
}

/* Only changed bytes: the rest may be read-only, or another task's to write meanwhile. */
void chg_exchange_write_back(const config_t *config, const lane_t *lane, size_t size) {
  for (size_t i = 0; i < config->windows.count; i++) {
    const window_t *window = &config->windows.items[i];
    const char *after = lane->exchange.bytes + window->offset, *before = after + size;
    if (memcmp(after, before, window->size) == 0)
      continue;
    for (size_t at = 0; at < window->size; at++)
      if (after[at] != before[at])
        window->start[at] = after[at];
  }
}
