/* The stored layout of a container, which docs/container.md describes. */
#ifndef CHG_FORMATS_CONTAINER_H
#define CHG_FORMATS_CONTAINER_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CONTAINER_MAGIC "\211CHPLGPU"

enum { CONTAINER_VERSION = 1, CONTAINER_ALIGNMENT = 64 };

typedef struct {
  char magic[8];
  uint32_t version;
  uint32_t first_record; /* its offset */
  uint64_t size;
  uint64_t checksum;
} container_header_t;

enum { RECORD_OURS = 1, RECORD_HAS_DETAILS = 2 };

/* The target, the kernels and the globals follow it. */
typedef struct {
  uint64_t size;
  uint32_t format, flags;
  uint64_t code_offset, code_size; /* within the record */
  uint32_t kernel_count, global_count;
} record_header_t;

/* After a kernel's name, and before its parameters. */
typedef struct {
  uint32_t flags, static_shared, params_known, param_count;
} stored_kernel_t;

_Static_assert(sizeof(container_header_t) == 32 && sizeof(record_header_t) == 40 &&
                   sizeof(stored_kernel_t) == 16,
               "the layout is stored in objects");

/* Each step is one-to-one, so damage within any one word always shows. */
static inline uint64_t container_checksum(const char *bytes, size_t size) {
  uint64_t sum = 0;
  for (size_t offset = 0; offset + sizeof sum <= size; offset += sizeof sum) {
    uint64_t word = 0;
    if (offset != offsetof(container_header_t, checksum))
      memcpy(&word, bytes + offset, sizeof word);
    sum = (sum ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    sum ^= sum >> 32;
  }
  return sum;
}

#endif
