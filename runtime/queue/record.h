/* A recording is an array of commands. While a task records, its only queue is the recording's, on
 * which chg_submit adds to that array. */
#ifndef CHG_RECORD_H
#define CHG_RECORD_H

#include "runtime/memory/region.h"
#include "runtime/queue/submit.h"

/* A copy, fill or algorithm of the caller's, which is timed around the commands from `first` up to
 * `end`. If those are equal, it is counted there instead. Notes do not overlap. */
typedef struct {
  work_t work;
  size_t first, end;
} note_t;

/* Offloaded bytes. Kernels may write them, so each replay copies `recorded` over them first. */
typedef struct {
  char *recorded, *on_device;
  size_t size;
  size_t upload; /* the command that copies them, whose size is the part in use */
} payloads_t;

/* A graph holds the address of one queue's mailbox, which is how halts find the replaying task. */
typedef struct {
  const task_queue_t *queue;
  gpu_graph_t *graph;
} queue_graph_t;

/* A kernel that the commands launch: its handle, and its name for when that is stale. */
typedef struct {
  const void *handle;
  const char *name;
} kernel_use_t;

typedef struct recording {
  handle_t handle;
  task_queue_t queue; /* its device is NULL until the first command */
  bool prints, driver_may_print;
  bool needs_steps; /* it cannot run as a graph */
  size_t launch_count, last_launch;
  ARRAY_OF(command_t) commands; /* each launch owns its parameters */
  ARRAY_OF(note_t) notes;
  ARRAY_OF(payloads_t) payloads;
  ARRAY_OF(buffer_t) scratch; /* device memory, which its algorithms use one after another */
  /* What the commands depend on, as it was. These may hold an entry more than once. */
  ARRAY_OF(region_t) regions;
  ARRAY_OF(kernel_use_t) kernels;

  atomic_bool is_busy; /* guards what follows; it is no mutex, since its holder may yield */
  sync_point_t last_replay;
  ARRAY_OF(queue_graph_t) graphs;
} recording_t;

extern handle_kind_t chg_recordings;

status_t chg_record_begin(task_t *task);
/* Takes the recording from its task. */
recording_t *chg_record_end(task_t *task);
void chg_record_release(recording_t *recording);
void chg_recordings_release_all(void);

status_t chg_record_queue(recording_t *recording, device_t *device, task_queue_t **queue);
status_t chg_record(recording_t *recording, const command_t *command);
/* Call after the commands from `first` on, which made room for the note. */
void chg_record_note(recording_t *recording, const work_t *work, size_t first);

/* Gives scratch memory that is none of the `count` blocks in `taken`. */
status_t chg_record_scratch(recording_t *recording, size_t size, void *const *taken, size_t count,
                            void **block);

/* Finds room for a launch's offloaded bytes. The second call fills that room, and points `bytes` at
 * the host's copy that it keeps. */
status_t chg_record_reserve(recording_t *recording, size_t size, char **on_device);
status_t chg_record_payload(recording_t *recording, const char **bytes, size_t size);

#endif
