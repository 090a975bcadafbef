/* The shim for CPUs of any kind, and the loops that run a block's threads. */
#include "compiler/device/meeting.h"
#include "compiler/device/shim.h"
#include "compiler/device/turns.h"

typedef struct {
  uint32_t thread[3];
  const launch_state_t *state;
  cpu_thread_t *self;
  uint64_t stack_base;
} context_t;

_Static_assert(sizeof(context_t) <= 64, "compiler/lower/cpu_entries.c makes room for it");

__attribute__((always_inline)) void chg_shim_fill_context(context_t *own, const void *parameters,
                                                          cpu_thread_t *self, uint32_t x,
                                                          uint32_t y, uint32_t z) {
  *own = (context_t){{x, y, z}, parameters, self, 0};
}

static const context_t *context(void) {
  return chg_shim_context();
}

/* compiler/lower/cpu.c makes it thread-local, which the front end's neutral target cannot say. */
const void *chg_shim_context_slot;

void chg_shim_save_context(const void *context) {
  chg_shim_context_slot = context;
}

const void *chg_shim_load_context(void) {
  return chg_shim_context_slot;
}

const launch_state_t *chg_shim_state(void) {
  return context()->state;
}

void chg_shim_set_stack_base(uint64_t base) {
  ((context_t *)context())->stack_base = base;
}

uint64_t chg_shim_stack_base(void) {
  return context()->stack_base;
}

uint32_t chg_shim_thread(int axis) {
  return context()->thread[axis];
}

uint32_t chg_shim_block(int axis) {
  return context()->self->block[axis];
}

uint32_t chg_shim_block_dim(int axis) {
  return context()->self->block_dim[axis];
}

bool chg_shim_has_scratch(void) {
  return true;
}

uint64_t *chg_shim_block_scratch(void) {
  return context()->self->scratch;
}

void *chg_shim_static_shared(void) {
  return context()->self->static_shared;
}

void *chpl_gpu_dynamic_shared(void) {
  return context()->self->dynamic_shared;
}

uint32_t chg_shim_dynamic_shared_bytes(void) {
  return context()->self->dynamic_shared_bytes;
}

/* One worker runs all of a block. */
void chpl_gpu_fence_block(void) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

void chpl_gpu_fence(void) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void chpl_gpu_fence_system(void) {
  chpl_gpu_fence();
}

uint32_t chpl_gpu_warp_size(void) {
  return context()->self->warp_size;
}

uint32_t chpl_gpu_lane_id(void) {
  return thread_rank() & (chpl_gpu_warp_size() - 1);
}

/* Markers, at which compiler/lower splits a kernel. Where it cannot, each becomes the function that
 * has its name without the last word. */
void chg_shim_barrier_marker(cpu_thread_t *self);
uint64_t chg_shim_ballot_marker(cpu_thread_t *self, uint64_t lanes, uint32_t vote);
uint64_t chg_shim_shuffle_marker(cpu_thread_t *self, uint64_t lanes, uint64_t value, uint32_t lane);

void chg_shim_barrier(cpu_thread_t *self) {
  self->services->barrier(self);
}

uint64_t chg_shim_ballot(cpu_thread_t *self, uint64_t lanes, uint32_t vote) {
  return self->services->ballot(self, lanes, vote);
}

uint64_t chg_shim_shuffle(cpu_thread_t *self, uint64_t lanes, uint64_t value, uint32_t lane) {
  return self->services->shuffle(self, lanes, value, lane);
}

/* While a thread waits, others run on its worker and take the slot, so each wait restores it. */

void chpl_gpu_force_sync(void) {
  const context_t *own = context();
  chg_shim_barrier_marker(own->self);
  chg_shim_keep_context(own);
}

uint64_t chg_shim_ballot_among(uint64_t lanes, bool vote) {
  const context_t *own = context();
  uint64_t votes = chg_shim_ballot_marker(own->self, lanes, vote);
  chg_shim_keep_context(own);
  return votes;
}

uint64_t chg_shim_shuffle_among(uint64_t lanes, uint64_t value, uint32_t lane) {
  const context_t *own = context();
  value = chg_shim_shuffle_marker(own->self, lanes, value, lane);
  chg_shim_keep_context(own);
  return value;
}

uint64_t chg_shim_shuffle_64(uint64_t value, uint32_t lane) {
  return chg_shim_shuffle_among(UINT64_MAX, value, lane);
}

uint32_t chg_shim_shuffle_32(uint32_t value, uint32_t lane) {
  return (uint32_t)chg_shim_shuffle_64(value, lane);
}

uint64_t chpl_gpu_ballot(bool vote) {
  return chg_shim_ballot_among(UINT64_MAX, vote);
}

void chpl_gpu_force_warp_sync(unsigned mask) {
  chg_shim_ballot_among(
      mask == UINT32_MAX ? UINT64_MAX : (uint64_t)mask << (chpl_gpu_lane_id() & 32), false);
}

uint64_t chg_shim_long_clock(void) {
  return context()->self->services->clock();
}

unsigned chpl_gpu_clock(int32_t ln, int32_t fn) {
  (void)ln;
  (void)fn;
  return (unsigned)chg_shim_long_clock();
}

void chg_shim_stop(void) {
  cpu_thread_t *self = context()->self;
  self->services->stop_block(self);
  __builtin_unreachable();
}

/* ---- Warp operations of split kernels ----
 * Each runs between two regions. `masks` has the lanes of each gang that take part, or is NULL if
 * all do. Each row of the block starts a new gang. */

#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

enum { PRESENCE_WORDS = MEETING_PLACES / 32 + 1 };

/* Sets a bit for each rank that takes part, and gives the number of threads. */
static __attribute__((noinline)) uint32_t find_present(uint32_t present[PRESENCE_WORDS],
                                                       const cpu_thread_t *self,
                                                       const uint16_t *masks, uint32_t lanes) {
  uint32_t width = self->block_dim[AXIS_X];
  uint32_t threads = width * self->block_dim[AXIS_Y] * self->block_dim[AXIS_Z];
  __builtin_memset(present, 0, PRESENCE_WORDS * sizeof *present);
  if (!masks) {
    __builtin_memset(present, 0xff, threads / 32 * sizeof *present);
    present[threads / 32] = (1U << threads % 32) - 1;
    return threads;
  }
  ROLLED for (uint32_t row = 0; row < threads; row += width) {
    ROLLED for (uint32_t rank = row; rank < row + width; rank += lanes, masks++) {
      if (!*masks)
        continue;
      uint64_t bits = (uint64_t)*masks << rank % 32;
      present[rank / 32] |= (uint32_t)bits;
      present[rank / 32 + 1] |= (uint32_t)(bits >> 32);
    }
  }
  return threads;
}

/* Runs the statement for each warp, with the rank of its `first` lane and the lanes that are
 * `here`. */
#define FOR_EACH_WARP(statement)                                                                   \
  uint32_t present[PRESENCE_WORDS], size = self->warp_size;                                        \
  uint32_t threads = find_present(present, self, masks, lanes);                                    \
  ROLLED for (size_t first = 0; first < threads; first += size) {                                  \
    uint64_t here =                                                                                \
        present[first / 32] | (size > 32 ? (uint64_t)present[first / 32 + 1] << 32 : 0);           \
    statement;                                                                                     \
  }

#define FOR_EACH_LANE(lane, lanes)                                                                 \
  for (uint64_t rest = (lanes), lane; rest && ((lane) = (uint64_t)__builtin_ctzll(rest), true);    \
       rest &= rest - 1)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_SHUFFLE(bits, T, member)                                                            \
  static void exchange_##bits(T *results, const T *values, const uint32_t *sources, uint64_t here, \
                              uint32_t size) {                                                     \
    if (here == UINT64_MAX >> (64 - size)) {                                                       \
      _Pragma("clang loop unroll_count(8) vectorize(disable)") for (size_t lane = 0;               \
                                                                    lane < (size & ~7U); lane++)   \
          results[lane] = values[sources[lane] & (size - 1)];                                      \
      return;                                                                                      \
    }                                                                                              \
    ROLLED FOR_EACH_LANE(lane, here) {                                                             \
      uint32_t source = sources[lane] & (size - 1);                                                \
      results[lane] = values[here >> source & 1 ? source : lane];                                  \
    }                                                                                              \
  }                                                                                                \
  __attribute__((noinline)) void chg_shim_meet_##bits(                                             \
      meeting_t *meeting, const cpu_thread_t *self, const uint16_t *masks, uint32_t lanes) {       \
    FOR_EACH_WARP(exchange_##bits(&meeting->results.member[first], &meeting->values.member[first], \
                                  &meeting->sources[first], here, size))                           \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SHUFFLE(32, uint32_t, narrow)
DEFINE_SHUFFLE(64, uint64_t, wide)

static void count_votes(uint64_t *results, const uint32_t *votes, uint64_t here, uint32_t size) {
  if (!here)
    return;
  uint64_t ayes = 0;
  ROLLED FOR_EACH_LANE(lane, here) {
    ayes |= (uint64_t)(votes[lane] != 0) << lane;
  }
  for (size_t lane = 0; lane < (size & ~31U); lane++)
    results[lane] = ayes;
}

__attribute__((noinline)) void chg_shim_meet_to_vote(meeting_t *meeting, const cpu_thread_t *self,
                                                     const uint16_t *masks, uint32_t lanes) {
  FOR_EACH_WARP(count_votes(&meeting->results.wide[first], &meeting->sources[first], here, size))
}

/* ---- Entries of kernels that are not split: each is one of these, with its functions inlined ----
 */

/* Runs one thread. `guards_hold` promises what guards_t found. */
typedef void thread_t(const void *parameters, cpu_thread_t *self, uint32_t x, uint32_t y,
                      uint32_t z, bool guards_hold);
/* Whether the threads from `x` to x + `others` all pass the checks that the kernel starts with. */
typedef bool guards_t(const void *parameters, cpu_thread_t *self, uint32_t x, uint32_t y,
                      uint32_t z, uint32_t others);

void chg_shim_run_thread(const void *parameters, cpu_thread_t *self, thread_t *thread,
                         guards_t *guards) {
  (void)guards;
  thread(parameters, self, self->thread[AXIS_X], self->thread[AXIS_Y], self->thread[AXIS_Z], false);
}

enum { SHORTEST_STRETCH = 8 };

#define RUN_THREADS(loop_pragma, count, guards_hold)                                               \
  _Pragma(loop_pragma) for (uint32_t own = x; own < x + (count); own++)                            \
      thread(parameters, self, own, y, z, guards_hold)

/* A stretch whose guards hold runs ONCE, or in TURNS as compiler/lower/cpu_guards.c describes. */
#define BEGIN_ONCE cpu_thread_t *self = block
#define RUN_ONCE(loop_pragma) RUN_THREADS(loop_pragma, length, true)

#define BEGIN_TURNS                                                                                \
  turns_t turns = {.self = *block};                                                                \
  cpu_thread_t *self = &turns.self
#define RUN_TURNS(loop_pragma)                                                                     \
  ROLLED for (; turns.gain < turns.room; turns.gain += turns.step) {                               \
    uint64_t left = turns.room - turns.gain;                                                       \
    uint32_t count = left < length ? (uint32_t)left : length;                                      \
    RUN_THREADS(loop_pragma, count, true);                                                         \
  }                                                                                                \
  turns.gain = 0

/* A stretch of a row in which some thread fails the guards is halved, down to a few threads. One
 * loop goes through all the rows, since each level of a nest takes LLVM long. */
#define DEFINE_RUN_BLOCK(name, way, loop_pragma)                                                   \
  void name(const void *parameters, cpu_thread_t *block, thread_t *thread, guards_t *guards) {     \
    BEGIN_##way;                                                                                   \
    uint32_t width = self->row_length, x = 0, y = 0, z = 0, length = width;                        \
    do {                                                                                           \
      __builtin_assume(x < CPU_MOST_JOINED_THREADS && length - 1 < CPU_MOST_JOINED_THREADS);       \
      if (guards(parameters, self, x, y, z, length - 1)) {                                         \
        RUN_##way(loop_pragma);                                                                    \
        x += length;                                                                               \
        length *= 4;                                                                               \
      } else if (length > SHORTEST_STRETCH) {                                                      \
        length = (length / 2 + SHORTEST_STRETCH - 1) / SHORTEST_STRETCH * SHORTEST_STRETCH;        \
      } else {                                                                                     \
        RUN_THREADS("clang loop unroll(disable) vectorize(disable)", length, false);               \
        x += length;                                                                               \
      }                                                                                            \
      bool ends_row = x == width, ends_plane = y + ends_row == self->block_dim[AXIS_Y];            \
      x = ends_row ? 0 : x;                                                                        \
      y = ends_plane ? 0 : y + ends_row;                                                           \
      z += ends_plane;                                                                             \
      length = !ends_row && length < width - x ? length : width - x;                               \
    } while (z < self->block_dim[AXIS_Z]);                                                         \
  }

DEFINE_RUN_BLOCK(chg_shim_run_block, ONCE, "nounroll")
DEFINE_RUN_BLOCK(chg_shim_run_independent_threads, ONCE, "clang loop vectorize(assume_safety)")
DEFINE_RUN_BLOCK(chg_shim_run_turns, TURNS, "nounroll")
DEFINE_RUN_BLOCK(chg_shim_run_independent_turns, TURNS, "clang loop vectorize(assume_safety)")

/* The C library's own lgamma writes the program's `signgam`, which threads would race on. */
double lgamma_r(double x, int *sign);
float lgammaf_r(float x, int *sign);

double lgamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

float lgammaf(float x) {
  int sign;
  return lgammaf_r(x, &sign);
}
