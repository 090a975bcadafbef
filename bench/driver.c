/* Opens the CUDA driver for the peers. */
#include "bench/driver.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

/* None of DRIVER_FUNCTIONS has changed its prototype since this version. */
enum { PROTOTYPE_VERSION = 12000 };

driver_t driver;

void driver_fail(const char *function, CUresult result) {
  const char *name = NULL;
  if (driver.cuGetErrorName(result, &name) != CUDA_SUCCESS || !name)
    name = "an unknown error";
  errx(EXIT_FAILURE, "%s gave %s (%d)", function, name, (int)result);
}

static void *find_function(void *library, const char *name) {
  CUresult (*get_address)(const char *, void **, int, cuuint64_t, void *) =
      (__typeof__(get_address))dlsym(library, "cuGetProcAddress_v2");
  void *address = NULL;
  if (!get_address ||
      get_address(name, &address, PROTOTYPE_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL) !=
          CUDA_SUCCESS ||
      !address)
    errx(EXIT_FAILURE, "the driver does not offer %s; the peers need CUDA 12 or newer", name);
  return address;
}

void driver_open(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    errx(EXIT_FAILURE, "%s", dlerror());
#define FIND_FUNCTION(name) driver.name = (__typeof__(driver.name))find_function(library, #name);
  DRIVER_FUNCTIONS(FIND_FUNCTION)

  CUcontext context = NULL;
  CU(cuInit, 0);
  CU(cuDeviceGet, &driver.device, 0);
  CU(cuDevicePrimaryCtxRetain, &context, driver.device);
  CU(cuCtxSetCurrent, context);
  CU(cuStreamCreate, &driver.stream, CU_STREAM_NON_BLOCKING);

  /* The default, CU_CTX_SCHED_AUTO, spins unless there are more contexts than processors. */
  unsigned flags = 0;
  int active = 0;
  CU(cuDevicePrimaryCtxGetState, driver.device, &flags, &active);
  if (flags & (CU_CTX_SCHED_YIELD | CU_CTX_SCHED_BLOCKING_SYNC))
    errx(EXIT_FAILURE, "the primary context does not spin, which would slow the peers unfairly");
}

void driver_close(void) {
  CU(cuStreamDestroy, driver.stream);
  CU(cuDevicePrimaryCtxRelease, driver.device);
}
