#include "runtime/queue/message.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "runtime/base/support.h"

/* A wider field would run past the end of any error's message. */
enum { LONGEST_SPECIFICATION = 64, WIDEST_IN_TEXT = 4096 };

typedef struct {
  const char *next, *end;
  long widest; /* field or precision */
} items_t;

/* One conversion, rebuilt so that the host's printf gets nothing but what we pass it. */
typedef struct {
  char text[LONGEST_SPECIFICATION];
  int bits; /* of an integer argument */
  char letter;
  long precision; /* -1 for none */
} specification_t;

static bool take_number(items_t *items, uint64_t *value) {
  if ((size_t)(items->end - items->next) < sizeof *value)
    return false;
  memcpy(value, items->next, sizeof *value);
  items->next += sizeof *value;
  return true;
}

/* Reads a conversion's width or precision. */
static bool take_field(const char **format, items_t *items, long *field) {
  uint64_t given;
  if (**format == '*') {
    ++*format;
    if (!take_number(items, &given))
      return false;
    *field = (int32_t)given;
    return true;
  }
  for (*field = 0; **format >= '0' && **format <= '9'; ++*format)
    *field = MIN(*field * 10 + (**format - '0'), INT32_MAX);
  return true;
}

static bool read_specification(const char **format, items_t *items, specification_t *read) {
  const char *flags = *format;
  size_t flag_count = strspn(flags, "-+ #0'");
  *format += flag_count;
  long width;
  read->precision = -1;
  if (!take_field(format, items, &width))
    return false;
  if (**format == '.') {
    ++*format;
    if (!take_field(format, items, &read->precision))
      return false;
  }
  const char *length = *format;
  *format += strspn(length, "hljztLq");
  read->bits = *format == length ? 32 : *length != 'h' ? 64 : length[1] == 'h' ? 8 : 16;
  read->letter = **format;
  *format += read->letter != '\0';
  (void)snprintf(read->text, sizeof read->text, "%%%.*s", (int)MIN(flag_count, 8), flags);
  if (width)
    chg_append(read->text, sizeof read->text, "", "%ld",
               MAX(-items->widest, MIN(width, items->widest)));
  if (read->precision >= 0 && read->letter != 's')
    chg_append(read->text, sizeof read->text, "", ".%ld", MIN(read->precision, items->widest));
  return true;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static bool print_text(FILE *out, specification_t *specification, items_t *items) {
  size_t room = (size_t)(items->end - items->next), length = strnlen(items->next, room);
  size_t shown =
      specification->precision < 0 ? length : MIN(length, (size_t)specification->precision);
  chg_append(specification->text, sizeof specification->text, "", ".*s");
  fprintf(out, specification->text, (int)shown, items->next);
  items->next += MIN(length + 1, room);
  return length < room;
}

static bool print_item(FILE *out, specification_t *specification, items_t *items) {
  char letter = specification->letter, *text = specification->text;
  if (letter == 's')
    return print_text(out, specification, items);
  if (!letter || !strchr("diouxXbBcpnaAeEfFgG", letter)) {
    fprintf(out, letter && letter != '%' ? "%%%c" : "%%", letter);
    return true;
  }
  uint64_t bits;
  if (!take_number(items, &bits))
    return false;
  int unused = 64 - specification->bits;
  chg_append(text, LONGEST_SPECIFICATION, "", strchr("diouxXbB", letter) ? "ll%c" : "%c", letter);
  double real;
  memcpy(&real, &bits, sizeof real);
  if (strchr("di", letter))
    fprintf(out, text, (long long)(bits << unused) >> unused);
  else if (strchr("ouxXbB", letter))
    fprintf(out, text, (unsigned long long)(bits << unused >> unused));
  else if (letter == 'c')
    fprintf(out, text, (int)(unsigned char)bits);
  else if (letter == 'p')
    fprintf(out, text, (void *)(uintptr_t)bits);
  else if (letter != 'n')
    fprintf(out, text, real);
  return true;
}
#pragma GCC diagnostic pop

static bool print_whole(FILE *out, const char *format, size_t size, int widest) {
  size_t length = strnlen(format, size);
  if (length == size) {
    fwrite(format, 1, size, out);
    return false;
  }
  items_t items = {format + length + 1, format + size, widest};
  for (;;) {
    size_t plain = strcspn(format, "%");
    fwrite(format, 1, plain, out);
    if (!format[plain])
      return true;
    format += plain + 1;
    specification_t specification;
    if (!read_specification(&format, &items, &specification) ||
        !print_item(out, &specification, &items))
      return false;
  }
}

void chg_message_print(FILE *out, const char *message, size_t size, int widest) {
  flockfile(out);
  if (!print_whole(out, message, size, widest))
    fputs("...", out);
  funlockfile(out);
}

void chg_message_format(char *text, size_t text_size, const char *message, size_t size) {
  FILE *out = fmemopen(text, text_size - 1, "w");
  if (!out)
    return;
  memset(text, 0, text_size);
  chg_message_print(out, message, size, WIDEST_IN_TEXT);
  fclose(out);
}
