/* Activities that allocate, copy or run an algorithm. */
#include <string.h>

#include "tests/soak/soak.h"

enum { CELL = sizeof(uint32_t), MOST_SORTED = 4 * KIB };

/* To another kind of memory, and perhaps another device. */
void move_elsewhere(array_t *array) {
  chpl_gpu_set_device((int)random_below((size_t)chpl_gpu_num_devices));
  array_t moved = new_array(array->n);
  size_t bytes = bytes_of(array);
  if (one_in(2))
    chpl_gpu_memcpy(moved.device, moved.cells, array->device, array->cells, bytes, 0, HERE);
  else
    chpl_gpu_comm_put(0, moved.device, moved.cells, array->device, array->cells, bytes, 0, HERE);
  memcpy(moved.model, array->model, bytes);
  free_array(array);
  *array = moved;
}

void resize(array_t *array) {
  if (array->kind == CHPL_GPU_PTR_REGISTERED) {
    chpl_gpu_hostmem_register(array->cells, bytes_of(array));
    chpl_gpu_hostmem_unregister(array->cells);
    return;
  }
  size_t kept = array->n;
  array->n = random_length();
  array->cells = chpl_gpu_mem_realloc(array->cells, bytes_of(array), 0, HERE);
  uint32_t *model = realloc(array->model, bytes_of(array));
  EXPECT(model != NULL && chpl_gpu_ptr_kind(array->cells) == array->kind);
  array->model = model;
  if (array->n > kept) {
    chpl_gpu_memset(array->cells + kept, 0x5A, (array->n - kept) * CELL);
    memset(array->model + kept, 0x5A, (array->n - kept) * CELL);
  }
}

void fill_part(array_t *array) {
  const uint32_t element[3] = {random_word(), random_word(), random_word()};
  size_t first = random_below(array->n), width = 1 + random_below(COUNT(element));
  size_t count = random_below((array->n - first) / width + 1);
  chpl_gpu_fill(array->cells + first, element, width * CELL, count, HERE);
  for (size_t i = 0; i < count * width; i++)
    array->model[first + i] = element[i % width];
}

void copy_within(array_t *array) {
  size_t n = 1 + random_below(array->n);
  size_t to = random_below(array->n - n + 1), from = random_below(array->n - n + 1);
  chpl_gpu_copy_device_to_device(array->device, array->cells + to, array->device,
                                 array->cells + from, n * CELL, 0, HERE);
  memmove(array->model + to, array->model + from, n * CELL);
}

/* Fetches the planes of a box, and puts them back changed. */
void copy_strided(array_t *array) {
  size_t count[3] = {1 + random_below(5), 1 + random_below(7)};
  size_t packed[2] = {count[0], count[0] * count[1]}, spread[2] = {count[0] + random_below(4)};
  spread[1] = spread[0] * count[1] + random_below(9);
  count[2] = array->n / spread[1];
  uint32_t *box = host_memory(bytes_of(array));
  chpl_gpu_comm_get_strd(c_sublocid_none, box, packed, 0, array->device, array->cells, spread,
                         count, 2, CELL, 0, HERE);
  for (size_t i = 0; i < packed[1] * count[2]; i++) {
    size_t plane = i / packed[1], row = i / count[0] % count[1];
    uint32_t *cell = &array->model[plane * spread[1] + row * spread[0] + i % count[0]];
    EXPECT(box[i] == *cell);
    box[i] = *cell = ~*cell;
  }
  chpl_gpu_comm_put_strd(c_sublocid_none, array->cells, spread, 0, array->device, box, packed,
                         count, 2, CELL, 0, HERE);
  free(box);
}

void edit_through_view(array_t *array) {
  size_t first = random_below(array->n), n = 1 + random_below(array->n - first);
  chpl_gpu_map_mode_t mode = (chpl_gpu_map_mode_t)random_below(3);
  uint32_t *view = chpl_gpu_map(array->cells + first, n * CELL, mode, HERE);
  uint32_t *model = array->model + first;
  EXPECT(mode == CHPL_GPU_MAP_WRITE || memcmp(view, model, n * CELL) == 0);
  for (size_t i = 0; mode != CHPL_GPU_MAP_READ && i < n; i++)
    view[i] = model[i] ^= (uint32_t)i;
  chpl_gpu_unmap(view, HERE);
  chpl_gpu_prefetch(array->cells, bytes_of(array), array->device, HERE);
}

/* Frees blocks that kernels still write, which must harm nobody who gets them next. */
void churn_blocks(array_t *array) {
  array_t blocks[3];
  for (size_t i = 0; i < COUNT(blocks); i++) {
    blocks[i] = new_array(random_length());
    launch_add(&blocks[i], array->model[0]);
  }
  for (size_t i = 0; i < COUNT(blocks); i++)
    free_array(&blocks[i]);
}

void tidy_pool(array_t *array) {
  if (one_in(3))
    chpl_gpu_mem_trim();
  else if (one_in(2) || array->kind == CHPL_GPU_PTR_REGISTERED)
    chpl_gpu_mem_reserve(array->device, 3 * MIB);
  else
    chpl_gpu_mem_defrag((void **)&array->cells, 1, HERE);
}

void reduce_cells(array_t *array) {
  uint32_t least = 0;
  int64_t index = -1, expected = 0;
  chpl_gpu_reduce(CHPL_GPU_OP_MIN, CHPL_GPU_TYPE_UINT32, array->cells, array->n, &least, &index,
                  HERE);
  for (size_t i = 1; i < array->n; i++)
    if (array->model[i] < array->model[expected])
      expected = (int64_t)i;
  EXPECT(index == expected && least == array->model[expected]);
}

void scan_cells(array_t *array) {
  chpl_gpu_inclusive_scan(CHPL_GPU_OP_SUM, CHPL_GPU_TYPE_UINT32, array->cells, array->cells,
                          array->n, HERE);
  for (size_t i = 1; i < array->n; i++)
    array->model[i] += array->model[i - 1];
}

static int by_value(const void *a, const void *b) {
  uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
  return (left > right) - (left < right);
}

void sort_cells(array_t *array) {
  size_t n = array->n < MOST_SORTED ? array->n : MOST_SORTED;
  chpl_gpu_sort(CHPL_GPU_TYPE_UINT32, array->cells, array->cells, n, HERE);
  qsort(array->model, n, CELL, by_value);
}
