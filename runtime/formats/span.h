/* Bounded runs of an image's bytes. */
#ifndef CHG_FORMATS_SPAN_H
#define CHG_FORMATS_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied into structs");

typedef struct {
  const char *bytes;
  size_t size;
} span_t;

static inline bool span_holds(span_t span, uint64_t offset, uint64_t size) {
  return offset <= span.size && size <= span.size - offset;
}

/* The range must be one that the span holds. */
static inline span_t span_part(span_t span, size_t offset, size_t size) {
  return (span_t){span.bytes + offset, size};
}

/* The offset must be one that the span holds. */
static inline span_t span_from(span_t span, size_t offset) {
  return span_part(span, offset, span.size - offset);
}

/* Copies bytes out, whatever their alignment; false if the span ends too soon. */
static inline bool span_copy(span_t span, uint64_t offset, void *to, size_t size) {
  if (!span_holds(span, offset, size))
    return false;
  memcpy(to, span.bytes + offset, size);
  return true;
}

static inline bool span_starts_with(span_t span, const char *prefix) {
  size_t length = strlen(prefix);
  return span.size >= length && memcmp(span.bytes, prefix, length) == 0;
}

static inline bool span_is(span_t span, const char *text) {
  return span.size == strlen(text) && span_starts_with(span, text);
}

/* Without a byte-order mark, which compilers refuse, and without whatever follows a NUL. */
static inline span_t span_text(span_t span) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  span.size = strnlen(span.bytes, span.size);
  return span_from(span, span_starts_with(span, byte_order_mark) ? strlen(byte_order_mark) : 0);
}

/* Not isspace, whose answers follow the host program's locale. */
static inline bool is_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

#endif
