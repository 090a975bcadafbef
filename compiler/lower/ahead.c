/* Builds targets at the same time, each in a copy of this process. Threads would share LLVM's
 * options, which some targets change, and its fatal errors. */
#include "compiler/lower/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct build_ahead {
  build_ahead_t *next;
  lower_module_t *module;
  const char *name;
  const lower_family_t *family;
  child_t child;
};

/* A child gives this, then each kernel's flags, and then the codes that it has added. */
typedef struct {
  bool is_built;
  lower_error_t error;
} outcome_t;

/* The target's name and the bytes follow, with a NUL between them. */
typedef struct {
  code_format_t format;
  size_t size;
} code_header_t;

static bytes_t build_in_child(void *argument) {
  const build_ahead_t *ahead = argument;
  lower_module_t *module = ahead->module;
  static lower_options_t options;
  options = *module->options;
  options.generate_apart &= ahead->family == &chg_amd_family; /* which goes on after a failure */
  module->options = &options;
  module->aheads = NULL;
  size_t first = module->code_count;
  outcome_t outcome = {0};
  outcome.is_built = chg_lower_build(module, ahead->name, &outcome.error);

  char *text;
  size_t size;
  FILE *out = chg_allocated(open_memstream(&text, &size));
  fwrite(&outcome, sizeof outcome, 1, out);
  for (size_t i = 0; i < module->table.kernel_count; i++)
    fwrite(&module->table.kernels[i].flags, sizeof(uint32_t), 1, out);
  for (const code_t *code = module->codes + first; code < module->codes + module->code_count;
       code++) {
    fwrite(&(code_header_t){code->format, code->size}, sizeof(code_header_t), 1, out);
    fwrite(code->target, 1, strlen(code->target) + 1, out);
    fwrite(code->bytes, 1, code->size, out);
  }
  if (ferror(out) || fclose(out) != 0)
    chg_die("out of memory");
  return (bytes_t){text, size};
}

static build_ahead_t **find(lower_module_t *module, const char *name) {
  build_ahead_t **link = &module->aheads;
  while (*link && strcmp((*link)->name, name) != 0)
    link = &(*link)->next;
  return link;
}

void chg_start_ahead(lower_module_t *module, const lower_family_t *family, const char *name) {
  build_ahead_t **link = find(module, name);
  if (*link)
    return;
  build_ahead_t *ahead = chg_new_array(1, sizeof *ahead);
  *ahead = (build_ahead_t){.module = module, .name = name, .family = family};
  ahead->child = chg_start_apart("LLVM", build_in_child, ahead);
  *link = ahead;
}

static void take(const char **rest, void *to, size_t size) {
  memcpy(to, *rest, size);
  *rest += size;
}

static bool adopt(lower_module_t *module, bytes_t output, lower_error_t *error) {
  const char *rest = output.data, *end = rest + output.size;
  outcome_t outcome;
  take(&rest, &outcome, sizeof outcome);
  for (size_t i = 0; i < module->table.kernel_count; i++) {
    uint32_t flags;
    take(&rest, &flags, sizeof flags);
    ((code_kernel_t *)&module->table.kernels[i])->flags |= flags;
  }
  while (rest < end) {
    code_header_t header;
    take(&rest, &header, sizeof header);
    const char *target = rest;
    rest += strlen(target) + 1;
    bytes_t bytes = {chg_new_array(header.size + 1, 1), header.size};
    take(&rest, bytes.data, bytes.size);
    chg_lower_add_code(module, header.format, target, bytes);
  }
  *error = outcome.error;
  return outcome.is_built;
}

bool chg_finish_ahead(lower_module_t *module, const char *name, bool *is_built,
                      lower_error_t *error) {
  build_ahead_t **link = find(module, name), *ahead = *link;
  if (!ahead)
    return false;
  *link = ahead->next;
  bytes_t output = {0};
  *is_built = chg_finish_apart(&ahead->child, &output, error) && adopt(module, output, error);
  free(output.data);
  free(ahead);
  return true;
}
