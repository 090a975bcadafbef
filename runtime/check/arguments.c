/* Parameters have no types, and a word that looks like a bad pointer may be a good one: a base that
 * is shifted out of its block, or a field that no kernel follows. So a launch is refused only for
 * what is hardly ever that, and the rest gets a warning. */
#include "runtime/check/arguments.h"

#include <search.h>

#include "runtime/check/host_words.h"
#include "runtime/launch/words.h"

/* Of one argument, or of all the offloaded bytes. */
typedef struct {
  trail_t *trail;
  const launch_t *launch;
  int64_t argument; /* from 1; 0 for the offloaded bytes */
  bool is_whole;    /* it is a single word */
  bool has_live_block;
  text_t complaint; /* about its first suspect word */
  bool is_start;    /* that word is what an allocator gave, or the address of a variable */
} scan_t;

static void complain(scan_t *scan, const plot_t *freed, bool is_start) {
  text_t *text = &scan->complaint;
  culprit_t culprit = chg_culprit_of(scan->launch);
  scan->is_start = is_start;
  if (scan->argument)
    chg_text_add(text, "argument %d of %k points", scan->argument, &culprit);
  else
    chg_text_add(text, "the offloaded bytes of %k point", &culprit);
  if (freed)
    chg_text_add(text, " into %b", freed);
  else
    chg_text_add(text, " to ordinary host memory, which kernels cannot reach; copy it to a block, "
                       "or register it");
}

static status_t visit_live_plot(scan_t *scan, plot_t *plot, const char *word) {
  trail_t *trail = scan->trail;
  scan->has_live_block = true;
  if (plot->memory != GPU_MEMORY_PINNED && plot->device != trail->device->index)
    return CHPL_GPU_OK;
  if (plot->trail != trail || plot->number != trail->number) {
    TRY(ARRAY_RESERVE(trail->named, trail->named.count + 1));
    unsigned char *start = (unsigned char *)plot->base;
    trail->named.items[trail->named.count++] = (bounds_t){start, start + plot->size};
    chg_trail_name(trail, plot, scan->launch);
  }
  /* A launch that waits at once leaves its task no time to touch the block. */
  if (!scan->launch->will_wait && (uintptr_t)plot->base - (uintptr_t)word <= ZONE_BYTES)
    chg_watch_begin(plot);
  chg_plot_protect(plot);
  return CHPL_GPU_OK;
}

static status_t visit_plot(scan_t *scan, plot_t *plot, const char *word) {
  if (plot->state == PLOT_LIVE)
    return visit_live_plot(scan, plot, word);
  bool is_inside = (uintptr_t)word - (uintptr_t)plot->base < plot->size;
  if (is_inside && (scan->is_whole || word == plot->base) && !scan->complaint.size)
    complain(scan, plot, word == plot->base);
  return CHPL_GPU_OK;
}

static int by_address(const void *left, const void *right) {
  return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static void warn_once_for_each_kernel(const scan_t *scan) {
  static void *warned; /* a tree of tsearch, of interned names */
  chg_plots_lock();
  bool is_new = !tfind(scan->launch->kernel, &warned, by_address);
  (void)tsearch(scan->launch->kernel, &warned, by_address);
  chg_plots_unlock();
  if (is_new)
    chg_warn("%s (unless that word is a shifted base, or is never followed)",
             scan->complaint.bytes);
}

static status_t scan_words(scan_t *scan, const char *bytes, size_t size) {
  const char *word;
  for (size_t at = 0; chg_next_address(bytes, size, &at, &word);) {
    chg_plots_lock();
    plot_t *plot = chg_plot_at(word);
    status_t status = plot ? visit_plot(scan, plot, word) : CHPL_GPU_OK;
    chg_plots_unlock();
    TRY(status);
    if (!plot && scan->is_whole && !scan->trail->device->info.pageable_access &&
        chg_word_lands_in_host_memory(word))
      complain(scan, NULL, chg_word_is_host_object(word));
  }
  /* Beside a pointer to a live block, any word may be that one, shifted. */
  if (scan->is_start && !scan->has_live_block) {
    culprit_t culprit = chg_culprit_of(scan->launch);
    return chg_text_fail(&scan->complaint, &culprit);
  }
  if (scan->complaint.size)
    warn_once_for_each_kernel(scan);
  return CHPL_GPU_OK;
}

status_t chg_arguments_scan(trail_t *trail, const launch_t *launch) {
  const gpu_function_info_t *info = &launch->binding->info;
  TRY(scan_words(&(scan_t){trail, launch, .argument = 0}, launch->offloaded,
                 launch->offloaded_bytes));
  for (uint32_t i = 0; info->params_known && i < info->param_count; i++) {
    code_param_t param = info->params[i];
    scan_t scan = {trail, launch, .argument = i + 1, .is_whole = param.size == sizeof(void *)};
    TRY(scan_words(&scan, launch->params + param.offset, param.size));
  }
  return CHPL_GPU_OK;
}
