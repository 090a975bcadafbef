/* A launch in checked mode: what its arguments point to, and the inspection that follows it.
 *
 * Parameters have no types. One that is a single word is taken for a pointer if it looks like one.
 * Structures often carry pointers that no kernel follows, so less is held against their words. */
#include <dlfcn.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/check/handler.h"
#include "runtime/check/trails.h"
#include "runtime/launch/builtin.h"
#include "runtime/launch/words.h"

extern image_t *chg_zones_image;
static builtin_t inspect_zones = {.image = &chg_zones_image, .name = "chg_inspect_zones"};

typedef struct {
  trail_t *trail;
  const launch_t *launch;
  culprit_t culprit;
  int64_t argument; /* from 1; 0 for the offloaded bytes */
  bool is_whole;    /* the word is all of the argument */
} scan_t;

static status_t refuse(const scan_t *scan, const plot_t *freed) {
  text_t text = {0};
  if (scan->argument)
    chg_text_add(&text, "argument %d of %k points", scan->argument, &scan->culprit);
  else
    chg_text_add(&text, "the offloaded bytes of %k point", &scan->culprit);
  if (freed)
    chg_text_add(&text, " into %b", freed);
  else
    chg_text_add(&text, " to ordinary host memory, which kernels cannot reach; copy it to a block, "
                        "or register it");
  return chg_text_fail(&text, &scan->culprit);
}

static status_t visit_plot(const scan_t *scan, plot_t *plot, const char *word) {
  trail_t *trail = scan->trail;
  bool is_inside = (uintptr_t)word - (uintptr_t)plot->base < plot->size;
  if (plot->state != PLOT_LIVE)
    return is_inside && (scan->is_whole || word == plot->base) ? refuse(scan, plot) : CHPL_GPU_OK;
  bool is_reached = plot->memory == GPU_MEMORY_PINNED || plot->device == trail->device->index;
  bool is_named = plot->trail == trail && plot->number == trail->number;
  if (!is_reached || is_named)
    return CHPL_GPU_OK;
  TRY(ARRAY_RESERVE(trail->named, trail->named.count + 1));
  unsigned char *start = (unsigned char *)plot->base;
  trail->named.items[trail->named.count++] = (bounds_t){start, start + plot->size};
  chg_trail_name(trail, plot, scan->launch);
  return CHPL_GPU_OK;
}

static bool is_unknown(const char *address) {
  region_t region;
  chg_region_find(address, &region);
  return region.owner == OWNER_NOBODY;
}

/* The CPU back end loads kernels, with their globals and constants, from a file in memory. */
static bool is_in_image(const void *address) {
  static const char folder[] = "/proc/";
  Dl_info found;
  return dladdr(address, &found) && strncmp(found.dli_fname, folder, sizeof folder - 1) == 0;
}

/* A small number is likelier a count than an address, and a word may be the end of a range. */
static bool is_host_pointer(const char *word) {
  char byte;
  struct iovec to = {&byte, 1}, from = {(char *)word, 1};
  return (uintptr_t)word > UINT32_MAX && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 &&
         is_unknown(word) && is_unknown(word - 1) && !is_in_image(word);
}

static status_t scan_words(const scan_t *scan, const char *bytes, size_t size) {
  const char *word;
  for (size_t at = 0; chg_next_address(bytes, size, &at, &word);) {
    chg_plots_lock();
    plot_t *plot = chg_plot_at(word);
    status_t status = plot ? visit_plot(scan, plot, word) : CHPL_GPU_OK;
    chg_plots_unlock();
    TRY(status);
    if (!plot && scan->is_whole && !scan->trail->device->info.pageable_access &&
        is_host_pointer(word))
      return refuse(scan, NULL);
  }
  return CHPL_GPU_OK;
}

static status_t scan_arguments(scan_t *scan) {
  const launch_t *launch = scan->launch;
  const gpu_function_info_t *info = &launch->binding->info;
  TRY(scan_words(scan, launch->offloaded, launch->offloaded_bytes));
  for (uint32_t i = 0; info->params_known && i < info->param_count; i++) {
    scan->argument = i + 1;
    scan->is_whole = info->params[i].size == sizeof(void *);
    TRY(scan_words(scan, launch->params + info->params[i].offset, info->params[i].size));
  }
  return CHPL_GPU_OK;
}

static status_t queue_inspection(lane_t *lane, const scan_t *scan, binding_t *inspector,
                                 size_t first, bool *signals) {
  const trail_t *trail = scan->trail;
  size_t count = MIN(trail->named.count - first, BLOCKS_PER_INSPECTION);
  bool is_last = first + count == trail->named.count;
  inspection_t inspection = {
      .notice = trail->notice, .number = trail->number - !is_last, .culprit = scan->culprit};
  memcpy(inspection.blocks, trail->named.items + first, count * sizeof(bounds_t));
  builtin_launch_t described;
  chg_builtin_describe(inspector, 1, (const void *[]){&inspection}, &described);
  described.launch.grid[0] = (uint32_t)(2 * count);
  described.launch.block[0] = ZONE_BYTES;
  described.launch.kernel = scan->launch->kernel;
  described.launch.site = scan->launch->site;
  described.launch.will_wait = scan->launch->will_wait && is_last;
  return chg_launch_queue_ours(lane, &described.launch, signals);
}

static status_t scan_and_queue(lane_t *lane, scan_t *scan, bool *signals) {
  binding_t *inspector;
  TRY(chg_builtin_bind(&inspect_zones, lane->device, &inspector));
  TRY(scan_arguments(scan));
  size_t count = scan->trail->named.count;
  launch_t plain = *scan->launch;
  plain.is_checked = false;
  plain.will_wait &= count == 0;
  TRY(chg_launch_queue(lane, &plain, signals));
  for (size_t first = 0; first < count; first += BLOCKS_PER_INSPECTION)
    TRY(queue_inspection(lane, scan, inspector, first, signals));
  return CHPL_GPU_OK;
}

status_t chg_check_launch(lane_t *lane, const launch_t *launch, bool *signals) {
  scan_t scan = {.launch = launch,
                 .culprit = {launch->kernel, launch->site.line, launch->site.file}};
  TRY(chg_trail_of(lane, &scan.trail));
  trail_t *trail = scan.trail;
  const task_t *task = chg_task_current();
  chg_handler_keep();
  chg_plots_lock();
  trail->task = task;
  trail->number++;
  trail->named.count = 0;
  chg_plots_unlock();
  status_t status = scan_and_queue(lane, &scan, signals);
  chg_plots_lock();
  trail->moment = chg_lane_moment(lane);
  if (status != CHPL_GPU_OK)
    trail->written_off = trail->number;
  chg_plots_unlock();
  return status;
}
