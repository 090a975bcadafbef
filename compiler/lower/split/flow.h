/* How the threads of a gang move through a function, and how its values differ between them.
 *
 * A gang is a run of threads along x that execute together, one in each lane of a vector. */
#ifndef CHG_SPLIT_FLOW_H
#define CHG_SPLIT_FLOW_H

#include "compiler/lower/cpu.h"

/* The parameters of a kernel's copies, which start like a thread_t's. A region's slots follow. */
enum { PARAM_RANK = PARAM_GUARDS_HOLD, PARAM_LOCALS, PARAM_MEETING, FIXED_PARAMS };

/* No function of a kernel file has a blank in its name. The first marker takes a wait_kind_t. The
 * second ends a region, and takes the number of the next and the values that live on into it. */
#define WAIT_MARKER "chg wait"
#define EXIT_MARKER "chg exit"

enum { NO_NODE = -1 };

/* ---- graph.c ---- */

typedef struct {
  LLVMBasicBlockRef block;
  int next[2]; /* as its terminator has them, or NO_NODE; a return leads to graph_t.count */
  int loop;    /* the header of the innermost loop that holds it, or NO_NODE */
  int outer;   /* for a header, that of the loop around its own */
  unsigned depth;
  bool is_doomed; /* a thread that gets here halts, and so ends its block */
} node_t;

/* Every edge leads to a later node, except for one to each loop's header from its last node. */
typedef struct {
  LLVMValueRef function;
  node_t *nodes;
  int count;
  unsigned value_count;
  value_map_t numbers; /* of blocks, and of parameters and instructions, plus 1 */
} graph_t;

/* False if the function has a loop with several entries or latches, or very many blocks. */
bool chg_graph_make(graph_t *graph, LLVMValueRef function);
void chg_graph_free(graph_t *graph);
/* These give -1 for a constant, and for what cannot be reached. */
int chg_value_number(const graph_t *graph, LLVMValueRef value);
int chg_node_of(const graph_t *graph, LLVMValueRef instruction);
LLVMValueRef chg_incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from);

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
#define EACH_IN_BLOCK(item, block)                                                                 \
  EACH_IN_LIST(item, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- effects.c ---- */

typedef enum {
  EFFECT_NONE,
  EFFECT_READS,
  EFFECT_WRITES,
  EFFECT_PER_THREAD, /* each thread must do it, but learns nothing of the others by it */
  EFFECT_UPDATES,    /* a relaxed atomic update whose result is used */
  EFFECT_UNKNOWN,    /* it may order memory, or wait */
} effect_t;

effect_t chg_effect_of(LLVMValueRef instruction);
/* A hint says something of one thread, which may not hold once several share a function. */
bool chg_is_hint(LLVMValueRef instruction);
bool chg_is_division(LLVMValueRef instruction);
bool chg_is_min_or_max(LLVMValueRef instruction);
/* The parameter buffer and the cpu_thread_t stay as they are while a block runs. */
bool chg_reads_fixed_memory(LLVMValueRef load);
/* Gives PARAM_BUFFER or PARAM_SELF for such a load, and -1 for any other. */
int chg_fixed_place(LLVMValueRef load, uint64_t *offset);
/* Whether the threads may be switched anywhere: none can hold a lock, or the context's slot. */
bool chg_can_interleave(const graph_t *graph);
/* Moves a cheap computation on the function's parameters, with its operands, to the end of `block`,
 * which is the first. False if `value` is not one. */
bool chg_hoist(LLVMValueRef value, LLVMBasicBlockRef block);

/* ---- affine.c, flow.c ---- */

/* A value is affine if it is a base plus the lane times a stride, modulo its width, in each lane
 * whose thread computes it. A later kind promises less. */
typedef enum {
  SHAPE_UNSEEN,
  SHAPE_EXACT,    /* it is affine */
  SHAPE_USUAL,    /* it is if a check holds, which fails only where an integer wraps */
  SHAPE_POSSIBLE, /* it is if a check holds, which may often fail */
  SHAPE_VARYING,
} shape_kind_t;

typedef struct {
  shape_kind_t kind;
  bool is_assumed; /* it is exact since the gang starts again elsewhere if its check fails */
  int64_t stride;
} shape_t;

static inline bool is_uniform(shape_t shape) {
  return shape.kind == SHAPE_EXACT && shape.stride == 0;
}

static inline bool is_checked(shape_t shape) {
  return shape.kind == SHAPE_USUAL || shape.kind == SHAPE_POSSIBLE;
}

/* Whether an address seems to be that of one element, or of neighbours of this size. */
static inline bool chg_is_run(shape_t shape, int64_t size) {
  return shape.kind != SHAPE_VARYING &&
         (!shape.stride || shape.stride == size || shape.stride == -size);
}

/* Whether it is that of one member in each of some small records, which lie side by side. */
static inline bool chg_is_member(shape_t shape, int64_t size) {
  enum { MOST_MEMBERS = 4 };
  return shape.kind == SHAPE_EXACT && shape.stride > size && shape.stride % size == 0 &&
         shape.stride <= MOST_MEMBERS * size;
}

typedef enum {
  FLOW_COMMON, /* as the next, but what threads read from memory may differ */
  FLOW_BLOCK,  /* as if the whole block were a gang; values are uniform or varying */
  FLOW_MASKED, /* any lanes of a gang */
  FLOW_FULL,   /* all its lanes, with checks assumed until it first has an effect */
  FLOW_SCALAR, /* one thread, in which everything is uniform */
} flow_mode_t;

/* A gang always runs the earliest node at which any of its threads stands. */
typedef struct {
  const graph_t *graph;
  flow_mode_t mode;
  unsigned lanes;
  shape_t *shapes; /* by value number */
  /* For each node, a set of the later nodes at which other threads may stand while it runs. */
  uint64_t *pending;
  bool *is_joined;    /* threads may reach the node by several edges or turns before it runs */
  bool *may_be_empty; /* the gang may come to the node with no thread there */
} flow_t;

/* `slots` has the shapes of the parameters past the fixed ones. */
void chg_flow_make(flow_t *flow, const graph_t *graph, flow_mode_t mode, unsigned lanes,
                   const shape_t *slots);
void chg_flow_free(flow_t *flow);
shape_t chg_shape_of(const flow_t *flow, LLVMValueRef value);
shape_t chg_meet_shapes(shape_t a, shape_t b);
bool chg_has_uniform_operands(const flow_t *flow, LLVMValueRef instruction);
bool chg_is_pending(const flow_t *flow, int node, int other);
/* The earliest of the nodes that are pending at `node`, or NO_NODE. */
int chg_first_pending(const flow_t *flow, int node);
/* Where the gang goes from `node` when its threads there go to `a` and `b`, or NO_NODE. */
int chg_next_node(const flow_t *flow, int node, int a, int b);
/* Whether the threads at a node may go two ways, neither of them to a halt. */
bool chg_diverges(const flow_t *flow, int node);

/* The shape of arithmetic whose operands are not all uniform. */
shape_t chg_affine_shape(const flow_t *flow, LLVMValueRef instruction);
/* Builds that shape's check, given the bases of the first two operands. NULL if it needs none. */
LLVMValueRef chg_affine_check(const flow_t *flow, LLVMBuilderRef builder, LLVMValueRef instruction,
                              const LLVMValueRef bases[2]);

#endif
