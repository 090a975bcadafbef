/* Turns HIP's results into our codes, and into words that a user can act on. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpu/amd/driver.h"

/* The result does not tell: "launch failure" can mean that nothing ran, and a kernel's fault can
 * show as "invalid value". But once a GPU has failed, every call gives that failure. */
static bool is_lost(hipError_t result) {
  return result == hipErrorIllegalAddress || result == hipErrorDeinitialized ||
         (HIP.started && hip_quietly(HIP.GetDevice(&(int){0})) == result);
}

static status_t code_for(hipError_t result) {
  if (is_lost(result))
    return CHPL_GPU_ERR_DEVICE_LOST;
  switch (result) {
  case hipErrorOutOfMemory:
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  case hipErrorContextIsDestroyed: /* said of a stream that is gone */
  case hipErrorInvalidConfiguration:
  case hipErrorInvalidHandle:
  case hipErrorInvalidValue:
  case hipErrorLaunchOutOfResources:
    return CHPL_GPU_ERR_INVALID;
  case hipErrorHostMemoryAlreadyRegistered:
    return CHPL_GPU_ERR_BAD_POINTER;
  case hipErrorInvalidImage:
  case hipErrorInvalidKernelFile:
  case hipErrorInvalidSource:
  case hipErrorNoBinaryForGpu:
  case hipErrorSharedObjectInitFailed:
  case hipErrorSharedObjectSymbolNotFound:
    return CHPL_GPU_ERR_BAD_IMAGE;
  case hipErrorInsufficientDriver:
  case hipErrorNoDevice:
  case hipErrorNotSupported:
  case hipErrorPeerAccessUnsupported:
    return CHPL_GPU_ERR_UNSUPPORTED;
  default:
    return CHPL_GPU_ERR_DEVICE;
  }
}

static void explain_no_device(char *text, size_t size) {
  static const char *const filters[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                        "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};
  const char *cause = access("/dev/kfd", R_OK | W_OK) == 0 ? ""
                      : errno == ENOENT ? ", and the amdgpu driver's /dev/kfd is missing"
                                        : ", and this user may not open /dev/kfd: join its group";
  size_t used = (size_t)snprintf(text, size, "; ROCm sees no AMD GPU%s", cause);
  for (size_t i = 0; i < sizeof filters / sizeof *filters && used < size; i++) {
    const char *value = getenv(filters[i]);
    if (value)
      used +=
          (size_t)snprintf(text + used, size - used, "; %s is set to \"%.60s\"", filters[i], value);
  }
}

status_t chg_amd_fail(hipError_t result, const char *action) {
  status_t code = code_for(result);
  char advice[512] = "";
  if (result == hipErrorNoDevice)
    explain_no_device(advice, sizeof advice);
  else if (code == CHPL_GPU_ERR_BAD_IMAGE)
    (void)snprintf(advice, sizeof advice, "; this is ROCm %d.%d, and AMD_LOG_LEVEL=1 shows its log",
                   ROCM_PARTS(HIP.version));
  return chg_fail(code, "cannot %s: %s (%s, %d)%s", action, HIP.GetErrorString(result),
                  HIP.GetErrorName(result), (int)result, advice);
}
