/* Renumbers the devices between the runtime and the back end. The drivers' own variables for hiding
 * devices would bind every library in the process, and do nothing once one has started the driver.
 * Each operation that takes or gives a device number passes through here. */
#include "runtime/nodes/share.h"

#include "runtime/core/runtime.h"

static int process_index, process_count = 1;
static const gpu_backend_t *real;
static int first, total;

static status_t share_devices(int index, int count) {
  TRY(chg_require_stopped("the share of the devices"));
  REQUIRE(index >= 0 && index < count, "a process cannot be number %d of %d", index, count);
  process_index = index;
  process_count = count;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_share_devices(int index, int count) {
  task_t *task = chg_enter(0, 0);
  return chg_leave(task, share_devices(index, count));
}

static int theirs(int device) {
  return device < 0 ? device : (device + first) % total;
}

/* clang-format off */
#define FOR_EACH_RENUMBERED(X) \
  X(status_t, describe, (int device, gpu_device_info_t *info), (theirs(device), info)) \
  X(status_t, attribute, (int device, gpu_attribute_t which, int *value), \
    (theirs(device), which, value)) \
  X(status_t, can_access_peer, (int device, int peer, bool *can), \
    (theirs(device), theirs(peer), can)) \
  X(int, rank_code, (int device, const code_t *code), (theirs(device), code)) \
  X(status_t, open, (int device), (theirs(device))) \
  X(void, close, (int device), (theirs(device))) \
  X(status_t, synchronize, (int device), (theirs(device))) \
  X(status_t, set_peer_access, (int device, int peer, bool enable), \
    (theirs(device), theirs(peer), enable)) \
  X(status_t, alloc, (int device, gpu_memory_t memory, size_t size, void **address), \
    (theirs(device), memory, size, address)) \
  X(void, free, (int device, gpu_memory_t memory, void *address), \
    (theirs(device), memory, address)) \
  X(status_t, memory_free_now, (int device, uint64_t *bytes), (theirs(device), bytes)) \
  X(status_t, host_register, (int device, void *base, size_t size, void **device_base), \
    (theirs(device), base, size, device_base)) \
  X(void, host_unregister, (int device, void *base), (theirs(device), base)) \
  X(status_t, stream_create, (int device, gpu_stream_t **stream), (theirs(device), stream)) \
  X(status_t, stream_adopt, (int device, void *native, gpu_stream_t **stream), \
    (theirs(device), native, stream)) \
  X(status_t, event_create, (int device, gpu_event_t **event), (theirs(device), event)) \
  X(status_t, timer_create, (int device, gpu_event_t **event), (theirs(device), event)) \
  X(status_t, copy, (gpu_stream_t *stream, gpu_place_t dst, gpu_place_t src, size_t size), \
    (stream, their_place(dst), their_place(src), size)) \
  X(status_t, prefetch, (gpu_stream_t *stream, const void *address, size_t size, int device), \
    (stream, address, size, theirs(device))) \
  X(status_t, module_load, (int device, const code_t *code, gpu_module_t **module), \
    (theirs(device), code, module))
/* clang-format on */

static gpu_place_t their_place(gpu_place_t place) {
  place.device = theirs(place.device);
  return place;
}

#define RETURN_status_t return
#define RETURN_int return
#define RETURN_void
#define DEFINE(type, name, parameters, arguments)                                                  \
  static type renumbered_##name parameters {                                                       \
    RETURN_##type real->name arguments;                                                            \
  }
FOR_EACH_RENUMBERED(DEFINE)

/* Another process's device gets a number past ours, which the runtime refuses. */
static void renumbered_identify(const void *address, gpu_allocation_t *found) {
  real->identify(address, found);
  if (found->memory != GPU_MEMORY_PAGEABLE)
    found->device = (found->device + total - first) % total;
}

const gpu_backend_t *chg_share_apply(const gpu_backend_t *backend, int *device_count) {
  /* The CPU's devices are made up for each process. */
  if (backend->runs_on_host)
    return backend;
  real = backend;
  total = *device_count;
  first = (int)((int64_t)process_index * total / process_count);
  *device_count = MAX((int)((process_index + INT64_C(1)) * total / process_count) - first, 1);
  if (!first)
    return backend;
  static gpu_backend_t renumbered;
  renumbered = *backend;
  renumbered.identify = renumbered_identify;
#define REPLACE(type, name, parameters, arguments)                                                 \
  renumbered.name = backend->name ? renumbered_##name : NULL;
  FOR_EACH_RENUMBERED(REPLACE)
  return &renumbered;
}
