/* The shape of a launch: grids, blocks, indices and configs. */
#include <malloc.h>

#include "tests/conformance/suite.h"

TEST(the_grid_is_rounded_up_to_whole_blocks) {
  const int cases[][3] = {{1, 1, 1},     {1, 64, 64},        {64, 64, 64},        {65, 64, 128},
                          {257, 3, 258}, {1000, 1024, 1024}, {100000, 96, 100032}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    int *count = zeroed_array(sizeof *count);
    LAUNCH("count_threads", cases[i][0], cases[i][1], &count);
    assert_int_equal(load_int(count), cases[i][2]);
  }
}

TEST(an_empty_launch_runs_and_counts_nothing) {
  int *count = zeroed_array(sizeof *count);
  start_counting();
  const int64_t empty[] = {0, -5, INT64_MIN};
  for (size_t i = 0; i < COUNT(empty); i++) {
    void *cfg = chpl_gpu_init_kernel_cfg("copy_bytes", empty[i], 64, 3, 0, 0, 0, HERE);
    chpl_gpu_arg_pass(cfg, &count);
    chpl_gpu_arg_offload(cfg, INT(99), sizeof(int));
    finish_launch(cfg, ARGUMENTS(INT64(sizeof(int))));
  }
  chpl_gpu_kernel_t *kernel = chpl_gpu_get_kernel(NULL, "count_threads");
  for (int axis = 0; axis < 3; axis++) {
    int64_t threads[3] = {8, 8, 8};
    threads[axis] = 0;
    finish_launch(chpl_gpu_kernel_cfg(kernel, threads, NULL, 0, HERE), ARGUMENTS(&count));
  }
  assert_int_equal(counters().kernel_launch, 0);
  assert_int_equal(load_int(count), 0);
}

static size_t heap_after_empty_launches(int launches, void *offloaded, size_t size) {
  for (int i = 0; i < launches; i++) {
    void *cfg = chpl_gpu_init_kernel_cfg("count_threads", i % 2 * -5, 64, 1, 0, 0, 0, HERE);
    chpl_gpu_arg_offload(cfg, offloaded, size);
    finish_launch(cfg, NULL);
  }
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

/* A block of the device has its record on the host's heap, so this would see one too. */
TEST(an_empty_launch_keeps_nothing_of_an_offloaded_argument) {
  enum { SIZE = 4 * KIB, LAUNCHES = 20000, SLACK = 16 * LAUNCHES };
  void *offloaded = host_memory(SIZE);
  size_t before = heap_after_empty_launches(1000, offloaded, SIZE);
  skip_unless(before > 0, "a sanitizer has the allocator");
  assert_in_range(heap_after_empty_launches(LAUNCHES, offloaded, SIZE), 0, before + SLACK);
}

static size_t volume(const int grid[3], const int block[3]) {
  size_t threads = 1;
  for (int axis = 0; axis < 3; axis++)
    threads *= (size_t)grid[axis] * (size_t)block[axis];
  return threads;
}

static void check_indices(void *cfg, const int grid[3], const int block[3]) {
  size_t threads = volume(grid, block);
  indices_t *records = zeroed_array(threads * sizeof *records);
  finish_launch(cfg, ARGUMENTS(&records));
  const indices_t *seen = fetch(records, threads * sizeof *records);
  for (size_t i = 0; i < threads; i++) {
    indices_t wanted;
    uint32_t rest = (uint32_t)i;
    for (int axis = 0; axis < 3; axis++) {
      uint32_t width = (uint32_t)block[axis];
      uint32_t extent = width * (uint32_t)grid[axis];
      uint32_t id = rest % extent;
      rest /= extent;
      wanted.thread[axis] = id % width;
      wanted.block[axis] = id / width;
      wanted.block_dim[axis] = width;
      wanted.grid_dim[axis] = (uint32_t)grid[axis];
      wanted.global_id[axis] = id;
    }
    assert_memory_equal(&seen[i], &wanted, sizeof wanted);
  }
}

TEST(every_thread_knows_its_place_in_three_dimensions) {
  for (int round = 0; round < 20; round++) {
    int grid[3];
    int block[3];
    for (int axis = 0; axis < 3; axis++) {
      grid[axis] = 1 + (int)random_below(4);
      block[axis] = 1 + (int)random_below(9);
    }
    const char *name = round % 2 ? "record_indices" : "record_indices_after_barrier";
    check_indices(chpl_gpu_init_kernel_cfg_3d(name, grid[0], grid[1], grid[2], block[0], block[1],
                                              block[2], 1, 0, 0, 0, HERE),
                  grid, block);
  }
}

TEST(a_grid_past_the_limits_is_split_unseen) {
  chpl_gpu_kernel_t *kernel = chpl_gpu_get_kernel(NULL, "record_indices");
  const int block[3] = {1, 1, 1};
  start_counting();
  for (int axis = 1; axis < 3; axis++) {
    int grid[3] = {1, 1, 1};
    grid[axis] = 70000;
    check_indices(chpl_gpu_kernel_cfg(kernel, (int64_t[]){1, grid[1], grid[2]}, block, 0, HERE),
                  grid, block);
  }
  assert_int_equal(counters().kernel_launch, 2);
}

TEST(thread_numbers_pass_32_bits) {
  skip_unless(on_gpu_hardware(), "four billion threads take too long without a GPU");
  const int64_t last = (INT64_C(1) << 32) + 1023;
  int *hits = zeroed_array(sizeof *hits);
  LAUNCH("count_threads_from", last + 1, 512, &hits, INT64(last - 2047));
  assert_int_equal(load_int(hits), 2048);
}

TEST(a_picked_block_covers_the_extent_once) {
  const int64_t extents[][3] = {{1, 1, 1},   {100003, 1, 1}, {1, 3001, 1},
                                {1, 1, 700}, {37, 53, 1},    {17, 9, 23}};
  chpl_gpu_kernel_t *kernel = chpl_gpu_get_kernel(NULL, "visit_cells");
  for (size_t i = 0; i < COUNT(extents); i++) {
    const int64_t *n = extents[i];
    size_t count = (size_t)(n[0] * n[1] * n[2]);
    int *cells = zeroed_array(count * sizeof *cells);
    finish_launch(chpl_gpu_kernel_cfg(kernel, n, NULL, 0, HERE),
                  ARGUMENTS(&cells, INT64(n[0]), INT64(n[1]), INT64(n[2])));
    const int *visits = fetch(cells, count * sizeof *cells);
    for (size_t cell = 0; cell < count; cell++)
      assert_int_equal(visits[cell], 1);
  }
}

TEST(a_kernel_may_take_the_launch_site) {
  for (const char *const *name = STRINGS("record_site", "record_wide_site"); *name; name++) {
    int64_t *site = zeroed_array(2 * sizeof *site);
    const int64_t wanted[] = {SITE};
    LAUNCH_AT_SITE(*name, 1, 1, &site);
    assert_memory_equal(fetch(site, sizeof wanted), wanted, sizeof wanted);
  }
}

TEST(open_configs_block_nothing) {
  enum { CONFIGS = 300 };
  void *configs[CONFIGS];
  int *total = zeroed_array(sizeof *total);
  for (int i = 0; i < CONFIGS; i++) {
    configs[i] = chpl_gpu_init_kernel_cfg("add_and_spoil", 1, 1, 2, 0, 0, 0, HERE);
    chpl_gpu_arg_pass(configs[i], &total);
    chpl_gpu_arg_offload(configs[i], INT(1), sizeof(int));
    if (i % 3)
      chpl_gpu_launch_kernel(configs[i]);
  }
  chpl_gpu_task_end();
  assert_launches_work();
  assert_int_equal(load_int(total), CONFIGS / 3 * 2);
  for (int i = 0; i < CONFIGS; i++)
    chpl_gpu_deinit_kernel_cfg(configs[i]);
}

TEST(configs_may_be_built_side_by_side) {
  int *cell = zeroed_array(sizeof *cell);
  char name[] = "add_to_each";
  void *first = chpl_gpu_init_kernel_cfg(name, 1, 1, 3, 0, 0, 0, HERE);
  memcpy(name, "copy_bytes", sizeof "copy_bytes"); /* the same address, another name */
  void *second = chpl_gpu_init_kernel_cfg(name, 4, 4, 3, 0, 0, 0, HERE);
  chpl_gpu_arg_pass(first, &cell);
  chpl_gpu_arg_pass(second, &cell);
  chpl_gpu_arg_offload(second, INT(40), sizeof(int));
  finish_launch(second, ARGUMENTS(INT64(sizeof(int))));
  finish_launch(first, ARGUMENTS(INT(2), INT64(1)));
  assert_int_equal(load_int(cell), 42);
}
