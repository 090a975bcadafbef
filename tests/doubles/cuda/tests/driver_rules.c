/* What the back end assumes of the driver. The double and the real driver must both pass. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/doubles/cuda/tests/foreign.h"

enum { SIZE = 1 << 16 };
static _Alignas(SIZE) char ordinary[2 * SIZE];

/* ---- Symbols and contexts ---- */

static CUresult look_up(const char *name, int version, void **address) {
  CUresult (*get)(const char *, void **, int, cuuint64_t) = driver_symbol("cuGetProcAddress");
  return get(name, address, version, 0);
}

static void a_version_picks_the_symbol(void) {
  need_gpu();
  void *narrow = NULL;
  void *wide = NULL;
  assert_int_equal(look_up("cuMemAlloc", 2000, &narrow), CUDA_SUCCESS);
  assert_int_equal(look_up("cuMemAlloc", 3020, &wide), CUDA_SUCCESS);
  assert_non_null(wide);
  assert_ptr_not_equal(narrow, wide);
  void *missing = NULL;
  look_up("cuMemAllocAsync", 11000, &missing);
  assert_null(missing);
  assert_int_equal(look_up("cuMemAlloc", 99000, &missing), CUDA_ERROR_INVALID_VALUE);
}

static void retaining_makes_nothing_current(void) {
  need_gpu();
  CUcontext context;
  assert_false(has_context(0));
  MUST(cuDevicePrimaryCtxRetain, &context, 0);
  assert_true(has_context(0));
  assert_null(current_context());
  EXPECT(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc, &(CUdeviceptr){0}, 8);
  MUST(cuDevicePrimaryCtxRelease, 0);
  assert_false(has_context(0));
}

static void *read_context(void *context) {
  DRIVER(cuCtxGetCurrent)(context);
  return NULL;
}

static void each_thread_has_a_stack_of_contexts(void) {
  CUcontext primary = enter_primary();
  CUcontext seen = primary;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, read_context, (void *)&seen), 0);
  pthread_join(thread, NULL);
  assert_null(seen);
  CUcontext other;
  MUST(cuCtxCreate_v2, &other, 0, 0);
  MUST(cuCtxPushCurrent, primary);
  MUST(cuCtxPopCurrent, &seen);
  assert_ptr_equal(current_context(), other);
  MUST(cuCtxDestroy, other);
  assert_ptr_equal(current_context(), primary);
  leave_primary();
}

static void a_released_context_stays_current_and_dead(void) {
  CUcontext context = enter_primary();
  MUST(cuDevicePrimaryCtxRelease, 0);
  assert_ptr_equal(current_context(), context);
  assert_int_not_equal(DRIVER(cuMemAlloc)(&(CUdeviceptr){0}, 8), CUDA_SUCCESS);
  assert_ptr_equal(enter_primary(), context);
  leave_primary();
}

static void a_forked_child_has_no_driver(void) {
  need_gpu();
  pid_t child = fork();
  if (child == 0)
    _exit((int)DRIVER(cuDevicePrimaryCtxRetain)(&(CUcontext){0}, 0));
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, W_EXITCODE(CUDA_ERROR_NOT_INITIALIZED, 0));
}

static void a_context_takes_its_memory_with_it(void) {
  enter_primary();
  CUdeviceptr block;
  MUST(cuMemAlloc, &block, SIZE);
  leave_primary();
  assert_int_equal(memory_type(POINTER(block)), 0);
}

/* ---- Memory ---- */

static void size_0_is_refused(void) {
  enter_primary();
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuMemAlloc, &(CUdeviceptr){0}, 0);
  leave_primary();
}

static void frees_pair_with_allocators(void) {
  enter_primary();
  CUdeviceptr device;
  void *pinned;
  MUST(cuMemAlloc, &device, SIZE);
  MUST(cuMemAllocHost, &pinned, SIZE);
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuMemFreeHost, POINTER(device));
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuMemFree, ADDRESS(pinned));
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuMemFree, device + 256);
  MUST(cuMemFree, device);
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuMemFree, device);
  MUST(cuMemFreeHost, pinned);
  MUST(cuMemFree, alloc_from_driver_pool(SIZE));
  leave_primary();
}

static void small_blocks_are_aligned_to_256(void) {
  enter_primary();
  enum { COUNT = 8 };
  CUdeviceptr device[COUNT];
  void *pinned[COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    MUST(cuMemAlloc, &device[i], 1 + 40 * i);
    MUST(cuMemHostAlloc, &pinned[i], 1 + 40 * i, CU_MEMHOSTALLOC_PORTABLE);
    assert_int_equal((device[i] | ADDRESS(pinned[i])) % 256, 0);
  }
  for (size_t i = 0; i < COUNT; i++) {
    MUST(cuMemFree, device[i]);
    MUST(cuMemFreeHost, pinned[i]);
  }
  leave_primary();
}

static void the_host_cannot_read_device_memory(void) {
  if (driver_is_double() && pkey_alloc(0, 0) < 0)
    skip_because("this machine has no protection keys");
  enter_primary();
  CUdeviceptr device;
  int ends[2];
  MUST(cuMemAlloc, &device, SIZE);
  assert_int_equal(pipe(ends), 0);
  assert_int_equal(write(ends[1], POINTER(device), 8), -1);
  MUST(cuMemFree, device);
  leave_primary();
}

static void registrations_do_not_overlap(void) {
  enter_primary();
  MUST(cuMemHostRegister, ordinary, SIZE, 0);
  EXPECT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister, ordinary + SIZE / 2, SIZE,
         0);
  assert_int_not_equal(DRIVER(cuMemHostUnregister)(ordinary + SIZE / 2), CUDA_SUCCESS);
  MUST(cuMemHostUnregister, ordinary);
  EXPECT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, cuMemHostUnregister, ordinary);
  leave_primary();
}

/* cuda.h says that only allocated memory has flags. */
static void only_registering_again_tells_host_memory_apart(void) {
  enter_primary();
  void *pinned;
  MUST(cuMemAllocHost, &pinned, SIZE);
  MUST(cuMemHostRegister, ordinary, SIZE, 0);
  unsigned flags[2];
  MUST(cuMemHostGetFlags, &flags[0], pinned);
  MUST(cuMemHostGetFlags, &flags[1], ordinary);
  assert_int_equal(flags[0], flags[1]);
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuMemHostRegister, pinned, SIZE, 0);
  EXPECT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister, ordinary, SIZE, 0);
  MUST(cuMemHostUnregister, ordinary);
  MUST(cuMemFreeHost, pinned);
  leave_primary();
}

static void only_the_plural_query_takes_unknown_memory(void) {
  need_gpu();
  assert_int_equal(memory_type(ordinary), 0);
  assert_false(has_context(0));
  enter_primary();
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuPointerGetAttribute, &(unsigned){0},
         CU_POINTER_ATTRIBUTE_MEMORY_TYPE, ADDRESS(ordinary));
  leave_primary();
}

/* ---- Streams ---- */

static sem_t gate;

static void wait_at_gate(void *unused) {
  (void)unused;
  sem_timedwait(&gate, &(struct timespec){.tv_sec = time(NULL) + 10});
}

/* Its work waits until sem_post(&gate), or ten seconds. */
static CUstream held_stream(void) {
  sem_init(&gate, 0, 0);
  CUstream stream = new_stream();
  MUST(cuLaunchHostFunc, stream, wait_at_gate, NULL);
  return stream;
}

static void a_pinned_source_is_read_late(void) {
  enter_primary();
  char *pinned;
  CUdeviceptr device;
  MUST(cuMemAllocHost, (void **)&pinned, SIZE);
  MUST(cuMemAlloc, &device, SIZE);
  CUstream stream = held_stream();
  pinned[0] = 1;
  MUST(cuMemcpyAsync, device, ADDRESS(pinned), SIZE, stream);
  pinned[0] = 2;
  EXPECT(CUDA_ERROR_NOT_READY, cuStreamQuery, stream);
  sem_post(&gate);
  MUST(cuMemcpyAsync, ADDRESS(ordinary), device, SIZE, stream);
  MUST(cuStreamSynchronize, stream);
  assert_int_equal(ordinary[0], 2);
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuMemcpyAsync, device + 1, ADDRESS(pinned), SIZE, stream);
  MUST(cuStreamDestroy, stream);
  MUST(cuMemFree, device);
  MUST(cuMemFreeHost, pinned);
  leave_primary();
}

static void an_event_is_followed_as_it_was_recorded(void) {
  enter_primary();
  CUevent event;
  MUST(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
  MUST(cuEventQuery, event);
  CUstream follower = new_stream();
  CUstream held = held_stream();
  MUST(cuEventRecord, event, held);
  MUST(cuStreamWaitEvent, follower, event, 0);
  MUST(cuStreamDestroy, held);
  EXPECT(CUDA_ERROR_NOT_READY, cuEventQuery, event);
  MUST(cuEventDestroy, event);
  EXPECT(CUDA_ERROR_NOT_READY, cuStreamQuery, follower);
  sem_post(&gate);
  MUST(cuStreamSynchronize, follower);
  MUST(cuStreamDestroy, follower);
  leave_primary();
}

static void only_timers_that_are_done_have_a_time(void) {
  enter_primary();
  CUresult (*elapsed)(float *, CUevent, CUevent) = driver_symbol("cuEventElapsedTime");
  CUevent plain, timer;
  float ms = 1;
  MUST(cuEventCreate, &plain, CU_EVENT_DISABLE_TIMING);
  MUST(cuEventCreate, &timer, CU_EVENT_DEFAULT);
  assert_int_equal(elapsed(&ms, timer, timer), CUDA_ERROR_INVALID_HANDLE);
  CUstream held = held_stream();
  MUST(cuEventRecord, plain, held);
  MUST(cuEventRecord, timer, held);
  assert_int_equal(elapsed(&ms, timer, timer), CUDA_ERROR_NOT_READY);
  sem_post(&gate);
  MUST(cuStreamSynchronize, held);
  assert_int_equal(elapsed(&ms, plain, timer), CUDA_ERROR_INVALID_HANDLE);
  assert_true(elapsed(&ms, timer, timer) == CUDA_SUCCESS && ms == 0);
  MUST(cuEventDestroy, plain);
  MUST(cuEventDestroy, timer);
  MUST(cuStreamDestroy, held);
  leave_primary();
}

static void a_capture_forbids_waiting_for_the_device(void) {
  enter_primary();
  CUstream stream = new_stream();
  CUdeviceptr block;
  MUST(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  MUST(cuMemAlloc, &block, SIZE);
  MUST(cuMemFree, block);
  assert_int_equal(DRIVER(cuCtxSynchronize)(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CUgraph graph = NULL;
  if (DRIVER(cuStreamEndCapture)(stream, &graph) == CUDA_SUCCESS)
    MUST(cuGraphDestroy, graph);
  MUST(cuStreamSynchronize, stream);
  MUST(cuStreamDestroy, stream);
  leave_primary();
}

/* ---- Modules ---- */

static void bad_ptx_is_told_from_new_ptx(void) {
  enter_primary();
  CUmodule module;
  EXPECT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, cuModuleLoadData, &module, SAMPLE_PTX("99.0"));
  EXPECT(CUDA_ERROR_INVALID_PTX, cuModuleLoadData, &module, SAMPLE_PTX("7.0") "junk");
  EXPECT(CUDA_ERROR_INVALID_PTX, cuModuleLoadData, &module, SAMPLE_PTX("7.0") "// \xc3\xa9\n");
  leave_primary();
}

typedef struct {
  CUmodule module;
  CUfunction function;
  CUstream stream;
} sample_t;

static sample_t load_sample(const char *kernel) {
  enter_primary();
  sample_t sample = {.stream = new_stream()};
  MUST(cuModuleLoadData, &sample.module, SAMPLE_PTX("7.0"));
  MUST(cuModuleGetFunction, &sample.function, sample.module, kernel);
  return sample;
}

static void unload_sample(sample_t sample) {
  MUST(cuStreamDestroy, sample.stream);
  MUST(cuModuleUnload, sample.module);
  leave_primary();
}

static CUresult launch(sample_t sample, unsigned grid_y, unsigned threads, unsigned shared,
                       size_t param_bytes) {
  char params[64] = {0};
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, params, CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &param_bytes, CU_LAUNCH_PARAM_END};
  return DRIVER(cuLaunchKernel)(sample.function, 1, grid_y, 1, threads, 1, 1, shared, sample.stream,
                                NULL, extra);
}

static void a_launch_keeps_to_the_limits(void) {
  sample_t sample = load_sample("tiled");
  assert_int_equal(launch(sample, 65536, 1, 0, 4), CUDA_ERROR_INVALID_VALUE);
  assert_int_not_equal(launch(sample, 1, 129, 0, 4), CUDA_SUCCESS);
  unload_sample(sample);
}

static void large_shared_memory_needs_an_opt_in(void) {
  sample_t sample = load_sample("tiled");
  assert_int_equal(launch(sample, 1, 1, 48 << 10, 4), CUDA_ERROR_INVALID_VALUE);
  int most;
  MUST(cuDeviceGetAttribute, &most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0);
  CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  EXPECT(CUDA_ERROR_INVALID_VALUE, cuFuncSetAttribute, sample.function, limit, most - 1023);
  MUST(cuFuncSetAttribute, sample.function, limit, most - 1024);
  unload_sample(sample);
}

static void parameters_have_no_padding_after_them(void) {
  sample_t sample = load_sample("mixed");
  assert_int_equal(launch(sample, 1, 1, 0, 24), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  /* The double cannot run ready-made code, and says so once all else is right. */
  assert_int_equal(launch(sample, 1, 1, 0, 18),
                   driver_is_double() ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS);
  MUST(cuStreamSynchronize, sample.stream);
  unload_sample(sample);
}

/* ---- The double alone ---- */

static void the_wrong_version_is_stopped(void) {
  enter_primary();
  CUresult (*narrow)(unsigned *, unsigned) = driver_symbol("cuMemAlloc");
  assert_int_not_equal(narrow(&(unsigned){0}, 8), CUDA_SUCCESS);
  leave_primary();
}

static void an_open_context_is_a_leak_at_exit(void) {
  enter_primary();
}

/* cuInit and the retain come first. */
static void the_chosen_call_fails(void) {
  enter_primary();
  CUdeviceptr block;
  EXPECT(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc, &block, 8);
  MUST(cuMemAlloc, &block, 8);
  MUST(cuMemFree, block);
  leave_primary();
}

static void a_fatal_error_sticks(void) {
  enter_primary();
  EXPECT(CUDA_ERROR_LAUNCH_FAILED, cuMemAlloc, &(CUdeviceptr){0}, 8);
  assert_int_equal(DRIVER(cuCtxSynchronize)(), CUDA_ERROR_LAUNCH_FAILED);
  leave_primary();
}

int main(int argc, char **argv) {
  (void)argc;
  static const isolated_t tests[] = {
      ISOLATED(a_version_picks_the_symbol, .violation = "newer than the driver"),
      ISOLATED(retaining_makes_nothing_current, .violation = "no current context"),
      ISOLATED(each_thread_has_a_stack_of_contexts),
      ISOLATED(a_released_context_stays_current_and_dead, .violation = "was destroyed"),
      ISOLATED(a_forked_child_has_no_driver),
      ISOLATED(a_context_takes_its_memory_with_it, .violation = "memory from cuMemAlloc_v2"),
      ISOLATED(size_0_is_refused, .violation = "size is 0"),
      ISOLATED(frees_pair_with_allocators, .violation = "does not release memory from cuMemAlloc"),
      ISOLATED(small_blocks_are_aligned_to_256),
      ISOLATED(the_host_cannot_read_device_memory),
      ISOLATED(registrations_do_not_overlap, .violation = "overlap the registration"),
      ISOLATED(only_registering_again_tells_host_memory_apart),
      ISOLATED(only_the_plural_query_takes_unknown_memory),
      ISOLATED(a_pinned_source_is_read_late, .violation = "cross the edge"),
      ISOLATED(an_event_is_followed_as_it_was_recorded),
      ISOLATED(only_timers_that_are_done_have_a_time, .violation = "never recorded"),
      ISOLATED(a_capture_forbids_waiting_for_the_device, .violation = "being captured"),
      ISOLATED(bad_ptx_is_told_from_new_ptx),
      ISOLATED(a_launch_keeps_to_the_limits, .violation = "65536 blocks"),
      ISOLATED(large_shared_memory_needs_an_opt_in, .violation = "dynamic shared memory"),
      ISOLATED(parameters_have_no_padding_after_them, .violation = "18 bytes of parameters"),
      ISOLATED(the_wrong_version_is_stopped, .settings = "GPU_DOUBLE_DEVICES=1",
               .violation = "wrong version"),
      ISOLATED(an_open_context_is_a_leak_at_exit, .settings = "GPU_DOUBLE_DEVICES=1",
               .violation = "still open"),
      ISOLATED(the_chosen_call_fails, .settings = "GPU_DOUBLE_FAIL_CALL=3"),
      ISOLATED(a_fatal_error_sticks, .settings = "GPU_DOUBLE_FAIL_CALL=3 GPU_DOUBLE_FAIL_WITH=719"),
  };
  return RUN_ON_CUDA(tests, argv);
}
