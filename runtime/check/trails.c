#include "runtime/check/trails.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static trail_t *trails;
static atomic_size_t watched_count, read_count;

status_t chg_trail_of(lane_t *lane, trail_t **found) {
  if ((*found = lane->trail))
    return CHPL_GPU_OK;
  char *notice;
  TRY(chg_internal_alloc(lane->device, GPU_MEMORY_PINNED, sizeof(notice_t), &notice));
  trail_t *trail = calloc(1, sizeof *trail);
  if (!trail) {
    chg_internal_free(notice);
    return chg_fail_no_host_memory(sizeof *trail);
  }
  trail->device = lane->device;
  trail->notice = memset(notice, 0, sizeof(notice_t));
  TAILQ_INIT(&trail->watched);
  chg_plots_lock();
  trail->next = trails;
  *found = lane->trail = trails = trail;
  chg_plots_unlock();
  return CHPL_GPU_OK;
}

void chg_trails_release_all(void) {
  for (trail_t *trail; (trail = trails); free(trail)) {
    trails = trail->next;
    while (!TAILQ_EMPTY(&trail->watched))
      chg_watch_drop(TAILQ_FIRST(&trail->watched));
    free(trail->named.items);
  }
}

/* ---- Watches ---- */

static bool has_ended(const trail_t *trail, uint64_t number) {
  return number <= trail->written_off || trail->device->lost ||
         number <= __atomic_load_n(&trail->notice->ended, __ATOMIC_ACQUIRE);
}

bool chg_launch_has_ended(const plot_t *plot) {
  return !plot->trail || has_ended(plot->trail, plot->number);
}

bool chg_all_launches_have_ended(const plot_t *plot) {
  for (const trail_t *trail = trails; trail && plot->was_overtaken; trail = trail->next)
    if (!has_ended(trail, trail->overtaken))
      return false;
  return chg_launch_has_ended(plot);
}

static void leave_trail(plot_t *plot) {
  if (plot->watch == WATCH_NONE)
    return;
  TAILQ_REMOVE(&plot->trail->watched, plot, watch_link);
  read_count -= plot->watch == WATCH_READ;
  watched_count--;
  plot->watch = WATCH_NONE;
}

void chg_watch_drop(plot_t *plot) {
  leave_trail(plot);
  chg_plot_protect(plot);
}

void chg_trail_name(trail_t *trail, plot_t *plot, const launch_t *launch) {
  if (plot->trail != trail && !chg_launch_has_ended(plot)) {
    plot->was_overtaken = true;
    plot->trail->overtaken = MAX(plot->trail->overtaken, plot->number);
    plot->is_shared |= plot->trail->task != trail->task;
  }
  leave_trail(plot);
  plot->trail = trail;
  plot->number = trail->number;
  plot->culprit = chg_culprit_of(launch);
}

void chg_watch_begin(plot_t *plot) {
  if (plot->kind != CHPL_GPU_PTR_UNIFIED || !plot->is_guarded || plot->is_shared ||
      plot->watch != WATCH_NONE)
    return;
  plot->watch = WATCH_CLOSED;
  TAILQ_INSERT_TAIL(&plot->trail->watched, plot, watch_link);
  watched_count++;
}

/* Whole words, with the few bytes of red zone in the last. A kernel may be writing meanwhile. */
__attribute__((no_sanitize("thread"))) static uint64_t digest_of(const plot_t *plot) {
  const uint64_t *words = (const uint64_t *)plot->base;
  uint64_t digest = 0;
  for (size_t i = 0, count = divide_up(plot->size, sizeof *words); i < count; i++) {
    digest = (digest ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    digest ^= digest >> 32;
  }
  return digest;
}

void chg_watch_note_read(plot_t *plot, const void *address) {
  plot->watch = WATCH_READ;
  read_count++;
  chg_plot_protect(plot);
  plot->read_at = (const char *)address - plot->base;
  if (plot->protection & PROT_READ)
    plot->digest = digest_of(plot);
  else
    chg_watch_drop(plot);
}

void chg_watch_conclude(plot_t *plot) {
  trail_t *trail = plot->trail;
  if (plot->watch == WATCH_READ && !trail->finding.size && digest_of(plot) != plot->digest) {
    trail->culprit = plot->culprit;
    chg_text_add(&trail->finding,
                 "host code read byte %d of %b, before waiting for %k, and the block then changed",
                 (int64_t)plot->read_at, plot, &plot->culprit);
  }
  chg_watch_drop(plot);
}

void chg_check_excuse(const void *address) {
  chg_check_settle();
  chg_plots_lock();
  plot_t *plot = chg_plot_at(address);
  if (plot)
    chg_watch_drop(plot);
  chg_plots_unlock();
}

void chg_check_settle(void) {
  if (!watched_count || !chg_is_running())
    return;
  chg_plots_lock();
  for (trail_t *trail = trails; trail; trail = trail->next)
    for (plot_t *plot; (plot = TAILQ_FIRST(&trail->watched)) && chg_launch_has_ended(plot);)
      chg_watch_conclude(plot);
  chg_plots_unlock();
}

/* Gives a moment that some read's comparison waits for. */
static bool find_awaited(moment_t *moment) {
  chg_plots_lock();
  const plot_t *plot = NULL;
  for (const trail_t *trail = trails; trail && !plot; trail = trail->next) {
    plot = TAILQ_FIRST(&trail->watched);
    while (plot && plot->watch != WATCH_READ)
      plot = TAILQ_NEXT(plot, watch_link);
    *moment = trail->moment;
  }
  chg_plots_unlock();
  return plot != NULL;
}

/* Work that is queued after a read has every right to change the block, so reads go first. */
status_t chg_check_before_work(void) {
  for (moment_t moment; read_count && find_awaited(&moment); chg_check_settle())
    TRY(chg_await(moment));
  return CHPL_GPU_OK;
}

/* ---- Findings ---- */

static void describe_damage(trail_t *trail) {
  notice_t *notice = trail->notice;
  const char *address = (const char *)(uintptr_t)notice->address;
  trail->culprit = (culprit_t){(const char *)(uintptr_t)notice->kernel, notice->line, notice->file};
  const plot_t *plot = chg_plot_at(address);
  if (plot && plot->state != PLOT_UNCLAIMED)
    chg_text_add(&trail->finding, "%k wrote just %s of %b", &trail->culprit,
                 address < plot->base ? "before the start" : "past the end", plot);
  else
    chg_text_add(&trail->finding, "%k wrote just outside a block that has since been freed",
                 &trail->culprit);
  notice->damaged = 0;
}

/* With a NULL task, of any task. */
static bool take_finding(const task_t *task, text_t *finding, culprit_t *culprit) {
  chg_check_settle();
  chg_plots_lock();
  trail_t *trail = trails;
  for (; trail; trail = trail->next) {
    if (task && trail->task != task)
      continue;
    if (!trail->finding.size && chg_known_done(trail->moment) &&
        __atomic_load_n(&trail->notice->damaged, __ATOMIC_ACQUIRE))
      describe_damage(trail);
    if (trail->finding.size) {
      *finding = trail->finding;
      *culprit = trail->culprit;
      trail->finding = (text_t){0};
      break;
    }
  }
  chg_plots_unlock();
  return trail != NULL;
}

status_t chg_check_collect(task_t *task) {
  text_t finding;
  culprit_t culprit;
  return take_finding(task, &finding, &culprit) ? chg_text_fail(&finding, &culprit) : CHPL_GPU_OK;
}

bool chg_trails_report(void) {
  (void)chg_check_before_work(); /* a launch that cannot end has changed nothing to tell of */
  text_t finding;
  culprit_t culprit;
  bool any = take_finding(NULL, &finding, &culprit);
  if (any)
    chg_text_print("error: ", &finding);
  return any;
}
