/* Streams, and the work that is queued on them. */
#include "gpu/amd/device.h"
#include "gpu/amd/driver.h"
#include "gpu/amd/operations.h"
#include "gpu/vendor/objects.h"

enum { LEGACY_STREAM = 1 }; /* older headers lack its name */

status_t chg_amd_stream_create(int device, gpu_stream_t **stream) {
  VENDOR_NEW(stream, "a stream", .device = device);
  hipStream_t native = NULL;
  hipError_t result = HIP_CALL(device, HIP.StreamCreateWithFlags(&native, hipStreamNonBlocking));
  (*stream)->native = native;
  return VENDOR_KEEP_IF(stream, hip_check(result, "create a stream"));
}

static hipError_t find_owner(hipStream_t stream, int *owner) {
  *owner = HIP.GetStreamDeviceId(stream);
  return *owner < 0 ? hipErrorInvalidHandle : hipSuccess;
}

status_t chg_amd_stream_adopt(int device, void *native, gpu_stream_t **stream) {
  if (native == hipStreamPerThread)
    return vendor_refuse_per_thread_stream();
  /* HIP takes hipStreamLegacy for an address in several calls, but NULL means the same. */
  if ((uintptr_t)native == LEGACY_STREAM)
    native = NULL;
  int owner = -1;
  TRY(hip_check(HIP_CALL(device, find_owner(native, &owner)), "adopt the stream"));
  if (owner != device)
    return chg_fail(CHPL_GPU_ERR_INVALID, "the stream was made on device %d, not on device %d",
                    owner, device);
  VENDOR_NEW(stream, "a stream", .native = native, .device = device, .adopted = true);
  return CHPL_GPU_OK;
}

void chg_amd_stream_destroy(gpu_stream_t *stream) {
  chg_amd_events_leave(stream);
  if (!stream->adopted)
    (void)HIP_CALL(stream->device, HIP.StreamDestroy(stream->native));
  free(stream);
}

void *chg_amd_stream_native(gpu_stream_t *stream) {
  return stream->native;
}

status_t chg_amd_stream_query(gpu_stream_t *stream, bool *idle) {
  return hip_progress(HIP_CALL(stream->device, HIP.StreamQuery(stream->native)), idle);
}

status_t chg_amd_stream_wait(gpu_stream_t *stream) {
  return hip_finished(HIP_CALL(stream->device, HIP.StreamSynchronize(stream->native)));
}

/* The addresses tell HIP the direction and the devices. */
status_t chg_amd_copy(gpu_stream_t *stream, gpu_place_t dst, gpu_place_t src, size_t size) {
  return hip_check(HIP_QUEUE(stream->device, HIP.MemcpyAsync(dst.address, src.address, size,
                                                             hipMemcpyDefault, stream->native)),
                   "copy memory");
}

status_t chg_amd_set(gpu_stream_t *stream, void *address, uint8_t value, size_t size) {
  return hip_check(HIP_QUEUE(stream->device, HIP.MemsetAsync(address, value, size, stream->native)),
                   "set memory");
}

status_t chg_amd_prefetch(gpu_stream_t *stream, const void *address, size_t size, int device) {
  int to = device < 0 ? hipCpuDeviceId : device;
  return hip_check(
      HIP_QUEUE(stream->device, HIP.MemPrefetchAsync(address, size, to, stream->native)),
      "prefetch memory");
}

status_t chg_amd_launch(gpu_stream_t *stream, const gpu_launch_t *launch) {
  size_t size = launch->param_bytes;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, (void *)launch->params,
                   HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  hipError_t result = HIP_QUEUE(
      stream->device,
      HIP.ModuleLaunchKernel((hipFunction_t)launch->function, launch->grid[0], launch->grid[1],
                             launch->grid[2], launch->block[0], launch->block[1], launch->block[2],
                             launch->dynamic_shared, stream->native, launch->param_pointers,
                             launch->param_pointers || size == 0 ? NULL : extra));
  return hip_check(result, "launch the kernel");
}
