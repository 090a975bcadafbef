/* Parameters have no types. One that is a single word is taken for a pointer if it looks like one.
 * Structures often carry pointers that no kernel follows, so a word in one is refused only if it is
 * the start of a freed block. */
#include <dlfcn.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/guard/trackers.h"
#include "runtime/memory/region.h"
#include "runtime/queue/submit.h"
#include "runtime/queue/words.h"

/* The scan of one argument, or of all the offloaded bytes. */
typedef struct {
  tracker_t *tracker;
  const launch_t *launch;
  int64_t argument; /* from 1; 0 for the offloaded bytes */
  bool is_whole;    /* it is a single word */
} scan_t;

static status_t refuse(const scan_t *scan, const guarded_t *freed) {
  text_t text = {0};
  launch_site_t launch_site = chg_launch_site_of(scan->launch);
  if (scan->argument)
    chg_line_add(&text, "argument %d of %k points", scan->argument, &launch_site);
  else
    chg_line_add(&text, "the offloaded bytes of %k point", &launch_site);
  if (freed)
    chg_line_add(&text, " into %b", freed);
  else
    chg_line_add(&text, " to ordinary host memory, which kernels cannot reach; copy it to a block, "
                        "or register it");
  return chg_line_fail(&text, &launch_site);
}

static status_t visit_live_guarded(const scan_t *scan, guarded_t *guarded, bool is_shifted) {
  tracker_t *tracker = scan->tracker;
  if (guarded->block.memory != GPU_MEMORY_PINNED && guarded->block.device != tracker->device)
    return CHPL_GPU_OK;
  if (guarded->tracker != tracker || guarded->number != tracker->number) {
    TRY(ARRAY_RESERVE(tracker->named, tracker->named.count + 1));
    unsigned char *start = (unsigned char *)guarded->block.base;
    tracker->named.items[tracker->named.count++] = (bounds_t){start, start + guarded->block.size};
    chg_tracker_name(tracker, guarded, scan->launch);
  }
  /* A launch that waits at once leaves its task no time to touch the block. */
  if (!scan->launch->will_wait && !is_shifted)
    chg_watch_begin(guarded);
  chg_guarded_protect(guarded);
  return CHPL_GPU_OK;
}

static status_t visit_guarded(const scan_t *scan, guarded_t *guarded, const char *word,
                              bool is_shifted) {
  if (guarded->state == GUARDED_LIVE)
    return visit_live_guarded(scan, guarded, is_shifted);
  bool is_inside = (uintptr_t)word - (uintptr_t)guarded->block.base < guarded->block.size;
  return is_inside && (scan->is_whole || word == guarded->block.base) ? refuse(scan, guarded)
                                                                      : CHPL_GPU_OK;
}

static bool is_readable(const char *address) {
  char byte;
  struct iovec to = {&byte, 1}, from = {(char *)address, 1};
  return process_vm_readv(gettid(), &to, 1, &from, 1, 0) == 1;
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

/* Whether a word points to host memory that the device was not told of. A small number is likelier
 * a count than an address, and a word may be the end of a range. */
static bool lands_in_host_memory(const char *word) {
  return (uintptr_t)word > UINT32_MAX && is_readable(word) && is_unknown(word) &&
         is_unknown(word - 1) && !is_in_image(word);
}

static status_t scan_words(const scan_t *scan, const char *bytes, size_t size) {
  const char *word;
  for (size_t at = 0, after_start = 0; chg_next_address(bytes, size, &at, &word);) {
    chg_guard_lock();
    guarded_t *guarded = chg_guarded_at(word);
    status_t status =
        guarded ? visit_guarded(scan, guarded, word,
                                chg_is_shifted_base(word, guarded->block.base, at, &after_start))
                : CHPL_GPU_OK;
    chg_guard_unlock();
    TRY(status);
    if (!guarded && scan->is_whole && !scan->tracker->device->info.pageable_access &&
        lands_in_host_memory(word))
      return refuse(scan, NULL);
  }
  return CHPL_GPU_OK;
}

status_t chg_arguments_scan(tracker_t *tracker, const launch_t *launch) {
  const gpu_function_info_t *info = &launch->binding->info;
  TRY(scan_words(&(scan_t){tracker, launch, .argument = 0}, launch->offloaded,
                 launch->offloaded_bytes));
  for (uint32_t i = 0; info->params_known && i < info->param_count; i++) {
    code_param_t param = info->params[i];
    scan_t scan = {tracker, launch, .argument = i + 1, .is_whole = param.size == sizeof(void *)};
    TRY(scan_words(&scan, (char *)launch->params + param.offset, param.size));
  }
  return CHPL_GPU_OK;
}
