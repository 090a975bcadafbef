/* Turns the one object that LLVM makes into a shared library for this host, or into a code object
 * for AMD, since starting a linker takes longer than compiling a small kernel. It declines whatever
 * is unusual, and the caller then runs the real linker. */
#ifndef CHG_LOWER_ELF_LINKER_H
#define CHG_LOWER_ELF_LINKER_H

#include "compiler/lower/support.h"

#include <elf.h>

/* ---- elf_linker.c ---- */

bool chg_link_object(bytes_t object, bytes_t *library);

/* The sections that linking adds, after the object's own. */
typedef enum {
  ADDED_HASH,
  ADDED_SYMBOLS,
  ADDED_NAMES,
  ADDED_VERSIONS,
  ADDED_NEEDS,
  ADDED_RELOCATIONS,
  ADDED_UNWIND_HEADER,
  ADDED_PLT,
  ADDED_GOT,
  ADDED_DYNAMIC,
  ADDED_COUNT
} added_t;

typedef struct {
  Elf64_Shdr header;
  char *bytes; /* owned */
  size_t capacity;
} section_t;

/* What a symbol has been given so far. Offsets are counted from 1. */
typedef struct {
  uint32_t dynamic_index;
  uint64_t got_offset, plt_offset;
} slots_t;

typedef struct elf_link elf_link_t;

/* One relocation, in the terms of the ABIs' formulas. */
typedef struct {
  uint32_t type;
  size_t symbol;
  uint64_t value, addend, place; /* S, A and P */
  char *bytes;                   /* at that place */
  bool is_own, is_loaded;        /* the symbol is defined here; the place is in memory */
} relocation_t;

typedef struct {
  uint16_t number;
  uint64_t page_bytes;    /* the largest that its systems have */
  const char *loader;     /* the C library's, or NULL if the code can use no library */
  uint32_t word, address; /* the relocations that store S + A in 32 bits, and in 64 */
  uint32_t relative;      /* the loader's, which adds the library's own address to A */
  bool (*apply)(elf_link_t *link, const relocation_t *relocation); /* any of the others */
} elf_machine_t;

struct elf_link {
  const elf_machine_t *machine;
  section_t *sections, *added;
  size_t section_count; /* with the added ones */
  Elf64_Sym *symbols;
  size_t symbol_count;
  const section_t *names, *unwind_tables, *thread_locals,
      *notes; /* all but the first may be NULL */
  slots_t *slots;
};

/* Gives the offset at which the bytes now lie. */
uint64_t chg_elf_append(section_t *section, const void *bytes, size_t size);
uint64_t chg_elf_address(const elf_link_t *link, const Elf64_Sym *symbol);

/* ---- elf_relocations.c, elf_dynamic.c: each fills added sections, by the present addresses ----
 */

bool chg_elf_relocate(elf_link_t *link);
/* These give an address in the GOT: of the symbol's entry, and of two new words that a relocation
 * of the loader's is to fill. */
uint64_t chg_elf_got_entry(elf_link_t *link, size_t symbol);
uint64_t chg_elf_got_pair(elf_link_t *link, uint32_t type, uint64_t addend, uint64_t second_word);
/* The first is false if the value does not fit as a signed one. The second is always true. */
bool chg_elf_put_32(char *bytes, uint64_t value);
bool chg_elf_put_64(char *bytes, uint64_t value);
/* Adds the symbol to those that the loader sees, unless it is there. */
uint32_t chg_elf_dynamic_index(elf_link_t *link, size_t symbol);
/* Comes last. Gives false if the host's C library lacks a symbol. */
bool chg_elf_add_dynamic_tables(elf_link_t *link);

/* ---- elf_machines.c ---- */

/* NULL if it is not one of x86-64, AArch64 and AMD's GPUs. */
const elf_machine_t *chg_elf_machine(uint16_t number);

#endif
