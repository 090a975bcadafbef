/* Graphs: a chain of nodes, one for each command. */
#include "gpu/cuda/context.h"
#include "gpu/cuda/operations.h"
#include "gpu/vendor/objects.h"

/* Adds a kernel's node, which follows `after` unless that is NULL. Once the graph has its instance,
 * it changes that node there. */
static CUresult put_kernel(gpu_graph_t *graph, size_t index, const launch_t *launch,
                           const CUgraphNode *after) {
  size_t size = launch->param_bytes;
  void *buffer[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, launch->params, CU_LAUNCH_PARAM_BUFFER_SIZE,
                    &size, CU_LAUNCH_PARAM_END};
  CUDA_KERNEL_NODE_PARAMS_v1 params = {(CUfunction)launch->function,
                                       launch->grid[0],
                                       launch->grid[1],
                                       launch->grid[2],
                                       launch->block[0],
                                       launch->block[1],
                                       launch->block[2],
                                       launch->dynamic_shared,
                                       launch->param_pointers,
                                       launch->param_pointers || size == 0 ? NULL : buffer};
  CUgraphNode *node = (CUgraphNode *)&graph->nodes[index];
  if (graph->instance)
    return CU.GraphExecKernelNodeSetParams(graph->instance, *node, &params);
  return CU.GraphAddKernelNode(node, graph->source, after, after != NULL, &params);
}

/* The node starts once every block of the kernel before it has exited, without waiting for that
 * kernel's writes to be flushed. An earlier start would hold multiprocessors that other streams
 * could use, and it slows large grids. */
static CUresult add_early_kernel(gpu_graph_t *graph, size_t index, const launch_t *launch) {
  const CUgraphNode *node = (CUgraphNode *)&graph->nodes[index];
  const CUgraphEdgeData edge = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
  CUresult result = put_kernel(graph, index, launch, NULL);
  return result == CUDA_SUCCESS ? CU.GraphAddDependencies(graph->source, node - 1, node, &edge, 1)
                                : result;
}

/* A node may not call managed memory unified if any device lacks concurrent access to it. */
static CUmemorytype type_of(gpu_place_t place) {
  return place.memory == GPU_MEMORY_MANAGED ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED;
}

static CUresult add_node(gpu_graph_t *graph, size_t index, const command_t *command) {
  CUgraphNode *node = (CUgraphNode *)&graph->nodes[index], *after = index ? node - 1 : NULL;
  CUcontext context = cuda_context(graph->device);
  if (command->kind == COMMAND_LAUNCH)
    return after && command[-1].kind == COMMAND_LAUNCH && command->launch.awaits_prior
               ? add_early_kernel(graph, index, &command->launch)
               : put_kernel(graph, index, &command->launch, after);
  if (command->kind == COMMAND_SET) {
    CUDA_MEMSET_NODE_PARAMS_v1 set = {.dst = cuda_address(command->set.address),
                                      .value = command->set.value,
                                      .elementSize = 1,
                                      .width = command->set.size,
                                      .height = 1};
    return CU.GraphAddMemsetNode(node, graph->source, after, index > 0, &set, context);
  }
  CUDA_MEMCPY3D_v2 copy = {.srcMemoryType = type_of(command->copy.src),
                           .srcDevice = cuda_address(command->copy.src.address),
                           .dstMemoryType = type_of(command->copy.dst),
                           .dstDevice = cuda_address(command->copy.dst.address),
                           .WidthInBytes = command->copy.size,
                           .Height = 1,
                           .Depth = 1};
  return CU.GraphAddMemcpyNode(node, graph->source, after, index > 0, &copy, context);
}

static CUresult build(gpu_graph_t *graph, const command_t *commands, size_t count) {
  CUgraph source = NULL;
  CUgraphExec instance = NULL;
  CUresult result = CU.GraphCreate(&source, 0);
  if (result != CUDA_SUCCESS)
    return result;
  graph->source = source;
  for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++)
    result = add_node(graph, i, &commands[i]);
  if (result == CUDA_SUCCESS)
    result = CU.GraphInstantiateWithFlags(&instance, source, 0);
  if (result != CUDA_SUCCESS)
    (void)CU.GraphDestroy(source);
  graph->instance = instance;
  return result;
}

status_t chg_cuda_graph_create(int device, const command_t *commands, size_t count,
                               gpu_graph_t **graph) {
  TRY(vendor_new_graph(device, count, graph));
  CUresult result = CUDA_CALL(device, build(*graph, commands, count));
  return VENDOR_KEEP_IF(graph, cuda_check(result, "build a graph"));
}

status_t chg_cuda_graph_update(gpu_graph_t *graph, size_t index, const launch_t *launch) {
  return cuda_check(CUDA_QUEUE(graph->device, put_kernel(graph, index, launch, NULL)),
                    "update a graph");
}

void chg_cuda_graph_destroy(gpu_graph_t *graph) {
  (void)CUDA_CALL(graph->device, CU.GraphExecDestroy(graph->instance));
  (void)CUDA_CALL(graph->device, CU.GraphDestroy(graph->source));
  free(graph);
}
