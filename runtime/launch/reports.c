#include "runtime/launch/reports.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime/check/check.h"
#include "runtime/core/names.h"
#include "runtime/launch/message.h"
#include "runtime/memory/block.h"

static status_t alloc_zeroed(lane_t *lane, size_t size, char **bytes) {
  TRY(chg_internal_alloc(lane->device, GPU_MEMORY_PINNED, size, bytes));
  memset(*bytes, 0, size);
  return CHPL_GPU_OK;
}

status_t chg_reports_prepare(lane_t *lane, bool prints) {
  reports_t *reports = &lane->reports;
  char *bytes;
  if (!reports->mailbox) {
    TRY(alloc_zeroed(lane, sizeof *reports->mailbox, &bytes));
    reports->mailbox = (void *)bytes;
  }
  if (!reports->control) {
    TRY(chg_internal_alloc(lane->device, GPU_MEMORY_DEVICE, sizeof *reports->control, &bytes));
    reports->control = (void *)bytes;
    reports->control_is_unclean = true;
  }
  if (prints && !reports->print_buffer)
    TRY(alloc_zeroed(lane, PRINT_BUFFER_BYTES, &reports->print_buffer));
  if (reports->control_is_unclean)
    TRY(chg_lane_set(lane, reports->control, 0, sizeof *reports->control));
  reports->control_is_unclean = false;
  return CHPL_GPU_OK;
}

static bool has_halted(const reports_t *reports) {
  return reports->mailbox && __atomic_load_n(&reports->mailbox->halted, __ATOMIC_ACQUIRE);
}

bool chg_reports_are_empty(const reports_t *reports) {
  const print_record_t *first = (const print_record_t *)reports->print_buffer;
  return !has_halted(reports) && !reports->driver_may_print && !(first && first->size);
}

void chg_reports_print(reports_t *reports) {
  while (reports->print_buffer && reports->printed < PRINT_BUFFER_BYTES) {
    const print_record_t *record = (void *)(reports->print_buffer + reports->printed);
    uint64_t size = __atomic_load_n(&record->size, __ATOMIC_ACQUIRE);
    if (!size || size > PRINT_BUFFER_BYTES - reports->printed - sizeof *record)
      break;
    chg_message_print(stdout, (const char *)(record + 1), size);
    reports->printed += sizeof *record + round_up(size, 8);
  }
}

/* Only an idle lane's buffers can be reset. */
static void flush_lane(lane_t *lane) {
  reports_t *reports = &lane->reports;
  bool idle = chg_known_done((moment_t){lane->stream, reports->launched});
  if (reports->driver_may_print && chg_known_done(chg_lane_moment(lane))) {
    chg_stream_block(lane->stream); /* the driver prints at a wait of its own, not at a poll */
    reports->driver_may_print = false;
  }
  if (!reports->print_buffer)
    return;
  chg_reports_print(reports);
  if (!idle)
    return;
  if (reports->mailbox->print_dropped)
    chg_warn("kernels printed more than %d bytes between two waits, and the rest is lost",
             PRINT_BUFFER_BYTES);
  reports->control_is_unclean |= reports->printed || reports->mailbox->print_dropped;
  /* A thread that was stopped while it wrote leaves a gap, with records after it. */
  memset(reports->print_buffer, 0, has_halted(reports) ? PRINT_BUFFER_BYTES : reports->printed);
  reports->printed = 0;
  if (reports->mailbox->print_dropped)
    reports->mailbox->print_dropped = 0;
}

void chg_reports_note_departure(task_t *task, reports_t *reports) {
  if (reports->left_after != reports->launched)
    reports->departure = ++task->departures;
  reports->left_after = reports->launched;
}

static uint64_t launch_order(const lane_t *lane) {
  return lane->reports.left_after == lane->reports.launched ? lane->reports.departure : UINT64_MAX;
}

/* Moves the lanes that have something to report to the front, in the order of their last launches.
 */
static void sort_lanes(task_t *task) {
  if (!task->lanes || !task->lanes->next)
    return;
  lane_t *sorted = NULL, **place;
  for (lane_t **link = &task->lanes, *lane; (lane = *link);) {
    if (chg_reports_are_empty(&lane->reports)) {
      link = &lane->next;
      continue;
    }
    *link = lane->next;
    for (place = &sorted; *place && launch_order(*place) < launch_order(lane);)
      place = &(*place)->next;
    lane->next = *place;
    *place = lane;
  }
  for (place = &sorted; *place;)
    place = &(*place)->next;
  *place = task->lanes;
  task->lanes = sorted;
}

void chg_reports_flush(task_t *task) {
  sort_lanes(task);
  for (lane_t *lane = task->lanes; lane; lane = lane->next)
    flush_lane(lane);
}

static status_t fail_with_halt(task_t *task, launch_mailbox_t *mailbox) {
  name_t *file = NULL;
  mailbox->file[HALT_FILE_BYTES - 1] = '\0';
  if (mailbox->file[0])
    chg_name_intern(mailbox->file, &file);
  chg_fail(CHPL_GPU_ERR_HALT, "halt reached in GPU kernel");
  failure_t *noted = &task->errors.noted;
  if (mailbox->message_size)
    chg_message_format(noted->message, sizeof noted->message, mailbox->message,
                       MIN(mailbox->message_size, HALT_MESSAGE_BYTES));
  noted->kernel = (const char *)(uintptr_t)mailbox->kernel;
  noted->launch = (site_t){mailbox->launch_line, mailbox->launch_file};
  noted->halt_code = mailbox->halt_code;
  noted->line = mailbox->line;
  if (mailbox->line)
    noted->file = file ? file->text : chg_site_file((site_t){mailbox->line, mailbox->file_index});
  return CHPL_GPU_ERR_HALT;
}

status_t chg_reports_collect(task_t *task) {
  status_t status = CHPL_GPU_OK;
  sort_lanes(task);
  for (lane_t *lane = task->lanes; lane; lane = lane->next) {
    reports_t *reports = &lane->reports;
    bool halted = has_halted(reports);
    if (halted) {
      if (lane->device->lost)
        chg_stream_advance(lane->stream, lane->last);
      TRY(chg_stream_wait(lane->stream, lane->last));
    }
    flush_lane(lane);
    if (halted) {
      if (status == CHPL_GPU_OK)
        status = fail_with_halt(task, reports->mailbox);
      memset(reports->mailbox, 0, sizeof *reports->mailbox);
      reports->control_is_unclean = true;
    }
  }
  return chg_checking && status == CHPL_GPU_OK ? chg_check_collect(task) : status;
}

void chg_reports_blame_launch(task_t *task) {
  failure_t *noted = &task->errors.noted;
  for (lane_t *lane = chg_is_running() ? task->lanes : NULL; lane; lane = lane->next) {
    reports_t *reports = &lane->reports;
    if (!lane->device->lost || chg_known_done((moment_t){lane->stream, reports->launched}))
      continue;
    chg_reports_print(reports);
    if (reports->unfinished > 1)
      chg_fail(CHPL_GPU_ERR_DEVICE_LOST,
               "kernel '%s', or one of the %" PRIu64
               " launched before it without a wait, failed: %s",
               reports->kernel, reports->unfinished - 1, lane->device->lost_reason);
    else
      chg_fail(CHPL_GPU_ERR_DEVICE_LOST, "kernel '%s' failed: %s", reports->kernel,
               lane->device->lost_reason);
    noted->kernel = reports->kernel;
    noted->launch = reports->site;
    reports->launched = 0;
  }
}
