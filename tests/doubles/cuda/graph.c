/* Building, changing and launching graphs. */
#include <string.h>

#include "tests/doubles/common/graph.h"
#include "tests/doubles/cuda/api.h"

CUresult cuGraphCreate(CUgraph *phGraph, unsigned int flags) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  if (flags)
    return dbl_violation(DBL_INVALID_VALUE, "a graph's flags must be 0");
  *phGraph = (CUgraph)dbl_graph_create(cuda_current());
  return CUDA_SUCCESS;
}

static int read_kernel(const CUDA_KERNEL_NODE_PARAMS_v1 *params, command_t *command) {
  *command = (command_t){COMMAND_LAUNCH,
                         .launch = {(gpu_function_t *)params->func,
                                    {params->gridDimX, params->gridDimY, params->gridDimZ},
                                    {params->blockDimX, params->blockDimY, params->blockDimZ},
                                    params->sharedMemBytes,
                                    .param_pointers = params->kernelParams}};
  return cuda_read_extra(params->extra, &command->launch);
}

CUresult cuGraphAddKernelNode_v1(CUgraphNode *phGraphNode, CUgraph hGraph,
                                 const CUgraphNode *dependencies, size_t numDependencies,
                                 const CUDA_KERNEL_NODE_PARAMS_v1 *nodeParams) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  command_t command;
  DBL_TRY(read_kernel(nodeParams, &command));
  return dbl_graph_add((dbl_graph_t *)hGraph, (const void *)dependencies, numDependencies, &command,
                       (void *)phGraphNode);
}

CUresult cuGraphAddDependencies_edges(CUgraph hGraph, const CUgraphNode *from,
                                      const CUgraphNode *to, const unsigned char *edgeData,
                                      size_t numDependencies) {
  static const unsigned char programmatic[] = {1, 0, 1, 0, 0, 0, 0, 0}; /* two ports and a type */
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  if (numDependencies != 1 || !edgeData || memcmp(edgeData, programmatic, sizeof programmatic) != 0)
    return dbl_cannot("anything but one programmatic edge");
  return dbl_graph_start_early((dbl_graph_t *)hGraph, *from, *to);
}

CUresult cuGraphExecKernelNodeSetParams_v1(CUgraphExec hGraphExec, CUgraphNode hNode,
                                           const CUDA_KERNEL_NODE_PARAMS_v1 *nodeParams) {
  CUDA_ENTRY(CONTEXT | FALLIBLE);
  command_t command;
  DBL_TRY(read_kernel(nodeParams, &command));
  return dbl_graph_update((dbl_graph_t *)hGraphExec, hNode, &command);
}

static int check_context(CUcontext context) {
  return context == (CUcontext)cuda_current()
             ? DBL_OK
             : dbl_violation(DBL_INVALID_VALUE, "the node's context is not the current one");
}

static int check_side(CUmemorytype type, CUdeviceptr address) {
  const dbl_block_t *block = dbl_block_at(POINTER(address));
  if (type == CU_MEMORYTYPE_DEVICE && (!block || block->kind & DBL_ON_HOST))
    return dbl_violation(DBL_INVALID_VALUE, "host memory is called device memory");
  if (type == CU_MEMORYTYPE_UNIFIED && block && block->kind == DBL_MANAGED &&
      !dbl_settings.concurrent_managed)
    return dbl_violation(DBL_INVALID_VALUE, "managed memory is called unified on this device");
  return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED
             ? DBL_OK
             : dbl_cannot("memory type %d", (int)type);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_MEMCPY3D *copyParams, CUcontext ctx) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  DBL_TRY(check_context(ctx));
  DBL_TRY(check_side(copyParams->dstMemoryType, copyParams->dstDevice));
  DBL_TRY(check_side(copyParams->srcMemoryType, copyParams->srcDevice));
  if (copyParams->Height != 1 || copyParams->Depth != 1)
    return dbl_cannot("a copy of more or less than one row");
  return dbl_graph_add((dbl_graph_t *)hGraph, (const void *)dependencies, numDependencies,
                       COPY_COMMAND({POINTER(copyParams->dstDevice)},
                                    {POINTER(copyParams->srcDevice)}, copyParams->WidthInBytes),
                       (void *)phGraphNode);
}

CUresult cuGraphAddMemsetNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_MEMSET_NODE_PARAMS *memsetParams, CUcontext ctx) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  DBL_TRY(check_context(ctx));
  if (memsetParams->elementSize != 1 || memsetParams->height != 1)
    return dbl_cannot("a set of anything but one row of bytes");
  return dbl_graph_add(
      (dbl_graph_t *)hGraph, (const void *)dependencies, numDependencies,
      SET_COMMAND(POINTER(memsetParams->dst), (uint8_t)memsetParams->value, memsetParams->width),
      (void *)phGraphNode);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags) {
  CUDA_ENTRY(CONTEXT | ALLOCATES | UNSAFE);
  return flags ? dbl_cannot("flags for graphs")
               : dbl_graph_instantiate((dbl_graph_t *)hGraph, (dbl_graph_t **)phGraphExec);
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  CUDA_ENTRY(CONTEXT | FALLIBLE);
  dbl_stream_t *stream;
  DBL_TRY(cuda_stream(hStream, &stream));
  return dbl_graph_launch((dbl_graph_t *)hGraphExec, stream);
}

CUresult cuGraphDestroy(CUgraph hGraph) {
  CUDA_ENTRY(DRIVER);
  return dbl_graph_destroy((dbl_graph_t *)hGraph, false);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  CUDA_ENTRY(DRIVER);
  return dbl_graph_destroy((dbl_graph_t *)hGraphExec, true);
}
