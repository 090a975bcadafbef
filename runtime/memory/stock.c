#include "runtime/memory/stock.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/core/support.h"

enum { SMALLEST_BATCH = 8 };

bool chg_stock_grow(stock_t *stock, size_t record_size) {
  size_t count = MAX(stock->total / 4, SMALLEST_BATCH);
  void **spare = (void **)reallocarray((void *)stock->spare, stock->total + count, sizeof *spare);
  if (!spare)
    return false;
  stock->spare = spare;
  /* A batch's first line links it to the one before. */
  size_t bytes = round_up(CACHE_LINE + count * record_size, CACHE_LINE);
  char *batch = aligned_alloc(CACHE_LINE, bytes);
  if (!batch)
    return false;
  memset(batch, 0, bytes);
  *(void **)batch = stock->batches;
  stock->batches = batch;
  stock->total += count;
  while (count--)
    chg_stock_put(stock, batch + CACHE_LINE + count * record_size);
  return true;
}

void chg_stock_release(stock_t *stock) {
  for (void *batch; (batch = stock->batches); free(batch))
    stock->batches = *(void **)batch;
  free((void *)stock->spare);
  *stock = (stock_t){0};
}
