/* The public calls on recordings. A replay runs a graph where it can, or else each command. */
#include "runtime/base/backoff.h"
#include "runtime/diag/counters.h"
#include "runtime/diag/ranges.h"
#include "runtime/memory/block.h"
#include "runtime/ops/launch/atomics.h"
#include "runtime/queue/builtin.h"
#include "runtime/queue/record.h"
#include "runtime/queue/reports.h"
#include "runtime/queue/timing.h"

chpl_gpu_status_t chpl_gpu_record_begin(int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, chg_record_begin(task));
}

static status_t end(task_t *task, void **handle) {
  TRY(chg_require_running(task));
  REQUIRE(task->recording, "this task is not recording");
  *handle = chg_handle_of(chg_record_end(task));
  return CHPL_GPU_OK;
}

void *chpl_gpu_record_end(int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  void *handle = NULL;
  chg_leave(task, end(task, &handle));
  return handle;
}

static status_t free_recording(task_t *task, const void *handle) {
  recording_t *recording;
  TRY(chg_require_running(task));
  RESOLVE(recording, &chg_recordings, handle);
  TRY(chg_unless_lost(chg_await(recording->last_replay)));
  chg_record_release(recording);
  return CHPL_GPU_OK;
}

void chpl_gpu_record_free(void *recording) {
  if (!recording)
    return;
  task_t *task = chg_enter(0, 0);
  chg_leave(task, free_recording(task, recording));
}

static uintptr_t shift_of(const region_t *region) {
  return (uintptr_t)region->device_mapping - (uintptr_t)region->mapping;
}

static status_t check_still_valid(const recording_t *recording) {
  for (size_t i = 0; i < recording->kernels.count; i++)
    TRY(chg_kernel_require(recording->kernels.items[i].handle, recording->kernels.items[i].name));
  for (size_t i = 0; i < recording->regions.count; i++) {
    const region_t *then = &recording->regions.items[i];
    region_t now;
    chg_region_find(then->base, &now);
    bool same = now.owner == then->owner && now.serial == then->serial &&
                shift_of(&now) == shift_of(then) &&
                (now.kind == CHPL_GPU_PTR_REGISTERED || now.base == then->base);
    if (!same)
      FAIL(CHPL_GPU_ERR_BAD_POINTER, "the recording uses %s, which has since been freed or moved",
           chg_region_describe(then).text);
  }
  const command_t *commands = recording->commands.items;
  for (size_t i = 0; !recording->queue.device->info.host_atomics && i < recording->commands.count;
       i++)
    if (commands[i].kind == COMMAND_LAUNCH && commands[i].launch.origin == LAUNCH_BY_REPLAY)
      TRY(chg_require_atomics(&commands[i].launch));
  return CHPL_GPU_OK;
}

/* Submits a run of the commands or, with a NULL queue, only counts them. */
static status_t run_commands(task_queue_t *queue, const recording_t *recording, size_t first,
                             size_t end) {
  for (const command_t *command = recording->commands.items + first; first < end;
       first++, command++) {
    if (queue) {
      TRY(chg_submit(queue, command));
    } else if (command->kind == COMMAND_LAUNCH && command->launch.origin == LAUNCH_BY_REPLAY) {
      work_t work = chg_launch_work(&command->launch);
      chg_count(&work);
    }
  }
  return CHPL_GPU_OK;
}

static status_t run_steps(task_t *task, task_queue_t *queue, const recording_t *recording) {
  size_t done = 0;
  for (size_t i = 0; i < recording->notes.count; i++) {
    const note_t *note = &recording->notes.items[i];
    TRY(run_commands(queue, recording, done, note->first));
    if (note->first == note->end) {
      chg_count(&note->work);
    } else {
      timing_t *timing = chg_timing_open(task, queue, &note->work);
      TRY(chg_timing_close(timing, run_commands(queue, recording, note->first, note->end)));
    }
    done = note->end;
  }
  return run_commands(queue, recording, done, recording->commands.count);
}

/* Gives NULL if there can be no graph; the steps do the same work. */
static gpu_graph_t *graph_for(const task_queue_t *queue, recording_t *recording) {
  for (size_t i = 0; i < recording->graphs.count; i++)
    if (recording->graphs.items[i].queue == queue)
      return recording->graphs.items[i].graph;
  const command_t *commands = recording->commands.items;
  size_t count = recording->commands.count;
  if (!queue->device->info.graphs || recording->needs_steps ||
      count - recording->payloads.count < 2 ||
      ARRAY_RESERVE(recording->graphs, recording->graphs.count + 1) != CHPL_GPU_OK)
    return NULL;
  for (size_t i = 0; i < count; i++)
    if (commands[i].kind == COMMAND_LAUNCH && commands[i].launch.binding->is_ours)
      chg_launch_write_state(queue, &commands[i].launch);
  gpu_graph_t *graph;
  recording->needs_steps = chg_runtime.backend->graph_create(queue->device->index, commands, count,
                                                             &graph) != CHPL_GPU_OK;
  if (recording->needs_steps)
    return NULL;
  recording->graphs.items[recording->graphs.count++] = (queue_graph_t){queue, graph};
  return graph;
}

/* Advances `replays_since`, so that waits for earlier events do not cover a halt of the coming
 * graph. It must stay if an earlier graph has halted. While one may be running, only the device
 * knows that, so a kernel decides. That is needed only if an event has come since. */
static status_t set_halt_ticket(task_queue_t *queue, const launch_t *launch) {
  static builtin_t note_no_halt = {.image = &chg_parts_image, .name = "chg_note_no_halt"};
  reports_t *reports = &queue->reports;
  binding_t *binding; /* bound before any graph runs, since a load may wait for running kernels */
  TRY(chg_builtin_bind(&note_no_halt, queue->device, &binding));
  ticket_t next = queue->stream->submitted + 1;
  if (!reports->replays_since) {
    char *bytes;
    TRY(chg_internal_alloc(queue->device, GPU_MEMORY_PINNED, sizeof next, &bytes));
    reports->replays_since = (void *)bytes;
  }
  if (chg_known_done((sync_point_t){queue->stream, reports->last_replay})) {
    if (!chg_has_halted(reports))
      __atomic_store_n(reports->replays_since, next, __ATOMIC_RELAXED);
    return CHPL_GPU_OK;
  }
  if (queue->stream->covered < reports->last_replay)
    return CHPL_GPU_OK;
  builtin_launch_t note;
  chg_builtin_describe(binding, 1, 1, (const void *[]){(void *)&reports->replays_since, &next},
                       &note);
  return chg_builtin_submit_part(queue, &note, launch);
}

static status_t submit_replay(task_t *task, task_queue_t *queue, recording_t *recording) {
  /* Replays share the offloaded bytes, so they take turns. */
  TRY(chg_queue_follow(queue, recording->last_replay));
  TRY(chg_queue_prepare(queue, recording->prints));
  gpu_graph_t *graph = graph_for(queue, recording);
  if (!graph)
    return run_steps(task, queue, recording);
  reports_t *reports = &queue->reports;
  const launch_t *last = &recording->commands.items[recording->last_launch].launch;
  if (recording->launch_count)
    TRY(set_halt_ticket(queue, last));
  if (recording->driver_may_print)
    reports->driver_may_print = true;
  chg_range_push("replay", task->site);
  status_t status = chg_submit(queue, GRAPH_COMMAND(graph));
  chg_range_pop();
  TRY(status);
  if (recording->launch_count) {
    chg_queue_note_launches(queue, last, recording->launch_count);
    reports->last_replay = queue->last;
  }
  return chg_counting() ? run_steps(task, NULL, recording) : CHPL_GPU_OK;
}

static status_t replay(task_t *task, const void *handle) {
  recording_t *recording;
  TRY(chg_require_immediate(task, "replay"));
  RESOLVE(recording, &chg_recordings, handle);
  if (!recording->commands.count)
    return CHPL_GPU_OK;
  TRY(check_still_valid(recording));
  task_queue_t *queue;
  TRY(chg_device_require_alive(recording->queue.device));
  TRY(chg_task_queue(task, recording->queue.device, &queue));
  chg_take_flag(&recording->is_busy);
  status_t status = submit_replay(task, queue, recording);
  if (status == CHPL_GPU_OK || !chg_known_done(chg_queue_last(queue)))
    recording->last_replay = chg_queue_last(queue);
  recording->is_busy = false;
  TRY(status);
  return chg_task_finish_if_sync(task, queue);
}

chpl_gpu_status_t chpl_gpu_replay(void *recording, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, replay(task, recording));
}
