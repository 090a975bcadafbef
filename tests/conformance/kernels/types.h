/* What the suite's kernels and its host code both need to know. */
#ifndef CONFORMANCE_KERNEL_TYPES_H
#define CONFORMANCE_KERNEL_TYPES_H

#include <stdint.h>

typedef struct {
  uint32_t thread[3], block[3], block_dim[3], grid_dim[3];
  int64_t global_id[3];
} indices_t;

typedef struct {
  char tag;
  double weight;
  int16_t cells[3];
} padded_t;

typedef struct {
  int8_t tiny;
  double real;
  int16_t small;
  padded_t padded;
  float single;
  _Bool flag;
  int64_t large;
} mixed_t;

/* With a pointer, this makes 4,000 bytes of parameters. */
typedef struct {
  uint8_t bytes[3992];
} bulky_t;

typedef struct {
  uint32_t warp_size, lane;
  int16_t from_fifth;
  float from_across;
  double from_below;
  uint64_t from_above, thirds;
} trades_t;

/* The last three are only for integers. */
enum { OP_ADD, OP_SUB, OP_EXCH, OP_MIN, OP_MAX, OP_CAS, OP_CAS_MISS, OP_AND, OP_OR, OP_XOR, OPS };

#endif
