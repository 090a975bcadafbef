/* Chapel's copies. The pointers decide the direction, since callers name a device for memory that
 * is on the host; the numbers are checked, and spare a copy within the host a question to the
 * driver. */
#include "runtime/ops/copy/copy.h"
#include "runtime/ops/copy/within_host.h"
#include "runtime/ops/event.h"
#include "runtime/ops/nodes/transport.h"

static status_t check_device(const task_t *task, c_sublocid_t subloc) {
  TRY(chg_require_running(task));
  device_t *device;
  return subloc < 0 ? CHPL_GPU_OK : chg_device_find(task, subloc, &device);
}

static status_t communicate(task_t *task, const comm_call_t *call) {
  if (call->node != chg_node()) {
    TRY(check_device(task, call->is_put ? call->src_subloc : call->dst_subloc));
    return chg_transfer(task, call);
  }
  TRY(check_device(task, MAX(call->dst_subloc, call->src_subloc)));
  return chg_copy_strided(task, call->dst, call->src, &call->strides, call->comm_id);
}

static void comm(comm_call_t call, int32_t ln, int32_t fn) {
  bool is_new = !chg_task_existing();
  task_t *task = chg_enter(ln, fn);
  chg_leave_stateless(task, is_new, communicate(task, &call));
}

static strides_t in_a_row(const size_t *size) {
  return (strides_t){.counts = size, .element_size = 1};
}

void *chpl_gpu_memset(void *dst, uint8_t value, size_t n) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, chg_set(task, dst, value, n)) ? NULL : dst;
}

/* Out of line, so that the quick way saves no registers. */
__attribute__((noinline)) static void copy(c_sublocid_t highest_subloc, void *dst, const void *src,
                                           size_t n, int32_t commID, int32_t ln, int32_t fn) {
  if (highest_subloc < chg_runtime.device_count &&
      chg_copy_within_host(dst, src, n, highest_subloc < 0))
    return;
  bool is_new = !chg_task_existing();
  task_t *task = chg_enter(ln, fn);
  status_t status = check_device(task, highest_subloc);
  chg_leave_stateless(task, is_new,
                      status == CHPL_GPU_OK ? chg_copy(task, dst, src, n, commID) : status);
}

void chpl_gpu_memcpy(c_sublocid_t dst_subloc, void *dst, c_sublocid_t src_subloc, const void *src,
                     size_t n, int32_t commID, int32_t ln, int32_t fn) {
  if (dst_subloc >= 0 || src_subloc >= 0 || !chg_copy_within_host_quickly(dst, src, n))
    copy(MAX(dst_subloc, src_subloc), dst, src, n, commID, ln, fn);
}

void chpl_gpu_copy_host_to_device(c_sublocid_t device, void *dst, const void *src, size_t n,
                                  int32_t commID, int32_t ln, int32_t fn) {
  chpl_gpu_memcpy(device, dst, c_sublocid_none, src, n, commID, ln, fn);
}

void chpl_gpu_copy_device_to_host(void *dst, c_sublocid_t device, const void *src, size_t n,
                                  int32_t commID, int32_t ln, int32_t fn) {
  chpl_gpu_memcpy(c_sublocid_none, dst, device, src, n, commID, ln, fn);
}

void chpl_gpu_copy_device_to_device(c_sublocid_t dst_device, void *dst, c_sublocid_t src_device,
                                    const void *src, size_t n, int32_t commID, int32_t ln,
                                    int32_t fn) {
  chpl_gpu_memcpy(dst_device, dst, src_device, src, n, commID, ln, fn);
}

void *chpl_gpu_comm_async(void *dst, void *src, size_t n) {
  task_t *task = chg_enter(0, 0);
  chpl_gpu_event_t *event = NULL;
  status_t status = chg_require_not_recording(task, "start an asynchronous copy");
  if (status == CHPL_GPU_OK)
    status = chg_copy_uncounted(task, dst, src, n);
  chg_leave(task, status == CHPL_GPU_OK ? chg_event_record(task, false, &event) : status);
  return event;
}

static status_t wait_and_consume(task_t *task, chpl_gpu_event_t *event) {
  status_t status = chg_event_synchronize(task, event);
  if (status != CHPL_GPU_ERR_INVALID)
    chg_event_destroy(task, event);
  return status;
}

void chpl_gpu_comm_wait(void *handle) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, handle ? wait_and_consume(task, handle) : CHPL_GPU_OK);
}

void chpl_gpu_comm_put(c_nodeid_t dst_node, c_sublocid_t dst_subloc, void *dst,
                       c_sublocid_t src_subloc, void *src, size_t n, int32_t commID, int32_t ln,
                       int32_t fn) {
  comm((comm_call_t){true, dst_node, dst_subloc, src_subloc, dst, src, in_a_row(&n), commID}, ln,
       fn);
}

void chpl_gpu_comm_get(c_sublocid_t dst_subloc, void *dst, c_nodeid_t src_node,
                       c_sublocid_t src_subloc, void *src, size_t n, int32_t commID, int32_t ln,
                       int32_t fn) {
  comm((comm_call_t){false, src_node, dst_subloc, src_subloc, dst, src, in_a_row(&n), commID}, ln,
       fn);
}

void chpl_gpu_comm_put_strd(c_sublocid_t src_subloc, void *dst, size_t *dststrides,
                            c_nodeid_t dst_node, c_sublocid_t dst_subloc, void *src,
                            size_t *srcstrides, size_t *count, int32_t levels, size_t elem_size,
                            int32_t commID, int32_t ln, int32_t fn) {
  strides_t strides = {dststrides, srcstrides, count, levels, elem_size};
  comm((comm_call_t){true, dst_node, dst_subloc, src_subloc, dst, src, strides, commID}, ln, fn);
}

void chpl_gpu_comm_get_strd(c_sublocid_t dst_subloc, void *dst, size_t *dststrides,
                            c_nodeid_t src_node, c_sublocid_t src_subloc, void *src,
                            size_t *srcstrides, size_t *count, int32_t levels, size_t elem_size,
                            int32_t commID, int32_t ln, int32_t fn) {
  strides_t strides = {dststrides, srcstrides, count, levels, elem_size};
  comm((comm_call_t){false, src_node, dst_subloc, src_subloc, dst, src, strides, commID}, ln, fn);
}
