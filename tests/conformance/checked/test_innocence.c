/* Correct programs whose arguments look like bad pointers. Checked mode must let them finish. */
#include "tests/conformance/checked/checked.h"

enum { SIZE = 4096 };

static char *start_with_an_array(void) {
  chpl_gpu_init();
  return chpl_gpu_memset(block_of(CHPL_GPU_PTR_DEVICE, SIZE), 0, SIZE);
}

/* Writes the array's byte `at` through a base that is shifted to `landing`. */
static void poke_in_record(char *array, char *landing, int at) {
  char *record[] = {array, landing};
  void *cfg = cfg_for(NULL, "poke_shifted", 1, 1, 0);
  chpl_gpu_arg_offload(cfg, (void *)record, sizeof record);
  finish_launch(cfg, ARGUMENTS(INT64(array - landing + at)));
}

static void print_start_of(const char *array) {
  const char *bytes = fetch(array, 3);
  printf("%d%d%d\n", bytes[0], bytes[1], bytes[2]);
}

PROGRAM(shift_a_base_into_other_memory) {
  char *array = start_with_an_array(), *freed = block_of(CHPL_GPU_PTR_DEVICE, SIZE);
  volatile char *unified = block_of(CHPL_GPU_PTR_UNIFIED, SIZE);
  chpl_gpu_mem_free(freed, HERE);
  poke_in_record(array, freed + 8, 0);
  poke_in_record(array, host_memory(SIZE), 1);
  poke_in_record(array, (char *)unified + 1000, 2);
  unified[0] = 1;
  print_start_of(array);
}

TEST(checked_a_shifted_base_beside_its_own_block_may_land_anywhere) {
  need_one_configuration();
  assert_string_equal(run_cleanly("shift_a_base_into_other_memory", STRINGS(ON_CPU, CHECKED)),
                      "111\n");
}

PROGRAM(race_with_a_launch_that_has_a_slice) {
  start_with_an_array();
  volatile char *unified = block_of(CHPL_GPU_PTR_UNIFIED, SIZE);
  char *slice = (char *)unified + 1000;
  LAUNCH("poke", 1, 1, (void *)&slice, INT64(0));
  unified[1000] = 2;
}

TEST(checked_a_slice_is_no_shifted_base) {
  need_one_configuration();
  outcome_t outcome = run_program("race_with_a_launch_that_has_a_slice", STRINGS(ON_CPU, CHECKED));
  assert_int_equal(outcome.status, 1);
  assert_mentions(outcome.err, STRINGS("byte 1000", "before waiting"));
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
