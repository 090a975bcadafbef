#include "runtime/check/host_words.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/memory/region.h"

static bool is_readable(const char *address) {
  char byte;
  struct iovec to = {&byte, 1}, from = {(char *)address, 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

static bool is_unknown(const char *address) {
  region_t region;
  chg_region_find(address, &region);
  return region.owner == OWNER_NOBODY;
}

/* The CPU back end loads kernels, with their globals and constants, from a file in memory. */
static bool is_in_image(const void *address) {
  static const char folder[] = "/proc/";
  Dl_info found;
  return dladdr(address, &found) && strncmp(found.dli_fname, folder, sizeof folder - 1) == 0;
}

/* A small number is likelier a count than an address, and a word may be the end of a range. */
bool chg_word_lands_in_host_memory(const char *word) {
  return (uintptr_t)word > UINT32_MAX && is_readable(word) && is_unknown(word) &&
         is_unknown(word - 1) && !is_in_image(word);
}
