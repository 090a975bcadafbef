/* A strided copy as nested loops over words, in bytes. The kernel includes this too. */
#ifndef CHG_SHAPE_H
#define CHG_SHAPE_H

#include <stdint.h>

enum { MAX_LEVELS = 32 };

typedef struct {
  uint64_t count, dst_stride, src_stride;
} level_t;

/* Level 0 is the contiguous run. */
typedef struct {
  uint32_t depth;
  uint32_t word; /* 1, 2, 4, 8 or 16: divides every address and stride */
  level_t levels[MAX_LEVELS + 1];
} shape_t;

/* Which side is the words themselves, one after another, in staging memory. */
enum { PACKED_NEITHER, PACKED_DST, PACKED_SRC };

#endif
