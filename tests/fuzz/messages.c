/* The printf calls and halt messages that kernels pack, in memory that a kernel can spoil. */
#include <sys/param.h>

#include "runtime/queue/message.h"
#include "tests/fuzz/fuzz.h"

/* Here a field has at most 4,096 digits of precision, and takes its 8 bytes of the message. */
enum { WIDEST_FIELD = 4096, TEXT_PER_BYTE = WIDEST_FIELD / 8, CUT_MARK = sizeof "..." - 1 };

typedef struct {
  char *bytes;
  size_t size;
} text_t;

static text_t printed(const char *message, size_t size) {
  text_t text;
  FILE *out = open_memstream(&text.bytes, &text.size);
  CHECK(out);
  chg_message_print(out, message, size, WIDEST_FIELD);
  CHECK(fclose(out) == 0);
  return text;
}

bool fuzz_message(const char *bytes, size_t size) {
  text_t text = printed(bytes, size);
  CHECK(text.size <= CUT_MARK + WIDEST_FIELD + 2 * TEXT_PER_BYTE * size);
  char start[64];
  memset(start, '?', sizeof start);
  chg_message_format(start, sizeof start, bytes, size);
  size_t length = strnlen(start, sizeof start);
  CHECK(length < sizeof start && strncmp(start, text.bytes, length) == 0);
  CHECK(length >= MIN(strlen(text.bytes), sizeof start - 2));
  bool whole = text.size < CUT_MARK || strcmp(text.bytes + text.size - CUT_MARK, "...") != 0;
  free(text.bytes);
  return whole;
}

/* ---- One conversion, packed as gpu/kernel_abi.h says, against the C library ---- */

typedef struct {
  uint8_t letter, flags;
  int16_t width, precision;
  uint16_t length; /* of the text for %s */
  union {
    uint64_t bits;
    double real;
  } value;
} conversion_t;

static void put_number(FILE *message, int64_t number) {
  fwrite(&number, sizeof number, 1, message);
}

static text_t packed(const char *format, conversion_t call, const char *string) {
  text_t message;
  FILE *out = open_memstream(&message.bytes, &message.size);
  CHECK(out);
  fwrite(format, 1, strlen(format) + 1, out);
  put_number(out, call.width);
  put_number(out, call.precision);
  if (call.letter == 's')
    fprintf(out, "%.*s%c", call.precision, string, '\0');
  else
    put_number(out, (int64_t)call.value.bits);
  put_number(out, -7);
  CHECK(fclose(out) == 0);
  return message;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static text_t expected(const char *format, conversion_t call, const char *string) {
  text_t text;
  int width = call.width, precision = call.precision;
  int size = call.letter == 's' ? asprintf(&text.bytes, format, width, precision, string, -7)
             : strchr(format, 'l')
                 ? asprintf(&text.bytes, format, width, precision, call.value.bits, -7)
                 : asprintf(&text.bytes, format, width, precision, call.value.real, -7);
  CHECK(size > 0);
  text.size = (size_t)size;
  return text;
}

/* A second conversion follows, to show that the first took its own items and no others. */
bool fuzz_conversion(const char *bytes, size_t size) {
  static const char letters[] = "diouxXbBaAeEfFgGs", flags[] = "-+ #0";
  static char filler[UINT16_MAX + 1];
  conversion_t call;
  if (size != sizeof call)
    return false;
  memcpy(&call, bytes, sizeof call);
  call.letter = (uint8_t)letters[call.letter % strlen(letters)];
  if (abs(call.width) > WIDEST_FIELD || (call.letter != 's' && call.precision > WIDEST_FIELD))
    return false;
  if (strchr("bB", call.letter) && !__GLIBC_PREREQ(2, 35))
    return false;
  memset(filler, 'x', call.length);
  filler[call.length] = '\0';
  char format[32] = "%", *end = format + 1;
  for (size_t i = 0; flags[i]; i++)
    if (call.flags >> i & 1)
      *end++ = flags[i];
  sprintf(end, "*.*%s%c|%%d", strchr("diouxXbB", call.letter) ? "ll" : "", call.letter);

  text_t message = packed(format, call, filler), wanted = expected(format, call, filler);
  text_t text = printed(message.bytes, message.size);
  CHECK(text.size == wanted.size && memcmp(text.bytes, wanted.bytes, text.size) == 0);
  free(message.bytes);
  free(wanted.bytes);
  free(text.bytes);
  return true;
}
