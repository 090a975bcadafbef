/* The cache of modules. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mlir/calls.h"

enum { PTX_BYTES = 128, IDLE_LIMIT = 1024 };

static char *write_ptx(char text[PTX_BYTES], const char *kernel) {
  (void)snprintf(text, PTX_BYTES,
                 ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry %s() { ret; }\n",
                 kernel);
  return text;
}

static void *look_up(void *text, const char *name) {
  void *module = mgpuModuleLoadJIT(text, 2), *kernel = mgpuModuleGetFunction(module, name);
  mgpuModuleUnload(module);
  assert_non_null(kernel);
  return kernel;
}

TEST(a_cached_module_keeps_its_globals) {
  int32_t *cell = new_cell();
  for (int i = 0; i < 3; i++)
    launch("count_launches", 1, NULL, cell, &(int32_t){10});
  assert_int_equal(take_cell(cell, NULL), 30);
}

TEST(the_bytes_may_go_once_they_are_loaded) {
  void *copy = malloc(kernels_size);
  assert_non_null(copy);
  void *module = mgpuModuleLoad(memcpy(copy, kernels, kernels_size), kernels_size);
  explicit_bzero(copy, kernels_size);
  int32_t *cell = new_cell();
  mgpuLaunchKernel(mgpuModuleGetFunction(module, "add_slowly"), 1, 1, 1, 1, 1, 1, 0, NULL,
                   (void *[]){(void *)&cell, &(int32_t){8}}, NULL, 2);
  mgpuModuleUnload(module);
  /* This drops the module while its kernel runs. */
  EXPECT_ERROR(CHPL_GPU_ERR_BAD_IMAGE, "mgpuModuleLoad: bad image",
               mgpuModuleLoad(copy, kernels_size));
  free(copy);
  assert_int_equal(take_cell(cell, NULL), 8);
}

TEST(other_bytes_at_an_address_are_another_module) {
  static char text[PTX_BYTES];
  void *kernel = look_up(write_ptx(text, "one"), "one");
  assert_ptr_equal(look_up(text, "one"), kernel);
  void *held = mgpuModuleLoadJIT(text, 2);
  look_up(write_ptx(text, "two"), "two");
  look_up(write_ptx(text, "a_longer_name"), "a_longer_name");
  look_up(write_ptx(text, "s"), "s");
  assert_ptr_equal(mgpuModuleGetFunction(held, "one"), kernel);
  mgpuModuleUnload(held);
}

/* Gives where the module was. */
static uintptr_t use_plugin(const char *name) {
  const char *top = getenv("top_builddir");
  char *path;
  assert_true(asprintf(&path, "%s/tests/mlir/plugin-%s.so", top ? top : ".", name) > 0);
  void *plugin = dlopen(path, RTLD_NOW);
  free(path);
  if (!plugin) {
    fail_msg("%s", dlerror());
    return 0;
  }
  void *text = dlsym(plugin, "plugin_ptx");
  assert_ptr_equal(look_up(text, name), look_up(text, name));
  dlclose(plugin);
  return (uintptr_t)text;
}

TEST(a_plugin_may_take_the_place_of_another) {
  uintptr_t first = use_plugin("a");
  if (use_plugin("b") != first) {
    print_message("SKIP: mlir: the second plugin was loaded at another address\n");
    skip();
  }
}

TEST(the_module_that_is_idle_longest_is_dropped) {
  static char texts[IDLE_LIMIT + 1][PTX_BYTES];
  void *oldest = look_up(write_ptx(texts[0], "k"), "k");
  void *next = look_up(write_ptx(texts[1], "k"), "k");
  for (int i = 2; i <= IDLE_LIMIT; i++)
    look_up(write_ptx(texts[i], "k"), "k");
  assert_ptr_equal(look_up(texts[1], "k"), next);
  assert_ptr_not_equal(look_up(texts[0], "k"), oldest);
}

TEST(mistakes_with_modules_are_named) {
  EXPECT_ERROR(CHPL_GPU_ERR_BAD_IMAGE, "is NULL", mgpuModuleLoadJIT(NULL, 2));
  EXPECT_ERROR(CHPL_GPU_ERR_INVALID, "is NULL", mgpuModuleGetFunction(NULL, "add"));
  static char text[PTX_BYTES];
  void *module = mgpuModuleLoadJIT(write_ptx(text, "scale"), 2);
  EXPECT_ERROR(CHPL_GPU_ERR_NO_KERNEL, "the nearest is 'scale'",
               mgpuModuleGetFunction(module, "scales"));
  mgpuModuleUnload(module);
  EXPECT_ERROR(CHPL_GPU_ERR_INVALID, "was unloaded", mgpuModuleUnload(module));
}

int test_modules(void) {
  const struct CMUnitTest modules[] = {
      cmocka_unit_test(a_cached_module_keeps_its_globals),
      cmocka_unit_test(the_bytes_may_go_once_they_are_loaded),
      cmocka_unit_test(other_bytes_at_an_address_are_another_module),
      cmocka_unit_test(a_plugin_may_take_the_place_of_another),
      cmocka_unit_test(mistakes_with_modules_are_named),
      cmocka_unit_test(the_module_that_is_idle_longest_is_dropped),
  };
  return cmocka_run_group_tests(modules, NULL, NULL);
}
