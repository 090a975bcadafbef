/* Names, attributes, the task's device and peers. */
#include "tests/conformance/checked/checked.h"
#include "tests/conformance/suite.h"

TEST(every_device_has_a_name_and_every_attribute) {
#define VALUE_OF(name) CHPL_GPU_ATTRIBUTE__##name,
  const int attributes[] = {CHPL_GPU_FOR_EACH_ATTRIBUTE(VALUE_OF)};
  assert_true(chpl_gpu_num_devices >= 1);
  for (int device = 0; device < chpl_gpu_num_devices; device++) {
    char *name = NULL;
    chpl_gpu_name(device, &name);
    assert_true(name && *name);
    free(name);
    for (size_t i = 0; i < COUNT(attributes); i++) {
      assert_true(chpl_gpu_query_attribute(device, attributes[i]) >= 0);
      for (size_t j = 0; j < i; j++)
        assert_int_not_equal(attributes[i], attributes[j]);
    }
  }
}

TEST(attributes_describe_a_usable_device) {
  assert_int_equal(ATTRIBUTE(MAX_THREADS_PER_BLOCK), 1024);
  assert_true(ATTRIBUTE(WARP_SIZE) == 32 || ATTRIBUTE(WARP_SIZE) == 64);
  assert_true(ATTRIBUTE(MAX_BLOCK_DIM_X) >= 1024 && ATTRIBUTE(MAX_BLOCK_DIM_Z) >= 64);
  assert_true(ATTRIBUTE(MAX_GRID_DIM_X) >= 65535 && ATTRIBUTE(MAX_GRID_DIM_Z) >= 65535);
  assert_true(ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) >= 48 * KIB);
  assert_true(ATTRIBUTE(MULTIPROCESSOR_COUNT) >= 1);
  assert_true(ATTRIBUTE(CLOCK_RATE) >= 1000);
  assert_int_equal(chpl_gpu_device_clock_rate(0), ATTRIBUTE(CLOCK_RATE));
  assert_true(!backend_is("cpu") || ATTRIBUTE(PAGEABLE_MEMORY_ACCESS) == !is_checked());
}

TEST(a_device_that_is_not_there_is_refused) {
  const int absent[] = {chpl_gpu_num_devices, 64, INT32_MAX};
  const int warp_size = CHPL_GPU_ATTRIBUTE__WARP_SIZE;
  for (size_t i = 0; i < COUNT(absent); i++) {
    const char *named = number(absent[i]);
    char *name = NULL;
    assert_raises(chpl_gpu_set_device(absent[i]), INVALID, named);
    assert_raises(chpl_gpu_name(absent[i], &name), INVALID, named);
    assert_null(name);
    assert_raises(chpl_gpu_query_attribute(absent[i], warp_size), INVALID, named);
    assert_raises(chpl_gpu_device_clock_rate(absent[i]), INVALID, named);
    assert_raises(chpl_gpu_can_access_peer(0, absent[i]), INVALID, named);
    assert_raises(chpl_gpu_set_peer_access(absent[i], 0, true), INVALID, named);
  }
  assert_raises(chpl_gpu_query_attribute(-3, warp_size), INVALID, "-3");
  assert_raises(chpl_gpu_query_attribute(0, 5000), INVALID, "5000");
  assert_raises(chpl_gpu_query_attribute(0, -4), INVALID, "-4");
  assert_int_equal(chpl_gpu_get_device(), 0);
}

static void note_device(void *device, int k) {
  (void)k;
  *(int *)device = chpl_gpu_get_device();
}

TEST(the_device_belongs_to_the_task) {
  need_two_devices();
  assert_ok(chpl_gpu_set_device(1));
  int anothers = -1;
  run_threads(1, note_device, &anothers);
  assert_int_equal(anothers, 0);
  assert_int_equal(chpl_gpu_get_device(), 1);
  assert_int_equal(chpl_gpu_ptr_device(zeroed_array(8)), 1);
  assert_launches_work();
  chpl_gpu_task_end();
  assert_int_equal(chpl_gpu_get_device(), 0);
}

TEST(a_peer_reads_old_and_new_blocks) {
  need_two_devices();
  skip_unless(chpl_gpu_can_access_peer(0, 1), "the devices are not peers");
  int *blocks[2];
  for (int i = 0; i < 2; i++) {
    blocks[i] = memory_of_kind(CHPL_GPU_PTR_DEVICE, 1, (size_t)i * 8 * MIB + sizeof(int));
    store(blocks[i], INT(50 + i), sizeof(int));
    chpl_gpu_set_peer_access(0, 1, true);
  }
  int *out = zeroed_array(sizeof *out);
  for (int i = 0; i < 2; i++) {
    LAUNCH("copy_bytes", 4, 4, &out, &blocks[i], INT64(4));
    assert_int_equal(load_int(out), 50 + i);
  }
  chpl_gpu_set_peer_access(0, 1, false);
  chpl_gpu_set_peer_access(0, 1, false);
}

TEST(a_copy_between_devices_keeps_the_tasks_order_on_both) {
  need_two_devices();
  int *source = zeroed_array(sizeof *source);
  assert_ok(chpl_gpu_set_device(1));
  int *target = zeroed_array(sizeof *target);
  assert_ok(chpl_gpu_set_device(0));
  store_slowly(source, 30);
  chpl_gpu_copy_device_to_device(1, target, 0, source, sizeof *source, 0, HERE);
  LAUNCH("add_to_each", 1, 1, &source, INT(100), INT64(1));
  assert_ok(chpl_gpu_set_device(1));
  LAUNCH("add_to_each", 1, 1, &target, INT(1), INT64(1));
  assert_int_equal(load_int(target), 31);
}

TEST(a_fence_waits_for_every_device_that_the_task_used) {
  need_two_devices();
  int *flag = pinned_memory(sizeof *flag);
  assert_ok(chpl_gpu_set_device(1));
  store_slowly(flag, 1);
  assert_ok(chpl_gpu_set_device(0));
  chpl_gpu_task_fence();
  assert_int_equal(*flag, 1);
}
