/* Lays the library out, and writes it. It keeps the object's sections and their numbers, so that a
 * debugger finds all that it would in the object. A section's address is its place in the file. */
#include "compiler/lower/elf_linker.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SEGMENTS = 9 };

/* In the order of their addresses. The loader makes the relocated constants read-only. */
typedef enum { READ_ONLY, CODE, RELOCATED, DATA, ZEROS, NOT_LOADED, KIND_COUNT } kind_t;

static const struct {
  const char *name;
  uint32_t type;
  int linked; /* the added section that it refers to, or -1 */
  uint64_t flags, entry_size;
} additions[ADDED_COUNT] = {
    [ADDED_HASH] = {".hash", SHT_HASH, ADDED_SYMBOLS, 0, sizeof(uint32_t)},
    [ADDED_SYMBOLS] = {".dynsym", SHT_DYNSYM, ADDED_NAMES, 0, sizeof(Elf64_Sym)},
    [ADDED_NAMES] = {".dynstr", SHT_STRTAB, -1, 0, 0},
    [ADDED_VERSIONS] = {".gnu.version", SHT_GNU_versym, ADDED_SYMBOLS, 0, sizeof(Elf64_Versym)},
    [ADDED_NEEDS] = {".gnu.version_r", SHT_GNU_verneed, ADDED_NAMES, 0, 0},
    [ADDED_RELOCATIONS] = {".rela.dyn", SHT_RELA, ADDED_SYMBOLS, 0, sizeof(Elf64_Rela)},
    [ADDED_UNWIND_HEADER] = {".eh_frame_hdr", SHT_PROGBITS, -1, 0, 0},
    [ADDED_PLT] = {".plt.got", SHT_PROGBITS, -1, SHF_EXECINSTR, 0},
    [ADDED_GOT] = {".got", SHT_PROGBITS, -1, SHF_WRITE, 0},
    [ADDED_DYNAMIC] = {".dynamic", SHT_DYNAMIC, ADDED_NAMES, SHF_WRITE, sizeof(Elf64_Dyn)},
};

uint64_t chg_elf_append(section_t *section, const void *bytes, size_t size) {
  uint64_t offset = section->header.sh_size;
  if ((section->header.sh_size += size) > section->capacity)
    section->bytes =
        chg_allocated(realloc(section->bytes, section->capacity = 2 * section->header.sh_size));
  if (size)
    memcpy(section->bytes + offset, bytes, size);
  return offset;
}

uint64_t chg_elf_address(const elf_link_t *link, const Elf64_Sym *symbol) {
  bool is_placed = symbol->st_shndx < SHN_LORESERVE && ELF64_ST_TYPE(symbol->st_info) != STT_TLS;
  return symbol->st_value + (is_placed ? link->sections[symbol->st_shndx].header.sh_addr : 0);
}

static const char *name_of(const elf_link_t *link, const section_t *section) {
  return link->names->bytes + section->header.sh_name;
}

/* ---- Reading ---- */

static bool take_section(elf_link_t *link, section_t *section) {
  const Elf64_Shdr *header = &section->header;
  if (header->sh_type == SHT_SYMTAB) {
    link->symbols = (Elf64_Sym *)section->bytes;
    link->symbol_count = header->sh_size / sizeof(Elf64_Sym);
    return &link->sections[header->sh_link] == link->names;
  }
  if (header->sh_flags & SHF_TLS) {
    if (link->thread_locals || header->sh_type != SHT_NOBITS)
      return false;
    link->thread_locals = section;
  }
  if (header->sh_type == SHT_NOTE && header->sh_flags & SHF_ALLOC) {
    bool is_first = !link->notes;
    link->notes = section;
    return is_first;
  }
  if (strcmp(name_of(link, section), ".eh_frame") == 0) {
    chg_elf_append(section, &(uint32_t){0}, sizeof(uint32_t)); /* an unwinder stops there */
    link->unwind_tables = section;
    return true;
  }
  return !(header->sh_flags & (SHF_GROUP | SHF_COMPRESSED)) &&
         header->sh_addralign <= link->machine->page_bytes &&
         (!(header->sh_flags & SHF_ALLOC) || header->sh_type == SHT_PROGBITS ||
          (header->sh_type == SHT_NOBITS && header->sh_flags & SHF_WRITE));
}

static bool read_object(elf_link_t *link, const char *object, const Elf64_Ehdr *header) {
  section_t *names = &link->sections[header->e_shstrndx];
  link->names = names;
  for (size_t i = 0; i < header->e_shnum; i++) {
    section_t *section = &link->sections[i];
    memcpy(&section->header, object + header->e_shoff + i * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
    size_t size = section->header.sh_size;
    if (section->header.sh_type != SHT_NOBITS) {
      section->header.sh_size = 0;
      chg_elf_append(section, object + section->header.sh_offset, size);
    }
  }
  for (size_t i = 0; i < ADDED_COUNT; i++)
    link->added[i].header = (Elf64_Shdr){
        .sh_name =
            (uint32_t)chg_elf_append(names, additions[i].name, strlen(additions[i].name) + 1),
        .sh_type = additions[i].type,
        .sh_flags = SHF_ALLOC | additions[i].flags,
        .sh_link = additions[i].linked < 0 ? 0 : header->e_shnum + (uint32_t)additions[i].linked,
        .sh_addralign = sizeof(uint64_t),
        .sh_entsize = additions[i].entry_size};
  for (size_t i = 0; i < header->e_shnum; i++)
    if (!take_section(link, &link->sections[i]))
      return false;
  link->slots = chg_new_array(link->symbol_count, sizeof *link->slots);
  return true;
}

/* ---- Layout ---- */

static bool is_dropped(const section_t *section) {
  const Elf64_Shdr *header = &section->header;
  return header->sh_type == SHT_NULL ||
         (header->sh_type == SHT_RELA && !(header->sh_flags & SHF_ALLOC));
}

static kind_t kind_of(const elf_link_t *link, const section_t *section) {
  uint64_t flags = section->header.sh_flags;
  if (!(flags & SHF_ALLOC))
    return NOT_LOADED;
  if (!(flags & SHF_WRITE))
    return flags & SHF_EXECINSTR ? CODE : READ_ONLY;
  if (section >= link->added || flags & SHF_TLS ||
      chg_starts_with(name_of(link, section), ".data.rel.ro"))
    return RELOCATED;
  return section->header.sh_type == SHT_NOBITS ? ZEROS : DATA;
}

static uint64_t aligned(uint64_t offset, uint64_t alignment) {
  return alignment ? (offset + alignment - 1) / alignment * alignment : offset;
}

typedef struct {
  uint64_t start, end;
} range_t;

static void lay_out(elf_link_t *link, range_t ranges[KIND_COUNT]) {
  uint64_t end = sizeof(Elf64_Ehdr) + MOST_SEGMENTS * sizeof(Elf64_Phdr);
  for (kind_t kind = READ_ONLY; kind < KIND_COUNT; kind++) {
    if (kind >= CODE && kind <= DATA)
      end = aligned(end, link->machine->page_bytes);
    end = kind == NOT_LOADED ? ranges[DATA].end : end; /* the zeros take no room in the file */
    ranges[kind].start = kind == READ_ONLY ? 0 : end;
    for (size_t i = 0; i < link->section_count; i++) {
      Elf64_Shdr *header = &link->sections[i].header;
      if (is_dropped(&link->sections[i]) || kind_of(link, &link->sections[i]) != kind)
        continue;
      header->sh_offset = aligned(end, header->sh_addralign);
      header->sh_addr = kind == NOT_LOADED ? 0 : header->sh_offset;
      end = header->sh_offset + (header->sh_flags & SHF_TLS ? 0 : header->sh_size);
    }
    ranges[kind].end = end;
  }
}

static bool fill_added_sections(elf_link_t *link) {
  for (size_t i = 0; i < ADDED_COUNT; i++)
    link->added[i].header.sh_size = 0;
  memset(link->slots, 0, link->symbol_count * sizeof *link->slots);
  chg_elf_append(&link->added[ADDED_SYMBOLS], &(Elf64_Sym){0}, sizeof(Elf64_Sym));
  chg_elf_append(&link->added[ADDED_NAMES], "", 1);
  if (link->unwind_tables) { /* version 1, where the tables start, and no index of them */
    section_t *header = &link->added[ADDED_UNWIND_HEADER];
    chg_elf_append(header, "\x01\x1B\xFF\xFF", 4);
    uint64_t distance = link->unwind_tables->header.sh_addr - (header->header.sh_addr + 4);
    chg_elf_append(header, &(uint32_t){(uint32_t)distance}, sizeof(uint32_t));
  }
  return chg_elf_relocate(link) && chg_elf_add_dynamic_tables(link);
}

/* ---- Writing ---- */

static Elf64_Phdr segment(uint32_t type, uint32_t flags, range_t range, uint64_t alignment) {
  uint64_t size = range.end - range.start;
  return (Elf64_Phdr){type, flags, range.start, range.start, range.start, size, size, alignment};
}

static Elf64_Phdr segment_of(uint32_t type, uint32_t flags, const section_t *section) {
  const Elf64_Shdr *header = &section->header;
  return segment(type, flags, (range_t){header->sh_addr, header->sh_addr + header->sh_size},
                 header->sh_addralign);
}

static uint16_t list_segments(const elf_link_t *link, const range_t *ranges, Elf64_Phdr *segments) {
  uint16_t count = 0;
  uint64_t writable = ranges[RELOCATED].start, page = link->machine->page_bytes;
  segments[count++] = segment(PT_LOAD, PF_R, ranges[READ_ONLY], page);
  if (ranges[CODE].end > ranges[CODE].start)
    segments[count++] = segment(PT_LOAD, PF_R | PF_X, ranges[CODE], page);
  segments[count] = segment(PT_LOAD, PF_R | PF_W, (range_t){writable, ranges[DATA].end}, page);
  segments[count++].p_memsz = ranges[ZEROS].end - writable;
  segments[count++] = segment(PT_GNU_RELRO, PF_R, (range_t){writable, ranges[DATA].start}, 1);
  segments[count++] = segment_of(PT_DYNAMIC, PF_R | PF_W, &link->added[ADDED_DYNAMIC]);
  segments[count++] = segment(PT_GNU_STACK, PF_R | PF_W, (range_t){0}, 0);
  if (link->unwind_tables)
    segments[count++] = segment_of(PT_GNU_EH_FRAME, PF_R, &link->added[ADDED_UNWIND_HEADER]);
  if (link->notes)
    segments[count++] = segment_of(PT_NOTE, PF_R, link->notes);
  if (link->thread_locals) {
    segments[count] = segment_of(PT_TLS, PF_R, link->thread_locals);
    segments[count++].p_filesz = 0;
  }
  return count;
}

static bytes_t write_library(elf_link_t *link, Elf64_Ehdr header, const range_t *ranges) {
  for (size_t i = 0; i < link->symbol_count; i++)
    link->symbols[i].st_value = chg_elf_address(link, &link->symbols[i]);
  header.e_type = ET_DYN;
  header.e_phoff = sizeof header;
  header.e_phentsize = sizeof(Elf64_Phdr);
  header.e_shoff = aligned(ranges[NOT_LOADED].end, sizeof(uint64_t));
  header.e_shnum = (uint16_t)link->section_count;
  size_t size = header.e_shoff + link->section_count * sizeof(Elf64_Shdr);
  char *file = chg_new_array(size + 1, 1);
  header.e_phnum = list_segments(link, ranges, (Elf64_Phdr *)(file + header.e_phoff));
  memcpy(file, &header, sizeof header);
  for (size_t i = 0; i < link->section_count; i++) {
    const section_t *section = &link->sections[i];
    /* AMD's loader crashes at a null section other than the first. */
    Elf64_Shdr empty = {.sh_type = i ? SHT_PROGBITS : SHT_NULL};
    ((Elf64_Shdr *)(file + header.e_shoff))[i] = is_dropped(section) ? empty : section->header;
    if (section->bytes && !is_dropped(section))
      memcpy(file + section->header.sh_offset, section->bytes, section->header.sh_size);
  }
  return (bytes_t){file, size};
}

/* The added sections are filled twice: for their sizes, and then with the right addresses. */
bool chg_link_object(bytes_t object, bytes_t *library) {
  Elf64_Ehdr header;
  memcpy(&header, object.data, sizeof header);
  elf_link_t link = {.machine = chg_elf_machine(header.e_machine),
                     .section_count = header.e_shnum + (size_t)ADDED_COUNT};
  if (!link.machine || !header.e_shnum || link.section_count >= SHN_LORESERVE)
    return false;
  link.sections = chg_new_array(link.section_count, sizeof(section_t));
  link.added = link.sections + header.e_shnum;
  range_t ranges[KIND_COUNT];
  bool linked = read_object(&link, object.data, &header) && fill_added_sections(&link);
  if (linked)
    lay_out(&link, ranges);
  if ((linked = linked && fill_added_sections(&link)))
    *library = write_library(&link, header, ranges);
  for (size_t i = 0; i < link.section_count; i++)
    free(link.sections[i].bytes);
  free(link.sections);
  free(link.slots);
  return linked;
}
