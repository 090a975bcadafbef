/* The driver and its devices, which look like H100s. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/cuda/api.h"

const dbl_limits_t dbl_limits = {.max_grid = {INT32_MAX, 65535, 65535},
                                 .max_block = {MAX_THREADS, MAX_THREADS, 64},
                                 .default_shared = 48 << 10};

int cuda_driver_version(void) {
  return (int)dbl_setting("DRIVER_VERSION", 13000);
}

int cuda_capability(int device) {
  long usual = dbl_setting("CAPABILITY", 90);
  return (int)(device == dbl_settings.devices - 1 ? dbl_setting("LAST_CAPABILITY", usual) : usual);
}

int cuda_check_device(CUdevice device) {
  if (device >= 0 && device < dbl_settings.devices)
    return DBL_OK;
  return dbl_violation(CUDA_ERROR_INVALID_DEVICE, "there is no device %d", device);
}

static bool is_stub(void) {
  return dbl_setting("INIT_RESULT", 0) == CUDA_ERROR_STUB_LIBRARY;
}

CUresult cuDriverGetVersion(int *driverVersion) {
  DBL_CALL();
  if (is_stub())
    return CUDA_ERROR_STUB_LIBRARY;
  DBL_TRY(dbl_inject(DBL_UNKNOWN));
  *driverVersion = cuda_driver_version();
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned int Flags) {
  DBL_CALL();
  DBL_TRY(dbl_setting("INIT_RESULT", 0));
  DBL_TRY(dbl_inject(DBL_UNKNOWN));
  if (Flags != 0)
    return dbl_violation(DBL_INVALID_VALUE, "the flags must be 0");
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  if (dbl_settings.devices == 0 || (visible && (!*visible || *visible == '-')))
    return CUDA_ERROR_NO_DEVICE;
  dbl_start();
  return dbl_state();
}

CUresult cuDeviceGetCount(int *count) {
  CUDA_ENTRY(FALLIBLE);
  *count = (int)dbl_settings.devices;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  CUDA_ENTRY(FALLIBLE);
  DBL_TRY(cuda_check_device(ordinal));
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
  CUDA_ENTRY(FALLIBLE);
  DBL_TRY(cuda_check_device(dev));
  snprintf(name, (size_t)len, "CUDA driver double");
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice dev) {
  CUDA_ENTRY(FALLIBLE);
  DBL_TRY(cuda_check_device(dev));
  *bytes = dbl_memory_total();
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev) {
  CUDA_ENTRY(FALLIBLE);
  DBL_TRY(cuda_check_device(dev));
  DBL_TRY(cuda_check_device(peerDev));
  *canAccessPeer = dbl_settings.peers && dev != peerDev;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
  CUDA_ENTRY(FALLIBLE);
  DBL_TRY(cuda_check_device(dev));
#define HAS(name, value) [CU_DEVICE_ATTRIBUTE_##name] = (int)(value)
  const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
      HAS(CAN_MAP_HOST_MEMORY, 1),
      HAS(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
          dbl_settings.registers_in_place || dev + 1 < dbl_settings.devices),
      [122] = 1, /* CAN_USE_64_BIT_STREAM_MEM_OPS, which older headers number otherwise */
      HAS(CLOCK_RATE, 1000000),
      HAS(COMPUTE_CAPABILITY_MAJOR, cuda_capability(dev) / 10),
      HAS(COMPUTE_CAPABILITY_MINOR, cuda_capability(dev) % 10),
      HAS(CONCURRENT_KERNELS, 1),
      HAS(CONCURRENT_MANAGED_ACCESS, dbl_settings.concurrent_managed),
      HAS(GLOBAL_MEMORY_BUS_WIDTH, 5120),
      HAS(L2_CACHE_SIZE, 50 << 20),
      HAS(MANAGED_MEMORY, 1),
      HAS(MAXIMUM_TEXTURE1D_WIDTH, 131072),
      HAS(MAXIMUM_TEXTURE2D_HEIGHT, 65536),
      HAS(MAXIMUM_TEXTURE2D_WIDTH, 131072),
      HAS(MAXIMUM_TEXTURE3D_DEPTH, 16384),
      HAS(MAXIMUM_TEXTURE3D_HEIGHT, 16384),
      HAS(MAXIMUM_TEXTURE3D_WIDTH, 16384),
      HAS(MAX_BLOCK_DIM_X, dbl_limits.max_block[0]),
      HAS(MAX_BLOCK_DIM_Y, dbl_limits.max_block[1]),
      HAS(MAX_BLOCK_DIM_Z, dbl_limits.max_block[2]),
      HAS(MAX_GRID_DIM_X, dbl_limits.max_grid[0]),
      HAS(MAX_GRID_DIM_Y, dbl_limits.max_grid[1]),
      HAS(MAX_GRID_DIM_Z, dbl_limits.max_grid[2]),
      HAS(MAX_PITCH, INT32_MAX),
      HAS(MAX_REGISTERS_PER_BLOCK, REGISTERS),
      HAS(MAX_SHARED_MEMORY_PER_BLOCK, dbl_limits.default_shared),
      HAS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, OPT_IN_SHARED),
      HAS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, OPT_IN_SHARED + 1024),
      HAS(MAX_THREADS_PER_BLOCK, MAX_THREADS),
      HAS(MAX_THREADS_PER_MULTIPROCESSOR, 2048),
      HAS(MEMORY_CLOCK_RATE, 2619000),
      HAS(MEMORY_POOLS_SUPPORTED, 1),
      HAS(MULTIPROCESSOR_COUNT, 4),
      HAS(PCI_BUS_ID, dev + (int)dbl_setting("FIRST_BUS", 1)),
      HAS(TEXTURE_ALIGNMENT, 512),
      HAS(TEXTURE_PITCH_ALIGNMENT, 32),
      HAS(TOTAL_CONSTANT_MEMORY, 65536),
      HAS(UNIFIED_ADDRESSING, 1),
      HAS(WARP_SIZE, dbl_settings.warp_size),
  };
  if (attrib == 0 || attrib >= CU_DEVICE_ATTRIBUTE_MAX)
    return dbl_violation(DBL_INVALID_VALUE, "there is no attribute %d", (int)attrib);
  *pi = values[attrib];
  return CUDA_SUCCESS;
}

#define RESULT(name, sticky, words) {"CUDA_" #name, words, CUDA_##name, sticky}
static const struct result {
  const char *name, *words;
  CUresult number;
  bool sticky;
} results[] = {
    RESULT(SUCCESS, false, "no error"),
    RESULT(ERROR_ASSERT, true, "a kernel's assertion failed"),
    RESULT(ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, false, "no forward compatibility here"),
    RESULT(ERROR_CONTEXT_IS_DESTROYED, false, "the context is gone"),
    RESULT(ERROR_DEINITIALIZED, false, "the driver is shutting down"),
    RESULT(ERROR_DEVICE_UNAVAILABLE, false, "the device is busy"),
    RESULT(ERROR_ILLEGAL_ADDRESS, true, "an illegal memory access"),
    RESULT(ERROR_INVALID_CONTEXT, false, "invalid context"),
    RESULT(ERROR_INVALID_HANDLE, false, "invalid handle"),
    RESULT(ERROR_INVALID_IMAGE, false, "invalid image"),
    RESULT(ERROR_INVALID_PTX, false, "the PTX did not compile"),
    RESULT(ERROR_INVALID_VALUE, false, "invalid argument"),
    RESULT(ERROR_LAUNCH_FAILED, true, "a launch failed"),
    RESULT(ERROR_NOT_INITIALIZED, false, "not initialised"),
    RESULT(ERROR_NOT_SUPPORTED, false, "the driver double does not support this"),
    RESULT(ERROR_NO_BINARY_FOR_GPU, false, "no code for this device"),
    RESULT(ERROR_NO_DEVICE, false, "no device"),
    RESULT(ERROR_OUT_OF_MEMORY, false, "out of memory"),
    RESULT(ERROR_PEER_ACCESS_UNSUPPORTED, false, "the devices are not peers"),
    RESULT(ERROR_SYSTEM_DRIVER_MISMATCH, false, "the driver's parts do not match"),
    RESULT(ERROR_SYSTEM_NOT_READY, false, "the system is not ready"),
    RESULT(ERROR_UNKNOWN, false, "unknown error"),
    RESULT(ERROR_UNSUPPORTED_PTX_VERSION, false, "unsupported PTX version"),
};

static struct result look_up(int number) {
  for (size_t i = 0; i < sizeof results / sizeof *results; i++)
    if ((int)results[i].number == number)
      return results[i];
  return (struct result){0};
}

bool cuda_is_sticky(int result) {
  return look_up(result).sticky;
}

static CUresult answer(const char *text, const char **to) {
  if (is_stub())
    return CUDA_ERROR_STUB_LIBRARY;
  *to = text;
  return text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
  DBL_CALL();
  return answer(look_up((int)error).name, pStr);
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  DBL_CALL();
  return answer(look_up((int)error).words, pStr);
}
