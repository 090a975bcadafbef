/* How the host tells the kernel of a histogram. */
#ifndef CHG_HISTOGRAM_H
#define CHG_HISTOGRAM_H

#include "runtime/ops/algorithms/element.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

typedef struct {
  element_t element;
  const void *in;
  unsigned long long *counts;
  uint64_t n, chunk;
  double low, high, bins_per_unit;
  uint32_t bins;
  uint16_t may_round; /* doubles may not hold an element, or its product with the number of bins */
  uint16_t counts_in_shared; /* each block first counts for itself */
} histogram_job_t;

#pragma GCC diagnostic pop

#endif
