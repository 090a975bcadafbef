/* Finds the CUDA driver and its entry points. */
#include "gpu/cuda/driver.h"

#include <dlfcn.h>
#include <string.h>

cuda_driver_t chg_cuda_driver;

static const char library_name[] = "libcuda.so.1";

/* The form that every driver since 11.3 exports under the plain name. */
typedef CUresult (*get_proc_address_t)(const char *name, void **address, int version,
                                       cuuint64_t flags);

static const struct {
  const char *name;
  int since;
  size_t offset;
} functions[] = {
#define CUDA_ROW(name, since) {"cu" #name, since, offsetof(cuda_driver_t, name)},
    CUDA_FOR_EACH_FUNCTION(CUDA_ROW)
#undef CUDA_ROW
};

static const char *path_of(void *symbol) {
  Dl_info found;
  return dladdr(symbol, &found) ? found.dli_fname : library_name;
}

static status_t lacks(const char *name) {
  return chg_fail(CHPL_GPU_ERR_UNSUPPORTED,
                  "%s has no %s, so it is not a whole NVIDIA driver; install the driver again",
                  library_name, name);
}

static status_t read_version(void *library) {
  void *symbol = dlsym(library, "cuDriverGetVersion");
  if (!symbol)
    return lacks("cuDriverGetVersion");
  CUresult result = ((PFN_cuDriverGetVersion_v2020)symbol)(&CU.version);
  if (result == CUDA_ERROR_STUB_LIBRARY)
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED,
                    "%s is the CUDA toolkit's stub, not a driver; take its folder out of the "
                    "library search path, or install the NVIDIA driver",
                    path_of(symbol));
  TRY(cuda_check(result, "read the NVIDIA driver's version"));
  if (CU.version < CUDA_OLDEST_DRIVER)
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED,
                    "the NVIDIA driver is too old: it supports CUDA %d.%d, and %d.%d or newer is "
                    "needed; update the driver",
                    CUDA_VERSION_PARTS(CU.version), CUDA_VERSION_PARTS(CUDA_OLDEST_DRIVER));
  return CHPL_GPU_OK;
}

static status_t find_functions(void *library) {
  get_proc_address_t get_address = (get_proc_address_t)dlsym(library, "cuGetProcAddress");
  if (!get_address)
    return lacks("cuGetProcAddress");
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    void *address = NULL;
    /* Asking for a version past the driver's own is an error. */
    if (functions[i].since <= CU.version &&
        get_address(functions[i].name, &address, functions[i].since, CU_GET_PROC_ADDRESS_DEFAULT) !=
            CUDA_SUCCESS)
      address = NULL;
    if (!address && functions[i].since <= CUDA_OLDEST_DRIVER)
      return lacks(functions[i].name);
    memcpy((char *)&CU + functions[i].offset, (const void *)&address, sizeof address);
  }
  return CHPL_GPU_OK;
}

static status_t start_driver(void *library) {
  TRY(read_version(library));
  PFN_cuInit_v2000 init = (PFN_cuInit_v2000)dlsym(library, "cuInit");
  if (!init)
    return lacks("cuInit");
  /* A driver that cannot start may refuse look-ups too, and its own reason is the better one. */
  CUresult started = init(0);
  status_t found = find_functions(library);
  TRY(cuda_check(started, "start the NVIDIA driver"));
  return found;
}

status_t chg_cuda_open_driver(void) {
  /* The driver has threads and exit handlers of its own, so it must never be unmapped. */
  void *library = dlopen(library_name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library)
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED, "no NVIDIA driver was found (%s)", dlerror());
  status_t status = start_driver(library);
  dlclose(library);
  return status;
}
