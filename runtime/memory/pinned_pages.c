#include "runtime/memory/pinned_pages.h"

#include <string.h>
#include <unistd.h>

static page_run_t *runs; /* by address */
static size_t run_count, run_capacity;

span_t chg_pages_of(span_t bytes) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return (span_t){bytes.start & ~(page - 1), round_up(bytes.end, page)};
}

static size_t first_ending_after(uintptr_t address) {
  size_t low = 0, high = run_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (runs[middle].span.end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

const page_run_t *chg_pages_first(span_t span) {
  size_t at = first_ending_after(span.start);
  return at < run_count && runs[at].span.start < span.end ? &runs[at] : NULL;
}

static status_t pin_gap(int device, span_t gap) {
  TRY(chg_array_reserve((void *)&runs, &run_capacity, run_count + 1, sizeof *runs));
  void *device_start;
  TRY(chg_runtime.backend->host_register(device, (void *)gap.start, gap.end - gap.start,
                                         &device_start));
  size_t at = first_ending_after(gap.start);
  memmove(&runs[at + 1], &runs[at], (run_count++ - at) * sizeof *runs);
  runs[at] = (page_run_t){gap, device_start, device};
  return CHPL_GPU_OK;
}

status_t chg_pages_pin(int device, span_t pages) {
  while (pages.start < pages.end) {
    const page_run_t *run = chg_pages_first(pages);
    span_t taken = run ? run->span : (span_t){pages.end, pages.end};
    if (pages.start < taken.start)
      TRY(pin_gap(device, (span_t){pages.start, taken.start}));
    pages.start = taken.end;
  }
  return CHPL_GPU_OK;
}

span_t chg_pages_unpin(span_t pages) {
  size_t first = first_ending_after(pages.start), end = first;
  for (; end < run_count && runs[end].span.start < pages.end; end++)
    chg_runtime.backend->host_unregister(runs[end].device, (void *)runs[end].span.start);
  if (end > first) {
    pages =
        (span_t){MIN(pages.start, runs[first].span.start), MAX(pages.end, runs[end - 1].span.end)};
    memmove(&runs[first], &runs[end], (run_count - end) * sizeof *runs);
    run_count -= end - first;
  }
  return pages;
}
