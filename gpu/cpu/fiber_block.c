/* The scheduler of one block's threads.
 *
 * It works in passes. A pass resumes the ready lanes of one warp in order, each until it waits or
 * returns. Only then are that warp's shuffles and ballots settled, and only when no warp has a
 * ready lane is the barrier lifted. So waiting is a bare switch, and nothing is counted. */
#include "gpu/cpu/fiber_block.h"

#include "gpu/cpu/device_limits.h"
#include "gpu/cpu/threads.h"

#include <sys/mman.h>

enum {
  STACK_BYTES = CPU_MAX_LOCAL_BYTES + CPU_SPARE_STACK_BYTES,
  MAX_WARPS = CPU_MAX_BLOCK_THREADS / CPU_MIN_WARP_SIZE,
  /* A warp keeps the core, and its stacks the cache, but may be polling for another warp. */
  PASSES_PER_TURN = 64,
  PREFETCH_LANES = 3,
  NO_LANE = 64,   /* as a source: beyond any warp */
  ALL_VOTES = 65, /* as a source: a ballot */
};

typedef struct {
  uint64_t live;    /* lanes that have not returned; they are at the barrier unless they are... */
  uint64_t ready;   /* ...due in the warp's next pass, or */
  uint64_t meeting; /* ...in a shuffle or ballot */
  uint64_t placed;  /* those of `meeting` that asked for CPU_LANES_AT_PLACE */
} warp_t;

typedef struct {
  cpu_thread_t thread; /* first, since the services are given its address */
  fiber_block_t *block;
  uint64_t lane_bit;
  uint64_t mask, value, result; /* of its shuffle or ballot */
  uint32_t source;
  bool in_kernel;
  context_t context;
} fiber_t;

struct fiber_block {
  uint64_t pending; /* lanes that this pass has yet to resume */
  fiber_t *lanes;   /* of this pass's warp */
  warp_t *warp;
  uint32_t passes, warp_count, thread_count;
  bool stopped;
  cpu_entry_t entry;
  const void *parameters;
  cpu_thread_t first_thread;
  context_t caller;
  stacks_t stacks;
  warp_t warps[MAX_WARPS];
  fiber_t fibers[CPU_MAX_BLOCK_THREADS + PREFETCH_LANES];
};

static uint64_t bit(uint32_t lane) {
  return UINT64_C(1) << lane;
}

static uint32_t lowest(uint64_t lanes) {
  return (uint32_t)__builtin_ctzll(lanes);
}

#define FOR_EACH_LANE(lane, lanes)                                                                 \
  for (uint64_t rest = (lanes), lane; rest && ((lane) = lowest(rest), true); rest &= rest - 1)

/* ---- Warp operations ---- */

/* The lanes of `candidates` that wait for exactly the lanes `expected`. */
static uint64_t gathered(const fiber_block_t *block, uint64_t candidates, uint64_t expected) {
  uint64_t group = 0;
  FOR_EACH_LANE(lane, candidates & expected) {
    if ((block->lanes[lane].mask & block->warp->live) == expected)
      group |= rest & -rest;
  }
  return group;
}

static void exchange(fiber_block_t *block, uint64_t group) {
  uint64_t votes = 0, voters = 0;
  FOR_EACH_LANE(lane, group) {
    fiber_t *fiber = &block->lanes[lane];
    if (fiber->source == ALL_VOTES) {
      voters |= rest & -rest;
      votes |= fiber->value << lane;
    } else {
      bool present = fiber->source != NO_LANE && (group & bit(fiber->source));
      fiber->result = block->lanes[present ? fiber->source : lane].value;
    }
  }
  FOR_EACH_LANE(lane, voters) {
    block->lanes[lane].result = votes;
  }
  block->warp->meeting &= ~group;
  block->warp->ready |= group;
}

/* Lanes at a later place stay, since those at the first may yet join them. */
static void leave_first_place(fiber_block_t *block) {
  uint64_t first = UINT64_MAX, group = 0;
  FOR_EACH_LANE(lane, block->warp->placed) {
    uint64_t place = block->lanes[lane].value;
    group = (place < first ? 0 : group) | (place <= first ? rest & -rest : 0);
    first = place < first ? place : first;
  }
  FOR_EACH_LANE(lane, group) {
    block->lanes[lane].result = group;
  }
  block->warp->meeting &= ~group;
  block->warp->placed &= ~group;
  block->warp->ready |= group;
}

/* Ends every meeting that is complete. If none is, none ever will be, so one ends as it stands. */
static void settle_meetings(fiber_block_t *block) {
  warp_t *warp = block->warp;
  uint64_t incomplete = 0;
  for (uint64_t unseen = warp->meeting & ~warp->placed; unseen;) {
    uint64_t expected = block->lanes[lowest(unseen)].mask & warp->live;
    uint64_t group = gathered(block, unseen, expected);
    unseen &= ~group;
    if (group == expected)
      exchange(block, group);
    else if (!incomplete)
      incomplete = group;
  }
  if (!warp->ready && warp->placed)
    leave_first_place(block);
  else if (!warp->ready)
    exchange(block, incomplete);
}

/* ---- Passes ---- */

static bool begin_pass(fiber_block_t *block, uint32_t first_warp) {
  for (uint32_t tried = 0, index = first_warp; tried < block->warp_count; tried++, index++) {
    if (index == block->warp_count)
      index = 0;
    warp_t *warp = &block->warps[index];
    if (warp->ready) {
      block->warp = warp;
      block->lanes = &block->fibers[(size_t)index * block->first_thread.warp_size];
      block->pending = warp->ready;
      warp->ready = 0;
      return true;
    }
  }
  return false;
}

/* False when every thread has returned. */
static bool lift_barrier(fiber_block_t *block) {
  for (uint32_t index = 0; index < block->warp_count; index++)
    block->warps[index].ready = block->warps[index].live;
  return begin_pass(block, 0);
}

static inline uint64_t resume_pending(fiber_block_t *block, context_t *from) {
  fiber_t *next = &block->lanes[lowest(block->pending)];
  block->pending &= block->pending - 1;
  return &next->context == from ? next->result : context_switch(from, &next->context, next->result);
}

__attribute__((noinline)) static uint64_t end_pass(fiber_block_t *block, context_t *from) {
  uint32_t next_warp = (uint32_t)(block->warp - block->warps) + 1;
  if (block->warp->meeting) {
    settle_meetings(block);
    if (++block->passes % PASSES_PER_TURN != 0)
      next_warp--;
  }
  if (begin_pass(block, next_warp) || lift_barrier(block))
    return resume_pending(block, from);
  return context_switch(from, &block->caller, 0);
}

/* Every call from a service down to the switch is a tail call, which keeps returns predictable. */
static inline uint64_t suspend(fiber_t *fiber) {
  fiber_block_t *block = fiber->block;
  /* The usual case has a branch of its own, so that the processor runs ahead to the next stack. */
  if (block->pending & fiber->lane_bit << 1) {
    block->pending &= block->pending - 1;
    __builtin_prefetch(fiber[PREFETCH_LANES].context.sp);
    return context_switch(&fiber->context, &fiber[1].context, fiber[1].result);
  }
  return block->pending ? resume_pending(block, &fiber->context) : end_pass(block, &fiber->context);
}

/* ---- What a kernel calls ---- */

static void barrier(cpu_thread_t *self) {
  suspend((fiber_t *)self);
}

static inline uint64_t meet(fiber_t *fiber, uint64_t mask, uint64_t value, uint32_t source) {
  fiber->mask = mask | fiber->lane_bit;
  fiber->value = value;
  fiber->source = source;
  fiber->block->warp->meeting |= fiber->lane_bit;
  return suspend(fiber);
}

static uint64_t shuffle(cpu_thread_t *self, uint64_t mask, uint64_t value, uint32_t source_lane) {
  fiber_t *fiber = (fiber_t *)self;
  if (source_lane == CPU_LANES_AT_PLACE)
    fiber->block->warp->placed |= fiber->lane_bit;
  return meet(fiber, mask, value, source_lane < NO_LANE ? source_lane : NO_LANE);
}

static uint64_t ballot(cpu_thread_t *self, uint64_t mask, uint32_t vote) {
  return meet((fiber_t *)self, mask, vote != 0, ALL_VOTES);
}

static void stop_block(cpu_thread_t *self) {
  fiber_t *fiber = (fiber_t *)self;
  fiber->block->stopped = true;
  context_switch(&fiber->context, &fiber->block->caller, 0);
}

static const cpu_services_t services = {.barrier = barrier,
                                        .shuffle = shuffle,
                                        .ballot = ballot,
                                        .stop_block = stop_block,
                                        .clock = chg_cpu_nanoseconds};

/* ---- Blocks ---- */

/* A fiber is the same thread of every block that is run here. */
static void run_kernel_thread(void *argument) {
  fiber_t *fiber = argument;
  fiber_block_t *block = fiber->block;
  const uint32_t *dim = block->first_thread.block_dim;
  uint32_t index = (uint32_t)(fiber - block->fibers);
  for (;;) {
    fiber->thread = block->first_thread;
    fiber->thread.thread[0] = index;
    if (index >= dim[0]) {
      fiber->thread.thread[0] = index % dim[0];
      fiber->thread.thread[1] = index / dim[0] % dim[1];
      fiber->thread.thread[2] = index / dim[0] / dim[1];
    }
    fiber->lane_bit = bit(index & (block->first_thread.warp_size - 1));
    fiber->in_kernel = true;
    block->entry(block->parameters, &fiber->thread);
    fiber->in_kernel = false;
    block->warp->live &= ~fiber->lane_bit;
    suspend(fiber);
  }
}

static void form_warps(fiber_block_t *block) {
  while (block->stacks.used < block->thread_count) {
    fiber_t *fiber = &block->fibers[block->stacks.used];
    fiber->block = block;
    chg_cpu_stacks_take(&block->stacks, &fiber->context, run_kernel_thread, fiber);
  }
  block->warp_count = 0;
  for (uint32_t left = block->thread_count; left > 0;) {
    uint32_t lanes = left < block->first_thread.warp_size ? left : block->first_thread.warp_size;
    block->warps[block->warp_count++] = (warp_t){.live = bit(lanes - 1) * 2 - 1};
    left -= lanes;
  }
}

static void abandon_threads(fiber_block_t *block) {
  for (fiber_t *fiber = block->fibers; fiber < block->fibers + block->thread_count; fiber++) {
    if (fiber->in_kernel)
      chg_cpu_context_restart(&fiber->context);
    fiber->in_kernel = false;
  }
  block->stopped = false;
}

void chg_cpu_fiber_block_run(fiber_block_t *block, cpu_entry_t entry, const void *parameters,
                             const cpu_thread_t *first_thread) {
  block->entry = entry;
  block->parameters = parameters;
  block->first_thread = *first_thread;
  block->first_thread.services = &services;
  block->thread_count =
      first_thread->block_dim[0] * first_thread->block_dim[1] * first_thread->block_dim[2];
  block->passes = 0;
  form_warps(block);
  lift_barrier(block);
  resume_pending(block, &block->caller);
  if (block->stopped)
    abandon_threads(block);
}

stacks_t *chg_cpu_fiber_block_stacks(fiber_block_t *block) {
  return &block->stacks;
}

cpu_thread_t *chg_cpu_fiber_block_thread_at(fiber_block_t *block, uintptr_t address) {
  for (fiber_t *fiber = block->fibers; fiber < block->fibers + block->thread_count; fiber++)
    if (fiber->in_kernel && context_has_address(&fiber->context, address))
      return &fiber->thread;
  return NULL;
}

fiber_block_t *chg_cpu_fiber_block_create(void) {
  fiber_block_t *block = chg_cpu_reserve_pages(sizeof *block);
  if (block && !chg_cpu_stacks_reserve(&block->stacks, CPU_MAX_BLOCK_THREADS, STACK_BYTES)) {
    munmap(block, sizeof *block);
    return NULL;
  }
  return block;
}

void chg_cpu_fiber_block_destroy(fiber_block_t *block) {
  for (uint32_t index = 0; index < block->stacks.used; index++)
    chg_cpu_context_destroy(&block->fibers[index].context);
  chg_cpu_stacks_release(&block->stacks);
  munmap(block, sizeof *block);
}
