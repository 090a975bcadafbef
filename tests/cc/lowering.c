/* Runs kernels that lean on the lowering's own transformations, on any back end. */
#include "tests/cc/guard_cases.h"

#include <chpl-gpu.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { THREADS = 384, ROUNDS = 300 };

static void run(const char *kernel, int block, uint64_t *values, int count, uint8_t *passed) {
  void *on_device = chpl_gpu_mem_array_alloc(THREADS, 0, 0, 0);
  chpl_gpu_memset(on_device, 0, THREADS);
  void *launch = chpl_gpu_init_kernel_cfg(kernel, THREADS, block, count + 1, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(launch, (void *)&on_device);
  for (int i = 0; i < count; i++)
    chpl_gpu_arg_pass(launch, &values[i]);
  chpl_gpu_launch_kernel(launch);
  chpl_gpu_deinit_kernel_cfg(launch);
  chpl_gpu_copy_device_to_host(passed, 0, on_device, THREADS, 0, 0, 0);
  chpl_gpu_mem_free(on_device, 0, 0);
}

/* Near a place where some type wraps. */
static uint64_t near_an_edge(unsigned short seed[3]) {
  static const uint64_t edges[] = {0, UINT64_C(1) << 31, UINT64_C(1) << 32, UINT64_C(1) << 63};
  uint64_t edge = edges[nrand48(seed) % 4];
  return edge + (uint64_t)(nrand48(seed) % (2L * THREADS)) - THREADS;
}

typedef bool guard_t(uint64_t id, uint64_t offset, uint64_t low, uint64_t high);

static void compare_with_host(const char *kernel, guard_t *guard) {
  static const int blocks[] = {1, 3, 32, 96, THREADS};
  unsigned short seed[3] = {1, 2, 3};
  for (int round = 0; round < ROUNDS; round++) {
    uint64_t values[3];
    for (int i = 0; i < 3; i++)
      values[i] = near_an_edge(seed);
    uint8_t passed[THREADS];
    run(kernel, blocks[round % 5], values, 3, passed);
    for (uint64_t id = 0; id < THREADS; id++)
      if (passed[id] != guard(id, values[0], values[1], values[2]))
        fail_msg("%s is wrong for thread %" PRIu64 " in round %d", kernel, id, round);
  }
}

#define DEFINE_GUARD(name, condition)                                                              \
  static bool name(uint64_t id, uint64_t offset, uint64_t low, uint64_t high) {                    \
    uint64_t chapel_id = id;                                                                       \
    (void)chapel_id, (void)low, (void)high;                                                        \
    return condition;                                                                              \
  }
EACH_GUARD(DEFINE_GUARD)

static void guards_admit_the_same_threads_as_a_plain_loop(void **state) {
  (void)state;
#define COMPARE(name, condition) compare_with_host(#name, name);
  EACH_GUARD(COMPARE)
}

static void expect_all_pass(const char *kernel, uint64_t *values, int count) {
  uint8_t passed[THREADS];
  run(kernel, 128, values, count, passed);
  for (int id = 0; id < THREADS; id++)
    assert_int_equal(passed[id], 1);
}

static void every_thread_passes(void **kernel) {
  expect_all_pass(*kernel, NULL, 0);
}

static void a_packed_struct_lies_where_the_device_expects(void **state) {
  (void)state;
  expect_all_pass("packed_parameter", (uint64_t[]){1, 2, 3}, 3);
}

static void integers_of_odd_widths_ignore_their_padding(void **state) {
  (void)state;
  expect_all_pass("odd_integers", (uint64_t[]){0x55fffffe, 0x5555000000000002, 0x53}, 3);
}

static void a_thread_reads_the_member_that_it_stored(void **state) {
  (void)state;
  double records[THREADS][2];
  for (int i = 0; i < THREADS; i++)
    records[i][0] = records[i][1] = 2 * i;
  void *arrays[2];
  void *launch = chpl_gpu_init_kernel_cfg("reloads_member", THREADS, THREADS, 2, 0, 0, 0, 0, 0);
  for (int i = 0; i < 2; i++) {
    arrays[i] = chpl_gpu_mem_array_alloc(sizeof records, 0, 0, 0);
    chpl_gpu_copy_host_to_device(0, arrays[i], records, sizeof records, 0, 0, 0);
    chpl_gpu_arg_pass(launch, (void *)&arrays[i]);
  }
  chpl_gpu_launch_kernel(launch);
  chpl_gpu_deinit_kernel_cfg(launch);
  chpl_gpu_copy_device_to_host(records, 0, arrays[1], sizeof records, 0, 0, 0);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal((int)records[i][0], i);
  for (int i = 0; i < 2; i++)
    chpl_gpu_mem_free(arrays[i], 0, 0);
}

#define SELF_CHECKING(kernel) {#kernel, every_thread_passes, NULL, NULL, #kernel}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(guards_admit_the_same_threads_as_a_plain_loop),
      cmocka_unit_test(a_packed_struct_lies_where_the_device_expects),
      cmocka_unit_test(a_thread_reads_the_member_that_it_stored),
      SELF_CHECKING(recursive_barriers),
      SELF_CHECKING(shared_addresses),
      SELF_CHECKING(restrict_at_barriers),
      SELF_CHECKING(private_arrays),
      SELF_CHECKING(divisions_of_leading_ones),
      SELF_CHECKING(large_results),
      SELF_CHECKING(fields_and_odd_copies),
      SELF_CHECKING(wide_integers_and_reals),
      SELF_CHECKING(complex_numbers),
      SELF_CHECKING(other_convention),
      SELF_CHECKING(maths_of_every_shape),
      SELF_CHECKING(vector_of_shared_addresses),
      SELF_CHECKING(invoked_barriers),
      cmocka_unit_test(integers_of_odd_widths_ignore_their_padding),
  };
  chpl_gpu_init();
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  chpl_gpu_finalize();
  return failures != 0;
}
