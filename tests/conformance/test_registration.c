/* Registering the caller's own memory. */
#include <sys/mman.h>

#include "tests/conformance/suite.h"

static void assert_kernels_reach(int *variable) {
  int *address = chpl_gpu_device_address(variable);
  *variable = 20;
  AND_WAIT(LAUNCH("add_to_each", 1, 1, &address, INT(22), INT64(1)));
  assert_int_equal(*variable, 42);
}

static void assert_copies_both_ways(uint8_t *memory, size_t size) {
  memcpy(memory, random_bytes(size), size);
  void *device = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, size);
  store(device, memory, size);
  assert_memory_equal(fetch(device, size), memory, size);
  const void *other = random_bytes(size);
  store(device, other, size);
  load(memory, device, size);
  assert_memory_equal(memory, other, size);
}

TEST(registration_is_counted) {
  int *variable = host_memory(sizeof *variable);
  chpl_gpu_hostmem_register(variable, sizeof *variable);
  chpl_gpu_hostmem_register(variable, sizeof *variable);
  assert_ok(chpl_gpu_hostmem_unregister(variable));
  assert_int_equal(chpl_gpu_ptr_kind(variable), CHPL_GPU_PTR_REGISTERED);
  assert_kernels_reach(variable);
  assert_ok(chpl_gpu_hostmem_unregister(variable));
  assert_int_equal(chpl_gpu_ptr_kind(variable), CHPL_GPU_PTR_HOST);
  assert_raises(chpl_gpu_hostmem_unregister(variable), BAD_POINTER, "regist");
}

TEST(variables_on_one_page_are_registered_apart) {
  _Alignas(64) int variables[3] = {0};
  chpl_gpu_hostmem_register(&variables[0], sizeof(int));
  chpl_gpu_hostmem_register(&variables[2], sizeof(int));
  assert_int_equal(chpl_gpu_ptr_kind(&variables[1]), CHPL_GPU_PTR_HOST);
  assert_kernels_reach(&variables[0]);
  assert_ok(chpl_gpu_hostmem_unregister(&variables[0]));
  assert_int_equal(chpl_gpu_ptr_kind(&variables[0]), CHPL_GPU_PTR_HOST);
  assert_kernels_reach(&variables[2]);
  assert_ok(chpl_gpu_hostmem_unregister(&variables[2]));
}

TEST(a_partly_registered_buffer_is_copied_whole) {
  const size_t size = 200000;
  uint8_t *buffer = host_memory(size);
  for (size_t start = 0; start <= size / 2; start += size / 4) {
    chpl_gpu_hostmem_register(buffer + start, size / 2);
    assert_copies_both_ways(buffer, size);
    assert_ok(chpl_gpu_hostmem_unregister(buffer + start));
  }
}

TEST(registering_again_follows_memory_that_was_mapped_anew) {
  const size_t size = 256 * (size_t)KIB;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  int *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  for (int round = 0; round < 2; round++) {
    assert_ptr_equal(mmap(memory, size, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0), memory);
    chpl_gpu_hostmem_register(memory, size);
    assert_kernels_reach(memory);
    assert_copies_both_ways((uint8_t *)memory, size);
  }
  assert_ok(chpl_gpu_hostmem_unregister(memory));
  assert_ok(chpl_gpu_hostmem_unregister(memory));
  munmap(memory, size);
}

TEST(unregistering_waits_for_the_tasks_work) {
  int *variable = host_memory(sizeof *variable);
  chpl_gpu_hostmem_register(variable, sizeof *variable);
  store_slowly(chpl_gpu_device_address(variable), 9);
  assert_ok(chpl_gpu_hostmem_unregister(variable));
  assert_int_equal(*variable, 9);
}

TEST(what_cannot_be_registered_is_refused) {
  void *device = memory_of_kind(CHPL_GPU_PTR_DEVICE, 0, 64);
  assert_raises(chpl_gpu_hostmem_register(device, 64), BAD_ARGUMENT, "");
  assert_int_equal(chpl_gpu_ptr_kind(device), CHPL_GPU_PTR_DEVICE);
  assert_raises(chpl_gpu_hostmem_register(NULL, 64), BAD_ARGUMENT, "");
  assert_raises(chpl_gpu_hostmem_register(host_memory(8), SIZE_MAX), BAD_ARGUMENT, "");
  assert_raises(chpl_gpu_hostmem_unregister(device), BAD_POINTER, "");
}

enum { RANGES = 8, SPACING = 1500, INTS = 2 * RANGES * SPACING };

static bool covered(const size_t lengths[RANGES], size_t index) {
  for (size_t r = 0; r < RANGES; r++)
    if (index >= r * SPACING && index < r * SPACING + lengths[r])
      return true;
  return false;
}

TEST(random_overlapping_registrations_agree_with_a_model) {
  int *buffer = host_memory(INTS * sizeof *buffer);
  size_t lengths[RANGES] = {0};
  for (int step = 0; step < 120; step++) {
    size_t r = random_below(RANGES);
    if (lengths[r]) {
      assert_ok(chpl_gpu_hostmem_unregister(&buffer[r * SPACING]));
      lengths[r] = 0;
    } else {
      lengths[r] = 1 + random_below(3 * (size_t)SPACING);
      chpl_gpu_hostmem_register(&buffer[r * SPACING], lengths[r] * sizeof *buffer);
    }
    for (int probe = 0; probe < 4; probe++) {
      size_t index = random_below(INTS);
      bool registered = covered(lengths, index);
      assert_int_equal(chpl_gpu_ptr_kind(&buffer[index]),
                       registered ? CHPL_GPU_PTR_REGISTERED : CHPL_GPU_PTR_HOST);
      if (registered)
        assert_kernels_reach(&buffer[index]);
    }
    if (step % 8 == 0)
      assert_copies_both_ways((uint8_t *)buffer, INTS * sizeof *buffer);
  }
  for (size_t r = 0; r < RANGES; r++)
    if (lengths[r])
      assert_ok(chpl_gpu_hostmem_unregister(&buffer[r * SPACING]));
}
