/* Tries to split each kernel of a module. LLVM's passes run on whole modules, so all the kernels go
 * through each stage together. */
#include "compiler/lower/split/split.h"
#include "gpu/kernel_abi.h"

#include <stdlib.h>

void chg_run_passes_on(const cpu_unit_t *unit, bool (*is_chosen)(LLVMValueRef),
                       const char *passes) {
  static const char hidden[] = "chpl-gpu-hidden"; /* it lasts if a pass makes a function again */
  EACH_FUNCTION(function, unit->ir) {
    if (LLVMIsDeclaration(function) || is_chosen(function) ||
        chg_ir_attribute(function, LLVMAttributeFunctionIndex, "optnone"))
      continue;
    chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, "optnone", 0);
    chg_ir_add_text_attribute(function, hidden, "");
  }
  /* An unrolled loop's remainder is one more branch to guess, and a thread's loops are short. */
  chg_ir_optimise(unit->ir, unit->machine, passes, false);
  EACH_FUNCTION(function, unit->ir) {
    if (!chg_cpu_is_marked(function, hidden))
      continue;
    chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    LLVMRemoveStringAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, hidden,
                                     sizeof hidden - 1);
  }
}

/* ---- Splitting ---- */

static bool is_copy(LLVMValueRef function) {
  return chg_starts_with(chg_ir_name(function), "chg part");
}

/* A wait in a function that was not inlined needs a stack for each thread. */
static bool waits_only_itself(const cpu_unit_t *unit, LLVMValueRef thread,
                              const value_map_t *waiters) {
  bool may_point_to_waiter = false;
  EACH_FUNCTION(function, unit->ir) {
    may_point_to_waiter |= chg_map_get(waiters, function) && chg_ir_is_address_taken(function);
  }
  EACH_INSTRUCTION(call, thread) {
    LLVMValueRef callee = chg_ir_callee(call);
    if (callee ? chg_map_get(waiters, callee) && !chg_cpu_is_wait(callee)
               : may_point_to_waiter && chg_ir_is_indirect_call(call))
      return false;
  }
  return true;
}

static void discard(split_t *split) {
  for (region_t *region = split->regions; region && region < split->regions + split->region_count;
       region++) {
    for (size_t i = 0; i < COUNT_OF(region->flows); i++)
      chg_flow_free(&region->flows[i]);
    chg_graph_free(&region->graph);
    if (region->function)
      LLVMDeleteFunction(region->function);
    free(region->slots);
    free(region->exits);
  }
  if (split->whole)
    LLVMDeleteFunction(split->whole);
  free(split->regions);
  free(split->slots);
  free(split->may_coexist);
  *split = (split_t){.unit = split->unit, .kernel = split->kernel, .thread = split->thread};
}

/* Long rows fill wider gangs, which share the cost of a short loop's turn among more threads. A
 * division is done lane by lane, and gains nothing. */
static void choose_lanes(split_t *split) {
  enum { SHORT_THREAD = 100 };
  split->joins_rows = chg_joins_rows(split->unit, split->kernel);
  bool is_wide = split->joins_rows && chg_length_of(split->thread) <= SHORT_THREAD;
  EACH_INSTRUCTION(instruction, split->thread) {
    is_wide &= !chg_is_division(instruction) || LLVMIsAConstant(LLVMGetOperand(instruction, 1));
  }
  split->lanes = is_wide ? MOST_LANES : split->unit->vectors.lanes;
}

static bool cut(split_t *split, bool with_steps) {
  choose_lanes(split);
  if (!chg_place_locals(split) || !chg_expand_waits(split))
    return false;
  graph_t graph;
  bool is_ordered = chg_graph_make(&graph, split->whole);
  if (is_ordered && with_steps)
    chg_add_steps(split, &graph);
  chg_graph_free(&graph);
  if (!is_ordered || !chg_cut_regions(split))
    return false;
  LLVMDeleteFunction(split->whole);
  split->whole = NULL;
  return true;
}

/* With AVX-512, LLVM masks a whole vector of bytes or shorts, of which a gang fills only a part. */
static bool suits_llvms_masks(const split_t *split, const region_t *region) {
  EACH_INSTRUCTION(store, region->function) {
    if (LLVMIsAStoreInst(store) &&
        chg_ir_size(split->unit->ir, LLVMTypeOf(LLVMGetOperand(store, 0))) >= 4)
      return false;
  }
  return split->unit->vectors.has_scatters;
}

/* LLVM vectorises a plain loop over threads very well, if each is straight code that works out its
 * addresses by sums and products, and neighbours take the same branches. */
static bool suits_plain_loop(const split_t *split) {
  const region_t *region = &split->regions[split->region_count - 1];
  bool may_diverge = suits_llvms_masks(split, region);
  for (int n = 0; n < region->graph.count; n++) {
    if (region->graph.nodes[n].depth ||
        (!may_diverge && chg_diverges(&region->flows[FLOW_FULL], n)))
      return false;
    EACH_IN_BLOCK(address, region->graph.nodes[n].block) {
      shape_kind_t kind = chg_shape_of(&region->flows[FLOW_MASKED], address).kind;
      if (LLVMIsAGetElementPtrInst(address) && kind >= SHAPE_POSSIBLE &&
          chg_shape_of(&region->flows[FLOW_FULL], address).kind != SHAPE_VARYING)
        return false;
    }
  }
  return chg_cpu_is_independent(split->thread);
}

/* Marks the thread for a plain loop, if that suits it. Each turn of a grid-stride loop can be one
 * too, but needs long rows, since nothing then prefetches. A long turn does better in wide gangs.
 */
static bool takes_plain_loop(const split_t *split) {
  enum { LONGEST_TURN = 60 };
  bool has_turns = split->region_count == 2 && split->step_count == 1 && split->joins_rows;
  if ((split->region_count > 1 && !has_turns) || split->kernel->flags & KERNEL_COOPERATES ||
      !suits_plain_loop(split) || (has_turns && !chg_can_split_turns(split->thread)))
    return false;
  bool moves_records = chg_moves_records(&split->regions[has_turns]);
  if (has_turns && !moves_records && chg_length_of(split->thread) > LONGEST_TURN)
    return false;
  if (has_turns)
    chg_ir_add_text_attribute(split->thread, TURNS_ATTRIBUTE, "");
  if (moves_records)
    chg_ir_add_text_attribute(split->thread, RECORDS_ATTRIBUTE, "");
  return true;
}

static bool is_worth_it(const split_t *split) {
  const region_t *first = &split->regions[0];
  if (split->region_count > 1 || split->kernel->flags & KERNEL_COOPERATES)
    return true;
  return !first->is_scalar && LLVMGetFirstUse(LLVMGetParam(first->function, PARAM_X));
}

/* Tries those that have a thread. It leaves one only to those that may do better without steps. */
static void try_all(split_t *splits, LLVMValueRef *threads, bool with_steps) {
  const cpu_unit_t *unit = splits->unit;
  size_t count = unit->module->kernel_count;
  bool any = false;
  for (split_t *split = splits; split < splits + count; split++) {
    if (split->thread)
      chg_copy_thread(split);
    any |= split->thread != NULL;
  }
  if (!any)
    return;
  chg_run_passes_on(unit, is_copy, "function(mem2reg,lower-switch,adce,loop-simplify,lcssa)");
  bool *is_cut = chg_new_array(count, sizeof(bool));
  for (size_t i = 0; i < count; i++)
    is_cut[i] = splits[i].thread && cut(&splits[i], with_steps);
  chg_run_passes_on(unit, is_copy, "function(mem2reg,early-cse,adce,loop-simplify,lcssa)");
  for (size_t i = 0; i < count; i++) {
    split_t *split = &splits[i];
    bool is_planned = is_cut[i] && chg_plan(split);
    bool is_plain = is_planned && takes_plain_loop(split);
    bool is_split = is_planned && !is_plain && is_worth_it(split);
    if (is_split) {
      chg_add_block_entry(split);
      LLVMDeleteFunction(split->thread);
      threads[i] = NULL;
    }
    if (is_split || is_plain || !split->step_count)
      split->thread = NULL;
    discard(split);
  }
  free(is_cut);
}

void chg_cpu_split(const cpu_unit_t *unit, LLVMValueRef *threads) {
  size_t count = unit->module->kernel_count;
  split_t *splits = chg_new_array(count + 1, sizeof *splits);
  value_map_t waiters = {0};
  EACH_FUNCTION(function, unit->ir) {
    if (chg_cpu_is_wait(function))
      chg_ir_add_users(unit->ir, function, &waiters);
  }
  splits->unit = unit;
  for (size_t i = 0; i < count; i++) {
    const code_kernel_t *kernel = &unit->module->kernels[i];
    bool may_split =
        !(kernel->flags & KERNEL_GROWS_STACK) && waits_only_itself(unit, threads[i], &waiters);
    splits[i] = (split_t){.unit = unit, .kernel = kernel, .thread = may_split ? threads[i] : NULL};
  }
  chg_map_clear(&waiters);
  try_all(splits, threads, true);
  try_all(splits, threads, false);
  free(splits);
}

/* ---- The last optimisation ---- */

static bool is_split(LLVMValueRef function) {
  return chg_cpu_is_marked(function, GANGS_ATTRIBUTE);
}

static bool groups_records(LLVMValueRef function) {
  return chg_cpu_is_marked(function, RECORDS_ATTRIBUTE);
}

bool chg_cpu_any_groups_records(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    if (groups_records(function))
      return true;
  }
  return false;
}

static bool is_ordinary(LLVMValueRef function) {
  return !is_split(function) && !groups_records(function);
}

/* LLVM may group accesses only as records.c allows. */
void chg_cpu_optimise_the_rest(const cpu_unit_t *unit, const char *passes) {
  chg_run_passes_on(unit, is_ordinary, passes);
  if (!chg_cpu_any_groups_records(unit->ir))
    return;
  chg_ir_set_flag("enable-interleaved-mem-accesses", true);
  chg_run_passes_on(unit, groups_records, passes);
  chg_ir_set_flag("enable-interleaved-mem-accesses", false);
}

/* A split kernel was optimised as a thread, and is several times as long, so it is only tidied. */
void chg_cpu_tidy_split_kernels(const cpu_unit_t *unit) {
  chg_run_passes_on(unit, is_split,
                    "function(mem2reg,early-cse,adce,simplifycfg,instcombine<no-verify-fixpoint>,"
                    "loop-mssa(licm),early-cse,simplifycfg,sink)");
  if (unit->vectors.has_scatters)
    return;
  EACH_FUNCTION(function, unit->ir) {
    if (!is_split(function))
      continue;
    chg_cpu_widen_masks(unit, function);
    if (unit->vectors.has_masked_access) /* else LLVM makes a branch of each lane of a gather */
      chg_ir_add_text_attribute(function, "target-features", "+fast-gather");
  }
  chg_run_passes_on(unit, is_split, "function(adce)");
}
