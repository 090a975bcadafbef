/* Host-registered arguments. Locking a page takes many times as long as a launch, so the kernel
 * works on a pinned copy of the caller's bytes. Launches that run at once on the same bytes share
 * that copy, as they would share the variable.
 *
 * Each block that reads pinned memory has to cross the bus. So a kernel that has long had its small
 * variables to itself gets them in device memory, and another launch on those then waits its turn.
 */
#include <stdlib.h>

#include "runtime/base/backoff.h"
#include "runtime/guard/check.h"
#include "runtime/memory/block.h"
#include "runtime/memory/registration.h"
#include "runtime/ops/launch/config.h"
#include "runtime/queue/builtin.h"
#include "runtime/queue/staging.h"

enum {
  SMALLEST_ROOM = 1024,
  LARGEST_KEPT_ROOM = 512 << 10,
  SMALL_RANGE = 64,
  LONE_LAUNCHES_FOR_DEVICE = 64,
};

typedef struct host_copy {
  struct host_copy *next;
  const device_t *device; /* that its memory came from */
  char *start;            /* in the caller's memory */
  size_t size, users;
  bool is_closed;  /* no more launches may join */
  bool was_shared; /* a second launch has wanted some of its bytes */
  /* The first `room` bytes are for kernels. The next hold what the caller's memory last agreed
   * with, so a difference from those shows which side has written. */
  char *bytes;
  size_t room;
} host_copy_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static host_copy_t *in_use, *spares[GPU_MAX_DEVICES];

/* ---- Which bytes need a copy ---- */

static int by_start(const void *a, const void *b) {
  return compare_numbers((uintptr_t)((const host_range_t *)a)->start,
                         (uintptr_t)((const host_range_t *)b)->start);
}

static status_t place(config_t *config, argument_t *argument) {
  bool needs_copy = argument->size != 0;
  region_t region = {0};
  /* Memory that is not ours is taken for the host's. Only checked mode asks the driver. */
  if (needs_copy && (chg_checking || chg_block_find(argument->source, &region) ||
                     chg_registration_find(argument->source, &region))) {
    TRY(chg_region_of_range(argument->source, argument->size, "a host-registered argument",
                            &region));
    bool atomics_work = config->plan->device->info.host_atomics ||
                        region.memory == GPU_MEMORY_DEVICE || region.memory == GPU_MEMORY_MANAGED;
    /* Registered memory always goes by copy, since the rest of its range may not be registered. */
    needs_copy = !atomics_work || region.memory == GPU_MEMORY_REGISTERED ||
                 region.memory == GPU_MEMORY_PAGEABLE;
  }
  argument->pointer = needs_copy ? NULL : argument->source;
  if (!needs_copy)
    return CHPL_GPU_OK;
  REQUIRE(argument->size <= (size_t)PTRDIFF_MAX / 4 / config->arguments.count,
          "%zu bytes cannot be host-registered", argument->size);
  TRY(ARRAY_RESERVE(config->ranges, config->ranges.count + 1));
  config->ranges.items[config->ranges.count++] =
      (host_range_t){argument->source, .size = argument->size};
  return CHPL_GPU_OK;
}

#define FOR_EACH_RANGE(config)                                                                     \
  for (host_range_t *range = (config)->ranges.items;                                               \
       range < (config)->ranges.items + (config)->ranges.count; range++)

static void join_ranges(config_t *config) {
  host_range_t *ranges = config->ranges.items, *last = ranges;
  qsort(ranges, config->ranges.count, sizeof *ranges, by_start);
  for (const host_range_t *next = ranges + 1; next < ranges + config->ranges.count; next++) {
    size_t distance = (uintptr_t)next->start - (uintptr_t)last->start;
    if (distance <= last->size)
      last->size = MAX(last->size, distance + next->size);
    else
      *++last = *next;
  }
  config->ranges.count = (size_t)(last - ranges) + 1;
}

/* Gives the room that the ranges take in device memory. Nothing needs more alignment than its size.
 */
static size_t lay_out_ranges(config_t *config) {
  size_t size = 0, *alignment = &config->range_alignment;
  *alignment = SMALL_RANGE;
  FOR_EACH_RANGE(config) {
    *alignment = range->size > SMALL_RANGE ? KEPT_ALIGNMENT : *alignment;
  }
  FOR_EACH_RANGE(config) {
    size = round_up(size, sizeof(uint64_t)); /* so that no two share a word */
    range->offset = size + ((uintptr_t)range->start - size) % *alignment;
    size = range->offset + range->size;
  }
  return round_up(size, sizeof(uint64_t));
}

status_t chg_host_ranges_plan(config_t *config, size_t *size) {
  config->ranges.count = 0;
  for (size_t i = 0; i < config->arguments.count; i++)
    if (config->arguments.items[i].kind == ARGUMENT_HOST)
      TRY(place(config, &config->arguments.items[i]));
  if (config->ranges.count > 1)
    join_ranges(config);
  *size = lay_out_ranges(config);
  return CHPL_GPU_OK;
}

/* ---- The copies ---- */

static char *copied_bytes(const host_range_t *range) {
  const host_copy_t *copy = range->copy;
  return copy->bytes + (uintptr_t)copy->start % KEPT_ALIGNMENT + (range->start - copy->start);
}

static status_t take_spare(device_t *device, host_range_t *range) {
  pthread_mutex_lock(&lock);
  host_copy_t *spare = spares[device->index];
  spares[device->index] = spare ? spare->next : NULL;
  pthread_mutex_unlock(&lock);
  if (!(range->spare = spare = spare ? spare : calloc(1, sizeof *spare)))
    return chg_fail_no_host_memory(sizeof *spare);
  size_t room = round_up(range->size + KEPT_ALIGNMENT, SMALLEST_ROOM);
  if (room <= spare->room)
    return CHPL_GPU_OK;
  chg_internal_free(spare->bytes);
  *spare = (host_copy_t){.device = device};
  TRY(chg_internal_alloc(device, GPU_MEMORY_PINNED, 2 * room, &spare->bytes));
  spare->room = room;
  return CHPL_GPU_OK;
}

static bool is_in_use(const char *start, size_t size) {
  const host_copy_t *copy = in_use;
  while (copy && !bytes_overlap(copy->start, copy->size, start, size))
    copy = copy->next;
  return copy != NULL;
}

bool chg_host_variable_read(void *copy, const argument_t *argument) {
  region_t region;
  if (!argument->size || chg_block_find(argument->source, &region) ||
      chg_registration_find(argument->source, &region))
    return false;
  pthread_mutex_lock(&lock);
  bool is_shared = is_in_use(argument->source, argument->size);
  if (!is_shared)
    memcpy(copy, argument->source, argument->size);
  pthread_mutex_unlock(&lock);
  return !is_shared;
}

/* Finds the copy in use that each range can join. A range that meets one in any other way must wait
 * for it to end, and closes it so that it does. */
static bool find_copies(const config_t *config, bool may_share) {
  bool is_clear = true;
  FOR_EACH_RANGE(config) {
    range->copy = NULL;
    for (host_copy_t *copy = in_use; copy; copy = copy->next) {
      if (!bytes_overlap(copy->start, copy->size, range->start, range->size))
        continue;
      uintptr_t ahead = (uintptr_t)range->start - (uintptr_t)copy->start;
      copy->is_closed |= !may_share || ahead >= copy->size || range->size > copy->size - ahead;
      is_clear &= !copy->is_closed;
      copy->was_shared = true;
      range->copy = copy;
    }
  }
  return is_clear;
}

/* Other launches may be writing a shared copy, so only what the host has changed goes in. */
static void attach(host_range_t *range, bool may_share) {
  if (!range->copy) {
    host_copy_t *copy = range->copy = range->spare;
    *copy = (host_copy_t){in_use,
                          copy->device,
                          range->start,
                          range->size,
                          .is_closed = !may_share,
                          .bytes = copy->bytes,
                          .room = copy->room};
    in_use = copy;
    range->spare = NULL;
  }
  char *shared = copied_bytes(range), *agreed = shared + range->copy->room;
  if (range->copy->users++ == 0)
    memcpy(shared, memcpy(agreed, range->start, range->size), range->size);
  else if (memcmp(agreed, range->start, range->size) != 0)
    for (size_t at = 0; at < range->size; at++)
      if (agreed[at] != range->start[at])
        shared[at] = agreed[at] = range->start[at];
}

static size_t words_of(const host_range_t *range) {
  return divide_up(range->offset % sizeof(uint64_t) + range->size, sizeof(uint64_t));
}

static bool can_fetch(const config_t *config, const task_queue_t *queue) {
  size_t words = 0;
  FOR_EACH_RANGE(config) {
    words += words_of(range);
  }
  return words <= FETCHED_WORDS && chg_can_put(queue, 0);
}

status_t chg_host_ranges_take(config_t *config, task_queue_t *queue, bool *on_device) {
  FOR_EACH_RANGE(config) {
    TRY(take_spare(queue->device, range));
  }
  const launch_t *launch = chg_config_launch(config);
  binding_t *binding = launch->binding;
  /* One block of ours signals by itself, and reads the variables sooner than two more kernels run.
   */
  bool is_single =
      binding->is_ours && launch->grid[0] == 1 && launch->grid[1] == 1 && launch->grid[2] == 1;
  bool is_lone = !is_single && can_fetch(config, queue);
  pthread_mutex_lock(&lock);
  FOR_EACH_RANGE(config) {
    is_lone &= !is_in_use(range->start, range->size);
  }
  *on_device = !queue->device->info.host_atomics ||
               (is_lone && binding->lone_launches == LONE_LAUNCHES_FOR_DEVICE);
  binding->lone_launches = is_lone ? MIN(binding->lone_launches + 1, LONE_LAUNCHES_FOR_DEVICE) : 0;
  for (backoff_t backoff = {0}; !find_copies(config, !*on_device); pthread_mutex_lock(&lock)) {
    pthread_mutex_unlock(&lock);
    chg_pause(&backoff);
  }
  FOR_EACH_RANGE(config) {
    attach(range, !*on_device);
  }
  pthread_mutex_unlock(&lock);
  return CHPL_GPU_OK;
}

void chg_host_ranges_gather(const config_t *config, char *room) {
  FOR_EACH_RANGE(config) {
    size_t within = range->offset % sizeof(uint64_t);
    memcpy(room + range->offset - within, copied_bytes(range) - within,
           words_of(range) * sizeof(uint64_t));
  }
}

static int holds(const void *address, const void *candidate) {
  const host_range_t *range = candidate;
  if ((uintptr_t)address < (uintptr_t)range->start)
    return -1;
  return (uintptr_t)address - (uintptr_t)range->start >= range->size;
}

void chg_host_ranges_point(config_t *config, char *on_device) {
  for (size_t i = 0; i < config->arguments.count; i++) {
    argument_t *argument = &config->arguments.items[i];
    if (argument->kind != ARGUMENT_HOST || argument->pointer || !argument->size)
      continue;
    const host_range_t *range =
        bsearch(argument->source, config->ranges.items, config->ranges.count, sizeof *range, holds);
    argument->pointer = (on_device ? on_device + range->offset : copied_bytes(range)) +
                        (argument->source - range->start);
  }
}

bool chg_host_ranges_list(const config_t *config, const task_queue_t *queue, const char *on_device,
                          fetch_t *fetch) {
  if (!can_fetch(config, queue))
    return false;
  *fetch = (fetch_t){0};
  FOR_EACH_RANGE(config) {
    size_t within = range->offset % sizeof(uint64_t);
    for (size_t i = 0; i < words_of(range); i++, fetch->count++) {
      uint64_t *to = (uint64_t *)(copied_bytes(range) - within) + i;
      const uint64_t *from = (const uint64_t *)(on_device + range->offset - within) + i;
      fetch->words[fetch->count] = (fetched_word_t){to, from, *to};
    }
  }
  return true;
}

status_t chg_host_ranges_fetch(const config_t *config, task_queue_t *queue, char *on_device) {
  FOR_EACH_RANGE(config) {
    gpu_place_t device = chg_device_place(queue, on_device + range->offset);
    TRY(chg_queue_copy(queue, chg_pinned_place(queue, copied_bytes(range)), device, range->size));
  }
  return CHPL_GPU_OK;
}

/* Only changed bytes go back: the rest may be read-only, or another task's to write meanwhile. They
 * are read in whole words, so that another launch's atomics are never seen half done. */
static void write_changes(const host_range_t *range) {
  char *shared = copied_bytes(range), *agreed = shared + range->copy->room;
  if (range->copy->users == 1 && memcmp(shared, agreed, range->size) == 0)
    return;
  uint64_t word = 0;
  for (size_t at = 0; at < range->size; at++) {
    size_t within = (uintptr_t)(shared + at) % sizeof word;
    if (at == 0 || within == 0)
      word = __atomic_load_n((const uint64_t *)(shared + at - within), __ATOMIC_RELAXED);
    char byte = ((const char *)&word)[within];
    if (byte != agreed[at])
      range->start[at] = agreed[at] = byte;
  }
}

static void put_away(host_copy_t *copy) {
  if (copy->room > LARGEST_KEPT_ROOM || !copy->room) {
    chg_internal_free(copy->bytes);
    free(copy);
    return;
  }
  pthread_mutex_lock(&lock);
  copy->next = spares[copy->device->index];
  spares[copy->device->index] = copy;
  pthread_mutex_unlock(&lock);
}

void chg_host_ranges_release(config_t *config, bool write_back) {
  FOR_EACH_RANGE(config) {
    host_copy_t *copy = range->copy, **link = &in_use;
    pthread_mutex_lock(&lock);
    if (write_back)
      write_changes(range);
    if (copy && copy->was_shared)
      chg_config_launch(config)->binding->lone_launches = 0;
    bool was_last = copy && --copy->users == 0;
    while (was_last && *link != copy)
      link = &(*link)->next;
    if (was_last)
      *link = copy->next;
    pthread_mutex_unlock(&lock);
    if (was_last)
      put_away(copy);
    if (range->spare)
      put_away(range->spare);
  }
}

/* Their memory goes with all other blocks. */
void chg_host_copies_release_all(void) {
  for (int device = 0; device < chg_runtime.device_count; device++)
    for (host_copy_t *copy; (copy = spares[device]); free(copy))
      spares[device] = copy->next;
}
