/* chpl-gpu-cc: from kernel files to one object that registers their images. */
#include "compiler/cc/cc.h"
#include "runtime/formats/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
  const char *path;
  const code_t *codes;
  size_t code_count;
  bool packed;
  lower_module_t *module; /* of C or IR */
  bytes_t file;           /* of ready-made code, with its contents */
  image_contents_t contents;
} input_t;

/* A target that was asked for must be built. Of the usual ones, only the first, the CPU, must. */
static void build_targets(const options_t *options, const input_t *input) {
  static const char *const usual[] = {"cpu", "nvidia", "amd", NULL};
  const list_t *asked = &options->architectures;
  const char *const *names = asked->count ? (const char *const *)asked->items : usual;
  chg_lower_look_ahead(input->module, names);
  for (size_t i = 0; names[i]; i++) {
    const char *name = names[i];
    lower_error_t error;
    if (chg_lower_build(input->module, name, &error))
      continue;
    if (asked->count || i == 0)
      chg_die("%s: cannot build for %s: %s", input->path, name, error.text);
    fprintf(stderr, "chpl-gpu-cc: warning: %s: cannot build for %s: %s\n", input->path, name,
            error.text);
  }
  lower_error_t error;
  if (!options->without_ir && !chg_lower_build(input->module, IR_TARGET, &error))
    chg_die("%s: %s", input->path, error.text);
}

static void build(const options_t *options, input_t *input) {
  build_targets(options, input);
  input->codes = chg_lower_codes(input->module, &input->code_count);
  /* IR alone may be a library, for other images to call. */
  if (input->codes[0].symbols->kernel_count == 0 && !options->lowering.may_stay_open)
    fprintf(stderr,
            "chpl-gpu-cc: warning: %s: no function is marked CHPL_GPU_KERNEL; a file of operators "
            "or of other functions needs only --arch ir\n",
            input->path);
}

static bytes_t compile_c(const options_t *options, const char *path, FILE *rules) {
  bytes_t source = chg_read_file(path);
  if (chg_is_utf16(source.data, source.size))
    chg_die("%s: the file is text in UTF-16; save it as UTF-8", path);
  free(source.data);
  bytes_t rule;
  bytes_t ir = chg_run_front_end(options, path, &rule);
  fwrite(rule.data, 1, rule.size, rules);
  free(rule.data);
  return ir;
}

static lower_input_t read_source(const options_t *options, const char *path, FILE *rules) {
  const char *extension = chg_extension(path);
  if (strcasecmp(extension, ".c") == 0 || chg_is_cxx(path))
    return (lower_input_t){compile_c(options, path, rules), path, true};
  if (strcasecmp(extension, ".ll") != 0 && strcasecmp(extension, ".bc") != 0)
    chg_die("%s: an input's name must end in .c, .cc, .cpp, .cxx, .ll, .bc, .ptx, .cubin, .fatbin, "
            ".hsaco, .hipfb "
            "or .co",
            path);
  return (lower_input_t){chg_read_file(path), path, false};
}

static void read_ready_made(input_t *input) {
  input->file = chg_read_file(input->path);
  image_complaint_t complaint;
  image_verdict_t verdict =
      chg_image_read(input->file.data, input->file.size, &input->contents, &complaint);
  if (verdict != IMAGE_READ)
    chg_die("%s: %s", input->path, verdict == IMAGE_BAD ? complaint.text : "out of memory");
  input->codes = input->contents.codes;
  input->code_count = input->contents.code_count;
}

static bool is_ready_made(const char *path) {
  static const char *const extensions[] = {".ptx", ".cubin", ".fatbin", ".hsaco", ".hipfb", ".co"};
  for (size_t i = 0; i < COUNT_OF(extensions); i++)
    if (strcasecmp(chg_extension(path), extensions[i]) == 0)
      return true;
  return false;
}

static void open_input(const options_t *options, input_t *input, FILE *rules) {
  if (is_ready_made(input->path)) {
    read_ready_made(input);
    return;
  }
  lower_input_t source = read_source(options, input->path, rules);
  lower_error_t error;
  input->module = chg_lower_open(source.ir, source.is_from_c, &options->lowering, &error);
  if (!input->module)
    chg_die("%s: %s", input->path, error.text);
  free(source.ir.data);
  build(options, input);
}

/* Makes one input of all the files. */
static void link_inputs(const options_t *options, input_t *input, FILE *rules) {
  const list_t *paths = &options->inputs;
  lower_input_t *sources = chg_new_array(paths->count, sizeof *sources);
  for (size_t i = 0; i < paths->count; i++) {
    if (is_ready_made(paths->items[i]))
      chg_die("%s: --link takes C and LLVM IR, not ready-made code", paths->items[i]);
    sources[i] = read_source(options, paths->items[i], rules);
  }
  lower_error_t error;
  input->module = chg_lower_open_merged(sources, paths->count, &options->lowering, &error);
  if (!input->module)
    chg_die("%s", error.text);
  for (size_t i = 0; i < paths->count; i++)
    free(sources[i].ir.data);
  free(sources);
  build(options, input);
}

static void close_input(input_t *input) {
  if (input->module) {
    chg_lower_close(input->module);
  } else {
    chg_image_contents_release(&input->contents);
    free(input->file.data);
  }
}

/* Ready-made files with the same kernels are one image, built for different devices. */
static bool are_alternatives(const input_t *a, const input_t *b) {
  const code_symbols_t *first = a->codes[0].symbols, *second = b->codes[0].symbols;
  if (a->module || b->module || !first->listed || !second->listed ||
      first->kernel_count != second->kernel_count)
    return false;
  for (size_t i = 0; i < first->kernel_count; i++)
    if (strcmp(first->kernels[i].name, second->kernels[i].name) != 0)
      return false;
  return true;
}

/* A container of the first input and its alternatives among the rest. */
static bytes_t pack(input_t *inputs, size_t input_count) {
  code_t *codes = NULL;
  size_t count = 0;
  for (input_t *input = inputs; input < inputs + input_count; input++) {
    if (input != inputs && !are_alternatives(inputs, input))
      continue;
    input->packed = true;
    codes = chg_allocated(reallocarray(codes, count + input->code_count, sizeof *codes));
    memcpy(codes + count, input->codes, input->code_count * sizeof *codes);
    count += input->code_count;
  }
  bytes_t container;
  container.data = chg_allocated(chg_container_write(codes, count, &container.size));
  free(codes);
  return container;
}

static bytes_t make_object(const options_t *options, input_t *inputs, size_t input_count) {
  size_t count = 0;
  bytes_t *containers = chg_new_array(input_count, sizeof *containers);
  for (size_t i = 0; i < input_count; i++)
    if (!inputs[i].packed)
      containers[count++] = pack(inputs + i, input_count - i);
  if (options->handle && count > 1)
    chg_die("--handle names one image, but these inputs make %zu", count);
  bytes_t object;
  lower_error_t error;
  if (!chg_lower_embed(containers, count, options->handle, options->lowering.host_triple, &object,
                       &error))
    chg_die("%s", error.text);
  for (size_t i = 0; i < count; i++)
    free(containers[i].data);
  free(containers);
  return object;
}

static bytes_t copy_code(const options_t *options, const input_t *input) {
  const char *target = options->architectures.items[0];
  for (const code_t *code = input->codes; code < input->codes + input->code_count; code++)
    if (strcmp(code->target, target) == 0)
      return (bytes_t){memcpy(chg_new_array(code->size, 1), code->bytes, code->size), code->size};
  chg_die("--code-only needs a single target, such as %s, not '%s'", input->codes->target, target);
}

int main(int argc, char **argv) {
  options_t options;
  chg_parse_options(argv + (argc > 0), &options);

  char *rule_text;
  size_t rule_size;
  FILE *rules = chg_allocated(open_memstream(&rule_text, &rule_size));
  size_t count = options.links ? 1 : options.inputs.count;
  input_t *inputs = chg_new_array(count, sizeof *inputs);
  for (size_t i = 0; i < count; i++) {
    inputs[i].path = options.links ? options.output : options.inputs.items[i];
    (options.links ? link_inputs : open_input)(&options, &inputs[i], rules);
  }
  if (ferror(rules) || fclose(rules) != 0)
    chg_die("out of memory");
  bytes_t object =
      options.code_only ? copy_code(&options, inputs) : make_object(&options, inputs, count);
  if (options.dependency_file)
    chg_replace_file(options.dependency_file, (bytes_t){rule_text, rule_size});
  chg_replace_file(options.output, object);

  free(object.data);
  free(rule_text);
  for (size_t i = 0; i < count; i++)
    close_input(&inputs[i]);
  free(inputs);
  chg_options_free(&options);
  return 0;
}
