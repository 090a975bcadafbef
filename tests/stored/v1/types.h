/* What the stored kernels of version 1 share with the host. */
#ifndef STORED_V1_TYPES_H
#define STORED_V1_TYPES_H

#include <stdint.h>

enum { TILE = 128, HALT_CODE = 42, HALT_LINE = 1000 };

typedef struct {
  char tag;
  double weight;
  int16_t cells[3];
} padded_t;

typedef struct {
  int count;
  unsigned bits;
  long long highest;
  double sum;
} totals_t;

#endif
