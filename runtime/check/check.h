/* Checked mode, as the rest of the runtime sees it. Apart from the first, each function here is
 * called only while chg_checking is set. docs/memory.md says what the mode catches. */
#ifndef CHG_CHECK_H
#define CHG_CHECK_H

#include "runtime/launch/launch.h"
#include "runtime/memory/block.h"

extern bool chg_checking;

/* Once the back end is chosen. With the mode on, it wraps the back end and turns the pool off. */
void chg_check_start(void);
/* Once the devices are idle, and before their memory goes. */
void chg_check_stop(void);

/* The caller's blocks, each of which is one allocation of the back end. */
status_t chg_check_note_block(const block_request_t *request, char *base);
void chg_check_note_free(const void *base, site_t site);
/* For an address in no slab: finds a block's padding, or a block in quarantine, as OWNER_POOL. */
bool chg_check_find_vacant(const void *address, region_t *region);
/* As chg_obituary_find, for a block in quarantine or on its way there. */
bool chg_check_find_freed(const void *address, region_t *region, site_t *freed);
/* Tells whether there was anything to give back. */
bool chg_check_empty_quarantine(void);

/* chg_launch_queue for a launch of the program's. */
status_t chg_check_launch(lane_t *lane, const launch_t *launch, bool *signals);
/* Before any work is queued. May wait. */
status_t chg_check_before_work(void);
/* The runtime is about to move bytes of this block on the host, which is no misuse by host code. */
void chg_check_excuse(const void *address);
/* As a public call ends: gives the host back the blocks whose launches have ended. */
void chg_check_settle(void);
/* After a wait: fails with what the task's launches were found to have done. */
status_t chg_check_collect(task_t *task);

#endif
