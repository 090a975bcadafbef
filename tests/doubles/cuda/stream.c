/* Streams, events, copies and fills. */
#include "tests/doubles/common/graph.h"
#include "tests/doubles/cuda/api.h"

static bool is_default(CUstream handle) {
  return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

int cuda_stream(CUstream handle, dbl_stream_t **stream) {
  *stream = (dbl_stream_t *)handle;
  if (is_default(handle))
    return dbl_violation(DBL_NOT_SUPPORTED, "the default stream waits for other libraries' work");
  dbl_context_t *context;
  DBL_TRY(dbl_stream_context(*stream, &context));
  if (context != cuda_current())
    return dbl_violation(DBL_INVALID_HANDLE, "the stream's context is not the current one");
  return DBL_OK;
}

/* Starts a call that works on `stream`. */
#define STREAM_ENTRY(needs, handle)                                                                \
  CUDA_ENTRY(CONTEXT | (needs));                                                                   \
  dbl_stream_t *stream;                                                                            \
  DBL_TRY(cuda_stream(handle, &stream))

CUresult cuStreamCreate(CUstream *phStream, unsigned int Flags) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  if (dbl_setting("BLOCKING_STREAMS", 0) && Flags != CU_STREAM_DEFAULT)
    return dbl_violation(DBL_NOT_SUPPORTED, "a non-blocking stream races with the default stream");
  if (!dbl_setting("BLOCKING_STREAMS", 0) && Flags != CU_STREAM_NON_BLOCKING)
    return dbl_violation(DBL_NOT_SUPPORTED, "a blocking stream waits for the default stream");
  *phStream = (CUstream)dbl_stream_create(cuda_current());
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream hStream) {
  CUDA_ENTRY(DRIVER);
  return dbl_stream_destroy((dbl_stream_t *)hStream);
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
  CUDA_ENTRY(CONTEXT | FALLIBLE);
  dbl_context_t *context = cuda_current();
  if (!is_default(hStream))
    DBL_TRY(dbl_stream_context((dbl_stream_t *)hStream, &context));
  *pctx = (CUcontext)context;
  return CUDA_SUCCESS;
}

/* How often a caller polls depends on timing, so only a poll that succeeds is numbered. */
static int end_poll(int result) {
  return result == DBL_OK ? cuda_admit(CONTEXT | FALLIBLE) : result;
}

CUresult cuStreamQuery(CUstream hStream) {
  STREAM_ENTRY(UNSAFE, hStream);
  return end_poll(dbl_stream_query(stream));
}

CUresult cuStreamSynchronize(CUstream hStream) {
  STREAM_ENTRY(FALLIBLE | UNSAFE, hStream);
  return dbl_stream_wait(stream);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned int Flags) {
  STREAM_ENTRY(FALLIBLE, hStream);
  return Flags ? dbl_cannot("flags for graphs") : dbl_stream_follow(stream, (dbl_event_t *)hEvent);
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData) {
  STREAM_ENTRY(FALLIBLE, hStream);
  return dbl_call_back(stream, fn, userData);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
  STREAM_ENTRY(FALLIBLE, hStream);
  return dbl_copy(stream, POINTER(dst), POINTER(src), ByteCount);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
  STREAM_ENTRY(FALLIBLE, hStream);
  return dbl_set(stream, POINTER(dstDevice), uc, N);
}

CUresult cuStreamWriteValue64_v2(CUstream hStream, CUdeviceptr addr, cuuint64_t value,
                                 unsigned int flags) {
  STREAM_ENTRY(FALLIBLE, hStream);
  return flags ? dbl_cannot("a write without its fence") : dbl_signal(stream, POINTER(addr), value);
}

CUresult cuMemPrefetchAsync_v1(CUdeviceptr devPtr, size_t count, CUdevice dstDevice,
                               CUstream hStream) {
  STREAM_ENTRY(FALLIBLE, hStream);
  return dbl_prefetch(stream, POINTER(devPtr), count, dstDevice);
}

CUresult cuStreamBeginCapture_v2(CUstream hStream, CUstreamCaptureMode mode) {
  STREAM_ENTRY(ALLOCATES, hStream);
  if (mode != CU_STREAM_CAPTURE_MODE_RELAXED)
    return dbl_violation(DBL_NOT_SUPPORTED, "this mode forbids calls that other code may make");
  return dbl_capture_begin(stream);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
  STREAM_ENTRY(DRIVER, hStream);
  return dbl_graph_end(stream, cuda_admit(CONTEXT | ALLOCATES), (dbl_graph_t **)phGraph);
}

CUresult cuEventCreate(CUevent *phEvent, unsigned int Flags) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  *phEvent = (CUevent)dbl_event_create(cuda_current(), !(Flags & CU_EVENT_DISABLE_TIMING));
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent hEvent) {
  CUDA_ENTRY(DRIVER);
  return dbl_event_destroy((dbl_event_t *)hEvent);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  STREAM_ENTRY(FALLIBLE, hStream);
  return dbl_event_record((dbl_event_t *)hEvent, stream);
}

CUresult cuEventQuery(CUevent hEvent) {
  CUDA_ENTRY(CONTEXT | UNSAFE);
  return end_poll(dbl_event_query((dbl_event_t *)hEvent));
}

CUresult cuEventSynchronize(CUevent hEvent) {
  CUDA_ENTRY(CONTEXT | FALLIBLE | UNSAFE);
  return dbl_event_wait((dbl_event_t *)hEvent);
}

CUresult cuEventElapsedTime_v1(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
  CUDA_ENTRY(CONTEXT | FALLIBLE | UNSAFE);
  return dbl_event_elapsed((dbl_event_t *)hStart, (dbl_event_t *)hEnd, pMilliseconds);
}
