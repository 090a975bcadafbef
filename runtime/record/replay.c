/* Running a recording: as a graph where the device has them, and otherwise step by step. */
#include "runtime/copy/staging.h"
#include "runtime/core/wait.h"
#include "runtime/diag/ranges.h"
#include "runtime/diag/spans.h"
#include "runtime/launch/reports.h"
#include "runtime/record/recording.h"

static uintptr_t shift_of(const region_t *region) {
  return (uintptr_t)region->device_mapping - (uintptr_t)region->mapping;
}

static status_t check_still_valid(const recording_t *recording) {
  for (size_t i = 0; i < recording->kernels.count; i++)
    TRY(chg_kernel_check(recording->kernels.items[i]));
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
  return CHPL_GPU_OK;
}

static status_t queue_step(lane_t *lane, const step_t *step) {
  bool signals;
  switch (step->kind) {
  case STEP_LAUNCH:
    return chg_launch_queue(lane, &step->launch, &signals);
  case STEP_COPY:
    return chg_lane_copy(lane, step->dst, step->src, step->size);
  default:
    return chg_lane_set(lane, step->dst.address, step->value, step->size);
  }
}

static status_t queue_steps(lane_t *lane, const step_t *steps, size_t count) {
  for (size_t i = 0; i < count; i++)
    TRY(queue_step(lane, &steps[i]));
  return CHPL_GPU_OK;
}

static status_t queue_list(lane_t *lane, const recording_t *recording) {
  for (size_t i = 0; i < recording->payloads.count; i++) {
    const payloads_t *payloads = &recording->payloads.items[i];
    gpu_place_t dst = {payloads->on_device, GPU_MEMORY_DEVICE, lane->device->index};
    if (payloads->used)
      TRY(chg_lane_copy(lane, dst, chg_pinned_place(lane, payloads->recorded), payloads->used));
  }
  for (size_t i = 0, count; i < recording->steps.count; i += count) {
    const step_t *step = &recording->steps.items[i];
    count = MAX(step->work_steps, 1);
    span_t *span = step->work_steps ? chg_span_open(chg_task_current(), lane, &step->work) : NULL;
    TRY(chg_span_close(span, queue_steps(lane, step, count)));
  }
  return CHPL_GPU_OK;
}

/* The list is queued on a stream of its own, but with this lane's mailbox. */
static status_t capture(const lane_t *lane, const recording_t *recording, stream_t *stream,
                        lane_graph_t *made) {
  const gpu_backend_t *backend = chg_runtime.backend;
  lane_t stand_in = {.device = lane->device, .stream = stream, .reports = lane->reports};
  stand_in.reports.launched = 0;
  stand_in.reports.driver_may_print = false;
  status_t status = queue_list(&stand_in, recording);
  TRY(backend->graph_end(stream->queue, &made->graph));
  if (status != CHPL_GPU_OK)
    backend->graph_destroy(made->graph);
  made->reports = stand_in.reports;
  return status;
}

/* NULL if there can be none, now or ever; the list does the same work. */
static const lane_graph_t *graph_for(const lane_t *lane, recording_t *recording) {
  for (size_t i = 0; i < recording->graphs.count; i++)
    if (recording->graphs.items[i].lane == lane)
      return &recording->graphs.items[i];
  stream_t *stream;
  if (!lane->device->info.graphs || recording->needs_list || recording->steps.count < 2 ||
      ARRAY_RESERVE(recording->graphs, recording->graphs.count + 1) != CHPL_GPU_OK ||
      chg_stream_make_explicit(lane->device, NULL, &stream) != CHPL_GPU_OK)
    return NULL;
  lane_graph_t *made = NULL;
  stream->is_capturing = true;
  if (chg_runtime.backend->graph_begin(stream->queue) == CHPL_GPU_OK) {
    made = &recording->graphs.items[recording->graphs.count];
    made->lane = lane;
    recording->needs_list = capture(lane, recording, stream, made) != CHPL_GPU_OK;
  }
  chg_stream_drop(stream);
  if (!made || recording->needs_list)
    return NULL;
  recording->graphs.count++;
  return made;
}

static status_t queue(lane_t *lane, recording_t *recording, site_t site) {
  /* Replays share the offloaded bytes, so they take turns. */
  TRY(chg_lane_follow(lane, recording->last_replay));
  TRY(chg_reports_prepare(lane, recording->prints));
  const lane_graph_t *made = graph_for(lane, recording);
  if (!made)
    return queue_list(lane, recording);
  chg_range_push("replay", site);
  status_t status = chg_runtime.backend->graph_launch(chg_lane_begin(lane), made->graph);
  chg_range_pop();
  TRY(chg_lane_end(lane, status));
  lane->reports.driver_may_print |= made->reports.driver_may_print;
  if (made->reports.launched)
    chg_reports_note_launches(lane, made->reports.kernel, made->reports.site,
                              made->reports.unfinished);
  return CHPL_GPU_OK;
}

static status_t replay(task_t *task, recording_t *recording) {
  TRY(chg_require_running(task));
  TRY(chg_require_not_recording(task, "replay"));
  TRY(chg_handle_check(&chg_recordings, recording));
  REQUIRE(recording->is_complete, "%p was freed", (void *)recording);
  if (!recording->steps.count)
    return CHPL_GPU_OK;
  TRY(check_still_valid(recording));
  lane_t *lane;
  TRY(chg_device_require_alive(recording->lane.device));
  TRY(chg_task_lane(task, recording->lane.device, &lane));
  for (patience_t patience = {0}; atomic_exchange(&recording->is_busy, true);)
    chg_pause(&patience);
  status_t status = queue(lane, recording, task->site);
  if (status == CHPL_GPU_OK || !chg_known_done(chg_lane_moment(lane)))
    recording->last_replay = chg_lane_moment(lane);
  recording->is_busy = false;
  TRY(status);
  for (size_t i = 0; chg_counting() && i < recording->tallies.count; i++)
    chg_count(&recording->tallies.items[i]);
  return chg_task_finish_if_sync(task, lane);
}

chpl_gpu_status_t chpl_gpu_replay(void *recording, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, replay(task, recording));
}
