/* Splits PTX into tokens. It avoids <ctype.h>, whose answers follow the host program's locale. */
#include "runtime/image/ptx_tokens.h"

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || c == '%';
}

static bool is_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static void consume(ptx_tokens_t *tokens, size_t size) {
  for (size_t i = 0; i < size; i++)
    tokens->line += tokens->rest.bytes[i] == '\n';
  tokens->rest = span_part(tokens->rest, size, tokens->rest.size - size);
}

/* False if a comment is left open. */
static bool skip_blanks_and_comments(ptx_tokens_t *tokens) {
  while (tokens->rest.size) {
    span_t rest = tokens->rest;
    if (is_blank(*rest.bytes)) {
      consume(tokens, 1);
    } else if (*rest.bytes == '#' || span_starts_with(rest, "//")) {
      const char *end = memchr(rest.bytes, '\n', rest.size);
      consume(tokens, end ? (size_t)(end - rest.bytes) : rest.size);
    } else if (span_starts_with(rest, "/*")) {
      const char *end = memmem(rest.bytes + 2, rest.size - 2, "*/", 2);
      if (!end)
        return false;
      consume(tokens, (size_t)(end - rest.bytes) + 2);
    } else {
      break;
    }
  }
  return true;
}

static ptx_token_kind_t measure_token(span_t text, size_t *size) {
  char first = *text.bytes;
  *size = 1;
  if (first == '"') {
    /* ptxas knows no escapes: a Windows folder's name may end in a backslash. */
    const char *end = memchr(text.bytes + 1, '"', text.size - 1);
    *size = end ? (size_t)(end - text.bytes) + 1 : text.size;
    return end ? PTX_STRING : PTX_UNCLOSED;
  }
  if (first == '.' || is_word_character(first)) {
    while (*size < text.size && is_word_character(text.bytes[*size]))
      ++*size;
    return first == '.' ? PTX_DIRECTIVE : PTX_WORD;
  }
  return first > ' ' && first <= '~' ? PTX_MARK : PTX_NOT_TEXT;
}

void chg_ptx_advance(ptx_tokens_t *tokens) {
  size_t size = 0;
  if (!skip_blanks_and_comments(tokens))
    tokens->kind = PTX_UNCLOSED;
  else
    tokens->kind = tokens->rest.size ? measure_token(tokens->rest, &size) : PTX_END;
  tokens->token = span_part(tokens->rest, 0, size);
  consume(tokens, size);
}
