/* Allocates from the C library, where ASan knows each block's bounds, and never more than there is:
 * Linux would grant the rest, and kill the process when it came to use it. */
#include "gpu/cpu/memory.h"

#include "gpu/system_files.h"

#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK_ALIGNMENT = 256, HUGE_BLOCK_BYTES = 4 << 20 };

static uint64_t total_bytes;
static _Atomic uint64_t allocated_bytes;

/* Containers and batch systems set a limit on the process's control group, or on one above it. */
static uint64_t within_group_limits(uint64_t bytes) {
  char group[PATH_MAX], path[PATH_MAX + 32];
  if (!chg_read_field("/proc/self/cgroup", "0:", group, sizeof group))
    return bytes;
  for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
    *end = '\0';
    (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
    uint64_t limit = chg_read_number(path, "", UINT64_MAX);
    if (limit < bytes)
      bytes = limit;
  }
  return bytes;
}

void chg_cpu_measure_memory(void) {
  total_bytes = within_group_limits((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize());
}

uint64_t chg_cpu_memory_bytes(void) {
  return total_bytes;
}

static uint64_t left_after(uint64_t allocated) {
  return allocated < total_bytes ? total_bytes - allocated : 0;
}

static bool claim(size_t size) {
  uint64_t allocated = allocated_bytes;
  while (size <= left_after(allocated)) {
    if (atomic_compare_exchange_weak(&allocated_bytes, &allocated, allocated + size))
      return true;
  }
  return false;
}

status_t chg_cpu_alloc(int device, gpu_memory_t memory, size_t size, void **address) {
  (void)device, (void)memory;
  if (!claim(size))
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY,
                    "cannot allocate %zu bytes: %" PRIu64 " of the host's %" PRIu64 " are left",
                    size, left_after(allocated_bytes), total_bytes);
  void *block;
  if (posix_memalign(&block, BLOCK_ALIGNMENT, size) != 0) {
    allocated_bytes -= size;
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "the system refuses to allocate %zu bytes", size);
  }
  allocated_bytes += malloc_usable_size(block) - size;
  if (size >= HUGE_BLOCK_BYTES) {
    size_t into_page = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - into_page, size + into_page, MADV_HUGEPAGE);
  }
  *address = block;
  return CHPL_GPU_OK;
}

void chg_cpu_free(int device, gpu_memory_t memory, void *address) {
  (void)device, (void)memory;
  allocated_bytes -= malloc_usable_size(address);
  free(address);
}

status_t chg_cpu_memory_free_now(int device, uint64_t *bytes) {
  (void)device;
  uint64_t left = left_after(allocated_bytes);
  uint64_t available = chg_read_number("/proc/meminfo", "MemAvailable", left / 1024) * 1024;
  *bytes = available < left ? available : left;
  return CHPL_GPU_OK;
}

status_t chg_cpu_host_register(int device, void *base, size_t size, void **device_base) {
  (void)device;
  /* With MS_ASYNC this does nothing but fail on a hole. */
  if (msync(base, size, MS_ASYNC) != 0)
    return chg_fail(CHPL_GPU_ERR_BAD_POINTER, "the %zu bytes at %p are not all mapped", size, base);
  *device_base = base;
  return CHPL_GPU_OK;
}

void chg_cpu_host_unregister(int device, void *base) {
  (void)device, (void)base;
}

/* There is no vendor's allocator, and the runtime knows its own blocks. */
void chg_cpu_identify(const void *address, gpu_allocation_t *found) {
  (void)address;
  *found = (gpu_allocation_t){.memory = GPU_MEMORY_PAGEABLE};
}
