/* A trail follows the launches of one lane, and the unified blocks that are watched until they end.
 * That a launch has ended is told by the kernel that follows it, so it does not matter how, or by
 * whom, it was waited for. Apart from the first, each function here needs the plots' lock. */
#ifndef CHG_TRAILS_H
#define CHG_TRAILS_H

#include "runtime/check/text.h"

typedef struct trail {
  struct trail *next;
  device_t *device;
  notice_t *notice;
  const task_t *task;   /* that launched last; only ever compared */
  uint64_t number;      /* of that launch */
  uint64_t written_off; /* launches up to this one count as ended, since one failed to be queued */
  uint64_t overtaken;   /* the last launch with a block that another trail has named since */
  moment_t moment;      /* after its inspection */
  TAILQ_HEAD(, plot) watched; /* in the order of their launches */
  text_t finding;             /* a read that came too early, until it is raised */
  culprit_t culprit;
  ARRAY_OF(bounds_t) named; /* by the launch that is being queued */
} trail_t;

status_t chg_trail_of(lane_t *lane, trail_t **found);
void chg_trails_release_all(void);

static inline culprit_t chg_culprit_of(const launch_t *launch) {
  return (culprit_t){launch->kernel, launch->site.line, launch->site.file};
}

/* The trail's newest launch names the block, which ends any watch. chg_plot_protect must follow. */
void chg_trail_name(trail_t *trail, plot_t *plot, const launch_t *launch);
/* The last launch that named it. */
bool chg_launch_has_ended(const plot_t *plot);
/* That and all others, on any trail, so that no inspection of it is due. */
bool chg_all_launches_have_ended(const plot_t *plot);

/* Watches it until that last launch ends, if it can be watched. chg_plot_protect must follow. */
void chg_watch_begin(plot_t *plot);
/* Keeps what the block holds now, to be compared when its launch has ended. */
void chg_watch_note_read(plot_t *plot, const void *address);
/* The first ends the watch with that comparison, and the second without. */
void chg_watch_conclude(plot_t *plot);
void chg_watch_drop(plot_t *plot);

/* As the process exits, without the lock: prints what no wait has raised, and tells if it did. */
bool chg_trails_report(void);

#endif
