/* The tables that the dynamic loader reads. Each symbol that comes from the C library names its
 * default version there, as a linker would have it: without one, the loader gives the oldest. */
#include "compiler/lower/elf_linker.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- The host's libraries ---- */

enum { LIBRARY_COUNT = 4, HIDDEN_VERSION = 0x8000 };

static const char *library_name(const elf_link_t *link, size_t index) {
  const char *names[LIBRARY_COUNT] = {"libm.so.6", "libc.so.6", link->machine->loader,
                                      "libmvec.so.1"};
  return names[index];
}

/* The file stays mapped. Gives NULL if there is none. */
static const char *library_file(const elf_link_t *link, size_t index) {
  static const char *files[LIBRARY_COUNT];
  struct link_map *map;
  void *library = files[index] ? NULL : dlopen(library_name(link, index), RTLD_LAZY);
  int file = library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0
                 ? open(map->l_name, O_RDONLY | O_CLOEXEC)
                 : -1;
  if (file >= 0) {
    void *bytes = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    files[index] = bytes == MAP_FAILED ? NULL : bytes;
    close(file);
  }
  return files[index];
}

static const Elf64_Shdr *section_at(const char *file, size_t index) {
  return (const Elf64_Shdr *)(file + ((const Elf64_Ehdr *)file)->e_shoff) + index;
}

static const Elf64_Shdr *section_of_type(const char *file, uint32_t type) {
  for (size_t i = 0; file && i < ((const Elf64_Ehdr *)file)->e_shnum; i++)
    if (section_at(file, i)->sh_type == type)
      return section_at(file, i);
  return NULL;
}

/* Gives NULL if the library does not define the name. */
static const char *default_version(const char *file, const char *name) {
  const Elf64_Shdr *table = section_of_type(file, SHT_DYNSYM);
  const Elf64_Shdr *numbers = section_of_type(file, SHT_GNU_versym);
  const Elf64_Shdr *versions = section_of_type(file, SHT_GNU_verdef);
  if (!table || !numbers || !versions)
    return NULL;
  const char *names = file + section_at(file, table->sh_link)->sh_offset;
  const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
  for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
    Elf64_Versym number = ((const Elf64_Versym *)(file + numbers->sh_offset))[i];
    if (symbols[i].st_shndx == SHN_UNDEF || number & HIDDEN_VERSION || number <= VER_NDX_GLOBAL ||
        strcmp(names + symbols[i].st_name, name) != 0)
      continue;
    const char *at = file + versions->sh_offset;
    for (size_t k = 0; k < versions->sh_info; k++, at += ((const Elf64_Verdef *)at)->vd_next)
      if (((const Elf64_Verdef *)at)->vd_ndx == number)
        return names + ((const Elf64_Verdaux *)(at + ((const Elf64_Verdef *)at)->vd_aux))->vda_name;
  }
  return NULL;
}

/* ---- Symbols ---- */

static uint32_t add_name(elf_link_t *link, const char *name) {
  return (uint32_t)chg_elf_append(&link->added[ADDED_NAMES], name, strlen(name) + 1);
}

uint32_t chg_elf_dynamic_index(elf_link_t *link, size_t symbol) {
  uint32_t *index = &link->slots[symbol].dynamic_index;
  if (!*index) {
    Elf64_Sym entry = link->symbols[symbol];
    entry.st_value = chg_elf_address(link, &entry);
    entry.st_name = add_name(link, link->names->bytes + entry.st_name);
    *index = (uint32_t)(chg_elf_append(&link->added[ADDED_SYMBOLS], &entry, sizeof entry) /
                        sizeof entry);
  }
  return *index;
}

static bool export_symbols(elf_link_t *link) {
  for (size_t i = 0; i < link->symbol_count; i++) {
    const Elf64_Sym *symbol = &link->symbols[i];
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ||
        (symbol->st_shndx >= SHN_LORESERVE && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL))
      return false;
    if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
        ELF64_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN)
      chg_elf_dynamic_index(link, i);
  }
  link->added[ADDED_SYMBOLS].header.sh_info = 1; /* only the first is local */
  return true;
}

/* The one that the System V ABI gives. */
static uint32_t elf_hash(const char *name) {
  uint32_t hash = 0;
  for (; *name; name++) {
    hash = (hash << 4) + (unsigned char)*name;
    hash = (hash ^ (hash & 0xF0000000) >> 24) & 0x0FFFFFFF;
  }
  return hash;
}

static const Elf64_Sym *dynamic_symbol(const elf_link_t *link, size_t index) {
  return (const Elf64_Sym *)link->added[ADDED_SYMBOLS].bytes + index;
}

static const char *dynamic_name(const elf_link_t *link, size_t index) {
  return link->added[ADDED_NAMES].bytes + dynamic_symbol(link, index)->st_name;
}

/* It has as many buckets as symbols. */
static void add_hash_table(elf_link_t *link, uint32_t count) {
  size_t words = 2 + 2 * (size_t)count;
  uint32_t *table = chg_new_array(words, sizeof *table), *buckets = table + 2;
  table[0] = table[1] = count;
  for (uint32_t i = 1; i < count; i++) {
    uint32_t *bucket = &buckets[elf_hash(dynamic_name(link, i)) % count];
    buckets[count + i] = *bucket;
    *bucket = i;
  }
  chg_elf_append(&link->added[ADDED_HASH], table, words * sizeof *table);
  free(table);
}

/* ---- Versions ---- */

static void add_entry(elf_link_t *link, int64_t tag, uint64_t value) {
  chg_elf_append(&link->added[ADDED_DYNAMIC], &(Elf64_Dyn){tag, {value}}, sizeof(Elf64_Dyn));
}

typedef struct {
  const char **names; /* by their numbers */
  Elf64_Versym count, *of_symbols;
} versions_t;

/* The library's versions are those from `first` on. Each list ends with a distance of 0. */
static void add_need(elf_link_t *link, const char *library, const versions_t *versions,
                     Elf64_Versym first) {
  section_t *needs = &link->added[ADDED_NEEDS];
  Elf64_Verneed *last = needs->header.sh_info++ ? (Elf64_Verneed *)needs->bytes : NULL;
  while (last && last->vn_next)
    last = (Elf64_Verneed *)((char *)last + last->vn_next);
  if (last)
    last->vn_next = (uint32_t)(needs->bytes + needs->header.sh_size - (char *)last);
  Elf64_Verneed need = {VER_NEED_CURRENT, (uint16_t)(versions->count - first),
                        add_name(link, library), sizeof need, 0};
  chg_elf_append(needs, &need, sizeof need);
  add_entry(link, DT_NEEDED, need.vn_file);
  for (Elf64_Versym i = first; i < versions->count; i++) {
    const char *name = versions->names[i];
    Elf64_Vernaux version = {elf_hash(name), 0, i, add_name(link, name),
                             i + 1 < versions->count ? sizeof version : 0};
    chg_elf_append(needs, &version, sizeof version);
  }
}

static void take_from_library(elf_link_t *link, size_t library, uint32_t count,
                              versions_t *versions) {
  Elf64_Versym first = versions->count;
  for (uint32_t i = 1; i < count; i++) {
    const char *version = versions->of_symbols[i]
                              ? NULL
                              : default_version(library_file(link, library), dynamic_name(link, i));
    if (!version)
      continue;
    Elf64_Versym number = first;
    while (number < versions->count && versions->names[number] != version)
      number++;
    if (number == versions->count)
      versions->names[versions->count++] = version;
    versions->of_symbols[i] = number;
  }
  if (versions->count > first)
    add_need(link, library_name(link, library), versions, first);
}

static bool add_versions(elf_link_t *link, uint32_t count) {
  versions_t versions = {(const char **)chg_new_array(count + VER_NDX_GLOBAL + 1, sizeof(char *)),
                         VER_NDX_GLOBAL + 1, chg_new_array(count, sizeof(Elf64_Versym))};
  link->added[ADDED_NEEDS].header.sh_info = 0;
  for (uint32_t i = 1; i < count; i++)
    versions.of_symbols[i] = dynamic_symbol(link, i)->st_shndx == SHN_UNDEF ? 0 : VER_NDX_GLOBAL;
  for (size_t i = 0; link->machine->loader && i < LIBRARY_COUNT; i++)
    take_from_library(link, i, count, &versions);
  bool has_all = true;
  for (uint32_t i = 1; i < count; i++)
    has_all &= versions.of_symbols[i] != 0;
  chg_elf_append(&link->added[ADDED_VERSIONS], versions.of_symbols, count * sizeof(Elf64_Versym));
  free((void *)versions.names);
  free(versions.of_symbols);
  return has_all;
}

bool chg_elf_add_dynamic_tables(elf_link_t *link) {
  if (!export_symbols(link))
    return false;
  const section_t *added = link->added;
  uint32_t count = (uint32_t)(added[ADDED_SYMBOLS].header.sh_size / sizeof(Elf64_Sym));
  add_hash_table(link, count);
  if (!add_versions(link, count))
    return false;
  add_entry(link, DT_HASH, added[ADDED_HASH].header.sh_addr);
  add_entry(link, DT_SYMTAB, added[ADDED_SYMBOLS].header.sh_addr);
  add_entry(link, DT_SYMENT, sizeof(Elf64_Sym));
  add_entry(link, DT_STRTAB, added[ADDED_NAMES].header.sh_addr);
  add_entry(link, DT_STRSZ, added[ADDED_NAMES].header.sh_size);
  if (added[ADDED_RELOCATIONS].header.sh_size) {
    add_entry(link, DT_RELA, added[ADDED_RELOCATIONS].header.sh_addr);
    add_entry(link, DT_RELASZ, added[ADDED_RELOCATIONS].header.sh_size);
    add_entry(link, DT_RELAENT, sizeof(Elf64_Rela));
  }
  if (added[ADDED_NEEDS].header.sh_info) {
    add_entry(link, DT_VERSYM, added[ADDED_VERSIONS].header.sh_addr);
    add_entry(link, DT_VERNEED, added[ADDED_NEEDS].header.sh_addr);
    add_entry(link, DT_VERNEEDNUM, added[ADDED_NEEDS].header.sh_info);
  }
  add_entry(link, DT_NULL, 0);
  return true;
}
