/* What the back end assumes of HIP. The doubles and the real library must all pass. */
#include <pthread.h>

#include "tests/doubles/hip/tests/foreign.h"

enum { SIZE = 1 << 16 };
static _Alignas(SIZE) char ordinary[2 * SIZE];

static void the_target_is_where_the_version_puts_it(void) {
  need_gpu();
  bool first = rocm_release() < 60;
  _Alignas(max_align_t) char properties[2048] = "";
  hipError_t (*get)(void *, int) =
      driver_symbol(first ? "hipGetDeviceProperties" : "hipGetDevicePropertiesR0600");
  assert_int_equal(get(properties, 0), hipSuccess);
  assert_memory_equal(properties + (first ? 396 : 1160), "gfx", 3);
  assert_int_equal(properties[first ? 792 : 1472], 0);
}

static void ordinary_memory_has_no_addresses(void) {
  need_gpu();
  hipPointerAttribute_t facts = {0};
  EXPECT(rocm_release() < 60 ? hipErrorInvalidValue : hipSuccess, hipPointerGetAttributes, &facts,
         ordinary);
  assert_null(facts.devicePointer);
}

static void only_host_memory_has_a_host_address(void) {
  need_gpu();
  void *device;
  void *pinned;
  hipPointerAttribute_t facts;
  MUST(hipMalloc, &device, SIZE);
  MUST(hipHostMalloc, &pinned, SIZE, 0);
  MUST(hipPointerGetAttributes, &facts, device);
  assert_true(facts.devicePointer == device && !facts.hostPointer);
  MUST(hipPointerGetAttributes, &facts, pinned);
  assert_true(facts.devicePointer == pinned && facts.hostPointer == pinned);
  MUST(hipFree, device);
  MUST(hipHostFree, pinned);
}

static void a_registered_range_has_a_size_and_a_start(void) {
  need_gpu();
  void *base;
  size_t size;
  MUST(hipHostRegister, ordinary, SIZE, 0);
  MUST(hipMemGetAddressRange, &base, &size, ordinary + 5);
  assert_int_equal(size, SIZE);
  assert_true(!base || DRIVER(hipHostGetFlags)(&(unsigned){0}, base) != hipSuccess);
  MUST(hipPointerGetAttribute, (void *)&base, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, ordinary + 5);
  assert_ptr_equal(base, ordinary);
  MUST(hipHostUnregister, ordinary);
}

static void the_last_error_persists_from_7(void) {
  need_gpu();
  bool persists = rocm_release() >= 70;
  EXPECT(hipErrorInvalidDevice, hipSetDevice, 1000);
  MUST(hipSetDevice, 0);
  assert_int_equal(DRIVER(hipGetLastError)(), persists ? hipErrorInvalidDevice : hipSuccess);
  assert_int_equal(DRIVER(hipGetLastError)(), hipSuccess);
}

/* ---- The double alone ---- */

static void *read_device(void *device) {
  DRIVER(hipGetDevice)(device);
  return NULL;
}

static void each_thread_has_its_device(void) {
  int seen = -1;
  pthread_t thread;
  hipStream_t stream;
  MUST(hipStreamCreateWithFlags, &stream, hipStreamNonBlocking);
  MUST(hipSetDevice, 1);
  assert_int_equal(pthread_create(&thread, NULL, read_device, &seen), 0);
  pthread_join(thread, NULL);
  assert_int_equal(seen, 0);
  EXPECT(hipErrorInvalidHandle, hipStreamSynchronize, stream);
  MUST(hipStreamDestroy, stream);
}

static void an_event_needs_its_stream(void) {
  hipStream_t stream;
  hipEvent_t event;
  MUST(hipStreamCreateWithFlags, &stream, hipStreamNonBlocking);
  MUST(hipEventCreateWithFlags, &event, hipEventDisableTiming);
  MUST(hipEventRecord, event, stream);
  MUST(hipEventSynchronize, event);
  MUST(hipStreamDestroy, stream);
  EXPECT(hipErrorInvalidHandle, hipEventQuery, event);
  MUST(hipEventDestroy, event);
}

static void portable_alone_is_not_coherent(void) {
  EXPECT(hipErrorInvalidValue, hipHostMalloc, &(void *){0}, SIZE, hipHostMallocPortable);
}

static void frees_pair_with_allocators(void) {
  void *pinned;
  MUST(hipHostMalloc, &pinned, SIZE, 0);
  EXPECT(hipErrorInvalidValue, hipFree, pinned);
  MUST(hipHostFree, pinned);
}

static void threads_stop_short_of_32_bits_along_z_too(void) {
  hipStream_t stream;
  MUST(hipStreamCreateWithFlags, &stream, hipStreamNonBlocking);
  EXPECT(hipErrorInvalidConfiguration, hipModuleLaunchKernel, NULL, 1, 1, 1 << 22, 1, 1, 1024, 0,
         stream, NULL, NULL);
  MUST(hipStreamDestroy, stream);
}

static void code_must_suit_the_device(void) {
  EXPECT(hipErrorNoBinaryForGpu, hipModuleLoadData, &(hipModule_t){0}, sample_code(5, 0).bytes);
}

static void a_block_is_a_leak_at_exit(void) {
  MUST(hipMalloc, &(void *){0}, 8);
}

#define ON_DOUBLE .settings = "GPU_DOUBLE_DEVICES=2"

int main(int argc, char **argv) {
  (void)argc;
  static const isolated_t tests[] = {
      ISOLATED(the_target_is_where_the_version_puts_it),
      ISOLATED(ordinary_memory_has_no_addresses),
      ISOLATED(only_host_memory_has_a_host_address),
      ISOLATED(a_registered_range_has_a_size_and_a_start),
      ISOLATED(the_last_error_persists_from_7, .violation = "no device 1000"),
      ISOLATED(each_thread_has_its_device, ON_DOUBLE, .violation = "device 1 is current"),
      ISOLATED(an_event_needs_its_stream, ON_DOUBLE, .violation = "which is destroyed"),
      ISOLATED(portable_alone_is_not_coherent, ON_DOUBLE, .violation = "not coherent"),
      ISOLATED(frees_pair_with_allocators, ON_DOUBLE, .violation = "from hipHostMalloc"),
      ISOLATED(threads_stop_short_of_32_bits_along_z_too, ON_DOUBLE, .violation = "along z"),
      ISOLATED(code_must_suit_the_device, .settings = "GPU_DOUBLE_TARGET=gfx90a:sramecc+:xnack+",
               .violation = "is not for gfx90a"),
      ISOLATED(a_block_is_a_leak_at_exit, ON_DOUBLE, .violation = "1 objects are left"),
  };
  return RUN_ON_HIP(tests, argv);
}
