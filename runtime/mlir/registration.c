/* Registering host memory, by its range or by a memref. */
#include "runtime/mlir/call.h"

atomic_bool chg_addresses_differ;

/* Tells whether the range has another address on the device. */
static bool register_range(const call_t *call, void *start, size_t size) {
  chpl_gpu_hostmem_register(start, size);
  if (!size || chg_call_failed(call) || chpl_gpu_device_address(start) == start)
    return false;
  return chg_addresses_differ = true;
}

void mgpuMemHostRegister(void *memory, uint64_t size) {
  BEGIN_CALL(__func__);
  register_range(&call, memory, size);
}

void mgpuMemHostUnregister(void *memory) {
  BEGIN_CALL(__func__);
  chpl_gpu_hostmem_unregister(memory);
}

/* Finds the bytes from the memref's lowest element to the end of its highest. Gives false if it has
 * no element, or is bad. A kernel gets the memref's base, so the range must reach that too if
 * launches are to translate it. */
static bool find_range(int64_t rank, const mgpu_memref_t *memref, int64_t element_size,
                       bool with_base, char **start, size_t *size) {
  bool is_bad = !memref || rank < 0 || element_size < 1;
  int64_t low = is_bad ? 0 : memref->offset, high = low;
  for (int64_t d = 0; d < rank && !is_bad; d++) {
    int64_t count = memref->shape[d], stride = memref->shape[rank + d], reach;
    if (!count)
      return false;
    int64_t *end = stride < 0 ? &low : &high;
    is_bad = count < 0 || __builtin_mul_overflow(count - 1, stride, &reach) ||
             __builtin_add_overflow(*end, reach, end);
  }
  low = with_base && low > 0 ? 0 : low;
  high = with_base && high < 0 ? 0 : high;
  if (is_bad || __builtin_add_overflow(high, 1, &high) ||
      __builtin_mul_overflow(high, element_size, &high) ||
      __builtin_mul_overflow(low, element_size, &low)) {
    chpl_gpu_fail(CHPL_GPU_ERR_INVALID,
                  "the memref is NULL, has a negative size, or reaches past the end of memory");
    return false;
  }
  *start = memref->data + low;
  *size = (size_t)high - (size_t)low;
  return true;
}

void mgpuMemHostRegisterMemRef(int64_t rank, const mgpu_memref_t *memref, int64_t element_size) {
  BEGIN_CALL(__func__);
  char *start;
  size_t size;
  /* The first registration may be what shows that the base is needed. */
  for (bool with_base = chg_addresses_differ;
       find_range(rank, memref, element_size, with_base, &start, &size) &&
       register_range(&call, start, size) && !with_base;
       with_base = true)
    chpl_gpu_hostmem_unregister(start);
}

void mgpuMemHostUnregisterMemRef(int64_t rank, const mgpu_memref_t *memref, int64_t element_size) {
  BEGIN_CALL(__func__);
  char *start;
  size_t size;
  if (find_range(rank, memref, element_size, chg_addresses_differ, &start, &size))
    chpl_gpu_hostmem_unregister(start);
}
