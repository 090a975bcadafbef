#include "runtime/diag/counters.h"

#include <execinfo.h>
#include <stdio.h>

#include "runtime/core/hooks.h"
#include "runtime/record/recording.h"

int chpl_gpu_diagnostics, chpl_gpu_diags_print_unstable;
int chpl_verbose_gpu, chpl_verbose_gpu_stacktrace;

static _Atomic uint64_t counts[TALLY_KINDS];

static void print_line(const tally_t *tally) {
  const char *file = chg_site_file(tally->site);
  c_nodeid_t node = chg_node();
  flockfile(stdout);
  printf("%d (gpu %d): %s:%d: ", node, tally->device, file ? file : "<unknown>", tally->site.line);
  if (tally->kind == TALLY_LAUNCH)
    printf("kernel launch (block size: %ux%ux%u)\n", tally->block[0], tally->block[1],
           tally->block[2]);
  else if (tally->kind == TALLY_BETWEEN_DEVICES)
    printf("copy from device (%d) to device (%d), %zu bytes, commid %d\n", tally->source_device,
           tally->device, tally->size, tally->comm_id);
  else
    printf("copy from %s, %zu bytes, commid %d\n",
           tally->kind == TALLY_TO_HOST ? "device to host" : "host to device", tally->size,
           tally->comm_id);
  fflush(stdout);
  if (__atomic_load_n(&chpl_verbose_gpu_stacktrace, __ATOMIC_RELAXED)) {
    void *frames[64];
    backtrace_symbols_fd(frames, backtrace(frames, COUNT_OF(frames)), fileno(stdout));
  }
  funlockfile(stdout);
}

void chg_count(const tally_t *tally) {
  if (__atomic_load_n(&chpl_gpu_diagnostics, __ATOMIC_RELAXED))
    counts[tally->kind]++;
  if (__atomic_load_n(&chpl_verbose_gpu, __ATOMIC_RELAXED))
    print_line(tally);
}

static void count_or_record(const tally_t *tally) {
  recording_t *recording = chg_task_current()->recording;
  if (recording)
    chg_record_tally(recording, tally);
  else
    chg_count(tally);
}

void chg_count_launch(site_t site, int device, const uint32_t block[3]) {
  count_or_record(&(tally_t){.kind = TALLY_LAUNCH,
                             .site = site,
                             .device = device,
                             .block = {block[0], block[1], block[2]}});
}

void chg_count_copy(site_t site, const region_t *dst, const region_t *src, size_t size,
                    int32_t comm_id) {
  bool into = dst->kind == CHPL_GPU_PTR_DEVICE, out_of = src->kind == CHPL_GPU_PTR_DEVICE;
  if (into || out_of)
    count_or_record(&(tally_t){.kind = !into    ? TALLY_TO_HOST
                                       : out_of ? TALLY_BETWEEN_DEVICES
                                                : TALLY_TO_DEVICE,
                               .site = site,
                               .device = into ? dst->device : src->device,
                               .source_device = src->device,
                               .comm_id = comm_id,
                               .size = size});
}

chpl_gpuDiagnostics chg_counters_read(void) {
  return (chpl_gpuDiagnostics){counts[TALLY_LAUNCH], counts[TALLY_TO_DEVICE], counts[TALLY_TO_HOST],
                               counts[TALLY_BETWEEN_DEVICES]};
}

void chg_counters_reset(void) {
  for (size_t kind = 0; kind < TALLY_KINDS; kind++)
    counts[kind] = 0;
}
