/* AMD's limits, awkward devices and awkward neighbours, seen through the public interface. */
#include <sys/mman.h>

#include "tests/doubles/common/probe.h"
#include "tests/doubles/hip/tests/foreign.h"
#include "tests/doubles/program.h"

static void start(void) {
  need_gpu();
  setenv("CHPL_GPU", "amd", 1);
  chpl_gpu_init();
}

/* The double stops a launch of 2^32 threads, which HIP would refuse or cut short. */
static void four_billion_threads_are_split(void) {
  start();
  enum { COUNT = 2048 };
  int64_t first = (INT64_C(1) << 32) - COUNT / 2;
  int *cells = chpl_gpu_mem_calloc(COUNT, sizeof *cells, 0, 0, 0);
  void *cfg = chpl_gpu_init_kernel_cfg("add_from", first + COUNT, 1024, 2, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&cells);
  chpl_gpu_arg_pass(cfg, &first);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  chpl_gpu_task_fence();
  for (int i = 0; i < COUNT; i++)
    assert_int_equal(cells[i], 1);
  chpl_gpu_finalize();
}

/* ---- Memory ---- */

static void ordinary_memory_is_the_hosts_and_leaves_no_error(void) {
  start();
  static int in_data;
  int on_stack = 0;
  int *on_heap = malloc(sizeof *on_heap);
  const int *const addresses[] = {&in_data, &on_stack, on_heap};
  for (size_t i = 0; i < 3; i++) {
    assert_int_equal(chpl_gpu_ptr_kind(addresses[i]), CHPL_GPU_PTR_HOST);
    assert_int_equal(DRIVER(hipGetLastError)(), hipSuccess);
  }
  free(on_heap);
  chpl_gpu_finalize();
}

static void the_host_never_faults_without_concurrent_managed_access(void) {
  start();
  check_the_host_may_write_while_kernels_run();
  assert_int_equal(chpl_gpu_prefetch(chpl_gpu_mem_array_alloc(BYTES, 0, 0, 0), BYTES, 0, 0, 0),
                   CHPL_GPU_OK);
  assert_int_equal(calls("hipMallocManaged") + calls("hipMemPrefetch"), 0);
  chpl_gpu_finalize();
}

static void unified_memory_is_managed_where_it_can_be(void) {
  start();
  compute();
  assert_int_not_equal(calls("hipMallocManaged"), 0);
  chpl_gpu_finalize();
}

static void unified_memory_is_refused_where_atomics_would_be_lost(void) {
  need_gpu();
  if (rocm_release() < 60)
    skip_because("on ROCm 5 this machine's own GPUs would answer");
  keep_errors();
  start();
  assert_null(chpl_gpu_mem_array_alloc(BYTES, 0, 0, 0));
  assert_contains(take_error(CHPL_GPU_ERR_UNSUPPORTED), "atomics");
  chpl_gpu_finalize();
}

static void a_host_variable_needs_no_atomics_on_the_host(void) {
  start();
  int *cells = chpl_gpu_mem_calloc(N, sizeof *cells, 0, 0, 0);
  int64_t first = 0;
  void *cfg = chpl_gpu_init_kernel_cfg("add_from", 64, 64, 2, 0, 0, 1, 0, 0);
  chpl_gpu_arg_host_register(cfg, cells, BYTES);
  chpl_gpu_arg_pass(cfg, &first);
  uint64_t copies = calls("hipMemcpy");
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  assert_int_equal(calls("hipMemcpy") - copies, 2);
  for (int i = 0; i < N; i++)
    assert_int_equal(cells[i], i < 64);
  chpl_gpu_finalize();
}

static void the_vendors_blocks_go_back_to_the_vendor(void) {
  start();
  void *blocks[2];
  MUST(hipMalloc, &blocks[0], BYTES);
  MUST(hipHostMalloc, &blocks[1], BYTES, 0);
  for (int i = 0; i < 2; i++) {
    assert_int_equal(chpl_gpu_ptr_kind(blocks[i]), i ? CHPL_GPU_PTR_PINNED : CHPL_GPU_PTR_DEVICE);
    compute_in(blocks[i]);
    chpl_gpu_mem_free(blocks[i], 0, 0);
    chpl_gpu_task_fence();
    assert_false(hip_knows(blocks[i]));
  }
  chpl_gpu_finalize();
}

/* ---- Devices ---- */

static void using_device_1_leaves_device_0_alone(void) {
  start();
  chpl_gpu_set_device(1);
  compute();
  assert_int_equal(current_device(), 0);
  chpl_gpu_mem_free(chpl_gpu_mem_alloc(BYTES, 0, 0, 0), 0, 0);
  assert_int_equal(chpl_gpu_ptr_kind(&(int){0}), CHPL_GPU_PTR_HOST);
  chpl_gpu_finalize();
  assert_true(DRIVER(gpu_double_has_used)(1));
  assert_false(DRIVER(gpu_double_has_used)(0));
}

static void another_librarys_device_stays_current(void) {
  MUST(hipSetDevice, 1);
  start();
  compute();
  assert_int_equal(current_device(), 1);
  chpl_gpu_finalize();
  assert_int_equal(current_device(), 1);
}

static void a_wild_pointer_loses_the_device(void) {
  start();
  if (rocm_release() < 70)
    skip_because("before 7, ROCm aborts the process");
  keep_errors();
  launch_add(mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
  chpl_gpu_task_fence();
  assert_contains(take_error(CHPL_GPU_ERR_DEVICE_LOST), "hipErrorIllegalAddress");
  assert_null(chpl_gpu_mem_array_alloc(BYTES, 0, 0, 0));
  take_error(CHPL_GPU_ERR_DEVICE_LOST);
  chpl_gpu_finalize();
}

/* ---- Loading ---- */

static void no_device_is_named(void) {
  check_fallback("amd", "ROCm sees no AMD GPU");
}

static void hidden_devices_are_named(void) {
  check_fallback("amd", "HIP_VISIBLE_DEVICES is set to \"-1\"");
}

static void *table_of_sample(int version) {
  start();
  keep_errors();
  code_t code = sample_code(version, 0);
  return chpl_gpu_get_global(chpl_gpu_register_image(code.bytes, code.size), "table", NULL);
}

static void a_feature_that_differs_is_named(void) {
  assert_null(table_of_sample(5));
  const char *message = take_error(CHPL_GPU_ERR_BAD_IMAGE);
  assert_contains(message, "gfx90a:sramecc+:xnack+");
  assert_contains(message, "gfx90a:xnack-");
  chpl_gpu_finalize();
}

static void code_object_version_6_needs_rocm_6_3(void) {
  void *table = table_of_sample(6);
  assert_int_equal(table != NULL, rocm_release() >= 63);
  if (!table) {
    const char *message = take_error(CHPL_GPU_ERR_BAD_IMAGE);
    assert_contains(message, "code object version 6");
    assert_contains(message, rocm_release() < 60 ? "ROCm 5.2" : "ROCm 6.2");
  }
  chpl_gpu_finalize();
}

static void so_6_2_refuses_it(void) {
  code_object_version_6_needs_rocm_6_3();
}

static const char *refusal_of_tiled(int64_t threads, int block) {
  void *cfg = chpl_gpu_init_kernel_cfg("tiled", threads, block, 1, 0, 0, 0, 0, 0);
  assert_null(cfg);
  return take_error(CHPL_GPU_ERR_INVALID);
}

/* It cannot be split, and `tiled` was compiled for blocks of 128. */
static void ready_made_code_has_its_limits_named(void) {
  assert_non_null(table_of_sample(5));
  const char *message = refusal_of_tiled(INT64_C(1) << 32, 128);
  assert_contains(message, "33554432 blocks of 128 threads in x, and the limit is 33554431");
  message = refusal_of_tiled(1, 256);
  assert_contains(message, "at most 128");
  compute();
  assert_int_equal(chpl_gpu_last_error(), CHPL_GPU_OK);
  chpl_gpu_finalize();
}

static void a_gpu_with_no_code_gets_the_list_of_targets(void) {
  start();
  keep_errors();
  launch_add(NULL, 0);
  const char *message = take_error(CHPL_GPU_ERR_BAD_IMAGE);
  assert_contains(message, "gfx1399"); /* which LLVM does not know either */
  assert_contains(message, "gfx90a");
  chpl_gpu_finalize();
}

#define MI300 "GPU_DOUBLE_TARGET=gfx942:sramecc+:xnack- "
#define NO_NVIDIA "CUDA_VISIBLE_DEVICES= "

int main(int argc, char **argv) {
  (void)argc;
  static const isolated_t tests[] = {
      ISOLATED(four_billion_threads_are_split),
      ISOLATED(ordinary_memory_is_the_hosts_and_leaves_no_error),
      ISOLATED(the_host_never_faults_without_concurrent_managed_access,
               .settings = UNIFIED MI300 "GPU_DOUBLE_CONCURRENT_MANAGED=0"),
      ISOLATED(unified_memory_is_managed_where_it_can_be,
               .settings = UNIFIED MI300 "GPU_DOUBLE_CONCURRENT_MANAGED=1"),
      ISOLATED(unified_memory_is_refused_where_atomics_would_be_lost,
               .settings = UNIFIED "GPU_DOUBLE_BUS_ATOMICS=0"),
      ISOLATED(a_host_variable_needs_no_atomics_on_the_host,
               .settings = "GPU_DOUBLE_BUS_ATOMICS=0"),
      ISOLATED(the_vendors_blocks_go_back_to_the_vendor),
      ISOLATED(using_device_1_leaves_device_0_alone, .settings = "GPU_DOUBLE_DEVICES=2"),
      ISOLATED(another_librarys_device_stays_current, .settings = "GPU_DOUBLE_DEVICES=2"),
      ISOLATED(a_wild_pointer_loses_the_device, .settings = "GPU_DOUBLE_DEVICES=1"),
      ISOLATED(no_device_is_named, .settings = NO_NVIDIA "GPU_DOUBLE_DEVICES=0"),
      ISOLATED(hidden_devices_are_named, .settings = NO_NVIDIA "HIP_VISIBLE_DEVICES=-1"),
      ISOLATED(a_feature_that_differs_is_named,
               .settings = "GPU_DOUBLE_TARGET=gfx90a:sramecc+:xnack+"),
      ISOLATED(code_object_version_6_needs_rocm_6_3, .settings = "GPU_DOUBLE_DEVICES=1"),
      ISOLATED(ready_made_code_has_its_limits_named, .settings = "GPU_DOUBLE_DEVICES=1"),
      ISOLATED(so_6_2_refuses_it, .settings = "GPU_DOUBLE_MINOR=2"),
      ISOLATED(a_gpu_with_no_code_gets_the_list_of_targets,
               .settings = "GPU_DOUBLE_TARGET=gfx1399"),
  };
  return RUN_ON_HIP(tests, argv);
}
