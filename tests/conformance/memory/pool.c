#include "tests/conformance/memory/pool.h"

bool pool_is_on(void) {
  return strcmp(chpl_gpu_get_option("CHPL_GPU_POOL"), "on") == 0;
}

void start_with_empty_pool(void) {
  skip_unless(pool_is_on(), "the pool is off");
  chpl_gpu_mem_trim();
}

typedef struct {
  size_t count;
  void *blocks[];
} list_t;

static void free_list(void *state) {
  list_t *list = state;
  for (size_t i = 0; i < list->count; i++)
    free_and_forget(&list->blocks[i]);
}

void **block_list(size_t count) {
  list_t *list = host_memory(sizeof *list + count * sizeof(void *));
  list->count = count;
  (void)release_later(list, free_list);
  return list->blocks;
}

void free_and_forget(void **block) {
  chpl_gpu_mem_free(*block, HERE);
  *block = NULL;
}

void mark(void *block, size_t size, uint8_t value) {
  for (size_t half = 0; half <= 2; half++)
    (void)chpl_gpu_memset((char *)block + (size - 1) * half / 2, value, 1);
}

bool has_mark(const void *block, size_t size, uint8_t value) {
  bool is_marked = true;
  for (size_t half = 0; half <= 2; half++) {
    uint8_t found = (uint8_t)~value;
    load(&found, (const char *)block + (size - 1) * half / 2, 1);
    is_marked &= found == value;
  }
  return is_marked;
}
