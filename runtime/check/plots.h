/* A plot is one allocation of the back end: a block on pages of its own, which can be closed to the
 * host. Everything here needs the lock, under which no program memory is touched unless it is open,
 * and no other lock of the runtime's memory is taken. */
#ifndef CHG_PLOTS_H
#define CHG_PLOTS_H

#include <sys/queue.h>

#include "runtime/check/check.h"
#include "runtime/check/zones.h"

typedef enum {
  PLOT_UNCLAIMED, /* a buffer of the runtime's own, or a block that is not yet given out */
  PLOT_LIVE,
  PLOT_FREED, /* work that was queued before the free may still use it */
  PLOT_QUARANTINED,
} plot_state_t;

typedef enum {
  WATCH_NONE,
  WATCH_CLOSED,
  WATCH_READ, /* the host has read it, and `digest` is of what it held then */
} watch_t;

typedef struct plot {
  char *pages;
  size_t page_bytes;
  void *allocation;
  int device;
  gpu_memory_t memory;

  plot_state_t state;
  chpl_gpu_ptr_kind_t kind;
  char *base;
  size_t size;
  site_t allocated, freed;

  bool is_guarded; /* its pages may be closed */
  bool is_lent;    /* opened for work of the CPU back end */
  int protection;
  uint64_t version; /* of the protection, and unlike that of any other plot */

  struct trail *trail; /* these three are of the last launch that named it */
  uint64_t number;
  culprit_t culprit;
  bool was_overtaken; /* named while a launch of another trail had it */
  watch_t watch;
  bool is_shared; /* several tasks have used it at once, so it is not watched */
  uint64_t digest;
  ptrdiff_t read_at;

  LIST_ENTRY(plot) lent_link;
  TAILQ_ENTRY(plot) watch_link, quarantine_link;
} plot_t;

void chg_plots_lock(void);
void chg_plots_unlock(void);
bool chg_plots_are_locked_here(void);

/* The plot whose pages hold the address, or NULL. */
plot_t *chg_plot_at(const void *address);
bool chg_plot_add(plot_t *plot);
/* Leaves its pages open. */
void chg_plot_remove(plot_t *plot);

/* Lets its pages be closed from now on, unless too many can be. */
void chg_plot_guard(plot_t *plot);
void chg_plot_unguard(plot_t *plot);
/* Gives its pages the protection that its state calls for, if the system allows. */
void chg_plot_protect(plot_t *plot);
/* Opens it until the next chg_plots_recall. */
void chg_plot_lend(plot_t *plot);
void chg_plots_recall(void);
/* For good, as the process ends or in a fork of it. */
void chg_plots_unguard_all(void);

#endif
