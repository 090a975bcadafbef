/* An ELF file whose tables have been checked, for the readers of cubins and AMD code objects. */
#ifndef CHG_FORMATS_ELF_FILE_H
#define CHG_FORMATS_ELF_FILE_H

#include <elf.h>

#include "runtime/formats/reading.h"

typedef struct {
  reading_t *reading;
  const char *kind; /* for complaints */
  span_t image;
  Elf64_Ehdr header;
  size_t section_count, symbol_count;
  span_t section_names, symbol_names, symbols;
  size_t name_budget; /* bytes; names may overlap, so their total needs a bound of its own */
} elf_t;

/* `index` is below the count. */
Elf64_Shdr chg_elf_section(const elf_t *elf, size_t index);
Elf64_Sym chg_elf_symbol(const elf_t *elf, size_t index);
/* The first section of that name; empty if there is none, or it takes no room in the file. */
span_t chg_elf_section_called(const elf_t *elf, const char *name);
const char *chg_elf_section_name(const elf_t *elf, const Elf64_Shdr *section);
/* A copy in the reading's storage. */
char *chg_elf_symbol_name(elf_t *elf, const Elf64_Sym *symbol);
/* Lists the symbol as a global, unless it is a compiler's own constant. */
bool chg_elf_found_global(elf_t *elf, const Elf64_Sym *symbol, const char *name, findings_t *found);

bool chg_read_cubin(elf_t *elf, code_t *code, findings_t *found);
bool chg_read_hsaco(elf_t *elf, code_t *code, findings_t *found);
/* Adds each kernel again, with its parameters. */
bool chg_read_hsaco_metadata(const elf_t *elf, findings_t *found);

#endif
