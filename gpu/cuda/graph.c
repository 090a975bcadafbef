/* Graphs, captured from a stream. */
#include "gpu/cuda/context.h"
#include "gpu/cuda/operations.h"
#include "gpu/vendor/captures.h"
#include "gpu/vendor/objects.h"

/* The relaxed mode forbids nothing to other threads, and lets any thread end the capture. */
status_t chg_cuda_graph_begin(gpu_stream_t *stream) {
  TRY(chg_capture_begin(stream->device));
  CUresult result = CUDA_CALL(
      stream->device, CU.StreamBeginCapture(stream->native, CU_STREAM_CAPTURE_MODE_RELAXED));
  if (result != CUDA_SUCCESS)
    chg_capture_end(stream->device);
  return cuda_check(result, "begin a graph");
}

/* Uploading spares the first launch that work. */
static CUresult instantiate(CUgraph captured, CUstream stream, void **native) {
  CUgraphExec ready = NULL;
  CUresult result = CU.GraphInstantiateWithFlags(&ready, captured, 0);
  if (result != CUDA_SUCCESS)
    return result;
  result = CU.GraphUpload(ready, stream);
  if (result == CUDA_SUCCESS)
    result = CU.StreamSynchronize(stream);
  if (result != CUDA_SUCCESS)
    (void)CU.GraphExecDestroy(ready);
  *native = ready;
  return result;
}

static status_t make_graph(gpu_stream_t *stream, CUgraph captured, gpu_graph_t **graph) {
  VENDOR_NEW(graph, "a graph", .device = stream->device);
  CUresult result =
      CUDA_CALL(stream->device, instantiate(captured, stream->native, &(*graph)->native));
  return VENDOR_KEEP_IF(graph, cuda_check(result, "prepare a graph"));
}

status_t chg_cuda_graph_end(gpu_stream_t *stream, gpu_graph_t **graph) {
  CUgraph captured = NULL;
  CUresult result = CUDA_CALL(stream->device, CU.StreamEndCapture(stream->native, &captured));
  chg_capture_end(stream->device);
  TRY(cuda_check(result, "end a graph"));
  status_t status = make_graph(stream, captured, graph);
  (void)CUDA_CALL(stream->device, CU.GraphDestroy(captured));
  return status;
}

status_t chg_cuda_graph_launch(gpu_stream_t *stream, gpu_graph_t *graph) {
  return cuda_check(CUDA_QUEUE(stream->device, CU.GraphLaunch(graph->native, stream->native)),
                    "launch a graph");
}

void chg_cuda_graph_destroy(gpu_graph_t *graph) {
  (void)CUDA_CALL(graph->device, CU.GraphExecDestroy(graph->native));
  free(graph);
}
