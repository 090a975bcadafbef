/* The kernel behind strided copies. */
#include <chpl-gpu-device.h>

#include "runtime/copy/shape.h"

typedef uint64_t word16_t __attribute__((vector_size(16)));

/* A thread for each of the `count` words from `first` on. */
CHPL_GPU_KERNEL void chg_strided_words(char *dst, const char *src, uint64_t first, uint64_t count,
                                       int packed, shape_t shape) {
  uint64_t i = (uint64_t)chpl_gpu_global_id();
  if (i >= count)
    return;
  uint64_t rest = first + i, dst_offset = 0, src_offset = 0;
  /* Unrolled, since a variable index would copy the shape to every thread's stack. */
#pragma clang loop unroll(full)
  for (uint32_t k = 0; k <= MAX_LEVELS; k++) {
    level_t level = shape.levels[k];
    uint64_t outer = k + 1 == shape.depth ? 0 : rest / level.count;
    dst_offset += (rest - outer * level.count) * level.dst_stride;
    src_offset += (rest - outer * level.count) * level.src_stride;
    if (!(rest = outer))
      break;
  }
  void *to = dst + (packed == PACKED_DST ? i * shape.word : dst_offset);
  const void *from = src + (packed == PACKED_SRC ? i * shape.word : src_offset);
  if (shape.word == 16)
    *(word16_t *)to = *(const word16_t *)from;
  else if (shape.word == 8)
    *(uint64_t *)to = *(const uint64_t *)from;
  else if (shape.word == 4)
    *(uint32_t *)to = *(const uint32_t *)from;
  else if (shape.word == 2)
    *(uint16_t *)to = *(const uint16_t *)from;
  else
    *(char *)to = *(const char *)from;
}
