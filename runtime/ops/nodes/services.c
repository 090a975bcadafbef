/* What a transport needs from the runtime, on either side of a transfer. */
#include <stdarg.h>
#include <stdio.h>

#include "runtime/base/backoff.h"
#include "runtime/ops/copy/copy.h"
#include "runtime/ops/copy/pipeline.h"
#include "runtime/ops/copy/route.h"
#include "runtime/ops/event.h"

chpl_gpu_status_t chpl_gpu_fail(chpl_gpu_status_t code, const char *format, ...) {
  task_t *task = chg_enter(0, 0);
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return chg_leave(task, chg_fail(code, "%s", message));
}

/* Describes a copy that has the span's shape on both sides. */
static status_t read_span(const task_t *task, const chpl_gpu_span_t *span, strides_t *strides,
                          measures_t *measures) {
  TRY(chg_require_running(task));
  REQUIRE(span, "the span is NULL");
  *strides = (strides_t){span->strides, span->strides, span->count, span->levels, 1};
  return chg_strides_measure(strides, measures);
}

static status_t admit(const task_t *task, const chpl_gpu_span_t *span) {
  strides_t strides;
  measures_t measures;
  region_t region;
  TRY(read_span(task, span, &strides, &measures));
  char *start = span->base;
  size_t extent = measures.dst_extent;
  TRY(chg_region_of_range(start, extent, "the range", &region));
  if (region.owner == OWNER_CALLER)
    return CHPL_GPU_OK;
  /* Registered ranges may overlap, or follow one another. */
  for (; region.owner == OWNER_REGISTRATION; chg_region_find(region.base + region.size, &region))
    if ((size_t)(region.base + region.size - start) >= extent)
      return CHPL_GPU_OK;
  FAIL(CHPL_GPU_ERR_BAD_POINTER,
       "the range, %zu bytes at %p, is not inside a live block or registered memory", extent,
       span->base);
}

chpl_gpu_status_t chpl_gpu_transport_admit(const chpl_gpu_span_t *span) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, admit(task, span));
}

/* For a few bytes, asking the driver what the buffer is would take a tenth of the time. */
static status_t read_few_bytes(task_t *task, void *buffer, const void *source, size_t size,
                               bool *done) {
  end_t end;
  TRY(chg_end_find(source, size, "the span", &end));
  *done = end.on_device && end.direct;
  if (!*done)
    return CHPL_GPU_OK;
  device_t *device;
  task_queue_t *queue;
  TRY(chg_device_use(task, end.region.device, &device));
  TRY(chg_task_queue(task, device, &queue));
  return chg_download(queue, buffer, chg_end_place(&end), size);
}

static status_t copy_span_of(task_t *task, bool packs, void *buffer, const chpl_gpu_span_t *span,
                             chpl_gpu_event_t **pending) {
  if (pending)
    *pending = NULL;
  strides_t strides;
  measures_t measures;
  TRY(read_span(task, span, &strides, &measures));
  TRY(chg_require_not_recording(task, "pack or unpack a span"));
  bool done = false;
  if (packs && buffer && measures.shape.depth == 1 && measures.size <= LARGEST_WATCHED_READ)
    TRY(read_few_bytes(task, buffer, span->base, measures.size, &done));
  if (done)
    return CHPL_GPU_OK;
  size_t packed[MAX_LEVELS];
  for (int32_t k = 0; k < span->levels; k++)
    packed[k] = span->count[k] * (k ? packed[k - 1] : 1);
  *(packs ? &strides.dst_strides : &strides.src_strides) = packed;
  TRY(chg_copy_strided_uncounted(task, packs ? buffer : span->base, packs ? span->base : buffer,
                                 &strides));
  if (!pending)
    return chg_task_wait_in_order(task);
  status_t status = chg_event_record(task, false, pending);
  if (status != CHPL_GPU_OK)
    chg_task_block_until_idle(task);
  return status;
}

chpl_gpu_status_t chpl_gpu_transport_pack(void *buffer, const chpl_gpu_span_t *span,
                                          chpl_gpu_event_t **pending) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, copy_span_of(task, true, buffer, span, pending));
}

chpl_gpu_status_t chpl_gpu_transport_unpack(const chpl_gpu_span_t *span, const void *buffer,
                                            chpl_gpu_event_t **pending) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, copy_span_of(task, false, (void *)buffer, span, pending));
}

static status_t poll_copy(task_t *task, chpl_gpu_event_t **pending) {
  if (!pending || !*pending)
    return CHPL_GPU_OK;
  bool done = false;
  status_t status = chg_event_query(task, *pending, &done);
  if (status != CHPL_GPU_OK)
    chg_task_block_until_idle(task); /* the caller will reuse its buffer */
  if (done || status != CHPL_GPU_OK) {
    chg_event_destroy(task, *pending);
    *pending = NULL;
  }
  return status;
}

chpl_gpu_status_t chpl_gpu_transport_poll(chpl_gpu_event_t **pending) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, poll_copy(task, pending));
}

void chpl_gpu_transport_pause(uint64_t *since) {
  backoff_t backoff = {.began_ns = *since};
  chg_pause(&backoff);
  *since = backoff.began_ns;
}
