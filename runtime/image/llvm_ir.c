/* Recognises LLVM IR. Only LLVM can say what is in it, or whether it is valid. */
#include <ctype.h>

#include "runtime/image/reading.h"

static bool is_bitcode(span_t image) {
  return span_starts_with(image, "BC\xC0\xDE") || span_starts_with(image, "\xDE\xC0\x17\x0B");
}

static span_t text_of(span_t image) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  size_t start = span_starts_with(image, byte_order_mark) ? strlen(byte_order_mark) : 0;
  return span_part(image, start, strnlen(image.bytes, image.size) - start);
}

static bool is_text(span_t text) {
  static const char *const starts[] = {";",
                                       "@",
                                       "%",
                                       "!",
                                       "$",
                                       "define",
                                       "declare",
                                       "attributes",
                                       "target",
                                       "module",
                                       "source_filename"};
  while (text.size && isspace((unsigned char)*text.bytes))
    text = span_part(text, 1, text.size - 1);
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
    if (span_starts_with(text, starts[i]))
      return memmem(text.bytes, text.size, "define", strlen("define")) != NULL;
  return false;
}

bool chg_is_llvm_ir(span_t image) {
  return is_bitcode(image) || is_text(text_of(image));
}

bool chg_read_llvm_ir(span_t image, code_t *code, findings_t *found) {
  /* Bitcode is whole words, but a program may keep it as a string, with a NUL after it. */
  span_t ir = is_bitcode(image) ? span_part(image, 0, image.size - image.size % 4) : text_of(image);
  *code = (code_t){.format = CODE_IR, .target = IR_TARGET, .bytes = ir.bytes, .size = ir.size};
  found->hidden = true;
  return true;
}
