/* The documented rules as plain loops over typed values, and inputs that put them to the test. */
#ifndef CONFORMANCE_PLAIN_H
#define CONFORMANCE_PLAIN_H

#include "tests/conformance/suite.h"

enum { TYPES = CHPL_GPU_TYPE_DOUBLE + 1, OPERATIONS = CHPL_GPU_OP_MAX + 1 };

size_t width_of(chpl_gpu_type_t type);

/* Sums of reals are exact in any order, for all but INPUT_ANY_BITS and INPUT_EXTREMES. */
typedef enum {
  INPUT_TIES,       /* a few small values */
  INPUT_ZEROS,      /* of both signs */
  INPUT_NOT_FINITE, /* small values, with infinities and NaNs of both signs here and there */
  INPUT_EXTREMES,   /* the type's limits and their neighbours */
  INPUT_ANY_BITS,
  INPUTS
} input_t;

void *draw_input(chpl_gpu_type_t type, input_t input, size_t n); /* in host_memory */
/* Any input whose outcome does not depend on the order of the operations. */
void *draw_input_for(chpl_gpu_op_t op, chpl_gpu_type_t type, size_t n);

/* The n + 1 outcomes for the first 0, 1, ... n elements. `index` is that of the last. */
void *plain_prefixes(chpl_gpu_op_t op, chpl_gpu_type_t type, const void *in, size_t n,
                     int64_t *index);
/* The places of the keys, in the order of a stable sort. */
size_t *plain_order(chpl_gpu_type_t type, const void *keys, size_t n);
void *in_order(const size_t *order, const void *items, size_t item_size, size_t n);

/* A copy in an array of the strategy's kind, `offset` bytes in, with guards on both sides. */
void *guarded_array(const void *contents, size_t size, size_t offset);
/* Also checks the guards. `what` goes in the message. */
void assert_guarded_equal(const void *array, const void *wanted, size_t size, const char *what);
const char *describe_case(const char *job, chpl_gpu_type_t type, size_t n);

#endif
