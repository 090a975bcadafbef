/* Loads code, and finds its kernels and globals. A gpu_function_t * is the driver's CUfunction. */
#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/context.h"
#include "gpu/cuda/operations.h"
#include "gpu/kernel_abi.h"
#include "gpu/vendor/objects.h"
#include "runtime/formats/reader.h"

enum { BINARY_ALIGNMENT = 8, LOG_BYTES = 2048 };

typedef struct layout {
  struct layout *next;
  code_param_t params[];
} layout_t;

struct gpu_module {
  int device;
  CUmodule native;
  const code_t *code;
  int max_shared; /* per block, once a kernel has opted in */
  char *copy;     /* of the code, if the driver could not take it in place */
  _Atomic(layout_t *) layouts;
};

static bool is_ascii(const unsigned char *text, size_t size) {
  unsigned char seen = 0;
  for (size_t i = 0; i < size; i++)
    seen |= text[i];
  return isascii(seen);
}

/* The driver takes no length: text must end in NUL, and binaries are read as aligned structures.
 * Its assembler refuses any byte outside ASCII, be it in a BOM, a comment or a file name. */
static status_t prepare_image(const code_t *code, gpu_module_t *module, const void **image) {
  bool text = code->format == CODE_PTX;
  *image = code->bytes;
  if (text ? code->nul_follows && is_ascii(code->bytes, code->size)
           : (uintptr_t)code->bytes % BINARY_ALIGNMENT == 0)
    return CHPL_GPU_OK;
  char *copy = malloc(code->size + 1);
  if (!copy)
    return vendor_out_of_memory("device code");
  memcpy(copy, code->bytes, code->size);
  copy[code->size] = '\0';
  for (size_t i = 0; text && i < code->size; i++)
    if (!isascii(copy[i]))
      copy[i] = ' ';
  *image = module->copy = copy;
  return CHPL_GPU_OK;
}

static status_t load(int device, const code_t *code, gpu_module_t *module) {
  TRY(cuda_check(CU.DeviceGetAttribute(&module->max_shared,
                                       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                       chg_cuda_devices[device].handle),
                 "query the device"));
  const void *image = NULL;
  TRY(prepare_image(code, module, &image));
  char log[LOG_BYTES] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                            CU_JIT_GENERATE_LINE_INFO};
  void *values[] = {log, cuda_pointer(sizeof log - 1), cuda_pointer(1)};
  unsigned count = code->ours && code->format == CODE_PTX && strstr(image, "\t.loc\t") ? 3 : 2;
  CUresult result = CUDA_CALL(module->device,
                              CU.ModuleLoadDataEx(&module->native, image, count, options, values));
  if (result == CUDA_SUCCESS)
    return CHPL_GPU_OK;
  for (size_t end = strlen(log); end > 0 && isspace((unsigned char)log[end - 1]); end--)
    log[end - 1] = '\0';
  /* Here an invalid value can only be the image. */
  return chg_cuda_fail(result == CUDA_ERROR_INVALID_VALUE ? CUDA_ERROR_INVALID_IMAGE : result,
                       "load device code", log);
}

static void release(gpu_module_t *module) {
  for (layout_t *layout = module->layouts, *next; layout; layout = next) {
    next = layout->next;
    free(layout);
  }
  free(module->copy);
  free(module);
}

status_t chg_cuda_module_load(int device, const code_t *code, gpu_module_t **module) {
  gpu_module_t *made = calloc(1, sizeof *made);
  if (!made)
    return vendor_out_of_memory("device code");
  made->device = device;
  made->code = code;
  status_t status = load(device, code, made);
  if (status == CHPL_GPU_OK)
    *module = made;
  else
    release(made);
  return status;
}

void chg_cuda_module_unload(gpu_module_t *module) {
  (void)CUDA_CALL(module->device, CU.ModuleUnload(module->native));
  release(module);
}

/* The only way to count parameters is to ask for one too many. */
static CUresult count_params(CUfunction function, uint32_t *count) {
  size_t offset = 0;
  size_t size = 0;
  CUresult result;
  *count = 0;
  while ((result = CU.FuncGetParamInfo(function, *count, &offset, &size)) == CUDA_SUCCESS)
    ++*count;
  return result == CUDA_ERROR_INVALID_VALUE ? CUDA_SUCCESS : result;
}

static CUresult read_params(CUfunction function, uint32_t count, code_param_t *params) {
  CUresult result = CUDA_SUCCESS;
  for (uint32_t i = 0; i < count && result == CUDA_SUCCESS; i++) {
    size_t offset = 0;
    size_t size = 0;
    result = CU.FuncGetParamInfo(function, i, &offset, &size);
    params[i] = (code_param_t){.offset = (uint32_t)offset, .size = (uint32_t)size};
  }
  return result;
}

static status_t find_layout(gpu_module_t *module, CUfunction function, gpu_function_info_t *info) {
  static const char action[] = "read the kernel's parameters";
  uint32_t count = 0;
  CUresult counted = CUDA_CALL(module->device, count_params(function, &count));
  if (counted == CUDA_ERROR_NOT_SUPPORTED)
    return CHPL_GPU_OK;
  TRY(cuda_check(counted, action));
  layout_t *layout = malloc(sizeof *layout + count * sizeof *layout->params);
  if (!layout)
    return vendor_out_of_memory("device code");
  layout->next = atomic_exchange(&module->layouts, layout);
  TRY(cuda_check(CUDA_CALL(module->device, read_params(function, count, layout->params)), action));
  info->params_known = true;
  info->param_count = count;
  info->params = layout->params;
  return CHPL_GPU_OK;
}

/* Past 48 KiB of shared memory a kernel must opt in. Each launch still takes only what it asks. */
static CUresult prepare_function(const gpu_module_t *module, CUfunction function,
                                 gpu_function_info_t *info) {
  int threads = 0;
  int shared = 0;
  CUresult result =
      CU.FuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  if (result == CUDA_SUCCESS)
    result = CU.FuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  if (result == CUDA_SUCCESS && module->max_shared > shared)
    result = CU.FuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 module->max_shared - shared);
  /* The size of a kernel's clusters is an attribute of its node, which an update does not set. */
  int cluster_width = 0;
  if (result == CUDA_SUCCESS && chg_cuda_devices[module->device].major >= 9)
    result =
        CU.FuncGetAttribute(&cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function);
  *info = (gpu_function_info_t){.needs_own_node = cluster_width != 0,
                                .max_block_threads = (uint32_t)threads,
                                .static_shared = (uint32_t)shared};
  return result;
}

static bool awaits_prior(const code_t *code, const char *name) {
  const code_kernel_t *listed = chg_symbols_kernel(code->symbols, name);
  return CU.GraphAddDependencies && listed && listed->flags & KERNEL_AWAITS_PRIOR &&
         code->format == CODE_CUBIN &&
         strtol(code->target + strlen("sm_"), NULL, 10) >= FIRST_AWAITING_CAPABILITY;
}

status_t chg_cuda_module_function(gpu_module_t *module, const char *name, gpu_function_t **function,
                                  gpu_function_info_t *info) {
  *function = NULL;
  CUfunction found = NULL;
  const char *symbol = chg_kernel_symbol(module->code->symbols, name);
  CUresult result = CUDA_CALL(module->device, CU.ModuleGetFunction(&found, module->native, symbol));
  if (result == CUDA_ERROR_NOT_FOUND)
    return CHPL_GPU_OK;
  TRY(cuda_check(result, "load the kernel"));
  TRY(cuda_check(CUDA_CALL(module->device, prepare_function(module, found, info)),
                 "prepare the kernel"));
  info->awaits_prior = awaits_prior(module->code, name);
  /* Our own images carry their layouts. */
  if (CU.FuncGetParamInfo && !module->code->ours)
    TRY(find_layout(module, found, info));
  *function = (gpu_function_t *)found;
  return CHPL_GPU_OK;
}

static CUresult read_usage(CUfunction function, uint32_t block_threads, uint32_t dynamic_shared,
                           gpu_function_usage_t *usage) {
  CUresult result =
      CU.FuncGetAttribute((int *)&usage->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
  if (result == CUDA_SUCCESS)
    result = CU.FuncGetAttribute((int *)&usage->local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                 function);
  if (result == CUDA_SUCCESS)
    result = CU.OccupancyMaxActiveBlocksPerMultiprocessor((int *)&usage->resident_blocks, function,
                                                          (int)block_threads, dynamic_shared);
  return result;
}

status_t chg_cuda_function_usage(gpu_module_t *module, gpu_function_t *function,
                                 uint32_t block_threads, uint32_t dynamic_shared,
                                 gpu_function_usage_t *usage) {
  return cuda_check(CUDA_CALL(module->device, read_usage((CUfunction)function, block_threads,
                                                         dynamic_shared, usage)),
                    "ask what the kernel uses");
}

status_t chg_cuda_module_global(gpu_module_t *module, const char *name, void **address,
                                size_t *size) {
  CUdeviceptr found = 0;
  size_t bytes = 0;
  name = chg_global_symbol(module->code->symbols, name);
  CUresult result =
      CUDA_CALL(module->device, CU.ModuleGetGlobal(&found, &bytes, module->native, name));
  bool missing = result == CUDA_ERROR_NOT_FOUND;
  *address = missing ? NULL : cuda_pointer(found);
  *size = missing ? 0 : bytes;
  return missing ? CHPL_GPU_OK : cuda_check(result, "find the global");
}

/* The context has one size of stack for all kernels, other libraries' too, so it only grows. */
static CUresult grow_stacks(CUfunction function, size_t size) {
  static pthread_mutex_t growing = PTHREAD_MUTEX_INITIALIZER;
  int own_frame = 0;
  size_t present = 0;
  CUresult result = CU.FuncGetAttribute(&own_frame, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
  size += (size_t)own_frame + SPARE_STACK_BYTES;
  pthread_mutex_lock(&growing);
  if (result == CUDA_SUCCESS)
    result = CU.CtxGetLimit(&present, CU_LIMIT_STACK_SIZE);
  if (result == CUDA_SUCCESS && present < size)
    result = CU.CtxSetLimit(CU_LIMIT_STACK_SIZE, size);
  pthread_mutex_unlock(&growing);
  return result;
}

/* The driver sets a stack aside for every thread that the GPU can hold, so the usual one is small.
 * A thread has 512 KiB of local memory in all. */
status_t chg_cuda_reserve_stack(gpu_module_t *module, gpu_function_t *function, uint64_t wanted,
                                uint32_t *given) {
  enum { USUAL_BYTES = 16 << 10, MOST_BYTES = 480 << 10 };
  *given = wanted == UINT64_MAX ? USUAL_BYTES : wanted < MOST_BYTES ? (uint32_t)wanted : MOST_BYTES;
  return cuda_check(CUDA_CALL(module->device, grow_stacks((CUfunction)function, *given)),
                    "give each thread the stack that CHPL_GPU_STACK_SIZE asks for");
}
