/* Modules, functions and launches. */
#include <stdio.h>

#include "tests/doubles/cuda/image.h"

static int load(CUmodule *module, const char *bytes, char *log, size_t log_size) {
  cuda_image_t image = {0};
  int result = cuda_read_image(bytes, &image);
  if (log)
    snprintf(log, log_size, "%s", image.log);
  if (result == DBL_OK)
    return dbl_module_load(cuda_current(), bytes, image.contents, (dbl_module_t **)module);
  dbl_contents_free(&image.contents);
  return result;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  CUDA_ENTRY(CONTEXT | ALLOCATES | UNSAFE);
  return load(module, image, NULL, 0);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned int numOptions,
                            CUjit_option *options, void **optionValues) {
  CUDA_ENTRY(CONTEXT | ALLOCATES | UNSAFE);
  char *log = NULL;
  size_t log_size = 0;
  for (unsigned i = 0; i < numOptions; i++) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
      log = optionValues[i];
    else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      log_size = (uintptr_t)optionValues[i];
  }
  return load(module, image, log, log_size);
}

CUresult cuModuleUnload(CUmodule hmod) {
  CUDA_ENTRY(CONTEXT | UNSAFE);
  return dbl_module_unload((dbl_module_t *)hmod);
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  return dbl_module_entry((dbl_module_t *)hmod, name, (dbl_entry_t **)hfunc);
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
  CUDA_ENTRY(CONTEXT | FALLIBLE);
  const dbl_block_t *block;
  DBL_TRY(dbl_module_global((dbl_module_t *)hmod, name, &block));
  if (dptr)
    *dptr = ADDRESS(block->base);
  if (bytes)
    *bytes = block->size;
  return CUDA_SUCCESS;
}

/* Starts a call that works on `entry`. */
#define FUNCTION_ENTRY(handle)                                                                     \
  CUDA_ENTRY(CONTEXT | FALLIBLE);                                                                  \
  dbl_entry_t *entry = (dbl_entry_t *)(handle);                                                    \
  DBL_TRY(dbl_entry_check(entry))

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
  FUNCTION_ENTRY(hfunc);
  if (attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    *pi = (int)entry->kernel->max_threads;
  else if (attrib == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
    *pi = (int)entry->kernel->static_shared;
  else if (attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    *pi = (int)entry->max_dynamic_shared;
  else if (attrib == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ||
           attrib == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)
    *pi = 0;
  else if (attrib == CU_FUNC_ATTRIBUTE_NUM_REGS)
    *pi = REGISTERS / MAX_THREADS; /* the most with which any block fits */
  else
    return dbl_cannot("function attribute %d", (int)attrib);
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize) {
  FUNCTION_ENTRY(func);
  return dbl_occupancy(entry, blockSize, dynamicSMemSize, OPT_IN_SHARED, numBlocks);
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  FUNCTION_ENTRY(hfunc);
  if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    return dbl_cannot("function attribute %d", (int)attrib);
  if ((uint32_t)value > OPT_IN_SHARED - entry->kernel->static_shared)
    return dbl_violation(DBL_INVALID_VALUE, "%d bytes of dynamic shared memory do not fit", value);
  entry->max_dynamic_shared = (uint32_t)value;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize) {
  FUNCTION_ENTRY(func);
  if (cuda_driver_version() < 12040)
    return dbl_violation(DBL_NOT_SUPPORTED, "this driver is older than the function");
  if (paramIndex >= entry->kernel->param_count)
    return CUDA_ERROR_INVALID_VALUE;
  *paramOffset = entry->kernel->params[paramIndex].offset;
  if (paramSize)
    *paramSize = entry->kernel->params[paramIndex].size;
  return CUDA_SUCCESS;
}

int cuda_read_extra(void **extra, launch_t *launch) {
  if (launch->param_pointers && extra)
    return dbl_violation(DBL_INVALID_VALUE, "the parameters are given in two ways");
  for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      launch->params = extra[1];
    else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
      launch->param_bytes = *(size_t *)extra[1];
    else
      return dbl_violation(DBL_INVALID_VALUE, "unknown key %p in `extra`", *extra);
  }
  return DBL_OK;
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                        unsigned int gridDimZ, unsigned int blockDimX, unsigned int blockDimY,
                        unsigned int blockDimZ, unsigned int sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra) {
  CUDA_ENTRY(CONTEXT | FALLIBLE);
  dbl_stream_t *stream;
  DBL_TRY(cuda_stream(hStream, &stream));
  launch_t launch = {.function = (gpu_function_t *)f,
                     .grid = {gridDimX, gridDimY, gridDimZ},
                     .block = {blockDimX, blockDimY, blockDimZ},
                     .dynamic_shared = sharedMemBytes,
                     .param_pointers = kernelParams};
  DBL_TRY(cuda_read_extra(extra, &launch));
  return dbl_launch(stream, &launch);
}
