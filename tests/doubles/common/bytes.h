/* Little-endian numbers at any alignment. The doubles' readers trust their input, as drivers do. */
#ifndef DOUBLE_BYTES_H
#define DOUBLE_BYTES_H

#include <stdint.h>
#include <string.h>

static inline uint64_t dbl_number(const char *bytes, size_t size) {
  uint64_t value = 0;
  memcpy(&value, bytes, size);
  return value;
}

static inline uint32_t dbl_u16(const char *bytes) {
  return (uint32_t)dbl_number(bytes, 2);
}

static inline uint32_t dbl_u32(const char *bytes) {
  return (uint32_t)dbl_number(bytes, 4);
}

static inline uint64_t dbl_u64(const char *bytes) {
  return dbl_number(bytes, 8);
}

#endif
