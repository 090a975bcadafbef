/* Beginning, ending and freeing a recording. */
#include "runtime/record/recording.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/memory/block.h"

handle_kind_t chg_recordings = {.noun = "recording",
                                .ended_by = "freed or finalized",
                                .size = sizeof(recording_t),
                                .rest = 64,
                                .lock = PTHREAD_MUTEX_INITIALIZER};

static void release(recording_t *recording) {
  for (size_t i = 0; i < recording->graphs.count; i++)
    chg_runtime.backend->graph_destroy(recording->graphs.items[i].graph);
  for (size_t i = 0; i < recording->steps.count; i++)
    free(recording->steps.items[i].launch.params);
  for (size_t i = 0; i < recording->payloads.count; i++) {
    chg_internal_free(recording->payloads.items[i].recorded);
    chg_internal_free(recording->payloads.items[i].on_device);
  }
  free(recording->graphs.items);
  free(recording->steps.items);
  free(recording->payloads.items);
  free(recording->tallies.items);
  free(recording->regions.items);
  free((void *)recording->kernels.items);
  memset(&recording->lane, 0, sizeof *recording - offsetof(recording_t, lane));
  chg_handle_give_back(&chg_recordings, &recording->handle);
}

static status_t begin(task_t *task) {
  TRY(chg_require_running(task));
  TRY(chg_require_not_recording(task, "begin another recording"));
  if (!(task->recording = chg_handle_take(&chg_recordings)))
    return CHPL_GPU_ERR_OUT_OF_MEMORY;
  task->recording->lane.recording = task->recording;
  return CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_record_begin(int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(task, begin(task));
}

static status_t end(task_t *task, recording_t **recording) {
  TRY(chg_require_running(task));
  REQUIRE(task->recording, "this task is not recording");
  task->recording->is_complete = true;
  *recording = task->recording;
  task->recording = NULL;
  return CHPL_GPU_OK;
}

void *chpl_gpu_record_end(int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  recording_t *recording = NULL;
  chg_leave(task, end(task, &recording));
  return recording;
}

static status_t free_recording(task_t *task, recording_t *recording) {
  TRY(chg_require_running(task));
  TRY(chg_handle_check(&chg_recordings, recording));
  REQUIRE(recording->is_complete, "%p was freed already", (void *)recording);
  TRY(chg_unless_lost(chg_await(recording->last_replay)));
  release(recording);
  return CHPL_GPU_OK;
}

void chpl_gpu_record_free(void *recording) {
  if (!recording)
    return;
  task_t *task = chg_enter(0, 0);
  chg_leave(task, free_recording(task, recording));
}

void chg_record_abandon(task_t *task) {
  if (task->recording)
    release(task->recording);
  task->recording = NULL;
}

void chg_recordings_release_all(void) {
  for (handle_t *handle = chg_recordings.made; handle; handle = handle->next_made)
    if (handle->live_as)
      release((recording_t *)handle);
}
