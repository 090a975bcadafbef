/* Memory: allocating, registering and recognising it. */
#include "gpu/amd/driver.h"
#include "gpu/amd/operations.h"

status_t chg_amd_memory_free_now(int device, uint64_t *bytes) {
  size_t free_now = 0;
  hipError_t result = HIP_CALL(device, HIP.MemGetInfo(&free_now, &(size_t){0}));
  *bytes = free_now;
  return hip_check(result, "query free memory");
}

status_t chg_amd_alloc(int device, gpu_memory_t memory, size_t size, void **address) {
  /* Portable alone would be cached on the device, and the host would poll it in vain. */
  unsigned pinning = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
  switch (memory) {
  case GPU_MEMORY_PINNED:
    return hip_check(HIP_CALL(device, HIP.HostMalloc(address, size, pinning)),
                     "allocate pinned memory");
  case GPU_MEMORY_MANAGED:
    return hip_check(HIP_CALL(device, HIP.MallocManaged(address, size, hipMemAttachGlobal)),
                     "allocate managed memory");
  default:
    return hip_check(HIP_CALL(device, HIP.Malloc(address, size)), "allocate device memory");
  }
}

/* hipFree also takes managed memory and blocks from hipMallocAsync. */
void chg_amd_free(int device, gpu_memory_t memory, void *address) {
  (void)HIP_CALL(device, memory == GPU_MEMORY_PINNED ? HIP.HostFree(address) : HIP.Free(address));
}

/* ROCm 5 fails on memory that it does not know, and later ones give no addresses. They number the
 * types differently too, so the addresses are what we go by. */
static bool is_known(const void *address, hipPointerAttribute_t *facts) {
  return hip_quietly(HIP.PointerGetAttributes(facts, address)) == hipSuccess &&
         facts->devicePointer;
}

static bool is_registered(const void *address) {
  gpu_allocation_t found;
  chg_amd_identify(address, &found);
  return found.memory != GPU_MEMORY_PAGEABLE;
}

static hipError_t register_and_map(char *base, size_t size, void **mapped) {
  /* HIP would take a range that overlaps another library's, and then confuse the two. */
  if (is_registered(base) || is_registered(base + size - 1))
    return hipErrorHostMemoryAlreadyRegistered;
  hipError_t result = HIP.HostRegister(base, size, hipHostRegisterPortable | hipHostRegisterMapped);
  if (result != hipSuccess)
    return result;
  /* HIP looks for an address only in the range that starts nearest below it. So if this range
   * encloses another, its own last byte is unknown. */
  result = HIP.HostGetDevicePointer(mapped, base + size - 1, 0);
  if (result == hipErrorInvalidValue)
    result = hipErrorHostMemoryAlreadyRegistered;
  if (result == hipSuccess)
    result = HIP.HostGetDevicePointer(mapped, base, 0);
  if (result != hipSuccess)
    (void)HIP.HostUnregister(base);
  return result;
}

status_t chg_amd_host_register(int device, void *base, size_t size, void **device_base) {
  return hip_check(HIP_CALL(device, register_and_map(base, size, device_base)),
                   "register host memory");
}

void chg_amd_host_unregister(int device, void *base) {
  (void)HIP_CALL(device, HIP.HostUnregister(base));
}

/* hipMemGetAddressRange gives a registered range's size, but NULL for its base. */
static void identify_registered(const hipPointerAttribute_t *facts, gpu_allocation_t *found) {
  char *base = NULL;
  if (hip_quietly(HIP.PointerGetAttribute((void *)&base, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                          facts->hostPointer)) != hipSuccess)
    return;
  found->memory = GPU_MEMORY_REGISTERED;
  found->base = base;
  found->device_base = (char *)facts->devicePointer - ((char *)facts->hostPointer - base);
}

void chg_amd_identify(const void *address, gpu_allocation_t *found) {
  *found = (gpu_allocation_t){.memory = GPU_MEMORY_PAGEABLE};
  hipPointerAttribute_t facts;
  /* Where kernels can reach all memory, HIP may describe it as one endless block. */
  if (!is_known(address, &facts) ||
      hip_quietly(HIP.MemGetAddressRange(&found->base, &found->size, (void *)address)) !=
          hipSuccess ||
      found->size > PTRDIFF_MAX)
    return;
  found->device = chg_vendor_device(facts.device);
  found->device_base = found->base;
  if (facts.isManaged)
    found->memory = GPU_MEMORY_MANAGED;
  else if (!facts.hostPointer)
    found->memory = GPU_MEMORY_DEVICE;
  else if (found->base && hip_quietly(HIP.HostGetFlags(&(unsigned){0}, found->base)) == hipSuccess)
    found->memory = GPU_MEMORY_PINNED;
  else
    identify_registered(&facts, found);
}
