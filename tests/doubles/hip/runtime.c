/* What every call goes through, and each thread's state: its device, last error and capture mode.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/common/probe.h"
#include "tests/doubles/hip/api.h"

/* HIP has no call that closes a device, so what is left at exit is what has leaked. */
static dbl_context_t contexts[DBL_MAX_DEVICES];

static _Thread_local int current;
static _Thread_local hipError_t last_error;
static _Thread_local hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;

int hip_release(void) {
  return 10 * hip_major + (int)dbl_setting("MINOR", hip_major == 5 ? 2 : hip_major == 6 ? 3 : 1);
}

const char *hip_target(void) {
  const char *target = getenv("GPU_DOUBLE_TARGET");
  return target && *target ? target : "gfx90a:sramecc+:xnack-";
}

dbl_context_t *hip_current(void) {
  contexts[current].device = current;
  contexts[current].open = true;
  return &contexts[current];
}

DBL_EXPORT bool gpu_double_has_used(int device) {
  return contexts[device].open;
}

int hip_check_device(int device) {
  if (device < 0 || device >= dbl_settings.devices)
    return dbl_violation(hipErrorInvalidDevice, "HIP has no device %d", device);
  return DBL_OK;
}

int hip_check_current(const dbl_context_t *owner, const char *what) {
  if (owner != &contexts[current])
    return dbl_violation(DBL_INVALID_HANDLE, "the %s is device %d's, but device %d is current",
                         what, owner->device, current);
  return DBL_OK;
}

/* One device's fault ends the process, or from ROCm 7 every device's work. */
static int fault(void) {
  int found = DBL_OK;
  for (int device = 0; device < DBL_MAX_DEVICES && !found; device++)
    found = dbl_lost[device];
  if (found && hip_major < 7) {
    fputs("driver double: Memory access fault by GPU\n", stderr);
    abort();
  }
  for (int device = 0; device < DBL_MAX_DEVICES && found; device++)
    dbl_lost[device] = found;
  return found;
}

static int start(void) {
  if (dbl_state() == DBL_OK)
    return DBL_OK;
  const char *visible = getenv("HIP_VISIBLE_DEVICES");
  if (dbl_settings.devices == 0 || (visible && *visible == '-'))
    return hip_major == 5 ? hipErrorInvalidDevice : hipErrorNoDevice;
  dbl_settings.warp_size = strncmp(hip_target(), "gfx1", 4) == 0 ? 32 : 64;
  dbl_start();
  return dbl_state();
}

int hip_admit(unsigned needs) {
  DBL_TRY(start());
  DBL_TRY(fault());
  if (needs & UNSAFE && capture_mode == hipStreamCaptureModeGlobal)
    DBL_TRY(dbl_check_nobody_captures());
  if (!(needs & (FALLIBLE | ALLOCATES)))
    return DBL_OK;
  int failure = dbl_inject(needs & ALLOCATES ? DBL_OUT_OF_MEMORY : DBL_UNKNOWN);
  if (failure == DBL_ILLEGAL_ADDRESS)
    dbl_lost[current] = failure;
  return failure;
}

hipError_t hip_answer(int result) {
  int failure = fault();
  hipError_t answer = (hipError_t)(failure ? failure : result);
  if (hip_major < 7 || (answer != hipSuccess && answer != hipErrorNotReady))
    last_error = answer;
  return answer;
}

hipError_t hipGetLastError(void) {
  DBL_CALL();
  hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

hipError_t hipInit(unsigned int flags) {
  ANSWER(FALLIBLE, flags ? dbl_violation(DBL_INVALID_VALUE, "hipInit takes no flags") : DBL_OK);
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion) {
  ANSWER(FALLIBLE,
         (*runtimeVersion = hip_major * 10000000 + hip_release() % 10 * 100000 + 21153, DBL_OK));
}

hipError_t hipGetDevice(int *deviceId) {
  ANSWER(RUNTIME, (*deviceId = current, DBL_OK));
}

static int set_device(int device) {
  DBL_TRY(hip_check_device(device));
  current = device;
  return DBL_OK;
}

hipError_t hipSetDevice(int deviceId) {
  ANSWER(RUNTIME, set_device(deviceId));
}

static int exchange_mode(hipStreamCaptureMode *mode) {
  hipStreamCaptureMode wanted = *mode;
  *mode = capture_mode;
  capture_mode = wanted;
  return DBL_OK;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
  ANSWER(RUNTIME, exchange_mode(mode));
}

static int synchronize(void) {
  for (int device = 0; device < DBL_MAX_DEVICES; device++)
    if (contexts[device].captures > 0)
      return dbl_violation(DBL_CAPTURE_UNSUPPORTED, "a stream of device %d is being captured",
                           device);
  return dbl_synchronize(hip_current());
}

hipError_t hipDeviceSynchronize(void) {
  ANSWER(FALLIBLE | UNSAFE, synchronize());
}

hipError_t hipDeviceReset(void) {
  ANSWER(RUNTIME, dbl_violation(DBL_NOT_SUPPORTED, "this harms other users of the device"));
}

static const char *name_of(hipError_t error) {
#define NAMED(name)                                                                                \
  case name:                                                                                       \
    return #name
  switch (error) {
    NAMED(hipSuccess);
    NAMED(hipErrorDeinitialized);
    NAMED(hipErrorHostMemoryAlreadyRegistered);
    NAMED(hipErrorIllegalAddress);
    NAMED(hipErrorInvalidHandle);
    NAMED(hipErrorInvalidKernelFile);
    NAMED(hipErrorInvalidValue);
    NAMED(hipErrorLaunchFailure);
    NAMED(hipErrorNoBinaryForGpu);
    NAMED(hipErrorNoDevice);
    NAMED(hipErrorNotInitialized);
    NAMED(hipErrorNotSupported);
    NAMED(hipErrorOutOfMemory);
    NAMED(hipErrorPeerAccessUnsupported);
  default:
    return "hipErrorUnknown";
  }
}

const char *hipGetErrorName(hipError_t hip_error) {
  return name_of(hip_error);
}

/* As in ROCm 5.2, the words are the name. */
const char *hipGetErrorString(hipError_t hipError) {
  return name_of(hipError);
}
