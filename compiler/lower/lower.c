/* The lowering's interface, and its table of targets. */
#include "build-config.h"
#include "compiler/lower/elf_linker.h"
#include "compiler/lower/link.h"

#include <stdlib.h>
#include <string.h>

static const lower_family_t *const families[] = {&chg_cpu_family, &chg_nvidia_family,
                                                 &chg_amd_family, &chg_ir_family};

lower_options_t chg_lower_default_options(void) {
  return (lower_options_t){.host_triple = CHG_BUILD_HOST,
                           .optimise_cpu = true,
                           .clang = CHG_BUILD_CLANG,
                           .lld = CHG_BUILD_LLD,
                           .ptxas = CHG_BUILD_PTXAS,
                           .libdevice = CHG_BUILD_LIBDEVICE,
                           .rocm_bitcode = CHG_BUILD_ROCM_BITCODE};
}

static lower_module_t *new_module(const lower_options_t *options) {
  lower_module_t *module = chg_new_array(1, sizeof *module);
  module->options = options;
  module->context = chg_ir_context(&module->llvm_error);
  return module;
}

static lower_module_t *kept_if(bool has_opened, lower_module_t *module) {
  if (!has_opened)
    chg_lower_close(module);
  return has_opened ? module : NULL;
}

static bool finish_opening(lower_module_t *module, lower_error_t *error) {
  if (!chg_nvvm_adopt(module, error))
    return false;
  chg_share_statics(module, false);
  return chg_make_neutral(module, error) && chg_describe(module, error);
}

lower_module_t *chg_lower_open(bytes_t ir, bool is_from_c, const lower_options_t *options,
                               lower_error_t *error) {
  lower_module_t *module = new_module(options);
  module->is_from_c = is_from_c;
  return kept_if(chg_read_input(module, ir, error) && finish_opening(module, error), module);
}

lower_module_t *chg_lower_open_merged(const lower_input_t *inputs, size_t count,
                                      const lower_options_t *options, lower_error_t *error) {
  lower_module_t *module = new_module(options);
  return kept_if(chg_merge(module, inputs, count, error) && finish_opening(module, error), module);
}

lower_module_t *chg_lower_open_linked(const lower_input_t *inputs, size_t count,
                                      const lower_link_t *links, size_t link_count,
                                      const lower_options_t *options, lower_error_t *error) {
  lower_module_t *module = new_module(options);
  return kept_if(chg_link_providers(module, inputs, count, links, link_count, error) &&
                     chg_make_neutral(module, error) && chg_describe(module, error),
                 module);
}

lower_module_t *chg_lower_open_symbols(bytes_t ir, const lower_options_t *options,
                                       lower_error_t *error) {
  lower_module_t *module = new_module(options);
  bool is_read = chg_read_input(module, ir, error) && chg_nvvm_adopt(module, error);
  if (is_read)
    chg_list_symbols(module);
  return kept_if(is_read, module);
}

bool chg_lower_is_open(const lower_module_t *module) {
  return module->is_open;
}

void chg_lower_close(lower_module_t *module) {
  for (size_t i = 0; i < module->code_count; i++) {
    free((void *)module->codes[i].bytes);
    free((void *)module->codes[i].target);
  }
  free(module->codes);
  free(module->bitcode.data);
  for (size_t i = 0; i < module->kernel_count; i++)
    free((void *)module->kernels[i].params);
  free(module->kernels);
  chg_free_exports(module);
  for (size_t i = 0; i < module->use_count; i++)
    free(module->uses[i].symbol);
  free(module->uses);
  free(module->searched);
  chg_map_clear(&module->shared_offsets);
  LLVMContextDispose(module->context); /* with its modules */
  free(module);
}

static const lower_family_t *family_of(const char *name) {
  for (size_t i = 0; i < COUNT_OF(families); i++)
    if (strcmp(name, families[i]->name) == 0 || families[i]->knows(name))
      return families[i];
  return NULL;
}

bool chg_lower_knows(const char *name) {
  return family_of(name) != NULL;
}

bool chg_lower_is_in_family(const char *target, const char *family) {
  return family_of(family)->knows(target);
}

/* This process builds the first itself. The CPU's targets are independent, but a GPU's may use
 * those of its family that came before. */
void chg_lower_look_ahead(lower_module_t *module, const char *const *names) {
  const char *own = NULL;
  for (size_t i = 0; names[i]; i++) {
    const lower_family_t *family = family_of(names[i]);
    bool is_free = family != &chg_ir_family;
    for (size_t k = 0; k < i && family != &chg_cpu_family; k++)
      is_free &= family_of(names[k]) != family;
    const char *const *parts = strcmp(names[i], chg_cpu_family.name) == 0
                                   ? chg_cpu_usual_targets(module->options)
                                   : (const char *const[]){names[i], NULL};
    for (; is_free && *parts; parts++) {
      own = own ? own : *parts;
      if (strcmp(*parts, own) != 0)
        chg_start_ahead(module, family, *parts);
    }
  }
}

bool chg_lower_build(lower_module_t *module, const char *name, lower_error_t *error) {
  bool is_built;
  if (chg_finish_ahead(module, name, &is_built, error))
    return is_built;
  const lower_family_t *family = family_of(name);
  if (!family)
    return chg_refuse(error, "there is no target '%s'", name);
  if (module->needs_nvidia.text[0] && family != &chg_nvidia_family && family != &chg_ir_family)
    return chg_refuse(error, "%s", module->needs_nvidia.text);
  if (family != &chg_cpu_family && family != &chg_ir_family &&
      !chg_check_gpu_constructs(module->ir, error))
    return false;
  if (strcmp(name, family->name) == 0)
    return family->build_usual(module, error);
  return chg_lower_has(module, name) || family->build(module, name, error);
}

bool chg_lower_has(const lower_module_t *module, const char *target) {
  for (size_t i = 0; i < module->code_count; i++)
    if (strcmp(target, module->codes[i].target) == 0)
      return true;
  return false;
}

void chg_lower_add_code(lower_module_t *module, code_format_t format, const char *target,
                        bytes_t bytes) {
  module->codes =
      chg_allocated(reallocarray(module->codes, module->code_count + 1, sizeof(code_t)));
  module->codes[module->code_count++] = (code_t){
      .format = format,
      .target = chg_allocated(strdup(target)),
      .bytes = bytes.data,
      .size = bytes.size,
      .nul_follows = true,
      .ours = true,
      .symbols = &module->table,
  };
}

bool chg_lower_add_library(lower_module_t *module, LLVMModuleRef ir, LLVMTargetMachineRef machine,
                           link_step_t *link, code_format_t format, const char *target,
                           lower_error_t *error) {
  const lower_options_t *options = module->options;
  bytes_t object = {0}, library;
  bool built = chg_ir_emit(ir, machine, LLVMObjectFile, options->generate_apart, &object, error) &&
               ((options->at_run_time && chg_link_object(object, &library)) ||
                link(options, object, &library, error));
  if (built)
    chg_lower_add_code(module, format, target, library);
  free(object.data);
  LLVMDisposeModule(ir);
  return built;
}

const code_t *chg_lower_codes(const lower_module_t *module, size_t *count) {
  *count = module->code_count;
  return module->codes;
}
