#include "runtime/check/host_words.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/memory/region.h"

/* Where the process has a sanitizer, malloc is that one's. */
int sanitizer_allocated(const volatile void *address) __asm__("__sanitizer_get_ownership")
    __attribute__((weak, visibility("default")));

static bool try_to_read(uintptr_t address, void *bytes, size_t size) {
  struct iovec to = {bytes, size}, from = {(void *)address, size};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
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
  return (uintptr_t)word > UINT32_MAX && try_to_read((uintptr_t)word, &(char){0}, 1) &&
         is_unknown(word) && is_unknown(word - 1) && !is_in_image(word);
}

/* A task may run on a stack that is not its thread's, and then this cannot tell. */
static bool is_in_callers_frames(uintptr_t address) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return false;
  void *lowest = NULL;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  return (uintptr_t)lowest <= frame && frame <= address && address < (uintptr_t)lowest + size;
}

/* The C library puts a block's size and flags in the word before it. The block is then a mapping of
 * its own, or the word before the next block says that this one is in use. */
static bool starts_malloc_block(uintptr_t address) {
  enum { PREVIOUS_IN_USE = 1, IS_MAPPING = 2, FLAGS = 7, STEP = 16 };
  if (sanitizer_allocated) /* ThreadSanitizer says so of every byte of a block */
    return sanitizer_allocated((void *)address) && !sanitizer_allocated((void *)(address - 1));
  size_t head, next_head, page = (size_t)getpagesize();
  if (address % STEP || !try_to_read(address - sizeof head, &head, sizeof head))
    return false;
  size_t size = head & ~(size_t)FLAGS;
  if (head & IS_MAPPING)
    return address % page == STEP && size && size % page == 0;
  return size > STEP && size % STEP == 0 &&
         try_to_read(address - sizeof head + size, &next_head, sizeof head) &&
         next_head % STEP <= FLAGS && next_head & PREVIOUS_IN_USE;
}

bool chg_word_is_host_object(const char *word) {
  return starts_malloc_block((uintptr_t)word) || dladdr(word, &(Dl_info){0}) ||
         is_in_callers_frames((uintptr_t)word);
}
