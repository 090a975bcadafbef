/* Reads PTX's target and its declarations of kernels and variables. Judging the instructions is
 * left to the driver. */
#include <errno.h>
#include <stdlib.h>

#include "runtime/image/ptx_tokens.h"

/* ptxas aligns a parameter's address, and the parameters start at an address that depends on the
 * GPU. Up to this alignment the offsets are the same on all of them. */
enum { PORTABLE_PARAMETER_ALIGNMENT = 16 };

typedef struct {
  reading_t *reading;
  findings_t *found;
  ptx_tokens_t tokens;
} parser_t;

/* The size is 0 for a texture, a sampler or a surface. */
typedef struct {
  uint64_t size, alignment;
} ptx_type_t;

static void advance(parser_t *parser) {
  chg_ptx_advance(&parser->tokens);
}

static bool at(const parser_t *parser, const char *text) {
  return span_is(parser->tokens.token, text);
}

static bool accept(parser_t *parser, const char *text) {
  if (!at(parser, text))
    return false;
  advance(parser);
  return true;
}

static bool cannot_go_on(const parser_t *parser) {
  ptx_token_kind_t kind = parser->tokens.kind;
  return kind == PTX_END || kind == PTX_UNCLOSED || kind == PTX_NOT_TEXT;
}

static bool expected(parser_t *parser, const char *what) {
  const ptx_tokens_t *tokens = &parser->tokens;
  if (tokens->kind == PTX_NOT_TEXT)
    return REFUSE(parser->reading, "the PTX is damaged at line %zu: byte 0x%02x is not text",
                  tokens->line, (unsigned char)*tokens->token.bytes);
  if (cannot_go_on(parser) || tokens->rest.size == 0)
    return REFUSE(parser->reading, "the PTX is cut off at line %zu: expected %s", tokens->line,
                  tokens->kind == PTX_UNCLOSED ? "the end of a comment or string" : what);
  span_t shown = tokens->kind == PTX_STRING ? span_part(tokens->token, 0, 1) : tokens->token;
  return REFUSE(parser->reading, "the PTX is damaged at line %zu: expected %s, not '%.*s'",
                tokens->line, what, shown.size < 40 ? (int)shown.size : 40, shown.bytes);
}

static bool parse_number(parser_t *parser, uint64_t *value) {
  span_t token = parser->tokens.token;
  char text[72] = "", *end;
  if (parser->tokens.kind != PTX_WORD || token.size >= sizeof text)
    return expected(parser, "a number");
  memcpy(text, token.bytes, token.size);
  bool binary = text[0] == '0' && (text[1] == 'b' || text[1] == 'B');
  errno = 0;
  *value = binary ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
  if (errno || end == text || (*end && strcmp(end, "U") != 0))
    return expected(parser, "a number");
  advance(parser);
  return true;
}

static bool multiply(parser_t *parser, uint64_t *size, uint64_t count) {
  if (__builtin_mul_overflow(*size, count, size))
    return REFUSE(parser->reading, "the PTX declares an array of over 2^64 bytes at line %zu",
                  parser->tokens.line);
  return true;
}

static bool parse_name(parser_t *parser, const char **name) {
  if (parser->tokens.kind != PTX_WORD)
    return expected(parser, "a name");
  *name = chg_reading_string(parser->reading, parser->tokens.token);
  advance(parser);
  return *name != NULL;
}

/* The size of a type such as .u32 or .f16x2, or 0 if the directive is not a type. */
static uint64_t scalar_size(span_t directive) {
  static const struct {
    const char *bits;
    uint64_t size;
  } widths[] = {{"8", 1}, {"16", 2}, {"32", 4}, {"16x2", 4}, {"64", 8}, {"128", 16}};
  if (directive.size < 3 || !strchr("bsuf", directive.bytes[1]))
    return 0;
  for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
    if (span_is(span_part(directive, 2, directive.size - 2), widths[i].bits))
      return widths[i].size;
  return 0;
}

/* Passes tokens up to `stop` or, outside brackets, a comma or a semicolon. Also counts the items of
 * a list in braces. */
static bool skip_expression(parser_t *parser, const char *stop, uint64_t *items) {
  size_t depth = 0;
  *items = 1;
  for (; depth || !(at(parser, stop) || at(parser, ",")); advance(parser)) {
    if (cannot_go_on(parser) || at(parser, ";"))
      return expected(parser, "the rest of a declaration");
    if (at(parser, "{") || at(parser, "("))
      depth++;
    else if (depth && (at(parser, "}") || at(parser, ")")))
      depth--;
    else if (depth == 1 && at(parser, ","))
      ++*items;
  }
  return true;
}

static bool skip_attributes(parser_t *parser) {
  uint64_t items;
  if (!accept(parser, "("))
    return expected(parser, "'('");
  do {
    if (!skip_expression(parser, ")", &items))
      return false;
  } while (accept(parser, ","));
  return accept(parser, ")");
}

/* The directives between a state space and a name. */
static bool parse_type(parser_t *parser, ptx_type_t *type) {
  uint64_t lanes = 1, stated_alignment = 1, pointee_alignment;
  bool pointer = false;
  *type = (ptx_type_t){0};
  while (parser->tokens.kind == PTX_DIRECTIVE) {
    span_t directive = parser->tokens.token;
    advance(parser);
    if (span_is(directive, ".align")) {
      if (!parse_number(parser, pointer ? &pointee_alignment : &stated_alignment))
        return false;
    } else if (span_is(directive, ".attribute")) {
      if (!skip_attributes(parser))
        return false;
    } else if (span_is(directive, ".ptr")) {
      pointer = true;
    } else if (span_is(directive, ".v2") || span_is(directive, ".v4")) {
      lanes = (uint64_t)(directive.bytes[2] - '0');
    } else if (scalar_size(directive)) {
      type->size = scalar_size(directive);
    }
  }
  if (stated_alignment == 0 || (stated_alignment & (stated_alignment - 1)))
    return REFUSE(parser->reading, "the PTX is damaged at line %zu: .align needs a power of two",
                  parser->tokens.line);
  type->size *= lanes;
  type->alignment = stated_alignment > type->size ? stated_alignment : type->size;
  return true;
}

/* Multiplies the size by each "[N]". `open` tells of a "[]", which an initialiser fills. */
static bool parse_dimensions(parser_t *parser, uint64_t *size, bool *open) {
  *open = false;
  while (accept(parser, "[")) {
    uint64_t count = 1;
    if (at(parser, "]"))
      *open = true;
    else if (!parse_number(parser, &count))
      return false;
    if (!accept(parser, "]"))
      return expected(parser, "']'");
    if (!multiply(parser, size, count))
      return false;
  }
  return true;
}

/* What follows .global or .const. */
static bool parse_variables(parser_t *parser, bool external) {
  ptx_type_t type;
  if (!parse_type(parser, &type))
    return false;
  do {
    code_global_t global = {.size = type.size};
    bool open;
    uint64_t items;
    if (!parse_name(parser, &global.name) || !parse_dimensions(parser, &global.size, &open) ||
        !skip_expression(parser, ";", &items) || !multiply(parser, &global.size, open ? items : 1))
      return false;
    bool listed = !external && type.size != 0 && !chg_is_compiler_constant(global.name);
    if (listed && !chg_found_global(parser->reading, parser->found, global))
      return false;
  } while (accept(parser, ","));
  return accept(parser, ";");
}

static bool parse_parameter(parser_t *parser, code_kernel_t *kernel, list_t *params,
                            uint64_t *end) {
  ptx_type_t type;
  if (!accept(parser, ".param"))
    return expected(parser, "'.param'");
  if (!parse_type(parser, &type))
    return false;
  if (parser->tokens.kind != PTX_WORD)
    return expected(parser, "a name");
  advance(parser);
  uint64_t size = type.size;
  bool open;
  if (!parse_dimensions(parser, &size, &open))
    return false;
  if (open || type.size == 0 || type.alignment > PORTABLE_PARAMETER_ALIGNMENT) {
    kernel->params_known = false;
    return true;
  }
  uint64_t offset = *end + -*end % type.alignment;
  if (size > IMAGE_MAX_PARAMETER_BYTES - offset)
    return REFUSE(parser->reading, "the parameters of kernel '%.100s' take more than %d bytes",
                  kernel->name, IMAGE_MAX_PARAMETER_BYTES);
  *end = offset + size;
  code_param_t param = {(uint32_t)offset, (uint32_t)size};
  return chg_list_append(parser->reading, params, &param, sizeof param);
}

static bool parse_parameters(parser_t *parser, code_kernel_t *kernel) {
  kernel->params_known = true;
  if (!accept(parser, "(") || accept(parser, ")"))
    return true;
  list_t params = {0};
  uint64_t end = 0;
  do {
    if (!parse_parameter(parser, kernel, &params, &end))
      return false;
  } while (accept(parser, ","));
  if (kernel->params_known) {
    kernel->params = params.items;
    kernel->param_count = (uint32_t)params.count;
  }
  return accept(parser, ")") || expected(parser, "',' or ')'");
}

/* From a '{' to its '}'. Variables declared inside count as state of the module too. */
static bool parse_block(parser_t *parser) {
  size_t depth = 0;
  bool starts_statement = true;
  do {
    if (cannot_go_on(parser))
      return expected(parser, "'}'");
    if (starts_statement && (accept(parser, ".global") || accept(parser, ".const"))) {
      if (!parse_variables(parser, false))
        return false;
      continue;
    }
    depth += at(parser, "{");
    depth -= at(parser, "}");
    starts_statement = at(parser, "{") || at(parser, "}") || at(parser, ";");
    advance(parser);
  } while (depth);
  return true;
}

/* The rest of a statement, which ends with a semicolon or with a body. */
static bool parse_to_end(parser_t *parser, bool *has_body) {
  bool in_pragma = false; /* one before a body has a semicolon of its own */
  for (; !at(parser, "{"); advance(parser)) {
    if (cannot_go_on(parser))
      return expected(parser, "';' or '{'");
    if (!in_pragma && accept(parser, ";")) {
      *has_body = false;
      return true;
    }
    in_pragma = at(parser, ".pragma") || (in_pragma && !at(parser, ";"));
  }
  *has_body = true;
  return parse_block(parser);
}

static bool parse_entry(parser_t *parser) {
  code_kernel_t kernel = {0};
  bool defined = false;
  return parse_name(parser, &kernel.name) && parse_parameters(parser, &kernel) &&
         parse_to_end(parser, &defined) &&
         (!defined || chg_found_kernel(parser->reading, parser->found, kernel));
}

/* "sm_90a", with at least two digits. */
static bool parse_architecture(parser_t *parser, code_t *code) {
  span_t word = parser->tokens.token;
  size_t prefix = span_starts_with(word, "sm_") ? 3 : span_starts_with(word, "compute_") ? 8 : 0;
  if (prefix == 0)
    return true; /* an option, such as "debug" */
  size_t end = prefix;
  while (end < word.size && word.bytes[end] >= '0' && word.bytes[end] <= '9')
    end++;
  if (end - prefix < 2 || end - prefix > 4 || word.size > end + 1)
    return expected(parser, "an architecture such as sm_90");
  code->target = chg_reading_format(parser->reading, "compute_%.*s", (int)(word.size - prefix),
                                    word.bytes + prefix);
  return code->target != NULL;
}

static bool parse_target(parser_t *parser, code_t *code) {
  do {
    if (parser->tokens.kind != PTX_WORD)
      return expected(parser, "a target");
    if (!parse_architecture(parser, code))
      return false;
    advance(parser);
  } while (accept(parser, ","));
  return code->target || expected(parser, "an architecture such as sm_90");
}

/* `.file 1 "name"`, which has no semicolon and may add a time and a size. */
static bool parse_file(parser_t *parser) {
  uint64_t number;
  if (!parse_number(parser, &number))
    return false;
  if (parser->tokens.kind != PTX_STRING)
    return expected(parser, "a file name");
  while (parser->tokens.kind == PTX_STRING)
    advance(parser);
  while (accept(parser, ","))
    if (!parse_number(parser, &number))
      return false;
  return true;
}

static bool parse_statement(parser_t *parser, code_t *code) {
  if (accept(parser, ";"))
    return true;
  if (accept(parser, ".target"))
    return parse_target(parser, code);
  if (accept(parser, ".address_size"))
    return accept(parser, "64") || expected(parser, "an address size of 64");
  if (accept(parser, ".file"))
    return parse_file(parser);

  bool external = at(parser, ".extern"), has_body;
  if (external || at(parser, ".visible") || at(parser, ".weak") || at(parser, ".common"))
    advance(parser);
  if (accept(parser, ".entry"))
    return parse_entry(parser);
  if (accept(parser, ".global") || accept(parser, ".const"))
    return parse_variables(parser, external);
  if (parser->tokens.kind != PTX_DIRECTIVE)
    return expected(parser, "a directive");
  advance(parser);
  return parse_to_end(parser, &has_body);
}

/* Without a byte-order mark, which the driver refuses, and without whatever follows a NUL. */
static span_t text_of(span_t image) {
  size_t start = span_starts_with(image, "\xEF\xBB\xBF") ? 3 : 0;
  return span_part(image, start, strnlen(image.bytes + start, image.size - start));
}

static parser_t start_parser(span_t text, reading_t *reading, findings_t *found) {
  parser_t parser = {reading, found, {.rest = text, .line = 1}};
  advance(&parser);
  return parser;
}

bool chg_is_ptx(span_t image) {
  parser_t parser = start_parser(text_of(image), NULL, NULL);
  return at(&parser, ".version");
}

bool chg_read_ptx(reading_t *reading, span_t image, code_t *code, findings_t *found) {
  span_t text = text_of(image);
  *code = (code_t){.format = CODE_PTX, .bytes = text.bytes, .size = text.size};
  parser_t parser = start_parser(text, reading, found);
  uint64_t major;
  if (!accept(&parser, ".version"))
    return expected(&parser, "'.version'");
  if (!parse_number(&parser, &major))
    return false;
  advance(&parser); /* the minor version */
  if (!at(&parser, ".target"))
    return expected(&parser, "'.target'");
  while (parser.tokens.kind != PTX_END)
    if (!parse_statement(&parser, code))
      return false;
  return true;
}
