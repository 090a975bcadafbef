/* Runs the threads of a block as fibers, for kernels with barriers or warp operations. */
#ifndef CHG_CPU_TEAM_H
#define CHG_CPU_TEAM_H

#include "gpu/kernel_abi.h"

typedef struct team team_t;

/* Gives NULL when there is no room for the stacks. */
team_t *chg_cpu_team_create(void);
void chg_cpu_team_destroy(team_t *team);

/* `block` is what the first thread sees, but for `services`. */
void chg_cpu_team_run(team_t *team, cpu_entry_t entry, const void *parameters,
                      const cpu_thread_t *block);
/* Looks for an overflow of the stacks that the last block used. */
void chg_cpu_team_check(const team_t *team);

#endif
