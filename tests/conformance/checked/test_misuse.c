/* What checked mode raises as ordinary errors, and what it must let pass. */
#include <pthread.h>
#include <unistd.h>

#include "tests/conformance/checked/checked.h"

static void need_checks(void) {
  skip_unless(is_checked(), "needs checked mode");
}

/* Only there is a launch sure not to have ended. */
static void need_held_launches(void) {
  skip_unless(is_checked() && backend_is("cpu"), "needs checked mode on the CPU");
  (void)chpl_gpu_set_task_sync(false);
}

static void free_block(void *block) {
  chpl_gpu_mem_free(block, HERE);
}

static void *scratch_block(chpl_gpu_ptr_kind_t kind, size_t size) {
  return release_later(block_of(kind, size), free_block);
}

static void poke(void *bytes, int64_t offset) {
  LAUNCH_AT_SITE("poke", 1, 1, (void *)&bytes, &offset);
}

static void poke_first(void *pointers, size_t size, int64_t offset) {
  void *cfg = cfg_for(NULL, "poke_first", 1, 1, 0);
  chpl_gpu_arg_offload(cfg, pointers, size);
  finish_launch(cfg, ARGUMENTS(&offset));
}

TEST(checked_a_write_just_outside_any_block_is_raised_once) {
  need_checks();
  const chpl_gpu_ptr_kind_t kinds[] = {CHPL_GPU_PTR_DEVICE, CHPL_GPU_PTR_PINNED,
                                       CHPL_GPU_PTR_UNIFIED};
  for (size_t round = 0; round < 12; round++) {
    int64_t size = 1 + (int64_t)random_below(9000);
    int64_t beyond = round < 3 ? 0 : round < 6 ? 255 : (int64_t)random_below(256);
    void *block = chpl_gpu_alloc(kinds[round % 3], 0, (size_t)size, (size_t)8 << round, ALLOCATION);
    assert_raises_at_site(AND_WAIT(poke(block, size + beyond)), BAD_POINTER, "poke", "past the end",
                          number(size), ALLOCATED_AT);
    assert_raises_at_site(AND_WAIT(poke(block, -1 - beyond)), BAD_POINTER, "before the start",
                          ALLOCATED_AT);
    poke(block, 0);
    AND_WAIT(poke(block, size - 1));
    free_block(block);
  }
}

TEST(checked_an_overrun_is_put_down_to_its_launch_among_many) {
  need_checks();
  char *blocks[70];
  for (size_t i = 0; i < COUNT(blocks); i++)
    blocks[i] = scratch_block(CHPL_GPU_PTR_DEVICE, 100 + i);
  (void)chpl_gpu_set_task_sync(false);
  LAUNCH("poke", 1, 1, (void *)&blocks[69], INT64(0));
  poke_first((void *)blocks, sizeof blocks, blocks[69] + 169 - blocks[0]);
  LAUNCH("poke", 1, 1, (void *)&blocks[69], INT64(0));
  assert_raises_at_site(chpl_gpu_task_fence(), BAD_POINTER, "poke_first", "169", ALLOCATED_AT);
}

TEST(checked_a_replay_is_checked_too) {
  need_checks();
  void *block = scratch_block(CHPL_GPU_PTR_DEVICE, 10);
  assert_ok(chpl_gpu_record_begin(HERE));
  poke(block, 0);
  poke_first((void *)&block, sizeof block, 10);
  void *recording = release_later(chpl_gpu_record_end(HERE), chpl_gpu_record_free);
  for (int round = 0; round < 2; round++)
    assert_raises_at_site(AND_WAIT(chpl_gpu_replay(recording, HERE)), BAD_POINTER, "poke_first");
}

TEST(checked_a_freed_pointer_is_refused_with_both_its_lines) {
  need_checks();
  char *block = block_of(CHPL_GPU_PTR_DEVICE, 64);
  poke(block, 0);
  chpl_gpu_mem_free(block, 88, chpl_gpu_register_filename("maker.chpl"));
  for (int round = 0; round < 2; round++) {
    assert_raises_at_site(poke(block + 63, 0), BAD_POINTER, "argument 1", ALLOCATED_AT,
                          "freed at maker.chpl:88");
    assert_raises_at_site(poke_first((void *)&block, sizeof block, 0), BAD_POINTER, "offloaded",
                          ALLOCATED_AT);
    char *live_and_freed[] = {zeroed_array(1), block};
    assert_raises_at_site(poke_first((void *)live_and_freed, sizeof live_and_freed, 0), BAD_POINTER,
                          "offloaded", ALLOCATED_AT);
    chpl_gpu_task_fence();
    assert_ptr_not_equal(scratch_block(CHPL_GPU_PTR_DEVICE, 64), block);
  }
}

TEST(checked_host_memory_is_refused_until_it_is_registered) {
  need_checks();
  skip_unless(!ATTRIBUTE(PAGEABLE_MEMORY_ACCESS), "this GPU reaches all host memory");
  char on_stack = 0;
  char *on_heap = host_memory(MIB);
  assert_raises_at_site(poke(&on_stack, 0), BAD_POINTER, "argument 1", "host memory");
  assert_raises_at_site(poke(on_heap, 0), BAD_POINTER, "host memory");
  assert_raises_at_site(poke(on_heap + 1000, 0), BAD_POINTER, "host memory");
  static char in_static_data[9];
  if ((uintptr_t)in_static_data > UINT32_MAX)
    assert_raises_at_site(poke(in_static_data + 3, 0), BAD_POINTER, "host memory");
  for (size_t size = 1; size <= 64 * MIB; size *= 4) {
    char *block = release_later(malloc(size), free);
    if ((uintptr_t)block > UINT32_MAX)
      assert_raises_at_site(poke(block, 0), BAD_POINTER, "host memory");
  }
  chpl_gpu_hostmem_register(on_heap, 100);
  AND_WAIT(poke((char *)chpl_gpu_device_address(on_heap) + 100, -1));
  assert_ok(chpl_gpu_hostmem_unregister(on_heap));
  assert_int_equal(on_heap[99], 1);
}

TEST(checked_words_that_only_look_like_bad_pointers_pass) {
  need_checks();
  char *block = scratch_block(CHPL_GPU_PTR_DEVICE, 4096), *freed = block_of(CHPL_GPU_PTR_DEVICE, 9);
  free_block(freed);
  poke(block + 4096, -1);
  poke(block - 8, 8);
  LAUNCH("ignore_words", 1, 1, (void *)&(void *){NULL}, INT64(INT64_C(1) << 40));
  char *record[] = {block, host_memory(8), freed + 4, (char *)record};
  poke_first((void *)record, sizeof record, 5);
  assert_int_equal(((char *)fetch(block, 8))[5], 1);
}

TEST(checked_a_read_before_the_wait_is_raised_if_the_launch_changes_the_block) {
  need_held_launches();
  volatile char *block = memset(scratch_block(CHPL_GPU_PTR_UNIFIED, 9001), 0, 9001);
  poke_first((void *)&block, sizeof block, 9000);
  free_block(block_of(CHPL_GPU_PTR_DEVICE, 8)); /* neither lets the launch run */
  free_block(block_of(CHPL_GPU_PTR_DEVICE, 8));
  usleep(2000);
  assert_int_equal(block[9000], 0);
  LAUNCH("ignore_words", 1, 1, (void *)&block, INT64(0));
  assert_raises_at_site(chpl_gpu_task_fence(), BAD_POINTER, "read byte 9000", "poke_first",
                        ALLOCATED_AT);
}

TEST(checked_an_input_may_be_read_and_then_changed_by_a_later_launch) {
  need_checks();
  (void)chpl_gpu_set_task_sync(false);
  volatile char *input = memset(scratch_block(CHPL_GPU_PTR_UNIFIED, 64), 7, 64);
  void *output = scratch_block(CHPL_GPU_PTR_UNIFIED, 64);
  LAUNCH("copy_bytes", 64, 64, (void *)&output, (void *)&input, INT64(64));
  assert_int_equal(input[3], 7);
  AND_WAIT(poke((void *)input, 3));
  assert_int_equal(input[3], 1);
}

/* The host itself moves these bytes, if the block is mapped host memory. */
TEST(checked_another_stream_may_copy_to_and_from_its_own_part) {
  need_held_launches();
  char *block = memset(scratch_block(CHPL_GPU_PTR_UNIFIED, 64), 0, 64), *part = block + 32;
  char *on_device = scratch_block(CHPL_GPU_PTR_DEVICE, 8), bytes[8] = {0};
  chpl_gpu_stream_t *other = chpl_gpu_stream_create();
  for (int way = 0; way < 5; way++) {
    poke(block, way);
    chpl_gpu_set_stream(other);
    (void)chpl_gpu_set_task_sync(true);
    if (way < 3)
      assert_ok(
          chpl_gpu_copy(way ? part : bytes, (char *[]){part, bytes, on_device}[way], 8, HERE));
    else if (way == 3)
      assert_ok(chpl_gpu_fill(part, bytes, 4, 2, HERE));
    else
      chpl_gpu_memset(part, 0, 8);
    (void)chpl_gpu_set_task_sync(false);
    chpl_gpu_set_stream(NULL);
    chpl_gpu_task_fence();
    assert_int_equal(block[way], 1);
  }
  assert_ok(chpl_gpu_stream_destroy(other));
}

/* The system's calls do not fault, but fail, on a closed page. */
TEST(checked_any_wait_opens_the_block_again) {
  need_checks();
  (void)chpl_gpu_set_task_sync(false);
  char *block = scratch_block(CHPL_GPU_PTR_UNIFIED, 64);
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  for (int way = 0; way < 3; way++) {
    poke(block, way);
    chpl_gpu_event_t *event = chpl_gpu_event_record();
    if (way == 0)
      assert_ok(chpl_gpu_event_synchronize(event));
    if (way == 1)
      assert_ok(chpl_gpu_device_synchronize());
    while (way == 2 && !chpl_gpu_event_done(event))
      usleep(100);
    assert_int_equal(write(ends[1], block + way, 1), 1);
    assert_int_equal(block[way]++, 1);
    chpl_gpu_event_destroy(event);
  }
  close(ends[0]);
  close(ends[1]);
}

enum { THREADS = 4, SLICE = 300, ROUNDS = 25 };

typedef struct {
  int *cells;
  pthread_barrier_t begun;
} slices_t;

static void work_on_slice(void *context, int k) {
  slices_t *slices = context;
  int *mine = slices->cells + (ptrdiff_t)k * SLICE;
  LAUNCH("ignore_words", 1, 1, (void *)&(void *){NULL}, INT64(0));
  pthread_barrier_wait(&slices->begun);
  (void)chpl_gpu_set_task_sync(k == 0);
  for (int round = 0; round < ROUNDS; round++) {
    mine[round]++;
    AND_WAIT(LAUNCH("add_to_each", SLICE, 64, (void *)&mine, INT(2), INT64(SLICE)));
  }
  chpl_gpu_task_end();
}

TEST(checked_tasks_may_each_have_a_part_of_one_block) {
  need_checks();
  skip_unless(ATTRIBUTE(CONCURRENT_MANAGED_ACCESS), "needs the host and kernels to share memory");
  size_t size = sizeof(int) * THREADS * SLICE;
  slices_t slices = {.cells = memset(scratch_block(CHPL_GPU_PTR_UNIFIED, size), 0, size)};
  pthread_barrier_init(&slices.begun, NULL, THREADS);
  run_threads(THREADS, work_on_slice, &slices);
  pthread_barrier_destroy(&slices.begun);
  for (int i = 0; i < THREADS * SLICE; i++)
    assert_int_equal(slices.cells[i], 2 * ROUNDS + (i % SLICE < ROUNDS));
}
