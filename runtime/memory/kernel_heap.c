#include "runtime/memory/kernel_heap.h"

#include <inttypes.h>

#include "runtime/memory/pool.h"

enum { PAGES_PER_BYTE = 8 }; /* of a list */
static const uint64_t largest_size = UINT64_C(1) << 40;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  kernel_heap_t heap;
  uint64_t generation; /* of the runtime that made it */
} made[GPU_MAX_DEVICES];

/* Only the records are written, so pages that no kernel uses cost the CPU back end nothing. */
static status_t make_empty(device_t *device, kernel_heap_t heap) {
  const gpu_backend_t *backend = chg_runtime.backend;
  size_t list_bytes = heap.pages / PAGES_PER_BYTE;
  const command_t *commands[] = {
      SET_COMMAND(heap_classes(heap), 0, heap_record_bytes(heap)),
      SET_COMMAND(heap_list(heap, HEAP_EMPTY), UINT8_MAX, list_bytes),
      SET_COMMAND(heap_summary(heap, HEAP_EMPTY), UINT8_MAX, divide_up(list_bytes, 64))};
  status_t status = CHPL_GPU_OK;
  for (size_t i = 0; i < COUNT_OF(commands) && status == CHPL_GPU_OK; i++)
    status = backend->submit(device->setup_stream, commands[i]);
  TRY(chg_device_result(device, backend->stream_wait(device->setup_stream)));
  return chg_device_result(device, status);
}

static status_t make(device_t *device, uint64_t size, kernel_heap_t *heap) {
  if (size > largest_size)
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "the limit is 1 TiB");
  kernel_heap_t fresh = {.pages = round_up(size, (size_t)HEAP_PAGE_BYTES * PAGES_PER_BYTE) /
                                  HEAP_PAGE_BYTES};
  block_grant_t grant;
  TRY(chg_pool_alloc(
      &(block_request_t){.device = device,
                         .kind = CHPL_GPU_PTR_DEVICE,
                         .memory = GPU_MEMORY_DEVICE,
                         .owner = OWNER_RUNTIME,
                         .size = fresh.pages * HEAP_PAGE_BYTES + heap_record_bytes(fresh),
                         .alignment = HEAP_PAGE_BYTES},
      &grant));
  fresh.base = grant.base;
  status_t status = make_empty(device, fresh);
  if (status == CHPL_GPU_OK) {
    *heap = fresh;
  } else {
    chg_devices_drain();
    chg_internal_free(fresh.base);
  }
  return status;
}

/* Call with the lock. */
static kernel_heap_t *kept_for(const device_t *device) {
  if (made[device->index].generation != chg_runtime.generation)
    made[device->index].heap = (kernel_heap_t){0};
  made[device->index].generation = chg_runtime.generation;
  return &made[device->index].heap;
}

status_t chg_kernel_heap_of(device_t *device, kernel_heap_t *heap) {
  uint64_t size = chg_runtime.settings[SETTING_HEAP_SIZE].number;
  pthread_mutex_lock(&lock);
  kernel_heap_t *kept = kept_for(device);
  status_t status = kept->pages || !size ? CHPL_GPU_OK : make(device, size, kept);
  *heap = *kept;
  pthread_mutex_unlock(&lock);
  if (status != CHPL_GPU_OK)
    FAIL(status,
         "cannot make the heap for kernels, whose CHPL_GPU_HEAP_SIZE is %" PRIu64 " bytes: %s",
         size, chg_failure_text());
  return CHPL_GPU_OK;
}

status_t chg_kernel_heap_reset(device_t *device) {
  pthread_mutex_lock(&lock);
  kernel_heap_t heap = *kept_for(device);
  pthread_mutex_unlock(&lock);
  return heap.pages ? make_empty(device, heap) : CHPL_GPU_OK;
}
