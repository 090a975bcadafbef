#include "runtime/diag/counters.h"

#include <execinfo.h>
#include <stdarg.h>
#include <stdio.h>

#include "runtime/core/hooks.h"

int chpl_gpu_diagnostics, chpl_gpu_diags_print_unstable;
int chpl_verbose_gpu, chpl_verbose_gpu_stacktrace;

static _Atomic uint64_t launches, to_device, to_host, between_devices;

__attribute__((format(printf, 4, 5))) static void note(_Atomic uint64_t *counter, site_t site,
                                                       int device, const char *format, ...) {
  if (__atomic_load_n(&chpl_gpu_diagnostics, __ATOMIC_RELAXED))
    ++*counter;
  if (!__atomic_load_n(&chpl_verbose_gpu, __ATOMIC_RELAXED))
    return;
  const char *file = chg_site_file(site);
  c_nodeid_t node = chg_node();
  flockfile(stdout);
  printf("%d (gpu %d): %s:%d: ", node, device, file ? file : "<unknown>", site.line);
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  (void)fflush(stdout);
  if (__atomic_load_n(&chpl_verbose_gpu_stacktrace, __ATOMIC_RELAXED)) {
    void *frames[64];
    backtrace_symbols_fd(frames, backtrace(frames, COUNT_OF(frames)), fileno(stdout));
  }
  funlockfile(stdout);
}

void chg_count_launch(site_t site, int device, const uint32_t block[3]) {
  note(&launches, site, device, "kernel launch (block size: %ux%ux%u)\n", block[0], block[1],
       block[2]);
}

void chg_count_copy(site_t site, const region_t *dst, const region_t *src, size_t size,
                    int32_t comm_id) {
  bool into = dst->kind == CHPL_GPU_PTR_DEVICE, out_of = src->kind == CHPL_GPU_PTR_DEVICE;
  if (into && out_of)
    note(&between_devices, site, dst->device,
         "copy from device (%d) to device (%d), %zu bytes, commid %d\n", src->device, dst->device,
         size, comm_id);
  else if (into)
    note(&to_device, site, dst->device, "copy from host to device, %zu bytes, commid %d\n", size,
         comm_id);
  else if (out_of)
    note(&to_host, site, src->device, "copy from device to host, %zu bytes, commid %d\n", size,
         comm_id);
}

chpl_gpuDiagnostics chg_counters_read(void) {
  return (chpl_gpuDiagnostics){launches, to_device, to_host, between_devices};
}

void chg_counters_reset(void) {
  launches = to_device = to_host = between_devices = 0;
}
