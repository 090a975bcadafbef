/* Opens liboffload, and finds its first CUDA device. */
#include "bench/liboffload/library.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/harness.h"

enum { DEVICE_INFO_PLATFORM = 1, PLATFORM_INFO_BACKEND = 3, BACKEND_CUDA = 1, BACKEND_HOST = 4 };

offload_t offload;

void offload_check(const char *function, offload_result_t result) {
  if (result)
    errx(EXIT_FAILURE, "%s gave error %d: %s", function, result->code,
         result->details ? result->details : "no details");
}

static void *find_function(void *library, const char *name) {
  void *address = dlsym(library, name);
  if (!address)
    errx(EXIT_FAILURE, "%s", dlerror());
  return address;
}

static bool note_device(void *device, void *user) {
  (void)user;
  void *platform = NULL;
  int backend = 0;
  OL(olGetDeviceInfo, device, DEVICE_INFO_PLATFORM, sizeof platform, (void *)&platform);
  OL(olGetPlatformInfo, platform, PLATFORM_INFO_BACKEND, sizeof backend, &backend);
  if (backend == BACKEND_CUDA && !offload.gpu)
    offload.gpu = device;
  if (backend == BACKEND_HOST && !offload.host)
    offload.host = device;
  return true;
}

void offload_open(size_t largest_cached_block) {
  char threshold[32];
  (void)snprintf(threshold, sizeof threshold, "%zu", largest_cached_block);
  if (setenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", threshold, 1) != 0 ||
      setenv("OFFLOAD_DISABLE_VALIDATION", "1", 1) != 0)
    err(EXIT_FAILURE, "cannot set the environment");

  void *library = dlopen("libLLVMOffload.so.22.1", RTLD_LAZY);
  if (!library)
    bench_skip(dlerror());
#define FIND_FUNCTION(name, ...)                                                                   \
  offload.name = (__typeof__(offload.name))find_function(library, #name);
  OFFLOAD_FUNCTIONS(FIND_FUNCTION)

  offload_check("olInit", offload.olInit());
  OL(olIterateDevices, note_device, NULL);
  if (!offload.gpu)
    bench_skip("liboffload finds no CUDA device; it needs the driver under the name libcuda.so");
  OL(olCreateQueue, offload.gpu, &offload.queue);
}

void offload_close(void) {
  OL(olDestroyQueue, offload.queue);
  offload_check("olShutDown", offload.olShutDown());
}
