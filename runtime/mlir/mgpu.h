/* The functions that MLIR's lowering of the gpu dialect calls; docs/mlir.md describes them. They
 * are declared by the generated code itself, so this header is not installed. */
#ifndef CHG_MLIR_MGPU_H
#define CHG_MLIR_MGPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  void *allocated;
  char *data;
  int64_t offset;  /* in elements, as strides are */
  int64_t shape[]; /* the sizes, then the strides */
} mgpu_memref_t;

#pragma GCC visibility push(default)

void *mgpuModuleLoad(void *data, size_t size);
void *mgpuModuleLoadJIT(void *text, int opt_level);
void mgpuModuleUnload(void *module);
void *mgpuModuleGetFunction(void *module, const char *name);
void mgpuLaunchKernel(void *function, intptr_t gx, intptr_t gy, intptr_t gz, intptr_t bx,
                      intptr_t by, intptr_t bz, int32_t shared_bytes, void *stream, void **params,
                      void **extra, size_t param_count);

void *mgpuStreamCreate(void);
void mgpuStreamDestroy(void *stream);
void mgpuStreamSynchronize(void *stream);
void mgpuStreamWaitEvent(void *stream, void *event);
void *mgpuEventCreate(void);
void mgpuEventDestroy(void *event);
void mgpuEventSynchronize(void *event);
void mgpuEventRecord(void *event, void *stream);

void *mgpuMemAlloc(uint64_t size, void *stream, bool host_shared);
void mgpuMemFree(void *block, void *stream);
void mgpuMemcpy(void *dst, void *src, size_t size, void *stream);
void mgpuMemset16(void *dst, unsigned short value, size_t count, void *stream);
void mgpuMemset32(void *dst, unsigned value, size_t count, void *stream);

void mgpuMemHostRegister(void *memory, uint64_t size);
void mgpuMemHostUnregister(void *memory);
void mgpuMemHostRegisterMemRef(int64_t rank, const mgpu_memref_t *memref, int64_t element_size);
void mgpuMemHostUnregisterMemRef(int64_t rank, const mgpu_memref_t *memref, int64_t element_size);

void mgpuSetDefaultDevice(int32_t device);

#pragma GCC visibility pop
#endif
