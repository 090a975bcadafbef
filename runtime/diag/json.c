#include "runtime/diag/json.h"

#include <stdbool.h>
#include <stdint.h>

/* The length of the UTF-8 sequence that starts with a byte above 127, or 0 if it is not valid. */
static size_t sequence_length(const unsigned char *text) {
  static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (text[0] < 0xC0 || text[0] >= 0xF8)
    return 0;
  size_t length = text[0] >= 0xF0 ? 4 : text[0] >= 0xE0 ? 3 : 2;
  uint32_t point = text[0] & (0x7FU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xC0) != 0x80)
      return 0;
    point = point << 6 | (text[i] & 0x3FU);
  }
  bool surrogate = point >= 0xD800 && point <= 0xDFFF;
  return point >= least[length] && point <= 0x10FFFF && !surrogate ? length : 0;
}

void chg_json_escape(FILE *out, const char *text) {
  const unsigned char *at = (const unsigned char *)text, *unwritten = at;
  while (*at) {
    size_t length = *at < 0x80 ? 1 : sequence_length(at);
    if (length && *at >= ' ' && *at != '"' && *at != '\\') {
      at += length;
      continue;
    }
    (void)fwrite(unwritten, 1, (size_t)(at - unwritten), out);
    if (length == 0)
      (void)fputs("\\ufffd", out);
    else
      (void)fprintf(out, *at < ' ' ? "\\u%04x" : "\\%c", *at);
    unwritten = ++at;
  }
  (void)fputs((const char *)unwritten, out);
}
