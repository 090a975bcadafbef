/* Reads the MessagePack of an AMD code object's metadata, from the front, without recursion. */
#ifndef CHG_FORMATS_MSGPACK_H
#define CHG_FORMATS_MSGPACK_H

#include "runtime/formats/reading.h"

typedef enum { ITEM_OTHER, ITEM_NUMBER, ITEM_TEXT, ITEM_BYTES, ITEM_ARRAY, ITEM_MAP } item_kind_t;

typedef struct {
  item_kind_t kind;
  uint64_t number; /* or the count of bytes, elements or pairs */
  span_t text;
} item_t;

typedef struct {
  reading_t *reading;
  span_t rest;
} unpacker_t;

bool chg_unpack_bytes(unpacker_t *unpacker, uint64_t size, span_t *bytes);
/* Refuses an item of another kind. An array's elements are the items that follow it. */
bool chg_unpack(unpacker_t *unpacker, item_kind_t kind, item_t *item);
/* Reads a map. `values[k]` is left at the value of `keys[k]`, or is empty if there is none. */
bool chg_unpack_map(unpacker_t *unpacker, const char *const *keys, unpacker_t *values);
/* Reads the start of an array that is such a value. One that is absent has no elements. */
bool chg_unpack_array(unpacker_t *unpacker, item_t *array);

#endif
