/* What the relocations of all machines share. The library's own symbols bind within it, and the
 * loader binds the rest at once. */
#include "compiler/lower/elf_linker.h"

#include <string.h>

static bool is_foreign(const elf_link_t *link, size_t symbol) {
  return symbol && link->symbols[symbol].st_shndx == SHN_UNDEF;
}

static void leave_to_loader(elf_link_t *link, uint64_t place, uint32_t type, uint32_t index,
                            uint64_t addend) {
  Elf64_Rela relocation = {place, ELF64_R_INFO(index, type), (int64_t)addend};
  chg_elf_append(&link->added[ADDED_RELOCATIONS], &relocation, sizeof relocation);
}

static void store_address_at_load(elf_link_t *link, uint64_t place, size_t symbol,
                                  uint64_t addend) {
  if (is_foreign(link, symbol))
    leave_to_loader(link, place, link->machine->address, chg_elf_dynamic_index(link, symbol),
                    addend);
  else
    leave_to_loader(link, place, link->machine->relative, 0,
                    chg_elf_address(link, &link->symbols[symbol]) + addend);
}

uint64_t chg_elf_got_entry(elf_link_t *link, size_t symbol) {
  section_t *got = &link->added[ADDED_GOT];
  uint64_t *offset = &link->slots[symbol].got_offset;
  if (!*offset) {
    *offset = 1 + chg_elf_append(got, &(uint64_t){0}, sizeof(uint64_t));
    store_address_at_load(link, got->header.sh_addr + *offset - 1, symbol, 0);
  }
  return got->header.sh_addr + *offset - 1;
}

uint64_t chg_elf_got_pair(elf_link_t *link, uint32_t type, uint64_t addend, uint64_t second_word) {
  section_t *got = &link->added[ADDED_GOT];
  uint64_t pair[] = {0, second_word};
  uint64_t place = got->header.sh_addr + chg_elf_append(got, pair, sizeof pair);
  leave_to_loader(link, place, type, 0, addend);
  return place;
}

bool chg_elf_put_32(char *bytes, uint64_t value) {
  memcpy(bytes, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
  return (int64_t)value == (int32_t)value;
}

bool chg_elf_put_64(char *bytes, uint64_t value) {
  memcpy(bytes, &value, sizeof value);
  return true;
}

static bool apply(elf_link_t *link, const section_t *section, const Elf64_Rela *entry) {
  size_t symbol = ELF64_R_SYM(entry->r_info);
  relocation_t r = {.type = (uint32_t)ELF64_R_TYPE(entry->r_info),
                    .symbol = symbol,
                    .value = chg_elf_address(link, &link->symbols[symbol]),
                    .addend = (uint64_t)entry->r_addend,
                    .place = section->header.sh_addr + entry->r_offset,
                    .bytes = section->bytes + entry->r_offset,
                    .is_own = !is_foreign(link, symbol),
                    .is_loaded = section->header.sh_flags & SHF_ALLOC};
  if (link->symbols[symbol].st_shndx >= SHN_LORESERVE)
    return false;
  if (r.type == link->machine->word)
    return !r.is_loaded && chg_elf_put_32(r.bytes, r.value + r.addend);
  if (r.type != link->machine->address)
    return link->machine->apply(link, &r);
  if (!r.is_loaded)
    return chg_elf_put_64(r.bytes, r.value + r.addend);
  store_address_at_load(link, r.place, symbol, r.addend);
  return section->header.sh_flags & SHF_WRITE;
}

bool chg_elf_relocate(elf_link_t *link) {
  for (const section_t *list = link->sections; list < link->added; list++) {
    const Elf64_Rela *relocations = (const Elf64_Rela *)list->bytes;
    size_t count = list->header.sh_type == SHT_RELA ? list->header.sh_size / sizeof(Elf64_Rela) : 0;
    for (size_t i = 0; i < count; i++)
      if (!apply(link, &link->sections[list->header.sh_info], &relocations[i]))
        return false;
  }
  return true;
}
