#include "runtime/check/plots.h"

#include <search.h>
#include <sys/mman.h>

/* A closed range costs two of the 65,530 mappings that Linux allows, and the program needs some. */
enum { MOST_GUARDED = 24000, OPEN = PROT_READ | PROT_WRITE };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_locked_here;
static void *plots; /* a tree of tsearch */
static LIST_HEAD(, plot) lent;
static size_t guarded_count;
static uint64_t last_version;
static bool has_given_up;

void chg_plots_lock(void) {
  pthread_mutex_lock(&lock);
  is_locked_here = true;
}

void chg_plots_unlock(void) {
  is_locked_here = false;
  pthread_mutex_unlock(&lock);
}

bool chg_plots_are_locked_here(void) {
  return is_locked_here;
}

static int by_pages(const void *left, const void *right) {
  const plot_t *a = left, *b = right;
  if ((uintptr_t)a->pages < (uintptr_t)b->pages)
    return (uintptr_t)b->pages - (uintptr_t)a->pages < a->page_bytes ? 0 : -1;
  return (uintptr_t)a->pages - (uintptr_t)b->pages >= b->page_bytes;
}

plot_t *chg_plot_at(const void *address) {
  plot_t **found =
      (plot_t **)tfind(&(plot_t){.pages = (char *)address, .page_bytes = 1}, &plots, by_pages);
  return found ? *found : NULL;
}

bool chg_plot_add(plot_t *plot) {
  plot->protection = OPEN;
  return tsearch(plot, &plots, by_pages) != NULL;
}

void chg_plot_remove(plot_t *plot) {
  chg_plot_unguard(plot);
  if (plot->is_lent)
    LIST_REMOVE(plot, lent_link);
  tdelete(plot, &plots, by_pages);
}

static int due_protection(const plot_t *plot) {
  if (!plot->is_guarded || plot->is_lent)
    return OPEN;
  if (plot->kind == CHPL_GPU_PTR_DEVICE || plot->state == PLOT_QUARANTINED ||
      plot->watch == WATCH_CLOSED)
    return PROT_NONE;
  return plot->watch == WATCH_READ ? PROT_READ : OPEN;
}

void chg_plot_protect(plot_t *plot) {
  int due = due_protection(plot);
  if (due != plot->protection && mprotect(plot->pages, plot->page_bytes, due) == 0) {
    plot->protection = due;
    plot->version = ++last_version;
  }
}

void chg_plot_guard(plot_t *plot) {
  static bool has_warned;
  if (has_given_up)
    return;
  if (guarded_count < MOST_GUARDED) {
    guarded_count++;
    plot->is_guarded = true;
    chg_plot_protect(plot);
  } else if (!has_warned) {
    has_warned = true;
    chg_warn("checked mode guards %d blocks at a time, and will not see the host touch the rest",
             MOST_GUARDED);
  }
}

void chg_plot_unguard(plot_t *plot) {
  guarded_count -= plot->is_guarded;
  plot->is_guarded = false;
  chg_plot_protect(plot);
}

void chg_plot_lend(plot_t *plot) {
  if (!plot->is_lent)
    LIST_INSERT_HEAD(&lent, plot, lent_link);
  plot->is_lent = true;
  chg_plot_protect(plot);
}

void chg_plots_recall(void) {
  for (plot_t *plot = LIST_FIRST(&lent); plot; plot = LIST_NEXT(plot, lent_link)) {
    plot->is_lent = false;
    chg_plot_protect(plot);
  }
  LIST_INIT(&lent);
}

static void unguard_node(const void *node, VISIT visit, int depth) {
  (void)visit, (void)depth;
  chg_plot_unguard(*(plot_t *const *)node);
}

void chg_plots_unguard_all(void) {
  has_given_up = true;
  twalk(plots, unguard_node);
}
