/* Streams: a queue each, and the list of them all. */
#include "gpu/cpu/stream.h"

#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, gpu_stream) streams; /* newest first */
static uint64_t last_serial;

status_t chg_cpu_stream_create(int device, gpu_stream_t **stream) {
  gpu_stream_t *made = malloc(sizeof *made);
  queue_t *queue = made ? chg_cpu_queue_create() : NULL;
  if (!queue) {
    free(made);
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no memory for a stream");
  }
  pthread_mutex_lock(&lock);
  *made = (gpu_stream_t){.queue = queue, .device = device, .handles = 1, .serial = ++last_serial};
  LIST_INSERT_HEAD(&streams, made, link);
  pthread_mutex_unlock(&lock);
  *stream = made;
  return CHPL_GPU_OK;
}

status_t chg_cpu_stream_adopt(int device, void *native, gpu_stream_t **stream) {
  pthread_mutex_lock(&lock);
  gpu_stream_t *found = LIST_FIRST(&streams);
  while (found && (found != native || found->device != device))
    found = LIST_NEXT(found, link);
  if (found)
    found->handles++;
  pthread_mutex_unlock(&lock);
  if (!found)
    return chg_fail(CHPL_GPU_ERR_INVALID, "%p is not a native stream of CPU device %d", native,
                    device);
  *stream = found;
  return CHPL_GPU_OK;
}

void chg_cpu_stream_destroy(gpu_stream_t *stream) {
  pthread_mutex_lock(&lock);
  bool last = --stream->handles == 0;
  if (last)
    LIST_REMOVE(stream, link);
  pthread_mutex_unlock(&lock);
  if (last) {
    chg_cpu_queue_close(stream->queue);
    chg_cpu_queue_release(stream->queue);
    free(stream);
  }
}

void *chg_cpu_stream_native(gpu_stream_t *stream) {
  return stream;
}

status_t chg_cpu_stream_query(gpu_stream_t *stream, bool *idle) {
  *idle = chg_cpu_queue_poll(stream->queue, chg_cpu_queue_last_ticket(stream->queue));
  return CHPL_GPU_OK;
}

status_t chg_cpu_stream_wait(gpu_stream_t *stream) {
  chg_cpu_queue_finish(stream->queue, chg_cpu_queue_last_ticket(stream->queue));
  return CHPL_GPU_OK;
}

/* Retains the queue of the device's newest busy stream older than `*serial`, and moves that on. */
static queue_t *next_busy_queue(int device, uint64_t *serial) {
  queue_t *queue = NULL;
  pthread_mutex_lock(&lock);
  for (gpu_stream_t *each = LIST_FIRST(&streams); each && !queue; each = LIST_NEXT(each, link)) {
    if (each->serial < *serial && each->device == device &&
        !chg_cpu_queue_poll(each->queue, chg_cpu_queue_last_ticket(each->queue))) {
      queue = chg_cpu_queue_retain(each->queue);
      *serial = each->serial;
    }
  }
  pthread_mutex_unlock(&lock);
  return queue;
}

status_t chg_cpu_synchronize(int device) {
  uint64_t serial = UINT64_MAX;
  for (queue_t *queue; (queue = next_busy_queue(device, &serial));) {
    chg_cpu_queue_finish(queue, chg_cpu_queue_last_ticket(queue));
    chg_cpu_queue_release(queue);
  }
  return CHPL_GPU_OK;
}
