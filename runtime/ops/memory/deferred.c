/* The streams are looked at here, some time after the call, so the work that a block is put behind
 * includes all that was queued before the call. */
#include "runtime/ops/memory/deferred.h"

#include "runtime/base/backoff.h"
#include "runtime/ops/memory/allocate.h"
#include "runtime/ops/memory/tracking.h"

/* The flag guards the other three, and its holder may yield. Blocks stay in `held` until at most
 * MAX_UNFINISHED of their streams are busy, which is all that the pool can track. */
static atomic_bool is_being_freed;
static deferred_list_t held;
static ARRAY_OF(sync_point_t) points;
static bool has_all_points;

/* Another library's work has no ticket, so a stream of ours that it knows gets a new one. An
 * adopted stream does not, since its owner may have destroyed it. */
static void note_stream(stream_t *stream, void *unused) {
  (void)unused;
  if (stream->is_exposed && !stream->is_adopted) {
    pthread_mutex_lock(&stream->lock);
    stream->submitted += stream->is_exposed; /* it is not, once it is being destroyed */
    pthread_mutex_unlock(&stream->lock);
  }
  sync_point_t last = {stream, stream->submitted};
  if (chg_known_done(last))
    return;
  if (ARRAY_RESERVE(points, points.count + 1) == CHPL_GPU_OK)
    points.items[points.count++] = last;
  else
    has_all_points = false;
}

/* Drops sync points that are done, until at most `most` are left. */
static bool narrow_to(size_t most, bool waits) {
  for (size_t i = points.count; i-- && points.count > most;) {
    sync_point_t point = points.items[i];
    status_t status = waits ? chg_await(point) : chg_poll_passively(point, &(bool){false});
    if (status == CHPL_GPU_ERR_DEVICE_LOST || chg_known_done(point))
      points.items[i] = points.items[--points.count];
  }
  return points.count <= most;
}

static block_outcome_t free_in_pool(void *block) {
  unfinished_t work = {.count = points.count};
  for (size_t i = 0; i < points.count; i++)
    work.points[i] = points.items[i];
  return chg_block_free_after(block, &work, (site_t){0});
}

static status_t free_block(task_t *task, void *block) {
  block_outcome_t outcome = free_in_pool(block);
  if (outcome == BLOCK_CHANGED)
    return CHPL_GPU_OK;
  region_t region;
  TRY(chg_require_vendors_block(task, block, outcome, &region));
  return narrow_to(0, true) ? chg_free_vendors_block(task, &region) : CHPL_GPU_ERR_DEVICE;
}

static void free_and_track(task_t *task, void *block) {
  size_t tracked = chg_track_free(task, block);
  if (free_block(task, block) == CHPL_GPU_OK)
    return;
  chg_warn("chpl_gpu_mem_free_deferred: %s", chg_failure_text());
  if (tracked)
    chg_track_alloc(task, block, tracked, 0);
}

/* False if some are still held. The task is NULL at exit. */
static bool free_some(task_t *task, bool waits) {
  if (!held) {
    held = chg_deferred_take_all();
    has_all_points = false;
  }
  if (!has_all_points) {
    has_all_points = true;
    points.count = 0;
    chg_streams_visit(note_stream, NULL);
  }
  if (!has_all_points ||
      !(narrow_to(MAX_UNFINISHED, false) || (waits && narrow_to(MAX_UNFINISHED, true))))
    return false;
  for (; held; chg_deferred_count--) {
    void *block = chg_deferred_pop(&held);
    if (block && task)
      free_and_track(task, block);
    else if (block)
      free_in_pool(block);
  }
  return true;
}

/* Frees the held blocks and then the newer ones, and clears the flag. */
static void free_all(task_t *task, bool waits) {
  if (!held || free_some(task, waits))
    free_some(task, waits);
  is_being_freed = false;
}

void chg_deferred_free_slowly(bool waits) {
  for (backoff_t backoff = {0}; atomic_exchange(&is_being_freed, true); chg_pause(&backoff))
    if (!waits)
      return;
  task_t *task = chg_task_current();
  site_t site = task->site;
  task->site = (site_t){0}; /* the frees are not this call's */
  free_all(task, waits);
  task->site = site;
}

void chg_deferred_free_at_exit(void) {
  if (chg_deferred_count && !atomic_exchange(&is_being_freed, true))
    free_all(NULL, false);
}
