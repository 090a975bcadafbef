/* Starting and stopping checked mode, and the life of a block in it. The back end is wrapped, so
 * that padding and quarantine count in no statistic or limit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/check/faults.h"
#include "runtime/check/handler.h"
#include "runtime/check/trails.h"

enum { QUARANTINE_BLOCKS = 1024, QUARANTINE_BYTES = 256 << 20 };

bool chg_checking;

static const gpu_backend_t *inner;
static gpu_backend_t wrapper;

static TAILQ_HEAD(, plot) quarantine = TAILQ_HEAD_INITIALIZER(quarantine); /* oldest first */
static size_t quarantined_blocks, quarantined_bytes;

/* ---- Quarantine ---- */

static void release(plot_t *plot) {
  inner->free(plot->device, plot->memory, plot->allocation);
  free(plot);
}

/* The newest stays, however large, unless `all` must go. */
static plot_t *take_surplus(bool all) {
  chg_plots_lock();
  bool is_full = quarantined_blocks > QUARANTINE_BLOCKS ||
                 (quarantined_blocks > 1 && quarantined_bytes > QUARANTINE_BYTES);
  plot_t *plot = all || is_full ? TAILQ_FIRST(&quarantine) : NULL;
  while (plot && chg_checking && !chg_all_launches_have_ended(plot))
    plot = TAILQ_NEXT(plot, quarantine_link);
  if (plot) {
    TAILQ_REMOVE(&quarantine, plot, quarantine_link);
    quarantined_blocks--;
    quarantined_bytes -= plot->page_bytes;
    chg_plot_remove(plot);
  }
  chg_plots_unlock();
  return plot;
}

static bool release_surplus(bool all) {
  bool any = false;
  for (plot_t *plot; (plot = take_surplus(all)); any = true)
    release(plot);
  return any;
}

bool chg_check_empty_quarantine(void) {
  return release_surplus(true);
}

static void put_in_quarantine(plot_t *plot) {
  if (plot->watch != WATCH_NONE)
    chg_watch_conclude(plot);
  plot->state = PLOT_QUARANTINED;
  chg_plot_protect(plot);
  TAILQ_INSERT_TAIL(&quarantine, plot, quarantine_link);
  quarantined_blocks++;
  quarantined_bytes += plot->page_bytes;
}

/* ---- The wrapper ---- */

static status_t alloc_plot(int device, gpu_memory_t memory, size_t size, void **address) {
  plot_t *plot = calloc(1, sizeof *plot);
  if (!plot)
    return chg_fail_no_host_memory(sizeof *plot);
  size_t page = (size_t)getpagesize();
  plot->device = device;
  plot->memory = memory;
  plot->page_bytes = round_up(ZONE_BYTES + size + ZONE_BYTES, page);
  status_t status = inner->alloc(device, memory, plot->page_bytes + page, &plot->allocation);
  if (status != CHPL_GPU_OK) {
    free(plot);
    return status;
  }
  plot->pages = (char *)round_up((uintptr_t)plot->allocation, page);
  *address = plot->pages + ZONE_BYTES;
  chg_plots_lock();
  bool is_added = chg_plot_add(plot);
  chg_plots_unlock();
  if (is_added)
    return CHPL_GPU_OK;
  release(plot);
  return chg_fail_no_host_memory(sizeof *plot);
}

static void free_plot(int device, gpu_memory_t memory, void *address) {
  chg_plots_lock();
  plot_t *plot = chg_plot_at(address);
  bool is_kept = plot && plot->state == PLOT_FREED && chg_checking;
  if (is_kept)
    put_in_quarantine(plot);
  else if (plot)
    chg_plot_remove(plot);
  chg_plots_unlock();
  if (is_kept)
    release_surplus(false);
  else if (plot)
    release(plot);
  else
    inner->free(device, memory, address); /* a block of the vendor's allocator */
}

/* The CPU back end could reach any memory, but a program that counts on that fails on a GPU. */
static status_t describe_strictly(int device, gpu_device_info_t *info) {
  status_t status = inner->describe(device, info);
  info->pageable_access = false;
  return status;
}

static status_t tell_attribute_strictly(int device, gpu_attribute_t attribute, int *value) {
  status_t status = inner->attribute(device, attribute, value);
  if (attribute == GPU_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS ||
      attribute == GPU_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES)
    *value = 0;
  return status;
}

void chg_check_start(void) {
  chg_checking = chg_runtime.settings[SETTING_CHECK].number;
  chg_cpu_overseer = chg_checking ? &chg_fault_overseer : NULL;
  if (!chg_checking)
    return;
  chg_runtime.settings[SETTING_POOL] = (setting_value_t){.text = "off"};
  inner = chg_runtime.backend;
  wrapper = *inner;
  wrapper.alloc = alloc_plot;
  wrapper.free = free_plot;
  if (inner->runs_on_host) {
    wrapper.describe = describe_strictly;
    wrapper.attribute = tell_attribute_strictly;
  }
  chg_runtime.backend = &wrapper;
}

void chg_check_stop(void) {
  chg_checking = false;
  release_surplus(true);
  chg_plots_lock();
  chg_trails_release_all();
  chg_handler_remove();
  chg_plots_unlock();
}

/* ---- The caller's blocks ---- */

static void unguard_and_unlock(void) {
  chg_plots_unguard_all();
  chg_plots_unlock();
}

/* A program that reads too early may never wait at all. And a leak checker reads every block. */
static void at_exit(void) {
  (void)fflush(stdout);
  if (chg_checking && chg_is_running() && chg_trails_report()) {
    (void)fflush(NULL);
    _exit(1);
  }
  chg_plots_lock();
  unguard_and_unlock();
}

/* Only now, so that this exit handler runs before any of the driver's. */
static status_t watch_process(void) {
  static atomic_bool is_watching;
  if (!atomic_exchange(&is_watching, true) &&
      (atexit(at_exit) || pthread_atfork(chg_plots_lock, chg_plots_unlock, unguard_and_unlock)))
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for checked mode's fork and exit handlers");
  return CHPL_GPU_OK;
}

static status_t paint_zones(const block_request_t *request, char *base) {
  char *before = base - ZONE_BYTES, *after = base + request->size;
  if (inner->runs_on_host || request->memory == GPU_MEMORY_PINNED) {
    memset(before, ZONE_FILL, ZONE_BYTES);
    memset(after, ZONE_FILL, ZONE_BYTES);
    return CHPL_GPU_OK;
  }
  gpu_stream_t *stream = request->device->setup_stream;
  TRY(inner->set(stream, before, ZONE_FILL, ZONE_BYTES));
  TRY(inner->set(stream, after, ZONE_FILL, ZONE_BYTES));
  return inner->stream_wait(stream);
}

/* Closing pages must stop the host alone. Drivers follow the host's protection of managed memory,
 * and AMD's may of pinned memory too, as does a GPU that walks the host's page tables. */
static bool can_guard(const block_request_t *request) {
  int shares_tables = 1;
  if (inner->runs_on_host)
    return true;
  /* By name, since a process that shares a machine's GPUs has a copy of the back end. */
  return strcmp(inner->name, "nvidia") == 0 && request->kind == CHPL_GPU_PTR_UNIFIED &&
         request->memory == GPU_MEMORY_PINNED &&
         inner->attribute(request->device->index,
                          GPU_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
                          &shares_tables) == CHPL_GPU_OK &&
         !shares_tables;
}

status_t chg_check_note_block(const block_request_t *request, char *base) {
  TRY(watch_process());
  TRY(chg_device_result(request->device, paint_zones(request, base)));
  bool is_guarded = can_guard(request);
  chg_handler_keep();
  chg_plots_lock();
  plot_t *plot = chg_plot_at(base);
  plot->state = PLOT_LIVE;
  plot->kind = request->kind;
  plot->base = base;
  plot->size = request->size;
  plot->allocated = request->site;
  if (is_guarded)
    chg_plot_guard(plot);
  chg_plots_unlock();
  return CHPL_GPU_OK;
}

void chg_check_note_free(const void *base, site_t site) {
  chg_plots_lock();
  plot_t *plot = chg_plot_at(base);
  plot->state = PLOT_FREED;
  plot->freed = site;
  chg_plots_unlock();
}

bool chg_check_find_vacant(const void *address, region_t *region) {
  chg_plots_lock();
  const plot_t *plot = chg_plot_at(address);
  if (plot)
    *region = (region_t){.kind = plot->kind,
                         .memory = plot->memory,
                         .owner = OWNER_POOL,
                         .device = plot->device,
                         .base = (char *)address};
  chg_plots_unlock();
  return plot != NULL;
}

bool chg_check_find_freed(const void *address, region_t *region, site_t *freed) {
  chg_plots_lock();
  const plot_t *plot = chg_plot_at(address);
  bool is_freed = plot && plot->state >= PLOT_FREED;
  if (is_freed) {
    *region = (region_t){.kind = plot->kind,
                         .owner = OWNER_CALLER,
                         .base = plot->base,
                         .size = plot->size,
                         .site = plot->allocated};
    *freed = plot->freed;
  }
  chg_plots_unlock();
  return is_freed;
}
