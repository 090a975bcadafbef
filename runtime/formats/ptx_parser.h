/* What the parts of the PTX reader share. */
#ifndef CHG_FORMATS_PTX_PARSER_H
#define CHG_FORMATS_PTX_PARSER_H

#include "runtime/formats/reading.h"

typedef enum {
  PTX_END,
  PTX_UNCLOSED,  /* a comment or a string that runs to the end */
  PTX_DIRECTIVE, /* with its dot; ".ptr.global" is two */
  PTX_WORD,      /* a name or a number */
  PTX_STRING,
  PTX_MARK,    /* one character of punctuation */
  PTX_NOT_TEXT /* a byte that PTX has no use for */
} ptx_token_kind_t;

/* Starts with `rest` set and `line` 1; the first advance finds the first token. */
typedef struct {
  reading_t *reading;
  findings_t *found;
  span_t rest;
  size_t line;
  ptx_token_kind_t kind;
  span_t token;
  list_t calls; /* for ptx_calls.c */
  bool has_aliases;
} parser_t;

/* ---- ptx_tokens.c ---- */

/* Moves to the next token, past blanks and comments. */
void chg_ptx_advance(parser_t *parser);
/* Refuses the image at the present token, and is false. */
bool chg_ptx_expected(parser_t *parser, const char *what);
bool chg_ptx_number(parser_t *parser, uint64_t *value);
bool chg_ptx_name(parser_t *parser, const char **name);

static inline bool at(const parser_t *parser, const char *text) {
  return span_is(parser->token, text);
}

static inline bool consume(parser_t *parser, const char *text) {
  if (!at(parser, text))
    return false;
  chg_ptx_advance(parser);
  return true;
}

static inline bool cannot_go_on(const parser_t *parser) {
  return parser->kind == PTX_END || parser->kind == PTX_UNCLOSED || parser->kind == PTX_NOT_TEXT;
}

/* ---- ptx_declarations.c ---- */

/* Reads what follows .global or .const, to its semicolon. */
bool chg_ptx_variables(parser_t *parser, bool external);
/* Reads what follows a kernel's name, if it is a list in parentheses. */
bool chg_ptx_parameters(parser_t *parser, code_kernel_t *kernel);

/* ---- ptx_calls.c ---- */

/* Call at each token of a function's body. */
bool chg_ptx_note_call(parser_t *parser, span_t caller);
/* Sets `never_prints` for the kernels found from `first` on. */
bool chg_ptx_find_silent_kernels(parser_t *parser, size_t first);

#endif
