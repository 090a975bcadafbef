#include "runtime/ops/nodes/transport.h"

#include "runtime/module/image.h"
#include "runtime/ops/copy/route.h"
#include "runtime/queue/reports.h"

_Static_assert((int)CHPL_GPU_MAX_STRIDE_LEVELS == (int)MAX_LEVELS, "the header states the limit");

static status_t check_node(const chpl_gpu_transport_t *transport, c_nodeid_t node) {
  REQUIRE(transport, "node %d cannot be reached: this is node %d, with no transport", node,
          chg_node());
  REQUIRE(node >= 0 && node < transport->node_count, "there is no node %d: they are 0 to %d", node,
          transport->node_count - 1);
  return CHPL_GPU_OK;
}

static void *start_of_run(const chpl_gpu_span_t *span, size_t run) {
  char *start = span->base;
  for (int32_t k = 1; k <= span->levels; run /= span->count[k++])
    start += run % span->count[k] * span->strides[k - 1];
  return start;
}

static status_t carry_each_run(chpl_gpu_transfer_fn_t carry, chpl_gpu_transfer_t *whole) {
  chpl_gpu_transfer_t part = *whole;
  part.local.levels = part.remote.levels = 0;
  part.bytes = whole->local.count[0];
  for (size_t run = 0; run < whole->bytes / part.bytes; run++) {
    part.local.base = start_of_run(&whole->local, run);
    part.remote.base = start_of_run(&whole->remote, run);
    part.remote_subloc = whole->remote_subloc; /* the last run's transport may have changed it */
    TRY(carry(&part));
  }
  whole->remote_subloc = part.remote_subloc;
  return CHPL_GPU_OK;
}

static status_t carry(task_t *task, const chpl_gpu_transport_t *transport, bool is_put,
                      chpl_gpu_transfer_t *transfer) {
  chpl_gpu_transfer_fn_t strided = is_put ? transport->put_strided : transport->get_strided;
  task->errors.noted.message[0] = '\0';
  status_t status = transfer->local.levels && strided
                        ? strided(transfer)
                        : carry_each_run(is_put ? transport->put : transport->get, transfer);
  if (status != CHPL_GPU_OK && !*chg_failure_text())
    chg_fail(status, "the transfer with node %d failed, and the transport did not say why",
             transfer->node);
  return status;
}

static void count(task_t *task, bool is_put, const region_t *local,
                  const chpl_gpu_transfer_t *transfer) {
  region_t remote = {.kind = transfer->remote_subloc < 0 ? CHPL_GPU_PTR_HOST : CHPL_GPU_PTR_DEVICE,
                     .device = transfer->remote_subloc};
  chg_count_copy(task, is_put ? &remote : local, is_put ? local : &remote, transfer->bytes,
                 transfer->commID);
}

status_t chg_transfer(task_t *task, const comm_call_t *call) {
  const chpl_gpu_transport_t *transport = chg_transport();
  TRY(check_node(transport, call->node));
  TRY(chg_require_not_recording(task, "transfer to or from another node"));
  measures_t measures;
  TRY(chg_strides_measure(&call->strides, &measures));
  if (measures.shape.depth == 0) /* no bytes */
    return CHPL_GPU_OK;

  size_t counts[MAX_LEVELS + 1], dst_strides[MAX_LEVELS + 1], src_strides[MAX_LEVELS + 1];
  for (uint32_t k = 0; k < measures.shape.depth; k++) {
    counts[k] = measures.shape.levels[k].count;
    dst_strides[k] = measures.shape.levels[k].dst_stride;
    src_strides[k] = measures.shape.levels[k].src_stride;
  }
  int32_t levels = (int32_t)measures.shape.depth - 1;
  chpl_gpu_span_t dst = {call->dst, levels, counts, dst_strides + 1};
  chpl_gpu_span_t src = {call->src, levels, counts, src_strides + 1};
  bool is_put = call->is_put;
  chpl_gpu_transfer_t transfer = {.node = call->node,
                                  .local = is_put ? src : dst,
                                  .remote = is_put ? dst : src,
                                  .bytes = measures.size,
                                  .commID = call->comm_id,
                                  .remote_subloc = is_put ? call->dst_subloc : call->src_subloc,
                                  .ln = task->site.line,
                                  .fn = task->site.file};
  region_t local;
  TRY(chg_region_of_range(transfer.local.base, is_put ? measures.src_extent : measures.dst_extent,
                          is_put ? "the put's source" : "the get's destination", &local));
  transfer.local_is_host = local.kind != CHPL_GPU_PTR_DEVICE && local.kind != CHPL_GPU_PTR_UNIFIED;
  TRY(chg_task_wait_in_order(task));
  TRY(chg_reports_collect(task));
  timing_t *timing = TIMING_OPEN(task, NULL, WORK_COPY, is_put ? "put" : "get", task->site,
                                 .bytes = measures.size);
  TRY(chg_timing_close(timing, carry(task, transport, is_put, &transfer)));
  count(task, is_put, &local, &transfer);
  return CHPL_GPU_OK;
}

static status_t set_transport(const task_t *task, const chpl_gpu_transport_t *transport) {
  if (chg_runtime.phase == PHASE_FORKED)
    return chg_require_running(task);
  c_nodeid_t old_node = chg_node();
  chpl_gpu_transport_t old, failed;
  TRY(chg_transport_install(transport, &old));
  status_t status =
      chg_is_running() && chg_node() != old_node ? chg_images_renumber() : CHPL_GPU_OK;
  /* A transport that is being removed may be gone by the next call, so it is not put back. */
  if (status != CHPL_GPU_OK && transport &&
      chg_transport_install(old.node_count ? &old : NULL, &failed) == CHPL_GPU_OK)
    chg_images_renumber();
  return status;
}

chpl_gpu_status_t chpl_gpu_set_transport(const chpl_gpu_transport_t *transport) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, set_transport(task, transport));
}
