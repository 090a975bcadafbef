/* Host views: the memory itself where the host can touch it, and a copy where it cannot. All views
 * of one block lie in one shadow of it, so that those which overlap are the same memory. */
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/base/backoff.h"
#include "runtime/memory/block.h"
#include "runtime/memory/range_tree.h"
#include "runtime/ops/copy/copy.h"
#include "runtime/ops/copy/route.h"
#include "runtime/queue/reports.h"
#include "runtime/queue/staging.h"

/* Address space for a whole block, which takes memory only where views are. */
typedef struct {
  char *original, *bytes;
  size_t size;
  atomic_size_t users;
  atomic_bool is_busy; /* guards its bytes' transfers and its views; its holder may yield */
  range_node_t *views;
  bool has_merging_views; /* one of its views has had `agreed` */
} shadow_t;

/* All the views that start at one address, which is all that unmap is told. */
typedef struct {
  range_node_t node;        /* among its shadow's views, if it has a shadow */
  char *address, *original; /* the same, for a view in place */
  size_t count;
  shadow_t *shadow;
  size_t size, written; /* of the longest, and of the longest that is written back */
  size_t shortest;
  /* Once one of several has ended, kernels may be free to write past the shortest. From then on
   * this holds what both sides last had, so that a difference shows which of them has written. */
  ARRAY_OF(char) agreed;
} view_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *views, *shadows; /* trees of tsearch */

static int by_address(const void *a, const void *b) {
  return compare_numbers((uintptr_t)((const view_t *)a)->address,
                         (uintptr_t)((const view_t *)b)->address);
}

static int by_original(const void *left, const void *right) {
  const shadow_t *a = left, *b = right;
  return a->original == b->original
             ? compare_numbers(a->size, b->size)
             : compare_numbers((uintptr_t)a->original, (uintptr_t)b->original);
}

/* ---- Shadows ---- */

static char *shadow_of(const shadow_t *shadow, const char *original) {
  return shadow->bytes + (uintptr_t)shadow->original % KEPT_ALIGNMENT +
         (original - shadow->original);
}

static void free_shadow(void *entry) {
  shadow_t *shadow = entry;
  if (shadow->bytes)
    munmap(shadow->bytes, shadow->size + KEPT_ALIGNMENT);
  free(shadow);
}

static void drop_shadow(shadow_t *shadow) {
  pthread_mutex_lock(&lock);
  bool was_last = --shadow->users == 0;
  if (was_last)
    tdelete(shadow, &shadows, by_original);
  pthread_mutex_unlock(&lock);
  if (was_last)
    free_shadow(shadow);
}

/* Gives the next view that overlaps a range, by rising address. `after` starts as NULL. */
static const view_t *next_over(const shadow_t *shadow, const char *start, const char *end,
                               const view_t *after) {
  pthread_mutex_lock(&lock);
  const view_t *next =
      chg_ranges_next_in(shadow->views, (address_range_t){(uintptr_t)start, (uintptr_t)end},
                         after ? (uintptr_t)after->address + 1 : 0);
  pthread_mutex_unlock(&lock);
  return next;
}

/* Fetches those of the shadow's bytes that no open view may have written. */
static status_t fetch(task_t *task, const shadow_t *shadow, char *original, size_t size) {
  char *start = shadow_of(shadow, original), *next = start, *end = start + size;
  for (const view_t *view = NULL; next < end;) {
    if ((view = next_over(shadow, start, end, view)) && !view->written)
      continue;
    char *stop = view ? view->address : end;
    if (next < stop)
      TRY(chg_copy_uncounted(task, next, original + (next - start), (size_t)(stop - next)));
    next = view ? MAX(next, view->address + view->written) : end;
  }
  return chg_task_wait_in_order(task);
}

/* Takes the device's bytes into the shadow, where the host has not written. */
static status_t merge(task_t *task, const view_t *view, size_t from, size_t size) {
  char *shown = view->address + from, *agreed = view->agreed.items + from, *now = malloc(size);
  if (!now)
    return chg_fail_no_host_memory(size);
  status_t status = chg_copy_uncounted(task, now, view->original + from, size);
  if (status == CHPL_GPU_OK)
    status = chg_task_wait_in_order(task);
  for (size_t at = 0; status == CHPL_GPU_OK && at < size; at++) {
    if (now[at] != agreed[at] && shown[at] == agreed[at])
      shown[at] = now[at];
    agreed[at] = now[at];
  }
  free(now);
  return status;
}

/* Brings `agreed` up to date over a range. After a write-back there is nothing to merge. */
static status_t agree(task_t *task, const shadow_t *shadow, const char *start, size_t size,
                      bool merges) {
  const char *end = start + size;
  for (const view_t *view = NULL;
       shadow->has_merging_views && (view = next_over(shadow, start, end, view));) {
    size_t from = start > view->address ? (size_t)(start - view->address) : 0;
    size_t to = MIN(view->agreed.count, (size_t)(end - view->address));
    if (from < to)
      TRY(merges ? merge(task, view, from, to - from)
                 : chg_copy_uncounted(task, view->agreed.items + from, view->original + from,
                                      to - from));
  }
  return CHPL_GPU_OK;
}

/* ---- Views ---- */

/* A block counts each view once, however often it is mapped. */
static status_t add_view(shadow_t *shadow, char *original, size_t size, bool writes,
                         void **address) {
  view_t key = {.address = shadow ? shadow_of(shadow, original) : original, original};
  pthread_mutex_lock(&lock);
  view_t *view = chg_tree_intern(&views, &key, sizeof key, by_address);
  size_t written = MAX(view ? view->written : 0, writes ? size : 0);
  if (view && view->size && MIN(view->shortest, size) < written &&
      ARRAY_RESERVE(view->agreed, written) != CHPL_GPU_OK)
    view = NULL;
  bool is_new = view && view->count++ == 0;
  if (view && shadow) {
    is_new = !view->shadow; /* a view of another view may have come here first */
    shadow->users += is_new;
    if (!is_new)
      chg_ranges_remove(&shadow->views, &view->node);
    view->shadow = shadow;
    view->original = original;
    view->shortest = view->size ? MIN(view->shortest, size) : size;
    view->size = MAX(view->size, size);
    view->written = written;
    view->node.range =
        (address_range_t){(uintptr_t)key.address, (uintptr_t)key.address + view->size};
    chg_ranges_insert(&shadow->views, &view->node);
  }
  pthread_mutex_unlock(&lock);
  if (!view)
    return chg_fail_no_host_memory(sizeof key);
  if (is_new)
    chg_block_count_view(original, 1);
  *address = key.address;
  return CHPL_GPU_OK;
}

static status_t open_in_shadow(task_t *task, shadow_t *shadow, char *original, size_t size,
                               chpl_gpu_map_mode_t mode, void **address) {
  void *bytes = shadow->bytes ? shadow->bytes
                              : mmap(NULL, shadow->size + KEPT_ALIGNMENT, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED)
    return chg_fail_no_host_memory(shadow->size);
  shadow->bytes = bytes;
  TRY(agree(task, shadow, shadow_of(shadow, original), size, true));
  if (mode != CHPL_GPU_MAP_WRITE)
    TRY(fetch(task, shadow, original, size));
  return add_view(shadow, original, size, mode != CHPL_GPU_MAP_READ, address);
}

static status_t open_view(task_t *task, const region_t *region, char *original, size_t size,
                          chpl_gpu_map_mode_t mode, void **address) {
  TRY(chg_task_wait_in_order(task));
  TRY(chg_reports_collect(task));
  if (chg_kind_is_host_accessible(region->kind))
    return add_view(NULL, original, size, false, address);
  pthread_mutex_lock(&lock);
  shadow_t *shadow = chg_tree_intern(&shadows, &(shadow_t){region->base, .size = region->size},
                                     sizeof *shadow, by_original);
  if (shadow)
    shadow->users++;
  pthread_mutex_unlock(&lock);
  if (!shadow)
    return chg_fail_no_host_memory(sizeof *shadow);
  chg_take_flag(&shadow->is_busy);
  status_t status = open_in_shadow(task, shadow, original, size, mode, address);
  shadow->is_busy = false;
  drop_shadow(shadow);
  if (status == CHPL_GPU_OK && mode != CHPL_GPU_MAP_WRITE)
    chg_count_copy(task, &(region_t){.kind = CHPL_GPU_PTR_HOST}, region, size, NO_COMM_ID);
  return status;
}

static status_t map(task_t *task, void *original, size_t size, chpl_gpu_map_mode_t mode,
                    void **address) {
  TRY(chg_require_immediate(task, "map memory"));
  REQUIRE((unsigned)mode <= CHPL_GPU_MAP_READ_WRITE,
          "%d is no mode; pass one of the CHPL_GPU_MAP_ constants", (int)mode);
  if (!size)
    return CHPL_GPU_OK;
  region_t region;
  TRY(chg_region_of_range(original, size, "the memory to map", &region));
  chg_block_count_view(original, 1); /* so that it is not freed meanwhile */
  status_t status = open_view(task, &region, original, size, mode, address);
  chg_block_count_view(original, -1);
  return status;
}

void *chpl_gpu_map(void *ptr, size_t n, chpl_gpu_map_mode_t mode, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  void *address = NULL;
  chg_leave(task, map(task, ptr, n, mode, &address));
  return address;
}

static status_t write_range(task_t *task, const view_t *view, size_t from, size_t to) {
  TRY(chg_copy_uncounted(task, view->original + from, view->address + from, to - from));
  return agree(task, view->shadow, view->address + from, to - from, false);
}

/* Writes only bytes that are surely mapped, since a kernel may be writing the others. A byte that
 * the host has changed is, and so are those before it, back to the nearest start of a view. */
static status_t write_mapped(task_t *task, const view_t *view, size_t sure) {
  const view_t *next = view;
  for (size_t from = 0, end; from < view->written; from = end) {
    next = next_over(view->shadow, view->address, view->address + view->written, next);
    size_t to = end = next ? (size_t)(next->address - view->address) : view->written;
    while (to > MAX(from, sure) && view->address[to - 1] == view->agreed.items[to - 1])
      to--;
    TRY(write_range(task, view, from, to));
  }
  /* Another task's next view must not fetch the old bytes, or it would write them back. */
  return chg_task_wait_in_order(task);
}

/* Nothing keeps a vendor's block or an image's global alive for a view. */
static status_t write_back(task_t *task, view_t *view) {
  region_t region;
  chg_region_find(view->original, &region);
  if (region.kind != CHPL_GPU_PTR_DEVICE)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "the device memory at %p was freed while it was mapped",
         (void *)view->original);
  device_t *device;
  TRY(chg_device_find(task, region.device, &device));
  /* Bytes past `agreed` belong to a view that is newer than the last unmap, and so still open. */
  size_t sure = view->agreed.count < view->written ? view->written : view->shortest;
  if (view->count > 1 && view->shortest < view->written) {
    view->agreed.count = view->written;
    view->shadow->has_merging_views = true;
  }
  INSIST(device, write_mapped(task, view, sure));
  chg_count_copy(task, &region, &(region_t){.kind = CHPL_GPU_PTR_HOST}, view->written, NO_COMM_ID);
  return chg_task_is_sync(task) ? chg_reports_collect(task) : CHPL_GPU_OK;
}

/* A shadow that other views keep alive gives back the pages that only this one used. */
static void leave_shadow(const shadow_t *shadow, const view_t *view) {
  size_t page = (size_t)getpagesize(), lead = (uintptr_t)view->address % page;
  if (shadow->users > 1 &&
      !next_over(shadow, view->address - page, view->address + view->size + page, NULL))
    madvise(view->address - lead, lead + view->size, MADV_DONTNEED);
}

static void free_view(void *view) {
  free(((view_t *)view)->agreed.items);
  free(view);
}

static status_t unmap(task_t *task, void *address) {
  TRY(chg_require_immediate(task, "unmap memory"));
  if (!address)
    return CHPL_GPU_OK;
  pthread_mutex_lock(&lock);
  view_t **found = (view_t **)tfind(&(view_t){.address = address}, &views, by_address);
  view_t *view = found ? *found : NULL;
  shadow_t *shadow = view ? view->shadow : NULL;
  pthread_mutex_unlock(&lock);
  if (!view)
    FAIL(CHPL_GPU_ERR_BAD_POINTER,
         "%p is no view: chpl_gpu_map did not give it, or it is already unmapped", address);
  if (shadow) {
    TRY(chg_require_stream(task));
    chg_take_flag(&shadow->is_busy);
  }
  status_t status = shadow && view->written ? write_back(task, view) : CHPL_GPU_OK;
  pthread_mutex_lock(&lock);
  bool was_last = --view->count == 0;
  if (was_last)
    tdelete(view, &views, by_address);
  if (was_last && view->shadow)
    chg_ranges_remove(&view->shadow->views, &view->node);
  pthread_mutex_unlock(&lock);
  if (shadow && was_last)
    leave_shadow(shadow, view);
  if (shadow)
    shadow->is_busy = false;
  if (!was_last)
    return status;
  if (shadow)
    drop_shadow(shadow);
  chg_block_count_view(view->original, -1);
  free_view(view);
  return status;
}

chpl_gpu_status_t chpl_gpu_unmap(void *view, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, unmap(task, view));
}

void chg_views_release_all(void) {
  tdestroy(views, free_view);
  tdestroy(shadows, free_shadow);
  views = shadows = NULL;
}
