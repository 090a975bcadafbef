/* Streams, events, and the work that is queued on them. */
#include "gpu/cuda/context.h"
#include "gpu/cuda/operations.h"
#include "gpu/vendor/objects.h"

status_t chg_cuda_stream_create(int device, gpu_stream_t **stream) {
  VENDOR_NEW(stream, "a stream", .device = device);
  CUstream native = NULL;
  CUresult result = CUDA_CALL(device, CU.StreamCreate(&native, chg_cuda_stream_flags));
  (*stream)->native = native;
  return VENDOR_KEEP_IF(stream, cuda_check(result, "create a stream"));
}

status_t chg_cuda_stream_adopt(int device, void *native, gpu_stream_t **stream) {
  if (native == CU_STREAM_PER_THREAD)
    return vendor_refuse_per_thread_stream();
  CUcontext owner = NULL;
  TRY(cuda_check(CUDA_CALL(device, CU.StreamGetCtx(native, &owner)), "adopt the stream"));
  if (owner != cuda_context(device))
    return chg_fail(CHPL_GPU_ERR_INVALID,
                    "the stream was not made in the primary context of device %d", device);
  VENDOR_NEW(stream, "a stream", .native = native, .device = device, .adopted = true);
  return CHPL_GPU_OK;
}

void chg_cuda_stream_destroy(gpu_stream_t *stream) {
  if (!stream->adopted)
    (void)CUDA_CALL(stream->device, CU.StreamDestroy(stream->native));
  free(stream);
}

void *chg_cuda_stream_native(gpu_stream_t *stream) {
  return stream->native;
}

static status_t read_progress(CUresult result, bool *done) {
  *done = result == CUDA_SUCCESS;
  return result == CUDA_ERROR_NOT_READY ? CHPL_GPU_OK : cuda_check(result, "finish queued work");
}

status_t chg_cuda_stream_query(gpu_stream_t *stream, bool *idle) {
  return read_progress(CUDA_CALL(stream->device, CU.StreamQuery(stream->native)), idle);
}

status_t chg_cuda_stream_wait(gpu_stream_t *stream) {
  return cuda_check(CUDA_CALL(stream->device, CU.StreamSynchronize(stream->native)),
                    "finish queued work");
}

static status_t create_event(int device, unsigned flags, gpu_event_t **event) {
  VENDOR_NEW(event, "an event", .device = device);
  CUevent native = NULL;
  CUresult result = CUDA_CALL(device, CU.EventCreate(&native, flags));
  (*event)->native = native;
  return VENDOR_KEEP_IF(event, cuda_check(result, "create an event"));
}

status_t chg_cuda_event_create(int device, gpu_event_t **event) {
  return create_event(device, CU_EVENT_DISABLE_TIMING, event);
}

status_t chg_cuda_timer_create(int device, gpu_event_t **event) {
  return create_event(device, CU_EVENT_DEFAULT, event);
}

status_t chg_cuda_timer_elapsed(gpu_event_t *from, gpu_event_t *to, int64_t *ns) {
  float ms = 0;
  TRY(cuda_check(CUDA_CALL(from->device, CU.EventElapsedTime(&ms, from->native, to->native)),
                 "read a timer"));
  *ns = vendor_nanoseconds(ms);
  return CHPL_GPU_OK;
}

void chg_cuda_event_destroy(gpu_event_t *event) {
  (void)CUDA_CALL(event->device, CU.EventDestroy(event->native));
  free(event);
}

status_t chg_cuda_event_query(gpu_event_t *event, bool *done) {
  return read_progress(CUDA_CALL(event->device, CU.EventQuery(event->native)), done);
}

status_t chg_cuda_event_wait(gpu_event_t *event) {
  return cuda_check(CUDA_CALL(event->device, CU.EventSynchronize(event->native)),
                    "finish queued work");
}

static inline CUresult launch_kernel(CUstream stream, const launch_t *launch) {
  size_t size = launch->param_bytes;
  void *buffer[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, launch->params, CU_LAUNCH_PARAM_BUFFER_SIZE,
                    &size, CU_LAUNCH_PARAM_END};
  const uint32_t *grid = launch->grid, *block = launch->block;
  return CU.LaunchKernel((CUfunction)launch->function, grid[0], grid[1], grid[2], block[0],
                         block[1], block[2], launch->dynamic_shared, stream, launch->param_pointers,
                         launch->param_pointers || size == 0 ? NULL : buffer);
}

static inline CUresult enqueue(CUstream stream, const command_t *command) {
  switch (__builtin_expect(command->kind, COMMAND_LAUNCH)) {
  case COMMAND_LAUNCH:
    return launch_kernel(stream, &command->launch);
  case COMMAND_COPY:
    /* The addresses tell the driver the direction, and it goes through the host between devices
     * that are not peers. With host memory on both sides it keeps order, but may block. */
    return CU.MemcpyAsync(cuda_address(command->copy.dst.address),
                          cuda_address(command->copy.src.address), command->copy.size, stream);
  case COMMAND_SET:
    return CU.MemsetD8Async(cuda_address(command->set.address), command->set.value,
                            command->set.size, stream);
  case COMMAND_PREFETCH: {
    int to = command->prefetch.device;
    return CU.MemPrefetchAsync(cuda_address(command->prefetch.address), command->prefetch.size,
                               to < 0 ? CU_DEVICE_CPU : chg_cuda_devices[to].handle, stream);
  }
  case COMMAND_RECORD_EVENT:
    return CU.EventRecord(command->event->native, stream);
  case COMMAND_WAIT_EVENT:
    return CU.StreamWaitEvent(stream, command->event->native, 0);
  case COMMAND_SIGNAL: /* without flags, a system-wide fence comes before the write */
    return CU.StreamWriteValue64(stream, cuda_address(command->signal.address),
                                 command->signal.value, 0);
  default:
    return CU.GraphLaunch(command->graph->instance, stream);
  }
}

status_t chg_cuda_submit(gpu_stream_t *stream, const command_t *command) {
  CUresult result = CUDA_QUEUE(stream->device, enqueue(stream->native, command));
  return result == CUDA_SUCCESS ? CHPL_GPU_OK : chg_cuda_fail(result, vendor_action(command), NULL);
}
