/* What each kernel of version 1 must do. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/stored/stored.h"
#include "tests/stored/v1/types.h"

enum { NODE = 5, PID = 3, LINE = 77, BLOCKS = 3, THREADS = BLOCKS * TILE, CELLS = 3 * THREADS };

static chpl_gpu_image_t *image;
static int32_t file;
static int64_t *cells; /* on the device */

static c_nodeid_t node_id(void) {
  return NODE;
}

static void *privatized_object(int64_t pid) {
  static int64_t object[] = {-1, 1234};
  return pid == PID ? object : NULL;
}

void v1_set_hooks(void) {
  chpl_gpu_set_hooks(&(chpl_gpu_hooks_t){.size = sizeof(chpl_gpu_hooks_t),
                                         .node_id = node_id,
                                         .privatized_object = privatized_object});
}

static void *config_3d(const char *name, const int64_t *threads, const int *block, size_t shared) {
  return chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(image, name), threads, block, shared, LINE, file);
}

static void *config(const char *name, int threads, size_t shared) {
  return config_3d(name, (int64_t[]){threads, 1, 1}, (int[]){threads < TILE ? threads : TILE, 1, 1},
                   shared);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it takes a type */
#define PASS(cfg, type, value) chpl_gpu_arg_value(cfg, (type[]){value}, sizeof(type))

static chpl_gpu_status_t launch(void *cfg) {
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  chpl_gpu_task_fence();
  return chpl_gpu_last_error();
}

/* Gives a copy of the cells. */
static const void *results_of(void *cfg) {
  static int64_t copy[CELLS];
  if (launch(cfg) != CHPL_GPU_OK)
    fail_msg("%s", chpl_gpu_last_error_info()->message);
  assert_int_equal(chpl_gpu_copy(copy, cells, sizeof copy, 0, 0), CHPL_GPU_OK);
  chpl_gpu_memset(cells, 0, sizeof copy);
  return copy;
}

static void check_indices(void) {
  const int64_t extent[] = {19, 7, 5};
  void *cfg = config_3d("number_cells", extent, (int[]){8, 4, 2}, 0);
  PASS(cfg, void *, cells);
  for (int axis = 0; axis < 3; axis++)
    PASS(cfg, int64_t, extent[axis]);
  const int64_t *seen = results_of(cfg);
  for (int64_t z = 0; z < extent[2]; z++)
    for (int64_t y = 0; y < extent[1]; y++)
      for (int64_t x = 0; x < extent[0]; x++)
        assert_int_equal(*seen++, 10000 * z + 100 * y + x);
  assert_int_equal(*seen, 0);
}

static void check_arguments(void) {
  padded_t value = {7, 3.5, {10, 20, 30}};
  void *cfg = config("take_arguments", 1, 0);
  PASS(cfg, char, -3);
  chpl_gpu_arg_value(cfg, &value, sizeof value);
  PASS(cfg, float, 2.25F);
  chpl_gpu_arg_offload(cfg, &value, sizeof value);
  PASS(cfg, void *, cells);
  const double expected[] = {-3, 40.5, 9.5, 20};
  assert_memory_equal(results_of(cfg), expected, sizeof expected);
}

static void check_shared_memory(void) {
  void *cfg = config("reverse_and_rotate", THREADS, TILE * sizeof(int64_t));
  PASS(cfg, void *, cells);
  const int64_t *seen = results_of(cfg);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(seen[i], i / TILE * TILE + TILE - 1 - (i + 1) % TILE);
}

static void check_warps(void) {
  int64_t warp = chpl_gpu_query_attribute(0, CHPL_GPU_ATTRIBUTE__WARP_SIZE);
  void *cfg = config("exchange_in_warps", THREADS, 0);
  PASS(cfg, void *, cells);
  const int64_t *seen = results_of(cfg);
  for (int64_t i = 0; i < THREADS; i++) {
    assert_int_equal(seen[3 * i], (i ^ 1) << 33);
    assert_int_equal(seen[3 * i + 1], i | (warp - 1));
    assert_int_equal(seen[3 * i + 2], UINT64_C(0x1111111111111111) >> (64 - warp));
  }
}

static void check_atomics_and_block_sums(void) {
  void *cfg = config("add_up", THREADS, 0);
  PASS(cfg, void *, cells + BLOCKS);
  PASS(cfg, void *, cells);
  const int64_t *sums = results_of(cfg);
  const totals_t totals = {THREADS, 0xFFFFF, THREADS - 1, THREADS / 2.0};
  assert_memory_equal(sums + BLOCKS, &totals, sizeof totals);
  for (int block = 0; block < BLOCKS; block++)
    assert_int_equal(sums[block], block * TILE * TILE + TILE * (TILE - 1) / 2);
}

static void check_globals_and_site(void) {
  void *cfg = config("read_state", 1, 0);
  PASS(cfg, void *, cells);
  PASS(cfg, int64_t, PID);
  chpl_gpu_pid_offload(cfg, PID, 2 * sizeof(int64_t));
  const int64_t expected[] = {41, NODE, 1234, LINE, file};
  assert_memory_equal(results_of(cfg), expected, sizeof expected);

  size_t size = 0;
  int64_t tally = 0;
  chpl_gpu_copy(&tally, chpl_gpu_get_global(image, "tally", &size), sizeof tally, 0, 0);
  assert_int_equal(size, sizeof tally);
  assert_int_equal(tally, 41);
}

static void check_printing(void) {
  void *cfg = config("print", 1, 0);
  PASS(cfg, int64_t, -12345678901);
  int printed = memfd_create("printed", MFD_CLOEXEC), saved = dup(STDOUT_FILENO);
  (void)fflush(stdout);
  dup2(printed, STDOUT_FILENO);
  chpl_gpu_status_t status = launch(cfg);
  (void)fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  char text[100] = "";
  assert_true(pread(printed, text, sizeof text - 1, 0) >= 0);
  close(saved);
  close(printed);
  assert_int_equal(status, CHPL_GPU_OK);
  assert_string_equal(text, "stored -12345678901  2.50 x\nas is: %d\n");
}

static const chpl_gpu_error_t *halt_of(const char *name, void *cfg) {
  assert_int_equal(launch(cfg), CHPL_GPU_ERR_HALT);
  const chpl_gpu_error_t *error = chpl_gpu_last_error_info();
  assert_string_equal(error->kernel, name);
  assert_string_equal(error->launch_file, "caller.src");
  assert_int_equal(error->launch_line, LINE);
  return error;
}

static void check_halts(void) {
  halt_of("halt_by_flag", config("halt_by_flag", 1, 0));
  const chpl_gpu_error_t *error = halt_of("halt_at_site", config("halt_at_site", 1, 0));
  assert_string_equal(error->file, "caller.src");
  assert_int_equal(error->line, LINE + 1);

  void *cfg = config("halt_with_text", THREADS, 0);
  PASS(cfg, int64_t, 200);
  error = halt_of("halt_with_text", cfg);
  assert_string_equal(error->message, "thread 200 met a wall at 1.5");
  assert_string_equal(error->file, "kernels.c");
  assert_int_equal(error->line, HALT_LINE);
  assert_int_equal(error->halt_code, HALT_CODE);
}

void v1_run_kernels(chpl_gpu_image_t *stored) {
  image = stored;
  file = chpl_gpu_register_filename("caller.src");
  cells = chpl_gpu_mem_array_alloc(CELLS * sizeof *cells, 0, 0, 0);
  chpl_gpu_memset(cells, 0, CELLS * sizeof *cells);
  check_indices();
  check_arguments();
  check_shared_memory();
  check_warps();
  check_halts(); /* the rest show that the device lives on */
  check_atomics_and_block_sums();
  check_globals_and_site();
  check_printing();
  chpl_gpu_mem_free(cells, 0, 0);
}
