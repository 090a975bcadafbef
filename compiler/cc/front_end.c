/* Runs clang once for a C file, to IR that any target can take.
 *
 * It compiles for nvptx64, whose calling convention keeps each parameter whole, with the sizes and
 * signs of the host's types, and with our own C headers in place of the host's. */
#include "build-config.h"
#include "compiler/cc/cc.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const fixed_arguments[] = {
    "--target=nvptx64", "-c", "-emit-llvm", "-fno-temp-file", ("-o" TOOL_SECOND_OUTPUT),
    /* for check_atomic_members, on stdout */
    "-Xclang", "-fdump-record-layouts-canonical",
    /* IR that is fit to optimise, but is not yet */
    "-O2", "-Xclang", "-disable-llvm-passes", "-fPIC", "-fconvergent-functions",
    "-fno-discard-value-names", "-fno-math-errno", "-ffp-contract=fast",
    /* no target's peculiarities */
    "-ffreestanding", "-nostdlibinc", "-nogpulib", "-Xclang", "-mlong-double-128", "-U__NVPTX__",
    "-U__PTX__", "-U__BIGGEST_ALIGNMENT__", "-D__BIGGEST_ALIGNMENT__=16",
    "-DCHPL_GPU_DEVICE_CODE=1", "-Wno-unknown-cuda-version", "-Wno-unknown-warning-option",
    /* none of what C++ needs a library for */
    "-fno-exceptions", "-fno-rtti"};

/* Beside the program in a build folder; otherwise where it was installed, wherever that is now. */
static char *find_headers(void) {
  static const char *const places[] = {"kernel-include", CHG_BINDIR_TO_KERNEL_INCLUDE,
                                       CHG_REAL_BINDIR_TO_KERNEL_INCLUDE};
  char *program = realpath("/proc/self/exe", NULL);
  if (!program)
    chg_die("cannot find this program's own file: %s", strerror(errno));
  const char *folder = dirname(program);
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    char *path = chg_format("%s/%s", folder, places[i]), *headers = realpath(path, NULL);
    free(path);
    if (headers) {
      free(program);
      return headers;
    }
  }
  chg_die("the kernel headers are missing from %s/%s", folder, CHG_BINDIR_TO_KERNEL_INCLUDE);
}

bool chg_is_cxx(const char *path) {
  const char *extension = chg_extension(path);
  return strcasecmp(extension, ".cc") == 0 || strcasecmp(extension, ".cpp") == 0 ||
         strcasecmp(extension, ".cxx") == 0;
}

/* ---- clang's layouts of records ----
 * Each has the line "0 | TYPE", a line "OFFSET | TYPE NAME" for each member at any depth, and last
 * "| [sizeof=SIZE, align=ALIGNMENT]". */

static unsigned long number_after(const char *text, const char *label) {
  const char *found = strstr(text, label);
  return found ? strtoul(found + strlen(label), NULL, 10) : 0;
}

/* The size of a complex type, or of the last record of this name before `end`; else 0. */
static unsigned long size_of(const char *type, const char *layouts, const char *end) {
  if (chg_starts_with(type, "_Complex"))
    return strstr(type, "double") || strstr(type, "long") ? 16 : 8;
  char *heading = chg_format(" 0 | %s\n", type);
  unsigned long size = 0;
  for (const char *at = layouts; (at = strstr(at, heading)) && at < end; at++)
    size = number_after(at, "[sizeof=");
  free(heading);
  return size;
}

/* A host aligns an _Atomic struct, union or complex number of up to 16 bytes to its size. For
 * nvptx64 clang does not, and has no option to, so the members that this moves are refused. */
static void check_atomic_members(const char *path, const char *layouts) {
  for (const char *line = layouts, *end; (end = strchr(line, '\n')); line = end + 1) {
    const char *type = memmem(line, (size_t)(end - line), " _Atomic(", strlen(" _Atomic("));
    const char *after = memrchr(line, ')', (size_t)(end - line));
    char *bar;
    unsigned long offset = strtoul(line, &bar, 10);
    if (!type || after < type || !chg_starts_with(bar, " | ") || chg_starts_with(after, ") *"))
      continue;
    type += strlen(" _Atomic(");
    char *plain = chg_format("%.*s", (int)(after - type), type);
    unsigned long size = size_of(plain, layouts, line);
    const char *name = (char *)memrchr(line, ' ', (size_t)(end - line)) + 1;
    if (size && size <= 16 && (offset % size || number_after(line, " align=") % size))
      chg_die("%s: the member '%.*s' is an _Atomic %s, which the host would align otherwise than "
              "kernels; use _Alignas to align that type to its size",
              path, (int)(end - name), name, plain);
    free(plain);
  }
}

bytes_t chg_run_front_end(const options_t *options, const char *path, bytes_t *rule) {
  list_t command = {0};
  chg_list_add(&command, options->lowering.clang);
  for (size_t i = 0; i < COUNT_OF(fixed_arguments); i++)
    chg_list_add(&command, fixed_arguments[i]);
  chg_list_add(&command, chg_starts_with(options->lowering.host_triple, "aarch64")
                             ? "-funsigned-char"
                             : "-fsigned-char");
  chg_list_add(&command, "-isystem");
  chg_list_take(&command, find_headers());
  for (size_t i = 0; i < options->clang_arguments.count; i++)
    chg_list_add(&command, options->clang_arguments.items[i]);
  if (options->dependency_file)
    chg_list_add(&command, "-MF" TOOL_THIRD_OUTPUT);
  chg_list_add(&command, chg_is_cxx(path) ? "-xc++" : "-xc");
  /* clang would take these names for an option and a file of options. */
  chg_list_take(&command, chg_format("%s%s", strchr("-@", path[0]) ? "./" : "", path));

  bytes_t layouts, ir_and_rule[2];
  lower_error_t error;
  if (!chg_run_tool((const char *const *)command.items, (bytes_t){0}, &layouts, ir_and_rule,
                    &error))
    chg_die("%s: %s", path, error.text);
  chg_list_free(&command);
  check_atomic_members(path, layouts.data);
  free(layouts.data);
  *rule = ir_and_rule[1];
  return ir_and_rule[0];
}
