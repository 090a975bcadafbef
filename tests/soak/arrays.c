/* Random numbers, and arrays of every kind of memory with their models. */
#include <string.h>
#include <sys/mman.h>

#include "tests/soak/soak.h"

static _Thread_local unsigned short random_state[3];
static bool has_unified_memory;

void seed_random(uint32_t seed) {
  random_state[1] = (unsigned short)seed;
  random_state[2] = (unsigned short)(seed >> 16);
}

uint32_t random_word(void) {
  return (uint32_t)jrand48(random_state);
}

size_t random_below(size_t bound) {
  return (size_t)nrand48(random_state) % bound;
}

bool one_in(size_t n) {
  return random_below(n) == 0;
}

/* The longest are copied in pieces, by several threads. */
size_t random_length(void) {
  return 1 + random_below(one_in(64) ? MIB / 2 : one_in(8) ? 16 * KIB : 512);
}

void *host_memory(size_t size) {
  void *memory = malloc(size);
  EXPECT(memory != NULL);
  return memory;
}

void find_kinds_of_memory(void) {
  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_mem_free(chpl_gpu_alloc(CHPL_GPU_PTR_UNIFIED, 0, 1, 0, HERE), HERE);
  chpl_gpu_pop_error_handler();
  chpl_gpu_status_t status = chpl_gpu_last_error();
  EXPECT(status == CHPL_GPU_OK || status == CHPL_GPU_ERR_UNSUPPORTED);
  has_unified_memory = status == CHPL_GPU_OK;
}

size_t bytes_of(const array_t *array) {
  return array->n * sizeof *array->cells;
}

/* On pages of its own: registering a neighbour may change the address that a kernel is using. */
static void *registered_memory(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(memory != MAP_FAILED);
  chpl_gpu_hostmem_register(memory, size);
  return memory;
}

static void *any_memory(size_t size, int device) {
  size_t alignment = (size_t)256 << random_below(6);
  switch (random_below(8)) {
  case 0:
    return registered_memory(size);
  case 1:
    return chpl_gpu_mem_calloc(size, 1, 0, HERE);
  case 2:
    return chpl_gpu_mem_memalign(alignment, size, 0, HERE);
  case 3:
    return chpl_gpu_alloc(has_unified_memory ? CHPL_GPU_PTR_UNIFIED : CHPL_GPU_PTR_PINNED, device,
                          size, 0, HERE);
  case 4:
    return chpl_gpu_alloc(CHPL_GPU_PTR_DEVICE, device, size, alignment, HERE);
  default:
    return chpl_gpu_mem_array_alloc(size, 0, HERE);
  }
}

array_t new_array(size_t n) {
  array_t array = {.n = n, .device = chpl_gpu_get_device()};
  array.cells = any_memory(bytes_of(&array), array.device);
  array.model = host_memory(bytes_of(&array));
  array.kind = chpl_gpu_ptr_kind(&array.cells[n - 1]);
  EXPECT(chpl_gpu_is_ptr_device_accessible(array.cells));
  return array;
}

array_t random_array(void) {
  array_t array = new_array(random_length());
  uint32_t value = random_word();
  for (size_t i = 0; i < array.n; i++)
    array.model[i] = value = value * 69069 + 1;
  upload(&array);
  return array;
}

void free_array(const array_t *array) {
  free(array->model);
  if (array->kind != CHPL_GPU_PTR_REGISTERED) {
    EXPECT(chpl_gpu_get_alloc_size(array->cells) == bytes_of(array));
    chpl_gpu_mem_free(array->cells, HERE);
    return;
  }
  chpl_gpu_task_fence();
  chpl_gpu_hostmem_unregister(array->cells);
  munmap(array->cells, bytes_of(array));
}

void upload(const array_t *array) {
  if (one_in(2))
    chpl_gpu_copy(array->cells, array->model, bytes_of(array), HERE);
  else
    chpl_gpu_copy_host_to_device(array->device, array->cells, array->model, bytes_of(array), 0,
                                 HERE);
}

void verify(const array_t *array) {
  size_t bytes = bytes_of(array);
  uint32_t *seen = host_memory(bytes);
  memset(seen, 0xEE, bytes);
  switch (random_below(4)) {
  case 0:
    chpl_gpu_copy_device_to_host(seen, array->device, array->cells, bytes, 0, HERE);
    break;
  case 1:
    chpl_gpu_comm_get(c_sublocid_none, seen, 0, array->device, array->cells, bytes, 0, HERE);
    break;
  case 2:
    chpl_gpu_comm_wait(chpl_gpu_comm_async(seen, array->cells, bytes));
    break;
  default:
    chpl_gpu_copy(seen, array->cells, bytes, HERE);
  }
  EXPECT(memcmp(seen, array->model, bytes) == 0);
  free(seen);
}
