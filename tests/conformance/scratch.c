/* Memory that is released when the test ends, whether it passed or not. */
#include "tests/conformance/suite.h"

chpl_gpu_ptr_kind_t every_kind[5];

/* Only AMD's cards refuse it, and asking leaves a slab and a peak in the pool. */
bool has_unified_memory(void) {
  if (!backend_is("amd"))
    return true;
  chpl_gpu_push_error_handler(NULL, NULL);
  chpl_gpu_mem_free(chpl_gpu_alloc(CHPL_GPU_PTR_UNIFIED, 0, 1, 0, HERE), HERE);
  chpl_gpu_pop_error_handler();
  chpl_gpu_mem_trim();
  return chpl_gpu_last_error() != CHPL_GPU_ERR_UNSUPPORTED;
}

void find_kinds_of_memory(void) {
  chpl_gpu_ptr_kind_t unified = has_unified_memory() ? CHPL_GPU_PTR_UNIFIED : CHPL_GPU_PTR_PINNED;
  const chpl_gpu_ptr_kind_t kinds[] = {CHPL_GPU_PTR_HOST, CHPL_GPU_PTR_DEVICE, CHPL_GPU_PTR_PINNED,
                                       unified, CHPL_GPU_PTR_REGISTERED};
  memcpy(every_kind, kinds, sizeof every_kind);
}

typedef struct scratch {
  struct scratch *next;
  void *thing;
  void (*release)(void *thing);
} scratch_t;

static scratch_t *scratches;

void *release_later(void *thing, void (*release)(void *thing)) {
  scratch_t *scratch = malloc(sizeof *scratch);
  if (!scratch || !thing)
    abort();
  *scratch = (scratch_t){scratches, thing, release};
  scratches = scratch;
  return thing;
}

void release_scratch(void) {
  while (scratches) {
    scratch_t scratch = *scratches;
    free(scratches);
    scratches = scratch.next;
    scratch.release(scratch.thing);
  }
}

static void free_block(void *block) {
  chpl_gpu_mem_free(block, HERE);
}

static void unregister(void *memory) {
  (void)chpl_gpu_hostmem_unregister(memory);
}

void *host_memory(size_t size) {
  return release_later(calloc(1, size + 1), free);
}

void *memory_of_kind(chpl_gpu_ptr_kind_t kind, int device, size_t size) {
  if (kind == CHPL_GPU_PTR_HOST)
    return host_memory(size);
  if (kind != CHPL_GPU_PTR_REGISTERED)
    return release_later(chpl_gpu_alloc(kind, device, size, 0, HERE), free_block);
  void *memory = host_memory(size);
  chpl_gpu_hostmem_register(memory, size);
  return release_later(memory, unregister);
}

void *pinned_memory(size_t size) {
  return memset(memory_of_kind(CHPL_GPU_PTR_PINNED, chpl_gpu_get_device(), size), 0, size);
}

void *array_of(const void *contents, size_t size) {
  void *array = release_later(chpl_gpu_mem_array_alloc(size, 0, HERE), free_block);
  store(array, contents, size);
  return array;
}

void *zeroed_array(size_t size) {
  return array_of(host_memory(size), size);
}

void *fetch(const void *memory, size_t size) {
  void *copy = host_memory(size);
  load(copy, memory, size);
  return copy;
}

static void unregister_image(void *image) {
  (void)chpl_gpu_unregister_image(image);
}

chpl_gpu_image_t *scratch_image(const void *bytes, size_t size) {
  chpl_gpu_image_t *image = chpl_gpu_register_image(bytes, size);
  return image ? release_later(image, unregister_image) : NULL;
}

static void destroy_stream(void *stream) {
  (void)chpl_gpu_stream_destroy(stream);
}

chpl_gpu_stream_t *scratch_stream(void) {
  return release_later(chpl_gpu_stream_create(), destroy_stream);
}

void store(void *memory, const void *contents, size_t size) {
  chpl_gpu_memcpy(chpl_gpu_get_device(), memory, HOST, contents, size, 0, HERE);
  chpl_gpu_task_fence();
}

void load(void *contents, const void *memory, size_t size) {
  chpl_gpu_memcpy(HOST, contents, chpl_gpu_get_device(), memory, size, 0, HERE);
}

int load_int(const int *memory) {
  int value = INT32_MIN;
  load(&value, memory, sizeof value);
  return value;
}
