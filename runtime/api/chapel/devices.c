/* Chapel's questions about devices, and peers. */
#include <stdlib.h>
#include <string.h>

#include "runtime/device/peers.h"
#include "runtime/queue/queue.h"

#define DEFINE_ATTRIBUTE(name) const int CHPL_GPU_ATTRIBUTE__##name = GPU_ATTRIBUTE_##name;
CHPL_GPU_FOR_EACH_ATTRIBUTE(DEFINE_ATTRIBUTE)

static status_t copy_name(task_t *task, int index, char **result) {
  REQUIRE(result, "the place for the device's name is NULL");
  *result = NULL;
  device_t *device;
  TRY(chg_device_find(task, index, &device));
  size_t size = strlen(device->info.name) + 1;
  if (!(*result = chg_hooks.host_alloc ? chg_hooks.host_alloc(size) : malloc(size)))
    return chg_fail_no_host_memory(size);
  memcpy(*result, device->info.name, size);
  return CHPL_GPU_OK;
}

void chpl_gpu_name(int device, char **result) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, copy_name(task, device, result));
}

static status_t query_attribute(task_t *task, int index, int attribute, int *value) {
  device_t *device;
  TRY(chg_device_find(task, index, &device));
  REQUIRE(attribute >= 0 && attribute < GPU_ATTRIBUTE_COUNT,
          "%d is no attribute; pass one of the CHPL_GPU_ATTRIBUTE__ constants", attribute);
  return chg_runtime.backend->attribute(index, (gpu_attribute_t)attribute, value);
}

int chpl_gpu_query_attribute(int device, int attribute) {
  task_t *task = chg_enter(0, 0);
  int value = 0;
  return chg_leave(task, query_attribute(task, device, attribute, &value)) ? 0 : value;
}

unsigned chpl_gpu_device_clock_rate(int32_t device) {
  return (unsigned)chpl_gpu_query_attribute(device, GPU_ATTRIBUTE_CLOCK_RATE);
}

static status_t can_access_peer(task_t *task, int index, int peer, bool *can) {
  device_t *device;
  TRY(chg_device_find(task, index, &device));
  TRY(chg_device_find(task, peer, &device));
  *can = false;
  return index == peer ? CHPL_GPU_OK : chg_runtime.backend->can_access_peer(index, peer, can);
}

bool chpl_gpu_can_access_peer(int device, int peer) {
  task_t *task = chg_enter(0, 0);
  bool can = false;
  return chg_leave(task, can_access_peer(task, device, peer, &can)) == CHPL_GPU_OK && can;
}

static status_t set_peer_access(task_t *task, int index, int peer, bool enable) {
  bool can;
  TRY(can_access_peer(task, index, peer, &can));
  REQUIRE(index != peer, "device %d cannot be its own peer", index);
  if (!can && enable)
    FAIL(CHPL_GPU_ERR_UNSUPPORTED, "device %d cannot access the memory of device %d", index, peer);
  if (!can)
    return CHPL_GPU_OK;
  device_t *device;
  TRY(chg_device_use(task, peer, &device));
  TRY(chg_device_use(task, index, &device));
  if (!enable)
    TRY(chg_task_wait_all(task));
  return chg_peers_set(device, peer, enable);
}

void chpl_gpu_set_peer_access(int device, int peer, bool enable) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, set_peer_access(task, device, peer, enable));
}
