/* Launching a kernel, with the grid and the arguments as MLIR's code gives them. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "runtime/mlir/call.h"

/* Makes the launch's config, or gives NULL after an error. */
static void *configure(void *kernel, const intptr_t blocks[3], const intptr_t sides[3],
                       int32_t shared_bytes) {
  int64_t threads[3];
  int block[3];
  for (int d = 0; d < 3; d++) {
    if (blocks[d] < 0 || sides[d] < 1 || sides[d] > INT_MAX ||
        __builtin_mul_overflow(blocks[d], sides[d], &threads[d])) {
      chpl_gpu_fail(CHPL_GPU_ERR_INVALID,
                    "no launch can have %" PRIdPTR " blocks of %" PRIdPTR " threads in %c",
                    blocks[d], sides[d], "xyz"[d]);
      return NULL;
    }
    block[d] = (int)sides[d];
  }
  if (shared_bytes >= 0)
    return chpl_gpu_kernel_cfg(kernel, threads, block, (size_t)shared_bytes, 0, 0);
  chpl_gpu_fail(CHPL_GPU_ERR_INVALID, "the size of dynamic shared memory is %d", shared_bytes);
  return NULL;
}

/* Generated code passes the host's address of registered memory. Parameters have no types, so any
 * of 8 bytes that holds such an address counts as a pointer. */
static void pass(void *config, void *kernel, int index, void *value) {
  void *address = NULL;
  if (chg_addresses_differ && value &&
      index < chpl_gpu_kernel_stat(kernel, CHPL_GPU_KERNEL_PARAMS, 0, 0) &&
      chpl_gpu_kernel_param_size(kernel, index, 0, 0) == sizeof address)
    memcpy((void *)&address, value, sizeof address);
  if (address && chpl_gpu_ptr_kind(address) == CHPL_GPU_PTR_REGISTERED)
    chpl_gpu_arg_value(config, (void *)&(void *){chpl_gpu_device_address(address)}, sizeof address);
  else
    chpl_gpu_arg_pass(config, value);
}

void mgpuLaunchKernel(void *function, intptr_t gx, intptr_t gy, intptr_t gz, intptr_t bx,
                      intptr_t by, intptr_t bz, int32_t shared_bytes, void *stream, void **params,
                      void **extra, size_t param_count) {
  BEGIN_CALL(__func__);
  if (extra || (param_count && !params)) {
    chpl_gpu_fail(CHPL_GPU_ERR_UNSUPPORTED, "the arguments must be in `params`, not in `extra`");
  } else if (chg_token_use(&call, stream)) {
    void *config =
        configure(function, (intptr_t[]){gx, gy, gz}, (intptr_t[]){bx, by, bz}, shared_bytes);
    for (size_t i = 0; i < param_count && !chg_call_failed(&call); i++)
      pass(config, function, (int)i, params[i]);
    if (!chg_call_failed(&call))
      chpl_gpu_launch_kernel(config);
    chpl_gpu_deinit_kernel_cfg(config);
  }
}
