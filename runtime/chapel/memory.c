/* Chapel's memory calls. A label is the caller's own business. */
#include "runtime/memory/allocate.h"
#include "runtime/memory/registration.h"

static void *allocate(memory_use_t use, size_t size, size_t alignment, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  void *block = NULL;
  chg_leave(task, chg_alloc_for(task, use, size, alignment, &block));
  return block;
}

void *chpl_gpu_mem_array_alloc(size_t size, chpl_mem_descInt_t label, int32_t ln, int32_t fn) {
  (void)label;
  return allocate(USE_ARRAY, size, 0, ln, fn);
}

void *chpl_gpu_mem_alloc(size_t size, chpl_mem_descInt_t label, int32_t ln, int32_t fn) {
  (void)label;
  return allocate(USE_OTHER, size, 0, ln, fn);
}

void *chpl_gpu_mem_memalign(size_t boundary, size_t size, chpl_mem_descInt_t label, int32_t ln,
                            int32_t fn) {
  (void)label;
  return allocate(USE_OTHER, size, boundary, ln, fn);
}

void *chpl_gpu_mem_calloc(size_t count, size_t size, chpl_mem_descInt_t label, int32_t ln,
                          int32_t fn) {
  (void)label;
  task_t *task = chg_enter(ln, fn);
  void *block = NULL;
  chg_leave(task, chg_alloc_zeroed(task, count, size, &block));
  return block;
}

void *chpl_gpu_mem_realloc(void *block, size_t size, chpl_mem_descInt_t label, int32_t ln,
                           int32_t fn) {
  (void)label;
  task_t *task = chg_enter(ln, fn);
  void *moved = NULL;
  chg_leave(task, chg_realloc(task, block, size, &moved));
  return moved;
}

void chpl_gpu_mem_free(void *block, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  chg_leave(task, chg_free(task, block));
}

void chpl_gpu_hostmem_register(void *memory, size_t size) {
  task_t *task = chg_enter(0, 0);
  chg_leave(task, chg_register(task, memory, size));
}

bool chpl_gpu_is_device_ptr(const void *address) {
  chpl_gpu_ptr_kind_t kind = chpl_gpu_ptr_kind(address);
  return kind != CHPL_GPU_PTR_NONE && kind != CHPL_GPU_PTR_HOST;
}

bool chpl_gpu_is_host_ptr(const void *address) {
  return chpl_gpu_is_ptr_host_accessible(address);
}
