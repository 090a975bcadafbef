/* Calls the CUDA driver as another library in the process would. */
#ifndef DOUBLE_CUDA_FOREIGN_H
#define DOUBLE_CUDA_FOREIGN_H

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/isolated.h"

/* NOLINTNEXTLINE(readability-redundant-declaration): cuda.h 13 lacks it. */
CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned int flags, CUdevice dev);

#define RUN_ON_CUDA(tests, argv)                                                                   \
  run_isolated("libcuda.so.1", tests, sizeof(tests) / sizeof *(tests), argv)

#define POINTER(address) ((void *)(uintptr_t)(address))
#define ADDRESS(pointer) ((CUdeviceptr)(uintptr_t)(pointer))

/* Two kernels and a global. Only a real driver can run it. */
#define SAMPLE_PTX(version)                                                                        \
  ".version " version "\n.target sm_70\n.address_size 64\n"                                        \
  ".visible .global .align 4 .b8 table[12];\n"                                                     \
  ".visible .entry mixed(.param .u8 a, .param .u64 b, .param .u16 c)\n{\n  ret;\n}\n"              \
  ".visible .entry tiled(.param .u32 n)\n.maxntid 128, 1, 1\n{\n"                                  \
  "  .reg .b32 %r<2>;\n  .shared .align 4 .b8 tile[1024];\n  ld.param.u32 %r1, [n];\n"             \
  "  st.volatile.shared.u32 [tile], %r1;\n  ret;\n}\n"

static inline void need_gpu(void) {
  if (DRIVER(cuInit)(0) != CUDA_SUCCESS && !driver_is_double())
    skip_because("the driver has no GPU");
}

/* Makes device 0's primary context current. */
static inline CUcontext enter_primary(void) {
  need_gpu();
  CUcontext context;
  MUST(cuDevicePrimaryCtxRetain, &context, 0);
  MUST(cuCtxSetCurrent, context);
  return context;
}

static inline void leave_primary(void) {
  MUST(cuCtxSetCurrent, NULL);
  MUST(cuDevicePrimaryCtxRelease, 0);
}

static inline CUcontext current_context(void) {
  CUcontext context;
  MUST(cuCtxGetCurrent, &context);
  return context;
}

static inline bool has_context(CUdevice device) {
  unsigned flags;
  int active;
  MUST(cuDevicePrimaryCtxGetState, device, &flags, &active);
  return active;
}

static inline CUstream new_stream(void) {
  CUstream stream;
  MUST(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

static inline CUdeviceptr alloc_from_driver_pool(size_t size) {
  CUstream stream = new_stream();
  CUdeviceptr block;
  MUST(cuMemAllocAsync, &block, size, stream);
  MUST(cuStreamSynchronize, stream);
  MUST(cuStreamDestroy, stream);
  return block;
}

/* 0 for memory that the driver does not know. */
static inline unsigned memory_type(const void *address) {
  unsigned type = 0;
  MUST(cuPointerGetAttributes, 1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
       &(void *){&type}, ADDRESS(address));
  return type;
}

#endif
