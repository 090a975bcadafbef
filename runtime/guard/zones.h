/* What the host and the kernel that inspects red zones agree on. */
#ifndef CHG_ZONES_H
#define CHG_ZONES_H

#include <stdint.h>

enum {
  ZONE_BYTES = 256, /* before a block, and after its last byte */
  ZONE_FILL = 0x1b, /* rare in data, and as a real number so small that any sum changes it */
  BLOCKS_PER_INSPECTION = 32,
};

/* Identifies one of the program's launches in a message. */
typedef struct {
  const char *kernel;
  int32_t line, file;
} launch_site_t;

/* Pinned memory, where the kernels that inspect one queue's red zones report damage. */
typedef struct {
  uint64_t ended;   /* the number of the last launch that has ended */
  uint64_t damaged; /* 1 once a launch has written in a zone; the rest is of the first to */
  uint64_t address; /* of one byte that it wrote */
  uint64_t kernel;  /* these three are its launch_site_t */
  int32_t line, file;
} notice_t;

typedef struct {
  unsigned char *start, *end;
} bounds_t;

typedef struct {
  notice_t *notice;
  uint64_t number;
  launch_site_t launch_site;
  bounds_t blocks[BLOCKS_PER_INSPECTION];
} inspection_t;

#endif
