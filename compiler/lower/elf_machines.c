/* The relocations of each machine's position-independent code, by the formulas of its ABI. */
#include "compiler/lower/elf_linker.h"

#include <string.h>

enum { STUB_BYTES = 16 };

/* Writes code for `address` that jumps to where the GOT's `entry` points. */
typedef void stub_writer_t(char stub[STUB_BYTES], uint64_t address, uint64_t entry);

/* Gives the address that a call must go to: the function's own, or that of its stub in the PLT. */
static uint64_t callee(elf_link_t *link, const relocation_t *r, stub_writer_t *write_stub) {
  if (r->is_own)
    return r->value;
  section_t *plt = &link->added[ADDED_PLT];
  uint64_t *offset = &link->slots[r->symbol].plt_offset;
  if (!*offset) {
    char stub[STUB_BYTES] = {0};
    write_stub(stub, plt->header.sh_addr + plt->header.sh_size, chg_elf_got_entry(link, r->symbol));
    *offset = 1 + chg_elf_append(plt, stub, sizeof stub);
  }
  return plt->header.sh_addr + *offset - 1;
}

static uint64_t distance(const relocation_t *r, uint64_t target) {
  return target + r->addend - r->place;
}

/* ---- x86-64, in the small model ---- */

static void write_x86_stub(char stub[STUB_BYTES], uint64_t address, uint64_t entry) {
  static const uint8_t jump[] = {0xFF, 0x25}; /* jmp *distance(%rip) */
  memcpy(stub, jump, sizeof jump);
  chg_elf_put_32(stub + sizeof jump, entry - (address + sizeof jump + sizeof(uint32_t)));
}

static bool apply_x86(elf_link_t *link, const relocation_t *r) {
  switch (r->type) {
  case R_X86_64_PC32:
    return r->is_own && chg_elf_put_32(r->bytes, distance(r, r->value));
  case R_X86_64_PLT32:
    return chg_elf_put_32(r->bytes, distance(r, callee(link, r, write_x86_stub)));
  case R_X86_64_GOTPCREL:
  case R_X86_64_GOTPCRELX:
  case R_X86_64_REX_GOTPCRELX:
    return chg_elf_put_32(r->bytes, distance(r, chg_elf_got_entry(link, r->symbol)));
  case R_X86_64_TLSGD:
  case R_X86_64_TLSLD: {
    /* The argument of __tls_get_addr: the library's number, and an offset among its variables. */
    uint64_t pair =
        chg_elf_got_pair(link, R_X86_64_DTPMOD64, 0, r->type == R_X86_64_TLSGD ? r->value : 0);
    return r->is_own && chg_elf_put_32(r->bytes, distance(r, pair));
  }
  case R_X86_64_DTPOFF32:
    return r->is_own && chg_elf_put_32(r->bytes, r->value + r->addend);
  case R_X86_64_DTPOFF64:
    return r->is_own && chg_elf_put_64(r->bytes, r->value + r->addend);
  default:
    return false;
  }
}

/* ---- AArch64, in the small model ---- */

enum { PAGE_BITS = 12 }; /* as `adrp` counts them, whatever the system's are */

static void put_field(char *instruction, unsigned position, unsigned width, uint64_t value) {
  uint32_t word, mask = ((1U << width) - 1) << position;
  memcpy(&word, instruction, sizeof word);
  chg_elf_put_32(instruction, (word & ~mask) | ((uint32_t)value << position & mask));
}

static bool fits(uint64_t value, unsigned signed_bits) {
  return (value + (1ULL << (signed_bits - 1))) >> signed_bits == 0;
}

static bool put_page(char *adrp, uint64_t place, uint64_t target) {
  uint64_t pages = (target >> PAGE_BITS) - (place >> PAGE_BITS);
  put_field(adrp, 29, 2, pages);
  put_field(adrp, 5, 19, pages >> 2);
  return fits(pages, 21);
}

/* An instruction counts its offset in a page in units of the size that it loads or stores. */
static bool put_offset(char *instruction, uint64_t target, unsigned unit) {
  put_field(instruction, 10, PAGE_BITS, target % (1U << PAGE_BITS) / unit);
  return target % unit == 0;
}

static void write_aarch64_stub(char stub[STUB_BYTES], uint64_t address, uint64_t entry) {
  static const uint32_t code[] = {0x90000010,  /* adrp x16, entry */
                                  0xF9400211,  /* ldr x17, [x16, :lo12:entry] */
                                  0xD61F0220}; /* br x17 */
  memcpy(stub, code, sizeof code);
  put_page(stub, address, entry);
  put_offset(stub + sizeof *code, entry, sizeof(uint64_t));
}

/* Three instructions name one descriptor of a thread-local variable. */
static uint64_t descriptor(elf_link_t *link, const relocation_t *r) {
  uint64_t start = link->added[ADDED_GOT].header.sh_addr;
  uint64_t *offset = &link->slots[r->symbol].got_offset;
  if (!*offset)
    *offset = 1 + chg_elf_got_pair(link, R_AARCH64_TLSDESC, r->value, 0) - start;
  return start + *offset - 1;
}

static bool apply_aarch64_to_own(elf_link_t *link, const relocation_t *r) {
  uint64_t target = r->value + r->addend;
  switch (r->type) {
  case R_AARCH64_PREL32:
    return chg_elf_put_32(r->bytes, target - r->place);
  case R_AARCH64_ADR_PREL_PG_HI21:
    return put_page(r->bytes, r->place, target);
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC:
    return put_offset(r->bytes, target, 1);
  case R_AARCH64_LDST16_ABS_LO12_NC:
    return put_offset(r->bytes, target, 2);
  case R_AARCH64_LDST32_ABS_LO12_NC:
    return put_offset(r->bytes, target, 4);
  case R_AARCH64_LDST64_ABS_LO12_NC:
    return put_offset(r->bytes, target, 8);
  case R_AARCH64_LDST128_ABS_LO12_NC:
    return put_offset(r->bytes, target, 16);
  case R_AARCH64_TLSDESC_ADR_PAGE21:
    return !r->addend && put_page(r->bytes, r->place, descriptor(link, r));
  case R_AARCH64_TLSDESC_LD64_LO12:
    return put_offset(r->bytes, descriptor(link, r), sizeof(uint64_t));
  case R_AARCH64_TLSDESC_ADD_LO12:
    return put_offset(r->bytes, descriptor(link, r), 1);
  default:
    return r->type == R_AARCH64_TLSDESC_CALL; /* which only marks the call */
  }
}

static bool apply_aarch64(elf_link_t *link, const relocation_t *r) {
  switch (r->type) {
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26: {
    uint64_t jump = distance(r, callee(link, r, write_aarch64_stub));
    put_field(r->bytes, 0, 26, jump >> 2);
    return fits(jump, 28);
  }
  case R_AARCH64_ADR_GOT_PAGE:
    return !r->addend && put_page(r->bytes, r->place, chg_elf_got_entry(link, r->symbol));
  case R_AARCH64_LD64_GOT_LO12_NC:
    return put_offset(r->bytes, chg_elf_got_entry(link, r->symbol), sizeof(uint64_t));
  default:
    return r->is_own && apply_aarch64_to_own(link, r);
  }
}

/* ---- AMD's GPUs, by LLVM's guide to its AMDGPU back end ---- */

enum {
  AMD_ABS64 = 3,
  AMD_REL64 = 5,
  AMD_ABS32 = 6,
  AMD_GOTPCREL32_LO = 8,
  AMD_GOTPCREL32_HI = 9,
  AMD_REL32_LO = 10,
  AMD_REL32_HI = 11,
  AMD_RELATIVE64 = 13,
};

static bool apply_amd(elf_link_t *link, const relocation_t *r) {
  if (r->type == AMD_REL64)
    return r->is_own && chg_elf_put_64(r->bytes, distance(r, r->value));
  if (!r->is_own || r->type < AMD_GOTPCREL32_LO || r->type > AMD_REL32_HI)
    return false;
  bool is_direct = r->type == AMD_REL32_LO || r->type == AMD_REL32_HI;
  bool is_high = r->type == AMD_GOTPCREL32_HI || r->type == AMD_REL32_HI;
  uint64_t whole = distance(r, is_direct ? r->value : chg_elf_got_entry(link, r->symbol));
  chg_elf_put_32(r->bytes, is_high ? whole >> 32 : whole);
  return true;
}

const elf_machine_t *chg_elf_machine(uint16_t number) {
  static const elf_machine_t machines[] = {
      {EM_X86_64, 4 << 10, "ld-linux-x86-64.so.2", R_X86_64_32, R_X86_64_64, R_X86_64_RELATIVE,
       apply_x86},
      {EM_AARCH64, 64 << 10, "ld-linux-aarch64.so.1", R_AARCH64_ABS32, R_AARCH64_ABS64,
       R_AARCH64_RELATIVE, apply_aarch64},
      {EM_AMDGPU, 4 << 10, NULL, AMD_ABS32, AMD_ABS64, AMD_RELATIVE64, apply_amd},
  };
  for (size_t i = 0; i < COUNT_OF(machines); i++)
    if (machines[i].number == number)
      return &machines[i];
  return NULL;
}
