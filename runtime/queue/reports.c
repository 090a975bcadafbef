/* A halt goes from its queue's mailbox to a list, as soon as any wait sees it there. It stays open
 * until its own task has been told, and each other task that waits for it is told too.
 *
 * Another task is told again by an event that is older than its first telling, since it may wait
 * for those in any order. It is also told again when it first waits for a launch that was queued
 * behind the halt, since a mailbox holds one halt and hides the rest. */
#include "runtime/queue/reports.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "runtime/base/backoff.h"
#include "runtime/base/names.h"
#include "runtime/guard/check.h"
#include "runtime/queue/message.h"

enum { UNSWEPT_HALTS = 16, EXIT_TIMEOUT_NS = 1000000000 };

typedef struct {
  uint64_t task_id;
  uint64_t coverage_count; /* when it was first told */
  ticket_t covered;        /* by that task's furthest wait */
} telling_t;

typedef struct halt {
  TAILQ_ENTRY(halt) link;
  failure_t failure;
  const device_t *device;
  struct mark launch;
  const task_queue_t *hiding; /* its queue, until that can report another halt... */
  ticket_t last_hidden;       /* ...and from then on, the last launch that could not */
  uint64_t task_id;           /* of the task that launched, or 0 once that has ended */
  uint64_t retired;           /* `retired_count` when it stopped being open, or 0 */
  bool was_raised;
  ARRAY_OF(telling_t) told; /* the other tasks that it was raised in */
} halt_t;

atomic_size_t chg_halts_open;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, halt) halts = TAILQ_HEAD_INITIALIZER(halts); /* oldest first */
static LIST_HEAD(, coverage) coverages;                          /* those that have begun */
static uint64_t coverage_count;
static _Atomic uint64_t retired_count;
static uint64_t next_sweep; /* of retired halts, as a value of `retired_count` */

/* An explicit stream's source is its handle. The rotation keeps these numbers apart from handles,
 * by leaving the bits of the tag 0. */
uint64_t chg_new_id(void) {
  static _Atomic uint64_t count;
  uint64_t number = ++count;
  return number << HANDLE_GENERATION_SHIFT | number >> HANDLE_GENERATION_SHIFT;
}

/* ---- From the mailboxes to the list ---- */

static void describe(halt_t *halt, const task_queue_t *queue) {
  const reports_t *reports = &queue->reports;
  launch_mailbox_t *mailbox = reports->mailbox;
  const name_t *kernel = chg_name_at((uint32_t)mailbox->kernel);
  halt->failure = (failure_t){"halt reached in GPU kernel",
                              kernel ? kernel->text : "<unknown>",
                              {mailbox->launch_line, mailbox->launch_file},
                              .line = mailbox->line,
                              .halt_code = mailbox->halt_code};
  if (mailbox->message_size)
    chg_message_format(halt->failure.message, MESSAGE_BYTES, mailbox->message,
                       MIN(mailbox->message_size, HALT_MESSAGE_BYTES));
  name_t *file;
  mailbox->file[HALT_FILE_BYTES - 1] = '\0';
  if (mailbox->line)
    halt->failure.file = mailbox->file[0] && chg_name_intern(mailbox->file, &file) == CHPL_GPU_OK
                             ? file->text
                             : chg_site_file((site_t){mailbox->line, mailbox->file_index});
  /* The upper half of `kernel` is the lower half of the launch's ticket, or 0 in a graph. */
  uint32_t low = (uint32_t)(mailbox->kernel >> 32);
  ticket_t latest = queue->stream->submitted + 1;
  halt->launch = (struct mark){reports->source, latest - (uint32_t)(latest - low), queue->stream};
  if (!low && reports->replays_since)
    halt->launch.ticket = __atomic_load_n(reports->replays_since, __ATOMIC_RELAXED);
  halt->hiding = queue;
  halt->device = queue->device;
  halt->task_id = reports->task_id;
}

/* No kernel writes the mailbox again until the queue's task has reset the control block. For want
 * of memory the halt stays where it is. */
static status_t take_halt(task_queue_t *queue) {
  reports_t *reports = &queue->reports;
  if (!reports->is_unread || !chg_has_halted(reports))
    return CHPL_GPU_OK;
  halt_t *halt = calloc(1, sizeof *halt);
  if (!halt)
    return chg_fail_no_host_memory(sizeof *halt);
  pthread_mutex_lock(&lock);
  if (chg_has_halted(reports)) {
    describe(halt, queue);
    TAILQ_INSERT_TAIL(&halts, halt, link);
    halt = NULL;
    chg_halts_open++;
    reports->text_has_gaps = true;
    __atomic_store_n(&reports->mailbox->halted, 0, __ATOMIC_RELEASE);
    reports->resets |= RESET_HALT;
  }
  pthread_mutex_unlock(&lock);
  free(halt);
  return CHPL_GPU_OK;
}

status_t chg_reports_read(task_queue_t *queue) {
  reports_t *reports = &queue->reports;
  bool is_idle = chg_queue_launches_are_done(queue);
  bool has_news = chg_reports_are_waiting(reports);
  TRY(take_halt(queue));
  if (has_news || reports->text_has_gaps)
    chg_text_flush(queue);
  if (is_idle && !reports->driver_may_print)
    reports->is_unread = false;
  return CHPL_GPU_OK;
}

void chg_reports_note_reset(const task_queue_t *queue) {
  pthread_mutex_lock(&lock);
  for (halt_t *halt = TAILQ_FIRST(&halts); halt; halt = TAILQ_NEXT(halt, link)) {
    if (halt->hiding == queue) {
      halt->hiding = NULL;
      halt->last_hidden = queue->reports.launched;
    }
  }
  pthread_mutex_unlock(&lock);
}

typedef struct {
  uint64_t source;
  bool has_unread;
  status_t status;
  ARRAY_OF(task_queue_t *) waiting; /* the queues that have reports */
} search_t;

static void note_unread(task_queue_t *queue, void *context) {
  search_t *search = context;
  search->has_unread |= queue->reports.source == search->source;
}

/* A halt is listed before its queue counts as read, so the queues come first. */
bool chg_source_may_report(struct mark mark) {
  search_t search = {.source = mark.source};
  chg_queues_visit_unread(mark.stream, note_unread, &search);
  if (search.has_unread)
    return true;
  pthread_mutex_lock(&lock);
  const halt_t *halt = TAILQ_FIRST(&halts);
  while (halt && halt->launch.source != mark.source)
    halt = TAILQ_NEXT(halt, link);
  pthread_mutex_unlock(&lock);
  return halt != NULL;
}

/* The driver prints for every stream at a wait for any. */
static status_t read_for_another_task(task_queue_t *queue) {
  if (queue->reports.driver_may_print && !queue->device->lost)
    (void)chg_runtime.backend->stream_wait(queue->device->setup_stream);
  chg_text_drain(queue);
  return take_halt(queue);
}

static void note_waiting(task_queue_t *queue, void *context) {
  search_t *search = context;
  if (queue->reports.source == search->source && chg_reports_are_waiting(&queue->reports) &&
      search->status == CHPL_GPU_OK &&
      (search->status = ARRAY_RESERVE(search->waiting, search->waiting.count + 1)) == CHPL_GPU_OK)
    search->waiting.items[search->waiting.count++] = queue;
}

static status_t read_covered(const coverage_t *coverage) {
  for (task_queue_t *queue = coverage->is_final ? chg_queues : NULL; queue;
       queue = queue->next_made)
    if (chg_reports_are_waiting(&queue->reports))
      TRY(read_for_another_task(queue));
  search_t search = {0};
  for (size_t i = 0; i < coverage->marks.count; i++) {
    search.source = coverage->marks.items[i].source;
    chg_queues_visit_unread(coverage->marks.items[i].stream, note_waiting, &search);
  }
  for (size_t i = 0; i < search.waiting.count && search.status == CHPL_GPU_OK; i++)
    search.status = read_for_another_task(search.waiting.items[i]);
  free((void *)search.waiting.items);
  return search.status;
}

void chg_reports_note_departure(task_t *task, reports_t *reports) {
  if (reports->left_after != reports->launched)
    reports->departure = ++task->departures;
  reports->left_after = reports->launched;
}

static uint64_t launch_order(const task_queue_t *queue) {
  const reports_t *reports = &queue->reports;
  return reports->left_after == reports->launched ? reports->departure : UINT64_MAX;
}

/* Moves the queues that have reports to the front, in the order of their last launches. */
static void sort_queues(task_t *task) {
  task_queue_t *sorted = NULL, **place;
  for (task_queue_t **link = &task->queues, *queue; (queue = *link);) {
    if (!chg_reports_are_waiting(&queue->reports)) {
      link = &queue->next;
      continue;
    }
    *link = queue->next;
    for (place = &sorted; *place && launch_order(*place) < launch_order(queue);)
      place = &(*place)->next;
    queue->next = *place;
    *place = queue;
  }
  for (place = &sorted; *place;)
    place = &(*place)->next;
  *place = task->queues;
  task->queues = sorted;
}

/* ---- From the list to the tasks, with the lock held ---- */

/* Gives the last covered ticket of the halt's source, or 0 if the halt is not covered. */
static ticket_t reach_of(const coverage_t *coverage, const halt_t *halt) {
  ticket_t covered = chg_covered_ticket(coverage, halt->device, halt->launch.source);
  /* A source that has gone may be known only by an old mark, which some stream once followed. */
  if (coverage->device == halt->device)
    covered = MAX(covered, MAX(halt->launch.ticket, 1));
  bool is_past = halt->retired && halt->retired <= coverage->since;
  return is_past || covered < halt->launch.ticket ? 0 : covered;
}

static telling_t *telling_of(const halt_t *halt, const task_t *task) {
  for (size_t i = 0; i < halt->told.count; i++)
    if (halt->told.items[i].task_id == task->id)
      return &halt->told.items[i];
  return NULL;
}

/* With a NULL coverage, only the task's own halts are due. */
static bool is_due(const halt_t *halt, const task_t *task, const coverage_t *coverage) {
  if (halt->task_id == task->id && halt->retired)
    return false;
  if (!coverage)
    return halt->task_id == task->id;
  if (coverage->is_final)
    return !halt->was_raised;
  ticket_t reach = reach_of(coverage, halt);
  const telling_t *telling = reach ? telling_of(halt, task) : NULL;
  if (!telling)
    return reach != 0;
  ticket_t last = halt->hiding ? __atomic_load_n(&halt->hiding->reports.launched, __ATOMIC_RELAXED)
                               : halt->last_hidden;
  return coverage->number <= telling->coverage_count || telling->covered < MIN(reach, last);
}

/* For want of memory, the task is told again by its next wait. */
static void note_told(halt_t *halt, const task_t *task, const coverage_t *coverage) {
  telling_t *telling = telling_of(halt, task);
  if (telling)
    telling->covered = MAX(telling->covered, reach_of(coverage, halt));
  else if (ARRAY_RESERVE(halt->told, halt->told.count + 1) == CHPL_GPU_OK)
    halt->told.items[halt->told.count++] =
        (telling_t){task->id, coverage_count, reach_of(coverage, halt)};
}

static void retire(halt_t *halt) {
  halt->retired = ++retired_count;
  chg_halts_open--;
}

/* Notes the first halt that is due as the task's failure, and counts the other due ones as raised
 * with it. */
static bool tell(task_t *task, const coverage_t *coverage) {
  bool any = false;
  for (halt_t *halt = TAILQ_FIRST(&halts); halt; halt = TAILQ_NEXT(halt, link)) {
    if (!is_due(halt, task, coverage))
      continue;
    failure_t first = any ? task->errors.noted : halt->failure;
    if (!halt->retired && (!halt->task_id || halt->task_id == task->id))
      retire(halt);
    if (coverage && halt->task_id != task->id)
      note_told(halt, task, coverage);
    task->errors.noted = first;
    any = halt->was_raised = true;
  }
  return any;
}

static bool is_needed(const halt_t *halt) {
  const coverage_t *coverage = LIST_FIRST(&coverages);
  while (halt->retired && coverage && !reach_of(coverage, halt))
    coverage = LIST_NEXT(coverage, link);
  return !halt->retired || coverage;
}

/* Drops the retired halts that no event or wait covers, and comes again once they have doubled. */
static void sweep(bool all) {
  next_sweep = retired_count + UNSWEPT_HALTS;
  for (halt_t *halt = TAILQ_FIRST(&halts), *next; halt; halt = next) {
    next = TAILQ_NEXT(halt, link);
    if (!all && is_needed(halt)) {
      next_sweep++;
      continue;
    }
    TAILQ_REMOVE(&halts, halt, link);
    free(halt->told.items);
    free(halt);
  }
}

void chg_coverage_begin(coverage_t *coverage) {
  pthread_mutex_lock(&lock);
  coverage->number = ++coverage_count;
  coverage->since = retired_count;
  LIST_INSERT_HEAD(&coverages, coverage, link);
  pthread_mutex_unlock(&lock);
}

void chg_coverage_end(coverage_t *coverage) {
  pthread_mutex_lock(&lock);
  LIST_REMOVE(coverage, link);
  pthread_mutex_unlock(&lock);
}

status_t chg_reports_collect_covered(task_t *task, const coverage_t *coverage) {
  sort_queues(task);
  for (task_queue_t *queue = task->queues; queue; queue = queue->next) {
    /* The launch that halted may have more to print. */
    if (chg_has_unread_halt(queue))
      TRY(chg_stream_wait(queue->stream, queue->last));
    TRY(chg_reports_read(queue));
  }
  if (coverage)
    TRY(read_covered(coverage));
  bool is_told = false;
  if (chg_halts_open || (coverage && retired_count > coverage->since)) {
    task->id = task->id ? task->id : chg_new_id();
    pthread_mutex_lock(&lock);
    is_told = (coverage && tell(task, coverage)) || tell(task, NULL);
    if (retired_count >= next_sweep)
      sweep(false);
    pthread_mutex_unlock(&lock);
  }
  if (is_told)
    return CHPL_GPU_ERR_HALT;
  return chg_checking ? chg_check_collect(task) : CHPL_GPU_OK;
}

void chg_reports_disown(task_t *task) {
  failure_t own = task->errors.noted;
  bool any = false;
  pthread_mutex_lock(&lock);
  for (halt_t *halt = TAILQ_FIRST(&halts); halt && task->id; halt = TAILQ_NEXT(halt, link)) {
    if (halt->task_id != task->id || halt->retired)
      continue;
    halt->task_id = 0;
    if (halt->was_raised)
      retire(halt);
    else if (!any)
      task->errors.noted = halt->failure;
    any |= !halt->was_raised;
  }
  pthread_mutex_unlock(&lock);
  if (any || (chg_checking && chg_check_collect(task) != CHPL_GPU_OK))
    chg_warn("a task ended without waiting for a launch that failed: %s",
             task->errors.noted.message);
  task->errors.noted = own;
}

/* ---- Faults, and the end ---- */

void chg_reports_blame_launch(task_t *task) {
  failure_t *noted = &task->errors.noted;
  for (task_queue_t *queue = chg_is_running() ? task->queues : NULL; queue; queue = queue->next) {
    reports_t *reports = &queue->reports;
    if (!queue->device->lost || chg_queue_launches_are_done(queue))
      continue;
    chg_text_drain(queue);
    if (reports->unfinished > 1)
      chg_fail(CHPL_GPU_ERR_DEVICE_LOST,
               "kernel '%s', or one of the %" PRIu64
               " launched before it without a wait, failed: %s",
               reports->kernel, reports->unfinished - 1, queue->device->lost_reason);
    else
      chg_fail(CHPL_GPU_ERR_DEVICE_LOST, "kernel '%s' failed: %s", reports->kernel,
               queue->device->lost_reason);
    noted->kernel = reports->kernel;
    noted->launch = reports->site;
    __atomic_store_n(&reports->launched, 0, __ATOMIC_RELAXED);
  }
}

/* A program may reset the device before it exits, which takes our pinned memory and streams too. */
static bool has_mailbox(const task_queue_t *queue) {
  gpu_allocation_t found;
  chg_runtime.backend->identify(queue->reports.mailbox, &found);
  return chg_runtime.backend->runs_on_host || found.memory != GPU_MEMORY_PAGEABLE;
}

/* A kernel may be waiting for the host, so the exit waits only so long. */
static status_t await_at_exit(stream_t *stream, backoff_t *backoff) {
  sync_point_t end = {stream, stream->submitted};
  bool done = stream->is_adopted || stream->device->lost;
  while (!done && backoff->waited_ns < EXIT_TIMEOUT_NS) {
    TRY(chg_poll(end, &done));
    chg_pause_thread(backoff);
  }
  return CHPL_GPU_OK;
}

bool chg_reports_print_at_exit(void) {
  backoff_t backoff = {0};
  for (task_queue_t *queue = chg_queues; queue; queue = queue->next_made) {
    if (!queue->reports.is_unread || !has_mailbox(queue))
      continue;
    (void)await_at_exit(queue->stream, &backoff);
    read_for_another_task(queue);
  }
  chg_text_stop_draining();
  const device_t *lost = chg_unraised_loss();
  if (lost)
    chg_error_print(&(chpl_gpu_error_t){CHPL_GPU_ERR_DEVICE_LOST, .message = lost->lost_reason},
                    NULL);
  bool any = lost != NULL;
  /* A language's tasks may be gone by now, so this asks for none. */
  for (failure_t failure;; any = true) {
    pthread_mutex_lock(&lock);
    halt_t *halt = TAILQ_FIRST(&halts);
    while (halt && halt->was_raised)
      halt = TAILQ_NEXT(halt, link);
    if (halt) {
      halt->was_raised = true;
      failure = halt->failure;
    }
    pthread_mutex_unlock(&lock);
    if (!halt)
      return any;
    chpl_gpu_error_t error = chg_error_of(&failure, CHPL_GPU_ERR_HALT, (site_t){0});
    chg_error_print(&error, &failure);
  }
}

void chg_reports_release_all(void) {
  chg_text_stop_draining();
  sweep(true);
  chg_halts_open = 0;
}
