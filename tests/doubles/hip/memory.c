/* Memory: allocation, registration, and each version's answers about it. */
#include <string.h>

#include "tests/doubles/hip/api.h"

static int alloc(dbl_kind_t kind, size_t size, void **address) {
  dbl_block_t *block = NULL;
  int result =
      size == 0 && kind != DBL_MANAGED ? DBL_OK : dbl_alloc(hip_current(), kind, size, &block);
  *address = block ? block->base : NULL;
  return result;
}

hipError_t hipMalloc(void **ptr, size_t size) {
  ANSWER(ALLOCATES | UNSAFE, alloc(DBL_DEVICE, size, ptr));
}

hipError_t hipMallocManaged(void **dev_ptr, size_t size, unsigned int flags) {
  ANSWER(ALLOCATES | UNSAFE, flags == hipMemAttachGlobal
                                 ? alloc(DBL_MANAGED, size, dev_ptr)
                                 : dbl_cannot("managed memory with flags %u", flags));
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned int flags) {
  bool coherent = (flags == 0 || flags & (hipHostMallocMapped | hipHostMallocCoherent)) &&
                  !(flags & hipHostMallocNonCoherent);
  ANSWER(ALLOCATES | UNSAFE,
         coherent ? alloc(DBL_PINNED, size, ptr)
                  : dbl_violation(DBL_INVALID_VALUE, "with flags %#x the memory is not coherent",
                                  flags));
}

hipError_t hipFree(void *ptr) {
  ANSWER(UNSAFE, ptr ? dbl_release(ptr, DBL_DEVICE | DBL_MANAGED) : DBL_OK);
}

hipError_t hipHostFree(void *ptr) {
  ANSWER(UNSAFE, ptr ? dbl_release(ptr, DBL_PINNED) : DBL_OK);
}

/* HIP takes a range that encloses another, and then knows it only up to the other's start. */
static int register_range(char *base, size_t size) {
  for (const dbl_block_t *inner; size && (inner = dbl_block_in(base, size)) &&
                                 inner->kind == DBL_REGISTERED && inner->base > base &&
                                 inner->base + inner->size < base + size;)
    size = (size_t)(inner->base - base);
  return dbl_register(hip_current(), base, size, &(dbl_block_t *){0});
}

hipError_t hipHostRegister(void *hostPtr, size_t sizeBytes, unsigned int flags) {
  (void)flags; /* all of it is portable and mapped */
  ANSWER(ALLOCATES | UNSAFE, register_range(hostPtr, sizeBytes));
}

hipError_t hipHostUnregister(void *hostPtr) {
  ANSWER(UNSAFE, dbl_release(hostPtr, DBL_REGISTERED));
}

hipError_t hipMemGetInfo(size_t *free, size_t *total) {
  ANSWER(FALLIBLE,
         (*free = dbl_memory_free(hip_current()->device), *total = dbl_memory_total(), DBL_OK));
}

/* ---- Queries ---- */

/* They are unreliable on a module's variables, so here they never know one. */
static const dbl_block_t *known_block(const void *address) {
  const dbl_block_t *block = dbl_block_at(address);
  return block && block->kind != DBL_GLOBAL ? block : NULL;
}

static int device_address(const void *address, void **on_device) {
  const dbl_block_t *block = known_block(address);
  if (!block)
    return DBL_INVALID_VALUE;
  *on_device = block->device_base + dbl_block_offset(block, address);
  return DBL_OK;
}

hipError_t hipHostGetDevicePointer(void **devPtr, void *hstPtr, unsigned int flags) {
  (void)flags;
  ANSWER(FALLIBLE, device_address(hstPtr, devPtr));
}

static int memory_type(const dbl_block_t *block) {
  if (block->kind == DBL_MANAGED && hip_release() >= 57)
    return hip_major == 5 ? 4 : 3;
  return (block->kind == DBL_DEVICE) + (hip_major >= 6);
}

static int describe(const void *address, hipPointerAttribute_t *facts) {
  const dbl_block_t *block = known_block(address);
  if ((!address && hip_major < 7) || (!block && hip_major < 6))
    return DBL_INVALID_VALUE;
  *facts = (hipPointerAttribute_t){.device = -2};
  if (!block)
    return DBL_OK;
  int type = memory_type(block);
  memcpy(facts, &type, sizeof type); /* the headers differ in its name */
  facts->device = block->context->device;
  facts->isManaged = block->kind == DBL_MANAGED;
  if (block->kind != DBL_DEVICE)
    facts->hostPointer = block->base + dbl_block_offset(block, address);
  return device_address(address, &facts->devicePointer);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr) {
  ANSWER(RUNTIME, describe(ptr, attributes));
}

static int attribute_of(const void *address, hipPointer_attribute attribute, void *answer) {
  const dbl_block_t *block = known_block(address);
  if (attribute == HIP_POINTER_ATTRIBUTE_RANGE_SIZE)
    return dbl_violation(DBL_INVALID_VALUE, "HIP cuts this size to 32 bits");
  if (attribute != HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR)
    return dbl_cannot("pointer attribute %d", (int)attribute);
  *(void **)answer = block ? block->base : NULL;
  return block ? DBL_OK : DBL_INVALID_VALUE;
}

hipError_t hipPointerGetAttribute(void *data, hipPointer_attribute attribute, hipDeviceptr_t ptr) {
  ANSWER(RUNTIME, attribute_of(ptr, attribute, data));
}

static int range_of(const void *address, void **base, size_t *size) {
  const dbl_block_t *block = known_block(address);
  if (!block)
    return DBL_NOT_FOUND;
  *base = block->kind == DBL_REGISTERED ? NULL : block->base;
  *size = block->size;
  return DBL_OK;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *pbase, size_t *psize, hipDeviceptr_t dptr) {
  ANSWER(RUNTIME, range_of(dptr, pbase, psize));
}

/* ROCm 5.2 answers for all memory that it knows. */
static int flags_of(const void *address, unsigned *flags) {
  const dbl_block_t *block = known_block(address);
  *flags = 0;
  return block && (hip_release() < 57 || block->kind & (DBL_PINNED | DBL_MANAGED))
             ? DBL_OK
             : DBL_INVALID_VALUE;
}

hipError_t hipHostGetFlags(unsigned int *flagsPtr, void *hostPtr) {
  ANSWER(RUNTIME, flags_of(hostPtr, flagsPtr));
}
