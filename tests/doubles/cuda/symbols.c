/* Every version of every function, by name and through cuGetProcAddress. Real drivers export
 * several under names that cuda.h hides with macros; calling the wrong one corrupts memory. */
#include <string.h>

#include "tests/doubles/cuda/api.h"

/* X(name, the version that brought this form, suffix of the exported symbol) */
/* clang-format off */
#define FOR_EACH_RIGHT(X) \
  X(cuCtxCreate, 3020, _v2) X(cuCtxDestroy, 4000, _v2) X(cuCtxDisablePeerAccess, 4000, ) \
  X(cuCtxEnablePeerAccess, 4000, ) X(cuCtxGetCurrent, 4000, ) X(cuCtxGetDevice, 2000, ) \
  X(cuCtxPopCurrent, 4000, _v2) X(cuCtxPushCurrent, 4000, _v2) X(cuCtxSetCurrent, 4000, ) \
  X(cuCtxSynchronize, 2000, ) X(cuDeviceCanAccessPeer, 4000, ) X(cuDeviceGet, 2000, ) \
  X(cuDeviceGetAttribute, 2000, ) X(cuDeviceGetCount, 2000, ) X(cuDeviceGetName, 2000, ) \
  X(cuDevicePrimaryCtxGetState, 7000, ) X(cuDevicePrimaryCtxRelease, 11000, _v2) \
  X(cuDevicePrimaryCtxRetain, 7000, ) X(cuDeviceTotalMem, 3020, _v2) \
  X(cuDriverGetVersion, 2020, ) X(cuEventCreate, 2000, ) X(cuEventDestroy, 4000, _v2) \
  X(cuEventQuery, 2000, ) X(cuEventRecord, 2000, ) X(cuEventSynchronize, 2000, ) \
  X(cuFuncGetAttribute, 2020, ) X(cuFuncGetParamInfo, 12040, ) X(cuFuncSetAttribute, 9000, ) \
  X(cuGetErrorName, 6000, ) X(cuGetErrorString, 6000, ) X(cuInit, 2000, ) \
  X(cuLaunchHostFunc, 10000, ) X(cuLaunchKernel, 4000, ) X(cuMemAlloc, 3020, _v2) \
  X(cuMemAllocAsync, 11020, ) X(cuMemAllocHost, 3020, _v2) X(cuMemAllocManaged, 6000, ) \
  X(cuMemFree, 3020, _v2) X(cuMemFreeHost, 2000, ) X(cuMemGetInfo, 3020, _v2) \
  X(cuMemHostAlloc, 2020, ) X(cuMemHostGetDevicePointer, 3020, _v2) X(cuMemHostGetFlags, 2030, ) \
  X(cuMemHostRegister, 6050, _v2) X(cuMemHostUnregister, 4000, ) X(cuMemcpyAsync, 4000, ) \
  X(cuMemsetD8Async, 3020, ) X(cuModuleGetFunction, 2000, ) X(cuModuleGetGlobal, 3020, _v2) \
  X(cuModuleLoadData, 2000, ) X(cuModuleLoadDataEx, 2010, ) X(cuModuleUnload, 2000, ) \
  X(cuPointerGetAttribute, 4000, ) X(cuPointerGetAttributes, 7000, ) X(cuStreamCreate, 2000, ) \
  X(cuStreamDestroy, 4000, _v2) X(cuStreamGetCtx, 9020, ) X(cuStreamQuery, 2000, ) \
  X(cuStreamSynchronize, 2000, ) X(cuStreamWaitEvent, 3020, ) \
  X(cuThreadExchangeStreamCaptureMode, 10010, ) X(cuStreamBeginCapture, 10010, _v2) \
  X(cuStreamEndCapture, 10000, ) X(cuGraphInstantiateWithFlags, 11040, ) X(cuGraphCreate, 10000, ) \
  X(cuGraphAddKernelNode, 10000, _v1) X(cuGraphExecKernelNodeSetParams, 10010, _v1) \
  X(cuGraphAddMemcpyNode, 10000, ) X(cuGraphAddMemsetNode, 10000, ) \
  X(cuGraphLaunch, 10000, ) X(cuGraphDestroy, 10000, ) X(cuGraphExecDestroy, 10000, ) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, ) \
  X(cuCtxGetLimit, 3010, ) X(cuCtxSetLimit, 3010, ) X(cuGraphAddDependencies, 12030, _edges) \
  X(cuStreamWriteValue64, 11070, _v2) \
  X(cuMemPrefetchAsync, 8000, _v1) X(cuEventElapsedTime, 2000, _v1)

#define FOR_EACH_WRONG(X) \
  X(cuCtxCreate, 2000, ) X(cuCtxCreate, 11040, _v3) X(cuCtxCreate, 12050, _v4) \
  X(cuCtxDestroy, 2000, ) X(cuCtxGetDevice, 13000, _v2) X(cuCtxPopCurrent, 2000, ) \
  X(cuCtxPushCurrent, 2000, ) X(cuCtxSynchronize, 13000, _v2) \
  X(cuDevicePrimaryCtxRelease, 7000, ) X(cuDeviceTotalMem, 2000, ) X(cuEventDestroy, 2000, ) \
  X(cuMemAlloc, 2000, ) X(cuMemAllocHost, 2000, ) X(cuMemFree, 2000, ) X(cuMemGetInfo, 2000, ) \
  X(cuMemHostGetDevicePointer, 2020, ) X(cuMemHostRegister, 4000, ) X(cuModuleGetGlobal, 2000, ) \
  X(cuStreamDestroy, 2000, ) X(cuStreamGetCtx, 12050, _v2) X(cuStreamBeginCapture, 10000, ) \
  X(cuGraphAddKernelNode, 12000, _v2) X(cuGraphExecKernelNodeSetParams, 12000, _v2) \
  X(cuMemPrefetchAsync, 12020, _v2) X(cuEventElapsedTime, 12080, _v2) \
  X(cuGraphAddDependencies, 10000, ) X(cuStreamWriteValue64, 9000, )

/* The primary context is shared, so nobody may call these. */
#define FOR_EACH_FORBIDDEN(X) \
  X(cuDevicePrimaryCtxReset, 7000, ) X(cuDevicePrimaryCtxReset, 11000, _v2) \
  X(cuDevicePrimaryCtxSetFlags, 7000, ) X(cuDevicePrimaryCtxSetFlags, 11000, _v2)
/* clang-format on */

#define DEFINE_TRAP(function, symbol, complaint)                                                   \
  DBL_EXPORT int function(void) __asm__(symbol);                                                   \
  int function(void) {                                                                             \
    DBL_CALL();                                                                                    \
    return dbl_violation(DBL_NOT_SUPPORTED, "%s %s", symbol, complaint);                           \
  }
#define DEFINE_WRONG(name, since, suffix)                                                          \
  DEFINE_TRAP(trap_##name##suffix, #name #suffix, "is the wrong version of this function")
#define DEFINE_FORBIDDEN(name, since, suffix)                                                      \
  DEFINE_TRAP(trap_##name##suffix, #name #suffix, "harms other users of the primary context")
FOR_EACH_WRONG(DEFINE_WRONG)
FOR_EACH_FORBIDDEN(DEFINE_FORBIDDEN)

#define RIGHT_ROW(name, since, suffix) {#name, since, (void *)name##suffix},
#define TRAP_ROW(name, since, suffix) {#name, since, (void *)trap_##name##suffix},
static const struct {
  const char *name;
  int since;
  void *address;
} forms[] = {FOR_EACH_RIGHT(RIGHT_ROW) FOR_EACH_WRONG(TRAP_ROW) FOR_EACH_FORBIDDEN(TRAP_ROW)};

DBL_EXPORT int get_proc_address(const char *name, void **address, int version,
                                cuuint64_t flags) __asm__("cuGetProcAddress");

int get_proc_address(const char *name, void **address, int version, cuuint64_t flags) {
  DBL_CALL();
  if (dbl_setting("INIT_RESULT", 0) == CUDA_ERROR_STUB_LIBRARY)
    return CUDA_ERROR_STUB_LIBRARY;
  DBL_TRY(dbl_inject(DBL_UNKNOWN));
  if (version > cuda_driver_version())
    return dbl_violation(DBL_INVALID_VALUE, "version %d is newer than the driver", version);
  if (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
    return dbl_cannot("per-thread default streams");
  int newest = 0;
  *address = NULL;
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
    if (strcmp(forms[i].name, name) == 0 && forms[i].since <= version && forms[i].since > newest) {
      newest = forms[i].since;
      *address = forms[i].address;
    }
  return DBL_OK;
}

DBL_EXPORT int get_proc_address_v2(const char *name, void **address, int version, cuuint64_t flags,
                                   int *missing) __asm__("cuGetProcAddress_v2");

int get_proc_address_v2(const char *name, void **address, int version, cuuint64_t flags,
                        int *missing) {
  DBL_TRY(get_proc_address(name, address, version, flags));
  if (missing)
    *missing = !*address;
  return DBL_OK;
}
