#include "bench/mlir/passthrough.h"

#include "bench/driver.h"

const char *passed_ptx, *passed_kernel_name;

void *passed_mgpuModuleLoadJIT(void *text, int opt_level) {
  (void)opt_level;
  CUmodule module = NULL;
  passed_ptx = text;
  CU(cuModuleLoadData, &module, text);
  return module;
}

void *passed_mgpuModuleGetFunction(void *module, const char *name) {
  CUfunction function = NULL;
  passed_kernel_name = name;
  CU(cuModuleGetFunction, &function, module, name);
  return function;
}

void passed_mgpuModuleUnload(void *module) {
  CU(cuModuleUnload, module);
}

void *passed_mgpuStreamCreate(void) {
  CUstream stream = NULL;
  CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

void passed_mgpuStreamSynchronize(void *stream) {
  CU(cuStreamSynchronize, stream);
}

void passed_mgpuStreamDestroy(void *stream) {
  CU(cuStreamDestroy, stream);
}

void passed_mgpuLaunchKernel(void *function, intptr_t gx, intptr_t gy, intptr_t gz, intptr_t bx,
                             intptr_t by, intptr_t bz, int32_t shared_bytes, void *stream,
                             void **params, void **extra, size_t param_count) {
  (void)param_count;
  CU(cuLaunchKernel, function, (unsigned)gx, (unsigned)gy, (unsigned)gz, (unsigned)bx, (unsigned)by,
     (unsigned)bz, (unsigned)shared_bytes, stream, params, extra);
}
