/* What is tried when the pool has run out: the deferred frees, and then the language's collector.
 */
#ifndef CHG_COLLECTOR_H
#define CHG_COLLECTOR_H

#include "runtime/memory/block.h"
#include "runtime/ops/memory/deferred.h"

/* What has been tried for one request. */
typedef struct {
  bool had_deferred; /* some of them may not have reached the pool in time */
  int failures, collections;
} recovery_t;

/* Call before the first try. */
static inline recovery_t chg_recovery_begin(void) {
  return (recovery_t){.had_deferred = chg_deferred_free(false)};
}

/* Call after a try has run out of memory. Tells whether another is worth making, and if not leaves
 * the failure as it was noted. It may wait, and so yield. */
bool chg_recover(task_t *task, const block_request_t *request, recovery_t *recovery);

#endif
