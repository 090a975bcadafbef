/* A GPU without PCIe atomics would lose a kernel's atomics on host memory, so such a launch is
 * refused. Launches that are seen to update only device memory run. */
#include "tests/doubles/hip/tests/foreign.h"
#include "tests/doubles/program.h"

typedef struct {
  const char *name;
  enum { AS_POINTER, AS_STRUCT, AS_OFFLOADED } passing;
  bool is_traced; /* the compiler can tell that it updates only the counter */
} kernel_t;

static const kernel_t kernels[] = {
    {"directly", AS_POINTER, true},
    {"by_builtin", AS_POINTER, true},
    {"by_integer", AS_POINTER, true},
    {"by_struct", AS_STRUCT, true},
    {"by_offloaded_record", AS_OFFLOADED, true},
    {"beside_its_own", AS_POINTER, true},
    {"by_variable", AS_POINTER, false},
    {"by_shuffle", AS_POINTER, false},
    {"by_recursion", AS_POINTER, false},
};

static const kernel_t *const end = kernels + sizeof kernels / sizeof *kernels;

static void start(void) {
  need_gpu();
  setenv("CHPL_GPU", "amd", 1);
  keep_errors();
  chpl_gpu_init();
}

static int *allocate(chpl_gpu_ptr_kind_t kind) {
  return chpl_gpu_alloc(kind, 0, sizeof(int), 0, 0, 0);
}

static void launch(const kernel_t *kernel, int *other, int *counter) {
  struct {
    int *counter;
    int64_t length;
  } record = {chpl_gpu_device_address(counter), 1};
  void *cfg = chpl_gpu_init_kernel_cfg(kernel->name, 1, 1, 2, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&other);
  if (kernel->passing == AS_OFFLOADED)
    chpl_gpu_arg_offload(cfg, &record, sizeof record);
  else
    chpl_gpu_arg_pass(cfg, &record);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

static int value_of(const int *counter) {
  int value = -1;
  chpl_gpu_copy(&value, counter, sizeof value, 0, 0);
  return value;
}

/* `refusal` is a part of the message, or NULL if the launch is to run. */
static void check(const kernel_t *kernel, int *other, int *counter, const char *refusal) {
  chpl_gpu_memset(counter, 0, sizeof *counter);
  launch(kernel, other, counter);
  if (refusal)
    assert_contains(take_error(CHPL_GPU_ERR_UNSUPPORTED), refusal);
  if (chpl_gpu_last_error() != CHPL_GPU_OK)
    fail_msg("%s", chpl_gpu_last_error_info()->message);
  assert_int_equal(value_of(counter), !refusal);
}

static void atomics_on_host_memory_are_refused(void) {
  start();
  static int registered;
  chpl_gpu_hostmem_register(&registered, sizeof registered);
  int *other = allocate(CHPL_GPU_PTR_DEVICE), *pinned = allocate(CHPL_GPU_PTR_PINNED), *vendors;
  MUST(hipHostMalloc, (void **)&vendors, sizeof *vendors, 0);
  for (const kernel_t *kernel = kernels; kernel < end; kernel++) {
    const char *refusal = kernel->is_traced ? "on argument 2" : "no PCIe atomics";
    check(kernel, other, pinned, refusal);
    check(kernel, other, &registered, refusal);
    check(kernel, other, vendors, refusal);
  }
  chpl_gpu_mem_free(vendors, 0, 0);
  chpl_gpu_finalize();
}

static void atomics_on_device_memory_run_beside_host_memory(void) {
  start();
  int *counter = allocate(CHPL_GPU_PTR_DEVICE), *pinned = allocate(CHPL_GPU_PTR_PINNED);
  for (const kernel_t *kernel = kernels; kernel < end; kernel++) {
    check(kernel, pinned, counter, kernel->is_traced ? NULL : "pinned or registered memory");
  }
  chpl_gpu_mem_free(pinned, 0, 0);
  int *other = allocate(CHPL_GPU_PTR_DEVICE);
  for (const kernel_t *kernel = kernels; kernel < end; kernel++) {
    check(kernel, other, counter, NULL);
  }
  chpl_gpu_finalize();
}

static void a_replay_is_refused_once_there_is_host_memory(void) {
  start();
  int *other = allocate(CHPL_GPU_PTR_DEVICE), *counter = allocate(CHPL_GPU_PTR_DEVICE);
  chpl_gpu_memset(counter, 0, sizeof *counter);
  chpl_gpu_record_begin(0, 0);
  launch(&(kernel_t){.name = "by_variable"}, other, counter);
  void *recording = chpl_gpu_record_end(0, 0);
  assert_int_equal(chpl_gpu_replay(recording, 0, 0), CHPL_GPU_OK);
  static int registered;
  chpl_gpu_hostmem_register(&registered, sizeof registered);
  chpl_gpu_replay(recording, 0, 0);
  assert_contains(take_error(CHPL_GPU_ERR_UNSUPPORTED), "'by_variable'");
  assert_int_equal(value_of(counter), 1);
  chpl_gpu_finalize();
}

static void a_host_registered_argument_gets_its_atomics(void) {
  start();
  int *other = allocate(CHPL_GPU_PTR_DEVICE), *pinned = allocate(CHPL_GPU_PTR_PINNED);
  *pinned = 41;
  void *cfg = chpl_gpu_init_kernel_cfg("directly", 1, 1, 2, 0, 0, 1, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&other);
  chpl_gpu_arg_host_register(cfg, pinned, sizeof *pinned);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  assert_int_equal(*pinned, 42);
  chpl_gpu_finalize();
}

static void with_pcie_atomics_nothing_is_refused(void) {
  start();
  int *other = allocate(CHPL_GPU_PTR_DEVICE), *pinned = allocate(CHPL_GPU_PTR_PINNED);
  for (const kernel_t *kernel = kernels; kernel < end; kernel++) {
    check(kernel, other, pinned, NULL);
  }
  chpl_gpu_finalize();
}

#define NO_ATOMICS "GPU_DOUBLE_BUS_ATOMICS=0 "

int main(int argc, char **argv) {
  (void)argc;
  static const isolated_t tests[] = {
      ISOLATED(atomics_on_host_memory_are_refused,
               .settings = NO_ATOMICS "GPU_DOUBLE_REGISTERS_IN_PLACE=0"),
      ISOLATED(atomics_on_device_memory_run_beside_host_memory, .settings = NO_ATOMICS),
      ISOLATED(a_replay_is_refused_once_there_is_host_memory, .settings = NO_ATOMICS),
      ISOLATED(a_host_registered_argument_gets_its_atomics, .settings = NO_ATOMICS),
      ISOLATED(with_pcie_atomics_nothing_is_refused, .settings = "GPU_DOUBLE_BUS_ATOMICS=1"),
  };
  return RUN_ON_HIP(tests, argv);
}
