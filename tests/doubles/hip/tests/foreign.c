#include "tests/doubles/hip/tests/foreign.h"

#include <dlfcn.h>
#include <stdio.h>

/* A double's folder has the plain name, so it wins over any version that the system has. */
const char *hip_library(void) {
  static const char *const names[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
                                      "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (dlopen(names[i], RTLD_NOW))
      return names[i];
  skip_because("ROCm's libamdhip64 is not installed");
}

void need_gpu(void) {
  if (DRIVER(hipInit)(0) != hipSuccess && !driver_is_double())
    skip_because("ROCm has no GPU");
}

int rocm_release(void) {
  int version;
  MUST(hipRuntimeGetVersion, &version);
  return version / 10000000 * 10 + version / 100000 % 10;
}

int current_device(void) {
  int device;
  MUST(hipGetDevice, &device);
  return device;
}

bool hip_knows(const void *address) {
  hipPointerAttribute_t facts;
  return DRIVER(hipPointerGetAttributes)(&facts, address) == hipSuccess && facts.devicePointer;
}

code_t sample_code(int version, size_t offset) {
  static _Alignas(64) char bytes[1 << 16];
  char path[64];
  snprintf(path, sizeof path, "tests/doubles/hip/tests/version-%d.hsaco", version);
  FILE *file = fopen(path, "rb");
  if (!file)
    skip_because("the samples are not under the current folder");
  size_t size = fread(bytes + offset, 1, sizeof bytes - offset, file);
  assert_true(feof(file));
  fclose(file);
  return (code_t){CODE_HSACO, "gfx90a:xnack-", .bytes = bytes + offset, .size = size};
}
