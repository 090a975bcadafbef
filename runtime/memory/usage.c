#include "runtime/memory/usage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/memory/arenas.h"
#include "runtime/memory/remote_frees.h"
#include "runtime/memory/slab.h"

enum { LINES_IN_MESSAGE = 5, TURN_NS = 100000 };

static struct {
  _Alignas(CACHE_LINE) _Atomic uint64_t bytes;
  pthread_t seeker; /* the last thread to look for the peak, and when it did */
  uint64_t sought_ns;
} peaks[GPU_MAX_DEVICES];

/* Taking the lock finishes the frees that other threads have posted. */
static uint64_t bytes_in_use(heap_t *heap) {
  if (PEEK(heap->remote_frees)) {
    chg_heap_lock(heap);
    seqlock_drop(&heap->lock);
  }
  return PEEK(heap->in_use);
}

uint64_t chg_usage_now(const device_t *device) {
  uint64_t bytes = 0;
  for (heap_t *heap = chg_heaps_of(device); heap; heap = heap->next) {
    uint64_t in_use = bytes_in_use(heap);
    bytes += heap->is_counted ? in_use : 0;
  }
  return bytes;
}

bool chg_usage_has_host_blocks(const device_t *device) {
  for (heap_t *heap = chg_heaps_of(device); heap; heap = heap->next)
    if (heap->owner == OWNER_CALLER && heap->memory != GPU_MEMORY_DEVICE && bytes_in_use(heap))
      return true;
  return false;
}

/* One counter for all threads would stop them from scaling. Instead the heaps share out what is
 * left below the peak, by their sizes, and one that uses up its share comes back here. */
uint64_t chg_usage_peak(const device_t *device) {
  uint64_t now = chg_usage_now(device), peak = peaks[device->index].bytes;
  while (peak < now && !atomic_compare_exchange_weak(&peaks[device->index].bytes, &peak, now))
    ;
  peak = MAX(peak, now);
  double held = (double)(chg_slabs_held(device) + 1);
  for (heap_t *heap = chg_heaps_of(device); heap; heap = heap->next) {
    double part = (double)PEEK(heap->held) / held;
    if (heap->is_counted)
      PUBLISH(heap->mark, PEEK(heap->in_use) + (uint64_t)(MIN(part, 1) * (double)(peak - now)));
  }
  return peak;
}

/* Finding the peak disturbs every heap, so of threads that allocate at once only one does it. */
void chg_usage_seek_peak(const device_t *device) {
  uint64_t now_ns = chg_now_ns();
  if (!pthread_equal(PEEK(peaks[device->index].seeker), pthread_self()) &&
      now_ns < PEEK(peaks[device->index].sought_ns) + TURN_NS)
    return;
  PUBLISH(peaks[device->index].seeker, pthread_self());
  PUBLISH(peaks[device->index].sought_ns, now_ns);
  chg_usage_peak(device);
}

void chg_usage_reset(void) {
  for (int i = 0; i < chg_runtime.device_count; i++)
    peaks[i].bytes = 0;
}

typedef struct {
  site_t site;
  uint64_t bytes, blocks;
} holder_t;

/* The program's memory on one device, either pinned or of the kinds that are counted. */
typedef struct {
  uint64_t in_use, held, largest_gap;
  ARRAY_OF(holder_t) holders; /* the largest first; some are missing if the host is out of memory */
} census_t;

static void count_extent(census_t *census, const extent_t *extent) {
  if (!extent->size) {
    census->largest_gap = MAX(census->largest_gap, extent->span);
    return;
  }
  census->in_use += extent->size;
  if (ARRAY_RESERVE(census->holders, census->holders.count + 1) == CHPL_GPU_OK)
    census->holders.items[census->holders.count++] = (holder_t){extent->site, extent->size, 1};
}

static int by_site(const void *left, const void *right) {
  site_t a = ((const holder_t *)left)->site, b = ((const holder_t *)right)->site;
  return a.file != b.file ? (a.file > b.file) - (a.file < b.file)
                          : (a.line > b.line) - (a.line < b.line);
}

static int by_falling_bytes(const void *left, const void *right) {
  uint64_t a = ((const holder_t *)left)->bytes, b = ((const holder_t *)right)->bytes;
  return a != b ? compare_numbers(b, a) : by_site(left, right);
}

static void sum_by_site(census_t *census) {
  holder_t *holders = census->holders.items, *last = holders;
  qsort(holders, census->holders.count, sizeof *holders, by_site);
  for (const holder_t *holder = holders + 1; holder < holders + census->holders.count; holder++) {
    if (by_site(holder, last) == 0)
      *last = (holder_t){last->site, last->bytes + holder->bytes, last->blocks + 1};
    else
      *++last = *holder;
  }
  census->holders.count = (size_t)(last - holders) + 1;
  qsort(holders, census->holders.count, sizeof *holders, by_falling_bytes);
}

static census_t take_census(const device_t *device, bool of_pinned) {
  census_t census = {0};
  for (heap_t *heap = chg_heaps_of(device); heap; heap = heap->next) {
    if (heap->owner != OWNER_CALLER || heap->is_counted == of_pinned)
      continue;
    chg_heap_lock(heap);
    census.held += heap->held;
    for (const slab_t *slab = heap->slabs; slab; slab = slab->next)
      for (const extent_t *extent = slab->first; extent; extent = extent->after)
        count_extent(&census, extent);
    seqlock_drop(&heap->lock);
  }
  if (census.holders.count)
    sum_by_site(&census);
  return census;
}

static region_words_t describe_holder(const holder_t *holder) {
  region_words_t words = {""};
  const char *file = chg_site_file(holder->site);
  chg_append(words.text, sizeof words.text, "", "%" PRIu64 " bytes in %" PRIu64 " block%s from ",
             holder->bytes, holder->blocks, holder->blocks == 1 ? "" : "s");
  if (file)
    chg_append(words.text, sizeof words.text, "", "%s:%d", file, holder->site.line);
  else
    chg_append(words.text, sizeof words.text, "", "no known line");
  return words;
}

status_t chg_usage_explain(const heap_t *home, size_t size) {
  char reason[MESSAGE_BYTES / 4], lines[MESSAGE_BYTES] = "";
  (void)snprintf(reason, sizeof reason, "%.*s", (int)sizeof reason - 1, chg_failure_text());
  bool is_pinned = home->kind == CHPL_GPU_PTR_PINNED;
  census_t census = take_census(home->device, is_pinned);
  for (size_t i = 0; i < MIN(census.holders.count, LINES_IN_MESSAGE); i++)
    chg_append(lines, sizeof lines, "", "\n  %s", describe_holder(&census.holders.items[i]).text);
  free(census.holders.items);
  FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY,
       "out of %smemory on device %d: %zu bytes were asked for; %" PRIu64 " are in use, %" PRIu64
       " are cached, and the largest gap is %" PRIu64 "; %s%s",
       is_pinned ? "pinned " : "", home->device->index, size, census.in_use,
       census.held - census.in_use, census.largest_gap, reason, lines);
}

static void report_leaks(const device_t *device, bool of_pinned) {
  census_t census = take_census(device, of_pinned);
  (void)fprintf(stderr, "  %s memory not freed: %" PRIu64 " bytes\n",
                of_pinned ? "pinned" : "device and unified", census.in_use);
  for (size_t i = 0; i < census.holders.count; i++)
    (void)fprintf(stderr, "    %s\n", describe_holder(&census.holders.items[i]).text);
  free(census.holders.items);
}

void chg_usage_report(void) {
  if (!chg_runtime.settings[SETTING_MEM_REPORT].number)
    return;
  (void)fflush(stdout);
  for (int i = 0; i < chg_runtime.device_count; i++) {
    const device_t *device = chg_device_at(i);
    if (i && !device->open)
      continue;
    (void)fprintf(stderr, "chpl-gpu: memory of device %d\n  peak in use: %" PRIu64 " bytes\n", i,
                  chg_usage_peak(device));
    report_leaks(device, false);
    report_leaks(device, true);
  }
}
