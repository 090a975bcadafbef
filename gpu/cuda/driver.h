/* The CUDA driver, opened at run time: its entry points, and what its results mean. */
#ifndef CHG_CUDA_DRIVER_H
#define CHG_CUDA_DRIVER_H

#include <cuda.h>
#include <cudaTypedefs.h>

#include "gpu/backend.h"

#if CUDA_VERSION < 12030
enum { CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1 };
typedef struct {
  unsigned char from_port, to_port, type, reserved[5];
} CUgraphEdgeData;
typedef CUresult (*PFN_cuGraphAddDependencies_v12030)(CUgraph, const CUgraphNode *,
                                                      const CUgraphNode *, const CUgraphEdgeData *,
                                                      size_t);
#endif
#if CUDA_VERSION < 12040
typedef CUresult (*PFN_cuFuncGetParamInfo_v12040)(CUfunction, size_t, size_t *, size_t *);
#endif

/* Drivers know their functions by name and by the version that gave each its prototype, so the same
 * pair picks both the type and the address. Without "cu", cuda.h's renaming macros leave the names
 * alone. One that is newer than CUDA_OLDEST_DRIVER may be NULL. */
enum { CUDA_OLDEST_DRIVER = 11040 };
#define CUDA_FOR_EACH_FUNCTION(X)                                                                  \
  X(CtxDisablePeerAccess, 4000)                                                                    \
  X(CtxEnablePeerAccess, 4000)                                                                     \
  X(CtxGetCurrent, 4000)                                                                           \
  X(CtxGetLimit, 3010)                                                                             \
  X(CtxPopCurrent, 4000)                                                                           \
  X(CtxPushCurrent, 4000)                                                                          \
  X(CtxSetCurrent, 4000)                                                                           \
  X(CtxSetLimit, 3010)                                                                             \
  X(CtxSynchronize, 2000)                                                                          \
  X(DeviceCanAccessPeer, 4000)                                                                     \
  X(DeviceGet, 2000)                                                                               \
  X(DeviceGetAttribute, 2000)                                                                      \
  X(DeviceGetCount, 2000)                                                                          \
  X(DeviceGetName, 2000)                                                                           \
  X(DevicePrimaryCtxGetState, 7000)                                                                \
  X(DevicePrimaryCtxRelease, 11000)                                                                \
  X(DevicePrimaryCtxRetain, 7000)                                                                  \
  X(DeviceTotalMem, 3020)                                                                          \
  X(EventCreate, 2000)                                                                             \
  X(EventDestroy, 4000)                                                                            \
  X(EventElapsedTime, 2000)                                                                        \
  X(EventQuery, 2000)                                                                              \
  X(EventRecord, 2000)                                                                             \
  X(EventSynchronize, 2000)                                                                        \
  X(FuncGetAttribute, 2020)                                                                        \
  X(FuncGetParamInfo, 12040)                                                                       \
  X(FuncSetAttribute, 9000)                                                                        \
  X(GetErrorName, 6000)                                                                            \
  X(GetErrorString, 6000)                                                                          \
  X(GraphAddDependencies, 12030)                                                                   \
  X(GraphAddKernelNode, 10000)                                                                     \
  X(GraphAddMemcpyNode, 10000)                                                                     \
  X(GraphAddMemsetNode, 10000)                                                                     \
  X(GraphCreate, 10000)                                                                            \
  X(GraphDestroy, 10000)                                                                           \
  X(GraphExecDestroy, 10000)                                                                       \
  X(GraphExecKernelNodeSetParams, 10010)                                                           \
  X(GraphInstantiateWithFlags, 11040)                                                              \
  X(GraphLaunch, 10000)                                                                            \
  X(LaunchKernel, 4000)                                                                            \
  X(MemAlloc, 3020)                                                                                \
  X(MemAllocManaged, 6000)                                                                         \
  X(MemFree, 3020)                                                                                 \
  X(MemFreeHost, 2000)                                                                             \
  X(MemGetInfo, 3020)                                                                              \
  X(MemHostAlloc, 2020)                                                                            \
  X(MemHostGetDevicePointer, 3020)                                                                 \
  X(MemHostRegister, 6050)                                                                         \
  X(MemHostUnregister, 4000)                                                                       \
  X(MemPrefetchAsync, 8000)                                                                        \
  X(MemcpyAsync, 4000)                                                                             \
  X(MemsetD8Async, 3020)                                                                           \
  X(ModuleGetFunction, 2000)                                                                       \
  X(ModuleGetGlobal, 3020)                                                                         \
  X(ModuleLoadDataEx, 2010)                                                                        \
  X(ModuleUnload, 2000)                                                                            \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                               \
  X(PointerGetAttributes, 7000)                                                                    \
  X(StreamCreate, 2000)                                                                            \
  X(StreamDestroy, 4000)                                                                           \
  X(StreamGetCtx, 9020)                                                                            \
  X(StreamQuery, 2000)                                                                             \
  X(StreamSynchronize, 2000)                                                                       \
  X(StreamWaitEvent, 3020)                                                                         \
  X(StreamWriteValue64, 11070)                                                                     \
  X(ThreadExchangeStreamCaptureMode, 10010)

typedef struct {
  int version; /* 1000 * major + 10 * minor */
#define CUDA_MEMBER(name, since) PFN_cu##name##_v##since name;
  CUDA_FOR_EACH_FUNCTION(CUDA_MEMBER)
#undef CUDA_MEMBER
} cuda_driver_t;

extern cuda_driver_t chg_cuda_driver;
#define CU chg_cuda_driver

/* The two arguments for "%d.%d". */
#define CUDA_VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10

/* Fills CU and initialises the driver. */
status_t chg_cuda_open_driver(void);

/* Fails with "cannot <action>: " and what `result` means, then the compiler's `log` if not NULL. */
__attribute__((cold)) status_t chg_cuda_fail(CUresult result, const char *action, const char *log);

static inline status_t cuda_check(CUresult result, const char *action) {
  return result == CUDA_SUCCESS ? CHPL_GPU_OK : chg_cuda_fail(result, action, NULL);
}

static inline CUdeviceptr cuda_address(const void *pointer) {
  return (CUdeviceptr)(uintptr_t)pointer;
}

static inline void *cuda_pointer(CUdeviceptr address) {
  return (void *)(uintptr_t)address;
}

#endif
