/* Graphs, captured from a stream. HIP's upload does nothing, so there is none. */
#include "gpu/amd/device.h"
#include "gpu/amd/driver.h"
#include "gpu/amd/operations.h"
#include "gpu/vendor/captures.h"
#include "gpu/vendor/objects.h"

status_t chg_amd_graph_begin(gpu_stream_t *stream) {
  TRY(chg_capture_begin(AMD_ALL_DEVICES));
  hipError_t result =
      HIP_CALL(stream->device, HIP.StreamBeginCapture(stream->native, hipStreamCaptureModeRelaxed));
  if (result != hipSuccess)
    chg_capture_end(AMD_ALL_DEVICES);
  return hip_check(result, "begin a graph");
}

static status_t instantiate(int device, hipGraph_t captured, gpu_graph_t **graph) {
  VENDOR_NEW(graph, "a graph", .device = device);
  hipGraphExec_t ready = NULL;
  hipError_t result = HIP_CALL(device, HIP.GraphInstantiate(&ready, captured, NULL, NULL, 0));
  (*graph)->native = ready;
  return VENDOR_KEEP_IF(graph, hip_check(result, "prepare a graph"));
}

static status_t end_capture(gpu_stream_t *stream, gpu_graph_t **graph) {
  hipGraph_t captured = NULL;
  TRY(hip_check(HIP_CALL(stream->device, HIP.StreamEndCapture(stream->native, &captured)),
                "end a graph"));
  status_t status = instantiate(stream->device, captured, graph);
  (void)HIP_CALL(stream->device, HIP.GraphDestroy(captured));
  return status;
}

/* Before 7.14 HIP numbers new nodes without a lock, so no other capture may begin meanwhile. */
status_t chg_amd_graph_end(gpu_stream_t *stream, gpu_graph_t **graph) {
  status_t status = end_capture(stream, graph);
  chg_capture_end(AMD_ALL_DEVICES);
  return status;
}

status_t chg_amd_graph_launch(gpu_stream_t *stream, gpu_graph_t *graph) {
  return hip_check(HIP_QUEUE(stream->device, HIP.GraphLaunch(graph->native, stream->native)),
                   "launch a graph");
}

void chg_amd_graph_destroy(gpu_graph_t *graph) {
  (void)HIP_CALL(graph->device, HIP.GraphExecDestroy(graph->native));
  free(graph);
}
