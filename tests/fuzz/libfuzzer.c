/* What libFuzzer calls. FUZZ_TARGET names the target. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static const target_t *target;
  if (!target) {
    const char *name = getenv("FUZZ_TARGET");
    CHECK(name);
    for (target = targets; target->name && strcmp(target->name, name) != 0;)
      target++;
    CHECK(target->name);
  }
  target->run((const char *)bytes, size);
  return 0;
}
