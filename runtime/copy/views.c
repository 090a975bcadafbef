/* Host views: the memory itself where the host can touch it, and a copy where it cannot. */
#include <search.h>
#include <stdlib.h>

#include "runtime/copy/copy.h"
#include "runtime/copy/staging.h"
#include "runtime/launch/reports.h"
#include "runtime/memory/block.h"

typedef struct {
  char *address, *original; /* the same, for a view in place */
  size_t size;
  bool writes_back;
  size_t count; /* views in place may share an address */
  char room[];
} view_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *views; /* a tree of tsearch */

static int compare_views(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const view_t *)left)->address;
  uintptr_t b = (uintptr_t)((const view_t *)right)->address;
  return (a > b) - (a < b);
}

/* Takes the view over, and gives its address. A block counts each view once, however often it is
 * mapped: a view of a copied view has that one's address, but not its original. */
static status_t add_view(view_t *view, void **address) {
  pthread_mutex_lock(&lock);
  view_t **entry = (view_t **)tsearch(view, &views, compare_views);
  bool is_new = entry && ++(*entry)->count == 1;
  *address = entry ? (*entry)->address : NULL;
  pthread_mutex_unlock(&lock);
  if (entry && !is_new)
    chg_block_count_view(view->original, -1);
  if (!is_new)
    free(view);
  return entry ? CHPL_GPU_OK : chg_fail_no_host_memory(sizeof *view);
}

/* `last` is the view if the caller must free it, and otherwise NULL. */
static bool remove_view(void *address, view_t **last) {
  pthread_mutex_lock(&lock);
  view_t **entry = (view_t **)tfind(&(view_t){.address = address}, &views, compare_views);
  view_t *view = entry ? *entry : NULL;
  *last = view && --view->count == 0 ? view : NULL;
  if (*last)
    tdelete(view, &views, compare_views);
  pthread_mutex_unlock(&lock);
  return view != NULL;
}

static status_t wait_for_work(task_t *task) {
  TRY(chg_task_wait_in_order(task));
  return chg_reports_collect(task);
}

static status_t open_view(task_t *task, char *original, size_t size, chpl_gpu_map_mode_t mode,
                          bool in_place, void **address) {
  size_t bytes = sizeof(view_t) + (in_place ? 0 : size + KEPT_ALIGNMENT);
  view_t *view = malloc(bytes);
  if (!view)
    return chg_fail_no_host_memory(bytes);
  *view = (view_t){original, original, size, !in_place && mode != CHPL_GPU_MAP_READ, 0};
  if (!in_place)
    view->address = view->room + ((uintptr_t)original - (uintptr_t)view->room) % KEPT_ALIGNMENT;
  status_t status = in_place || mode == CHPL_GPU_MAP_WRITE
                        ? wait_for_work(task)
                        : chg_copy(task, view->address, original, size, NO_COMM_ID);
  if (status == CHPL_GPU_OK)
    return add_view(view, address);
  free(view);
  return status;
}

static status_t map(task_t *task, void *original, size_t size, chpl_gpu_map_mode_t mode,
                    void **address) {
  TRY(chg_require_running(task));
  TRY(chg_require_not_recording(task, "map memory"));
  REQUIRE((unsigned)mode <= CHPL_GPU_MAP_READ_WRITE,
          "%d is no mode; pass one of the CHPL_GPU_MAP_ constants", (int)mode);
  if (!size)
    return CHPL_GPU_OK;
  region_t region;
  TRY(chg_region_of_range(original, size, "the memory to map", &region));
  chg_block_count_view(original, 1);
  status_t status =
      open_view(task, original, size, mode, chg_kind_is_host_accessible(region.kind), address);
  if (status != CHPL_GPU_OK)
    chg_block_count_view(original, -1);
  return status;
}

void *chpl_gpu_map(void *ptr, size_t n, chpl_gpu_map_mode_t mode, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  void *address = NULL;
  chg_leave(task, map(task, ptr, n, mode, &address));
  return address;
}

/* Nothing keeps a vendor's block or an image's global alive for a view. */
static status_t write_back(task_t *task, const view_t *view) {
  region_t region;
  chg_region_find(view->original, &region);
  if (region.kind != CHPL_GPU_PTR_DEVICE)
    FAIL(CHPL_GPU_ERR_BAD_POINTER, "the device memory at %p was freed while it was mapped",
         (void *)view->original);
  return chg_copy(task, view->original, view->address, view->size, NO_COMM_ID);
}

static status_t unmap(task_t *task, void *address) {
  TRY(chg_require_running(task));
  TRY(chg_require_not_recording(task, "unmap memory"));
  if (!address)
    return CHPL_GPU_OK;
  view_t *last;
  if (!remove_view(address, &last))
    FAIL(CHPL_GPU_ERR_BAD_POINTER,
         "%p is no view: chpl_gpu_map did not give it, or it is already unmapped", address);
  if (!last)
    return CHPL_GPU_OK;
  status_t status = last->writes_back ? write_back(task, last) : CHPL_GPU_OK;
  chg_block_count_view(last->original, -1);
  free(last);
  return status;
}

chpl_gpu_status_t chpl_gpu_unmap(void *view, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, unmap(task, view));
}

void chg_views_release_all(void) {
  tdestroy(views, free);
  views = NULL;
}
