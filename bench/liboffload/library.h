/* LLVM 22's liboffload (Debian's liboffload-22). Its interface changes with each release, so this
 * declares the part of that one which the peer uses, and opens no other. */
#ifndef BENCH_LIBOFFLOAD_LIBRARY_H
#define BENCH_LIBOFFLOAD_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OFFLOAD_HOST_MEMORY = 0, OFFLOAD_DEVICE_MEMORY = 1, OFFLOAD_KERNEL_SYMBOL = 0 };

/* NULL is success. */
typedef const struct {
  int code;
  const char *details;
} *offload_result_t;

typedef struct {
  size_t dimensions;
  uint32_t groups[3], group_size[3];
  size_t shared_bytes;
} offload_launch_size_t;

/* clang-format off */
#define OFFLOAD_FUNCTIONS(X) \
  X(olInit, void) \
  X(olShutDown, void) \
  X(olIterateDevices, bool (*visit)(void *device, void *user), void *user) \
  X(olGetDeviceInfo, void *device, int property, size_t size, void *value) \
  X(olGetPlatformInfo, void *platform, int property, size_t size, void *value) \
  X(olCreateQueue, void *device, void **queue) \
  X(olSyncQueue, void *queue) \
  X(olDestroyQueue, void *queue) \
  X(olCreateProgram, void *device, const void *image, size_t size, void **program) \
  X(olGetSymbol, void *program, const char *name, int kind, void **symbol) \
  X(olDestroyProgram, void *program) \
  X(olMemAlloc, void *device, int type, size_t size, void **block) \
  X(olMemFree, void *block) \
  X(olMemcpy, void *queue, void *dst, void *dst_device, const void *src, void *src_device, \
    size_t size) \
  X(olLaunchKernel, void *queue, void *device, void *kernel, const void *arguments, size_t size, \
    const offload_launch_size_t *launch_size)
/* clang-format on */

typedef struct {
#define OFFLOAD_MEMBER(name, ...) offload_result_t (*(name))(__VA_ARGS__);
  OFFLOAD_FUNCTIONS(OFFLOAD_MEMBER)
#undef OFFLOAD_MEMBER
  void *host, *gpu, *queue;
} offload_t;

extern offload_t offload;

/* Calls the library, and ends the program if it fails: OL(olMemFree, block). */
#define OL(function, ...) offload_check(#function, offload.function(__VA_ARGS__))
void offload_check(const char *function, offload_result_t result);

/* Starts it with its quickest settings, caching blocks of up to that size, or skips the program.
 * Call driver_open first: liboffload makes a context that it is the first to use sleep in waits. */
void offload_open(size_t largest_cached_block);
void offload_close(void);

#endif
