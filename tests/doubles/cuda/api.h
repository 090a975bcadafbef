/* What the CUDA double's entry points share. They are defined under their exported names, such as
 * cuMemAlloc_v2, so that the double is the same whichever cuda.h it is built with. */
#ifndef DOUBLE_CUDA_API_H
#define DOUBLE_CUDA_API_H

#pragma GCC visibility push(default)
#include <cuda.h>

/* Some versions of the header lack these, or rename them. */
/* NOLINTBEGIN(readability-redundant-declaration) */
CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned int flags, CUdevice dev);
CUresult cuEventElapsedTime_v1(float *pMilliseconds, CUevent hStart,
                               CUevent hEnd) __asm__("cuEventElapsedTime");
CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize);
CUresult cuGraphAddDependencies_edges(CUgraph hGraph, const CUgraphNode *from,
                                      const CUgraphNode *to, const unsigned char *edgeData,
                                      size_t numDependencies) __asm__("cuGraphAddDependencies_v2");
CUresult cuGraphAddKernelNode_v1(
    CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
    size_t numDependencies,
    const CUDA_KERNEL_NODE_PARAMS_v1 *nodeParams) __asm__("cuGraphAddKernelNode");
CUresult cuGraphExecKernelNodeSetParams_v1(
    CUgraphExec hGraphExec, CUgraphNode hNode,
    const CUDA_KERNEL_NODE_PARAMS_v1 *nodeParams) __asm__("cuGraphExecKernelNodeSetParams");
CUresult cuMemPrefetchAsync_v1(CUdeviceptr devPtr, size_t count, CUdevice dstDevice,
                               CUstream hStream) __asm__("cuMemPrefetchAsync");
/* NOLINTEND(readability-redundant-declaration) */
#pragma GCC visibility pop

#include "tests/doubles/common/module.h"

/* What a call needs before it does anything. */
enum {
  DRIVER = 0,    /* cuInit */
  CONTEXT = 1,   /* a live current context, whose device is not lost */
  FALLIBLE = 2,  /* it takes part in FAIL_CALL */
  ALLOCATES = 4, /* the same, and its usual failure is out-of-memory */
  UNSAFE = 8,    /* forbidden while another thread captures in the global mode */
};

int cuda_admit(unsigned needs);

#define CUDA_ENTRY(needs)                                                                          \
  DBL_CALL();                                                                                      \
  DBL_TRY(cuda_admit(needs))

/* The running call's context, after CUDA_ENTRY(CONTEXT). */
dbl_context_t *cuda_current(void);
/* A violation unless the stream is a real one, of the current context. */
int cuda_stream(CUstream handle, dbl_stream_t **stream);
/* Takes a launch's parameters from `extra`, which may be NULL. */
int cuda_read_extra(void **extra, launch_t *launch);

int cuda_driver_version(void);
/* 10 * major + minor. */
int cuda_capability(int device);
int cuda_check_device(CUdevice device);
bool cuda_is_sticky(int result);

enum { MAX_THREADS = 1024, OPT_IN_SHARED = 232448, REGISTERS = 65536 };

#define POINTER(address) ((void *)(uintptr_t)(address))
#define ADDRESS(pointer) ((CUdeviceptr)(uintptr_t)(pointer))

#endif
