/* Barriers, shared memory and warps. */
#include "tests/conformance/suite.h"

TEST(threads_that_returned_hold_up_no_barrier) {
  const int cases[][2] = {{1, 1}, {1, 1024}, {64, 64}, {100, 33}, {257, 256}, {3000, 1024}};
  for (size_t c = 0; c < COUNT(cases); c++) {
    int n = cases[c][0];
    int block = cases[c][1];
    size_t size = (size_t)n * sizeof(int);
    const int *before = random_bytes(size);
    int *cells = array_of(before, size);
    LAUNCH("reverse_each_block", n, block, &cells, INT64(n));
    const int *after = fetch(cells, size);
    for (int i = 0; i < n; i++) {
      int first = i / block * block;
      int last = first + block < n ? first + block - 1 : n - 1;
      assert_int_equal(after[i], before[first + last - i]);
    }
  }
}

TEST(barriers_work_in_loops_and_helpers_and_fences_between_blocks) {
  enum { BLOCKS = 9 };
  const int blocks[] = {1, 31, 96, 1000};
  for (size_t b = 0; b < COUNT(blocks); b++) {
    int64_t *sums = zeroed_array((1 + BLOCKS) * sizeof *sums);
    unsigned *finished = zeroed_array(sizeof *finished);
    int64_t n = (int64_t)BLOCKS * blocks[b];
    LAUNCH("sum_thread_numbers", n, blocks[b], &sums, &finished);
    assert_int_equal(*(int64_t *)fetch(sums, sizeof *sums), n * (n - 1) / 2);
  }
}

static void check_shared_memory(size_t bytes) {
  enum { THREADS = 6 * 128 };
  int *counts = zeroed_array(2 * sizeof *counts);
  uint32_t cells = (uint32_t)(bytes / sizeof cells);
  finish_launch(cfg_for(NULL, "check_shared_memory", THREADS, 128, bytes),
                ARGUMENTS(&counts, &cells));
  assert_int_equal(load_int(&counts[0]), 0);
  assert_int_equal(load_int(&counts[1]), THREADS);
}

TEST(static_and_dynamic_shared_memory_lie_apart) {
  check_shared_memory(4);
  check_shared_memory(48 * KIB);
  check_shared_memory(1000);
}

TEST(a_block_may_have_100_kib_of_shared_memory) {
  skip_unless(ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) >= 102 * KIB,
              "this device has less shared memory");
  check_shared_memory(100 * KIB);
}

TEST(a_threads_own_variables_outlast_barriers) {
  enum { N = 1024 };
  int *out = zeroed_array(N * sizeof *out);
  LAUNCH("keep_locals", N, 256, &out, INT(9));
  const int *seen = fetch(out, N * sizeof *out);
  for (int i = 0; i < N; i++)
    assert_int_equal(seen[i], i * 1000 + (i + 9) % 256);
}

typedef struct {
  int first, lanes, me; /* threads are numbered within the block */
} warp_t;

static warp_t warp_of(int me, int threads) {
  int size = ATTRIBUTE(WARP_SIZE);
  int first = me / size * size;
  return (warp_t){first, threads - first < size ? threads - first : size, me};
}

static int thread_in(warp_t warp, int lane) {
  return lane >= 0 && lane < warp.lanes ? warp.first + lane : warp.me;
}

static uint64_t multiples_in(warp_t warp, int of) {
  uint64_t lanes = 0;
  for (int lane = 0; lane < warp.lanes; lane++)
    lanes |= (uint64_t)((warp.first + lane) % of == 0) << lane;
  return lanes;
}

static void check_trades(const trades_t *seen, warp_t warp) {
  int lane = warp.me - warp.first;
  uint64_t above = (uint64_t)thread_in(warp, lane + 7);
  assert_int_equal(seen->warp_size, ATTRIBUTE(WARP_SIZE));
  assert_int_equal(seen->lane, lane);
  assert_int_equal(seen->from_fifth, -thread_in(warp, 5));
  assert_true(seen->from_below == thread_in(warp, lane - 3) + 0.5);
  assert_int_equal(seen->from_above, (above << 40) + above);
  assert_true(seen->from_across == (float)thread_in(warp, lane ^ 17));
  assert_int_equal(seen->thirds, multiples_in(warp, 3));
}

TEST(shuffles_and_ballots_work_in_whole_and_partial_warps) {
  const int blocks[][2] = {{1, 1}, {31, 1}, {32, 1}, {33, 1}, {65, 1}, {128, 1}, {7, 13}, {24, 4}};
  for (size_t b = 0; b < COUNT(blocks); b++) {
    int threads = blocks[b][0] * blocks[b][1];
    size_t size = 2 * (size_t)threads * sizeof(trades_t);
    trades_t *out = zeroed_array(size);
    finish_launch(chpl_gpu_init_kernel_cfg_3d("trade_in_warps", 2, 1, 1, blocks[b][0], blocks[b][1],
                                              1, 1, 0, 0, 0, HERE),
                  ARGUMENTS(&out));
    const trades_t *seen = fetch(out, size);
    for (int i = 0; i < 2 * threads; i++)
      check_trades(&seen[i], warp_of(i % threads, threads));
  }
}

TEST(lanes_that_returned_do_not_vote) {
  enum { VOTERS = 77 };
  uint64_t *votes = zeroed_array(VOTERS * sizeof *votes);
  LAUNCH("vote_after_returns", 192, 192, &votes, INT(VOTERS));
  const uint64_t *seen = fetch(votes, VOTERS * sizeof *votes);
  for (int i = 0; i < VOTERS; i++)
    assert_int_equal(seen[i], multiples_in(warp_of(i, VOTERS), 1));
}

TEST(a_warp_sync_waits_for_the_lanes_in_its_mask) {
  enum { N = 128 };
  int size = ATTRIBUTE(WARP_SIZE);
  int *out = zeroed_array(N * sizeof *out);
  LAUNCH("swap_after_warp_sync", N, N, &out);
  const int *seen = fetch(out, N * sizeof *out);
  for (int i = 0; i < N; i++)
    assert_int_equal(seen[i], (i % size < 16 ? i ^ 1 : i) ^ (size - 1));
}
