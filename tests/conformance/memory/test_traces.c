/* Random use of the pool against a model: by one task, and by many threads at once. */
#include <stdatomic.h>

#include "tests/conformance/memory/pool.h"

enum { SLOTS = 64 };

typedef struct {
  size_t size, alignment;
  chpl_gpu_ptr_kind_t kind;
  uint8_t mark;
} model_t;

static size_t any_size(void) {
  return 1 + random_below((size_t)1 << random_below(22));
}

/* Gives the bytes that count as in use. */
static uint64_t check_layout(void *const *blocks, const model_t *models) {
  uint64_t in_use = 0;
  for (size_t i = 0; i < SLOTS; i++) {
    if (!blocks[i])
      continue;
    uintptr_t start = (uintptr_t)blocks[i];
    bool is_right =
        start % models[i].alignment == 0 &&
        chpl_gpu_get_alloc_size((char *)blocks[i] + models[i].size - 1) == models[i].size &&
        chpl_gpu_ptr_kind(blocks[i]) == models[i].kind;
    for (size_t other = 0; other < SLOTS; other++)
      is_right &= other == i || (uintptr_t)blocks[other] - start >= models[i].size;
    assert_true(is_right);
    in_use += models[i].kind == CHPL_GPU_PTR_PINNED ? 0 : models[i].size;
  }
  return in_use;
}

static void change(void **block, model_t *model) {
  if (!*block) {
    *model =
        (model_t){.size = any_size(),
                  .alignment = random_below(4) ? 16 : (size_t)1 << random_below(20),
                  .kind = (chpl_gpu_ptr_kind_t)(CHPL_GPU_PTR_DEVICE + random_below(5) % 4 % 3)};
    *block = chpl_gpu_alloc(model->kind, 0, model->size, model->alignment, HERE);
  } else if (random_below(2)) {
    free_and_forget(block);
    return;
  } else {
    model->size = any_size();
    *block = chpl_gpu_mem_realloc(*block, model->size, 0, HERE);
    assert_true(has_mark(*block, 1, model->mark));
  }
  mark(*block, model->size, model->mark = (uint8_t)random_below(256));
}

/* Leaves some blocks out, which must stay where they are. */
static void defrag_most(void **blocks) {
  void *listed[SLOTS];
  for (size_t i = 0; i < SLOTS; i++)
    listed[i] = random_below(8) ? blocks[i] : NULL;
  assert_ok(chpl_gpu_mem_defrag(listed, SLOTS, HERE));
  for (size_t i = 0; i < SLOTS; i++)
    blocks[i] = listed[i] ? listed[i] : blocks[i];
}

HOSTED_TEST(a_random_trace_keeps_blocks_apart_and_whole) {
  chpl_gpu_mem_trim();
  void **blocks = block_list(SLOTS);
  model_t models[SLOTS] = {0};
  for (int step = 1; step <= 900; step++) {
    size_t i = random_below(SLOTS);
    if (blocks[i] && !random_below(3))
      assert_true(has_mark(blocks[i], models[i].size, models[i].mark));
    change(&blocks[i], &models[i]);
    if (step % 150 == 0)
      defrag_most(blocks);
    if (step % 350 == 0)
      chpl_gpu_mem_trim();
    uint64_t in_use = check_layout(blocks, models);
    assert_int_equal(STAT(IN_USE), in_use);
    assert_in_range(STAT(RESERVED), in_use, HOST_MEM_LIMIT);
  }
  for (size_t i = 0; i < SLOTS; i++) {
    assert_true(!blocks[i] || has_mark(blocks[i], models[i].size, models[i].mark));
    free_and_forget(&blocks[i]);
  }
  chpl_gpu_mem_trim();
  assert_int_equal(STAT(RESERVED), 0);
}

/* The statistic is read only at the end, since reading it would itself find a peak. */
PROGRAM(compare_the_peak_with_a_model) {
  chpl_gpu_init();
  seed_random("peak");
  void *blocks[SLOTS] = {0};
  size_t sizes[SLOTS] = {0}, in_use = 0, peak = 0;
  for (int step = 0; step < 5000; step++) {
    size_t i = random_below(SLOTS);
    chpl_gpu_mem_free(blocks[i], HERE);
    in_use -= sizes[i];
    in_use += sizes[i] = any_size();
    blocks[i] = i % 2 ? NEW(DEVICE, sizes[i]) : NEW(UNIFIED, sizes[i]);
    peak = in_use > peak ? in_use : peak;
  }
  assert_int_equal(STAT(PEAK), peak);
}

TEST(the_peak_is_exact) {
  (void)run_cleanly("compare_the_peak_with_a_model", STRINGS(ON_CPU));
}

/* Threads swap blocks through shared slots, so most are freed by another. A block holds its size.
 */
typedef struct {
  size_t *_Atomic slots[SLOTS];
  size_t *_Atomic last_freed;
  atomic_int faults;
} exchange_t;

static void check_and_free(exchange_t *exchange, size_t *block) {
  size_t size = block ? block[0] : 0, last = size / sizeof *block - 1;
  if (block && (block[last] != (uintptr_t)block || chpl_gpu_get_alloc_size(&block[last]) != size))
    exchange->faults++;
  chpl_gpu_mem_free(block, 0, 0);
  exchange->last_freed = block;
}

static void swap_blocks(void *context, int k) {
  exchange_t *exchange = context;
  unsigned seed = (unsigned)k;
  int *cell = NEW(DEVICE, sizeof *cell);
  (void)chpl_gpu_set_task_sync(k % 2);
  for (int step = 1; step <= 1500; step++) {
    size_t words = 2 + ((size_t)rand_r(&seed) >> (13 + rand_r(&seed) % 18));
    size_t *block = chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, 0, words * sizeof *block, 0, 0, 0);
    block[0] = words * sizeof *block;
    block[words - 1] = (uintptr_t)block;
    check_and_free(exchange, atomic_exchange(&exchange->slots[rand_r(&seed) % SLOTS], block));
    if (chpl_gpu_ptr_kind(exchange->last_freed) == CHPL_GPU_PTR_REGISTERED)
      exchange->faults++; /* a query may race with a free or a trim */
    if (step % 50 == 0) {
      chpl_gpu_mem_free(cell, 0, 0);
      cell = NEW(DEVICE, words * sizeof *block);
      (void)chpl_gpu_memset(cell, (uint8_t)k, sizeof *cell);
    }
    if (step % 500 == 0) {
      (void)chpl_gpu_mem_defrag((void **)&cell, 1, 0, 0);
      chpl_gpu_mem_trim();
      exchange->faults += load_int(cell) != k * 0x01010101;
    }
  }
  chpl_gpu_mem_free(cell, 0, 0);
}

HOSTED_TEST(many_threads_allocate_and_free_each_others_blocks) {
  /* Each block would be a driver's allocation, which takes too long. */
  skip_unless(pool_is_on() || backend_is("cpu"), "the pool is off");
  exchange_t *exchange = host_memory(sizeof *exchange);
  run_threads(8, swap_blocks, exchange);
  for (size_t i = 0; i < SLOTS; i++)
    check_and_free(exchange, exchange->slots[i]);
  assert_int_equal(exchange->faults, 0);
  chpl_gpu_mem_trim();
  assert_int_equal(STAT(IN_USE) + STAT(RESERVED), 0);
}
