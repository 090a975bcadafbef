/* The command line. It follows a C compiler's, which getopt cannot parse. */
#include "build-config.h"
#include "compiler/cc/cc.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: chpl-gpu-cc [OPTION]... FILE...\n"
    "Compiles kernels into one object file, which registers them when it is loaded.\n"
    "A FILE is C (.c), C++ (.cc, .cpp, .cxx), LLVM IR (.ll, .bc), or ready-made code to\n"
    "embed: .ptx, .cubin, .fatbin, .hsaco, .hipfb or .co.\n"
    "\n"
    "  -o FILE            the object (default: the first FILE's name, with .o); - is stdout\n"
    "  --arch LIST        build only these targets; repeat it or use commas:\n"
    "                       cpu, or x86-64, x86-64-v3, x86-64-v4, aarch64\n"
    "                       nvidia, or compute_70 ... compute_90, sm_70 and later\n"
    "                       amd, or one such as gfx90a, gfx1201 or gfx90a:xnack-\n"
    "                       ir, alone, to leave compiling and linking until run time\n"
    "  --cpu-targets LIST what cpu means, instead of all of the host's\n"
    "  --amd-targets LIST what amd means, instead of gfx90a,gfx942,gfx1030,gfx1100\n"
    "  --link             make one image of the C and IR files, which may use each other\n"
    "  --no-ir            leave out the IR, which serves devices that no target fits\n"
    "  --relaxed-atomics  take the seq_cst read-modify-writes of IR for relaxed ones\n"
    "  --handle NAME      define a hidden `chpl_gpu_image_t *NAME`\n"
    "  --code-only        write one --arch's code alone, for reading\n"
    "  --target TRIPLE    the host, such as aarch64-linux-gnu\n"
    "  -g                 let a debugger see into CPU code; without -O, as -O0\n"
    "  -gline-tables-only keep only source lines, which -g too puts in GPU code\n"
    "  -O0                do not optimise CPU code; any other level is the default\n"
    "  -fsanitize=address check the CPU code's memory accesses\n"
    "  -I -D -U -include -isystem -std= -W... -f... -MD -MMD -MF -MT -MQ -MP\n"
    "                     as for clang\n"
    "  --clang, --lld, --ptxas, --libdevice PATH, --rocm-bitcode FOLDER\n"
    "                     use this one instead of the one that configure found\n"
    "  --help, --version\n";

/* Build systems give these to any compiler. They concern host code, or ask for what is so. */
static const char *const ignored[] = {"-c",
                                      "-pipe",
                                      "-pthread",
                                      "-m*",
                                      "-Wl,*",
                                      "-Wa,*",
                                      "-fPI[CE]",
                                      "-fpi[ce]",
                                      "-fno-[Pp][Ii][CEce]",
                                      "-fno-plt",
                                      "-f*exceptions",
                                      "-f*unwind-tables",
                                      "-f*frame-pointer",
                                      "-f*stack-protector*",
                                      "-f*stack-clash-protection",
                                      "-fcf-protection*",
                                      "-fvisibility=*",
                                      "-f*lto*",
                                      "-f*-sections",
                                      "-fsanitize-*",
                                      "-fno-sanitize-*",
                                      "-f*semantic-interposition",
                                      "-fopenmp*",
                                      "--coverage",
                                      "-fprofile-*",
                                      "-ftest-coverage",
                                      NULL};
/* How clang is told of a GPU. They are among the ignored, which should not go unnoticed. */
static const char *const gpu_as_host[] = {"-m*=sm_*", "-m*=compute_*", "-m*=gfx*", NULL};
static const char *const for_clang[] = {"-W*",   "-w",         "-f*", "-std=*",
                                        "-ansi", "-pedantic*", "-MP", NULL};
static const char *const for_clang_with_value[] = {
    "-I", "-D", "-U", "-include", "-isystem", "-iquote", "-idirafter", "-MT", "-MQ", NULL};

void chg_list_take(list_t *list, char *item) {
  list->items = chg_allocated(reallocarray(list->items, list->count + 2, sizeof(char *)));
  list->items[list->count++] = item;
  list->items[list->count] = NULL;
}

void chg_list_add(list_t *list, const char *item) {
  chg_list_take(list, chg_format("%s", item));
}

void chg_list_free(list_t *list) {
  for (size_t i = 0; i < list->count; i++)
    free(list->items[i]);
  free(list->items);
}

typedef struct {
  char **next; /* the argument being read */
  options_t *options;
  const char *output, *dependency_file, *level;
  bool debug, only_lines, wants_rule, names_rule_target;
} parser_t;

static bool matches(const char *argument, const char *const *patterns) {
  while (*patterns && fnmatch(*patterns, argument, 0) != 0)
    patterns++;
  return *patterns != NULL;
}

/* Takes `-oVALUE`, `--name=VALUE`, or either name with the value in the next argument. */
static bool take_value(parser_t *parser, const char *name, const char **value) {
  if (!chg_starts_with(*parser->next, name))
    return false;
  const char *rest = *parser->next + strlen(name);
  bool is_long = name[1] == '-';
  if (*rest && is_long && *rest != '=')
    return false;
  *value = *rest ? rest + is_long : *++parser->next;
  if (!*value)
    chg_die("%s needs a value", name);
  return true;
}

static void add_architectures(list_t *architectures, const char *option, const char *names) {
  char *copy = chg_format("%s", names), *rest;
  for (char *c = copy; *c; c++)
    *c = (char)tolower((unsigned char)*c);
  size_t before = architectures->count;
  static const char separators[] = ",; \t\r\n";
  for (char *name = strtok_r(copy, separators, &rest); name;
       name = strtok_r(NULL, separators, &rest)) {
    if (!chg_lower_knows(name))
      chg_die("%s: there is no target '%s'; --help lists them", option, name);
    chg_list_add(architectures, name);
  }
  if (architectures->count == before)
    chg_die("%s needs a value", option);
  free(copy);
}

static bool take_targets(parser_t *parser, const char *option, const char *family, list_t *list) {
  const char *names;
  if (!take_value(parser, option, &names))
    return false;
  add_architectures(list, option, names);
  for (size_t i = 0; i < list->count; i++)
    if (!chg_lower_is_in_family(list->items[i], family))
      chg_die("%s: '%s' is not a target of %s; --help lists them", option, list->items[i], family);
  return true;
}

static bool take_own_option(parser_t *parser) {
  options_t *options = parser->options;
  lower_options_t *lowering = &options->lowering;
  const char *architectures;
  if (take_value(parser, "--arch", &architectures)) {
    add_architectures(&options->architectures, "--arch", architectures);
    return true;
  }
  return take_targets(parser, "--cpu-targets", "cpu", &options->cpu_targets) ||
         take_targets(parser, "--amd-targets", "amd", &options->amd_targets) ||
         take_value(parser, "-o", &parser->output) ||
         take_value(parser, "-MF", &parser->dependency_file) ||
         take_value(parser, "--handle", &options->handle) ||
         take_value(parser, "--target", &lowering->host_triple) ||
         take_value(parser, "--clang", &lowering->clang) ||
         take_value(parser, "--lld", &lowering->lld) ||
         take_value(parser, "--ptxas", &lowering->ptxas) ||
         take_value(parser, "--libdevice", &lowering->libdevice) ||
         take_value(parser, "--rocm-bitcode", &lowering->rocm_bitcode);
}

static bool take_clang_option(parser_t *parser) {
  list_t *arguments = &parser->options->clang_arguments;
  for (const char *const *name = for_clang_with_value; *name; name++) {
    const char *value;
    if (take_value(parser, *name, &value)) {
      parser->names_rule_target |= (*name)[1] == 'M';
      chg_list_add(arguments, *name);
      chg_list_add(arguments, value);
      return true;
    }
  }
  bool wants_rule = chg_is_among(*parser->next, "-MD -MMD");
  if (!wants_rule && !matches(*parser->next, for_clang))
    return false;
  parser->wants_rule |= wants_rule;
  chg_list_add(arguments, *parser->next);
  return true;
}

static bool lists_sanitizer(const char *argument, const char *sanitizer) {
  char *list = chg_format(",%s,", strchr(argument, '=') + 1), *item = chg_format(",%s,", sanitizer);
  bool listed = strstr(list, item) != NULL;
  free(list);
  free(item);
  return listed;
}

static void take_debug_option(parser_t *parser, const char *argument) {
  parser->only_lines =
      chg_is_among(argument, "-g1 -gmlt -gline-tables-only -gline-directives-only");
  parser->debug = strcmp(argument, "-g0") != 0 && !parser->only_lines;
}

static void take_option(parser_t *parser) {
  const char *argument = *parser->next;
  bool *sanitize = &parser->options->lowering.sanitize_address;
  if (chg_is_among(argument, "--help -h --version")) {
    fputs(argument[2] == 'v' ? "chpl-gpu-cc " PACKAGE_VERSION "\n" : usage, stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
      chg_die("cannot write to standard output");
    exit(0);
  }
  if (matches(argument, gpu_as_host))
    fprintf(stderr, "chpl-gpu-cc: warning: %s is ignored; --arch names a GPU\n", argument);
  if (chg_is_among(argument, "-O -O0 -O1 -O2 -O3 -Os -Oz -Og -Ofast"))
    parser->level = argument;
  else if (strcmp(argument, "--code-only") == 0)
    parser->options->code_only = true;
  else if (strcmp(argument, "--link") == 0)
    parser->options->links = true;
  else if (strcmp(argument, "--no-ir") == 0)
    parser->options->without_ir = true;
  else if (strcmp(argument, "--relaxed-atomics") == 0)
    parser->options->lowering.relax_atomics = true;
  else if (chg_starts_with(argument, "-g"))
    take_debug_option(parser, argument);
  else if (chg_starts_with(argument, "-fsanitize="))
    *sanitize |= lists_sanitizer(argument, "address");
  else if (chg_starts_with(argument, "-fno-sanitize="))
    *sanitize &= !lists_sanitizer(argument, "address") && !lists_sanitizer(argument, "all");
  else if (!matches(argument, ignored) && !take_own_option(parser) && !take_clang_option(parser))
    chg_die("unknown option '%s'; --help lists the options", argument);
}

static char *with_extension(const char *path, const char *extension) {
  return chg_format("%.*s%s", (int)(chg_extension(path) - path), path, extension);
}

static void check(const options_t *options) {
  const char *handle = options->handle, *triple = options->lowering.host_triple;
  if (handle &&
      (fnmatch("[A-Za-z_]*", handle, 0) != 0 || fnmatch("*[!A-Za-z0-9_]*", handle, 0) == 0))
    chg_die("--handle: '%s' is not a C identifier", handle);
  if (options->code_only &&
      ((options->inputs.count != 1 && !options->links) || options->architectures.count != 1))
    chg_die("--code-only takes one input and one --arch, or several inputs with --link");
  if (!matches(triple, (const char *const[]){"x86_64-*linux*", "aarch64-*linux*", NULL}))
    chg_die("--target: '%s' is not Linux on x86_64 or aarch64", triple);
  for (size_t i = 0; i < options->inputs.count; i++) {
    const char *input = options->inputs.items[i];
    if (chg_same_file(input, options->output) ||
        (options->dependency_file && chg_same_file(input, options->dependency_file)))
      chg_die("%s is both an input and an output", input);
  }
}

void chg_parse_options(char **arguments, options_t *options) {
  *options = (options_t){.lowering = chg_lower_default_options()};
  options->lowering.generate_apart = true;
  parser_t parser = {.next = arguments, .options = options};
  for (bool only_files = false; *parser.next; parser.next++) {
    if (only_files || **parser.next != '-')
      chg_list_add(&options->inputs, *parser.next);
    else if (strcmp(*parser.next, "--") == 0)
      only_files = true;
    else
      take_option(&parser);
  }
  if (options->inputs.count == 0)
    chg_die("no input files; --help shows the usage");

  options->output = parser.output ? chg_format("%s", parser.output)
                                  : with_extension(basename(options->inputs.items[0]), ".o");
  options->lowering.cpu_targets = (const char *const *)options->cpu_targets.items;
  options->lowering.amd_targets = (const char *const *)options->amd_targets.items;
  options->lowering.optimise_cpu =
      parser.level ? !chg_is_among(parser.level, "-O0 -Og") : !parser.debug;
  options->lowering.may_stay_open =
      options->architectures.count == 1 && strcmp(options->architectures.items[0], IR_TARGET) == 0;
  options->lowering.keep_lines = parser.debug || parser.only_lines;
  if (options->lowering.keep_lines)
    chg_list_add(&options->clang_arguments, parser.debug ? "-g" : "-gline-tables-only");
  if (parser.wants_rule) {
    options->dependency_file = parser.dependency_file ? chg_format("%s", parser.dependency_file)
                                                      : with_extension(options->output, ".d");
    if (!parser.names_rule_target) {
      chg_list_add(&options->clang_arguments, "-MQ");
      chg_list_add(&options->clang_arguments, options->output);
    }
  }
  check(options);
}

void chg_options_free(options_t *options) {
  chg_list_free(&options->inputs);
  chg_list_free(&options->architectures);
  chg_list_free(&options->cpu_targets);
  chg_list_free(&options->amd_targets);
  chg_list_free(&options->clang_arguments);
  free(options->output);
  free(options->dependency_file);
}
