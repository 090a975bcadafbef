/* A task's work, kept as a list. While it records, the task's only lane is the recording's, on
 * which copies, sets and launches are added to the list and not run. */
#ifndef CHG_RECORDING_H
#define CHG_RECORDING_H

#include "runtime/diag/counters.h"
#include "runtime/diag/work.h"
#include "runtime/launch/launch.h"

typedef enum { STEP_LAUNCH, STEP_COPY, STEP_SET } step_kind_t;

typedef struct {
  step_kind_t kind;
  launch_t launch; /* owns its params */
  gpu_place_t dst, src;
  size_t size;
  uint8_t value;
  work_t work;       /* if work is timed, what this step begins, */
  size_t work_steps; /* and how many steps that has */
} step_t;

/* Offloaded bytes. Kernels may write them, so each replay starts by copying `recorded` over. */
typedef struct {
  char *recorded, *on_device;
  size_t size, used;
} payloads_t;

/* A graph holds the addresses of one lane's mailbox, which is how halts find the replaying task. */
typedef struct {
  const lane_t *lane;
  gpu_graph_t *graph;
  reports_t reports; /* what running the list once leaves there */
} lane_graph_t;

typedef struct recording {
  handle_t handle;
  lane_t lane; /* its device is NULL until the first step */
  bool is_complete, prints, needs_list;
  ARRAY_OF(step_t) steps;
  ARRAY_OF(payloads_t) payloads;
  ARRAY_OF(tally_t) tallies;
  ARRAY_OF(region_t) regions; /* that the steps point into, as they were */
  ARRAY_OF(kernel_t *) kernels;

  atomic_bool is_busy; /* guards what follows; not a mutex, since its holder may yield */
  moment_t last_replay;
  ARRAY_OF(lane_graph_t) graphs;
} recording_t;

extern handle_kind_t chg_recordings;

status_t chg_record_lane(recording_t *recording, device_t *device, lane_t **lane);
status_t chg_record_copy(recording_t *recording, gpu_place_t dst, gpu_place_t src, size_t size);
status_t chg_record_set(recording_t *recording, void *address, uint8_t value, size_t size);
status_t chg_record_launch(recording_t *recording, const launch_t *launch);
/* Room for a launch's offloaded bytes; the second call fills what the first one gave, and points
 * `bytes` at the copy that it keeps. */
status_t chg_record_reserve(recording_t *recording, size_t size, char **on_device);
status_t chg_record_payload(recording_t *recording, const char **bytes, size_t size);
/* After the step that it counts, which made room for it. */
void chg_record_tally(recording_t *recording, const tally_t *tally);

/* The steps from this one on are one piece of timed work. */
void chg_record_work(recording_t *recording, size_t first_step, const work_t *work);

/* Ends a task's recording, if it has one, and keeps nothing. */
void chg_record_abandon(task_t *task);
void chg_recordings_release_all(void);

#endif
