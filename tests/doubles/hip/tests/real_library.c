/* The HIP library that this machine really has, with its devices hidden. */
#include "tests/doubles/hip/tests/foreign.h"
#include "tests/doubles/program.h"

/* The back end looks up each of its functions before it asks for a device. */
static void it_has_every_function_and_no_device(void) {
  assert_false(driver_is_double());
  assert_true(driver_symbol("hipGetDeviceProperties") ||
              driver_symbol("hipGetDevicePropertiesR0600"));
  check_fallback("amd", "ROCm sees no AMD GPU");
}

int main(int argc, char **argv) {
  (void)argc;
  static const isolated_t tests[] = {
      ISOLATED(it_has_every_function_and_no_device,
               .settings = "HIP_VISIBLE_DEVICES=-1 CUDA_VISIBLE_DEVICES="),
  };
  return RUN_ON_HIP(tests, argv);
}
