/* Records of one type that are reused, and freed only all together. So a steady state needs no
 * malloc, and a stale pointer still leads to a record of that type. */
#ifndef CHG_STOCK_H
#define CHG_STOCK_H

#include "runtime/core/support.h"

/* Starts as zeros. */
typedef struct {
  void **spare;
  size_t spare_count, total;
  void *batches;
} stock_t;

bool chg_stock_grow(stock_t *stock, size_t record_size);
void chg_stock_release(stock_t *stock);

/* Makes sure of a few spare records, enough for any one operation. New ones are zeros. */
static inline bool chg_stock_provide(stock_t *stock, size_t record_size) {
  return stock->spare_count >= 4 || chg_stock_grow(stock, record_size);
}

static inline void *chg_stock_take(stock_t *stock) {
  return stock->spare[--stock->spare_count];
}

static inline void chg_stock_put(stock_t *stock, void *record) {
  stock->spare[stock->spare_count++] = record;
}

#endif
