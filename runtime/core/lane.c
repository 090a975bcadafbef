#include "runtime/core/lane.h"

#include <stdlib.h>

#include "runtime/core/peers.h"
#include "runtime/core/wait.h"
#include "runtime/diag/spans.h"
#include "runtime/launch/reports.h"
#include "runtime/memory/block.h"
#include "runtime/record/recording.h"

enum {
  SMALLEST_BUFFER = 4096,
  LARGEST_KEPT_BUFFER = 1 << 20,
  /* A kernel that faults or halts may never signal, so the driver is asked too, this often. */
  DRIVER_POLL_NS = 25000,
  LOOKS_PER_PAUSE = 2048, /* a pause reads the clock, and a signal would have to wait for that */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lane_t *made, *unused[GPU_MAX_DEVICES];

static lane_t *take_lane(device_t *device) {
  pthread_mutex_lock(&lock);
  lane_t *lane = unused[device->index];
  if (lane) {
    unused[device->index] = lane->next;
  } else if ((lane = calloc(1, sizeof *lane))) {
    lane->device = device;
    lane->next_made = made;
    made = lane;
  }
  pthread_mutex_unlock(&lock);
  return lane;
}

status_t chg_lane_open(device_t *device, lane_role_t role, stream_t *stream, lane_t **opened) {
  if (role == LANE_EXPLICIT)
    chg_stream_hold(stream);
  else
    TRY(role == LANE_OWN ? chg_stream_take_for_task(device, &stream)
                         : chg_stream_take_common(device, &stream));
  lane_t *lane = take_lane(device);
  if (!lane) {
    chg_stream_drop(stream);
    FAIL(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for a task's stream");
  }
  lane->stream = stream;
  lane->role = role;
  /* Tickets from the lane's last stream mean nothing on this one. */
  lane->last = lane->reports.launched = lane->reports.left_after = 0;
  for (size_t i = 0; i < RING_PARTS; i++)
    lane->ring.parts[i].ticket = 0;
  if (lane->reports.mailbox)
    lane->reports.mailbox->signal = 0;
  *opened = lane;
  return CHPL_GPU_OK;
}

static void release_buffer(buffer_t *buffer) {
  chg_internal_free(buffer->bytes);
  *buffer = (buffer_t){0};
}

void chg_lane_close(lane_t *lane) {
  if (lane->offloaded.size > LARGEST_KEPT_BUFFER)
    release_buffer(&lane->offloaded);
  if (lane->exchange.size > LARGEST_KEPT_BUFFER)
    release_buffer(&lane->exchange);
  if (lane->board.size > LARGEST_KEPT_BUFFER)
    release_buffer(&lane->board);
  chg_stream_drop(lane->stream);
  pthread_mutex_lock(&lock);
  lane->next = unused[lane->device->index];
  unused[lane->device->index] = lane;
  pthread_mutex_unlock(&lock);
}

/* Their buffers go with all other blocks. */
void chg_lanes_release_all(void) {
  while (made) {
    lane_t *lane = made;
    made = lane->next_made;
    chg_reports_print(&lane->reports);
    for (size_t i = 0; i < RING_PARTS; i++)
      if (lane->ring.parts[i].left)
        chg_runtime.backend->event_destroy(lane->ring.parts[i].left);
    unused[lane->device->index] = NULL;
    free(lane);
  }
}

moment_t chg_lane_now(lane_t *lane) {
  /* A destroyed stream was waited for, and if it was adopted it may be gone. */
  if (lane->stream->is_exposed && lane->stream->handle.live_as) {
    chg_lane_begin(lane);
    chg_lane_end(lane, CHPL_GPU_OK);
  }
  return chg_lane_moment(lane);
}

status_t chg_lane_follow(lane_t *lane, moment_t moment) {
  if (moment.stream == lane->stream || chg_known_done(moment))
    return CHPL_GPU_OK;
  TRY(chg_stream_follow(lane->stream, moment));
  chg_lane_begin(lane);
  return chg_lane_end(lane, CHPL_GPU_OK);
}

status_t chg_lane_copy(lane_t *lane, gpu_place_t dst, gpu_place_t src, size_t size) {
  if (dst.device != src.device && dst.memory == GPU_MEMORY_DEVICE &&
      src.memory == GPU_MEMORY_DEVICE)
    chg_peers_connect(dst.device, src.device);
  if (lane->recording)
    return chg_record_copy(lane->recording, dst, src, size);
  return chg_lane_end(lane, chg_runtime.backend->copy(chg_lane_begin(lane), dst, src, size));
}

status_t chg_lane_set(lane_t *lane, void *address, uint8_t value, size_t size) {
  if (lane->recording)
    return chg_record_set(lane->recording, address, value, size);
  return chg_lane_end(lane, chg_runtime.backend->set(chg_lane_begin(lane), address, value, size));
}

status_t chg_lane_wait(lane_t *lane) {
  REQUIRE(!lane->recording, "cannot hand data to the host while recording");
  TRY(chg_device_require_alive(lane->device));
  return chg_stream_wait(lane->stream, chg_lane_now(lane).ticket);
}

static bool has_signalled(void *context) {
  const lane_t *lane = context;
  return __atomic_load_n(&lane->reports.mailbox->signal, __ATOMIC_ACQUIRE) == lane->last;
}

status_t chg_lane_wait_for_signal(lane_t *lane) {
  return chg_lane_wait_until(lane, has_signalled, lane);
}

status_t chg_lane_wait_until(lane_t *lane, bool (*has_ended)(void *context), void *context) {
  if (chg_timing) /* the launch is not the last work: a timer follows it */
    return chg_lane_wait(lane);
  uint64_t next_poll_ns = DRIVER_POLL_NS;
  bool done = false;
  for (patience_t patience = {0}; !done; chg_pause(&patience)) {
    for (int look = 0; look < LOOKS_PER_PAUSE; look++) {
      if (has_ended(context)) {
        chg_stream_advance(lane->stream, lane->last);
        return CHPL_GPU_OK;
      }
    }
    if (patience.waited_ns >= next_poll_ns) {
      next_poll_ns = patience.waited_ns + DRIVER_POLL_NS;
      TRY(chg_poll(chg_lane_moment(lane), &done));
    }
  }
  return CHPL_GPU_OK;
}

status_t chg_lane_reserve(lane_t *lane, buffer_t *buffer, gpu_memory_t memory, size_t size) {
  if (size <= buffer->size)
    return CHPL_GPU_OK;
  size = MAX(size, MAX(2 * buffer->size, SMALLEST_BUFFER));
  if (buffer->bytes)
    TRY(chg_lane_wait(lane));
  release_buffer(buffer);
  TRY(chg_internal_alloc(lane->device, memory, size, &buffer->bytes));
  buffer->size = size;
  return CHPL_GPU_OK;
}
