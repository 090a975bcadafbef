/* Kernels that reach the address of an atomic in each way. All take the same two parameters, and
 * add 1 to the counter that the second leads to. Most also store to the first, without atomics. */
#include <chpl-gpu-device.h>
#include <stdlib.h>

typedef struct {
  int *counter;
  int64_t length;
} record_t;

int total;
static int *kept;

static __attribute__((noinline)) int *element(const record_t *record, int i) {
  return record->counter + i;
}

static int climb(int *counter, int levels) {
  return levels ? climb(counter, levels - 1) + climb(counter, levels / 8)
                : chpl_gpu_atomic_CAS_int(counter, 0, 1);
}

CHPL_GPU_KERNEL void directly(int *other, int *counter) {
  *other = 1;
  chpl_gpu_atomic_add_int(counter + chpl_gpu_global_id(), 1);
}

CHPL_GPU_KERNEL void by_builtin(int *other, int *counter) {
  *other = 1;
  __atomic_compare_exchange_n(counter, &(int){0}, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

CHPL_GPU_KERNEL void by_integer(int *other, uintptr_t counter) {
  *other = 1;
  chpl_gpu_atomic_max_int((int *)(counter & ~(uintptr_t)3), 1);
}

CHPL_GPU_KERNEL void by_struct(int *other, record_t record) {
  *other = 1;
  chpl_gpu_atomic_or_int(element(&record, 0), 1);
}

CHPL_GPU_KERNEL void by_offloaded_record(int *other, const record_t *record) {
  *other = 1;
  chpl_gpu_atomic_add_int(element(record, 0), 1);
}

CHPL_GPU_KERNEL void beside_its_own(int *other, int *counter) {
  static CHPL_GPU_SHARED int count;
  int *block = calloc(1, sizeof *block);
  if (!block)
    CHPL_GPU_HALT("no room");
  count = 0;
  *other = chpl_gpu_atomic_add_int(&count, 1) + chpl_gpu_atomic_add_int(block, 1) + 1;
  chpl_gpu_atomic_add_int(chpl_gpu_global_id() ? &total : counter, 1);
  free(block);
  printf("%s", "");
}

CHPL_GPU_KERNEL void by_variable(int *other, int *counter) {
  *other = 1;
  kept = counter;
  chpl_gpu_atomic_add_int(*(int *volatile *)&kept, 1);
}

CHPL_GPU_KERNEL void by_shuffle(int *other, int *counter) {
  *other = 1;
  chpl_gpu_atomic_add_int(chpl_gpu_shuffle(counter, 0), 1);
}

CHPL_GPU_KERNEL void by_recursion(int *other, int *counter) {
  climb(counter, *other = 1);
}
