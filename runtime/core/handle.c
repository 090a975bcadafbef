#include "runtime/core/handle.h"

#include <stdlib.h>

#include "runtime/core/support.h"

void *chg_handle_take(handle_kind_t *kind) {
  pthread_mutex_lock(&kind->lock);
  handle_t *handle = kind->first_unused;
  if (kind->unused > kind->rest) {
    kind->first_unused = handle->next_unused;
    kind->unused--;
  } else if ((handle = calloc(1, kind->size))) {
    handle->next_made = kind->made;
    kind->made = handle;
  }
  pthread_mutex_unlock(&kind->lock);
  if (handle)
    chg_handle_revive(kind, handle);
  else
    chg_fail_no_host_memory(kind->size);
  return handle;
}

void chg_handle_give_back(handle_kind_t *kind, handle_t *handle) {
  chg_handle_revoke(handle);
  pthread_mutex_lock(&kind->lock);
  if (kind->rest) {
    *(kind->unused ? &kind->last_unused->next_unused : &kind->first_unused) = handle;
    kind->last_unused = handle;
  } else { /* the newest has the room that its users need, and is in the cache */
    handle->next_unused = kind->first_unused;
    kind->first_unused = handle;
  }
  kind->unused++;
  pthread_mutex_unlock(&kind->lock);
}

void chg_handle_refuse(const handle_kind_t *kind, const void *object) {
  if (object)
    chg_fail(CHPL_GPU_ERR_INVALID, "%p is no live %s: it was %s, or never was one", object,
             kind->noun, kind->ended_by);
  else
    chg_fail(CHPL_GPU_ERR_INVALID, "the %s is NULL", kind->noun);
}
