/* Who holds which stream. */
#include "runtime/device/stream.h"

#include <stdlib.h>

#include "runtime/device/batch.h"
#include "runtime/device/graphs.h"

/* This is more than a device runs at once. Further tasks share these streams. */
enum { MAX_TASK_STREAMS = 256 };

handle_kind_t chg_explicit_streams = {"stream", "destroyed or finalized", TAG_STREAM,
                                      .size = sizeof(stream_t)};
static handle_kind_t own_streams = {.size = sizeof(stream_t)};

static pthread_mutex_t holding = PTHREAD_MUTEX_INITIALIZER;
static struct {
  stream_t *common, *for_tasks[MAX_TASK_STREAMS];
  size_t count;
} on_device[GPU_MAX_DEVICES];

static status_t make(handle_kind_t *kind, device_t *device, void *native, stream_t **made) {
  stream_t *stream = chg_handle_take(kind);
  if (!stream)
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  const gpu_backend_t *backend = chg_runtime.backend;
  gpu_stream_t *gpu = NULL;
  status_t status = native ? backend->stream_adopt(device->index, native, &gpu)
                           : backend->stream_create(device->index, &gpu);
  if (status != CHPL_GPU_OK) {
    chg_handle_give_back(&stream->handle);
    chg_device_result(device, status);
    return status;
  }
  if (!stream->has_lock)
    pthread_mutex_init(&stream->lock, NULL);
  stream->has_lock = true;
  stream->device = device;
  stream->gpu = gpu;
  stream->is_exposed = stream->is_explicit = kind == &chg_explicit_streams;
  stream->is_adopted = native != NULL;
  stream->uses_graphs = device->uses_graphs && !native;
  stream->holders = stream->is_explicit;
  *made = stream;
  return CHPL_GPU_OK;
}

static void unmake(stream_t *stream) {
  if (!stream->gpu)
    return;
  pthread_mutex_lock(&stream->lock);
  chg_stream_advance(stream, stream->submitted);
  chg_graphs_release(stream);
  free(stream->batch);
  stream->batch = NULL;
  stream->held = stream->held_since_ns = stream->run = 0;
  chg_drop_event(&stream->marker);
  chg_drop_event(&stream->relay);
  chg_runtime.backend->stream_destroy(stream->gpu);
  stream->gpu = NULL;
  stream->followed.count = 0;
  pthread_mutex_unlock(&stream->lock);
  chg_handle_give_back(&stream->handle);
}

status_t chg_stream_make_explicit(device_t *device, void *native, stream_t **stream) {
  return make(&chg_explicit_streams, device, native, stream);
}

static status_t choose_for_task(device_t *device, stream_t **stream) {
  stream_t **streams = on_device[device->index].for_tasks;
  size_t *count = &on_device[device->index].count;
  *stream = NULL;
  for (size_t i = 0; i < *count; i++)
    if (!*stream || streams[i]->holders < (*stream)->holders)
      *stream = streams[i];
  if (!*stream || ((*stream)->holders && *count < MAX_TASK_STREAMS)) {
    TRY(make(&own_streams, device, NULL, stream));
    streams[(*count)++] = *stream;
  }
  (*stream)->holders++;
  return CHPL_GPU_OK;
}

status_t chg_stream_take_for_task(device_t *device, stream_t **stream) {
  pthread_mutex_lock(&holding);
  status_t status = choose_for_task(device, stream);
  pthread_mutex_unlock(&holding);
  return status;
}

status_t chg_stream_take_common(device_t *device, stream_t **stream) {
  stream_t **common = &on_device[device->index].common;
  pthread_mutex_lock(&holding);
  status_t status = *common ? CHPL_GPU_OK : make(&own_streams, device, NULL, common);
  if (status == CHPL_GPU_OK)
    (*stream = *common)->holders++;
  pthread_mutex_unlock(&holding);
  return status;
}

void chg_stream_hold(stream_t *stream) {
  pthread_mutex_lock(&holding);
  stream->holders++;
  pthread_mutex_unlock(&holding);
}

void chg_stream_drop(stream_t *stream) {
  pthread_mutex_lock(&holding);
  bool was_last = --stream->holders == 0;
  if (was_last) {
    stream->is_exposed = false;
    stream->uses_graphs = stream->device->uses_graphs;
    stream->followed.count = 0;
  }
  pthread_mutex_unlock(&holding);
  if (was_last && stream->is_explicit)
    unmake(stream);
}

status_t chg_stream_expose(stream_t *stream, void **native) {
  pthread_mutex_lock(&stream->lock);
  stream->is_exposed = true;
  stream->uses_graphs = false;
  status_t status = chg_batch_flush_locked(stream);
  pthread_mutex_unlock(&stream->lock);
  *native = status == CHPL_GPU_OK ? chg_runtime.backend->stream_native(stream->gpu) : NULL;
  return status;
}

void chg_streams_visit(void (*visit)(stream_t *stream, void *context), void *context) {
  const handle_kind_t *kinds[] = {&chg_explicit_streams, &own_streams};
  for (size_t k = 0; k < COUNT_OF(kinds); k++)
    for (size_t i = 0; i < kinds[k]->count; i++)
      if (((stream_t *)chg_handle_at(kinds[k], i))->has_lock)
        visit(chg_handle_at(kinds[k], i), context);
}

static void release(stream_t *stream, void *unused) {
  (void)unused;
  unmake(stream);
}

void chg_streams_release_all(void) {
  chg_streams_visit(release, NULL);
  for (int i = 0; i < chg_runtime.device_count; i++) {
    on_device[i].common = NULL;
    on_device[i].count = 0;
  }
}
