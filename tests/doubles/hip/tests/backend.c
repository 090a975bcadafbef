/* The AMD back end alone, through its table, on a double or the real library. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/amd/device.h"
#include "tests/doubles/hip/tests/foreign.h"
#include "tests/doubles/table.h"

static _Alignas(SIZE) char ordinary[2 * SIZE];
const gpu_backend_t *const backend = &chg_amd_backend;

void open_device(void) {
  need_gpu();
  SUCCEEDS(backend->start(&(gpu_options_t){0}, &(int){0}));
  SUCCEEDS(backend->open(0));
}

static gpu_device_info_t describe_a(const char *target) {
  setenv("GPU_DOUBLE_TARGET", target, 1);
  return open_and_describe();
}

static void every_attribute_has_an_answer(void) {
  gpu_device_info_t info = open_and_describe();
  assert_int_equal(info.warp_size, strncmp(info.target, "gfx9", 4) == 0 ? 64 : 32);
  assert_int_equal(info.max_grid_threads, UINT32_MAX);
  assert_true(info.max_shared_bytes >= 32 << 10 && info.max_block[2] > 0 && info.max_grid[2] > 0);
  int values[GPU_ATTRIBUTE_COUNT];
  for (gpu_attribute_t attribute = 0; attribute < GPU_ATTRIBUTE_COUNT; attribute++)
    SUCCEEDS(backend->attribute(0, attribute, &values[attribute]));
  assert_int_equal(values[GPU_ATTRIBUTE_WARP_SIZE], info.warp_size);
}

static void without_bus_atomics_only_some_processors_are_trusted(void) {
  need_gpu();
  if (rocm_release() < 60 && access("/sys/class/kfd", F_OK) == 0)
    skip_because("on ROCm 5 this machine's own GPUs would answer");
  static const struct {
    const char *target;
    bool trusted;
  } cases[] = {{"gfx90a:xnack-", false}, {"gfx1100", false}, {"gfx942", true}, {"gfx1201", true}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    gpu_device_info_t info = describe_a(cases[i].target);
    assert_int_equal(info.host_atomics, cases[i].trusted);
    assert_int_equal(info.managed_memory, cases[i].trusted);
  }
}

/* Under the current folder. */
static void add_node(const char *node, const char *gpu_id, int flags) {
  char path[64];
  static const char *const folders[] = {"", "/io_links", "/io_links/0"};
  for (size_t i = 0; i < 3; i++) {
    snprintf(path, sizeof path, "%s%s", node, folders[i]);
    mkdir(path, 0700);
  }
  for (int link = 0; link < 2; link++) {
    snprintf(path, sizeof path, link ? "%s/io_links/0/properties" : "%s/gpu_id", node);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    if (link)
      fprintf(file, "type 2\nweight 20\nflags %d\n", flags);
    else
      fputs(gpu_id, file);
    fclose(file);
  }
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

static void the_kernels_topology_tells_of_atomics(void) {
  char folder[] = "/tmp/topology-XXXXXX";
  assert_true(mkdtemp(folder) && chdir(folder) == 0);
  add_node("0", "0\n", 13);
  assert_false(chg_amd_links_have_atomics(folder));
  add_node("2", "4242\n", 1);
  assert_true(chg_amd_links_have_atomics(folder));
  for (int flags = 0; flags < 16; flags++) {
    add_node("3", "777\n", flags);
    assert_int_equal(chg_amd_links_have_atomics(folder), flags == 1 || flags == 3);
  }
  assert_int_equal(nftw(folder, remove_one, 8, FTW_DEPTH), 0);
}

static int rank(const char *target) {
  return backend->rank_code(0, &(code_t){.format = CODE_HSACO, .target = target});
}

static void code_is_ranked_by_processor_and_features(void) {
  describe_a("gfx942:sramecc+:xnack-");
  static const char *const order[] = {"gfx942:sramecc+:xnack-",  "gfx942:xnack-",  "gfx942",
                                      "gfx9-4-generic:sramecc+", "gfx9-4-generic", ""};
  for (size_t i = 1; i < sizeof order / sizeof *order; i++)
    assert_true(rank(order[i - 1]) > rank(order[i]));
  assert_int_equal(rank(""), 0);
  static const char *const misfits[] = {"gfx942:xnack+",
                                        "gfx942:sramecc-:xnack-",
                                        "gfx942:xnack",
                                        "gfx942:",
                                        "gfx94",
                                        "gfx9420",
                                        "gfx90a",
                                        "gfx9-generic",
                                        "gfx9-4-generic:xnack+",
                                        "sm_90"};
  for (size_t i = 0; i < sizeof misfits / sizeof *misfits; i++)
    assert_int_equal(rank(misfits[i]), 0);
  assert_int_equal(backend->rank_code(0, &(code_t){.format = CODE_CUBIN, .target = "gfx942"}), 0);
  describe_a("gfx1101");
  assert_true(rank("gfx11-generic") > 0 && rank("gfx1100") == 0 && rank("gfx1101:xnack-") == 0);
}

static void check_identity(char *base, gpu_memory_t memory, void *device_base) {
  gpu_allocation_t found;
  backend->identify(base + 1000, &found);
  assert_int_equal(DRIVER(hipGetLastError)(), hipSuccess);
  assert_true(found.memory == memory && found.device == 0 && found.size == SIZE);
  assert_true(found.base == base && found.device_base == device_base);
}

static void check_allocated(gpu_memory_t memory) {
  open_device();
  void *block;
  SUCCEEDS(backend->alloc(0, memory, SIZE, &block));
  check_identity(block, memory, block);
  backend->free(0, memory, block);
  assert_false(hip_knows(block));
}

static void allocated_memory_is_identified(void) {
  check_allocated(GPU_MEMORY_DEVICE);
  check_allocated(GPU_MEMORY_PINNED);
}

static void managed_memory_is_identified(void) {
  need_managed_memory();
  check_allocated(GPU_MEMORY_MANAGED);
}

static void registered_memory_is_identified(void) {
  bool in_place = open_and_describe().registers_in_place;
  void *mapped;
  SUCCEEDS(backend->host_register(0, ordinary, SIZE, &mapped));
  assert_true(mapped == ordinary || !in_place);
  check_identity(ordinary, GPU_MEMORY_REGISTERED, mapped);
  assert_int_equal(backend->host_register(0, ordinary + SIZE / 2, SIZE, &mapped),
                   CHPL_GPU_ERR_BAD_POINTER);
  backend->host_unregister(0, ordinary);
  assert_false(hip_knows(ordinary));
}

static void a_range_around_another_librarys_is_refused(void) {
  open_and_describe();
  MUST(hipHostRegister, ordinary + SIZE / 2, SIZE, 0);
  assert_int_equal(backend->host_register(0, ordinary, sizeof ordinary, &(void *){0}),
                   CHPL_GPU_ERR_BAD_POINTER);
  assert_false(hip_knows(ordinary));
  MUST(hipHostUnregister, ordinary + SIZE / 2);
}

static void so_is_all_of_it_in_later_releases(void) {
  managed_memory_is_identified();
  registered_memory_is_identified();
}

static void only_its_own_devices_streams_are_adopted(void) {
  open_device();
  hipStream_t native;
  gpu_stream_t *adopted;
  MUST(hipSetDevice, 1);
  MUST(hipStreamCreateWithFlags, &native, hipStreamNonBlocking);
  assert_int_equal(backend->stream_adopt(0, native, &adopted), CHPL_GPU_ERR_INVALID);
  assert_int_equal(backend->stream_adopt(0, hipStreamPerThread, &adopted), CHPL_GPU_ERR_INVALID);
  SUCCEEDS(backend->stream_adopt(0, (void *)1, &adopted)); /* hipStreamLegacy */
  assert_null(backend->stream_native(adopted));
  backend->stream_destroy(adopted);
  SUCCEEDS(backend->stream_adopt(1, native, &adopted));
  backend->stream_destroy(adopted);
  MUST(hipStreamDestroy, native);
}

static void code_loads_from_any_address(void) {
  open_device();
  if (rank("gfx90a:xnack-") == 0)
    skip_because("the samples are for gfx90a:xnack-");
  for (size_t offset = 0; offset < 8; offset++)
    check_sample_module(sample_code(5, offset), false);
}

/* Its own result says nothing: only a failure that every call repeats is the device's. */
static void a_failed_launch_need_not_lose_the_device(void) {
  open_device();
  status_t status = CHPL_GPU_OK;
  for (int i = 0; i < 100 && status == CHPL_GPU_OK; i++)
    status = backend->synchronize(0);
  assert_int_equal(status, CHPL_GPU_ERR_DEVICE);
  assert_contains(message, "hipErrorLaunchFailure");
  assert_int_equal(DRIVER(hipGetLastError)(), hipSuccess);
  SUCCEEDS(backend->synchronize(0));
}

static void another_librarys_capture_is_not_spoilt(void) {
  allocated_memory_is_identified();
  registered_memory_is_identified();
  code_loads_from_any_address();
}

int main(int argc, char **argv) {
  (void)argc;
  static const isolated_t tests[] = {
      ISOLATED(every_attribute_has_an_answer),
      ISOLATED(without_bus_atomics_only_some_processors_are_trusted,
               .settings = "GPU_DOUBLE_BUS_ATOMICS=0"),
      ISOLATED(the_kernels_topology_tells_of_atomics),
      ISOLATED(code_is_ranked_by_processor_and_features, .settings = "GPU_DOUBLE_DEVICES=1"),
      ISOLATED(allocated_memory_is_identified),
      ISOLATED(managed_memory_is_identified),
      ISOLATED(registered_memory_is_identified),
      ISOLATED(a_range_around_another_librarys_is_refused),
      ISOLATED(so_is_all_of_it_in_later_releases,
               .settings = "GPU_DOUBLE_MINOR=7 GPU_DOUBLE_REGISTERS_IN_PLACE=0"),
      ISOLATED(only_its_own_devices_streams_are_adopted, .settings = "GPU_DOUBLE_DEVICES=2"),
      ISOLATED(a_graph_runs_only_when_launched),
      ISOLATED(an_update_changes_only_later_runs_of_a_graph),
      ISOLATED(an_event_outlives_its_stream),
      ISOLATED(timers_tell_when_they_were_reached),
      ISOLATED(managed_memory_is_prefetched_both_ways),
      ISOLATED(code_loads_from_any_address),
      ISOLATED(a_failed_launch_need_not_lose_the_device,
               .settings = "GPU_DOUBLE_FAIL_CALL=50 GPU_DOUBLE_FAIL_WITH=719"),
      ISOLATED(another_librarys_capture_is_not_spoilt, .settings = "GPU_DOUBLE_CAPTURING=1"),
  };
  return RUN_ON_HIP(tests, argv);
}
