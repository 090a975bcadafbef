/* Arithmetic, arrays, text and threads that the whole runtime uses. */
#ifndef CHG_SUPPORT_H
#define CHG_SUPPORT_H

#include <pthread.h>
#include <sys/param.h>
#include <time.h>

#include "gpu/backend.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t round_up(size_t value, size_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

static inline uint64_t divide_up(uint64_t value, uint64_t by) {
  return value / by + (value % by != 0);
}

/* Gives -1, 0 or 1, as the comparisons of qsort and tsearch do. */
static inline int compare_numbers(uintptr_t left, uintptr_t right) {
  return (left > right) - (left < right);
}

static inline bool bytes_overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
  return (uintptr_t)b - (uintptr_t)a < a_size || (uintptr_t)a - (uintptr_t)b < b_size;
}

/* One step of a hash. It is one-to-one, so a change of any one word changes the result. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
  return hash ^ hash >> 32;
}

static inline uint64_t chg_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Makes room for `count` items in a malloc'd array, given the address of its pointer. */
status_t chg_array_reserve(void *array_pointer, size_t *capacity, size_t count, size_t item_size);

/* For the few functions on the path of a repeated launch that have several callers. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

#define ARRAY_OF(type)                                                                             \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }
#define ARRAY_RESERVE(array, total)                                                                \
  ((total) <= (array).capacity ? CHPL_GPU_OK                                                       \
                               : chg_array_reserve((void *)&(array).items, &(array).capacity,      \
                                                   total, sizeof *(array).items))

/* Adds an item to a list in `text`, after the separator unless it is the first. Cuts to fit. */
__attribute__((format(printf, 4, 5))) void
chg_append(char *text, size_t size, const char *separator, const char *format, ...);

/* Gives the entry of a tsearch tree that equals `key`. If there is none, it adds a copy of the key,
 * or gives NULL for want of memory. */
void *chg_tree_intern(void **tree, const void *key, size_t size,
                      int (*compare)(const void *, const void *));

/* Starts a thread of the runtime's own, which takes none of the signals meant for the program. */
bool chg_thread_start(pthread_t *thread, void *(*run)(void *), const char *name);

status_t chg_fail_no_host_memory(size_t bytes);

#endif
