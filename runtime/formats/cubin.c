/* Reads a cubin's target and symbols. NVIDIA publishes no layout: the flags are as in LLVM's ELF.h,
 * and the rest is as ptxas 12.4 and 13.0 write it. */
#include "runtime/formats/elf_file.h"

enum {
  LAST_OLD_ABI = 7, /* which has the architecture in the flags' first byte, not their second */
  OLD_ABI_SPECIFIC_FLAG = 0x800,
  NEW_ABI_SPECIFIC_FLAG = 0x8,
  STT_CUDA_OBJECT = STT_LOPROC, /* in a relocatable cubin */
  STO_CUDA_ENTRY = 0x10,
};

/* An attribute of the section .nv.compat, or of a function's .nv.info. */
typedef struct {
  uint8_t form, name;
  uint16_t value; /* with FORM_SIZED, the size of the data that follows */
} attribute_t;

enum { FORM_SIZED = 4, COMPAT_SPECIFIC = 9, INFO_EXTERNS = 15, SHT_CUDA_INFO = SHT_LOPROC };

static bool compat_says_specific(span_t attributes) {
  attribute_t attribute;
  for (size_t offset = 0; span_copy(attributes, offset, &attribute, sizeof attribute);
       offset += sizeof attribute) {
    if (attribute.form == FORM_SIZED)
      offset += attribute.value;
    else if (attribute.name == COMPAT_SPECIFIC)
      return attribute.value != 0;
  }
  return false;
}

/* Whether the code is for one architecture alone, like sm_90a. CUDA 13 no longer flags that. */
static bool new_abi_is_specific(const elf_t *elf) {
  return (elf->header.e_flags & NEW_ABI_SPECIFIC_FLAG) ||
         compat_says_specific(chg_elf_section_called(elf, ".nv.compat"));
}

static bool read_target(const elf_t *elf, code_t *code) {
  uint32_t flags = elf->header.e_flags;
  bool old = elf->header.e_ident[EI_ABIVERSION] <= LAST_OLD_ABI;
  bool specific = old ? (flags & OLD_ABI_SPECIFIC_FLAG) != 0 : new_abi_is_specific(elf);
  return chg_found_target(elf->reading, code, "sm_%u%s", (old ? flags : flags >> 8) & 0xff,
                          specific ? "a" : "");
}

static bool is_kernel(const Elf64_Sym *symbol) {
  return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && (symbol->st_other & STO_CUDA_ENTRY);
}

/* Shared variables and, in constant bank 0, parameters can have symbols too. */
static bool is_global(const elf_t *elf, const Elf64_Sym *symbol) {
  unsigned type = ELF64_ST_TYPE(symbol->st_info);
  if (type != STT_OBJECT && type != STT_CUDA_OBJECT)
    return false;
  if (symbol->st_shndx >= SHN_LORESERVE)
    return symbol->st_shndx != SHN_ABS;
  Elf64_Shdr section = chg_elf_section(elf, symbol->st_shndx);
  const char *name = chg_elf_section_name(elf, &section);
  return strncmp(name, ".nv.global", strlen(".nv.global")) == 0 ||
         strcmp(name, ".nv.constant3") == 0;
}

static bool names_printf(const elf_t *elf, span_t indices) {
  uint32_t index;
  for (size_t offset = 0; span_copy(indices, offset, &index, sizeof index); offset += sizeof index)
    if (index < elf->symbol_count &&
        strcmp(elf->symbol_names.bytes + chg_elf_symbol(elf, index).st_name, DRIVER_PRINTF) == 0)
      return true;
  return false;
}

static bool info_names_printf(const elf_t *elf, span_t attributes) {
  attribute_t attribute;
  for (size_t offset = 0; span_copy(attributes, offset, &attribute, sizeof attribute);) {
    offset += sizeof attribute;
    size_t size = attribute.form == FORM_SIZED ? attribute.value : 0;
    if (attribute.name == INFO_EXTERNS && span_holds(attributes, offset, size) &&
        names_printf(elf, span_part(attributes, offset, size)))
      return true;
    offset += size;
  }
  return false;
}

/* In a linked cubin, a kernel's .nv.info lists every function of the driver's that it can reach.
 * This marks the sections of code that can reach printf. If it finds none, the layout may be one
 * that we do not know, so it tells nothing. */
static bool find_printers(const elf_t *elf, bool *prints) {
  bool has_found = false;
  uint64_t unread = elf->image.size; /* sections may overlap, so their total needs a bound */
  for (size_t i = 0; i < elf->section_count && elf->header.e_type == ET_EXEC; i++) {
    Elf64_Shdr info = chg_elf_section(elf, i);
    if (info.sh_type != SHT_CUDA_INFO || info.sh_info >= elf->section_count)
      continue;
    if (info.sh_size > unread || !span_holds(elf->image, info.sh_offset, info.sh_size))
      return false;
    unread -= info.sh_size;
    if (info_names_printf(elf, span_part(elf->image, info.sh_offset, info.sh_size)))
      has_found = prints[info.sh_info] = true;
  }
  return has_found;
}

bool chg_read_cubin(elf_t *elf, code_t *code, findings_t *found) {
  bool *prints = chg_reading_allocate(elf->reading, elf->section_count + 1, sizeof *prints);
  if (!prints)
    return false;
  bool knows_printers = find_printers(elf, prints);
  for (size_t i = 0; i < elf->symbol_count; i++) {
    Elf64_Sym symbol = chg_elf_symbol(elf, i);
    if (symbol.st_shndx == SHN_UNDEF || !(is_kernel(&symbol) || is_global(elf, &symbol)))
      continue;
    const char *name = chg_elf_symbol_name(elf, &symbol);
    if (!name)
      return false;
    code_kernel_t kernel = {name, .never_prints = knows_printers &&
                                                  symbol.st_shndx < elf->section_count &&
                                                  !prints[symbol.st_shndx]};
    if (!(is_kernel(&symbol) ? chg_found_kernel(elf->reading, found, kernel)
                             : chg_elf_found_global(elf, &symbol, name, found)))
      return false;
  }
  code->format = CODE_CUBIN;
  return read_target(elf, code);
}
