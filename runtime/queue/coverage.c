/* Which launches a wait is for. Events carry marks between streams, as a vector clock does. */
#include <stdlib.h>
#include <string.h>

#include "runtime/queue/reports.h"

enum { UNPRUNED_MARKS = 32 };

/* Where the source's mark is, or belongs. */
static size_t place_of(const marks_t *marks, uint64_t source) {
  size_t low = 0;
  for (size_t high = marks->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (marks->items[middle].source < source)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static status_t add_mark(marks_t *marks, struct mark mark) {
  size_t at = place_of(marks, mark.source);
  if (at < marks->count && marks->items[at].source == mark.source) {
    mark.ticket = MAX(mark.ticket, marks->items[at].ticket);
  } else {
    TRY(ARRAY_RESERVE(*marks, marks->count + 1));
    memmove(&marks->items[at + 1], &marks->items[at], (marks->count++ - at) * sizeof mark);
  }
  marks->items[at] = mark;
  return CHPL_GPU_OK;
}

static status_t add_marks(marks_t *marks, const marks_t *more) {
  marks->kept = marks->count ? MAX(marks->kept, more->kept) : more->kept;
  for (size_t i = 0; i < more->count; i++)
    TRY(add_mark(marks, more->items[i]));
  return CHPL_GPU_OK;
}

/* Sources come and go, so each time the marks have doubled, this drops those of sources that have
 * nothing left to report. */
static void prune(marks_t *marks) {
  if (marks->count <= 2 * marks->kept + UNPRUNED_MARKS)
    return;
  marks->kept = 0;
  for (size_t i = 0; i < marks->count; i++)
    if (chg_source_may_report(marks->items[i]))
      marks->items[marks->kept++] = marks->items[i];
  marks->count = marks->kept;
}

static status_t add_stream(coverage_t *coverage, struct mark mark) {
  stream_t *stream = mark.stream;
  pthread_mutex_lock(&stream->lock);
  stream->covered = stream->submitted;
  status_t status = add_marks(&coverage->marks, &stream->followed);
  pthread_mutex_unlock(&stream->lock);
  return status == CHPL_GPU_OK ? add_mark(&coverage->marks, mark) : status;
}

status_t chg_cover_stream(coverage_t *coverage, stream_t *stream, ticket_t ticket) {
  return add_stream(coverage, (struct mark){stream->handle.value, ticket, stream});
}

status_t chg_cover_queue(coverage_t *coverage, const task_t *task, const task_queue_t *queue) {
  coverage->marks.count = 0;
  /* A task's work outside explicit streams is in one order, across its devices. */
  for (const task_queue_t *each = task->queues; each; each = each->next)
    if (each == queue || (!task->chosen && each->role != QUEUE_EXPLICIT))
      TRY(add_stream(coverage, (struct mark){each->reports.source, each->last, each->stream}));
  return CHPL_GPU_OK;
}

status_t chg_cover_follow(stream_t *stream, const coverage_t *coverage) {
  pthread_mutex_lock(&stream->lock);
  status_t status = add_marks(&stream->followed, &coverage->marks);
  prune(&stream->followed);
  pthread_mutex_unlock(&stream->lock);
  return status;
}

status_t chg_cover_switch(const task_t *task, const task_queue_t *from, const task_queue_t *to) {
  coverage_t coverage = {0};
  status_t status = chg_cover_queue(&coverage, task, from);
  if (status == CHPL_GPU_OK)
    status = chg_cover_follow(to->stream, &coverage);
  free(coverage.marks.items);
  return status;
}

typedef struct {
  coverage_t *coverage;
  status_t status;
} gathering_t;

static void add_queue(task_queue_t *queue, void *context) {
  gathering_t *gathering = context;
  struct mark mark = {queue->reports.source, queue->stream->submitted, queue->stream};
  if (queue->device == gathering->coverage->device && gathering->status == CHPL_GPU_OK)
    gathering->status = add_mark(&gathering->coverage->marks, mark);
}

/* A stream that has followed nothing may be passing to another device. */
static void add_if_on_device(stream_t *stream, void *context) {
  gathering_t *gathering = context;
  pthread_mutex_lock(&stream->lock);
  if (stream->followed.count && stream->device == gathering->coverage->device &&
      gathering->status == CHPL_GPU_OK)
    gathering->status = add_marks(&gathering->coverage->marks, &stream->followed);
  pthread_mutex_unlock(&stream->lock);
  chg_queues_visit_unread(stream, add_queue, gathering);
}

status_t chg_cover_device(coverage_t *coverage, const device_t *device) {
  gathering_t gathering = {coverage, CHPL_GPU_OK};
  coverage->device = device;
  chg_streams_visit(add_if_on_device, &gathering);
  return gathering.status;
}

ticket_t chg_covered_ticket(const coverage_t *coverage, const device_t *device, uint64_t source) {
  const marks_t *marks = &coverage->marks;
  size_t at = place_of(marks, source);
  if (at < marks->count && marks->items[at].source == source)
    return marks->items[at].ticket;
  return coverage->is_final || coverage->device == device ? UINT64_MAX : 0;
}
