/* Lays out stacks in one mapping, each above a gap that catches its overflow. */
#include "gpu/cpu/stacks.h"

#include "gpu/cpu/device_limits.h"
#include "gpu/cpu/execution_hooks.h"
#include "gpu/system_files.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

enum {
  GAP_BYTES = 64 << 10,
  USUAL_MAPPINGS = 65530,
  /* Idle streams keep at most half of their share, so the other half must hold a whole block. */
  LEAST_SHARE = 2 * CPU_MAX_BLOCK_THREADS,
  RETRY_MICROSECONDS = 200,
  STAGGER_BYTES = 320,
  STAGGER_PERIOD = 4096,
};

static _Atomic uint64_t split_guards[STACK_USES];

void *chg_cpu_reserve_pages(size_t size) {
  void *pages =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    return NULL;
  madvise(pages, size, MADV_NOHUGEPAGE);
  return pages;
}

bool chg_cpu_stacks_reserve(stacks_t *stacks, uint32_t capacity, size_t size) {
  /* An odd number of pages spreads the tops over the sets of the TLB. */
  size_t stride = GAP_BYTES + size + (size_t)getpagesize();
  *stacks = (stacks_t){
      .base = chg_cpu_reserve_pages(capacity * stride), .stride = stride, .capacity = capacity};
  /* Linux joins the parts of a mapping again only if it was written before it was split. */
  if (stacks->base)
    stacks->base[stride - 1] = 0;
  return stacks->base != NULL;
}

void chg_cpu_stacks_release(stacks_t *stacks) {
  munmap(stacks->base, stacks->capacity * stacks->stride);
  split_guards[stacks->use] -= stacks->split_guards;
}

static char *gap_of(const stacks_t *stacks, uint32_t index) {
  return stacks->base + index * stacks->stride;
}

/* In guards. The pool may take half of the process's mappings, and streams a quarter. Checked mode
 * needs most of them for its blocks, so it leaves each a sixteenth. */
static uint64_t share_of(stack_use_t use) {
  static _Atomic uint64_t mappings;
  if (use == STACKS_FOR_LOOPS)
    return UINT64_MAX;
  if (!mappings)
    mappings = chg_read_number("/proc/sys/vm/max_map_count", "", USUAL_MAPPINGS);
  uint64_t share = mappings / 2 / (chg_cpu_execution_hooks ? 16 : use == STACKS_FOR_POOL ? 2 : 4);
  return (share + LEAST_SHARE - 1) / LEAST_SHARE * LEAST_SHARE;
}

static bool claim(stack_use_t use, uint32_t count) {
  for (uint64_t taken = split_guards[use]; taken + count <= share_of(use);)
    if (atomic_compare_exchange_weak(&split_guards[use], &taken, taken + count))
      return true;
  return false;
}

static void drop_split_guards(stacks_t *stacks) {
  if (!stacks->split_guards)
    return;
  stacks->guarded -= stacks->split_guards;
  mprotect(gap_of(stacks, stacks->guarded), stacks->split_guards * stacks->stride,
           PROT_READ | PROT_WRITE);
  split_guards[stacks->use] -= stacks->split_guards;
  stacks->split_guards = 0;
}

bool chg_cpu_stacks_guard(stacks_t *stacks, uint32_t count, stack_use_t use) {
  while (stacks->guarded < count && !stacks->split_guards &&
         madvise(gap_of(stacks, stacks->guarded), GAP_BYTES, MADV_GUARD_INSTALL) == 0)
    stacks->guarded++;
  if (stacks->guarded >= count)
    return true;
  stacks->use = use;
  while (!claim(use, count - stacks->guarded)) {
    drop_split_guards(stacks); /* too few are of no use here, and may let another row run */
    if (use == STACKS_FOR_POOL)
      return false;
    usleep(RETRY_MICROSECONDS);
  }
  bool is_guarded = true;
  for (; stacks->guarded < count; stacks->guarded++, stacks->split_guards++)
    is_guarded = is_guarded && mprotect(gap_of(stacks, stacks->guarded), GAP_BYTES, PROT_NONE) == 0;
  if (!is_guarded)
    drop_split_guards(stacks);
  return is_guarded;
}

void chg_cpu_stacks_rest(stacks_t *stacks) {
  if (stacks->split_guards && split_guards[stacks->use] > share_of(stacks->use) / 2)
    drop_split_guards(stacks);
}

void chg_cpu_stacks_take(stacks_t *stacks, context_t *context, void (*main)(void *),
                         void *argument) {
  uint32_t index = stacks->used++;
  /* Tops at one offset in their pages would all compete for the same few lines of the cache. */
  size_t stagger = index * STAGGER_BYTES % STAGGER_PERIOD;
  chg_cpu_context_init(context, gap_of(stacks, index) + GAP_BYTES,
                       stacks->stride - GAP_BYTES - stagger, main, argument);
}
