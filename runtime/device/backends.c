#include "runtime/device/backends.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/base/task.h"

const backend_entry_t chg_backends[BACKEND_COUNT] = {
#if CHPL_GPU_HAS_CUDA
    {.name = "nvidia", .backend = &chg_cuda_backend},
#else
    {.name = "nvidia", .why_left_out = "this build was configured without CUDA's header"},
#endif
#if CHPL_GPU_HAS_ROCM
    {.name = "amd", .backend = &chg_amd_backend},
#else
    {.name = "amd", .why_left_out = "this build was configured without HIP's headers"},
#endif
    {.name = "cpu", .backend = &chg_cpu_backend},
};

typedef struct {
  const setting_value_t *settings;
  selection_t selection;
  status_t status;
  int selected;
} ordering_t;

static void order_devices(void *context, int *ordinals, int count) {
  ordering_t *ordering = context;
  ordering->status = chg_devices_select(ordering->settings, ordering->selection, true, ordinals,
                                        count, &ordering->selected);
}

static status_t start(const backend_entry_t *entry, ordering_t *ordering, int *device_count) {
  if (!entry->backend)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED, "%s", entry->why_left_out);
  const setting_value_t *settings = ordering->settings;
  uint64_t asked = settings[SETTING_DEVICE_COUNT].number;
  gpu_options_t options = {.device_count = asked == SETTING_UNBOUNDED ? 1 : MAX((int)asked, 1),
                           .cpu_warp_size = settings[SETTING_CPU_WARP_SIZE].number ? 64 : 32,
                           .blocking_streams = settings[SETTING_INTEROP].number,
                           .order_devices = order_devices,
                           .order_context = ordering};
  TRY(entry->backend->start(&options, device_count));
  /* Its devices are made up for each process, and all alike. */
  if (entry->backend->runs_on_host)
    ordering->status =
        chg_devices_select(settings, ordering->selection, false, (int[GPU_MAX_DEVICES]){0},
                           *device_count, &ordering->selected);
  return CHPL_GPU_OK;
}

status_t chg_backend_start(const backend_entry_t *entry, const setting_value_t *settings,
                           int *device_count) {
  return start(entry, &(ordering_t){settings, .selection = SELECT_USED}, device_count);
}

/* chpl-gpu-info tells why a back end cannot start. It cannot tell that a GPU was passed over for
 * this program's lack of code, so the warning gives that reason itself. */
static void warn_of_cpu(const setting_value_t *settings, const char *why_passed_over) {
  static bool warned;
  if (warned || chpl_gpu_no_cpu_mode_warning || settings[SETTING_NO_CPU_MODE_WARNING].number)
    return;
  warned = true;
  chg_warn("no GPU can be used, so kernels run on the CPU (%s)",
           *why_passed_over ? why_passed_over : "see chpl-gpu-info");
}

static int allowed_devices(const gpu_backend_t *backend, const ordering_t *ordering) {
  uint64_t asked = ordering->settings[SETTING_DEVICE_COUNT].number;
  int present = ordering->selected;
  if (ordering->selection == SELECT_VISIBLE || (backend->runs_on_host && asked))
    return present;
  if (asked != SETTING_UNBOUNDED && asked > (uint64_t)present)
    chg_warn("CHPL_RT_NUM_GPUS_PER_LOCALE is %" PRIu64 ", but the devices here number %d", asked,
             present);
  return (int)MIN(asked, (uint64_t)present);
}

status_t chg_backend_choose(const setting_value_t *settings, selection_t selection,
                            status_t (*require_code)(const gpu_backend_t *backend, int device),
                            const gpu_backend_t **backend, int *device_count) {
  const char *wanted = settings[SETTING_BACKEND].text;
  bool any = strcmp(wanted, "auto") == 0;
  char reasons[MESSAGE_BYTES] = "", why_passed_over[MESSAGE_BYTES] = "";
  status_t status = CHPL_GPU_ERR_UNSUPPORTED;
  for (const backend_entry_t *entry = chg_backends; entry < chg_backends + BACKEND_COUNT; entry++) {
    if (!any && strcmp(wanted, entry->name) != 0)
      continue;
    ordering_t ordering = {settings, .selection = selection};
    if ((status = start(entry, &ordering, device_count)) == CHPL_GPU_OK) {
      *backend = entry->backend;
      if (any && (*backend)->runs_on_host)
        warn_of_cpu(settings, why_passed_over);
      /* A wrong list is the user's to mend, and no reason to try the next back end. */
      if (ordering.status != CHPL_GPU_OK) {
        (*backend)->stop();
        return ordering.status;
      }
      *device_count = allowed_devices(*backend, &ordering);
      for (int device = 0; any && !(*backend)->runs_on_host && device < *device_count; device++)
        if ((status = require_code(*backend, device)) == CHPL_GPU_OK)
          break;
      if (status == CHPL_GPU_OK)
        return CHPL_GPU_OK;
      (*backend)->stop();
      chg_append(why_passed_over, sizeof why_passed_over, "; ", "%s", chg_failure_text());
    }
    chg_append(reasons, sizeof reasons, "; ", "%s: %s", entry->name, chg_failure_text());
  }
  return chg_fail(status, "CHPL_GPU is %s, which cannot start (%s)", wanted, reasons);
}
