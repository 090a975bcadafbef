/* Objects that callers hold by pointer. Their memory is reused but never freed, so a stale handle
 * is an error and not a crash, and a steady state needs no malloc. */
#ifndef CHG_HANDLE_H
#define CHG_HANDLE_H

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/backend.h"

/* The first member of such an object. */
typedef struct handle {
  _Atomic(const struct handle_kind *) live_as;
  struct handle *next_unused, *next_made;
} handle_t;

typedef struct handle_kind {
  const char *noun, *ended_by; /* for messages */
  size_t size;
  size_t rest; /* how many others end before an object is reused; SIZE_MAX is never */
  pthread_mutex_t lock;
  _Atomic(handle_t *) made; /* may be walked without the lock */
  handle_t *first_unused, *last_unused;
  size_t unused;
} handle_kind_t;

/* Zeroed when it is new, and otherwise as its last user left it. NULL after chg_fail. */
void *chg_handle_take(handle_kind_t *kind);
void chg_handle_give_back(handle_kind_t *kind, handle_t *handle);
void chg_handle_refuse(const handle_kind_t *kind, const void *object);

/* Makes it stale for callers, while its owner keeps it. */
static inline void chg_handle_revoke(handle_t *handle) {
  atomic_store_explicit(&handle->live_as, NULL, memory_order_release);
}

static inline void chg_handle_revive(const handle_kind_t *kind, handle_t *handle) {
  atomic_store_explicit(&handle->live_as, kind, memory_order_release);
}

static inline bool chg_handle_is_live(const handle_kind_t *kind, const void *object) {
  return object && atomic_load(&((const handle_t *)object)->live_as) == kind;
}

static inline status_t chg_handle_check(const handle_kind_t *kind, const void *object) {
  if (chg_handle_is_live(kind, object))
    return CHPL_GPU_OK;
  chg_handle_refuse(kind, object);
  return CHPL_GPU_ERR_INVALID;
}

#endif
