/* The peer: each mgpu call of the loop is one call of the driver. Unlike MLIR's own wrappers, it
 * does not push and pop the context each time. */
#ifndef BENCH_MLIR_PASSTHROUGH_H
#define BENCH_MLIR_PASSTHROUGH_H

#include "runtime/mlir/mgpu.h"

/* What the loop last asked for. */
extern const char *passed_ptx, *passed_kernel_name;

__typeof__(mgpuModuleLoadJIT) passed_mgpuModuleLoadJIT;
__typeof__(mgpuModuleGetFunction) passed_mgpuModuleGetFunction;
__typeof__(mgpuModuleUnload) passed_mgpuModuleUnload;
__typeof__(mgpuStreamCreate) passed_mgpuStreamCreate;
__typeof__(mgpuStreamSynchronize) passed_mgpuStreamSynchronize;
__typeof__(mgpuStreamDestroy) passed_mgpuStreamDestroy;
__typeof__(mgpuLaunchKernel) passed_mgpuLaunchKernel;

#endif
