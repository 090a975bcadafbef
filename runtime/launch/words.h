/* Finding pointers in a kernel's parameters and offloaded bytes, which have no types here. */
#ifndef CHG_WORDS_H
#define CHG_WORDS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LOWEST_ADDRESS = 1 << 16 };

/* Gives the next aligned word from `*at` on that could be an address, and moves past it. */
static inline bool chg_next_address(const char *bytes, size_t size, size_t *at, const char **word) {
  while (*at + sizeof *word <= size) {
    memcpy((void *)word, bytes + *at, sizeof *word);
    *at += sizeof *word;
    if ((intptr_t)*word >= LOWEST_ADDRESS)
      return true;
  }
  return false;
}

#endif
