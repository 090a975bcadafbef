/* malloc and its relatives in kernels. */
#include "tests/conformance/heap/heap.h"
#include "tests/conformance/suite.h"

enum { USUAL_HEAP = 64 * MIB };

static char *probe(uint64_t alignment, uint64_t size) {
  char **block = zeroed_array(sizeof *block);
  LAUNCH("heap_probe", 1, 1, &alignment, &size, &block);
  return *(char **)fetch(block, sizeof *block);
}

/* Only an empty heap has room for one block of its whole size. */
static void assert_heap_is_empty(uint64_t size) {
  assert_non_null(probe(0, size));
  assert_null(probe(0, size + 1));
}

typedef struct {
  int64_t count;
  uint64_t *sizes, *device_sizes;
  char **blocks, **device_blocks;
} batch_t;

/* Sizes are random from `least` to `most`. */
static batch_t take(int64_t count, size_t least, size_t most) {
  size_t bytes = (size_t)count * sizeof(uint64_t);
  batch_t batch = {count, host_memory(bytes), .device_blocks = zeroed_array(bytes)};
  for (int64_t i = 0; i < count; i++)
    batch.sizes[i] = least + random_below(most - least + 1);
  batch.device_sizes = array_of(batch.sizes, bytes);
  LAUNCH("heap_take", count, 256, &batch.device_blocks, &batch.device_sizes, &count);
  batch.blocks = fetch(batch.device_blocks, bytes);
  return batch;
}

/* The kernel halts if a block has lost its contents, as one that overlaps another would. */
static void give(batch_t batch) {
  AND_WAIT(LAUNCH("heap_give", batch.count, 256, &batch.device_blocks, &batch.device_sizes,
                  &batch.count));
}

static int64_t count_granted(batch_t batch) {
  int64_t count = 0;
  for (int64_t i = 0; i < batch.count; i++) {
    assert_int_equal((uintptr_t)batch.blocks[i] % 16, 0);
    count += batch.blocks[i] != NULL;
  }
  return count;
}

TEST(heap_gives_each_of_100000_threads_a_block_that_outlives_the_kernel) {
  batch_t small = take(100000, 0, 40), large = take(300, 41, 9000);
  assert_int_equal(count_granted(small), small.count);
  assert_int_equal(count_granted(large), large.count);
  const unsigned char *bytes = fetch(large.blocks[7], large.sizes[7]);
  for (uint64_t k = 0; k < large.sizes[7]; k++)
    assert_int_equal(bytes[k], byte_of_block(7, k));
  give(small);
  give(large);
  assert_heap_is_empty(USUAL_HEAP);
}

static void churn(void *failures, int k) {
  (void)k;
  AND_WAIT(LAUNCH("heap_churn", 128, 32, INT(12), &failures));
  chpl_gpu_task_end();
}

TEST(heap_serves_the_kernels_of_several_tasks_at_once) {
  int *failures = zeroed_array(sizeof *failures);
  chpl_gpu_task_fence();
  run_threads(3, churn, failures);
  assert_int_equal(load_int(failures), 0);
  assert_heap_is_empty(USUAL_HEAP);
}

TEST(heap_is_empty_after_a_reset_that_follows_queued_kernels) {
  batch_t batch = take(300, 0, 9000);
  (void)chpl_gpu_set_task_sync(false);
  store_slowly(zeroed_array(sizeof(int)), 1);
  LAUNCH("heap_take", batch.count, 256, &batch.device_blocks, &batch.device_sizes, &batch.count);
  assert_ok(chpl_gpu_kernel_heap_reset(HERE));
  assert_heap_is_empty(USUAL_HEAP);
}

TEST(heap_works_between_barriers) {
  enum { BLOCK = 96, N = 5 * BLOCK };
  int *sums = zeroed_array(N * sizeof *sums);
  LAUNCH("heap_share", N, BLOCK, &sums);
  const int *result = fetch(sums, N * sizeof *sums);
  for (int i = 0; i < N; i++)
    assert_int_equal(result[i], i / BLOCK * 2 * BLOCK + BLOCK - 1);
  assert_heap_is_empty(USUAL_HEAP);
}

TEST(heap_aligns_blocks_and_refuses_what_it_cannot_give) {
  batch_t in_the_way = take(300, 0, 600);
  for (uint64_t alignment = 1; alignment <= 4096; alignment *= 2) {
    const char *block = probe(alignment, random_below(3 * alignment));
    assert_non_null(block);
    assert_int_equal((uintptr_t)block % alignment, 0);
  }
  give(in_the_way);
  int *granted = array_of(INT(-1), sizeof *granted);
  LAUNCH("heap_refusals", 1, 1, &(uint64_t){UINT64_MAX}, &granted);
  assert_int_equal(load_int(granted), 0);
  assert_heap_is_empty(USUAL_HEAP);
}

static void assert_free_halts(char **block, int64_t offset) {
  assert_raises_at_site(AND_WAIT(LAUNCH_AT_SITE("heap_free", 1, 1, &block, &offset)), HALT,
                        "free()", "not a live block");
}

TEST(heap_halts_at_a_wrong_free_and_stays_whole) {
  for (size_t size = 48; size <= 48000; size *= 1000) {
    batch_t batch = take(2, size, size);
    assert_free_halts(batch.device_blocks, 16);
    assert_free_halts(batch.device_blocks, 4096);
    assert_free_halts(array_of((void *)&batch.device_sizes, sizeof(void *)), 0);
    give(batch);
    assert_free_halts(batch.device_blocks, 0);
  }
  assert_heap_is_empty(USUAL_HEAP);
}

TEST(heap_is_shared_with_the_ir_of_other_compilers) {
  char **blocks = zeroed_array(2 * sizeof *blocks);
  LAUNCH("foreign_take", 1, 1, &blocks);
  char **taken = fetch(blocks, 2 * sizeof *blocks);
  assert_string_equal(fetch(taken[0], 32), "-7 2.2");
  assert_int_equal((uintptr_t)taken[1] % 512, 0);
  assert_null(probe(0, USUAL_HEAP));
  LAUNCH("heap_free", 1, 1, &blocks, INT64(0));
  LAUNCH("foreign_free", 1, 1, &(char **){blocks + 1});
  LAUNCH("foreign_new", 1, 1, INT64(USUAL_HEAP));
  assert_raises(AND_WAIT(LAUNCH("foreign_new", 1, 1, INT64(USUAL_HEAP + 1))), HALT, "operator new",
                "CHPL_GPU_HEAP_SIZE");
  assert_heap_is_empty(USUAL_HEAP);
}

TEST(heap_of_each_device_is_its_own) {
  need_two_devices();
  batch_t batch = take(1, 100, 100);
  assert_ok(chpl_gpu_set_device(1));
  assert_heap_is_empty(USUAL_HEAP);
  assert_free_halts(array_of((void *)batch.blocks, sizeof(void *)), 0);
  assert_ok(chpl_gpu_set_device(0));
  give(batch);
}

PROGRAM(exhaust_a_small_heap) {
  for (int life = 0; life < 2; life++) {
    chpl_gpu_init();
    for (size_t size = 16; size <= 4096; size *= 16) {
      batch_t batch = take((int64_t)(MIB / size + 300), size, size);
      assert_int_equal(count_granted(batch), MIB / size);
      give(batch);
    }
    assert_heap_is_empty(MIB);
    assert_int_equal(count_granted(take(1, 1, 1)), 1); /* which finalize forgets */
    release_scratch();
    chpl_gpu_finalize();
  }
}

TEST(heap_runs_out_at_its_stated_size_and_is_then_reused_for_other_sizes) {
  run_cleanly("exhaust_a_small_heap", STRINGS("CHPL_GPU_HEAP_SIZE= 1 mib"));
}

PROGRAM(use_no_heap) {
  chpl_gpu_init();
  assert_null(probe(0, 1));
}

PROGRAM(use_an_impossible_heap) {
  chpl_gpu_init();
  watch_for_errors();
  assert_launches_work();
  assert_raises_at_site(LAUNCH_AT_SITE("heap_free", 1, 1, INT64(0), INT64(0)), OUT_OF_MEMORY,
                        "CHPL_GPU_HEAP_SIZE");
  assert_launches_work();
}

TEST(heap_is_made_only_for_kernels_that_use_it) {
  run_cleanly("use_no_heap", STRINGS(ON_CPU, "CHPL_GPU_HEAP_SIZE=0"));
  run_cleanly("use_an_impossible_heap", STRINGS("CHPL_GPU_HEAP_SIZE=2T"));
}
