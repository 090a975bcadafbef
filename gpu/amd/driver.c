/* Finds HIP's library and its entry points. */
#include "gpu/amd/driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hip_driver_t chg_hip_driver;

static const char *const library_names[] = {"libamdhip64.so.7", "libamdhip64.so.6",
                                            "libamdhip64.so.5"};

static const struct {
  const char *name;
  size_t offset;
} functions[] = {
#define HIP_ROW(name) {"hip" #name, offsetof(hip_driver_t, name)},
    HIP_FOR_EACH_FUNCTION(HIP_ROW)
#undef HIP_ROW
};

typedef struct {
  void *library;
  char trouble[512]; /* with the first one that is there, but does not load */
} search_t;

/* With an empty folder, wherever the dynamic loader looks. HIP has threads and exit handlers of its
 * own, so it must never be unmapped. */
static void try_folder(search_t *search, int length, const char *folder, const char *then,
                       int mode) {
  for (size_t i = 0; i < sizeof library_names / sizeof *library_names && !search->library; i++) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s%s%s", length, folder, then, library_names[i]);
    search->library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE | mode);
    const char *why = search->library ? NULL : dlerror();
    bool absent = !why || (strncmp(why, path, strlen(path)) == 0 && strstr(why, "cannot open"));
    if (!absent && !*search->trouble)
      (void)snprintf(search->trouble, sizeof search->trouble, "%s", why);
  }
}

/* One that the process has already comes first, since two would not know each other's memory. Then
 * the user's choice wins over a newer version that the system has. */
static status_t find_library(void **library) {
  search_t search = {0};
  try_folder(&search, 0, "", "", RTLD_NOLOAD);
  for (const char *rest = secure_getenv("LD_LIBRARY_PATH"); rest && *rest;) {
    size_t length = strcspn(rest, ":");
    if (length > 0)
      try_folder(&search, (int)length, rest, "/", 0);
    rest += length + (rest[length] == ':');
  }
  const char *root = secure_getenv("ROCM_PATH");
  if (root && *root)
    try_folder(&search, PATH_MAX, root, "/lib/", 0);
  try_folder(&search, 0, "", "", 0);
  try_folder(&search, 0, "", "/opt/rocm/lib/", 0);
  if ((*library = search.library))
    return CHPL_GPU_OK;
  if (*search.trouble)
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED, "ROCm's library does not load (%s)", search.trouble);
  return chg_fail(CHPL_GPU_ERR_UNSUPPORTED,
                  "no ROCm was found (libamdhip64.so.7, .6 or .5; ROCM_PATH can say where)");
}

static status_t find_function(void *library, const char *name, size_t offset) {
  void *address = dlsym(library, name);
  if (!address)
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED, "libamdhip64 has no %s; ROCm 5.2 or newer is needed",
                    name);
  memcpy((char *)&HIP + offset, (const void *)&address, sizeof address);
  return CHPL_GPU_OK;
}

static status_t start_driver(void *library) {
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    TRY(find_function(library, functions[i].name, functions[i].offset));
  hipError_t result = hip_quietly(HIP.Init(0));
  /* That is how ROCm 5 says so. */
  TRY(hip_check(result == hipErrorInvalidDevice ? hipErrorNoDevice : result, "start HIP"));
  TRY(hip_check(hip_quietly(HIP.RuntimeGetVersion(&HIP.version)), "read HIP's version"));
  return find_function(
      library, HIP.version >= ROCM(6, 0) ? "hipGetDevicePropertiesR0600" : "hipGetDeviceProperties",
      offsetof(hip_driver_t, get_properties));
}

status_t chg_amd_open_driver(void) {
  void *library;
  HIP.started = false;
  /* There, glibc's loader crashes on HIP's library. */
  if (!dlsym(RTLD_DEFAULT, "dlopen"))
    return chg_fail(CHPL_GPU_ERR_UNSUPPORTED, "a program linked with -static cannot load ROCm");
  TRY(find_library(&library));
  status_t status = start_driver(library);
  dlclose(library);
  HIP.started = status == CHPL_GPU_OK;
  return status;
}
