/* AMD's processors. A name is gfx, a generation in decimal, two hexadecimal digits, and any
 * features. */
#include "compiler/lower/amd.h"

#include <elf.h>
#include <fnmatch.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <string.h>

#define TRIPLE "amdgcn-amd-amdhsa"

const char *const chg_amd_usual_targets[] = {"gfx90a", "gfx942", "gfx1030", "gfx1100", NULL};

static bool take_feature(const char **text, const char *name, char *setting) {
  size_t length = strlen(name);
  if (*setting || !chg_starts_with(*text, name) ||
      ((*text)[length] != '+' && (*text)[length] != '-'))
    return false;
  *setting = (*text)[length];
  *text += length + 1;
  return true;
}

bool chg_amd_parse(const char *name, amd_target_t *target) {
  *target = (amd_target_t){0};
  size_t length = strcspn(name, ":");
  if (length >= sizeof target->processor)
    return false;
  memcpy(target->processor, name, length);
  const char *rest = name + length;
  while (take_feature(&rest, ":sramecc", &target->sramecc) ||
         take_feature(&rest, ":xnack", &target->xnack))
    continue;
  return !*rest && (fnmatch("gfx[89][0-9][0-9a-f]", target->processor, 0) == 0 ||
                    fnmatch("gfx1[0-9][0-9][0-9a-f]", target->processor, 0) == 0);
}

unsigned chg_amd_isa_version(const amd_target_t *target) {
  unsigned digits = (unsigned)strtoul(target->processor + strlen("gfx"), NULL, 16);
  return (digits >> 12) * 10000 + (digits >> 8 & 15) * 1000 + (digits >> 4 & 15) * 100 +
         (digits & 15);
}

unsigned chg_amd_generation(const amd_target_t *target) {
  return chg_amd_isa_version(target) / 1000;
}

bool chg_amd_has_wide_waves(const amd_target_t *target) {
  return chg_amd_generation(target) < 10;
}

static const char *spelt(char setting, const char *on, const char *off) {
  return setting == '+' ? on : setting ? off : "";
}

char *chg_amd_name(const amd_target_t *target) {
  return chg_format("%s%s%s", target->processor, spelt(target->sramecc, ":sramecc+", ":sramecc-"),
                    spelt(target->xnack, ":xnack+", ":xnack-"));
}

amd_target_t chg_amd_model(const amd_target_t *target) {
  if (fnmatch("gfx94?", target->processor, 0) == 0)
    return (amd_target_t){.processor = "gfx90a"};
  if (chg_amd_generation(target) == 11)
    return (amd_target_t){.processor = "gfx1030"};
  amd_target_t model = *target;
  model.sramecc = model.xnack = 0;
  return model;
}

LLVMTargetMachineRef chg_amd_machine(const amd_target_t *target, const char *more_features,
                                     lower_error_t *error) {
  char *features = chg_format("+wavefrontsize%d%s%s%s", chg_amd_has_wide_waves(target) ? 64 : 32,
                              spelt(target->sramecc, ",+sramecc", ",-sramecc"),
                              spelt(target->xnack, ",+xnack", ",-xnack"), more_features);
  LLVMTargetMachineRef machine = chg_ir_machine(TRIPLE, target->processor, features, true, error);
  free(features);
  return machine;
}

/* LLVM only warns of a processor or feature that it lacks, but an empty object's flags tell. */
bool chg_amd_check_exists(const lower_module_t *module, const amd_target_t *target,
                          lower_error_t *error) {
  enum { PROCESSOR_BITS = 0xFF, XNACK_BITS = 0x300, SRAMECC_BITS = 0xC00 };
  bool has_features = target->xnack || target->sramecc;
  for (const char *const *usual = chg_amd_usual_targets; *usual && !has_features; usual++)
    if (strcmp(target->processor, *usual) == 0)
      return true;
  LLVMTargetMachineRef machine = chg_ir_machine(TRIPLE, target->processor, "", true, error);
  if (!machine)
    return false;
  LLVMModuleRef empty = LLVMModuleCreateWithNameInContext("", module->context);
  chg_ir_retarget(empty, machine);
  bytes_t object = {0};
  bool is_emitted = chg_ir_emit(empty, machine, LLVMObjectFile, false, &object, error);
  LLVMDisposeModule(empty);
  if (!is_emitted)
    return false;
  uint32_t flags = ((const Elf64_Ehdr *)object.data)->e_flags;
  free(object.data);
  return (flags & PROCESSOR_BITS && (!target->xnack || flags & XNACK_BITS) &&
          (!target->sramecc || flags & SRAMECC_BITS)) ||
         chg_refuse(error, "LLVM " LLVM_VERSION_STRING
                           " has no such processor, or none with those features");
}
