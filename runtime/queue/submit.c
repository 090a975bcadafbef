#include "runtime/queue/submit.h"

#include <string.h>

#include "runtime/device/batch.h"
#include "runtime/device/peers.h"
#include "runtime/diag/counters.h"
#include "runtime/diag/ranges.h"
#include "runtime/guard/check.h"
#include "runtime/memory/block.h"
#include "runtime/queue/builtin.h"
#include "runtime/queue/record.h"
#include "runtime/queue/reports.h"
#include "runtime/queue/timing.h"

/* Each block of a kernel that signals costs an atomic, so past this many the driver's wait is
 * quicker. Where the stream can signal, that is quicker from two blocks on. */
enum { MOST_SIGNALLING_BLOCKS = 128 };

/* A driver that will refuse a kernel does so at its first launch. That one is never held back, so
 * the refusal is an error of its own call. */
static status_t send_by_graphs(task_queue_t *queue, const command_t *command) {
  stream_t *stream = queue->stream;
  if (command->kind != COMMAND_LAUNCH || command->launch.binding->has_launched)
    return chg_batch_submit(stream, command, queue);
  TRY(chg_batch_flush_locked(stream));
  TRY(chg_runtime.backend->submit(stream->gpu, command));
  command->launch.binding->has_launched = true;
  return CHPL_GPU_OK;
}

static inline bool stream_signals(const task_queue_t *queue) {
  return queue->device->info.signals && !queue->is_observed;
}

/* The host sees a word of pinned memory change sooner than the driver would tell it. Unless the
 * kernel stores its ticket there, the stream does so straight after it. */
static inline status_t arrange_signal(task_queue_t *queue, const launch_state_t *state) {
  if (!state || !state->signal_blocks) {
    if (!stream_signals(queue) || queue->reports.driver_may_print)
      return CHPL_GPU_OK;
    command_t signal;
    signal.kind = COMMAND_SIGNAL;
    signal.signal.address = &queue->reports.mailbox->signal;
    signal.signal.value = queue->last;
    /* The kernel is queued, and the driver's own wait serves if the signal is refused. */
    status_t status = chg_runtime.backend->submit(queue->stream->gpu, &signal);
    if (status != CHPL_GPU_OK)
      return status == CHPL_GPU_ERR_DEVICE_LOST ? status : CHPL_GPU_OK;
  }
  queue->signalled = queue->last;
  return CHPL_GPU_OK;
}

/* `state` is the launch state inside the command's parameters, if they have one. */
ALWAYS_INLINE status_t send(task_queue_t *queue, const command_t *command, launch_state_t *state) {
  stream_t *stream = queue->stream;
  queue->last = chg_stream_begin(stream);
  if (state) {
    state->ticket = queue->last;
    state->kernel = queue->last << 32 | (uint32_t)state->kernel; /* a halt hands this back */
  }
  status_t status = stream->uses_graphs ? send_by_graphs(queue, command)
                                        : chg_runtime.backend->submit(stream->gpu, command);
  if (status == CHPL_GPU_OK && command->kind == COMMAND_LAUNCH && command->launch.will_wait &&
      !command->launch.has_sequel)
    status = arrange_signal(queue, state);
  return chg_stream_end(stream, status);
}

ALWAYS_INLINE status_t send_launch(task_queue_t *queue, const command_t *command,
                                   launch_state_t *state) {
  chg_range_push(command->launch.binding->name, command->launch.site);
  status_t status = send(queue, command, state);
  chg_range_pop();
  return status;
}

__attribute__((cold, noinline)) static status_t set_up(task_queue_t *queue) {
  reports_t *reports = &queue->reports;
  char *bytes;
  if (!reports->mailbox) {
    TRY(chg_internal_alloc(queue->device, GPU_MEMORY_PINNED, sizeof *reports->mailbox, &bytes));
    reports->mailbox = memset(bytes, 0, sizeof *reports->mailbox);
  }
  if (!reports->control) {
    TRY(chg_internal_alloc(queue->device, GPU_MEMORY_DEVICE, sizeof *reports->control, &bytes));
    reports->control = (void *)bytes;
    reports->resets = RESET_HALT | RESET_TEXT;
    chg_builtin_bind_parts(queue);
  }
  unsigned resets = atomic_exchange(&reports->resets, 0);
  if (resets & RESET_HALT) {
    reports->last_replay = 0;
    chg_reports_note_reset(queue);
  }
  size_t start = resets & RESET_TEXT ? 0 : offsetof(launch_control_t, halt_claimed);
  size_t end =
      resets & RESET_HALT ? sizeof *reports->control : offsetof(launch_control_t, halt_claimed);
  status_t status =
      send(queue, SET_COMMAND((char *)reports->control + start, 0, end - start), NULL);
  if (status != CHPL_GPU_OK)
    reports->resets |= resets;
  return status;
}

inline status_t chg_queue_prepare(task_queue_t *queue, bool prints) {
  if (!queue->reports.control)
    TRY(set_up(queue));
  if (prints)
    TRY(chg_text_prepare(queue));
  if (queue->reports.resets)
    TRY(set_up(queue));
  atomic_store_explicit(&queue->reports.is_unread, true, memory_order_release);
  return CHPL_GPU_OK;
}

inline launch_state_t *chg_launch_write_state(const task_queue_t *queue, const launch_t *launch) {
  launch_state_t *state = launch->params;
  *state = (launch_state_t){.control = queue->reports.control,
                            .mailbox = queue->reports.mailbox,
                            .print_buffer = queue->reports.print_buffer,
                            .private_objects = launch->private_objects,
                            .kernel = chg_name_id(launch->kernel),
                            .launch_line = launch->site.line,
                            .launch_file = launch->site.file,
                            .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
                            .stack_bytes = launch->binding->stack_bytes};
  return state;
}

inline void chg_queue_note_launches(task_queue_t *queue, const launch_t *last, uint64_t count) {
  reports_t *reports = &queue->reports;
  if (chg_queue_launches_are_done(queue))
    reports->unfinished = 0;
  reports->unfinished += count;
  reports->kernel = last->kernel;
  reports->site = last->site;
  __atomic_store_n(&reports->launched, queue->last, __ATOMIC_RELAXED);
}

/* Gives how many blocks are to count their exits, or 0 if the kernel is not to signal. */
static inline uint32_t signal_blocks(const task_queue_t *queue, const launch_t *launch) {
  if (!launch->will_wait || !(launch->binding->flags & KERNEL_CAN_SIGNAL) ||
      chg_runtime.backend->waits_well)
    return 0;
  uint32_t most = stream_signals(queue) ? 1 : MOST_SIGNALLING_BLOCKS;
  uint64_t blocks = 1;
  for (int d = 0; d < 3; d++)
    if ((blocks *= launch->grid[d]) > most)
      return 0;
  return (uint32_t)blocks;
}

__attribute__((cold, noinline)) static status_t
send_in_parts(task_queue_t *queue, const command_t *whole, launch_state_t *state) {
  command_t part = *whole;
  uint32_t *offset = state->block_offset, *grid = part.launch.grid;
  for (int carried = 0; carried < 3;) {
    for (int d = 0; d < 3; d++)
      grid[d] = MIN(state->grid[d] - offset[d],
                    chg_grid_limit(&queue->device->info, d, part.launch.block[d]));
    TRY(send_launch(queue, &part, state));
    for (carried = 0; carried < 3 && (offset[carried] += grid[carried]) >= state->grid[carried];
         carried++)
      offset[carried] = 0;
  }
  return CHPL_GPU_OK;
}

/* Only a grid of our own code is ever split. */
ALWAYS_INLINE status_t send_grid(task_queue_t *queue, const command_t *command,
                                 launch_state_t *state) {
  return state && command->launch.needs_split ? send_in_parts(queue, command, state)
                                              : send_launch(queue, command, state);
}

__attribute__((noinline)) status_t chg_send_with_finish(task_queue_t *queue, command_t command,
                                                        void *halt_flag) {
  launch_t *launch = &command.launch;
  launch->has_sequel = halt_flag || launch->fetch;
  TRY(send_grid(queue, &command,
                launch->binding->is_ours ? chg_launch_write_state(queue, launch) : NULL));
  return launch->has_sequel ? chg_builtin_finish(queue, launch, halt_flag) : CHPL_GPU_OK;
}

static status_t issue(task_queue_t *queue, const command_t *command) {
  if (command->kind != COMMAND_LAUNCH)
    return send(queue, command, NULL);
  const launch_t *launch = &command->launch;
  TRY(chg_queue_prepare(queue, launch->binding->flags & KERNEL_PRINTS));
  if (!launch->binding->is_ours) {
    TRY(chg_submit_ready_made(queue, command));
  } else if (launch->fetch) {
    TRY(chg_send_with_finish(queue, *command, NULL));
  } else {
    launch_state_t *state = chg_launch_write_state(queue, launch);
    state->signal_blocks = signal_blocks(queue, launch);
    TRY(send_grid(queue, command, state));
  }
  chg_queue_note_launches(queue, launch, launch->origin != LAUNCH_AS_PART);
  return CHPL_GPU_OK;
}

work_t chg_launch_work(const launch_t *launch) {
  work_t work = {WORK_KERNEL, launch->kernel, launch->site,
                 .is_replayed = launch->origin == LAUNCH_BY_REPLAY,
                 .device = launch->binding->module->device->index};
  memcpy(work.grid, launch->grid, sizeof work.grid);
  memcpy(work.block, launch->block, sizeof work.block);
  return work;
}

/* Records, checks, times and counts. One copy that a caller asks for may take many commands, or
 * none, so its own code times and counts it. */
__attribute__((cold, noinline)) static status_t submit_observed(task_queue_t *queue,
                                                                const command_t *command) {
  if (queue->recording)
    return chg_record(queue->recording, command);
  if (command->kind != COMMAND_LAUNCH || command->launch.origin < LAUNCH_BY_PROGRAM)
    return issue(queue, command);
  /* This comes first, or a task's first kernel would be charged for making its mailbox. */
  TRY(chg_queue_prepare(queue, command->launch.binding->flags & KERNEL_PRINTS));
  work_t work = chg_launch_work(&command->launch);
  timing_t *timing = chg_timing ? chg_timing_open(chg_task_current(), queue, &work) : NULL;
  TRY(chg_timing_close(timing,
                       chg_checking ? chg_submit_checked(queue, command) : issue(queue, command)));
  chg_count(&work);
  return CHPL_GPU_OK;
}

status_t chg_submit(task_queue_t *queue, const command_t *command) {
  return queue->is_observed || chg_counting() ? submit_observed(queue, command)
                                              : issue(queue, command);
}

status_t chg_queue_record_event(task_queue_t *queue, gpu_event_t **event) {
  device_t *device = queue->device;
  if (!*event)
    TRY(chg_device_result(device, chg_runtime.backend->event_create(device->index, event)));
  return chg_submit(queue, RECORD_COMMAND(*event));
}

status_t chg_queue_copy(task_queue_t *queue, gpu_place_t dst, gpu_place_t src, size_t size) {
  if (dst.device != src.device && dst.memory == GPU_MEMORY_DEVICE &&
      src.memory == GPU_MEMORY_DEVICE)
    chg_peers_connect(dst.device, src.device);
  return chg_submit(queue, COPY_COMMAND(dst, src, size));
}
