/* The blocks that were given to chpl_gpu_mem_free_deferred. A collector may call that while it has
 * stopped other threads anywhere, so the list takes no lock and does not call malloc. */
#ifndef CHG_DEFERRED_LIST_H
#define CHG_DEFERRED_LIST_H

#include <stdatomic.h>
#include <stdint.h>

/* The number of a list's first node, or 0 if it is empty. */
typedef uint32_t deferred_list_t;

/* Counts the blocks that are added. Whoever pops one takes it off, once the block is freed. */
extern _Atomic uint32_t chg_deferred_count;

/* Takes all that have been added since the last call. */
deferred_list_t chg_deferred_take_all(void);
/* Takes one off a list that is not empty. Gives NULL for one from before the last finalize. */
void *chg_deferred_pop(deferred_list_t *list);

#endif
