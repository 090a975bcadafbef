/* Stands between the runtime and both the C library's allocator and the CUDA driver. */
#include "bench/intercept.h"

#include <cuda.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void *__real_dlsym(void *library, const char *name);
void *__wrap_dlsym(void *library, const char *name);

static atomic_bool counting;
static _Atomic uint64_t counts[CALL_KINDS];
static void *driver_base;

void intercept_start(void) {
  counting = true;
}

void intercept_stop(uint64_t totals[CALL_KINDS]) {
  counting = false;
  for (int kind = 0; kind < CALL_KINDS; kind++)
    totals[kind] += atomic_exchange(&counts[kind], 0);
}

static void count(call_kind_t kind) {
  if (counting)
    counts[kind]++;
}

static void *library_base(void *address) {
  Dl_info info;
  return dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* ---- The allocator ----
 * These replace the C library's functions for the whole process. Only the driver's own calls are
 * left out, so one that the runtime makes through strdup or the like counts too. */

static void count_allocation(void *caller) {
  if (library_base(caller) != driver_base)
    count(CALL_MALLOC);
}

/* Sanitizers allocate before they can run instrumented code. */
/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define REPLACE(type, name, parameters, arguments)                                                 \
  __attribute__((visibility("default"), no_sanitize("address", "thread"))) type name parameters {  \
    static __typeof__(name) *_Atomic next;                                                         \
    if (!next)                                                                                     \
      next = (__typeof__(name) *)__real_dlsym(RTLD_NEXT, #name);                                   \
    if (counting)                                                                                  \
      count_allocation(__builtin_return_address(0));                                               \
    return next arguments;                                                                         \
  }

REPLACE(void *, malloc, (size_t size), (size))
REPLACE(void *, calloc, (size_t n, size_t size), (n, size))
REPLACE(void *, realloc, (void *block, size_t size), (block, size))
REPLACE(void *, memalign, (size_t boundary, size_t size), (boundary, size))
REPLACE(void *, aligned_alloc, (size_t boundary, size_t size), (boundary, size))
REPLACE(int, posix_memalign, (void **block, size_t boundary, size_t size), (block, boundary, size))
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */

/* ---- The driver ----
 * The runtime gets every entry point from cuGetProcAddress, and that one from dlsym. */

/* clang-format off */
#define ALLOCATIONS(X) \
  X(cuMemAlloc) X(cuMemAllocPitch) X(cuMemAllocManaged) X(cuMemAllocAsync) \
  X(cuMemAllocFromPoolAsync) X(cuMemAllocHost) X(cuMemHostAlloc) X(cuMemHostRegister) \
  X(cuMemCreate) X(cuStreamCreate) X(cuStreamCreateWithPriority) X(cuEventCreate) \
  X(cuModuleLoadData) X(cuModuleLoadDataEx) X(cuModuleLoadFatBinary)
#define LOOK_UPS(X) \
  X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuFuncGetAttribute) X(cuFuncGetParamInfo) \
  X(cuPointerGetAttribute) X(cuPointerGetAttributes) X(cuMemGetAddressRange) \
  X(cuMemHostGetDevicePointer) X(cuMemHostGetFlags) X(cuMemGetInfo) X(cuDeviceGetAttribute) \
  X(cuStreamGetCtx)
/* clang-format on */

/* None of them takes more than five integers or pointers, all of which travel in registers, so
 * one prototype forwards them all. */
typedef CUresult entry_t(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

#define FORWARD(kind, real, counted)                                                               \
  static entry_t *(real);                                                                          \
  static CUresult counted(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) {       \
    count(kind);                                                                                   \
    return real(a, b, c, d, e);                                                                    \
  }
#define FORWARD_ALLOCATION(name) FORWARD(CALL_DRIVER_ALLOCATION, real_##name, counted_##name)
#define FORWARD_LOOK_UP(name) FORWARD(CALL_DRIVER_LOOK_UP, real_##name, counted_##name)
ALLOCATIONS(FORWARD_ALLOCATION)
LOOK_UPS(FORWARD_LOOK_UP)

#define TABLE_ROW(name) {#name, &real_##name, counted_##name},
static const struct {
  const char *name;
  entry_t **real, *counted;
} entries[] = {ALLOCATIONS(TABLE_ROW) LOOK_UPS(TABLE_ROW)};

static entry_t *real_get_address;

/* The first form of cuGetProcAddress ignores `status`. */
static CUresult get_address(const char *name, void **address, int version, cuuint64_t flags,
                            void *status) {
  count(CALL_DRIVER_LOOK_UP);
  CUresult result = real_get_address((uintptr_t)name, (uintptr_t)address, (uintptr_t)version, flags,
                                     (uintptr_t)status);
  if (result != CUDA_SUCCESS || !*address)
    return result;
  for (size_t i = 0; i < sizeof entries / sizeof entries[0]; i++) {
    if (strcmp(name, entries[i].name) == 0) {
      *entries[i].real = (entry_t *)*address;
      *address = (void *)entries[i].counted;
    }
  }
  return result;
}

void *__wrap_dlsym(void *library, const char *name) {
  static const char wanted[] = "cuGetProcAddress";
  count(CALL_DRIVER_LOOK_UP);
  void *address = __real_dlsym(library, name);
  if (!address || strncmp(name, wanted, strlen(wanted)) != 0)
    return address;
  real_get_address = (entry_t *)address;
  driver_base = library_base(address);
  return (void *)get_address;
}
