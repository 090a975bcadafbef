/* Copies within the host that need no task, since no kernel can matter to them. A language may send
 * every load and store through here, so these make no state and raise nothing. */
#ifndef CHG_WITHIN_HOST_H
#define CHG_WITHIN_HOST_H

#include <string.h>

#include "runtime/guard/check.h"
#include "runtime/memory/address_filter.h"

/* False, with nothing done, if the copy needs a task: it may have to wait, or to fail. With
 * `foreign_is_host` the caller promises that memory which is not ours is the host's alone. */
bool chg_copy_within_host(void *dst, const void *src, size_t size, bool foreign_is_host);

/* Does as the above with `foreign_is_host`, in a few instructions, but gives false more often. */
static inline bool chg_copy_within_host_quickly(void *dst, const void *src, size_t size) {
  enum { LARGEST = 4096 };
  if (!dst || !src || !chg_is_running() || chg_checking || chg_filter_may_hold(dst) ||
      chg_filter_may_hold(src))
    return false;
  if (__builtin_expect(size == sizeof(uint64_t), 1))
    memmove(dst, src, sizeof(uint64_t));
  else if (size <= LARGEST)
    memmove(dst, src, size);
  return size <= LARGEST;
}

#endif
