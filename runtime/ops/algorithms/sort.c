/* The sorts: which kernels run, and between which arrays. */
#include "runtime/ops/algorithms/algorithms.h"
#include "runtime/ops/algorithms/radix.h"

enum {
  CHUNKS_PER_CORE = 4,
  COUNT_BLOCKS_PER_MULTIPROCESSOR = 3,
  SCRATCH_ALIGNMENT = 256,
};
enum { KEYS_IN, KEYS_OUT, VALUES_IN, VALUES_OUT };

extern chpl_gpu_image_t *chg_sort_image, *chg_sort_few_image, *chg_sort_chunks_image,
    *chg_gather_image;
static builtin_t count_digits = {.image = &chg_sort_image, .name = "chg_sort_count"};
static builtin_t narrow_tiles = {.image = &chg_sort_image, .name = "chg_sort_narrow_tiles"};
static builtin_t wide_tiles = {.image = &chg_sort_image, .name = "chg_sort_wide_tiles"};
static builtin_t by_rank = {.image = &chg_sort_few_image, .name = "chg_sort_by_rank"};
static builtin_t count_chunks = {.image = &chg_sort_chunks_image, .name = "chg_sort_count_chunks"};
static builtin_t move_chunks = {.image = &chg_sort_chunks_image, .name = "chg_sort_move_chunks"};
static builtin_t number = {.image = &chg_gather_image, .name = "chg_sort_number"};
static builtin_t gather = {.image = &chg_gather_image, .name = "chg_sort_gather"};

/* The passes of a sort. They write the spare arrays and the outputs in turn, and end with the
 * outputs. */
typedef struct {
  sort_job_t whole;
  uint32_t passes;
  char *tables, *spare_keys, *spare_values;
} sort_plan_t;

static status_t make_room(call_t *call, sort_plan_t *plan, size_t table_bytes) {
  size_t spares = plan->passes > 1 ? plan->whole.n : 0;
  size_t tables = round_up(table_bytes, SCRATCH_ALIGNMENT);
  size_t keys = round_up(spares * plan->whole.key.width, SCRATCH_ALIGNMENT);
  TRY(chg_call_scratch(call, tables + keys + spares * plan->whole.value_width, &plan->tables));
  plan->spare_keys = plan->tables + tables;
  plan->spare_values = plan->spare_keys + keys;
  return CHPL_GPU_OK;
}

static sort_job_t job_of_pass(const sort_plan_t *plan, uint32_t pass) {
  sort_job_t job = plan->whole;
  bool writes_spares = (plan->passes - pass) % 2 == 0;
  job.pass = pass;
  if (pass > 0) {
    job.keys_in = writes_spares ? job.keys_out : plan->spare_keys;
    job.values_in = writes_spares ? job.values_out : plan->spare_values;
  }
  if (writes_spares) {
    job.keys_out = plan->spare_keys;
    job.values_out = plan->spare_values;
  }
  return job;
}

static status_t sort_chunks(call_t *call, sort_plan_t *plan) {
  uint64_t n = plan->whole.n, cores = call->queue->device->info.multiprocessors;
  chunk_sort_job_t job = {.chunk =
                              chg_chunk_length(n, plan->whole.key.width, CHUNKS_PER_CORE * cores)};
  geometry_t geometry = {divide_up(n, job.chunk), 1, 0};
  TRY(make_room(call, plan, geometry.blocks * sizeof *job.counts));
  job.counts = (void *)plan->tables;
  for (uint32_t pass = 0; pass < plan->passes; pass++) {
    job.sort = job_of_pass(plan, pass);
    TRY(chg_call_launch(call, &count_chunks, geometry, &job));
    TRY(chg_call_launch(call, &move_chunks, geometry, &job));
  }
  return CHPL_GPU_OK;
}

static status_t count_all_digits(call_t *call, const count_job_t *job) {
  uint64_t enough = COUNT_BLOCKS_PER_MULTIPROCESSOR * call->queue->device->info.multiprocessors;
  uint64_t blocks = MIN(divide_up(job->n, COUNT_THREADS * COUNTED_PER_THREAD),
                        MAX(enough, divide_up(job->n, INT32_MAX))); /* a block counts in 32 bits */
  TRY(chg_submit(call->queue, SET_COMMAND(job->tables, 0, sizeof *job->tables)));
  return chg_call_launch(call, &count_digits, (geometry_t){blocks, COUNT_THREADS, 0}, job);
}

static status_t sort_tiles(call_t *call, sort_plan_t *plan) {
  const sort_job_t *whole = &plan->whole;
  bool is_wide = whole->key.width == 8;
  uint32_t tile = SORT_THREADS * (is_wide ? WIDE_KEYS_PER_THREAD : NARROW_KEYS_PER_THREAD);
  uint32_t shared = tile * ((is_wide ? 8U : 4U) + (whole->value_width ? 2U : 0U));
  uint64_t tiles = divide_up(whole->n, tile), portion = ((1U << STATE_SHIFT) - 1) / tile * tile;
  size_t table_bytes = round_up(sizeof(sort_tables_t), SCRATCH_ALIGNMENT);
  TRY(make_room(call, plan, table_bytes + tiles * DIGITS * sizeof(uint32_t)));
  sort_tables_t *tables = (void *)plan->tables;
  uint32_t(*words)[DIGITS] = (void *)(plan->tables + table_bytes);
  TRY(count_all_digits(call,
                       &(count_job_t){whole->key, whole->n, whole->keys_in, tables, words, tiles}));
  for (uint32_t pass = 0; pass < plan->passes; pass++) {
    const uint64_t *starts = tables->starts[pass];
    for (uint64_t first = 0; first < whole->n; first += portion) {
      tile_sort_job_t job = {job_of_pass(plan, pass),
                             starts,
                             tables->carried[first / portion % 2],
                             &tables->next_tile,
                             words + first / tile,
                             UINT32_MAX,
                             0};
      job.sort.n = MIN(portion, whole->n - first);
      job.sort.keys_in = (const char *)job.sort.keys_in + first * whole->key.width;
      if (whole->value_width)
        job.sort.values_in = (const char *)job.sort.values_in + first * whole->value_width;
      TRY(chg_call_launch(call, is_wide ? &wide_tiles : &narrow_tiles,
                          (geometry_t){divide_up(job.sort.n, tile), SORT_THREADS, shared}, &job));
      starts = job.next_starts;
    }
  }
  return CHPL_GPU_OK;
}

static status_t sort_words(call_t *call, sort_job_t job) {
  bool on_host = chg_runtime.backend->runs_on_host, are_few = !on_host && job.n <= MOST_RANKED_KEYS;
  if (are_few || job.key.width == 1) {
    TRY(chg_call_keep_apart(call, &job.keys_in, job.keys_out, job.n * job.key.width));
    TRY(chg_call_keep_apart(call, &job.values_in, job.values_out, job.n * job.value_width));
  }
  if (are_few) {
    uint64_t per_block = RANK_THREADS / call->queue->device->info.warp_size * RANKED_PER_WARP;
    return chg_call_launch(call, &by_rank,
                           (geometry_t){divide_up(job.n, per_block), RANK_THREADS, 0}, &job);
  }
  sort_plan_t plan = {.whole = job, .passes = job.key.width};
  return on_host ? sort_chunks(call, &plan) : sort_tiles(call, &plan);
}

static status_t sort_places_and_gather(call_t *call, sort_job_t job, size_t value_size) {
  uint64_t bits =
      sizeof(uint64_t) | value_size | (uintptr_t)job.values_in | (uintptr_t)job.values_out;
  uint32_t word_width = (uint32_t)(bits & -bits);
  char *places;
  TRY(chg_call_scratch(call, job.n * sizeof(uint64_t), &places));
  gather_job_t values = {
      (void *)places, job.n, job.values_in, job.values_out, value_size / word_width, word_width, 0};
  TRY(chg_call_keep_apart(call, &values.in, values.out, job.n * value_size));
  TRY(chg_builtin_launch(call->queue, &number, job.n, (const void *[]){&values}, false));
  job.values_in = job.values_out = places;
  job.value_width = sizeof(uint64_t);
  TRY(sort_words(call, job));
  return chg_builtin_launch(call->queue, &gather, job.n * values.words, (const void *[]){&values},
                            false);
}

static status_t run(call_t *call, element_t key, size_t value_size, size_t n) {
  TRY(chg_call_open(call, "sort"));
  char *const *at = call->reached;
  sort_job_t job = {key, n, at[KEYS_IN], at[VALUES_IN], at[KEYS_OUT], at[VALUES_OUT], .pass = 0};
  if ((value_size == 4 || value_size == 8) &&
      ((uintptr_t)job.values_in | (uintptr_t)job.values_out) % value_size == 0)
    job.value_width = (uint32_t)value_size;
  TRY(job.value_width == value_size ? sort_words(call, job)
                                    : sort_places_and_gather(call, job, value_size));
  return chg_call_deliver(call);
}

static status_t sort(task_t *task, chpl_gpu_type_t type, bool descends, void *keys_out,
                     const void *keys_in, size_t value_size, void *values_out,
                     const void *values_in, size_t n) {
  element_t key;
  TRY(chg_require_running(task));
  TRY(chg_element_of(type, &key));
  if (descends)
    key.flip ^= wrapped(UINT64_MAX, key.width);
  call_t call = {
      task, .operand_count = value_size ? 4 : 2,
      .operands = {
          [KEYS_IN] = {"the sort's input", keys_in, n, key.width, key.width, OPERAND_INPUT},
          [KEYS_OUT] = {"the sort's output", keys_out, n, key.width, key.width, OPERAND_OUTPUT},
          [VALUES_IN] = {"the sort's input of values", values_in, n, value_size, 1, OPERAND_INPUT},
          [VALUES_OUT] = {"the sort's output of values", values_out, n, value_size, 1,
                          OPERAND_OUTPUT}}};
  return n ? chg_call_close(&call, run(&call, key, value_size, n)) : CHPL_GPU_OK;
}

chpl_gpu_status_t chpl_gpu_sort_pairs(chpl_gpu_type_t key_type, void *keys_out, const void *keys_in,
                                      size_t value_size, void *values_out, const void *values_in,
                                      size_t n, int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(
      task, sort(task, key_type, false, keys_out, keys_in, value_size, values_out, values_in, n));
}

chpl_gpu_status_t chpl_gpu_sort(chpl_gpu_type_t type, void *out, const void *in, size_t n,
                                int32_t ln, int32_t fn) {
  return chpl_gpu_sort_pairs(type, out, in, 0, NULL, NULL, n, ln, fn);
}

chpl_gpu_status_t chpl_gpu_sort_pairs_descending(chpl_gpu_type_t key_type, void *keys_out,
                                                 const void *keys_in, size_t value_size,
                                                 void *values_out, const void *values_in, size_t n,
                                                 int32_t ln, int32_t fn) {
  task_t *task = chg_enter(ln, fn);
  return chg_leave(
      task, sort(task, key_type, true, keys_out, keys_in, value_size, values_out, values_in, n));
}

chpl_gpu_status_t chpl_gpu_sort_descending(chpl_gpu_type_t type, void *out, const void *in,
                                           size_t n, int32_t ln, int32_t fn) {
  return chpl_gpu_sort_pairs_descending(type, out, in, 0, NULL, NULL, n, ln, fn);
}
