/* Splits PTX into tokens, dropping blanks and comments. */
#ifndef CHG_IMAGE_PTX_TOKENS_H
#define CHG_IMAGE_PTX_TOKENS_H

#include "runtime/image/reading.h"

typedef enum {
  PTX_END,
  PTX_UNCLOSED,  /* a comment or a string that runs to the end */
  PTX_DIRECTIVE, /* with its dot; ".ptr.global" is two */
  PTX_WORD,      /* a name or a number */
  PTX_STRING,
  PTX_MARK,    /* one character of punctuation */
  PTX_NOT_TEXT /* a byte that PTX has no use for */
} ptx_token_kind_t;

/* Starts with `rest` set, `line` 1 and all else zero; the first advance finds the first token. */
typedef struct {
  span_t rest;
  size_t line;
  ptx_token_kind_t kind;
  span_t token;
} ptx_tokens_t;

void chg_ptx_advance(ptx_tokens_t *tokens);

#endif
