/* See widest.h. */
#include <chpl-gpu-device.h>

#include "tests/conformance/limits/widest.h"

/* clang-format off */
#define TEN(X, p) X(p##0) X(p##1) X(p##2) X(p##3) X(p##4) X(p##5) X(p##6) X(p##7) X(p##8) X(p##9)
#define FIFTY(X, p, a, b, c, d, e) TEN(X, p##a) TEN(X, p##b) TEN(X, p##c) TEN(X, p##d) TEN(X, p##e)
#define HUNDRED(X, p) FIFTY(X, p, 0, 1, 2, 3, 4) FIFTY(X, p, 5, 6, 7, 8, 9)
#define THOUSAND(X) HUNDRED(X, a) HUNDRED(X, b) HUNDRED(X, c) HUNDRED(X, d) HUNDRED(X, e) \
  HUNDRED(X, f) HUNDRED(X, g) HUNDRED(X, h) HUNDRED(X, i) HUNDRED(X, j)
/* clang-format on */
#define DECLARE(name) , int name
#define STORE(name) *out++ = name;

CHPL_GPU_KERNEL void store_widest(int *out THOUSAND(DECLARE)){THOUSAND(STORE)}

CHPL_GPU_KERNEL void LONG_NAMED_KERNEL(void) {}
