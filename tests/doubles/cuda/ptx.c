/* Reads the declarations in PTX, and skips the instructions. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/cuda/image.h"

/* A word, a string or one mark. It is empty at the end of the text. */
typedef struct {
  const char *text;
  size_t length;
} token_t;

typedef struct {
  token_t name;
  uint32_t size, alignment;
} variable_t;

static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n");
    const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    if (end)
      at = end + 2;
    else if (strncmp(at, "//", 2) == 0)
      at += strcspn(at, "\n");
    else
      return at;
  }
}

static bool in_word(char c) {
  return c && (isalnum((unsigned char)c) || strchr("._$%", c));
}

static void advance(token_t *token) {
  const char *start = skip_blanks(token->text + token->length);
  const char *end = start;
  while (in_word(*end))
    end++;
  if (*start == '"')
    end += 1 + strcspn(start + 1, "\"");
  if (*end && !in_word(*start))
    end++;
  *token = (token_t){start, (size_t)(end - start)};
}

static bool is(token_t token, const char *text) {
  return token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}

static uint32_t next_number(token_t *token) {
  advance(token);
  return (uint32_t)strtoul(token->text, NULL, 0);
}

static char *copy(token_t token) {
  return dbl_needed(strndup(token.text, token.length));
}

/* From a state space such as ".param" to the token after the name and its extents. */
static variable_t read_variable(token_t *token) {
  variable_t variable = {.size = 1};
  bool pointer = false; /* then ".align" is about what it points to */
  for (advance(token); *token->text == '.'; advance(token)) {
    pointer |= strncmp(token->text, ".ptr", 4) == 0;
    if (token->length >= 6 && memcmp(token->text + token->length - 6, ".align", 6) == 0) {
      uint32_t alignment = next_number(token);
      variable.alignment = pointer ? variable.alignment : alignment;
    } else if (token->length > 2 && isdigit((unsigned char)token->text[2])) {
      uint32_t number = (uint32_t)strtoul(token->text + 2, NULL, 10);
      variable.size *= token->text[1] == 'v' ? number : number / 8;
    }
  }
  if (variable.alignment == 0)
    variable.alignment = variable.size ? variable.size : 1;
  variable.name = *token;
  for (advance(token); is(*token, "["); advance(token)) {
    variable.size *= next_number(token);
    if (!is(*token, "]"))
      advance(token);
  }
  return variable;
}

static uint32_t place(uint32_t *end, variable_t variable) {
  uint32_t offset = (*end + variable.alignment - 1) / variable.alignment * variable.alignment;
  *end = offset + variable.size;
  return offset;
}

/* From ".entry" to the brace that ends its body; false if there is none. */
static bool read_kernel(token_t *token, dbl_kernel_t *kernel) {
  advance(token);
  kernel->name = copy(*token);
  kernel->max_threads = MAX_THREADS;
  uint32_t param_bytes = 0;
  for (int depth = 0; token->length > 0; advance(token)) {
    if (depth == 0 && is(*token, ".param")) {
      variable_t param = read_variable(token);
      code_param_t *added =
          dbl_append((void *)&kernel->params, &kernel->param_count, sizeof *added);
      *added = (code_param_t){place(&param_bytes, param), param.size};
    } else if (is(*token, ".shared")) {
      place(&kernel->static_shared, read_variable(token));
    } else if (is(*token, ".maxntid")) {
      kernel->max_threads = next_number(token);
      while (*skip_blanks(token->text + token->length) == ',') {
        advance(token);
        kernel->max_threads *= next_number(token);
      }
    } else if (is(*token, "{")) {
      depth++;
    } else if (is(*token, "}") && --depth == 0) {
      return true;
    }
  }
  return false;
}

__attribute__((format(printf, 3, 4))) static int refuse(cuda_image_t *image, CUresult result,
                                                        const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(image->log, sizeof image->log, format, arguments);
  va_end(arguments);
  return (int)result;
}

/* 10 * major + minor. */
static int newest_ptx(void) {
  int driver = cuda_driver_version();
  int version = (driver / 1000 - 4) * 10 + driver % 1000 / 10;
  return version == 86 ? 85 : version == 88 || version == 89 ? version - 1 : version;
}

static int read_heading(token_t *token, cuda_image_t *image, uint32_t *most_param_bytes) {
  advance(token);
  if (!is(*token, ".version"))
    return refuse(image, CUDA_ERROR_INVALID_PTX, "Missing .version directive");
  advance(token);
  char *dot;
  long major = strtol(token->text, &dot, 10);
  long minor = *dot == '.' ? strtol(dot + 1, NULL, 10) : 0;
  *most_param_bytes = major * 10 + minor >= 81 ? 32764 : 4352;
  if (major * 10 + minor > newest_ptx())
    return refuse(image, CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                  "Unsupported .version %ld.%ld; current version is '%d.%d'", major, minor,
                  newest_ptx() / 10, newest_ptx() % 10);
  advance(token);
  bool has_target = is(*token, ".target");
  advance(token);
  if (!has_target || strncmp(token->text, "sm_", 3) != 0)
    return refuse(image, CUDA_ERROR_INVALID_PTX, "Missing .target directive");
  char *suffix;
  long built_for = strtol(token->text + 3, &suffix, 10);
  return cuda_can_run(false, built_for, *suffix)
             ? DBL_OK
             : refuse(image, CUDA_ERROR_INVALID_PTX, "the .target does not suit the device");
}

static int add_kernel(token_t *token, cuda_image_t *image, uint32_t most_param_bytes) {
  dbl_contents_t *found = &image->contents;
  dbl_kernel_t *kernel = dbl_append((void *)&found->kernels, &found->kernel_count, sizeof *kernel);
  if (!read_kernel(token, kernel))
    return refuse(image, CUDA_ERROR_INVALID_PTX, "a kernel has no end");
  if (dbl_param_bytes(kernel) <= most_param_bytes)
    return DBL_OK;
  return refuse(image, CUDA_ERROR_INVALID_PTX, "too much parameter space (0x%zx bytes, 0x%x max)",
                dbl_param_bytes(kernel), most_param_bytes);
}

int cuda_read_ptx(const char *text, cuda_image_t *image) {
  for (const char *at = text; *at; at++)
    if (!isascii(*at))
      return refuse(image, CUDA_ERROR_INVALID_PTX, "Unexpected non-ASCII character");
  token_t token = {text, 0};
  uint32_t most_param_bytes = 0;
  DBL_TRY(read_heading(&token, image, &most_param_bytes));
  dbl_contents_t *found = &image->contents;
  int depth = 0;
  for (token_t last = token; token.length > 0; advance(&token)) {
    /* After a whole declaration only another can come, so text that runs on into junk fails. */
    if (depth == 0 && is(last, "}") && *token.text != '.' && !is(token, ";"))
      return refuse(image, CUDA_ERROR_INVALID_PTX, "syntax error after a declaration");
    if (depth == 0 && is(token, ".entry")) {
      DBL_TRY(add_kernel(&token, image, most_param_bytes));
    } else if (depth == 0 && (is(token, ".global") || is(token, ".const"))) {
      variable_t variable = read_variable(&token);
      dbl_global_t *added =
          dbl_append((void *)&found->globals, &found->global_count, sizeof *added);
      *added = (dbl_global_t){.name = copy(variable.name), .size = variable.size};
    } else {
      depth += is(token, "{") - is(token, "}");
    }
    last = token;
  }
  return depth == 0 ? DBL_OK : refuse(image, CUDA_ERROR_INVALID_PTX, "unbalanced braces");
}
