/* Turns the driver's results into our codes, and into words that a user can act on. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/cuda/driver.h"

/* Older headers lack these. */
enum { ERROR_CONTAINED = 226, ERROR_TENSOR_MEMORY_LEAK = 721 };

static status_t code_for(CUresult result) {
  switch ((int)result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  case CUDA_ERROR_INVALID_VALUE:
  case CUDA_ERROR_INVALID_HANDLE:
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    return CHPL_GPU_ERR_INVALID;
  case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
    return CHPL_GPU_ERR_BAD_POINTER;
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_INVALID_PTX:
  case CUDA_ERROR_INVALID_SOURCE:
  case CUDA_ERROR_JIT_COMPILATION_DISABLED:
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_SHARED_OBJECT_INIT_FAILED:
  case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    return CHPL_GPU_ERR_BAD_IMAGE;
  case CUDA_ERROR_NO_DEVICE:
  case CUDA_ERROR_NOT_SUPPORTED:
  case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
  case CUDA_ERROR_STUB_LIBRARY:
  case CUDA_ERROR_TOO_MANY_PEERS:
    return CHPL_GPU_ERR_UNSUPPORTED;
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
  case CUDA_ERROR_DEINITIALIZED:
  case CUDA_ERROR_EXTERNAL_DEVICE:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_MPS_CLIENT_TERMINATED:
  case ERROR_CONTAINED:
  case ERROR_TENSOR_MEMORY_LEAK:
    return CHPL_GPU_ERR_DEVICE_LOST;
  default:
    return CHPL_GPU_ERR_DEVICE;
  }
}

static const char *advice_for(CUresult result) {
  switch (result) {
  case CUDA_ERROR_NOT_INITIALIZED:
    return "a process that was forked after its parent started CUDA cannot use it";
  case CUDA_ERROR_DEINITIALIZED:
    return "the process is exiting, and the driver has shut down";
  case CUDA_ERROR_STUB_LIBRARY:
    return "libcuda.so.1 is the CUDA toolkit's stub, not a driver";
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
    return "another process holds the GPU, or its compute mode forbids use: see nvidia-smi";
  case CUDA_ERROR_NO_DEVICE:
    return "the driver sees no NVIDIA GPU";
  case CUDA_ERROR_SYSTEM_NOT_READY:
    return "a service that the GPUs need, usually nvidia-fabricmanager, is not running";
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    return "libcuda.so.1 and the kernel module differ in version: reboot after a driver update, "
           "or take the other libcuda out of the library search path";
  case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
    return "this GPU cannot use the forward-compatibility libcuda: take the cuda-compat folder "
           "out of the library search path, or update the driver";
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    return "another library has reset the device";
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    return "the PTX is too new for this driver: update the driver, or build with an older toolkit";
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    return "the driver's libnvidia-ptxjitcompiler is missing";
  case CUDA_ERROR_JIT_COMPILATION_DISABLED:
    return "CUDA_DISABLE_PTX_JIT is set";
  default:
    return NULL;
  }
}

/* The driver may be half loaded, and leaves NULL for a result that it does not know. */
static const char *ask(PFN_cuGetErrorName_v6000 question, CUresult result, const char *otherwise) {
  const char *answer = NULL;
  return question && question(result, &answer) == CUDA_SUCCESS && answer ? answer : otherwise;
}

status_t chg_cuda_fail(CUresult result, const char *action, const char *log) {
  status_t code = code_for(result);
  const char *advice = advice_for(result);
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  char setting[256] = "";
  if (code == CHPL_GPU_ERR_BAD_IMAGE)
    (void)snprintf(setting, sizeof setting, "; the driver supports CUDA %d.%d",
                   CUDA_VERSION_PARTS(CU.version));
  else if (visible && (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_INVALID_DEVICE))
    (void)snprintf(setting, sizeof setting, "; CUDA_VISIBLE_DEVICES is set to \"%.200s\"", visible);
  bool has_log = log && *log;
  return chg_fail(code, "cannot %s: %s (%s, %d)%s%s%s%s%s", action,
                  ask(CU.GetErrorString, result, "the driver refused"),
                  ask(CU.GetErrorName, result, "CUDA error"), (int)result, advice ? "; " : "",
                  advice ? advice : "", setting, has_log ? "; its log says: " : "",
                  has_log ? log : "");
}
