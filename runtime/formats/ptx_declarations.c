/* Finds the sizes of PTX variables, and the layout of kernels' parameters. */
#include "runtime/formats/ptx_parser.h"

/* ptxas aligns a parameter's address, and the parameters start at an address that depends on the
 * GPU. Up to this alignment the offsets are the same on all of them. */
enum { PORTABLE_PARAMETER_ALIGNMENT = 16 };

/* The size is 0 for a texture, a sampler or a surface. */
typedef struct {
  uint64_t size, alignment;
} ptx_type_t;

static bool multiply(parser_t *parser, uint64_t *size, uint64_t count) {
  if (__builtin_mul_overflow(*size, count, size))
    return REFUSE(parser->reading, "the PTX declares an array of over 2^64 bytes at line %zu",
                  parser->line);
  return true;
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
    if (span_is(span_from(directive, 2), widths[i].bits))
      return widths[i].size;
  return 0;
}

/* Passes tokens up to `stop` or, outside brackets, a comma or a semicolon. Also counts the items of
 * a list in braces. */
static bool skip_expression(parser_t *parser, const char *stop, uint64_t *items) {
  size_t depth = 0;
  *items = 1;
  for (; depth || !(at(parser, stop) || at(parser, ",")); chg_ptx_advance(parser)) {
    if (cannot_go_on(parser) || at(parser, ";"))
      return chg_ptx_expected(parser, "the rest of a declaration");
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
  if (!consume(parser, "("))
    return chg_ptx_expected(parser, "'('");
  do {
    if (!skip_expression(parser, ")", &items))
      return false;
  } while (consume(parser, ","));
  return consume(parser, ")");
}

/* The directives between a state space and a name. */
static bool parse_type(parser_t *parser, ptx_type_t *type) {
  uint64_t elements = 1, stated_alignment = 1, pointee_alignment;
  bool pointer = false;
  *type = (ptx_type_t){0};
  while (parser->kind == PTX_DIRECTIVE) {
    span_t directive = parser->token;
    chg_ptx_advance(parser);
    if (span_is(directive, ".align")) {
      if (!chg_ptx_number(parser, pointer ? &pointee_alignment : &stated_alignment))
        return false;
    } else if (span_is(directive, ".attribute")) {
      if (!skip_attributes(parser))
        return false;
    } else if (span_is(directive, ".ptr")) {
      pointer = true;
    } else if (span_is(directive, ".v2") || span_is(directive, ".v4")) {
      elements = (uint64_t)(directive.bytes[2] - '0');
    } else if (scalar_size(directive)) {
      type->size = scalar_size(directive);
    }
  }
  if (stated_alignment == 0 || (stated_alignment & (stated_alignment - 1)))
    return REFUSE(parser->reading, "the PTX is damaged at line %zu: .align needs a power of two",
                  parser->line);
  type->size *= elements;
  type->alignment = stated_alignment > type->size ? stated_alignment : type->size;
  return true;
}

/* Multiplies the size by each "[N]". `open` tells of a "[]", which an initialiser fills. */
static bool parse_dimensions(parser_t *parser, uint64_t *size, bool *open) {
  *open = false;
  while (consume(parser, "[")) {
    uint64_t count = 1;
    if (at(parser, "]"))
      *open = true;
    else if (!chg_ptx_number(parser, &count))
      return false;
    if (!consume(parser, "]"))
      return chg_ptx_expected(parser, "']'");
    if (!multiply(parser, size, count))
      return false;
  }
  return true;
}

bool chg_ptx_variables(parser_t *parser, bool external) {
  ptx_type_t type;
  if (!parse_type(parser, &type))
    return false;
  do {
    code_global_t global = {.size = type.size};
    bool open;
    uint64_t items;
    if (!chg_ptx_name(parser, &global.name) || !parse_dimensions(parser, &global.size, &open) ||
        !skip_expression(parser, ";", &items) || !multiply(parser, &global.size, open ? items : 1))
      return false;
    bool listed = !external && type.size != 0 && !chg_is_compiler_constant(global.name);
    if (listed && !chg_found_global(parser->reading, parser->found, global))
      return false;
  } while (consume(parser, ","));
  return consume(parser, ";");
}

static bool parse_parameter(parser_t *parser, code_kernel_t *kernel, list_t *params,
                            uint64_t *end) {
  ptx_type_t type;
  if (!consume(parser, ".param"))
    return chg_ptx_expected(parser, "'.param'");
  if (!parse_type(parser, &type))
    return false;
  if (parser->kind != PTX_WORD)
    return chg_ptx_expected(parser, "a name");
  chg_ptx_advance(parser);
  uint64_t size = type.size;
  bool open;
  if (!parse_dimensions(parser, &size, &open))
    return false;
  if (open || type.size == 0 || type.alignment > PORTABLE_PARAMETER_ALIGNMENT) {
    kernel->params_known = false;
    return true;
  }
  uint64_t offset = *end + -*end % type.alignment;
  code_param_t param = {(uint32_t)offset, (uint32_t)size};
  return chg_found_parameter(parser->reading, kernel->name, offset, size, end) &&
         chg_list_append(parser->reading, params, &param, sizeof param);
}

bool chg_ptx_parameters(parser_t *parser, code_kernel_t *kernel) {
  kernel->params_known = true;
  if (!consume(parser, "(") || consume(parser, ")"))
    return true;
  list_t params = {0};
  uint64_t end = 0;
  do {
    if (!parse_parameter(parser, kernel, &params, &end))
      return false;
  } while (consume(parser, ","));
  if (kernel->params_known) {
    kernel->params = params.items;
    kernel->param_count = (uint32_t)params.count;
  }
  return consume(parser, ")") || chg_ptx_expected(parser, "',' or ')'");
}
