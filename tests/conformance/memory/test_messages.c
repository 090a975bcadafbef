/* What the pool says about misuse, about running out, and at exit. */
#include "tests/conformance/memory/pool.h"

#define AT(line) line, chpl_gpu_register_filename("pool.chpl")

TEST(a_double_free_tells_of_the_block_and_harms_nothing) {
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    char *block = chpl_gpu_alloc(kind, 0, 1234, 0, AT(10));
    void *neighbour = memory_of_kind(kind, 0, 1234);
    mark(neighbour, 1234, 9);
    assert_raises(chpl_gpu_mem_free(block + 77, HERE), BAD_POINTER, "77", "1234", "pool.chpl:10");
    chpl_gpu_mem_free(block, AT(20));
    uint64_t in_use = STAT(IN_USE);
    assert_raises_at_site(chpl_gpu_mem_free(block, SITE), BAD_POINTER, "freed", "1234",
                          "pool.chpl:10", "pool.chpl:20");
    assert_raises(chpl_gpu_get_alloc_size(block + 5), BAD_POINTER, "pool.chpl:20");
    assert_int_equal(STAT(IN_USE), in_use);
    assert_true(has_mark(neighbour, 1234, 9));
  }
  assert_raises(chpl_gpu_mem_free(host_memory(8), HERE), BAD_POINTER, "ordinary host memory");
}

/* Without the pool, the C library gives blocks of every kind the same few addresses. */
PROGRAM(free_blocks_of_two_kinds_twice) {
  chpl_gpu_init();
  watch_for_errors();
  for (int line = 1; line <= 40; line++) {
    void *block = chpl_gpu_alloc(line % 2 ? CHPL_GPU_PTR_DEVICE : CHPL_GPU_PTR_PINNED, 0, 40 * MIB,
                                 0, AT(100));
    chpl_gpu_mem_free(block, AT(line));
    assert_raises(chpl_gpu_mem_free(block, HERE), BAD_POINTER, line % 2 ? "device" : "pinned");
  }
}

TEST(a_double_free_tells_of_the_last_block_at_that_address) {
  (void)run_cleanly("free_blocks_of_two_kinds_twice",
                    STRINGS(ON_CPU, "CHPL_GPU_POOL=off", "CHPL_GPU_CHECK=off"));
}

TEST(the_pools_free_space_cannot_be_copied) {
  start_with_empty_pool();
  for (chpl_gpu_ptr_kind_t kind = CHPL_GPU_PTR_DEVICE; kind <= CHPL_GPU_PTR_UNIFIED; kind++) {
    char *block = chpl_gpu_alloc(kind, 0, 2 * MIB, 0, AT(10));
    chpl_gpu_mem_free(block, AT(20));
    assert_raises(chpl_gpu_copy(block + 8, INT(1), 4, HERE), BAD_POINTER, "pool.chpl:20");
    assert_raises(chpl_gpu_copy(INT(1), block, 4, HERE), BAD_POINTER, "pool.chpl:10");
    assert_raises(chpl_gpu_memset(block, 0, 1), BAD_POINTER, "freed");
    assert_raises(chpl_gpu_hostmem_register(block, 8), BAD_POINTER, "freed");
  }
}

HOSTED_TEST(running_out_accounts_for_the_memory_and_names_five_lines) {
  start_with_empty_pool();
  void **blocks = block_list(8);
  for (int i = 0; i < 7; i++)
    blocks[i] = chpl_gpu_mem_array_alloc((size_t)(i + 2) * MIB, 0, AT(101 + i));
  blocks[7] = chpl_gpu_mem_array_alloc(9 * MIB, 0, AT(101));
  blocks[7] = chpl_gpu_mem_realloc(blocks[7], 8 * MIB, 0, AT(101));
  blocks[6] = chpl_gpu_mem_realloc(blocks[6], 6 * MIB + 1, 0, AT(107));
  const chpl_gpu_error_t *error =
      assert_raises(chpl_gpu_mem_array_alloc(30 * MIB, 0, HERE), OUT_OF_MEMORY,
                    "31457280 bytes were asked", "42991617 are in use", "3145727 are cached",
                    "largest gap is 2096896", "10485760 bytes in 2 blocks from pool.chpl:101",
                    "pool.chpl:107", "pool.chpl:106", "pool.chpl:105", "pool.chpl:104");
  assert_false(mentions(error->message, "pool.chpl:103|pool.chpl:102"));
}

PROGRAM(leak_and_exit) {
  chpl_gpu_init();
  chpl_gpu_mem_free(chpl_gpu_mem_array_alloc(90000, 0, AT(1)), HERE);
  for (int i = 0; i < 3; i++)
    (void)chpl_gpu_mem_array_alloc(1000, 0, AT(2));
  (void)chpl_gpu_alloc(CHPL_GPU_PTR_PINNED, 0, 77, 0, AT(3));
}

PROGRAM(leak_and_finalize) {
  leak_and_exit();
  chpl_gpu_finalize();
}

TEST(the_memory_report_gives_the_peak_and_leaks_by_line) {
  const char *programs[] = {"leak_and_exit", "leak_and_finalize"};
  for (size_t k = 0; k < COUNT(programs); k++) {
    outcome_t outcome = run_program(programs[k], STRINGS(ON_CPU, "CHPL_GPU_MEM_REPORT=on"));
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.err, "chpl-gpu: memory of device 0\n"
                                     "  peak in use: 90000 bytes\n"
                                     "  device and unified memory not freed: 3000 bytes\n"
                                     "    3000 bytes in 3 blocks from pool.chpl:2\n"
                                     "  pinned memory not freed: 77 bytes\n"
                                     "    77 bytes in 1 block from pool.chpl:3\n");
  }
  (void)run_cleanly("leak_and_exit", STRINGS(ON_CPU));
}
