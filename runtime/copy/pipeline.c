#include "runtime/copy/pipeline.h"

#include <string.h>

#include "runtime/copy/staging.h"
#include "runtime/copy/streaming.h"
#include "runtime/core/task.h"
#include "runtime/core/wait.h"

enum {
  PIECES = 4, /* in a mid-size transfer, so that the host and the device work at once */
  SMALLEST_PIECE = 128 << 10,
  /* A download is half as fast with four, whose bytes are still in the cores' caches when the
   * device comes to write them again. */
  WINDOW = 8,
  WATCH_NS = 25000,
  UNWRITTEN = 0xa7, /* a byte that is rare in numbers and text */
};

/* The pieces from `ended` up to `taken` have a stage, and those up to `begun` have a chore. */
typedef struct {
  lane_t *lane;
  const transfer_t *transfer;
  size_t piece_bytes, pieces, most_chores;
  size_t ended, begun, taken;
  stage_t *stages[WINDOW];
  chore_t chores[WINDOW];
} window_t;

static size_t piece_size(const window_t *window, size_t piece) {
  return MIN(window->transfer->size - piece * window->piece_bytes, window->piece_bytes);
}

/* Waits only if the window is empty, so that tasks cannot starve each other. */
static status_t take_stage(window_t *window, bool *took) {
  stage_t **stage = &window->stages[window->taken % WINDOW];
  TRY(chg_stage_take(window->lane, window->taken > window->ended, stage));
  window->taken += *took = *stage != NULL;
  return CHPL_GPU_OK;
}

static void begin_chore(window_t *window) {
  size_t piece = window->begun++;
  chore_t *chore = &window->chores[piece % WINDOW];
  *chore = (chore_t){.step = window->transfer->on_host,
                     .context = window->transfer->context,
                     .bytes = window->stages[piece % WINDOW]->bytes,
                     .offset = piece * window->piece_bytes,
                     .size = piece_size(window, piece),
                     .is_shared = window->most_chores > 1};
  chg_chore_begin(chore);
}

static status_t queue_piece(window_t *window, size_t piece, bool with_event) {
  const transfer_t *transfer = window->transfer;
  stage_t *stage = window->stages[piece % WINDOW];
  TRY(transfer->on_device(transfer->context, window->lane, stage->bytes,
                          piece * window->piece_bytes, piece_size(window, piece)));
  return chg_stage_mark(stage, window->lane, with_event);
}

static void finish_oldest_chore(window_t *window) {
  if (window->ended < window->begun)
    chg_chore_finish(&window->chores[window->ended % WINDOW]);
}

static void end_oldest(window_t *window) {
  chg_stage_give_back(window->stages[window->ended++ % WINDOW]);
}

static status_t step_to_device(window_t *window) {
  bool took = false;
  if (window->taken < MIN(window->pieces, window->ended + window->most_chores))
    TRY(take_stage(window, &took));
  if (took) {
    begin_chore(window);
    return CHPL_GPU_OK;
  }
  finish_oldest_chore(window);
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
  if (window->begun < MIN(window->taken, window->ended + window->most_chores)) {
    TRY(chg_stage_wait(window->stages[window->begun % WINDOW]));
    begin_chore(window);
  } else {
    finish_oldest_chore(window);
    end_oldest(window);
  }
  return CHPL_GPU_OK;
}

static status_t slide(lane_t *lane, const transfer_t *transfer, status_t (*step)(window_t *)) {
  window_t window = {
      .lane = lane,
      .transfer = transfer,
      .piece_bytes = MIN(round_up(transfer->size / PIECES, SMALLEST_PIECE), STAGE_BYTES),
      /* With a second chore, the crew has work while the task talks to the driver. */
      .most_chores = transfer->size >= SMALLEST_SHARED_BYTES ? 2 : 1};
  window.pieces = divide_up(transfer->size, window.piece_bytes);
  status_t status = CHPL_GPU_OK;
  while (status == CHPL_GPU_OK && window.ended < window.pieces)
    status = step(&window);
  for (; window.ended < window.taken; end_oldest(&window))
    finish_oldest_chore(&window);
  return status;
}

status_t chg_pipe_to_device(lane_t *lane, const transfer_t *transfer) {
  if (transfer->size > RING_LARGEST)
    return slide(lane, transfer, step_to_device);
  char *staged;
  TRY(chg_ring_take(lane, transfer->size, &staged));
  transfer->on_host(transfer->context, staged, 0, transfer->size);
  return transfer->on_device(transfer->context, lane, staged, 0, transfer->size);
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
static status_t wait_by_watching(lane_t *lane, const char *staged, size_t size) {
  for (patience_t patience = {0}; !count_arrived(staged, size) && patience.waited_ns < WATCH_NS;)
    chg_pause(&patience);
  if (count_arrived(staged, size) < size)
    return chg_lane_wait(lane);
  chg_stream_advance(lane->stream, lane->last);
  return CHPL_GPU_OK;
}

static status_t read_through_ring(lane_t *lane, const transfer_t *transfer, bool watch) {
  char *staged;
  TRY(chg_ring_take(lane, transfer->size, &staged));
  if (watch)
    memset(staged, UNWRITTEN, transfer->size);
  TRY(transfer->on_device(transfer->context, lane, staged, 0, transfer->size));
  TRY(watch ? wait_by_watching(lane, staged, transfer->size) : chg_lane_wait(lane));
  transfer->on_host(transfer->context, staged, 0, transfer->size);
  return CHPL_GPU_OK;
}

status_t chg_pipe_to_host(lane_t *lane, const transfer_t *transfer) {
  if (transfer->size > RING_LARGEST)
    return slide(lane, transfer, step_to_host);
  return read_through_ring(lane, transfer,
                           transfer->size <= LARGEST_WATCHED_READ && !tsan_acquire &&
                               !chg_runtime.backend->waits_well);
}

typedef struct {
  char *host;
  gpu_place_t device;
  bool streams;
} ends_t;

static gpu_place_t device_end(const ends_t *ends, size_t offset) {
  gpu_place_t place = ends->device;
  place.address = (char *)place.address + offset;
  return place;
}

static void move_bytes(const ends_t *ends, char *dst, const char *src, size_t size) {
  if (ends->streams)
    chg_stream_bytes(dst, src, size);
  else
    memcpy(dst, src, size);
}

static void read_host(const void *ends, char *staged, size_t offset, size_t size) {
  move_bytes(ends, staged, ((const ends_t *)ends)->host + offset, size);
}

static void write_host(const void *ends, char *staged, size_t offset, size_t size) {
  move_bytes(ends, ((const ends_t *)ends)->host + offset, staged, size);
}

static status_t read_device(const void *ends, lane_t *lane, char *staged, size_t offset,
                            size_t size) {
  return chg_lane_copy(lane, chg_pinned_place(lane, staged), device_end(ends, offset), size);
}

static status_t write_device(const void *ends, lane_t *lane, char *staged, size_t offset,
                             size_t size) {
  return chg_lane_copy(lane, device_end(ends, offset), chg_pinned_place(lane, staged), size);
}

status_t chg_upload(lane_t *lane, gpu_place_t dst, const void *src, size_t size) {
  ends_t ends = {(char *)src, dst, size > RING_LARGEST};
  return chg_pipe_to_device(lane, &(transfer_t){size, read_host, write_device, &ends});
}

status_t chg_download(lane_t *lane, void *dst, gpu_place_t src, size_t size) {
  /* What one core writes stays in its cache, where the program will look for it. */
  ends_t ends = {dst, src, size >= SMALLEST_SHARED_BYTES};
  return chg_pipe_to_host(lane, &(transfer_t){size, write_host, read_device, &ends});
}
