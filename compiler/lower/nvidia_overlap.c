/* Prepares kernels for programmatic dependent launch, which GPUs have from sm_90. A kernel that
 * itself waits for the one before it can be started while that one is still being retired. In any
 * other launch the wait does nothing. */
#include "compiler/lower/nvidia.h"
#include "gpu/kernel_abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY ".visible .entry "

/* ptxas takes the memory that these read for constant, and may move them ahead of the wait. */
static bool reads_early(const char *line) {
  return strstr(line, ".nc.") || strstr(line, "ldu.") || strstr(line, "tex.") ||
         strstr(line, "tld4.") || strstr(line, "suld.");
}

typedef struct {
  const lower_module_t *module;
  LLVMValueRef entry; /* whose lines these are, or NULL in a function */
  bool has_body;
  bool functions_read_early;
  value_map_t awaiting, callers; /* of entries */
} reading_t;

static void copy_line(FILE *out, char *line, reading_t *reading) {
  if (chg_starts_with(line, ".version 7."))
    line = ".version 7.8";
  if (chg_starts_with(line, ".target sm_")) {
    fprintf(out, ".target sm_90%s\n", line + strcspn(line, ","));
    return;
  }
  fprintf(out, "%s\n", line);
  if (chg_starts_with(line, ENTRY)) {
    line[strcspn(line, "(")] = '\0';
    reading->entry = LLVMGetNamedFunction(reading->module->ir, line + strlen(ENTRY));
    reading->has_body = false;
  } else if (*line == '.' && strstr(line, ".func")) {
    reading->entry = NULL;
  } else if (!reading->entry) {
    reading->functions_read_early |= reads_early(line);
  } else if (!reading->has_body && strcmp(line, "{") == 0) {
    fputs("\tgriddepcontrol.wait;\n", out);
    reading->has_body = true;
    chg_map_put(&reading->awaiting, reading->entry, reading->entry);
  } else if (reads_early(line)) {
    chg_map_put(&reading->awaiting, reading->entry, NULL);
  } else if (strstr(line, "call")) {
    chg_map_put(&reading->callers, reading->entry, reading->entry);
  }
}

bytes_t chg_nvidia_await_prior(lower_module_t *module, const code_t *ptx) {
  char *copy = chg_allocated(strdup(ptx->bytes)), *rest = copy, *text = NULL;
  size_t size = 0;
  FILE *out = chg_allocated(open_memstream(&text, &size));
  reading_t reading = {.module = module};
  for (char *line; (line = strsep(&rest, "\n"));)
    copy_line(out, line, &reading);
  if (ferror(out) || fclose(out) != 0)
    chg_die("out of memory");
  for (size_t i = 0; i < module->table.kernel_count; i++) {
    code_kernel_t *kernel = (code_kernel_t *)&module->table.kernels[i];
    LLVMValueRef entry =
        LLVMGetNamedFunction(module->ir, kernel->symbol ? kernel->symbol : kernel->name);
    if (chg_map_get(&reading.awaiting, entry) &&
        !(reading.functions_read_early && chg_map_get(&reading.callers, entry)))
      kernel->flags |= KERNEL_AWAITS_PRIOR;
  }
  chg_map_clear(&reading.awaiting);
  chg_map_clear(&reading.callers);
  free(copy);
  return (bytes_t){text, size};
}
