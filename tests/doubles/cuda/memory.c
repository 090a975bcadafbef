/* Memory: allocation, registration and queries. */
#include "tests/doubles/cuda/api.h"

static int alloc(dbl_kind_t kind, size_t size, CUdeviceptr *address) {
  dbl_block_t *block;
  DBL_TRY(dbl_alloc(cuda_current(), kind, size, &block));
  *address = ADDRESS(block->base);
  return DBL_OK;
}

static int alloc_host(size_t size, unsigned flags, void **address) {
  dbl_block_t *block;
  DBL_TRY(dbl_alloc(cuda_current(), DBL_PINNED, size, &block));
  block->flags = flags | CU_MEMHOSTALLOC_DEVICEMAP;
  *address = block->base;
  return DBL_OK;
}

CUresult cuMemAlloc_v2(CUdeviceptr *dptr, size_t bytesize) {
  CUDA_ENTRY(CONTEXT | ALLOCATES | UNSAFE);
  return alloc(DBL_DEVICE, bytesize, dptr);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned int flags) {
  CUDA_ENTRY(CONTEXT | ALLOCATES | UNSAFE);
  if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
    return dbl_violation(DBL_INVALID_VALUE, "the flags are %u", flags);
  return alloc(DBL_MANAGED, bytesize, dptr);
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
  CUDA_ENTRY(CONTEXT | ALLOCATES);
  dbl_stream_t *stream;
  DBL_TRY(cuda_stream(hStream, &stream));
  return alloc(DBL_POOLED, bytesize, dptr);
}

CUresult cuMemAllocHost_v2(void **pp, size_t bytesize) {
  CUDA_ENTRY(CONTEXT | ALLOCATES | UNSAFE);
  return alloc_host(bytesize, 0, pp);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned int Flags) {
  CUDA_ENTRY(CONTEXT | ALLOCATES | UNSAFE);
  return alloc_host(bytesize, Flags, pp);
}

CUresult cuMemFree_v2(CUdeviceptr dptr) {
  CUDA_ENTRY(CONTEXT | UNSAFE);
  return dptr ? dbl_release(POINTER(dptr), DBL_DEVICE | DBL_POOLED | DBL_MANAGED) : DBL_OK;
}

CUresult cuMemFreeHost(void *p) {
  CUDA_ENTRY(CONTEXT | UNSAFE);
  return p ? dbl_release(p, DBL_PINNED) : DBL_OK;
}

CUresult cuMemHostRegister_v2(void *p, size_t bytesize, unsigned int Flags) {
  CUDA_ENTRY(CONTEXT | UNSAFE);
  /* Naming a whole block, with no flags, is a way to ask what it is. */
  dbl_block_t *block = dbl_block_at(p);
  if (Flags == 0 && block && block->kind & DBL_ON_HOST && block->base == p &&
      block->size == bytesize)
    return block->kind == DBL_PINNED ? CUDA_ERROR_INVALID_VALUE
                                     : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  DBL_TRY(cuda_admit(CONTEXT | ALLOCATES));
  DBL_TRY(dbl_register(cuda_current(), p, bytesize, &block));
  block->flags = Flags | CU_MEMHOSTALLOC_DEVICEMAP; /* with unified addressing, all is mapped */
  return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p) {
  CUDA_ENTRY(CONTEXT | UNSAFE);
  return dbl_release(p, DBL_REGISTERED);
}

CUresult cuMemGetInfo_v2(size_t *free, size_t *total) {
  CUDA_ENTRY(CONTEXT | FALLIBLE);
  *free = dbl_memory_free(cuda_current()->device);
  *total = dbl_memory_total();
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *pdptr, void *p, unsigned int Flags) {
  CUDA_ENTRY(CONTEXT | FALLIBLE);
  const dbl_block_t *block = dbl_block_at(p);
  if (Flags != 0 || !block || !(block->kind & DBL_ON_HOST))
    return CUDA_ERROR_INVALID_VALUE;
  *pdptr = ADDRESS(block->device_base + dbl_block_offset(block, p));
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned int *pFlags, void *p) {
  CUDA_ENTRY(CONTEXT);
  const dbl_block_t *block = dbl_block_at(p);
  if (!block || !(block->kind & DBL_ON_HOST))
    return CUDA_ERROR_INVALID_VALUE;
  *pFlags = block->flags;
  return CUDA_SUCCESS;
}

/* For unknown memory, `block` is all zero. */
static int describe(const dbl_block_t *block, const void *address, CUpointer_attribute attribute,
                    void *answer) {
  size_t offset = dbl_block_offset(block, address);
  bool known = block->size > 0;
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    *(CUcontext *)answer = block->kind == DBL_POOLED ? NULL : (CUcontext)block->context;
    break;
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    *(unsigned *)answer = block->kind & DBL_ON_HOST ? CU_MEMORYTYPE_HOST
                          : known                   ? CU_MEMORYTYPE_DEVICE
                                                    : 0;
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    if (known && !cuda_current())
      return CUDA_ERROR_INVALID_CONTEXT;
    *(CUdeviceptr *)answer = known ? ADDRESS(block->device_base + offset) : 0;
    break;
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    *(void **)answer = known && !(block->kind & DBL_ON_DEVICE) ? block->base + offset : NULL;
    break;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    *(unsigned *)answer = block->kind == DBL_MANAGED;
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    *(int *)answer = known ? block->context->device : CU_DEVICE_INVALID;
    break;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    *(CUdeviceptr *)answer = ADDRESS(block->device_base);
    break;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    *(size_t *)answer = block->size;
    break;
  default:
    return dbl_cannot("pointer attribute %d", (int)attribute);
  }
  return DBL_OK;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr) {
  CUDA_ENTRY(DRIVER);
  const dbl_block_t *block = dbl_block_at(POINTER(ptr));
  return block ? describe(block, POINTER(ptr), attribute, data) : DBL_INVALID_VALUE;
}

CUresult cuPointerGetAttributes(unsigned int numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
  CUDA_ENTRY(DRIVER);
  static const dbl_block_t unknown;
  const dbl_block_t *block = dbl_block_at(POINTER(ptr));
  for (unsigned i = 0; i < numAttributes; i++)
    DBL_TRY(describe(block ? block : &unknown, POINTER(ptr), attributes[i], data[i]));
  return CUDA_SUCCESS;
}
