/* Correct programs whose arguments look like bad pointers. Checked mode must let them finish. */
#include "tests/conformance/checked/checked.h"

enum { SIZE = 4096 };

static char *start_with_an_array(void) {
  chpl_gpu_init();
  return chpl_gpu_memset(block_of(CHPL_GPU_PTR_DEVICE, SIZE), 0, SIZE);
}

/* Both write the array's byte `at` through a base that is shifted to `landing`. */
static void poke_in_record(char *array, char *landing, int at) {
  char *record[] = {array, landing};
  void *cfg = cfg_for(NULL, "poke_shifted", 1, 1, 0);
  chpl_gpu_arg_offload(cfg, (void *)record, sizeof record);
  finish_launch(cfg, ARGUMENTS(INT64(array - landing + at)));
}

static void poke_alone(const char *array, char *landing, int at) {
  LAUNCH("poke", 1, 1, (void *)&landing, INT64(array - landing + at));
}

static void print_start_of(const char *array) {
  const char *bytes = fetch(array, 3);
  printf("%d%d%d\n", bytes[0], bytes[1], bytes[2]);
}

PROGRAM(shift_a_base_into_a_freed_block) {
  char *array = start_with_an_array(), *freed = block_of(CHPL_GPU_PTR_DEVICE, SIZE);
  chpl_gpu_mem_free(freed, HERE);
  poke_in_record(array, freed, 0);
  poke_in_record(array, freed, 1);
  poke_alone(array, freed + 8, 2);
  print_start_of(array);
}

PROGRAM(shift_a_base_into_host_memory) {
  char *array = start_with_an_array(), *on_host = host_memory(SIZE);
  poke_in_record(array, on_host, 0);
  poke_alone(array, on_host + 256, 1);
  poke_alone(array, on_host + 8, 2);
  print_start_of(array);
}

static size_t count_warnings(const char *text) {
  size_t count = 0;
  for (; (text = strstr(text, "warning")); text++)
    count++;
  return count;
}

TEST(checked_a_shifted_base_in_bad_memory_gets_one_warning_for_each_kernel) {
  need_one_configuration();
  outcome_t outcome = run_program("shift_a_base_into_a_freed_block", STRINGS(ON_CPU, CHECKED));
  assert_string_equal(outcome.out, "111\n");
  assert_mentions(outcome.err, STRINGS("'poke_shifted'", "'poke'", "freed device block"));
  assert_int_equal(count_warnings(outcome.err), 2);
  outcome = run_program("shift_a_base_into_host_memory", STRINGS(ON_CPU, CHECKED));
  assert_string_equal(outcome.out, "111\n");
  assert_mentions(outcome.err, STRINGS("argument 1", "host memory"));
  assert_int_equal(count_warnings(outcome.err), 1);
}

PROGRAM(shift_a_base_into_a_unified_block) {
  char *array = start_with_an_array();
  volatile char *other = block_of(CHPL_GPU_PTR_UNIFIED, SIZE);
  poke_in_record(array, (char *)other + 1000, 0);
  other[0] = 1;
  poke_alone(array, (char *)other + 8, 2);
  other[0] = 2;
  print_start_of(array);
}

TEST(checked_the_host_may_write_a_block_where_a_shifted_base_lands) {
  need_one_configuration();
  assert_string_equal(run_cleanly("shift_a_base_into_a_unified_block", STRINGS(ON_CPU, CHECKED)),
                      "101\n");
}

static void use_and_free(void *block, int k) {
  (void)k;
  AND_WAIT(LAUNCH("poke", 1, 1, (void *)&block, INT64(0)));
  chpl_gpu_mem_free(block, HERE);
  chpl_gpu_mem_trim();
}

/* The block is large, so that the C library would unmap it. */
PROGRAM(carry_a_pointer_to_a_block_that_another_task_frees) {
  char *array = start_with_an_array(), *other = block_of(CHPL_GPU_PTR_DEVICE, 40 * MIB);
  poke_in_record(array, other, 1);
  run_threads(1, use_and_free, other);
  print_start_of(array);
}

TEST(checked_a_block_may_go_while_a_launch_that_only_carries_it_waits) {
  need_one_configuration();
  assert_string_equal(
      run_cleanly("carry_a_pointer_to_a_block_that_another_task_frees", STRINGS(ON_CPU, CHECKED)),
      "010\n");
}
