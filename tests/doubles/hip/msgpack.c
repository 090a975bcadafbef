#include "tests/doubles/hip/msgpack.h"

#include <stdlib.h>
#include <string.h>

#include "tests/doubles/common/core.h"

typedef struct {
  enum { SCALAR, TEXT, ARRAY, MAP } kind;
  uint64_t number; /* the value, or the length */
  packed_t body;
} head_t;

static head_t with_number(head_t head, int bytes) {
  while (bytes-- > 0)
    head.number = head.number << 8 | *head.body++;
  return head;
}

static head_t head_of(packed_t value) {
  if (!value)
    return (head_t){SCALAR, 0, (packed_t) ""};
  unsigned tag = *value++;
  if (tag < 0x80)
    return (head_t){SCALAR, tag, value};
  if (tag < 0xa0)
    return (head_t){tag < 0x90 ? MAP : ARRAY, tag & 0xf, value};
  if (tag < 0xc0)
    return (head_t){TEXT, tag & 0x1f, value};
  if (tag >= 0xcc && tag <= 0xd3)
    return with_number((head_t){SCALAR, 0, value}, 1 << (tag & 3));
  if (tag >= 0xd9 && tag <= 0xdb)
    return with_number((head_t){TEXT, 0, value}, 1 << (tag - 0xd9));
  if (tag >= 0xdc && tag <= 0xdf)
    return with_number((head_t){tag < 0xde ? ARRAY : MAP, 0, value}, 2 << (tag & 1));
  if (tag > 0xc3 && tag < 0xe0) {
    dbl_cannot("MessagePack's type %#x", tag);
    abort();
  }
  return (head_t){SCALAR, tag == 0xc3, value};
}

uint64_t packed_number(packed_t value) {
  return head_of(value).number;
}

char *packed_text(packed_t value) {
  head_t head = head_of(value);
  return dbl_needed(strndup((const char *)head.body, head.number));
}

packed_t packed_first(packed_t array) {
  return head_of(array).body;
}

packed_t packed_next(packed_t value) {
  for (uint64_t left = 1; left > 0; left--) {
    head_t head = head_of(value);
    value = head.body + (head.kind == TEXT ? head.number : 0);
    left += head.kind == MAP ? 2 * head.number : head.kind == ARRAY ? head.number : 0;
  }
  return value;
}

packed_t packed_field(packed_t map, const char *key) {
  packed_t at = packed_first(map);
  for (uint64_t left = packed_number(map); left > 0; left--, at = packed_next(packed_next(at))) {
    head_t name = head_of(at);
    if (name.number == strlen(key) && memcmp(name.body, key, name.number) == 0)
      return packed_next(at);
  }
  return NULL;
}
