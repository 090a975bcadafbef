/* What a launch's arguments point to. */
#ifndef CHG_CHECK_ARGUMENTS_H
#define CHG_CHECK_ARGUMENTS_H

#include "runtime/check/trails.h"

/* Lists in the trail the blocks that its newest launch names, or refuses that launch. */
status_t chg_arguments_scan(trail_t *trail, const launch_t *launch);

#endif
