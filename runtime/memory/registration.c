#include "runtime/memory/registration.h"

#include <string.h>

#include "runtime/memory/pinned_pages.h"

enum { MAX_REGISTRATIONS = 1 << 16 };

typedef struct {
  span_t bytes;
  uintptr_t reach; /* the highest end of this one and all before it */
  uint64_t count;
  int device;
} registration_t;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static registration_t *all; /* by start */
static size_t total, capacity;
static atomic_bool any; /* spares most programs the lock */

static bool overlap(span_t a, span_t b) {
  return a.start < b.end && b.start < a.end;
}

/* The first that overlaps the span, if any does. */
static size_t first_reaching(span_t span) {
  size_t low = 0, high = total;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (all[middle].reach > span.start)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static registration_t *first_in(span_t span) {
  size_t at = first_reaching(span);
  return at < total && overlap(all[at].bytes, span) ? &all[at] : NULL;
}

/* The first that starts here or later. */
static size_t first_from(uintptr_t start) {
  size_t at = first_reaching((span_t){start, start + 1});
  while (at < total && all[at].bytes.start < start)
    at++;
  return at;
}

/* The shortest that starts here, and has this end unless that is 0. Unregistering names no size,
 * and ending the shortest takes no bytes from whoever still holds another. */
static registration_t *starting_at(uintptr_t start, uintptr_t end) {
  registration_t *found = NULL;
  for (size_t at = first_from(start); at < total && all[at].bytes.start == start; at++)
    if (end ? all[at].bytes.end == end : !found || all[at].bytes.end < found->bytes.end)
      found = &all[at];
  return found;
}

/* After a change at this place. */
static void update_from(size_t at) {
  for (; at < total; at++) {
    uintptr_t reach = MAX(all[at].bytes.end, at ? all[at - 1].reach : 0);
    if (all[at].reach == reach)
      break;
    all[at].reach = reach;
  }
  any = total > 0;
}

static status_t count_in(span_t bytes, int device) {
  registration_t *same = starting_at(bytes.start, bytes.end);
  if (same) {
    same->count++;
    return CHPL_GPU_OK;
  }
  REQUIRE(total < MAX_REGISTRATIONS, "at most %d ranges can be registered at once",
          MAX_REGISTRATIONS);
  TRY(chg_array_reserve((void *)&all, &capacity, total + 1, sizeof *all));
  size_t at = first_from(bytes.start + 1);
  memmove(&all[at + 1], &all[at], (total++ - at) * sizeof *all);
  all[at] = (registration_t){.bytes = bytes, .count = 1, .device = device};
  update_from(at);
  return CHPL_GPU_OK;
}

static void remove_at(size_t at) {
  memmove(&all[at], &all[at + 1], (--total - at) * sizeof *all);
  update_from(at);
}

/* From the registration at `at`, the pages of a chain of registrations that share pages. It is
 * followed only until it reaches `limit`. */
static span_t chain_from(size_t *at, uintptr_t limit) {
  span_t chain = chg_pages_of(all[(*at)++].bytes);
  for (; chain.end < limit && *at < total && all[*at].bytes.start < chain.end; ++*at)
    chain.end = MAX(chain.end, chg_pages_of(all[*at].bytes).end);
  return chain;
}

/* With the streams frozen. No lock on its pages stays for a later range to find. */
static void forget(size_t at) {
  span_t pages = chg_pages_of(all[at].bytes);
  remove_at(at);
  for (const page_run_t *run; pages.start < pages.end && (run = chg_pages_first(pages));) {
    pages.start = run->span.end;
    if (!first_in(run->span))
      chg_pages_unpin(run->span);
  }
}

/* Locks afresh what is registered on these pages, in as few runs as possible. A range that cannot
 * be locked is forgotten: programs free memory without unregistering it. */
static void repin(span_t pages) {
  chg_streams_freeze();
  chg_devices_drain();
  pages = chg_pages_unpin(pages);
  for (size_t at = first_reaching(pages); at < total && all[at].bytes.start < pages.end;) {
    size_t first = at;
    if (chg_pages_pin(all[first].device, chain_from(&at, pages.end)) == CHPL_GPU_OK)
      continue;
    while (first < at) {
      if (chg_pages_pin(all[first].device, chg_pages_of(all[first].bytes)) == CHPL_GPU_OK) {
        first++;
      } else {
        forget(first);
        at--;
      }
    }
  }
  chg_streams_thaw();
}

/* `first` is the first registration on these pages. */
static bool uses_every_page(const registration_t *first, span_t pages) {
  size_t at = (size_t)(first - all);
  while (pages.start < pages.end && at < total &&
         chg_pages_of(all[at].bytes).start <= pages.start) {
    uintptr_t end = chain_from(&at, pages.end).end;
    pages.start = MAX(pages.start, end);
  }
  return pages.start >= pages.end;
}

/* Pages that stayed locked after their owner freed them would feed stale data to other copies. */
static void unpin_unused(span_t pages) {
  for (const page_run_t *run; pages.start < pages.end && (run = chg_pages_first(pages));) {
    span_t span = run->span;
    const registration_t *first = first_in(span);
    if (!first)
      chg_pages_unpin(span);
    else if (!uses_every_page(first, span))
      repin(span);
    pages.start = span.end;
  }
}

static void count_out(registration_t *registration) {
  span_t pages = chg_pages_of(registration->bytes);
  if (--registration->count == 0) {
    remove_at((size_t)(registration - all));
    unpin_unused(pages);
  }
}

static status_t add(const device_t *device, span_t bytes) {
  span_t pages = chg_pages_of(bytes);
  const page_run_t *run = chg_pages_first(pages);
  bool in_pieces = run && (run->span.start > pages.start || run->span.end < pages.end);
  /* Memory that is registered again may be other pages by now. */
  bool afresh = first_in(bytes) || (in_pieces && !device->info.registers_in_place);
  TRY(count_in(bytes, device->index));
  if (afresh)
    repin(pages);
  registration_t *added = starting_at(bytes.start, bytes.end);
  status_t status = added ? chg_pages_pin(device->index, pages) : CHPL_GPU_ERR_BAD_POINTER;
  if (status == CHPL_GPU_OK)
    return status;
  failure_t why = chg_task_current()->errors.noted;
  if (added)
    count_out(added);
  return chg_fail(status, "cannot register %zu bytes at %p: %s", bytes.end - bytes.start,
                  (void *)bytes.start, why.message);
}

/* Whether kernels reach it without us, so that there is nothing to register or unregister. */
static bool is_pinned_already(const region_t *region) {
  return region->owner != OWNER_NOBODY && region->owner != OWNER_REGISTRATION &&
         region->kind != CHPL_GPU_PTR_DEVICE;
}

status_t chg_register(task_t *task, void *memory, size_t size) {
  TRY(chg_require_running(task));
  if (!size)
    return CHPL_GPU_OK;
  region_t region;
  TRY(chg_region_of_range(memory, size, "the memory to register", &region));
  if (region.kind == CHPL_GPU_PTR_DEVICE)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot register %p: it is in %s", memory,
         chg_region_describe(&region).text);
  if (is_pinned_already(&region) && chg_region_maps(&region, memory, size))
    return CHPL_GPU_OK;
  device_t *device;
  TRY(chg_task_device(task, &device));
  pthread_rwlock_wrlock(&lock);
  status_t status = add(device, (span_t){(uintptr_t)memory, (uintptr_t)memory + size});
  pthread_rwlock_unlock(&lock);
  return chg_device_result(device, status);
}

static status_t unregister(task_t *task, void *memory) {
  TRY(chg_require_running(task));
  region_t region;
  chg_region_find(memory, &region);
  if (!memory || is_pinned_already(&region))
    return CHPL_GPU_OK;
  TRY(chg_unless_lost(chg_task_wait_all(task)));
  pthread_rwlock_wrlock(&lock);
  registration_t *registration = starting_at((uintptr_t)memory, 0);
  if (registration)
    count_out(registration);
  pthread_rwlock_unlock(&lock);
  if (!registration)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "cannot unregister %p: no registered range starts there",
         memory);
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_hostmem_unregister(void *memory) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, unregister(task, memory));
}

bool chg_registration_find(const void *address, region_t *region) {
  if (!any)
    return false;
  span_t byte = {(uintptr_t)address, (uintptr_t)address + 1};
  pthread_rwlock_rdlock(&lock);
  const page_run_t *run = chg_pages_first(byte);
  const registration_t *registration = first_in(byte);
  if (run && registration)
    *region = (region_t){.kind = CHPL_GPU_PTR_REGISTERED,
                         .memory = GPU_MEMORY_REGISTERED,
                         .owner = OWNER_REGISTRATION,
                         .device = registration->device,
                         .base = (char *)registration->bytes.start,
                         .size = registration->bytes.end - registration->bytes.start,
                         .mapping = (char *)run->span.start,
                         .device_mapping = run->device_start,
                         .mapping_size = run->span.end - run->span.start};
  pthread_rwlock_unlock(&lock);
  return run != NULL;
}

bool chg_registration_touches(const void *address, size_t size) {
  if (!any)
    return false;
  pthread_rwlock_rdlock(&lock);
  bool touches = first_in((span_t){(uintptr_t)address, (uintptr_t)address + size}) != NULL;
  pthread_rwlock_unlock(&lock);
  return touches;
}

void chg_registrations_release_all(void) {
  pthread_rwlock_wrlock(&lock);
  chg_pages_unpin((span_t){0, UINTPTR_MAX});
  total = 0;
  any = false;
  pthread_rwlock_unlock(&lock);
}
