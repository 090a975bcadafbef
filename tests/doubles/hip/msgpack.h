/* Just enough MessagePack for a code object's metadata. A value is the address of its first byte,
 * and NULL is an absent one: empty, or 0. */
#ifndef DOUBLE_HIP_MSGPACK_H
#define DOUBLE_HIP_MSGPACK_H

#include <stdint.h>

typedef const unsigned char *packed_t;

/* A whole number, or how many items an array has. */
uint64_t packed_number(packed_t value);
/* A copy, for free. */
char *packed_text(packed_t value);
packed_t packed_first(packed_t array);
packed_t packed_next(packed_t value);
packed_t packed_field(packed_t map, const char *key);

#endif
