/* Stands between the runtime and the C library's allocators, by the linker's --wrap. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

#include "tests/sweep/sweep.h"

static atomic_long countdown;

void fail_allocation(long number) {
  countdown = number;
}

static bool fails(const char *function) {
  if (atomic_fetch_sub(&countdown, 1) != 1)
    return false;
  fprintf(stderr, "sweep: %s " FAILURE_MARK " ENOMEM\n", function);
  errno = ENOMEM;
  return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types and parameter lists */
#define WRAP(type, name, failure, parameters, arguments)                                           \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters {                                                                  \
    return fails(#name) ? failure : __real_##name arguments;                                       \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(int, posix_memalign, ENOMEM, (void **block, size_t alignment, size_t size),
     (block, alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(void *, tsearch, NULL, (const void *key, void **root, void *compare), (key, root, compare))
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t from),
     (at, size, access, flags, file, from))
WRAP(int, pthread_create, EAGAIN,
     (void *thread, const void *attributes, void *body, void *argument),
     (thread, attributes, body, argument))
