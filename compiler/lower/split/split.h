/* Turns a kernel into loops over the gangs of a block.
 *
 * A wait is a barrier, a warp operation, or a step: a place in a loop where threads take turns only
 * to use the cache well. A region is all the code from one wait, or the start, to the next. Each is
 * run for every thread that stands at its wait, and what lives across a wait is kept in a slot. Of
 * the waits at which threads stand, the one of the lowest level goes on: steps, then warp
 * operations, then barriers. The fibers do the same, so a split kernel is one of their schedules.
 */
#ifndef CHG_SPLIT_SPLIT_H
#define CHG_SPLIT_SPLIT_H

#include "compiler/lower/split/flow.h"
#include "gpu/kernel_abi.h"

typedef enum {
  WAIT_START,
  WAIT_STEP,
  WAIT_WARP,
  WAIT_SHUFFLE_32,
  WAIT_SHUFFLE_64,
  WAIT_BALLOT,
  WAIT_BARRIER,
} wait_kind_t;

enum { MOST_STEPS = 4, MOST_GUARDS = 8, MOST_LANES = 16, MOST_THREADS = 1024 };
/* Each step has a level of its own, below these. */
enum { WARP_LEVEL = MOST_STEPS, BARRIER_LEVEL, LEVELS };

/* A value is kept once for the block, or in each gang's frame as its shape requires. */
typedef struct {
  LLVMTypeRef type;
  bool is_common;
  bool is_agreed; /* the block's threads have one value, if they all use it */
  shape_t shape;
  uint64_t base, holds, lanes; /* offsets in the frame */
} slot_t;

/* A checked slot's lanes are seldom used, so they lie in a second frame, out of the cache's way. */
typedef enum { FRAME_USUAL, FRAME_SPARE, FRAME_KINDS } frame_kind_t;

static inline frame_kind_t chg_frame_of_lanes(const slot_t *slot) {
  return is_checked(slot->shape) ? FRAME_SPARE : FRAME_USUAL;
}

/* A comparison of x with a value of the block, which gives `passes` only up to some x. */
typedef struct {
  LLVMValueRef comparison;
  bool passes;
} guard_t;

typedef struct {
  wait_kind_t kind;
  unsigned level;
  LLVMBasicBlockRef start; /* in split_t.whole */
  unsigned *slots, slot_count;
  LLVMValueRef function;
  graph_t graph;
  flow_t flows[FLOW_SCALAR + 1];
  LLVMValueRef *exits; /* for each region, the call that leads to it, or NULL */
  bool is_scalar;
  bool lacks_masks;  /* unless a gang is full and its checks hold, its threads run one at a time */
  bool shares_gangs; /* a gang's other lanes may stand at other waits */
  /* Whether those that fail all the guards do nothing that the first of them does not. */
  bool has_idle_threads;
  guard_t guards[MOST_GUARDS];
  unsigned guard_count;
} region_t;

typedef struct {
  const cpu_unit_t *unit;
  const code_kernel_t *kernel;
  LLVMValueRef thread, whole; /* `whole` is a copy, which is cut up */
  unsigned lanes;
  region_t *regions;
  unsigned region_count, step_count;
  slot_t *slots;
  unsigned slot_count;
  bool *may_coexist;    /* for two regions, whether threads may stand at both waits at once */
  bool joins_rows;      /* its "block" may be several, side by side */
  bool keeps_everyone;  /* every thread of the block runs each region that is run */
  uint64_t local_bytes; /* of one thread's local variables */
  unsigned local_alignment;
  uint64_t frame_bytes[FRAME_KINDS];
} split_t;

static inline bool *coexistence(const split_t *split, unsigned a, unsigned b) {
  return &split->may_coexist[a * split->region_count + b];
}

/* Each row starts a new gang, and a block may have as many rows as threads. */
static inline uint64_t chg_most_gangs(const split_t *split) {
  return MOST_THREADS + (split->joins_rows ? CPU_MOST_JOINED_THREADS / split->lanes : 0);
}

static inline uint64_t chg_round_up(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/* What an exit leaves in the next region's slot number `index`, or NULL if that stays as it is. */
LLVMValueRef chg_written_value(const split_t *split, const region_t *from, unsigned to,
                               unsigned index);

/* ---- split.c, flatten.c, rows.c ---- */

void chg_run_passes_on(const cpu_unit_t *unit, bool (*is_chosen)(LLVMValueRef), const char *passes);
bool chg_joins_rows(const cpu_unit_t *unit, const code_kernel_t *kernel);

/* ---- copy.c ---- */

/* Both copies keep values in variables, which LLVM must then promote. */
void chg_copy_thread(split_t *split);
/* `values` has what each slot holds. */
void chg_copy_region(const split_t *split, region_t *region, const LLVMValueRef *values);

/* ---- waits.c, steps.c, regions.c, in the order of their use. False means that it stays whole ----
 */

bool chg_place_locals(split_t *split);
bool chg_expand_waits(split_t *split);
void chg_add_wait(LLVMBuilderRef builder, wait_kind_t kind);
void chg_add_steps(split_t *split, const graph_t *graph);
bool chg_cut_regions(split_t *split);

/* ---- plan.c, costs.c, records.c, guards.c ---- */

bool chg_plan(split_t *split);
bool chg_has_vector_form(LLVMTypeRef type);
/* Whether a call is of an intrinsic that works lane by lane, on the type of its result. */
bool chg_is_lane_wise(LLVMValueRef call);
/* Whether most of a region's work is to load and store the members of small records, which
 * LLVM may then group. The region must have no loop. */
bool chg_moves_records(const region_t *region);
void chg_choose_versions(const split_t *split, region_t *region);
void chg_find_guards(const split_t *split, region_t *region);

/* ---- block.c ---- */

void chg_add_block_entry(const split_t *split);

#endif
