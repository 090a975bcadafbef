#include "runtime/ops/copy/pipeline.h"

#include <string.h>

#include "runtime/base/backoff.h"
#include "runtime/ops/copy/streaming.h"
#include "runtime/queue/staging.h"

enum {
  PIECES = 4, /* in a mid-size transfer, so that the host and the device work at once */
  SMALLEST_PIECE = 128 << 10,
  /* A download is half as fast with four, whose bytes are still in the cores' caches when the
   * device comes to write them again. */
  WINDOW = 8,
  WATCH_NS = 25000,
  UNWRITTEN = 0xa7, /* a byte that is rare in numbers and text */
};

/* The pieces from `ended` up to `taken` have a stage, and those up to `begun` have a job. */
typedef struct {
  task_queue_t *queue;
  const transfer_t *transfer;
  size_t piece_bytes, pieces, most_jobs;
  size_t ended, begun, taken;
  stage_t *stages[WINDOW];
  copy_job_t jobs[WINDOW];
} window_t;

static size_t piece_size(const window_t *window, size_t piece) {
  return MIN(window->transfer->size - piece * window->piece_bytes, window->piece_bytes);
}

/* Waits only if the window is empty, so that tasks cannot starve each other. */
static status_t take_stage(window_t *window, bool *took) {
  stage_t **stage = &window->stages[window->taken % WINDOW];
  TRY(chg_stage_take(window->queue, window->taken > window->ended, stage));
  window->taken += *took = *stage != NULL;
  return CHPL_GPU_OK;
}

static void begin_job(window_t *window) {
  size_t piece = window->begun++;
  copy_job_t *job = &window->jobs[piece % WINDOW];
  *job = (copy_job_t){.step = window->transfer->on_host,
                      .context = window->transfer->context,
                      .bytes = window->stages[piece % WINDOW]->bytes,
                      .offset = piece * window->piece_bytes,
                      .size = piece_size(window, piece),
                      .is_shared = window->most_jobs > 1};
  chg_copy_job_begin(job);
}

static status_t queue_piece(window_t *window, size_t piece, bool with_event) {
  const transfer_t *transfer = window->transfer;
  stage_t *stage = window->stages[piece % WINDOW];
  TRY(transfer->on_device(transfer->context, window->queue, stage->bytes,
                          piece * window->piece_bytes, piece_size(window, piece)));
  return chg_stage_mark(stage, window->queue, with_event);
}

static void finish_oldest_job(window_t *window) {
  if (window->ended < window->begun)
    chg_copy_job_finish(&window->jobs[window->ended % WINDOW]);
}

static void end_oldest(window_t *window) {
  chg_stage_give_back(window->stages[window->ended++ % WINDOW]);
}

static status_t step_to_device(window_t *window) {
  bool took = false;
  if (window->taken < MIN(window->pieces, window->ended + window->most_jobs))
    TRY(take_stage(window, &took));
  if (took) {
    begin_job(window);
    return CHPL_GPU_OK;
  }
  finish_oldest_job(window);
  bool with_event = window->pieces > PIECES || !chg_task_is_sync(chg_task_current());
  status_t status = queue_piece(window, window->ended, with_event);
  end_oldest(window);
  return status;
}

static status_t step_to_host(window_t *window) {
  bool took = false;
  if (window->taken < MIN(window->pieces, window->ended + WINDOW))
    TRY(take_stage(window, &took));
  if (took)
    return queue_piece(window, window->taken - 1, window->taken < window->pieces);
  if (window->begun < MIN(window->taken, window->ended + window->most_jobs)) {
    TRY(chg_stage_wait(window->stages[window->begun % WINDOW]));
    begin_job(window);
  } else {
    finish_oldest_job(window);
    end_oldest(window);
  }
  return CHPL_GPU_OK;
}

static status_t slide(task_queue_t *queue, const transfer_t *transfer,
                      status_t (*step)(window_t *)) {
  window_t window = {
      .queue = queue,
      .transfer = transfer,
      .piece_bytes = MIN(round_up(transfer->size / PIECES, SMALLEST_PIECE), STAGE_BYTES),
      /* With a second job, the workers have work while the task talks to the driver. */
      .most_jobs = transfer->size >= SMALLEST_SHARED_BYTES ? 2 : 1};
  window.pieces = divide_up(transfer->size, window.piece_bytes);
  status_t status = CHPL_GPU_OK;
  while (status == CHPL_GPU_OK && window.ended < window.pieces)
    status = step(&window);
  for (; window.ended < window.taken; end_oldest(&window))
    finish_oldest_job(&window);
  return status;
}

status_t chg_pipe_to_device(task_queue_t *queue, const transfer_t *transfer) {
  if (transfer->size > RING_LARGEST)
    return slide(queue, transfer, step_to_device);
  char *staged;
  TRY(chg_ring_take(queue, transfer->size, &staged));
  transfer->on_host(transfer->context, staged, 0, transfer->size);
  return transfer->on_device(transfer->context, queue, staged, 0, transfer->size);
}

/* ThreadSanitizer, where the process has it, would take a watched read for a race. */
void tsan_acquire(void *address) __asm__("__tsan_acquire")
    __attribute__((weak, visibility("default")));

static size_t count_arrived(const char *staged, size_t size) {
  size_t arrived = 0;
  for (size_t i = 0; i < size; i++)
    arrived += __atomic_load_n((const uint8_t *)staged + i, __ATOMIC_ACQUIRE) != UNWRITTEN;
  return arrived;
}

/* The bytes arrive some time before the driver says so. If every one has changed, the copy has been
 * done, and so has all work before it. If not, which the data alone can cause, the driver decides.
 */
static status_t wait_by_watching(task_queue_t *queue, const char *staged, size_t size) {
  for (backoff_t backoff = {0}; !count_arrived(staged, size) && backoff.waited_ns < WATCH_NS;)
    chg_pause(&backoff);
  if (count_arrived(staged, size) < size)
    return chg_queue_wait(queue);
  chg_stream_advance(queue->stream, queue->last);
  return CHPL_GPU_OK;
}

status_t chg_pipe_to_host(task_queue_t *queue, const transfer_t *transfer) {
  if (transfer->size > RING_LARGEST)
    return slide(queue, transfer, step_to_host);
  bool watch =
      transfer->size <= LARGEST_WATCHED_READ && !tsan_acquire && !chg_runtime.backend->waits_well;
  char *staged;
  TRY(chg_ring_take(queue, transfer->size, &staged));
  if (watch)
    memset(staged, UNWRITTEN, transfer->size);
  TRY(transfer->on_device(transfer->context, queue, staged, 0, transfer->size));
  TRY(watch ? wait_by_watching(queue, staged, transfer->size) : chg_queue_wait(queue));
  transfer->on_host(transfer->context, staged, 0, transfer->size);
  return CHPL_GPU_OK;
}

typedef struct {
  char *host;
  gpu_place_t device;
  bool is_upload, streams;
} contiguous_t;

static void move_on_host(const void *context, char *staged, size_t offset, size_t size) {
  const contiguous_t *ends = context;
  char *host = ends->host + offset;
  char *dst = ends->is_upload ? staged : host, *src = ends->is_upload ? host : staged;
  if (ends->streams)
    chg_stream_bytes(dst, src, size);
  else
    memcpy(dst, src, size);
}

static status_t move_on_device(const void *context, task_queue_t *queue, char *staged,
                               size_t offset, size_t size) {
  const contiguous_t *ends = context;
  gpu_place_t device = ends->device, pinned = chg_pinned_place(queue, staged);
  device.address = (char *)device.address + offset;
  return ends->is_upload ? chg_queue_copy(queue, device, pinned, size)
                         : chg_queue_copy(queue, pinned, device, size);
}

status_t chg_upload(task_queue_t *queue, gpu_place_t dst, const void *src, size_t size) {
  contiguous_t ends = {(char *)src, dst, .is_upload = true, .streams = size > RING_LARGEST};
  return chg_pipe_to_device(queue, &(transfer_t){size, move_on_host, move_on_device, &ends});
}

status_t chg_download(task_queue_t *queue, void *dst, gpu_place_t src, size_t size) {
  /* What one core writes stays in its cache, where the program will look for it. */
  contiguous_t ends = {dst, src, .streams = size >= SMALLEST_SHARED_BYTES};
  return chg_pipe_to_host(queue, &(transfer_t){size, move_on_host, move_on_device, &ends});
}
