/* Who holds which stream. */
#include "runtime/core/stream.h"

/* More than a device runs at once. Tasks beyond these share them. */
enum { MAX_TASK_STREAMS = 256 };

handle_kind_t chg_explicit_streams = {.noun = "stream",
                                      .ended_by = "destroyed or finalized",
                                      .size = sizeof(stream_t),
                                      .rest = 64,
                                      .lock = PTHREAD_MUTEX_INITIALIZER};
static handle_kind_t own_streams = {.size = sizeof(stream_t), .lock = PTHREAD_MUTEX_INITIALIZER};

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
  gpu_stream_t *queue = NULL;
  status_t status = native ? backend->stream_adopt(device->index, native, &queue)
                           : backend->stream_create(device->index, &queue);
  if (status != CHPL_GPU_OK) {
    chg_handle_give_back(kind, &stream->handle);
    chg_device_result(device, status);
    return status;
  }
  if (!stream->has_lock)
    pthread_mutex_init(&stream->lock, NULL);
  stream->has_lock = true;
  stream->device = device;
  stream->queue = queue;
  stream->is_exposed = stream->is_explicit = kind == &chg_explicit_streams;
  stream->is_capturing = false;
  stream->holders = stream->is_explicit;
  *made = stream;
  return CHPL_GPU_OK;
}

static void unmake(stream_t *stream) {
  if (!stream->queue)
    return;
  const gpu_backend_t *backend = chg_runtime.backend;
  pthread_mutex_lock(&stream->lock);
  chg_stream_advance(stream, stream->submitted);
  if (stream->marker)
    backend->event_destroy(stream->marker);
  if (stream->relay)
    backend->event_destroy(stream->relay);
  backend->stream_destroy(stream->queue);
  stream->marker = stream->relay = NULL;
  stream->queue = NULL;
  pthread_mutex_unlock(&stream->lock);
  chg_handle_give_back(stream->is_explicit ? &chg_explicit_streams : &own_streams, &stream->handle);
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
  if (was_last)
    stream->is_exposed = false;
  pthread_mutex_unlock(&holding);
  if (was_last && stream->is_explicit)
    unmake(stream);
}

void chg_streams_visit(void (*visit)(stream_t *stream, void *context), void *context) {
  const handle_kind_t *kinds[] = {&chg_explicit_streams, &own_streams};
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    for (handle_t *handle = kinds[i]->made; handle; handle = handle->next_made)
      if (((stream_t *)handle)->has_lock)
        visit((stream_t *)handle, context);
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
