#include "runtime/core/handle.h"

#include <stdlib.h>

#include "runtime/core/support.h"

void *chg_handle_take(handle_kind_t *kind) {
  pthread_mutex_lock(&kind->lock);
  handle_t *handle = kind->oldest_unused;
  if (kind->unused > kind->rest) {
    kind->oldest_unused = handle->next_unused;
    kind->unused--;
  } else if ((handle = calloc(1, kind->size))) {
    handle->next_made = kind->made;
    kind->made = handle;
  }
  pthread_mutex_unlock(&kind->lock);
  if (handle)
    atomic_store_explicit(&handle->live_as, kind, memory_order_release);
  else
    chg_fail_no_host_memory(kind->size);
  return handle;
}

void chg_handle_revoke(handle_t *handle) {
  atomic_store_explicit(&handle->live_as, NULL, memory_order_release);
}

void chg_handle_give_back(handle_kind_t *kind, handle_t *handle) {
  chg_handle_revoke(handle);
  pthread_mutex_lock(&kind->lock);
  *(kind->unused++ ? &kind->newest_unused->next_unused : &kind->oldest_unused) = handle;
  kind->newest_unused = handle;
  pthread_mutex_unlock(&kind->lock);
}

void chg_handle_refuse(const handle_kind_t *kind, const void *object) {
  if (object)
    chg_fail(CHPL_GPU_ERR_INVALID, "%p is no live %s: it was %s, or never was one", object,
             kind->noun, kind->ended_by);
  else
    chg_fail(CHPL_GPU_ERR_INVALID, "the %s is NULL", kind->noun);
}
