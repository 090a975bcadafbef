/* Parameters have no types. One that is a single word is taken for a pointer if it looks like one.
 * Structures often carry pointers that no kernel follows, so less is held against their words. */
#include "runtime/check/arguments.h"

#include "runtime/check/host_words.h"
#include "runtime/launch/words.h"

/* Of one argument, or of all the offloaded bytes. */
typedef struct {
  trail_t *trail;
  const launch_t *launch;
  int64_t argument; /* from 1; 0 for the offloaded bytes */
  bool is_whole;    /* it is a single word */
} scan_t;

static status_t refuse(const scan_t *scan, const plot_t *freed) {
  text_t text = {0};
  culprit_t culprit = chg_culprit_of(scan->launch);
  if (scan->argument)
    chg_text_add(&text, "argument %d of %k points", scan->argument, &culprit);
  else
    chg_text_add(&text, "the offloaded bytes of %k point", &culprit);
  if (freed)
    chg_text_add(&text, " into %b", freed);
  else
    chg_text_add(&text, " to ordinary host memory, which kernels cannot reach; copy it to a block, "
                        "or register it");
  return chg_text_fail(&text, &culprit);
}

static status_t visit_live_plot(const scan_t *scan, plot_t *plot, bool is_shifted) {
  trail_t *trail = scan->trail;
  if (plot->memory != GPU_MEMORY_PINNED && plot->device != trail->device->index)
    return CHPL_GPU_OK;
  if (plot->trail != trail || plot->number != trail->number) {
    TRY(ARRAY_RESERVE(trail->named, trail->named.count + 1));
    unsigned char *start = (unsigned char *)plot->base;
    trail->named.items[trail->named.count++] = (bounds_t){start, start + plot->size};
    chg_trail_name(trail, plot, scan->launch);
  }
  /* A launch that waits at once leaves its task no time to touch the block. */
  if (!scan->launch->will_wait && !is_shifted)
    chg_watch_begin(plot);
  chg_plot_protect(plot);
  return CHPL_GPU_OK;
}

static status_t visit_plot(const scan_t *scan, plot_t *plot, const char *word, bool is_shifted) {
  if (plot->state == PLOT_LIVE)
    return visit_live_plot(scan, plot, is_shifted);
  bool is_inside = (uintptr_t)word - (uintptr_t)plot->base < plot->size;
  return is_inside && (scan->is_whole || word == plot->base) ? refuse(scan, plot) : CHPL_GPU_OK;
}

static status_t scan_words(const scan_t *scan, const char *bytes, size_t size) {
  const char *word;
  for (size_t at = 0, after_start = 0; chg_next_address(bytes, size, &at, &word);) {
    chg_plots_lock();
    plot_t *plot = chg_plot_at(word);
    status_t status =
        plot ? visit_plot(scan, plot, word, chg_is_shifted_base(word, plot->base, at, &after_start))
             : CHPL_GPU_OK;
    chg_plots_unlock();
    TRY(status);
    if (!plot && scan->is_whole && !scan->trail->device->info.pageable_access &&
        chg_word_lands_in_host_memory(word))
      return refuse(scan, NULL);
  }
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
