/* Builds a region's code for one gang, in a kernel's entry. Whatever must outlast a node goes
 * through a variable, and LLVM makes the phis. */
#ifndef CHG_SPLIT_GANG_H
#define CHG_SPLIT_GANG_H

#include "compiler/lower/split/split.h"

/* An affine value has a base, a checked one also says whether it holds, and a varying one has
 * lanes. A checked phi or slot has lanes too, which count only when it does not hold. */
typedef enum { PART_BASE, PART_HOLDS, PART_LANES, PARTS } part_t;

typedef struct {
  LLVMValueRef parts[PARTS];
  LLVMValueRef variables[PARTS]; /* for other nodes to read */
  LLVMValueRef incoming[PARTS];  /* a phi's variables, which its edges write */
  LLVMValueRef vector;           /* what chg_vector_of gave, if in this epoch */
  unsigned epoch;
} built_value_t;

typedef struct {
  LLVMBasicBlockRef head, body_end;
  LLVMValueRef arrivals; /* a variable with the mask of the lanes that stand here */
} built_node_t;

/* What all of an entry's gangs share. */
typedef struct {
  const split_t *split;
  LLVMValueRef function;
  LLVMBuilderRef builder;
  unsigned lanes;
  LLVMValueRef *common;       /* a variable for each slot that is */
  LLVMValueRef masks[LEVELS]; /* each gang's lanes that stand at the level's wait, as 16 bits */
  LLVMValueRef waits[LEVELS]; /* variables with the number of that wait's region, or 0 */
  LLVMValueRef width;         /* of the block */
  /* Of the gang that is being built: */
  LLVMValueRef arguments[FIXED_PARAMS], number, frames[FRAME_KINDS];
  LLVMValueRef row_ends; /* a variable, set if the rest of the row is idle */
  LLVMValueRef staying;  /* a variable with the next mask of the region's own level */
} entry_t;

typedef struct {
  const entry_t *entry;
  LLVMBuilderRef builder;
  const region_t *region;
  const flow_t *flow;
  built_value_t *values;
  built_node_t *nodes;
  int node;
  unsigned prefetches;             /* under masks, so far */
  unsigned epoch;                  /* changes whenever built values may cease to dominate */
  LLVMValueRef first_mask, mask;   /* NULL for all lanes; a node runs only if some lane is on */
  LLVMValueRef lane, lane_of_doom; /* of the one thread that runs, if so; a variable for that */
  LLVMBasicBlockRef first, retreat, done;
} gang_t;

/* ---- values.c ---- */

LLVMBasicBlockRef chg_new_block(const entry_t *entry);
/* Goes on in a new block if the condition holds. */
void chg_branch_unless(const entry_t *entry, LLVMValueRef condition, LLVMBasicBlockRef otherwise);
/* The same for a condition that usually holds. */
void chg_expect(const entry_t *entry, LLVMValueRef condition, LLVMBasicBlockRef otherwise);
/* And for one that holds so often that LLVM should keep the branch. */
void chg_expect_surely(const entry_t *entry, LLVMValueRef condition, LLVMBasicBlockRef otherwise);
LLVMValueRef chg_get(const entry_t *entry, LLVMValueRef variable);
LLVMValueRef chg_integer(const entry_t *entry, unsigned bits, uint64_t value);
/* A variable that is `start` at each turn of a loop, or with NO_NODE at the region's start. */
LLVMValueRef chg_new_variable(gang_t *gang, int loop, LLVMValueRef start);
void chg_go_to(gang_t *gang, LLVMBasicBlockRef block);

LLVMTypeRef chg_part_type(const gang_t *gang, LLVMTypeRef type, part_t part);
built_value_t *chg_built(const gang_t *gang, LLVMValueRef value);
/* A value that is not checked always holds. */
LLVMValueRef chg_part_of(gang_t *gang, LLVMValueRef value, part_t part);
LLVMValueRef chg_broadcast(const gang_t *gang, LLVMValueRef scalar);
LLVMValueRef chg_vector_of(gang_t *gang, LLVMValueRef value);
/* `lane` is an integer of 32 bits. It may be NULL if the value is uniform. */
LLVMValueRef chg_lane_of(gang_t *gang, LLVMValueRef value, LLVMValueRef lane);
LLVMValueRef chg_advance(const gang_t *gang, LLVMValueRef base, int64_t stride, LLVMValueRef lane);
LLVMValueRef chg_clone_for_lane(gang_t *gang, LLVMValueRef instruction, LLVMValueRef lane);
/* A mask, or NULL for all lanes, as 32 bits. */
LLVMValueRef chg_bits_of(const gang_t *gang, LLVMValueRef mask);
LLVMValueRef chg_count_zeros(const entry_t *entry, const char *intrinsic, LLVMValueRef bits);

/* ---- widen.c ---- */

/* Computes every lane of an instruction that has no effect. */
LLVMValueRef chg_widen(gang_t *gang, LLVMValueRef instruction);
void chg_build_affine(gang_t *gang, LLVMValueRef instruction);
/* Gives an affine instruction's base, for these bases of its operands. */
LLVMValueRef chg_build_base(gang_t *gang, LLVMValueRef instruction, LLVMValueRef *bases);

/* ---- prefetch.c ---- */

/* For an address that runs upwards through neighbours. */
void chg_prefetch(gang_t *gang, LLVMValueRef address);

/* ---- accesses.c ---- */

typedef struct {
  LLVMBasicBlockRef head;
  LLVMValueRef left, lane;
} lane_loop_t;

/* A loop over the bits that are set, of which there is at least one. */
lane_loop_t chg_begin_lanes(gang_t *gang, LLVMValueRef bits);
void chg_end_lanes(gang_t *gang, lane_loop_t loop);
/* Each gives the lanes of the result, if there is one. The first runs the threads in order. */
LLVMValueRef chg_build_in_turn(gang_t *gang, LLVMValueRef instruction, bool is_rare);
LLVMValueRef chg_build_access(gang_t *gang, LLVMValueRef original);

/* ---- slots.c ---- */

/* Gives the parameters their values. `common` has those of the common slots as the region began. */
void chg_read_slots(gang_t *gang, const LLVMValueRef *common);
void chg_narrow_to_lane(gang_t *gang);
void chg_build_exit(gang_t *gang, LLVMValueRef exit);
LLVMValueRef chg_mask_place(const entry_t *entry, unsigned level);

/* ---- control.c ---- */

typedef struct {
  flow_mode_t mode;
  LLVMValueRef bits; /* the lanes that run, unless the mode is FLOW_FULL */
  const LLVMValueRef *common;
  LLVMBasicBlockRef retreat; /* for FLOW_FULL: where to go when a check fails */
  LLVMBasicBlockRef done;
} version_t;

void chg_build_region(const entry_t *entry, const region_t *region, const version_t *version);

#endif
