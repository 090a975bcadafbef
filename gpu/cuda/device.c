/* Devices: finding them, describing them, and sharing their primary contexts. */
#include <stdio.h>
#include <string.h>

#include "gpu/cuda/context.h"
#include "gpu/cuda/operations.h"
#include "gpu/vendor/ordinals.h"

cuda_device_t chg_cuda_devices[GPU_MAX_DEVICES];
unsigned chg_cuda_stream_flags;
static bool registers_in_place; /* the addresses differ unless every visible device can do that */

static status_t query(int device, CUdevice_attribute attribute, int *value) {
  return cuda_check(CU.DeviceGetAttribute(value, attribute, chg_cuda_devices[device].handle),
                    "query the device");
}

static status_t find_device(int device) {
  cuda_device_t *found = &chg_cuda_devices[device];
  TRY(cuda_check(CU.DeviceGet(&found->handle, chg_vendor_ordinals[device]), "find the device"));
  TRY(query(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &found->major));
  TRY(query(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &found->minor));
  int in_place = 0;
  TRY(query(device, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, &in_place));
  registers_in_place = in_place && (device == 0 || registers_in_place);
  return CHPL_GPU_OK;
}

status_t chg_cuda_start(const gpu_options_t *options, int *device_count) {
  TRY(chg_cuda_open_driver());
  int count = 0;
  CUresult result = CU.DeviceGetCount(&count);
  if (result == CUDA_SUCCESS && count == 0)
    result = CUDA_ERROR_NO_DEVICE;
  TRY(cuda_check(result, "list the NVIDIA GPUs"));
  if (count > GPU_MAX_DEVICES)
    count = GPU_MAX_DEVICES;
  chg_vendor_order_devices(options, count);
  chg_cuda_stream_flags = options->blocking_streams ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
  for (int device = 0; device < count; device++)
    TRY(find_device(device));
  *device_count = count;
  return CHPL_GPU_OK;
}

/* The driver itself has no way to stop. */
void chg_cuda_stop(void) {
  memset(chg_cuda_devices, 0, sizeof chg_cuda_devices);
}

static status_t describe_limits(int device, gpu_device_info_t *info) {
  uint32_t opt_in_shared = 0;
  const struct {
    CUdevice_attribute attribute;
    uint32_t *limit;
  } limits[] = {
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &info->max_block[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &info->max_block[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &info->max_block[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &info->max_grid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &info->max_grid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &info->max_grid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &info->max_block_threads},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &info->warp_size},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info->multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &info->max_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &opt_in_shared},
  };
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
    TRY(query(device, limits[i].attribute, (int *)limits[i].limit));
  if (opt_in_shared > info->max_shared_bytes)
    info->max_shared_bytes = opt_in_shared;
  info->max_grid_threads = UINT64_MAX;
  /* CUDA 12.1 raised the limit, from Volta on. */
  info->max_param_bytes = CU.version >= 12010 && chg_cuda_devices[device].major >= 7 ? 32764 : 4096;
  return CHPL_GPU_OK;
}

static status_t describe_abilities(int device, gpu_device_info_t *info) {
  const struct {
    CUdevice_attribute attribute;
    bool *able;
  } abilities[] = {
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, &info->managed_memory},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &info->concurrent_managed},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &info->pageable_access},
      /* Atomics on mapped memory are right among one device's threads, which is all we need.
       * HOST_NATIVE_ATOMIC_SUPPORTED is about racing with the host. */
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, &info->host_atomics},
  };
  for (size_t i = 0; i < sizeof abilities / sizeof *abilities; i++) {
    int value = 0;
    TRY(query(device, abilities[i].attribute, &value));
    *abilities[i].able = value != 0;
  }
  /* Before CUDA 12 this attribute had another name, and the writes needed a module's option. */
  enum { CAN_USE_64_BIT_STREAM_MEM_OPS = 122 };
  int writes_values = 0;
  if (CU.version >= 12000 && CU.StreamWriteValue64)
    TRY(query(device, (CUdevice_attribute)CAN_USE_64_BIT_STREAM_MEM_OPS, &writes_values));
  info->signals = writes_values != 0;
  int walks_host_tables = 0;
  TRY(query(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
            &walks_host_tables));
  info->ignores_mprotect = !walks_host_tables;
  return CHPL_GPU_OK;
}

status_t chg_cuda_describe(int device, gpu_device_info_t *info) {
  const cuda_device_t *described = &chg_cuda_devices[device];
  *info = (gpu_device_info_t){.registers_in_place = registers_in_place, .graphs = true};
  TRY(cuda_check(CU.DeviceGetName(info->name, (int)sizeof info->name - 1, described->handle),
                 "read the device's name"));
  (void)snprintf(info->target, sizeof info->target, "sm_%d%d", described->major, described->minor);
  size_t memory_bytes = 0;
  TRY(cuda_check(CU.DeviceTotalMem(&memory_bytes, described->handle), "query the device's memory"));
  info->memory_bytes = memory_bytes;
  TRY(describe_limits(device, info));
  return describe_abilities(device, info);
}

status_t chg_cuda_attribute(int device, gpu_attribute_t attribute, int *value) {
#define CUDA_ATTRIBUTE(name) CU_DEVICE_ATTRIBUTE_##name,
  static const CUdevice_attribute attributes[] = {CHPL_GPU_FOR_EACH_ATTRIBUTE(CUDA_ATTRIBUTE)};
  return query(device, attributes[attribute], value);
}

status_t chg_cuda_can_access_peer(int device, int peer, bool *can) {
  int answer = 0;
  TRY(cuda_check(CU.DeviceCanAccessPeer(&answer, chg_cuda_devices[device].handle,
                                        chg_cuda_devices[peer].handle),
                 "query peer access"));
  *can = answer != 0;
  return CHPL_GPU_OK;
}

status_t chg_cuda_open(int device) {
  CUcontext context = NULL;
  TRY(cuda_check(CU.DevicePrimaryCtxRetain(&context, chg_cuda_devices[device].handle),
                 "open the device"));
  chg_cuda_devices[device].context = context;
  return CHPL_GPU_OK;
}

void chg_cuda_close(int device) {
  cuda_device_t *closing = &chg_cuda_devices[device];
  (void)CU.DevicePrimaryCtxRelease(closing->handle);
  /* If nobody else held the context it is dead, and the next library must not find it current. */
  CUcontext current = NULL;
  unsigned flags = 0;
  int active = 1;
  if (CU.CtxGetCurrent(&current) == CUDA_SUCCESS && current == closing->context &&
      CU.DevicePrimaryCtxGetState(closing->handle, &flags, &active) == CUDA_SUCCESS && !active)
    (void)CU.CtxSetCurrent(NULL);
  closing->context = NULL;
}

status_t chg_cuda_synchronize(int device) {
  return cuda_check(CUDA_CALL(device, CU.CtxSynchronize()), "wait for the device");
}

void chg_cuda_make_current(int device) {
  CUcontext current = NULL;
  if (CU.CtxGetCurrent(&current) == CUDA_SUCCESS && current != cuda_context(device))
    (void)CU.CtxSetCurrent(cuda_context(device));
}

status_t chg_cuda_set_peer_access(int device, int peer, bool enable) {
  CUcontext other = cuda_context(peer);
  CUresult result =
      CUDA_CALL(device, enable ? CU.CtxEnablePeerAccess(other, 0) : CU.CtxDisablePeerAccess(other));
  if (result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ||
      result == CUDA_ERROR_PEER_ACCESS_NOT_ENABLED)
    return CHPL_GPU_OK;
  return cuda_check(result, enable ? "enable peer access" : "disable peer access");
}
