/* The library in a program that was not linked to it, as an interpreter would open it. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

static void the_library_starts_after_dlopen(void **state) {
  (void)state;
  void *library = dlopen(".libs/libchplgpu.so", RTLD_NOW);
  if (!library)
    fail_msg("%s", dlerror());
  setenv("CHPL_GPU", "cpu", 1);
  ((void (*)(void))dlsym(library, "chpl_gpu_init"))();
  assert_string_equal(((const char *(*)(void))dlsym(library, "chpl_gpu_backend_name"))(), "cpu");
  ((void (*)(void))dlsym(library, "chpl_gpu_finalize"))();
  assert_int_equal(dlclose(library), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_library_starts_after_dlopen)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
