#include "runtime/memory/object_pool.h"

#include <stdlib.h>
#include <string.h>

enum { SMALLEST_BATCH = 8 };

bool chg_objects_grow(object_pool_t *objects, size_t record_size) {
  size_t count = MAX(objects->total / 4, SMALLEST_BATCH);
  void **spare =
      (void **)reallocarray((void *)objects->spare, objects->total + count, sizeof *spare);
  if (!spare)
    return false;
  objects->spare = spare;
  /* A batch's first cache line links it to the batch before. */
  size_t bytes = round_up(CACHE_LINE + count * record_size, CACHE_LINE);
  char *batch = aligned_alloc(CACHE_LINE, bytes);
  if (!batch)
    return false;
  memset(batch, 0, bytes);
  *(void **)batch = objects->batches;
  objects->batches = batch;
  objects->total += count;
  while (count--)
    chg_objects_put(objects, batch + CACHE_LINE + count * record_size);
  return true;
}

void chg_objects_release(object_pool_t *objects) {
  for (void *batch; (batch = objects->batches); free(batch))
    objects->batches = *(void **)batch;
  free((void *)objects->spare);
  *objects = (object_pool_t){0};
}
