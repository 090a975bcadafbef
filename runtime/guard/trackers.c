#include "runtime/guard/trackers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static tracker_t *trackers;
static atomic_size_t watched_count, read_count;

status_t chg_tracker_make(device_t *device, void *notice, tracker_t **made) {
  tracker_t *tracker = calloc(1, sizeof *tracker);
  if (!tracker)
    return chg_fail_no_host_memory(sizeof *tracker);
  tracker->device = device;
  tracker->notice = memset(notice, 0, sizeof(notice_t));
  TAILQ_INIT(&tracker->watched);
  chg_guard_lock();
  tracker->next = trackers;
  *made = trackers = tracker;
  chg_guard_unlock();
  return CHPL_GPU_OK;
}

void chg_trackers_release_all(void) {
  for (tracker_t *tracker; (tracker = trackers); free(tracker)) {
    trackers = tracker->next;
    while (!TAILQ_EMPTY(&tracker->watched))
      chg_watch_drop(TAILQ_FIRST(&tracker->watched));
    free(tracker->named.items);
  }
}

/* ---- Watches ---- */

static bool has_ended(const tracker_t *tracker, uint64_t number) {
  return number <= tracker->written_off || tracker->device->lost ||
         number <= __atomic_load_n(&tracker->notice->ended, __ATOMIC_ACQUIRE);
}

bool chg_launch_has_ended(const guarded_t *guarded) {
  return !guarded->tracker || has_ended(guarded->tracker, guarded->number);
}

bool chg_all_launches_have_ended(const guarded_t *guarded) {
  for (const tracker_t *tracker = trackers; tracker && guarded->was_overtaken;
       tracker = tracker->next)
    if (!has_ended(tracker, tracker->overtaken))
      return false;
  return chg_launch_has_ended(guarded);
}

static void leave_tracker(guarded_t *guarded) {
  if (guarded->watch == WATCH_NONE)
    return;
  TAILQ_REMOVE(&guarded->tracker->watched, guarded, watch_link);
  read_count -= guarded->watch == WATCH_READ;
  watched_count--;
  guarded->watch = WATCH_NONE;
}

void chg_watch_drop(guarded_t *guarded) {
  leave_tracker(guarded);
  chg_guarded_protect(guarded);
}

void chg_tracker_name(tracker_t *tracker, guarded_t *guarded, const launch_t *launch) {
  if (guarded->tracker != tracker && !chg_launch_has_ended(guarded)) {
    guarded->was_overtaken = true;
    guarded->tracker->overtaken = MAX(guarded->tracker->overtaken, guarded->number);
    guarded->is_shared |= guarded->tracker->task != tracker->task;
  }
  leave_tracker(guarded);
  guarded->tracker = tracker;
  guarded->number = tracker->number;
  guarded->launch_site = chg_launch_site_of(launch);
}

void chg_watch_begin(guarded_t *guarded) {
  if (guarded->block.kind != CHPL_GPU_PTR_UNIFIED || !guarded->may_close || guarded->is_shared ||
      guarded->watch != WATCH_NONE)
    return;
  guarded->watch = WATCH_CLOSED;
  TAILQ_INSERT_TAIL(&guarded->tracker->watched, guarded, watch_link);
  watched_count++;
}

/* Whole words, with the few bytes of red zone in the last. A kernel may be writing meanwhile. */
__attribute__((no_sanitize("thread"))) static uint64_t digest_of(const guarded_t *guarded) {
  const uint64_t *words = (const uint64_t *)guarded->block.base;
  uint64_t digest = 0;
  for (size_t i = 0, count = divide_up(guarded->block.size, sizeof *words); i < count; i++)
    digest = hash_word(digest, words[i]);
  return digest;
}

void chg_watch_note_read(guarded_t *guarded, const void *address) {
  guarded->watch = WATCH_READ;
  read_count++;
  chg_guarded_protect(guarded);
  guarded->read_at = (const char *)address - guarded->block.base;
  if (guarded->protection & PROT_READ)
    guarded->digest = digest_of(guarded);
  else
    chg_watch_drop(guarded);
}

void chg_watch_conclude(guarded_t *guarded) {
  tracker_t *tracker = guarded->tracker;
  if (guarded->watch == WATCH_READ && !tracker->finding.size &&
      digest_of(guarded) != guarded->digest) {
    tracker->launch_site = guarded->launch_site;
    chg_line_add(&tracker->finding,
                 "host code read byte %d of %b, before waiting for %k, and the block then changed",
                 (int64_t)guarded->read_at, guarded, &guarded->launch_site);
  }
  chg_watch_drop(guarded);
}

void chg_check_allow_host_access(const void *address) {
  chg_check_settle();
  chg_guard_lock();
  guarded_t *guarded = chg_guarded_at(address);
  if (guarded)
    chg_watch_drop(guarded);
  chg_guard_unlock();
}

void chg_check_settle(void) {
  if (!watched_count || !chg_is_running())
    return;
  chg_guard_lock();
  for (tracker_t *tracker = trackers; tracker; tracker = tracker->next)
    for (guarded_t *guarded;
         (guarded = TAILQ_FIRST(&tracker->watched)) && chg_launch_has_ended(guarded);)
      chg_watch_conclude(guarded);
  chg_guard_unlock();
}

/* Gives a sync point that some read's comparison waits for. */
static bool find_awaited(sync_point_t *point) {
  chg_guard_lock();
  const guarded_t *guarded = NULL;
  for (const tracker_t *tracker = trackers; tracker && !guarded; tracker = tracker->next) {
    guarded = TAILQ_FIRST(&tracker->watched);
    while (guarded && guarded->watch != WATCH_READ)
      guarded = TAILQ_NEXT(guarded, watch_link);
    *point = tracker->point;
  }
  chg_guard_unlock();
  return guarded != NULL;
}

/* Work that is queued after a read has every right to change the block, so reads go first. */
status_t chg_check_before_work(void) {
  for (sync_point_t point; read_count && find_awaited(&point); chg_check_settle())
    TRY(chg_await(point));
  return CHPL_GPU_OK;
}

/* ---- Findings ---- */

static void describe_damage(tracker_t *tracker) {
  notice_t *notice = tracker->notice;
  const char *address = (const char *)(uintptr_t)notice->address;
  tracker->launch_site =
      (launch_site_t){(const char *)(uintptr_t)notice->kernel, notice->line, notice->file};
  const guarded_t *guarded = chg_guarded_at(address);
  if (guarded && guarded->state != GUARDED_UNCLAIMED)
    chg_line_add(&tracker->finding, "%k wrote just %s of %b", &tracker->launch_site,
                 address < guarded->block.base ? "before the start" : "past the end", guarded);
  else
    chg_line_add(&tracker->finding, "%k wrote just outside a block that has since been freed",
                 &tracker->launch_site);
  notice->damaged = 0;
}

/* Takes the next error that checks found in the task's launches, or with NULL in any task's. */
static bool take_finding(const task_t *task, text_t *finding, launch_site_t *launch_site) {
  chg_check_settle();
  chg_guard_lock();
  tracker_t *tracker = trackers;
  for (; tracker; tracker = tracker->next) {
    if (task && tracker->task != task)
      continue;
    if (!tracker->finding.size && chg_known_done(tracker->point) &&
        __atomic_load_n(&tracker->notice->damaged, __ATOMIC_ACQUIRE))
      describe_damage(tracker);
    if (tracker->finding.size) {
      *finding = tracker->finding;
      *launch_site = tracker->launch_site;
      tracker->finding = (text_t){0};
      break;
    }
  }
  chg_guard_unlock();
  return tracker != NULL;
}

status_t chg_check_collect(task_t *task) {
  text_t finding;
  launch_site_t launch_site;
  return take_finding(task, &finding, &launch_site) ? chg_line_fail(&finding, &launch_site)
                                                    : CHPL_GPU_OK;
}

bool chg_trackers_report(void) {
  (void)chg_check_before_work(); /* a launch that cannot end has changed nothing to tell of */
  text_t finding;
  launch_site_t launch_site;
  bool any = take_finding(NULL, &finding, &launch_site);
  if (any)
    chg_line_print("error: ", &finding);
  return any;
}
