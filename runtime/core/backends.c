#include "runtime/core/backends.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime/core/error.h"
#include "runtime/nodes/share.h"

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

status_t chg_backend_start(const backend_entry_t *entry, const setting_value_t *settings,
                           int *device_count) {
  if (!entry->backend)
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED, "%s", entry->why_left_out);
  uint64_t asked = settings[SETTING_DEVICE_COUNT].number;
  gpu_options_t options = {.device_count = asked == SETTING_UNBOUNDED ? 1 : MAX((int)asked, 1),
                           .cpu_warp_size = settings[SETTING_CPU_WARP_SIZE].number ? 64 : 32};
  return entry->backend->start(&options, device_count);
}

static void warn_of_cpu(const setting_value_t *settings, const char *reasons) {
  static bool warned;
  if (warned || chpl_gpu_no_cpu_mode_warning || settings[SETTING_NO_CPU_MODE_WARNING].number)
    return;
  warned = true;
  chg_warn("no GPU can be used, so kernels run on the CPU (%s). Set CHPL_GPU=cpu or "
           "CHPL_GPU_NO_CPU_MODE_WARNING to silence this.",
           reasons);
}

static int allowed_devices(uint64_t asked, int present) {
  if (asked != SETTING_UNBOUNDED && asked > (uint64_t)present)
    chg_warn("CHPL_RT_NUM_GPUS_PER_LOCALE is %" PRIu64 ", but the devices here number %d", asked,
             present);
  return (int)MIN(asked, (uint64_t)MIN(present, GPU_MAX_DEVICES));
}

status_t chg_backend_choose(const setting_value_t *settings, const gpu_backend_t **backend,
                            int *device_count) {
  const char *wanted = settings[SETTING_BACKEND].text;
  bool any = strcmp(wanted, "auto") == 0;
  char reasons[MESSAGE_BYTES] = "";
  status_t status = CHPL_GPU_ERR_UNSUPPORTED;
  for (const backend_entry_t *entry = chg_backends; entry < chg_backends + BACKEND_COUNT; entry++) {
    if (!any && strcmp(wanted, entry->name) != 0)
      continue;
    status = chg_backend_start(entry, settings, device_count);
    if (status == CHPL_GPU_OK) {
      if (any && entry->backend == &chg_cpu_backend)
        warn_of_cpu(settings, reasons);
      *backend = chg_share_apply(entry->backend, device_count);
      *device_count = allowed_devices(settings[SETTING_DEVICE_COUNT].number, *device_count);
      return CHPL_GPU_OK;
    }
    chg_append(reasons, sizeof reasons, "; ", "%s: %s", entry->name, chg_failure_text());
  }
  return chg_fail(status, "CHPL_GPU is %s, which cannot start (%s)", wanted, reasons);
}
