/* Reads the kernels' parameters from an AMD code object's notes, which hold MessagePack. */
#include "runtime/image/elf_file.h"

#define NOTE_OWNER "AMDGPU"
enum { NT_AMDGPU_METADATA = 32, NOTE_ALIGNMENT = 4 };

/* ---- MessagePack ---- */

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

/* From 0xc0 on, a first byte is followed by a big-endian number of `width` bytes, and `extra`. */
enum { FIRST_MAP = 0x80, FIRST_ARRAY = 0x90, FIRST_TEXT = 0xa0, FIRST_FORM = 0xc0, FORMS = 0x20 };
static const struct {
  uint8_t kind, width, extra;
} forms[FORMS] = {
    [0x04] = {ITEM_BYTES, 1, 0},  [0x05] = {ITEM_BYTES, 2, 0},  [0x06] = {ITEM_BYTES, 4, 0},
    [0x07] = {ITEM_BYTES, 1, 1},  [0x08] = {ITEM_BYTES, 2, 1},  [0x09] = {ITEM_BYTES, 4, 1},
    [0x0a] = {ITEM_OTHER, 4, 0},  [0x0b] = {ITEM_OTHER, 8, 0},  [0x0c] = {ITEM_NUMBER, 1, 0},
    [0x0d] = {ITEM_NUMBER, 2, 0}, [0x0e] = {ITEM_NUMBER, 4, 0}, [0x0f] = {ITEM_NUMBER, 8, 0},
    [0x10] = {ITEM_OTHER, 1, 0},  [0x11] = {ITEM_OTHER, 2, 0},  [0x12] = {ITEM_OTHER, 4, 0},
    [0x13] = {ITEM_OTHER, 8, 0},  [0x14] = {ITEM_BYTES, 0, 2},  [0x15] = {ITEM_BYTES, 0, 3},
    [0x16] = {ITEM_BYTES, 0, 5},  [0x17] = {ITEM_BYTES, 0, 9},  [0x18] = {ITEM_BYTES, 0, 17},
    [0x19] = {ITEM_TEXT, 1, 0},   [0x1a] = {ITEM_TEXT, 2, 0},   [0x1b] = {ITEM_TEXT, 4, 0},
    [0x1c] = {ITEM_ARRAY, 2, 0},  [0x1d] = {ITEM_ARRAY, 4, 0},  [0x1e] = {ITEM_MAP, 2, 0},
    [0x1f] = {ITEM_MAP, 4, 0},
};

static bool damaged(const unpacker_t *unpacker, const char *what) {
  return REFUSE(unpacker->reading, "the AMD code object is damaged: its metadata %s", what);
}

static bool take_bytes(unpacker_t *unpacker, uint64_t size, span_t *bytes) {
  if (size > unpacker->rest.size)
    return damaged(unpacker, "ends too soon");
  *bytes = span_part(unpacker->rest, 0, size);
  unpacker->rest = span_part(unpacker->rest, size, unpacker->rest.size - size);
  return true;
}

/* An array's elements and a map's pairs are the items that follow it. */
static bool take_item(unpacker_t *unpacker, item_t *item) {
  span_t bytes;
  if (!take_bytes(unpacker, 1, &bytes))
    return false;
  unsigned first = (uint8_t)*bytes.bytes;
  *item = first < FIRST_MAP     ? (item_t){.kind = ITEM_NUMBER, .number = first}
          : first < FIRST_ARRAY ? (item_t){.kind = ITEM_MAP, .number = first - FIRST_MAP}
          : first < FIRST_TEXT  ? (item_t){.kind = ITEM_ARRAY, .number = first - FIRST_ARRAY}
          : first < FIRST_FORM  ? (item_t){.kind = ITEM_TEXT, .number = first - FIRST_TEXT}
                                : (item_t){.kind = ITEM_OTHER};
  unsigned form = first - FIRST_FORM;
  if (form < FORMS) {
    item->kind = forms[form].kind;
    if (!take_bytes(unpacker, forms[form].width, &bytes))
      return false;
    for (size_t i = 0; i < bytes.size; i++)
      item->number = item->number << 8 | (uint8_t)bytes.bytes[i];
    item->number += forms[form].extra;
  }
  return (item->kind != ITEM_TEXT && item->kind != ITEM_BYTES) ||
         take_bytes(unpacker, item->number, &item->text);
}

static bool take(unpacker_t *unpacker, item_kind_t kind, item_t *item) {
  return take_item(unpacker, item) &&
         (item->kind == kind || damaged(unpacker, "has a value of the wrong type"));
}

/* With all that it holds, at any depth. */
static bool skip(unpacker_t *unpacker) {
  item_t item;
  for (uint64_t due = 1; due > 0; due--) {
    if (!take_item(unpacker, &item))
      return false;
    due += item.kind == ITEM_MAP ? 2 * item.number : item.kind == ITEM_ARRAY ? item.number : 0;
    if (due - 1 > unpacker->rest.size)
      return damaged(unpacker, "ends too soon");
  }
  return true;
}

/* Takes a map. `values[k]` is left at the value of `keys[k]`, or stays empty if there is none. */
static bool take_map(unpacker_t *unpacker, const char *const *keys, unpacker_t *values) {
  item_t map, key;
  for (size_t k = 0; keys[k]; k++)
    values[k] = (unpacker_t){unpacker->reading, span_part(unpacker->rest, 0, 0)};
  if (!take(unpacker, ITEM_MAP, &map))
    return false;
  for (; map.number > 0; map.number--) {
    if (!take(unpacker, ITEM_TEXT, &key))
      return false;
    for (size_t k = 0; keys[k]; k++)
      values[k] = span_is(key.text, keys[k]) ? *unpacker : values[k];
    if (!skip(unpacker))
      return false;
  }
  return true;
}

/* An array that is absent has no elements. */
static bool take_count(unpacker_t *unpacker, item_t *array) {
  array->number = 0;
  return unpacker->rest.size == 0 || take(unpacker, ITEM_ARRAY, array);
}

/* ---- Kernels ---- */

/* The driver supplies the hidden arguments itself. */
static bool take_argument(unpacker_t *unpacker, list_t *params, uint64_t *end) {
  unpacker_t values[3];
  item_t offset, size, kind;
  if (!take_map(unpacker, (const char *const[]){".offset", ".size", ".value_kind", NULL}, values) ||
      !take(&values[0], ITEM_NUMBER, &offset) || !take(&values[1], ITEM_NUMBER, &size) ||
      !take(&values[2], ITEM_TEXT, &kind))
    return false;
  if (span_starts_with(kind.text, "hidden_"))
    return true;
  if (offset.number < *end)
    return damaged(unpacker, "has parameters that overlap");
  if (!span_holds((span_t){.size = IMAGE_MAX_PARAMETER_BYTES}, offset.number, size.number))
    return REFUSE(unpacker->reading, "a kernel's parameters take more than %d bytes",
                  IMAGE_MAX_PARAMETER_BYTES);
  *end = offset.number + size.number;
  code_param_t param = {(uint32_t)offset.number, (uint32_t)size.number};
  return chg_list_append(unpacker->reading, params, &param, sizeof param);
}

static bool take_kernel(unpacker_t *unpacker, findings_t *found) {
  unpacker_t values[2];
  item_t name, arguments;
  if (!take_map(unpacker, (const char *const[]){".name", ".args", NULL}, values) ||
      !take(&values[0], ITEM_TEXT, &name) || !take_count(&values[1], &arguments))
    return false;
  list_t params = {0};
  for (uint64_t end = 0; arguments.number > 0; arguments.number--)
    if (!take_argument(&values[1], &params, &end))
      return false;
  code_kernel_t kernel = {.name = chg_reading_string(unpacker->reading, name.text),
                          .params_known = true,
                          .param_count = (uint32_t)params.count,
                          .params = params.items};
  return kernel.name && chg_found_kernel(unpacker->reading, found, kernel);
}

static bool take_kernels(unpacker_t *unpacker, findings_t *found) {
  unpacker_t list;
  item_t kernels;
  if (!take_map(unpacker, (const char *const[]){"amdhsa.kernels", NULL}, &list) ||
      !take_count(&list, &kernels))
    return false;
  for (; kernels.number > 0; kernels.number--)
    if (!take_kernel(&list, found))
      return false;
  return true;
}

/* ---- Notes: a linker keeps one from each of its inputs ---- */

static bool take_padded(unpacker_t *notes, uint32_t size, span_t *bytes) {
  span_t padding;
  return take_bytes(notes, size, bytes) && take_bytes(notes, -size % NOTE_ALIGNMENT, &padding);
}

static bool take_note(unpacker_t *notes, findings_t *found) {
  Elf64_Nhdr header;
  span_t start, owner;
  unpacker_t contents = {.reading = notes->reading};
  if (!take_bytes(notes, sizeof header, &start))
    return false;
  memcpy(&header, start.bytes, sizeof header);
  if (!take_padded(notes, header.n_namesz, &owner) ||
      !take_padded(notes, header.n_descsz, &contents.rest))
    return false;
  return header.n_type != NT_AMDGPU_METADATA || !span_starts_with(owner, NOTE_OWNER) ||
         take_kernels(&contents, found);
}

bool chg_read_hsaco_metadata(const elf_t *elf, findings_t *found) {
  for (size_t i = 0; i < elf->section_count; i++) {
    Elf64_Shdr section = chg_elf_section(elf, i);
    if (section.sh_type != SHT_NOTE || strcmp(chg_elf_section_name(elf, &section), ".note") != 0)
      continue;
    for (unpacker_t notes = {elf->reading, chg_elf_section_bytes(elf, &section)}; notes.rest.size;)
      if (!take_note(&notes, found))
        return false;
    break;
  }
  return true;
}
