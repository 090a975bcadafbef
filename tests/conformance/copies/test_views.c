/* Host views. */
#include <stdatomic.h>

#include "tests/conformance/mirror.h"

TEST(views_of_all_kinds_show_and_change_their_range) {
  enum { SIZE = 50000 };
  const mirror_t *mirrors = new_mirrors(SIZE);
  const uint8_t *news = random_bytes(SIZE);
  for (size_t round = 0; round < 12 * (size_t)MIRRORS; round++) {
    const mirror_t *mirror = &mirrors[round % MIRRORS];
    chpl_gpu_map_mode_t mode = (chpl_gpu_map_mode_t)(round / MIRRORS % 3);
    size_t n = 1 + random_below((size_t)SIZE >> random_below(14));
    size_t start = random_below(SIZE - n + 1);
    uint8_t *original = mirror->memory + start;
    uint8_t *view = chpl_gpu_map(original, n, mode, HERE);
    assert_int_equal(view == original, chpl_gpu_is_ptr_host_accessible(original));
    assert_int_equal((uintptr_t)view % 256, (uintptr_t)original % 256);
    if (mode != CHPL_GPU_MAP_WRITE)
      assert_int_equal(memcmp(view, mirror->model + start, n), 0);
    if (mode != CHPL_GPU_MAP_READ) {
      size_t changed = mode == CHPL_GPU_MAP_WRITE ? n : n / 2;
      memcpy(view, news, changed);
      memcpy(mirror->model + start, news, changed);
    }
    assert_ok(chpl_gpu_unmap(view, HERE));
    assert_mirrored(mirror);
  }
}

TEST(a_view_waits_for_the_tasks_kernels) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    int *cell = memory_of_kind(kind, 0, sizeof *cell);
    store_slowly(cell, 77);
    int *view = chpl_gpu_map(cell, sizeof *cell, CHPL_GPU_MAP_READ, HERE);
    assert_int_equal(*view, 77);
    assert_ok(chpl_gpu_unmap(view, HERE));
  }
}

TEST(views_and_copies_count_the_transfers_that_they_need) {
  int *array = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 64);
  start_counting();
  assert_ok(chpl_gpu_fill(array, INT(7), sizeof *array, 16, HERE));
  assert_ok(chpl_gpu_unmap(chpl_gpu_map(pinned_memory(8), 8, CHPL_GPU_MAP_READ_WRITE, HERE), HERE));
  assert_ok(chpl_gpu_unmap(chpl_gpu_map(array, 8, CHPL_GPU_MAP_READ, HERE), HERE));
  assert_int_equal(counters().host_to_device, 0);
  assert_ok(chpl_gpu_unmap(chpl_gpu_map(array, 8, CHPL_GPU_MAP_WRITE, HERE), HERE));
  assert_int_equal(counters().device_to_host, 1);
  assert_ok(chpl_gpu_unmap(chpl_gpu_map(array, 8, CHPL_GPU_MAP_READ_WRITE, HERE), HERE));
  assert_ok(chpl_gpu_copy(array, array + 8, 8, HERE));
  assert_memory_equal((chpl_gpuDiagnostics[]){counters()}, (&(chpl_gpuDiagnostics){0, 2, 2, 1}),
                      sizeof(chpl_gpuDiagnostics));
}

static void unmap_one(void *views, int k) {
  chpl_gpu_unmap(((void **)views)[k], HERE);
  chpl_gpu_task_end();
}

TEST(views_may_overlap_and_end_in_other_tasks) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    int *block = chpl_gpu_alloc(kind, 0, 4 * sizeof *block, 0, HERE);
    chpl_gpu_memset(block, 0, 4 * sizeof *block);
    int *views[] = {chpl_gpu_map(block, 16, CHPL_GPU_MAP_READ, HERE),
                    chpl_gpu_map(block, 8, CHPL_GPU_MAP_READ_WRITE, HERE),
                    chpl_gpu_map(block + 2, 4, CHPL_GPU_MAP_WRITE, HERE)};
    views[1][1] = 5;
    views[2][0] = 6;
    run_threads(3, unmap_one, (void *)views);
    assert_memory_equal(fetch(block, 16), ((int[]){0, 5, 6, 0}), 16);
    chpl_gpu_mem_free(block, HERE);
  }
}

TEST(only_an_open_view_can_be_unmapped) {
  for (size_t i = 0; i < COUNT(every_kind); i++) {
    char *memory = memory_of_kind(every_kind[i], 0, 100);
    assert_raises_at_site(chpl_gpu_unmap(memory, SITE), BAD_POINTER, "no view");
    char *view = chpl_gpu_map(memory, 100, CHPL_GPU_MAP_READ, HERE);
    assert_raises_at_site(chpl_gpu_unmap(view + 1, SITE), BAD_POINTER, "no view");
    assert_ok(chpl_gpu_unmap(view, HERE));
    assert_raises_at_site(chpl_gpu_unmap(view, SITE), BAD_POINTER, "already");
  }
  char *array = zeroed_array(100);
  assert_raises_at_site(chpl_gpu_map(array + 1, 100, CHPL_GPU_MAP_READ, SITE), BAD_POINTER, "100");
  assert_raises_at_site(chpl_gpu_map(NULL, 1, CHPL_GPU_MAP_READ, SITE), BAD_POINTER, "NULL");
  assert_raises_at_site(chpl_gpu_map(array, 1, CHPL_GPU_MAP_READ_WRITE + 1, SITE), INVALID, "3");
}

static void destroy_stream(void *stream, int k) {
  (void)k;
  chpl_gpu_stream_destroy(stream);
}

TEST(an_unmap_that_is_refused_keeps_the_view) {
  int *cell = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, sizeof *cell);
  int *view = chpl_gpu_map(cell, sizeof *cell, CHPL_GPU_MAP_WRITE, HERE);
  *view = 8;
  chpl_gpu_stream_t *stream = chpl_gpu_stream_create();
  (void)chpl_gpu_set_stream(stream);
  run_threads(1, destroy_stream, stream);
  assert_raises(chpl_gpu_unmap(view, HERE), INVALID, "destroyed");
  (void)chpl_gpu_set_stream(NULL);
  assert_ok(chpl_gpu_unmap(view, HERE));
  assert_int_equal(load_int(cell), 8);
}

TEST(a_mapped_block_is_neither_freed_nor_moved) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    void *block = chpl_gpu_alloc(kind, 0, 100, 0, HERE);
    void *view = chpl_gpu_map((char *)block + 10, 10, CHPL_GPU_MAP_READ, HERE);
    assert_raises_at_site(chpl_gpu_mem_free(block, SITE), INVALID, "mapped", "100");
    assert_raises_at_site(chpl_gpu_mem_realloc(block, MIB, 0, SITE), INVALID, "mapped");
    assert_raises_at_site(chpl_gpu_mem_defrag(&block, 1, SITE), INVALID, "mapped");
    assert_ok(chpl_gpu_unmap(view, HERE));
    chpl_gpu_mem_free(block, HERE);
  }
}

PROGRAM(finalize_with_an_open_view) {
  chpl_gpu_init();
  void *view = chpl_gpu_map(chpl_gpu_mem_array_alloc(8, 0, HERE), 8, CHPL_GPU_MAP_WRITE, HERE);
  chpl_gpu_finalize();
  chpl_gpu_init();
  chpl_gpu_push_error_handler(NULL, NULL);
  puts(chpl_gpu_unmap(view, HERE) == CHPL_GPU_ERR_BAD_POINTER ? "ended" : "open");
  chpl_gpu_finalize();
}

TEST(finalize_ends_every_view) {
  assert_string_equal(run_cleanly("finalize_with_an_open_view", STRINGS(ON_CPU)), "ended\n");
}

TEST(overlapping_views_are_one_memory_whichever_ends_first) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++)
    for (int first = 0; first < 2; first++) {
      int *block = memory_of_kind(kind, 0, 4 * sizeof *block);
      store(block, (int[]){1, 2, 3, 4}, 4 * sizeof *block);
      int *views[2] = {chpl_gpu_map(block, 12, CHPL_GPU_MAP_READ_WRITE, HERE)};
      views[0][1] = 20;
      views[1] = chpl_gpu_map(block + 1, 12, CHPL_GPU_MAP_READ_WRITE, HERE);
      assert_int_equal(views[1][0], 20);
      views[1][1] = 30;
      assert_int_equal(views[0][2], 30);
      assert_ok(chpl_gpu_unmap(views[first], HERE));
      assert_ok(chpl_gpu_unmap(views[!first], HERE));
      assert_memory_equal(fetch(block, 16), ((int[]){1, 20, 30, 4}), 16);
    }
}

/* Views open and end at random, many at one address, and the device writes what none of them has.
 */
TEST(views_and_the_device_act_as_one_memory) {
  enum { SIZE = 12, SLOTS = 6, STEPS = 2000 };
  uint8_t model[SIZE] = {0}, *block = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, SIZE);
  store(block, model, SIZE);
  struct {
    uint8_t *bytes;
    size_t start, size;
    bool writes;
  } views[SLOTS] = {0};
  for (size_t step = 0; step < STEPS + SLOTS; step++) {
    size_t k = step < STEPS ? random_below(SLOTS) : step - STEPS, at = random_below(SIZE);
    if (step >= STEPS || (views[k].bytes && random_below(2))) {
      assert_ok(chpl_gpu_unmap(views[k].bytes, HERE));
      views[k].bytes = NULL;
    } else if (!views[k].bytes) {
      views[k].start = 3 * random_below(3);
      views[k].size = 1 + random_below(SIZE - views[k].start);
      views[k].writes = random_below(2);
      views[k].bytes =
          chpl_gpu_map(block + views[k].start, views[k].size,
                       views[k].writes ? CHPL_GPU_MAP_READ_WRITE : CHPL_GPU_MAP_READ, HERE);
    }
    bool is_mapped = false;
    for (k = 0; k < SLOTS; k++) {
      if (!views[k].bytes)
        continue;
      assert_memory_equal(views[k].bytes, model + views[k].start, views[k].size);
      bool has_it = at - views[k].start < views[k].size;
      if (has_it && views[k].writes)
        model[at] = views[k].bytes[at - views[k].start] = (uint8_t)random_below(4);
      is_mapped |= has_it;
    }
    if (!is_mapped)
      chpl_gpu_memset(block + at, model[at] = (uint8_t)random_below(4), 1);
  }
  assert_memory_equal(fetch(block, SIZE), model, SIZE);
}

enum { CONTESTED_LAUNCHES = 300 };

typedef struct {
  int *cells;
  atomic_bool is_over;
  int maps;
} contest_t;

static void count_by_views_or_kernels(void *context, int k) {
  contest_t *contest = context;
  for (int i = 0; k && i < CONTESTED_LAUNCHES; i++)
    AND_WAIT(LAUNCH("count_threads", 1, 1, &(int *){contest->cells + 1}));
  if (k)
    contest->is_over = true;
  for (; !contest->is_over; contest->maps++) {
    int *view = chpl_gpu_map(contest->cells, sizeof *view, CHPL_GPU_MAP_READ_WRITE, HERE);
    ++*view;
    chpl_gpu_unmap(view, HERE);
  }
  chpl_gpu_task_end();
}

/* The runtime cannot tell that it is the longer view that has ended. */
TEST(a_short_view_spares_what_kernels_write_where_a_longer_one_was) {
  contest_t contest = {.cells = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 2 * sizeof(int))};
  store(contest.cells, (int[]){0, 0}, 2 * sizeof(int));
  void *shorter = chpl_gpu_map(contest.cells, sizeof(int), CHPL_GPU_MAP_READ_WRITE, HERE);
  assert_ok(chpl_gpu_unmap(
      chpl_gpu_map(contest.cells, 2 * sizeof(int), CHPL_GPU_MAP_READ_WRITE, HERE), HERE));
  run_threads(2, count_by_views_or_kernels, &contest);
  assert_ok(chpl_gpu_unmap(shorter, HERE));
  assert_int_equal(load_int(contest.cells), contest.maps);
  assert_int_equal(load_int(contest.cells + 1), CONTESTED_LAUNCHES);
}

static void add_first_cell_to_second(void *block, int k) {
  (void)k;
  int *view = chpl_gpu_map(block, 2 * sizeof *view, CHPL_GPU_MAP_READ_WRITE, HERE);
  view[1] += view[0];
  chpl_gpu_unmap(view, HERE);
  chpl_gpu_task_end();
}

TEST(views_of_another_task_see_a_write_back_made_with_sync_off) {
  int *block = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 2 * sizeof *block);
  int *other = zeroed_array(sizeof *other);
  store(block, (int[]){0, 0}, 2 * sizeof *block);
  int *view = chpl_gpu_map(block, sizeof *view, CHPL_GPU_MAP_WRITE, HERE);
  *view = 5;
  (void)chpl_gpu_set_task_sync(false);
  store_slowly(other, 1);
  assert_ok(chpl_gpu_unmap(view, HERE));
  run_threads(1, add_first_cell_to_second, block);
  assert_memory_equal(fetch(block, 2 * sizeof *block), ((int[]){5, 5}), 2 * sizeof *block);
}
